package oauth

import (
	"context"
	"io"
	"net/http"
	"net/url"

	"pacfetch/engines"
	"pacfetch/internal/fail"
	"pacfetch/internal/route"
	"pacfetch/internal/weburl"
)

// Engines returns list as a's user gets it. The plain engines send the user's
// tokens and hide them in what comes back. Browsers refuse the providers' hosts.
func (a *Account) Engines(list []engines.Engine) []engines.Engine {
	if len(a.broker.providers) == 0 {
		return list
	}
	wrapped := make([]engines.Engine, len(list))
	for i, e := range list {
		if e.Traits().Browser {
			wrapped[i] = tokenlessEngine{e, a.broker}
		} else {
			wrapped[i] = connectedEngine{e, a}
		}
	}
	return wrapped
}

// A tokenlessEngine is a browser. It gets no token, since a page's scripts and
// a screenshot could reveal it; and the page it would show a stranger must not
// pass for the user's.
type tokenlessEngine struct {
	engines.Engine
	broker *Broker
}

func (e tokenlessEngine) Fetch(
	ctx context.Context, client *route.Client, req engines.Request,
) (*engines.Response, error) {
	if err := e.check(req.URL); err != nil {
		return nil, err
	}
	resp, err := e.Engine.Fetch(ctx, client, req)
	if resp != nil {
		if err := e.check(resp.URL); err != nil {
			return nil, err
		}
	}
	return resp, err
}

func (e tokenlessEngine) check(u *url.URL) error {
	p := e.broker.covering(u)
	if p == nil {
		return nil
	}
	return fail.New(fail.Policy, "%s is read with a token from %s, which is never given to a browser", u.Host, p.Name).
		WithFix("use engine http without js, settle or screenshot, or log in to the site with browser_navigate")
}

// A connectedEngine is a plain engine that sends its user's tokens.
type connectedEngine struct {
	engines.Engine
	account *Account
}

func (e connectedEngine) Fetch(
	ctx context.Context, client *route.Client, req engines.Request,
) (*engines.Response, error) {
	// An earlier request in a chain of redirects may have sent any of the tokens.
	t := &transport{account: e.account, sent: e.account.secrets()}
	req.Wrap = func(next http.RoundTripper) http.RoundTripper {
		t.next = next
		return t
	}
	resp, err := e.Engine.Fetch(ctx, client, req)
	if resp != nil {
		// Here the body is decompressed, and not yet cached, converted or cut into parts.
		var found bool
		resp.Body, found = t.sent.hide(resp.Body)
		if found {
			resp.Notes = append(resp.Notes, "the page repeats the access token, which is shown as "+placeholder)
		}
		if resp.Status == http.StatusUnauthorized {
			resp.Notes = append(resp.Notes, e.account.broker.originNote(resp.URL)...)
		}
	}
	return resp, t.sent.hideInError(err)
}

// originNote returns a note if only u's scheme or port kept a token from it.
func (b *Broker) originNote(u *url.URL) []string {
	for _, p := range b.providers {
		for _, o := range p.Origins {
			if o.Names(u) && b.covering(u) == nil {
				return []string{"no token was sent: those of " + p.Name + " are for " + o.String() + ", not " + weburl.Origin(u)}
			}
		}
	}
	return nil
}

// A transport sends one request, with a token if its origin has one. So no token follows a redirect.
type transport struct {
	account *Account
	next    http.RoundTripper
	sent    secrets
}

func (t *transport) RoundTrip(req *http.Request) (*http.Response, error) {
	a, ctx := t.account, req.Context()
	p := a.broker.covering(req.URL)
	if p == nil || req.Header.Get("Authorization") != "" { // the caller's own login wins
		return t.next.RoundTrip(req)
	}
	token, refreshed, err := a.token(ctx, p)
	for err == nil {
		var resp *http.Response
		resp, err = t.send(req, token)
		if err != nil || resp.StatusCode != http.StatusUnauthorized {
			return resp, err
		}
		if resp.ContentLength >= 0 && resp.ContentLength <= 4<<10 {
			_, _ = io.Copy(io.Discard, resp.Body) // keeps the connection
		}
		resp.Body.Close()
		if refreshed {
			// The grant is kept: it may be good for the site's other pages.
			return nil, a.reconnect(p, a.connection(p),
				req.URL.Host+" answered 401 even to a new token, so this page may need another account or scope")
		}
		token, err = a.replace(ctx, p, token)
		refreshed = true
	}
	return nil, err
}

func (t *transport) send(req *http.Request, token string) (*http.Response, error) {
	t.sent.add(token)
	req = req.Clone(req.Context())
	req.Header.Set("Authorization", "Bearer "+token)
	resp, err := t.next.RoundTrip(req)
	if err != nil {
		return nil, err
	}
	// A Location or a cookie could carry the token to another host.
	for _, values := range resp.Header {
		for i, value := range values {
			values[i] = t.sent.hideInText(value)
		}
	}
	return resp, nil
}

// Hide takes the user's present tokens out of a result's text, where reading a
// page, such as a PDF, may have brought one to light.
func (a *Account) Hide(text string) string { return a.secrets().hideInText(text) }

func (a *Account) secrets() (s secrets) {
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, c := range a.connections {
		s.add(c.Access)
		s.add(c.Refresh)
	}
	return s
}
