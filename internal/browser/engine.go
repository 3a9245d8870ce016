package browser

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"net/http"
	"slices"
	"sync"
	"time"

	"pacfetch/engines"
	"pacfetch/internal/browser/driver"
	"pacfetch/internal/fail"
	"pacfetch/internal/page"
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
		return nil, nil, fail.New(fail.Timeout, "timed out waiting for a turn to use %s", e.Traits().Name).WithFix("make fewer calls at once")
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
	if _, ours := errors.AsType[*fail.Error](err); err != nil && !ours {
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

func (e *engine) attempt(ctx context.Context, client *route.Client, req engines.Request) (resp *engines.Response, ranScript bool, err error) {
	var login *driver.Login
	if req.Session != "" {
		if login, err = e.m.login(ctx, req.Session); err != nil {
			return nil, false, err
		}
	}
	b, err := e.take(ctx)
	if err != nil {
		return nil, false, err
	}
	end, err := b.Borrow(ctx, client, req, login)
	if fail.Is(err, fail.Unsupported) {
		e.put(b)
		return nil, false, err
	}
	if err != nil {
		b.stop()
		return nil, false, err
	}
	f := &oneShot{view: newView(b, client), req: req}
	keep := e.follow(ctx, b, req.Session, login)
	if resp, err = f.fetch(ctx); err != nil && ctx.Err() != nil {
		err = f.giveUp(ctx, f.late(ctx, req.URL, err))
	}
	tidy, cancel := context.WithTimeout(e.m.ctx, tidyTimeout)
	defer cancel()
	if lost := keep(tidy); lost != nil && resp != nil {
		resp.Notes = append(resp.Notes, "what the page renewed of the login was not kept: "+fail.From(lost, fail.Engine).Cause)
	}
	// After a timeout the program may still be busy with what was asked.
	if end(tidy) != nil || ctx.Err() != nil || errors.Is(err, driver.ErrLost) {
		b.stop()
	} else {
		e.put(b)
	}
	return resp, f.ranScript, err
}

// follow returns a function that merges into a session's login what b has changed of it since. login may be nil.
func (e *engine) follow(ctx context.Context, b *instance, session string, login *driver.Login) (keep func(context.Context) error) {
	if login == nil {
		return func(context.Context) error { return nil }
	}
	before, err := b.Export(ctx) // not login, of which a browser may refuse or round a part
	return func(ctx context.Context) error {
		if err != nil {
			return err
		}
		after, err := b.Export(ctx)
		if err != nil {
			return err
		}
		return e.m.renew(ctx, session, after.Since(before))
	}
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

// remove returns a warm browser, which is then no longer one. e.mu is held.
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

// A oneShot is a fetch in a borrowed tab.
type oneShot struct {
	*view
	req       engines.Request
	ranScript bool
}

func (f *oneShot) fetch(ctx context.Context) (*engines.Response, error) {
	a, err := f.load(ctx, f.req.URL)
	if err != nil {
		return nil, err
	}
	resp := &engines.Response{Rendered: true, Header: make(http.Header)}
	if a.failure == nil && !a.Broken {
		if a, err = f.read(ctx, a, resp); err != nil {
			return nil, err
		}
	} else if !a.Broken { // a proxy's notice, or the part that arrived
		state, _ := f.state(ctx, driver.Object{"html": true})
		a.HTML = state.HTML
	}
	if a.url == nil || a.failure != nil && a.Broken {
		return nil, cmp.Or[error](a.failure, fail.New(fail.Engine, "%s left the page at %s for a blank one", f.name, f.req.URL.Host))
	}
	if int64(len(a.HTML)) > f.req.MaxBytes {
		return nil, driver.TooLarge(f.req.MaxBytes)
	}
	if !a.Broken {
		resp.Body = []byte(a.HTML)
	}
	resp.URL, resp.Status, resp.Route = a.url, a.Status, a.route()
	maps.Copy(resp.Header, a.header)
	resp.Header.Set("Content-Type", "text/html") // that of Body
	// A browser drops what it has not yet parsed when a body breaks off.
	if fail.Is(a.failure, fail.Incomplete) {
		if body := f.Received(ctx); len(body) > 0 && int64(len(body)) <= f.req.MaxBytes {
			resp.Body, resp.Rendered = body, false
			resp.Header.Set("Content-Type", a.header.Get("Content-Type"))
		}
	}
	resp.Notes, resp.Warnings = f.remarks(a)
	resp.Notes = append(resp.Notes, f.Notes()...)
	return resp, a.failure
}

// read waits as the request asks, puts what it wants of a loaded page in resp, and returns the page as it ended up.
func (f *oneShot) read(ctx context.Context, a arrival, resp *engines.Response) (_ arrival, err error) {
	select {
	case <-time.After(f.req.Settle):
	case <-ctx.Done():
		return a, ctx.Err()
	}
	a, _, err = f.awaitContent(ctx, f.req.URL, func(page.Need) time.Duration { return max(f.req.Await, time.Second) })
	switch {
	case err != nil || a.failure != nil:
		return a, err
	case a.errPDF() != nil && (f.req.Screenshot || f.req.Snapshot):
		return a, a.errPDF()
	case !a.isHTML() && a.Status < http.StatusBadRequest && f.req.JS == "" && !f.req.Screenshot:
		return a, fail.New(fail.Unsupported, "%.50s from %s %w", a.Type, f.req.URL.Host, engines.ErrNotPage)
	}
	if f.req.JS != "" && !a.Broken {
		f.ranScript = true
		if resp.Value, err = f.runScript(ctx, f.req.JS); err != nil {
			return a, err
		}
		state, err := f.state(ctx, driver.Object{"html": true, "parts": true})
		if err != nil {
			return a, err
		}
		if a = f.judge(ctx, f.req.URL, state); a.failure != nil {
			return a, nil
		}
	}
	if f.req.Snapshot {
		resp.Snapshot, _, err = f.tree(ctx)
	}
	if err == nil && f.req.Screenshot {
		resp.Screenshot, err = f.Screenshot(ctx, f.req.FullPage)
	}
	return a, err
}
