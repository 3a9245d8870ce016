package fetch

import (
	"bytes"
	"context"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"time"

	"pacfetch/engines"
	"pacfetch/internal/fail"
	"pacfetch/internal/page"
	"pacfetch/internal/route"
	"pacfetch/internal/verdict"
	"pacfetch/internal/weburl"
)

const (
	acceptMarkdown = "text/markdown,text/html;q=0.9,application/xhtml+xml;q=0.9,application/xml;q=0.8,*/*;q=0.7"
	maxRefreshes   = 5
	// maxRetryWait is the longest Retry-After that a call sits out by itself.
	maxRetryWait = 10 * time.Second
)

// load makes one attempt: it loads, reads and judges the page, following meta refreshes.
func (c *call) load(ctx context.Context, at attempt) (a answer) {
	e, traits := at.engine, at.engine.Traits()
	defer func() { a.engine, a.isTwin = traits.Name, at.twin != nil }()
	if err := e.Installed(); err != nil {
		return failed(err)
	}
	if c.readOnly && !traits.Supervised {
		c.signOut(traits.Name)
	}
	if c.within != nil && traits.Browser && !traits.Supervised && c.hasCredential() {
		return failed(fail.New(fail.Unsupported,
			"%s cannot be kept from following a page to an action, so site gives it no login", traits.Name).
			WithFix("use the chromium engine, or read the page with fetch"))
	}
	c.client.StartAt(c.url)
	req := engines.Request{
		URL: c.url, Header: c.header, UserAgent: c.UserAgent, MaxBytes: c.opts.MaxBytes,
		Login: c.loan, Jar: &c.jar, Reserve: c.reserve, Shell: at.shell,
		JS: c.JS, Settle: c.Settle, Await: at.await, ReadOnly: c.readOnly && traits.Supervised, MayVisit: c.within,
		Screenshot: c.Screenshot, FullPage: c.FullPage, Snapshot: c.format == page.Snapshot,
	}
	if c.loan != nil {
		req.Jar = c.loan.Jar
	}
	if c.offersMarkdown() && !traits.Browser {
		req.Header = c.header.Clone()
		req.Header.Set("Accept", acceptMarkdown)
	}
	if at.twin != nil {
		c.leadOn(&req, c.url, at.twin)
	}
	a = c.loadOne(ctx, e, req, at.stale)
	a.isDirect = traits.Name == c.builtIn().Traits().Name
	for refreshes := 0; c.refreshes(a); refreshes++ {
		if refreshes == maxRefreshes {
			return a.noted("the page refreshes more than %d times; this is where it had got to", maxRefreshes)
		}
		c.leadOn(&req, a.URL, a.reading.doc.Refresh)
		a = c.loadOne(ctx, e, req, nil)
	}
	return a
}

// leadOn points req to an address that the page at from has named. Only portable headers leave the caller's origin.
func (c *call) leadOn(req *engines.Request, from, to *url.URL) {
	req.URL, req.From = weburl.WithoutLogin(to), from
	c.client.LedTo(req.URL)
	if weburl.Origin(req.URL) != weburl.Origin(c.url) {
		req.Header = engines.Portable(req.Header)
	}
}

// refreshes reports whether a sends its reader on, and the call is to follow.
func (c *call) refreshes(a answer) bool {
	isSound := a.failure == nil && a.Status < http.StatusBadRequest
	return isSound && !a.Rendered && c.format != page.Raw && a.reading.doc.Refresh != nil
}

// loadOne loads the page at the end of req's redirects. If the site confirms stale, which may be nil, that is used.
func (c *call) loadOne(ctx context.Context, e engines.Engine, req engines.Request, stale *entry) answer {
	resp, err := follow(req, func(hop engines.Request) (*engines.Response, error) {
		if hop.URL != req.URL {
			stale = nil
		}
		if conditions := stale.conditions(); len(conditions) > 0 {
			maps.Copy(conditions, hop.Header)
			hop.Header = conditions
		}
		resp, err := c.send(ctx, e, hop)
		if err == nil && !e.Traits().Browser && isShortWait(ctx, resp) {
			return c.send(ctx, e, hop) // the pacer holds it back
		}
		return resp, err
	})
	if refusal := c.lacksIdentity(e, req.URL, resp, err); refusal != nil {
		return failed(refusal)
	}
	if resp == nil {
		return failed(err)
	}
	a := answer{Response: resp, engine: e.Traits().Name}
	switch {
	case err != nil:
		a.failure = fail.From(err, fail.Engine)
	case e.Traits().Browser:
		// Its redirects could not be admitted one by one, so robots.txt is applied to where it ended up.
		if _, err := c.enforceRobots(ctx, resp.URL); err != nil {
			return failed(err)
		}
	case resp.Status == http.StatusNotModified && len(stale.conditions()) > 0:
		a = stale.confirmedBy(resp)
	case stale != nil && stale.reading.doc.Kept != nil && bytes.Equal(stale.Body, resp.Body):
		a.reading = &reading{doc: page.Document{Kept: stale.reading.doc.Kept}} // the pages of the same PDF
	}
	for _, event := range c.client.Events() {
		if event.Location == "" {
			continue
		}
		if u, err := weburl.Parse(event.URL); err == nil {
			a.via = append(a.via, u)
		}
	}
	if c.Charset != "" && a.Rendered {
		a = a.noted("charset was not used, as a browser decodes the page by itself")
	}
	return c.assess(ctx, a)
}

// follow sends req, and then a request for each redirect. Only portable headers leave req's origin.
func follow(req engines.Request, send func(engines.Request) (*engines.Response, error)) (*engines.Response, error) {
	hop := req
	for range route.MaxRedirects + 1 {
		resp, err := send(hop)
		if err != nil || !resp.Redirects {
			return resp, err
		}
		next, err := weburl.Resolve(hop.URL, resp.Header.Get("Location"))
		if err != nil {
			return nil, fail.New(fail.Policy, "%s redirects to where pacfetch does not go: %s",
				hop.URL.Host, fail.From(err, fail.Invalid).Cause).WithFix("only http and https URLs are fetched")
		}
		hop.URL, hop.Header = weburl.WithoutLogin(next), req.Header
		if weburl.Origin(next) != weburl.Origin(req.URL) {
			hop.Header = engines.Portable(req.Header)
		}
	}
	return nil, fail.New(fail.HTTP, "%s redirects more than %d times, lately to %s",
		req.URL.Host, route.MaxRedirects, hop.URL.Host).
		WithFix("the site may need a login or a browser; try a browser engine")
}

// send admits req, and only then hands it to e. A browser's whole page counts as one request.
func (c *call) send(ctx context.Context, e engines.Engine, req engines.Request) (*engines.Response, error) {
	done, err := c.admit(ctx, req.URL)
	if err != nil {
		return nil, err
	}
	defer done()
	resp, err := e.Fetch(ctx, c.client, req)
	c.heed(resp)
	return resp, err
}

// isShortWait reports whether resp asks for a wait that the call can sit out.
func isShortWait(ctx context.Context, resp *engines.Response) bool {
	deadline, _ := ctx.Deadline()
	wait := verdict.RetryAfter(resp.Status, resp.Header)
	return wait > 0 && wait <= min(maxRetryWait, time.Until(deadline)/2)
}

// lacksIdentity explains an engine's failure at a site that is listed for a
// login or a client certificate. Inside its own TLS, it can show neither.
func (c *call) lacksIdentity(e engines.Engine, u *url.URL, resp *engines.Response, err error) error {
	turnedAway := fail.Is(err, fail.TLS)
	if resp != nil {
		// A status of 0 may be a 401 that the engine cannot see. nginx answers 400 for want of a certificate.
		statuses := []int{0, http.StatusBadRequest, http.StatusUnauthorized}
		u, turnedAway = resp.URL, turnedAway || slices.Contains(statuses, resp.Status)
	}
	name := e.Traits().Name
	hasOwnTLS := u.Scheme == "https" && name != c.builtIn().Traits().Name
	if !turnedAway || !hasOwnTLS || c.withheldFrom != "" || !c.client.Identifies(u) {
		return nil
	}
	return fail.New(fail.Unsupported,
		"%s is listed for a [[site-auth]] login or a [[client-cert]], which the %s engine cannot use over https", u.Host,
		name).
		WithFix("use the http engine")
}
