package browser

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"pacfetch/engines"
	"pacfetch/internal/browser/driver"
	"pacfetch/internal/fail"
	"pacfetch/internal/route"
)

// An engine makes one-shot fetches, in browsers that it keeps warm for them alone.
type engine struct {
	driver.Driver
	m     *Manager
	turns chan struct{} // holds a token for each browser that is in use or being stopped

	mu   sync.Mutex
	warm []*spare
}

// A spare is a browser between fetches.
type spare struct {
	*instance
	expiry *time.Timer
	expire func() // stops it, unless it has been taken
}

const (
	// maxFetchers is how many browsers an engine runs. Each makes one fetch at a time.
	maxFetchers = 2
	tidyTimeout = 10 * time.Second
)

func (e *engine) Version(ctx context.Context) (string, error) {
	version, err := e.Driver.Version(ctx, e.m.host)
	if err != nil || !e.Quirks().NeedsTrial {
		return version, err
	}
	ctx, done, err := e.takeTurn(ctx)
	if err != nil {
		return "", err
	}
	defer done()
	b, err := e.take(ctx)
	if err == nil {
		e.put(b)
	}
	return version, err
}

// takeTurn waits for the right to use a browser, and returns a context that ends if the Manager closes.
func (e *engine) takeTurn(ctx context.Context) (_ context.Context, done func(), err error) {
	ctx, cancel := e.m.bind(ctx)
	select {
	case e.turns <- struct{}{}:
		return ctx, func() { cancel(); <-e.turns }, nil
	case <-ctx.Done():
		cancel()
		return nil, nil, fail.New(fail.Timeout, "timed out waiting for a turn to use %s", e.Traits().Name).
			WithFix("make fewer calls at once")
	}
}

func (e *engine) Fetch(ctx context.Context, client *route.Client, req engines.Request) (*engines.Response, error) {
	if err := client.Check(req.URL); err != nil {
		return nil, err
	}
	ctx, done, err := e.takeTurn(ctx)
	if err != nil {
		return nil, err
	}
	defer done()
	resp, ranScript, err := e.attempt(ctx, client, req)
	if errors.Is(err, driver.ErrLost) && !ranScript {
		resp, ranScript, err = e.attempt(ctx, client, req)
	}
	if err != nil && !fail.IsExplained(err) {
		fix := "try again, or try another engine"
		switch {
		case ctx.Err() != nil:
			return nil, route.Describe(ctx.Err(), req.URL.Host, "")
		case ranScript:
			fix = "the js may have run, so check whether it took effect before trying again"
		}
		return nil, fail.New(fail.Engine, "%s failed on %s: %w", e.Traits().Name, req.URL.Host, err).WithFix(fix)
	}
	return resp, err
}

func (e *engine) attempt(
	ctx context.Context, client *route.Client, req engines.Request,
) (resp *engines.Response, ranScript bool, err error) {
	b, err := e.take(ctx)
	if err != nil {
		return nil, false, err
	}
	use, err := b.BeginFetch(ctx, client, req)
	if fail.Is(err, fail.Unsupported) {
		e.put(b)
		return nil, false, err
	}
	if err != nil {
		b.stop()
		return nil, false, err
	}
	f := &oneShot{view: &view{b, client}, req: req, use: use}
	f.keepLogin(ctx)
	resp, err = f.fetch(ctx)
	if err != nil && ctx.Err() != nil {
		err = f.giveUp(ctx, f.explainTimeout(ctx, req.URL, err))
	}
	tidy, cancel := context.WithTimeout(e.m.ctx, tidyTimeout)
	defer cancel()
	f.keepLogin(tidy)
	if f.exportErr != nil && resp != nil {
		resp.Notes = append(resp.Notes, "what the page renewed of the login was not kept: "+cause(f.exportErr))
	}
	// After a timeout the program may still be busy with what was asked.
	if use.End(tidy) != nil || ctx.Err() != nil || errors.Is(err, driver.ErrLost) {
		b.stop()
	} else {
		e.put(b)
	}
	return resp, f.ranScript, err
}

// take returns a warm browser or a new one. The caller has a turn.
func (e *engine) take(ctx context.Context) (*instance, error) {
	if e.m.ctx.Err() != nil {
		return nil, errClosing()
	}
	e.mu.Lock()
	if n := len(e.warm); n > 0 {
		defer e.mu.Unlock()
		return e.remove(n - 1), nil
	}
	e.mu.Unlock()
	return e.m.start(ctx, e.Driver, nil)
}

func (e *engine) put(b *instance) {
	e.mu.Lock()
	defer e.mu.Unlock()
	s := &spare{instance: b}
	s.expire = func() { e.expire(s) }
	s.expiry = time.AfterFunc(e.m.opts.IdleTimeout, s.expire)
	e.warm = append(e.warm, s)
	e.m.opts.Quota.setSpare(s, true)
}

// remove takes a browser off the warm list, and returns it. e.mu is held.
func (e *engine) remove(i int) *instance {
	s := e.warm[i]
	e.warm = slices.Delete(e.warm, i, i+1)
	s.expiry.Stop()
	e.m.opts.Quota.setSpare(s, false)
	return s.instance
}

// expire holds the lock while s stops, so that close waits for it.
func (e *engine) expire(s *spare) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if i := slices.Index(e.warm, s); i >= 0 {
		e.remove(i).stop()
	}
}

// close waits for the fetches in progress, which have been cancelled, and stops the browsers.
func (e *engine) close() {
	for range maxFetchers {
		e.turns <- struct{}{}
		defer func() { <-e.turns }()
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	for len(e.warm) > 0 {
		e.remove(0).stop()
	}
}
