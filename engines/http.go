package engines

import (
	"cmp"
	"context"
	"errors"
	"io"
	"maps"
	"net/http"
	"runtime"
	"slices"
	"strings"

	"pacfetch/internal/cookie"
	"pacfetch/internal/fail"
	"pacfetch/internal/route"
	"pacfetch/internal/version"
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
	return exchange{client: client, transport: client, method: http.MethodGet, Request: req}.run(ctx)
}

// An exchange is one request and its response. It follows no redirect, so that
// the next request gets its own admission, route, cookies and headers.
type exchange struct {
	Request
	client    *route.Client
	transport http.RoundTripper // sends through client
	method    string
}

// isRedirect reports whether a response is one to follow. A proxy's redirect to its notice is not.
func isRedirect(status int, header http.Header) bool {
	switch status {
	case http.StatusMovedPermanently, http.StatusFound, http.StatusSeeOther, http.StatusTemporaryRedirect,
		http.StatusPermanentRedirect:
		_, code := route.ProxyError(header)
		return header.Get("Location") != "" && code == ""
	}
	return false
}

// run repeats a request whose connection through a proxy broke off. If the
// proxy has died, the next try finds that out and takes the next hop.
func (x exchange) run(ctx context.Context) (*Response, error) {
	if x.Wrap != nil {
		x.transport = x.Wrap(x.transport)
	}
	for retries := 2; ; retries-- {
		resp, err := x.try(ctx)
		if retries == 0 || !errors.Is(err, route.ErrBroken) || x.client.Last().Hop == (pac.Hop{Kind: pac.Direct}).String() {
			return resp, err
		}
	}
}

func (x exchange) try(ctx context.Context) (*Response, error) {
	raw, err := x.transport.RoundTrip(x.request(ctx))
	if err != nil {
		return nil, err
	}
	defer raw.Body.Close()
	event := x.client.Last()
	if event.Failure != nil && !leavesPage(event) {
		return nil, event.Failure
	}
	if x.Jar != nil {
		x.Jar.SetCookies(x.URL, cookie.Parse(raw.Header))
	}
	resp := &Response{URL: x.URL, Status: raw.StatusCode, Header: raw.Header, Route: event.Hop}
	resp.Redirects = isRedirect(raw.StatusCode, raw.Header)
	if x.method != http.MethodHead && !resp.Redirects {
		err = x.readBody(ctx, raw, resp)
	} else if raw.ContentLength >= 0 && raw.ContentLength <= 4<<10 {
		_, _ = io.Copy(io.Discard, raw.Body) // keeps the connection
	}
	if err != nil && event.Failure == nil {
		event.Status = raw.StatusCode // a tunnel's event has none
		event.Failure = x.client.Interrupted(event, x.URL.Host, err)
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
// show: a proxy's notice, a site's refusal of the user, or the start of the page.
func leavesPage(e route.Event) bool {
	kinds := []fail.Kind{fail.ProxyRefused, fail.Blocked, fail.Incomplete}
	return e.Status == http.StatusUnauthorized || e.Status == http.StatusBadRequest ||
		e.Status != 0 && slices.Contains(kinds, e.Failure.Kind)
}

func (x exchange) request(ctx context.Context) *http.Request {
	header := http.Header{
		"User-Agent":      {cmp.Or(x.UserAgent, version.UserAgent())},
		"Accept":          {"text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8"},
		"Accept-Encoding": {acceptEncoding},
	}
	maps.Copy(header, x.Header)
	if x.Jar != nil {
		if kept := x.Jar.Header(x.URL, x.From); kept != "" {
			header["Cookie"] = []string{strings.Join(append(slices.Clip(header["Cookie"]), kept), "; ")}
		}
	}
	return (&http.Request{Method: x.method, URL: x.URL, Header: header}).WithContext(ctx)
}

// isHTML reports whether a Content-Type is one that a browser renders as a page.
func isHTML(contentType string) bool {
	return strings.Contains(strings.ToLower(contentType), "html")
}
