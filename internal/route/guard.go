package route

import (
	"context"
	"errors"
	"sync"
	"time"

	"pacfetch/internal/fail"
)

const (
	// lockout is how long a rejected password is left alone. Directories
	// commonly count failures over half an hour.
	lockout = 30 * time.Minute
	// turnLimit is how long an unanswered first try holds the others back.
	turnLimit = 5 * time.Second
	maxBarred = 1024
)

// What may become of a password. Each reads on as "... the password of".
var (
	errRejected = errors.New("rejected")
	errHungUp   = errors.New("hung up on")
)

// A hangUp is a failure after which it is not known whether the password was
// wrong: some proxies close the connection for that, and some for a site that is down.
type hangUp struct{ error }

func (h hangUp) Unwrap() error { return h.error }

// A guard keeps one password from the repeated failures that lock its account.
type guard struct {
	turn chan struct{} // held by the one caller trying an unproven password

	mu       sync.Mutex
	proven   bool // its last try worked
	worked   bool // some try has
	rejected time.Time
	cause    error                // errRejected or errHungUp, as of rejected
	barred   map[string]time.Time // targets for which a working password was rejected
	hungUp   time.Time            // when an unproven try was hung up on, unless one has worked since
	hungFor  string               // that try's target
}

// use calls try, which returns errRejected if the password is refused. Until the
// password has worked, callers try it one at a time. A password that has worked
// gets one more try, for another target, since a single one may be forbidden.
// A hang-up also gets one more try, for another target. What became of the
// password is described by explain.
func (g *guard) use(ctx context.Context, target string, try func(proven bool) error, explain func(cause error, when string) error) error {
	proven, locked := g.standing(target)
	if !proven && locked == nil {
		select {
		case g.turn <- struct{}{}:
		case <-ctx.Done():
			return ctx.Err()
		}
		pass := sync.OnceFunc(func() { <-g.turn })
		defer pass()
		defer time.AfterFunc(turnLimit, pass).Stop()
		if proven, locked = g.standing(target); proven {
			pass()
		}
	}
	if locked != nil {
		return explain(locked, " earlier, and it is not tried again lest the account be locked")
	}
	err := try(proven)
	g.mu.Lock()
	defer g.mu.Unlock()
	_, described := errors.AsType[*fail.Error](err) // as when a proxy on the way to a site rejects its own password
	hung, isHangUp := errors.AsType[hangUp](err)
	switch {
	case err == nil:
		g.proven, g.worked, g.rejected, g.hungUp = true, true, time.Time{}, time.Time{}
	case isHangUp:
		if !proven && time.Since(g.hungUp) < lockout {
			g.rejected, g.cause = time.Now(), errHungUp
		} else if !proven {
			g.hungUp, g.hungFor = time.Now(), target
		}
		if g.proven = false; g.worked {
			return hung.error
		}
		return explain(errHungUp, ", so either it is wrong or the site cannot be reached")
	case errors.Is(err, errRejected) && !described:
		if proven {
			g.bar(target)
		} else {
			g.rejected, g.cause = time.Now(), errRejected
		}
		g.proven = false
		return explain(errRejected, "")
	}
	return err
}

// bar keeps the password from being tried for target again. The caller holds g.mu.
func (g *guard) bar(target string) {
	if g.barred == nil || len(g.barred) >= maxBarred {
		g.barred = make(map[string]time.Time)
	}
	g.barred[target] = time.Now()
}

// standing reports whether the password is proven, and why it must not be tried for target, if so.
func (g *guard) standing(target string) (proven bool, locked error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	switch {
	case time.Since(g.rejected) < lockout:
		locked = g.cause
	case time.Since(g.barred[target]) < lockout:
		locked = errRejected
	case time.Since(g.hungUp) < lockout && g.hungFor == target:
		locked = errHungUp
	}
	return g.proven, locked
}
