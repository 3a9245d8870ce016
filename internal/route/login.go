package route

import (
	"context"
	"errors"
	"net/http"

	"pacfetch/internal/fail"
	"pacfetch/internal/hostmatch"
	"pacfetch/internal/route/auth"
)

// noLogin is the way of a proxy that has served a request and never asked for a login.
var noLogin = new(way)

// isChallenge reports whether the proxy wants a login. tinyproxy answers a
// wrong password with 401.
func isChallenge(resp *http.Response) bool {
	return resp.StatusCode == http.StatusProxyAuthRequired || resp.StatusCode == http.StatusUnauthorized && fromTinyproxy(resp)
}

func proxyOffers(resp *http.Response) auth.Offers {
	if resp.StatusCode == http.StatusUnauthorized {
		return siteOffers(resp)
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
	known := state.login.Load()
	if known != nil && known != noLogin && (c.conn == nil || !c.conn.loggedIn) {
		// What worked before saves a round trip. If it no longer does, start afresh.
		resp, err := c.logIn(ctx, []*way{known}, nil)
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
	if known == nil {
		state.login.Store(noLogin)
	}
	return resp, nil
}

// logIn uses the first of the ways that it has the means for.
func (c *conversation) logIn(ctx context.Context, ways []*way, offered auth.Offers) (*http.Response, error) {
	state := c.router.proxy(c.hop)
	s := signIn{
		account: c.account(), peer: c, at: c.hop.Addr, server: auth.Server{Host: hostmatch.Bare(hostOf(c.hop.Addr))},
		target: c.req.URL.Host, patience: 2 * c.patience(),
	}
	resp, w, err := s.run(ctx, ways, offered)
	if fail.Is(err, fail.ProxyAuth) {
		state.login.Store(nil)
	}
	if err != nil {
		return nil, err
	}
	state.login.Store(w)
	c.conn.loggedIn = w.scheme != auth.Basic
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
