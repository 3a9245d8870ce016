package driver

import (
	"context"
	"errors"
	"time"

	"pacfetch/internal/fail"
)

// Poll calls done, less and less often, until it reports true or fails, or ctx ends.
func Poll(ctx context.Context, done func() (bool, error)) error {
	for pause := 10 * time.Millisecond; ; pause = min(2*pause, 200*time.Millisecond) {
		if ok, err := done(); ok || err != nil {
			return err
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// PollFor is Poll for something optional: when the Grace for d is over, it stops with no error.
func PollFor(ctx context.Context, d time.Duration, done func() (bool, error)) error {
	limit := Grace(ctx, d)
	return Poll(ctx, func() (bool, error) {
		ok, err := done()
		return ok || time.Now().After(limit), err
	})
}

// Grace returns when to stop waiting for something optional: after d, and early enough to report within ctx's deadline.
func Grace(ctx context.Context, d time.Duration) time.Time {
	if deadline, ok := ctx.Deadline(); ok {
		d = min(d, time.Until(deadline)/2)
	}
	return time.Now().Add(d)
}

// Retry repeats a call that is safe to repeat, while it fails as calls do on a page that is being replaced.
func Retry(ctx context.Context, call func() error) error {
	const maxTries = 8
	tries := 0
	return Poll(ctx, func() (bool, error) {
		err := call()
		tries++
		if err == nil || tries == maxTries {
			return true, err
		}
		return false, Fatal(ctx, err)
	})
}

// Fatal returns err if trying again is pointless. It returns nil for a program's
// own complaint, which may only mean that the page was being replaced.
func Fatal(ctx context.Context, err error) error {
	if fail.IsExplained(err) || errors.Is(err, ErrLost) || ctx.Err() != nil {
		return err
	}
	return nil
}
