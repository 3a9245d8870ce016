package route

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"pacfetch/internal/fail"
	"pacfetch/internal/hostmatch"
	"pacfetch/internal/weburl"
	"pacfetch/pac"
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

// Reset empties the trace and forgets the routes, for a Client that serves one page after another.
func (c *Client) Reset() {
	c.reset()
	c.answers.Clear()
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
	err = c.try(req.Context(), out.URL, &event, func(l link) (err error) {
		if resp, event.Failure, err = c.roundTrip(l, out); err != nil {
			return err
		}
		event.Status = resp.StatusCode
		event.Location = resp.Header.Get("Location")
		if next, err := resp.Location(); err == nil {
			c.LedTo(next)
		}
		if l.forwards(out.URL) && event.Failure == nil {
			event.Failure = proxyFailure(l.hop, out.URL.Host, resp)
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

// Dial returns a stream to u's host and port along u's route. Its errors are *fail.Error.
func (c *Client) Dial(ctx context.Context, u *url.URL) (net.Conn, error) {
	u, err := weburl.Canonical(u)
	if err != nil {
		return nil, err
	}
	var conn net.Conn
	err = c.try(ctx, u, &Event{URL: weburl.Origin(u), Tunnel: true}, func(l link) (err error) {
		conn, err = l.dial(ctx, weburl.HostPort(u))
		return err
	})
	return conn, err
}

// try calls attempt for each hop of u's route until one is reached, and records
// every attempt. It leaves the outcome in event.
func (c *Client) try(ctx context.Context, u *url.URL, event *Event, attempt func(link) error) error {
	start := time.Now()
	record := func(err error) {
		if err != nil {
			event.Failure = fail.From(err, fail.Connect)
		}
		event.Elapsed = time.Since(start)
		c.add(*event)
		c.noteOrigin(weburl.Origin(u), *event)
		c.router.cfg.Log.DebugContext(ctx, "connection",
			"origin", weburl.Origin(u), "hop", event.Hop, "status", event.Status, "error", err)
	}
	d, err := c.route(ctx, u)
	if err != nil {
		record(err)
		return event.Failure
	}
	hops := c.router.liveFirst(d.Hops)
	var failures []*fail.Error
	var down []pac.Hop
	for i, hop := range hops {
		l := link{
			router: c.router, hop: hop, detected: d.Detected, last: i == len(hops)-1,
			service: c.access.Service, trusted: c.access.trusts(u) || c.router.policy.AllowsPrivate(u),
		}
		event.Hop, event.Failure = hop.String(), nil
		if err = l.checkName(ctx, u); err == nil {
			err = attempt(l)
		}
		if err == nil {
			// Proxies are demoted only once another hop works, as the fault may be this machine's.
			if event.Failure == nil {
				c.router.demote(down)
			}
			record(nil)
			return nil
		}
		if errors.Is(err, errDown) {
			down = append(down, hop)
		}
		failure := Describe(err, u.Host, event.Hop)
		failures = append(failures, failure)
		failStage(ctx)
		if i == len(hops)-1 || ctx.Err() != nil || !errors.Is(err, errNextHop) {
			break
		}
		record(failure)
		start = time.Now()
	}
	record(summarise(u.Host, failures, errors.Is(err, errNextHop)))
	return event.Failure
}

// route returns the route for u, if the policy allows u.
func (c *Client) route(ctx context.Context, u *url.URL) (Decision, error) {
	if err := c.Check(u); err != nil {
		return Decision{}, err
	}
	beginStage(ctx, "PAC")
	d, err := c.Decide(ctx, u)
	if err == nil {
		noteRoute(ctx, u, d)
	}
	return d, err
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
