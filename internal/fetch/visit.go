package fetch

import (
	"context"
	"io"
	"maps"
	"net/http"
	"net/url"
	"time"

	"pacfetch/engines"
	"pacfetch/internal/cookie"
	"pacfetch/internal/fail"
	"pacfetch/internal/fetch/pace"
	"pacfetch/internal/page"
	"pacfetch/internal/weburl"
)

const (
	acceptMarkdown = "text/markdown,text/html;q=0.9,application/xhtml+xml;q=0.9,application/xml;q=0.8,*/*;q=0.7"
	maxRefreshes   = 5
	// maxRetryWait is the longest Retry-After that a call sits out by itself.
	maxRetryWait = 10 * time.Second
)

// An attempt holds what varies between the loads of one call.
type attempt struct {
	stale *entry        // a cached page to revalidate, or nil
	await time.Duration // how long a browser may wait for content
}

// visit loads and reads the page with one engine, following meta refreshes.
func (c *call) visit(ctx context.Context, e engines.Engine, a attempt) (visit, error) {
	c.tried = e.Traits().Name
	if c.ReadOnly && !e.Traits().Supervised {
		c.signOut()
	}
	if c.Crawl != nil && e.Traits().Browser && !e.Traits().Supervised && c.hasCredential() {
		return visit{}, fail.New(fail.Unsupported, "%s cannot be kept from following a page to an action, so site gives it no login", c.tried).
			WithFix("use the agent-browser engine, or read the page with fetch")
	}
	c.client.StartAt(c.url)
	req := engines.Request{
		URL: c.url, Header: c.header, UserAgent: c.UserAgent, MaxBytes: c.opts.MaxBytes,
		Login: c.loan, Jar: new(cookie.Jar), Wrap: c.polite, Reserve: c.reserve,
		JS: c.JS, Settle: c.Settle, Await: a.await, ReadOnly: c.ReadOnly && e.Traits().Supervised, MayVisit: c.Crawl,
		Screenshot: c.Screenshot, FullPage: c.FullPage, Snapshot: c.format == page.Snapshot,
	}
	if c.loan != nil {
		req.Jar = c.loan.Jar
	}
	if c.offersMarkdown() && !e.Traits().Browser {
		req.Header = c.header.Clone()
		req.Header.Set("Accept", acceptMarkdown)
	}
	v, err := c.revalidate(ctx, e, req, a.stale)
	for range maxRefreshes {
		if err != nil || v.failure != nil || v.Status >= http.StatusBadRequest || v.Rendered || c.format == page.Raw || v.reading.doc.Refresh == nil {
			return v, err
		}
		next, badURL := weburl.Resolve(v.URL, weburl.String(v.reading.doc.Refresh))
		if badURL != nil {
			return v.noted("the page refreshes to an address that is not fetched"), nil
		}
		c.client.LedTo(next)
		req.URL, req.From, next.User = next, v.URL, nil
		if weburl.Origin(next) != weburl.Origin(c.url) {
			req.Header = engines.Portable(req.Header)
		}
		v, err = c.revalidate(ctx, e, req, nil)
	}
	if err == nil && v.reading.doc.Refresh != nil {
		v = v.noted("the page refreshes more than %d times; this is where it had got to", maxRefreshes)
	}
	return v, err
}

// revalidate loads and reads one page. If the site confirms stale, that is used.
func (c *call) revalidate(ctx context.Context, e engines.Engine, req engines.Request, stale *entry) (visit, error) {
	conditions := stale.conditions()
	if len(conditions) > 0 {
		maps.Copy(conditions, req.Header)
		req.Header = conditions
	}
	resp, err := c.run(ctx, e, req)
	if refusal := c.lacksIdentity(e, req.URL, resp, err); refusal != nil {
		return visit{}, refusal
	}
	if resp == nil {
		return visit{}, err
	}
	v := visit{Response: resp, engine: e.Traits().Name}
	switch {
	case err != nil:
		v.failure = fail.From(err, fail.Engine)
	case resp.Status == http.StatusNotModified && len(conditions) > 0:
		v = stale.confirmedBy(resp)
	}
	for _, event := range c.client.Events() {
		if event.Location == "" {
			continue
		}
		if u, err := weburl.Parse(event.URL); err == nil {
			v.via = append(v.via, u)
		}
	}
	if c.Charset != "" && v.Rendered {
		v = v.noted("charset was not used, as a browser decodes the page by itself")
	}
	c.read(ctx, &v)
	return v, nil
}

// lacksIdentity explains an engine's failure at a site that is listed for a
// login or a client certificate. Inside its own TLS, it can show neither.
func (c *call) lacksIdentity(e engines.Engine, u *url.URL, resp *engines.Response, err error) error {
	if resp != nil {
		u = resp.URL
	}
	// A status of 0 may be a 401 that the engine cannot see.
	turnedAway := fail.Is(err, fail.TLS) || resp != nil && (resp.Status == http.StatusUnauthorized || resp.Status == 0)
	if !turnedAway || c.withheld || u.Scheme != "https" || e.Traits().Name == c.builtIn().Traits().Name || !c.client.Identifies(u) {
		return nil
	}
	return fail.New(fail.Unsupported, "%s is listed for a [[site-auth]] login or a [[client-cert]], which the %s engine cannot use over https", u.Host, e.Traits().Name).
		WithFix("use the http engine")
}

// run has e fetch req, once more if the site asks for a short wait.
func (c *call) run(ctx context.Context, e engines.Engine, req engines.Request) (*engines.Response, error) {
	if e.Traits().Browser {
		return c.browse(ctx, e, req)
	}
	resp, err := e.Fetch(ctx, c.client, req)
	if err != nil {
		return resp, err
	}
	deadline, _ := ctx.Deadline()
	if wait := pace.RetryAfter(resp.Status, resp.Header); wait > 0 && wait <= min(maxRetryWait, time.Until(deadline)/2) {
		return e.Fetch(ctx, c.client, req) // the pacer holds it back
	}
	return resp, nil
}

// browse admits a browser's page as one request. Its redirects cannot be
// stopped one by one, so robots.txt is applied to where it ended up too.
func (c *call) browse(ctx context.Context, e engines.Engine, req engines.Request) (*engines.Response, error) {
	if err := e.Installed(); err != nil {
		return nil, err
	}
	done, err := c.admit(ctx, req.URL)
	if err != nil {
		return nil, err
	}
	resp, err := e.Fetch(ctx, c.client, req)
	done()
	if err != nil {
		return resp, err
	}
	c.heed(resp.URL, resp.Status, resp.Header)
	if _, err := c.enforceRobots(ctx, resp.URL); err != nil {
		return nil, err
	}
	return resp, nil
}

// admit waits until u may be requested. Call done when the request has ended.
func (c *call) admit(ctx context.Context, u *url.URL) (done func(), err error) {
	delay, err := c.enforceRobots(ctx, u)
	if err != nil {
		return nil, err
	}
	return c.pacer.Admit(ctx, u.Host, delay)
}

func (c *call) heed(u *url.URL, status int, header http.Header) {
	if wait := pace.RetryAfter(status, header); wait > 0 {
		c.pacer.Pause(u.Host, wait)
	}
}

// polite applies robots.txt and pacing to each request of a redirect chain.
func (c *call) polite(next http.RoundTripper) http.RoundTripper {
	return politeTransport{call: c, next: next}
}

type politeTransport struct {
	call *call
	next http.RoundTripper
}

func (t politeTransport) RoundTrip(req *http.Request) (*http.Response, error) {
	done, err := t.call.admit(req.Context(), req.URL)
	if err != nil {
		return nil, err
	}
	resp, err := t.next.RoundTrip(req)
	if err != nil {
		done()
		return nil, err
	}
	t.call.heed(req.URL, resp.StatusCode, resp.Header)
	resp.Body = admittedBody{ReadCloser: resp.Body, done: done}
	return resp, nil
}

// An admittedBody frees its request's place when it is closed.
type admittedBody struct {
	io.ReadCloser
	done func()
}

func (b admittedBody) Close() error {
	defer b.done()
	return b.ReadCloser.Close()
}
