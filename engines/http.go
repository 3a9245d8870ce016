package engines

import (
	"cmp"
	"context"
	"errors"
	"io"
	"maps"
	"net/http"
	"net/url"
	"runtime"
	"slices"
	"strings"

	"pacfetch/internal/cookie"
	"pacfetch/internal/fail"
	"pacfetch/internal/route"
	"pacfetch/internal/version"
	"pacfetch/internal/weburl"
	"pacfetch/pac"
)

// HTTP returns the built-in engine.
func HTTP() Engine { return builtIn{} }

type builtIn struct{}

func (builtIn) Traits() Traits   { return Traits{Name: "http"} }
func (builtIn) Installed() error { return nil }

func (builtIn) Version(context.Context) (string, error) {
	return version.String() + ", built in (" + runtime.Version() + ")", nil
}

func (builtIn) Fetch(ctx context.Context, client *route.Client, req Request) (*Response, error) {
	return walk{client: client, transport: client, method: http.MethodGet, Request: req}.follow(ctx)
}

// A walk follows a chain of redirects, one request at a time, so that each
// gets its own route, policy check, cookies and headers.
type walk struct {
	Request
	client    *route.Client
	transport http.RoundTripper // sends through client
	method    string
}

func (w walk) follow(ctx context.Context) (*Response, error) {
	if w.Wrap != nil {
		w.transport = w.Wrap(w.transport)
	}
	u := w.URL
	for range route.MaxRedirects + 1 {
		resp, err := w.persist(ctx, u)
		if err != nil || !isRedirect(resp.Status, resp.Header) {
			return resp, err
		}
		next, err := weburl.Resolve(u, resp.Header.Get("Location"))
		if err != nil {
			return nil, fail.New(fail.Policy, "%s redirects to where pacfetch does not go: %s", u.Host, fail.From(err, fail.Invalid).Cause).
				WithFix("only http and https URLs are fetched")
		}
		u, next.User = next, nil
	}
	return nil, fail.New(fail.HTTP, "%s redirects more than %d times, lately to %s", w.URL.Host, route.MaxRedirects, u.Host).
		WithFix("the site may need a login or a browser; try a browser engine")
}

// isRedirect reports whether a response is one to follow. A proxy's redirect to its notice is not.
func isRedirect(status int, header http.Header) bool {
	switch status {
	case http.StatusMovedPermanently, http.StatusFound, http.StatusSeeOther, http.StatusTemporaryRedirect, http.StatusPermanentRedirect:
		_, code := route.ProxyError(header)
		return header.Get("Location") != "" && code == ""
	}
	return false
}

// persist repeats a request whose connection through a proxy broke off. If the
// proxy has died, the new attempt finds that out and takes the next hop.
func (w walk) persist(ctx context.Context, u *url.URL) (*Response, error) {
	for retries := 2; ; retries-- {
		resp, err := w.step(ctx, u)
		if retries == 0 || !errors.Is(err, route.ErrBroken) || w.client.Last().Hop == (pac.Hop{Kind: pac.Direct}).String() {
			return resp, err
		}
	}
}

func (w walk) step(ctx context.Context, u *url.URL) (*Response, error) {
	raw, err := w.transport.RoundTrip(w.request(ctx, u))
	if err != nil {
		return nil, err
	}
	defer raw.Body.Close()
	event := w.client.Last()
	if event.Failure != nil && !leavesPage(event) {
		return nil, event.Failure
	}
	if w.Jar != nil {
		w.Jar.SetCookies(u, cookie.Parse(raw.Header))
	}
	resp := &Response{URL: u, Status: raw.StatusCode, Header: raw.Header, Route: event.Hop}
	if w.method != http.MethodHead && !isRedirect(raw.StatusCode, raw.Header) {
		err = w.readBody(ctx, raw, resp)
	} else if raw.ContentLength >= 0 && raw.ContentLength <= 4<<10 {
		_, _ = io.Copy(io.Discard, raw.Body) // keeps the connection
	}
	if err != nil && event.Failure == nil {
		event.Status = raw.StatusCode // a tunnel's event has none
		event.Failure = w.client.Interrupted(event, u.Host, err)
	}
	switch {
	case event.Failure == nil:
		return resp, nil
	case leavesPage(event):
		return resp, event.Failure
	}
	return nil, event.Failure
}

// leavesPage reports whether a request that failed still has something to
// show: a proxy's notice, a site's refusal of the login, or the start of the page.
func leavesPage(e route.Event) bool {
	return e.Status == http.StatusUnauthorized || e.Status != 0 && slices.Contains([]fail.Kind{fail.ProxyRefused, fail.Blocked, fail.Incomplete}, e.Failure.Kind)
}

func (w walk) request(ctx context.Context, u *url.URL) *http.Request {
	header := http.Header{
		"User-Agent":      {cmp.Or(w.UserAgent, version.UserAgent())},
		"Accept":          {"text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8"},
		"Accept-Encoding": {acceptEncoding},
	}
	if weburl.Origin(u) == weburl.Origin(w.URL) {
		maps.Copy(header, w.Header)
	} else {
		maps.Copy(header, Portable(w.Header))
	}
	if w.Jar != nil {
		if kept := w.Jar.Header(u, w.From); kept != "" {
			header["Cookie"] = []string{strings.Join(append(slices.Clip(header["Cookie"]), kept), "; ")}
		}
	}
	return (&http.Request{Method: w.method, URL: u, Header: header}).WithContext(ctx)
}

// isHTML reports whether a Content-Type is one that a browser renders as a page.
func isHTML(contentType string) bool {
	return strings.Contains(strings.ToLower(contentType), "html")
}
