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

// Grace returns when to stop waiting for something optional: after d, and early enough to report within ctx's deadline.
func Grace(ctx context.Context, d time.Duration) time.Time {
	if deadline, ok := ctx.Deadline(); ok {
		d = min(d, time.Until(deadline)/2)
	}
	return time.Now().Add(d)
}

// Fatal returns err unless it may pass: a program's complaint about a page that is in the midst of changing.
func Fatal(ctx context.Context, err error) error {
	if _, ours := errors.AsType[*fail.Error](err); ours || errors.Is(err, ErrLost) || ctx.Err() != nil {
		return err
	}
	return nil
}
