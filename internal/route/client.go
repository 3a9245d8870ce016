package route

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"pacfetch/internal/fail"
	"pacfetch/internal/hostmatch"
	"pacfetch/internal/weburl"
)

// Access says how far one caller is trusted. The zero value suits a URL chosen
// by a model or a page.
type Access struct {
	// Host is a host that the person typed. It may be private.
	Host string
	// Private allows every private host, for the person's own programs.
	// --allow-host and --deny-host still hold.
	Private bool
	// Service lifts the whole policy, for an endpoint named in the settings.
	Service bool
}

// trusts reports whether a vouches for u's host, which may then be or resolve to any private address.
func (a Access) trusts(u *url.URL) bool {
	return a.Private || a.Service || hostmatch.Bare(u.Hostname()) == hostmatch.Bare(a.Host)
}

// A Client makes the connections of one caller, such as one fetch or one
// browser, and keeps their trace. It is cheap, and safe for concurrent use.
type Client struct {
	Trace
	router    *Router
	access    Access
	answers   *answers
	anonymous bool        // it has no site's login or client certificate
	tunnels   sync.Map    // of the open ones that are to follow their route, as *tunnel keys
	secure    atomic.Bool // the page that was asked for is https, or has led to one that is
}

// Client returns a Client that is trusted as far as access says.
func (r *Router) Client(access Access) *Client {
	return &Client{router: r, access: access, answers: &answers{Limit: maxAnswers}}
}

// Sibling returns a Client with c's access and routes, and a trace of its own.
func (c *Client) Sibling() *Client {
	sibling := &Client{router: c.router, access: c.access, answers: c.answers, anonymous: c.anonymous}
	sibling.secure.Store(c.secure.Load())
	return sibling
}

// Anonymous returns a Sibling that shows no site the user's login or client certificate.
func (c *Client) Anonymous() *Client {
	sibling := c.Sibling()
	sibling.anonymous = true
	return sibling
}

// StartAt tells c which page its caller has asked for. From an https one, no site's login goes down to http.
func (c *Client) StartAt(u *url.URL) { c.secure.Store(u.Scheme == "https") }

// LedTo tells c that the page which was asked for has led on to u. If that is https, it counts as in StartAt.
func (c *Client) LedTo(u *url.URL) {
	if u.Scheme == "https" {
		c.secure.Store(true)
	}
}

// Reset empties the trace and forgets the routes, for a Client that serves one page
// after another. It ends the tunnels whose route has changed, so that they are opened anew.
func (c *Client) Reset(ctx context.Context) {
	c.reset()
	c.answers.Clear()
	c.endOutdated(ctx)
}

// Router returns the Router that c belongs to.
func (c *Client) Router() *Router { return c.router }

// Check applies the destination policy to a canonical URL, without connecting.
func (c *Client) Check(u *url.URL) error {
	if c.access.Service {
		return nil
	}
	return c.router.policy.Check(u, c.access.trusts(u))
}

// RoundTrip implements http.RoundTripper. Its errors are *fail.Error.
func (c *Client) RoundTrip(req *http.Request) (*http.Response, error) {
	resp, _, err := c.Do(req)
	return resp, err
}

// Do sends one request along its route, and returns its outcome too. When the
// response is a proxy's own page or redirect, or a listed site's refusal of a
// login, the outcome has a Failure and the error is nil.
func (c *Client) Do(req *http.Request) (*http.Response, Event, error) {
	out, err := prepare(req)
	if err != nil {
		closeBody(req)
		return nil, Event{}, err
	}
	var resp *http.Response
	event := Event{URL: publicURL(out.URL), document: strings.HasPrefix(out.Header.Get("Accept"), "text/html")}
	t := trip{Client: c, url: out.URL, event: &event, repeatable: replayable(out)}
	err = t.run(req.Context(), func(ctx context.Context, l link) (err error) {
		if resp, event.Failure, err = c.roundTrip(l, out.WithContext(ctx)); err != nil {
			return err
		}
		event.Status = resp.StatusCode
		event.Location = resp.Header.Get("Location")
		if next, err := resp.Location(); err == nil {
			c.LedTo(next)
		}
		if event.Failure == nil {
			event.Failure = c.failureIn(ctx, l, out.URL, resp)
		}
		return nil
	})
	if err != nil {
		closeBody(req)
		return nil, event, err
	}
	resp.Request = req
	return resp, event, nil
}

// failureIn returns the failure that resp stands for, if only what was seen on the way to it can tell.
func (c *Client) failureIn(ctx context.Context, l link, u *url.URL, resp *http.Response) *fail.Error {
	isBare := resp.ContentLength == 0 && resp.Header.Get("Date") == ""
	isBad := resp.StatusCode == http.StatusBadRequest && u.Scheme == "https"
	switch cert := valueFor(c.router.identity.certs, u); {
	case isBad && cert != nil && time.Now().After(cert.Leaf.NotAfter):
		return fail.From(refusedCertificateError(u.Host, cert), fail.TLS)
	case isBad && cert != nil:
		return fail.New(fail.HTTP, "%s answered 400 Bad Request via %v", u.Host, l.hop).
			WithFix("check the URL, and that [[client-cert]] names the right certificate; " +
				"a proxy that inspects TLS cannot pass it on, and must exempt this host")
	case isBad && l.wasAskedForCert(u):
		return fail.New(fail.HTTP, "%s via %v asked for a client certificate, got none, and answered 400 Bad Request",
			u.Host, l.hop).WithFix(clientCertificateFix)
	case !l.forwards(u):
		return nil
	case resp.StatusCode >= http.StatusBadGateway && isBare && l.hasNode(ctx):
		return nodeError(fail.Connect, l.hop, u.Host)
	}
	return ProxyFailure(l.hop.String(), u.Host, resp)
}

// maxReplayBytes is the largest request body that is kept, so that it can be
// sent again after a proxy's 407.
const maxReplayBytes = 1 << 20

// prepare returns a copy of req with a canonical URL and, if it is small, a
// body that can be read again.
func prepare(req *http.Request) (*http.Request, error) {
	if req.URL.Scheme != "http" && req.URL.Scheme != "https" {
		return nil, fail.New(fail.Invalid, "%.20q URLs are not fetched", req.URL.Scheme).WithFix(weburl.Fix)
	}
	u, err := weburl.Canonical(req.URL)
	if err != nil {
		return nil, err
	}
	u.User = nil
	out := *req
	out.URL, out.Host = u, "" // a proxy would be asked for Host, which the policy has not seen
	if hasBody(req) && req.GetBody == nil && req.ContentLength > 0 && req.ContentLength <= maxReplayBytes {
		data := make([]byte, req.ContentLength)
		if _, err := io.ReadFull(req.Body, data); err != nil {
			return nil, fail.New(fail.Invalid, "cannot read the request's body: %w", err)
		}
		closeBody(req)
		out.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(data)), nil }
	}
	return &out, nil
}

func hasBody(req *http.Request) bool { return req.Body != nil && req.Body != http.NoBody }

func closeBody(req *http.Request) {
	if req.Body != nil {
		_ = req.Body.Close()
	}
}

// streamsBody reports whether req's body can be read only once.
func streamsBody(req *http.Request) bool { return hasBody(req) && req.GetBody == nil }

// replayable reports whether req may be sent again after it may have arrived.
func replayable(req *http.Request) bool {
	switch req.Method {
	case "", http.MethodGet, http.MethodHead, http.MethodOptions, http.MethodConnect:
		return !streamsBody(req)
	}
	return false
}

// rewound returns a copy of req to send once. Sending it leaves req's body
// open, for the next hop to send if this one is never reached.
func rewound(req *http.Request) (*http.Request, error) {
	out := *req
	var err error
	if streamsBody(req) {
		out.Body = io.NopCloser(req.Body)
	} else if hasBody(req) {
		out.Body, err = req.GetBody()
	}
	return &out, err
}
