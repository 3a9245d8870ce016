package route

import (
	"context"
	"errors"
	"net"
	"net/http"
	"slices"

	"pacfetch/internal/fail"
	"pacfetch/internal/hostmatch"
	"pacfetch/internal/route/auth"
)

// A proxy's state remembers the name of the way that last worked, or noLogin.
const (
	basic   = auth.Basic
	noLogin = "none" // the proxy has never asked
)

// isChallenge reports whether the proxy wants a login. tinyproxy answers a
// wrong password with 401.
func isChallenge(resp *http.Response) bool {
	return resp.StatusCode == http.StatusProxyAuthRequired || resp.StatusCode == http.StatusUnauthorized && fromTinyproxy(resp)
}

func proxyOffers(resp *http.Response) auth.Offers {
	if resp.StatusCode == http.StatusUnauthorized {
		return auth.ParseOffers(resp.Header.Values("Www-Authenticate"))
	}
	return auth.ParseOffers(resp.Header.Values("Proxy-Authenticate"))
}

// run sends the request, logging in if the proxy asks, and returns the first
// response that is not a challenge. On failure the connection is closed.
func (c *conversation) run(ctx context.Context) (resp *http.Response, err error) {
	defer func() {
		if err != nil {
			c.hangUp()
		}
	}()
	state := c.router.proxy(c.hop)
	known := state.knownScheme()
	if i := slices.IndexFunc(ways, func(w way) bool { return w.name == known }); i >= 0 && (c.conn == nil || !c.conn.loggedIn) {
		// What worked before saves a round trip. If it no longer does, start afresh.
		resp, err := c.logIn(ctx, ways[i:i+1], nil)
		if !fail.Is(err, fail.ProxyAuth) || errors.Is(err, errRejected) || errors.Is(err, errHungUp) {
			return resp, err
		}
	}
	if resp, err = c.send(ctx, ""); err != nil {
		return nil, err
	}
	if isChallenge(resp) {
		beginStage(ctx, "authentication")
		offered := proxyOffers(resp)
		return c.logIn(ctx, waysFor(offered), offered)
	}
	if known == "" {
		state.learnScheme(noLogin)
	}
	return resp, nil
}

// logIn uses the first of the ways that it has the means for.
func (c *conversation) logIn(ctx context.Context, ways []way, offered auth.Offers) (*http.Response, error) {
	state := c.router.proxy(c.hop)
	host, _, _ := net.SplitHostPort(c.hop.Addr)
	s := signIn{account: c.account(), peer: c, at: c.hop.Addr, server: auth.Server{Host: hostmatch.Bare(host)}, target: c.req.URL.Host, patience: 2 * c.patience()}
	resp, w, err := s.run(ctx, ways, offered)
	if fail.Is(err, fail.ProxyAuth) {
		state.learnScheme("")
	}
	if err != nil {
		return nil, err
	}
	state.learnScheme(w.name)
	c.conn.loggedIn = w.scheme != basic
	return resp, nil
}

func (c *conversation) answer(ctx context.Context, authorization string, on connection) (*http.Response, auth.Offers, error) {
	switch on {
	case sameConnection:
		c.conn.reused = false
	case sendOnce:
		c.hangUp() // if an old connection closed, that would say nothing about the password
	}
	resp, err := c.send(ctx, authorization)
	switch {
	case errors.Is(err, errNoAnswer):
		return nil, nil, hangUp{err}
	case err == nil && isChallenge(resp):
		return nil, proxyOffers(resp), nil
	}
	return resp, nil, err
}

func (c *conversation) connected() bool { return c.conn != nil }
