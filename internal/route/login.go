package route

import (
	"context"
	"errors"
	"net/http"

	"pacfetch/internal/fail"
	"pacfetch/internal/hostmatch"
	"pacfetch/internal/route/auth"
)

// noLogin is the method of a proxy that has served a request and never asked for a login.
var noLogin = new(loginMethod)

// isChallenge reports whether the proxy wants a login. tinyproxy answers a
// wrong password with 401.
func isChallenge(resp *http.Response) bool {
	return resp.StatusCode == http.StatusProxyAuthRequired ||
		resp.StatusCode == http.StatusUnauthorized && fromTinyproxy(resp)
}

func proxyOffers(resp *http.Response) auth.Offers {
	if resp.StatusCode == http.StatusUnauthorized {
		return siteOffers(resp)
	}
	return auth.ParseOffers(resp.Header.Values("Proxy-Authenticate"))
}

// run sends the request, logging in if the proxy asks, and returns the first
// response that is not a challenge. On failure the connection is closed.
func (c *proxyRequest) run(ctx context.Context) (resp *http.Response, err error) {
	defer func() {
		if err != nil {
			c.closeConn()
		}
	}()
	state := c.router.proxy(c.hop)
	known := state.login.Load()
	if known != nil && known != noLogin && (c.conn == nil || !c.conn.loggedIn) {
		// What worked before saves a round trip. If it no longer does, start afresh.
		resp, err := c.logIn(ctx, []*loginMethod{known}, nil)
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
		return c.logIn(ctx, methodsFor(offered), offered)
	}
	if known == nil {
		state.login.Store(noLogin)
	}
	return resp, nil
}

// logIn uses the first of the methods that it has the means for.
func (c *proxyRequest) logIn(ctx context.Context, methods []*loginMethod, offered auth.Offers) (*http.Response, error) {
	state := c.router.proxy(c.hop)
	s := signIn{
		account: c.account(), peer: c, at: c.hop.Addr, server: auth.Server{Host: hostmatch.Bare(hostOf(c.hop.Addr))},
		target: c.req.URL.Host, patience: 2 * c.patience(),
	}
	resp, m, err := s.run(ctx, methods, offered)
	if fail.Is(err, fail.ProxyAuth) {
		state.login.Store(nil)
	}
	if err != nil {
		return nil, err
	}
	state.login.Store(m)
	c.conn.loggedIn = m.scheme != auth.Basic
	return resp, nil
}

func (c *proxyRequest) answer(
	ctx context.Context, authorization string, on connection,
) (*http.Response, auth.Offers, error) {
	switch on {
	case sameConnection:
		c.conn.reused = false
	case sendOnce:
		c.closeConn() // if an old connection closed, that would say nothing about the password
	}
	resp, err := c.send(ctx, authorization)
	switch {
	case errors.Is(err, errNoAnswer):
		return nil, nil, hangUpError{err}
	case err == nil && isChallenge(resp):
		return nil, proxyOffers(resp), nil
	}
	return resp, nil, err
}

func (c *proxyRequest) connected() bool { return c.conn != nil }
