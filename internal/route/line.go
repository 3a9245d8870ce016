package route

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"sync/atomic"

	"pacfetch/internal/weburl"
)

// A line is an HTTP/1.1 connection to one listed site, which serves one request
// at a time and is opened again when it closes. NTLM, Negotiate and a client
// certificate make a connection the user's, so a line shares none with the Router's pool.
type line struct {
	key  lineKey
	pool *pool            // holds its connection
	cert *tls.Certificate // the user's; may be nil

	siteCert atomic.Pointer[x509.Certificate] // of the last TLS handshake
	pinned   atomic.Bool                      // the request is of no use on a new connection
}

type lineKey struct {
	link   link
	origin string
}

var errLineLost = errors.New("it was closed in the middle of the login")

// mayDial returns an error if l, which may be nil, must keep to the connection that it has.
func (l *line) mayDial() error {
	if l != nil && l.pinned.Load() {
		return errLineLost
	}
	return nil
}

func (l *line) send(req *http.Request) (*http.Response, error) {
	own := l.key.link
	own.line, own.http1 = l, true
	return l.pool.roundTrip(own, req)
}

// conns returns the pool that holds l's connections.
func (l link) conns() *pool {
	if l.line != nil {
		return l.line.pool
	}
	return l.router.pool
}

// takeLine returns a line to u's site that no one else is using.
func (p *pool) takeLine(l link, u *url.URL) *line {
	key := lineKey{l, weburl.Origin(u)}
	p.mu.Lock()
	defer p.mu.Unlock()
	for i, idle := range slices.Backward(p.lines) {
		if idle.key == key {
			p.lines = slices.Delete(p.lines, i, i+1)
			return idle
		}
	}
	return &line{key: key, pool: newPool(), cert: valueFor(l.router.identity.certs, u)}
}

// releaseAfter lets l serve another request once resp's body is done with.
func (l *line) releaseAfter(ctx context.Context, resp *http.Response) {
	p, body := l.key.link.router.pool, resp.Body
	release := func(bool) {
		_ = body.Close()
		p.mu.Lock()
		defer p.mu.Unlock()
		if p.lines = append(p.lines, l); len(p.lines) > maxIdle {
			p.lines[0].pool.closeIdle()
			p.lines = slices.Delete(p.lines, 0, 1)
		}
	}
	switch {
	case resp.StatusCode == http.StatusSwitchingProtocols: // the connection is the caller's now
	case body == http.NoBody:
		release(true)
	default:
		resp.Body = &proxyBody{Reader: body, ctx: ctx, release: release}
	}
}
