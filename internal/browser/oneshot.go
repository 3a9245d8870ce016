package browser

import (
	"cmp"
	"context"
	"maps"
	"net/http"
	"slices"
	"time"

	"pacfetch/engines"
	"pacfetch/internal/browser/act"
	"pacfetch/internal/browser/driver"
	"pacfetch/internal/cookie"
	"pacfetch/internal/fail"
	"pacfetch/internal/login"
	"pacfetch/internal/page/signs"
	"pacfetch/internal/text"
)

// A oneShot is a fetch in a borrowed tab.
type oneShot struct {
	*view
	req       engines.Request
	use       driver.Fetch
	ranScript bool

	held      *login.Login // what the browser held when keepLogin last asked
	exportErr error        // why it could not, if so
}

// keepLogin passes on to the request's login what the browser has changed of it since the last call.
// The first call only takes stock, since a browser may refuse or round a part of what it is given.
func (f *oneShot) keepLogin(ctx context.Context) {
	if f.req.Login == nil || f.exportErr != nil {
		return
	}
	before := f.held
	f.held, f.exportErr = f.Export(ctx)
	if f.exportErr != nil || before == nil {
		return
	}
	changes := f.held.Since(before)
	if f.ranScript && f.req.ReadOnly {
		// A script cannot set an HttpOnly cookie, but it can crowd one out.
		byScript := func(c cookie.Cookie) bool { return c.Expired() || !c.HTTPOnly && !f.use.SetBySite(c) }
		changes = login.Login{Cookies: slices.DeleteFunc(changes.Cookies, byScript)}
	}
	f.req.Login.Apply(changes)
}

// evaluate runs the request's script, and returns the page as that leaves it.
func (f *oneShot) evaluate(ctx context.Context, resp *engines.Response) (state act.PageState, err error) {
	refused := func() string { return "" }
	if f.req.ReadOnly {
		f.keepLogin(ctx)
		refused = f.use.RefuseWrites()
	}
	f.ranScript = true
	if resp.Value, err = f.RunScript(ctx, f.req.JS); err == nil {
		state, err = f.State(ctx, act.HTML, act.Parts)
	}
	what := refused()
	if what == "" {
		return state, err
	}
	refusal := fail.New(fail.Policy, "fetch only reads, so while the js ran the page could not send %s",
		text.OneLine(what)).
		WithFix("to act on a page, use browser_navigate and browser_evaluate")
	if err != nil {
		return state, fail.New(fail.Policy, "%s, and %s", cause(err), refusal.Cause).WithFix(refusal.Fix)
	}
	resp.Warnings = append(resp.Warnings, refusal.Error())
	return state, nil
}

func (f *oneShot) fetch(ctx context.Context) (*engines.Response, error) {
	start := f.req.URL
	if f.req.Shell != nil && f.Watches {
		start = f.req.Shell.URL
	}
	a, err := f.load(ctx, start)
	if err != nil {
		return nil, err
	}
	resp := &engines.Response{Rendered: true, Header: make(http.Header)}
	if a.failure == nil && !a.Broken {
		if a, err = f.read(ctx, a, resp); err != nil {
			return nil, err
		}
	} else if !a.Broken { // a proxy's notice, or the part that arrived
		state, _ := f.State(ctx, act.HTML)
		a.HTML = state.HTML
	}
	if a.url == nil || a.failure != nil && a.Broken {
		return nil, cmp.Or[error](a.failure,
			fail.New(fail.Engine, "%s left the page at %s for a blank one", f.name, f.req.URL.Host))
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
	notes, warnings := f.remarks(a)
	resp.Notes = slices.Concat(notes, f.Notes())
	resp.Warnings = append(resp.Warnings, warnings...)
	return resp, a.failure
}

// read waits as the request asks, puts what it wants of a loaded page in resp, and returns the page as it ended up.
func (f *oneShot) read(ctx context.Context, a arrival, resp *engines.Response) (_ arrival, err error) {
	select {
	case <-time.After(f.req.Settle):
	case <-ctx.Done():
		return a, ctx.Err()
	}
	a, _, err = f.awaitContent(ctx, f.req.URL, func(signs.Need) time.Duration { return max(f.req.Await, time.Second) })
	switch {
	case err != nil || a.failure != nil:
		return a, err
	case a.errPDF() != nil && (f.req.Screenshot || f.req.Snapshot):
		return a, a.errPDF()
	case !a.isHTML() && a.Status < http.StatusBadRequest && f.req.JS == "" && !f.req.Screenshot:
		return a, fail.New(fail.Unsupported, "%.50s from %s %w", a.Type, f.req.URL.Host, engines.ErrNotPage)
	}
	if f.req.JS != "" && !a.Broken {
		state, err := f.evaluate(ctx, resp)
		if err != nil {
			return a, err
		}
		a = f.identify(ctx, f.req.URL, state)
		if a.failure != nil {
			return a, nil
		}
	}
	if f.req.Snapshot {
		resp.Snapshot, _, err = f.Tree(ctx)
	}
	if err == nil && f.req.Screenshot {
		resp.Screenshot, err = f.Screenshot(ctx, f.req.FullPage)
	}
	resp.Warnings = append(resp.Warnings, f.gaps(ctx)...)
	return a, err
}
