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
	// A wrong password is refused at once, while a right one is confirmed only by the site's answer,
	// which may be slow. So an unanswered trial holds the others back only for a while: briefly
	// if a second failure can be afforded, and otherwise for longer than a directory takes to refuse.
	shortHold = time.Second
	longHold  = 5 * time.Second
	maxBarred = 1024
)

// What may become of a password. Each reads on as "... the password of".
var (
	errRejected = errors.New("rejected")
	errHungUp   = errors.New("hung up on")
)

// A hangUpError is a failure after which it is not known whether the password was
// wrong: some proxies close the connection for that, and some for a site that is down.
type hangUpError struct{ error }

func (h hangUpError) Unwrap() error { return h.error }

// A guard keeps one password from the repeated failures that lock its account.
//
// A password can change at any moment, so its past proves nothing. A request
// either makes a trial of it, which one does at a time, or waits until another
// request has worked since it began to wait. Two rejections in a row, by
// whichever proxies and sites, put the password out of use for the lockout.
type guard struct {
	mu        sync.Mutex
	wake      chan struct{} // closed and replaced whenever a try ends
	trials    int           // under way
	nextTrial time.Time     // the earliest start of another

	rejections int       // in a row
	rejectedAt time.Time // the latest of them
	records    map[string]*record
}

// A record is a password's history at one asker: a proxy, or the sites of one entry.
type record struct {
	proven   bool                 // its last try worked
	workedAt time.Time            // zero if no try has
	lockedAt time.Time            // when it was put out of use here
	cause    error                // errRejected or errHungUp, as of lockedAt
	barred   map[string]time.Time // targets for which a working password was rejected
	hungUp   time.Time            // when an unproven try was hung up on, unless one has worked since
	hungFor  string               // that try's target
}

func newGuard() *guard { return &guard{wake: make(chan struct{}), records: make(map[string]*record)} }

// An attempt shows the password to its asker, and returns errRejected or a
// hangUpError if that is what came of it. proven says whether the last try there worked.
type attempt func(ctx context.Context, proven bool) error

// A turn is one request's permission to try the password. It is a trial if others wait for its outcome.
type turn struct {
	*record
	target    string
	began     time.Time
	isTrial   bool
	wasProven bool
}

// use calls try when it is safe to. explain describes what became of the password, now or earlier.
func (g *guard) use(
	ctx context.Context, asker, target string, try attempt, explain func(cause error, when string) error,
) error {
	t, err := g.await(ctx, asker, target)
	if errors.Is(err, errRejected) || errors.Is(err, errHungUp) {
		return explain(err, " earlier, and it is not tried again lest the account be locked")
	} else if err != nil {
		return err
	}
	err = try(context.WithValue(ctx, g, t), t.wasProven)

	g.mu.Lock()
	defer g.mu.Unlock()
	defer g.end(t)
	described := fail.IsExplained(err) // as when a proxy on the way to a site rejects its own password
	hung, isHangUp := errors.AsType[hangUpError](err)
	switch {
	case err == nil && t.began.After(g.rejectedAt): // a slow answer may date from before a change
		g.rejections = 0
		*t.record = record{proven: true, workedAt: time.Now(), barred: t.barred}
	case isHangUp:
		t.noteHangUp()
		if !t.workedAt.IsZero() {
			return hung.error
		}
		return explain(errHungUp, ", so either it is wrong or the site cannot be reached")
	case errors.Is(err, errRejected) && !described:
		g.noteRejection(t)
		return explain(errRejected, "")
	}
	return err
}

// await returns once the password may be tried for target, or with the reason why it may not.
func (g *guard) await(ctx context.Context, asker, target string) (turn, error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.records[asker] == nil {
		g.records[asker] = new(record)
	}
	r, arrived := g.records[asker], time.Now()
	// A site's login may need the proxy's, with the same password, and must not wait for itself.
	nested := ctx.Value(g) != nil
	for ctx.Err() == nil {
		t := turn{record: r, target: target, began: time.Now(), wasProven: r.proven}
		// Two trials that have outlasted the long hold were not refused, and are waiting for their sites.
		if g.trials > 1 && g.rejections == 0 && r.proven && arrived.Before(g.nextTrial) && !t.began.Before(g.nextTrial) {
			r.workedAt = t.began
		}
		if err := g.refusal(t); err != nil || r.proven && r.workedAt.After(arrived) {
			return t, err
		}
		if nested || !t.began.Before(g.nextTrial) {
			hold := longHold
			if r.proven && g.trials+g.rejections == 0 {
				hold = shortHold
			}
			t.isTrial, g.nextTrial = true, t.began.Add(hold)
			g.trials++
			return t, nil
		}
		wake, due := g.wake, time.After(time.Until(g.nextTrial))
		g.mu.Unlock()
		select {
		case <-wake:
		case <-due:
		case <-ctx.Done():
		}
		g.mu.Lock()
	}
	return turn{}, ctx.Err()
}

// end lets the waiting requests look again. The caller holds g.mu.
func (g *guard) end(t turn) {
	if t.isTrial {
		g.trials--
	}
	if g.trials == 0 || t.proven {
		g.nextTrial = time.Time{}
	}
	close(g.wake)
	g.wake = make(chan struct{})
}

// refusal returns why the password must not be tried in t, or nil. The caller holds g.mu.
func (g *guard) refusal(t turn) error {
	switch {
	case time.Since(t.lockedAt) < lockout:
		return t.cause
	case g.rejections >= 2 && time.Since(g.rejectedAt) < lockout, time.Since(t.barred[t.target]) < lockout:
		return errRejected
	case time.Since(t.hungUp) < lockout && t.hungFor == t.target:
		return errHungUp
	}
	return nil
}

// noteRejection leaves a password that was working one more try, for
// another target, since a single one may be forbidden. The caller holds g.mu.
func (g *guard) noteRejection(t turn) {
	// Tries that are no trial came just after a success, as when a page has several
	// forbidden parts, so they do not count.
	if t.isTrial {
		g.rejections, g.rejectedAt = g.rejections+1, time.Now()
	}
	if t.wasProven {
		if t.barred == nil || len(t.barred) >= maxBarred {
			t.barred = make(map[string]time.Time)
		}
		t.barred[t.target] = time.Now()
	} else {
		t.lockedAt, t.cause = time.Now(), errRejected
	}
	t.proven = false
}

// noteHangUp leaves an unproven password one more try, for another target, since that site may be down.
func (t turn) noteHangUp() {
	switch {
	case t.wasProven:
	case time.Since(t.hungUp) < lockout:
		t.lockedAt, t.cause = time.Now(), errHungUp
	default:
		t.hungUp, t.hungFor = time.Now(), t.target
	}
	t.proven = false
}
