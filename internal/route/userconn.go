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

// A userConn is an HTTP/1.1 connection to one listed site, which serves one request
// at a time and is opened again when it closes. NTLM, Negotiate and a client
// certificate make a connection the user's, so it is kept out of the Router's pool.
type userConn struct {
	key  userConnKey
	pool *pool            // holds its connection
	cert *tls.Certificate // the user's; may be nil

	siteCert atomic.Pointer[x509.Certificate] // of the last TLS handshake
	pinned   atomic.Bool                      // the request is of no use on a new connection
}

type userConnKey struct {
	link   link
	origin string
}

var errConnLost = errors.New("it was closed in the middle of the login")

// mayDial returns an error if c, which may be nil, must keep to the connection that it has.
func (c *userConn) mayDial() error {
	if c != nil && c.pinned.Load() {
		return errConnLost
	}
	return nil
}

func (c *userConn) send(req *http.Request) (*http.Response, error) {
	own := c.key.link
	own.userConn, own.http1 = c, true
	return c.pool.roundTrip(own, req)
}

// conns returns the pool that holds l's connections.
func (l link) conns() *pool {
	if l.userConn != nil {
		return l.userConn.pool
	}
	return l.router.pool
}

// takeUserConn returns a connection to u's site that no one else is using.
func (p *pool) takeUserConn(l link, u *url.URL) *userConn {
	key := userConnKey{l, weburl.Origin(u)}
	p.mu.Lock()
	defer p.mu.Unlock()
	for i, idle := range slices.Backward(p.userConns) {
		if idle.key == key {
			p.userConns = slices.Delete(p.userConns, i, i+1)
			return idle
		}
	}
	return &userConn{key: key, pool: newPool(), cert: valueFor(l.router.identity.certs, u)}
}

// releaseAfter lets c serve another request once resp's body is done with.
func (c *userConn) releaseAfter(ctx context.Context, resp *http.Response) {
	p, body := c.key.link.router.pool, resp.Body
	release := func(bool) {
		_ = body.Close()
		p.mu.Lock()
		defer p.mu.Unlock()
		p.userConns = append(p.userConns, c)
		if len(p.userConns) > maxIdle {
			p.userConns[0].pool.closeIdle()
			p.userConns = slices.Delete(p.userConns, 0, 1)
		}
	}
	switch {
	case resp.StatusCode == http.StatusSwitchingProtocols: // the connection is the caller's now
	case body == http.NoBody:
		release(true)
	default:
		resp.Body = &releasingBody{Reader: body, ctx: ctx, release: release}
	}
}
