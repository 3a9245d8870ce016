// Package oauth connects the gateway's users to OAuth 2.0 providers, and sends
// each user's tokens to the hosts that they are for.
package oauth

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"
	"golang.org/x/oauth2"

	"pacfetch/internal/config"
	"pacfetch/internal/fail"
	"pacfetch/internal/route"
)

// The kinds of failure that a person can mend by opening a link.
const (
	NeedsConnection fail.Kind = "needs_connection"
	NeedsReconnect  fail.Kind = "needs_reconnect"
)

// providerTimeout bounds each request to a provider.
const providerTimeout = 20 * time.Second

type provider struct {
	config.Provider
	client oauth2.Config
	router *route.Router
}

func newProvider(p config.Provider, router *route.Router, publicURL string) *provider {
	// The library's detection would send a code or a refresh token twice, which providers take for theft.
	style := oauth2.AuthStyleInHeader
	if p.ClientSecret == "" || p.ClientAuth == "post" {
		style = oauth2.AuthStyleInParams
	}
	return &provider{Provider: p, router: router, client: oauth2.Config{
		ClientID: p.ClientID, ClientSecret: p.ClientSecret, Scopes: p.Scopes,
		Endpoint: oauth2.Endpoint{AuthURL: p.AuthURL, TokenURL: p.TokenURL, AuthStyle: style},
		// With an address of its own, one provider cannot pass off its answer as another's.
		RedirectURL: publicURL + callbackPath + p.Name,
	}}
}

// issuer identifies where tokens came from, so that they are not sent
// elsewhere once the provider's name has been given to another.
func (p *provider) issuer() string { return p.ClientID + " " + p.TokenURL }

func (p *provider) authorizeURL(state, verifier string) string {
	options := []oauth2.AuthCodeOption{oauth2.S256ChallengeOption(verifier)}
	for name, value := range p.AuthParams {
		options = append(options, oauth2.SetAuthURLParam(name, value))
	}
	return p.client.AuthCodeURL(state, options...)
}

// httpClient follows no redirect, which would carry the request's secrets along.
func (p *provider) httpClient() *http.Client {
	return &http.Client{
		Transport:     p.router.Client(route.Access{Service: true}),
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		Timeout:       providerTimeout,
	}
}

// context is not a caller's: a token that the provider has rotated must be
// received even if nobody waits for it any more.
func (p *provider) context() context.Context {
	return context.WithValue(context.Background(), oauth2.HTTPClient, p.httpClient())
}

func (p *provider) exchange(code, verifier string) (grant, error) {
	return p.accept(p.client.Exchange(p.context(), code, oauth2.VerifierOption(verifier)))
}

func (p *provider) refresh(refreshToken string) (grant, error) {
	return p.accept(p.client.TokenSource(p.context(), &oauth2.Token{RefreshToken: refreshToken}).Token())
}

// A grant is what a provider has issued.
type grant struct {
	Access  string `json:"access,omitempty"`
	Refresh string `json:"refresh,omitempty"`
	// RenewAt is shortly before Access expires. It is zero if the provider did not say.
	RenewAt time.Time `json:"renewAt,omitzero"`
}

func (g grant) expired() bool { return !g.RenewAt.IsZero() && time.Now().After(g.RenewAt) }

// errGrantEnded means that the provider will never honour the grant again.
var errGrantEnded = errors.New("invalid_grant")

func (p *provider) accept(token *oauth2.Token, err error) (grant, error) {
	if err != nil {
		return grant{}, p.explain(err)
	}
	if !httpguts.ValidHeaderFieldValue(token.AccessToken) {
		return grant{}, fmt.Errorf("%s issued a token that cannot be sent in a header", p.Name)
	}
	g := grant{Access: token.AccessToken, Refresh: token.RefreshToken}
	if !token.Expiry.IsZero() {
		// Round drops the monotonic clock, which stands still while a machine sleeps.
		g.RenewAt = token.Expiry.Add(-min(time.Until(token.Expiry)/10, 30*time.Second)).Round(0)
	}
	return g, nil
}

// explain describes a failed token request without quoting the answer, which may hold secrets.
func (p *provider) explain(err error) error {
	if e, ok := errors.AsType[*fail.Error](err); ok {
		return fmt.Errorf("%s: %s", e.Kind, e.Cause)
	}
	if e, ok := errors.AsType[*url.Error](err); ok && e.Timeout() {
		return fmt.Errorf("%s did not answer within %v", p.Name, providerTimeout)
	}
	e, ok := errors.AsType[*oauth2.RetrieveError](err)
	switch {
	case !ok:
		return fmt.Errorf("the token-url of %s answered with no token", p.Name)
	case e.ErrorCode == "invalid_grant", e.ErrorCode == "bad_refresh_token": // the latter is GitHub's word
		return fmt.Errorf("%s answered %w", p.Name, errGrantEnded)
	case e.ErrorCode == "invalid_client":
		return fmt.Errorf("%s answered invalid_client, "+
			"so the gateway's client-id, client-secret or client-auth is wrong", p.Name)
	}
	answer := fmt.Sprint(e.Response.StatusCode, " ", errorCode(e.ErrorCode))
	return fmt.Errorf("%s answered %s", p.Name, strings.TrimSpace(answer))
}

// errorCode returns s if it looks like one of OAuth's error codes, and else "".
func errorCode(s string) string {
	if len(s) > 40 || strings.Trim(s, "abcdefghijklmnopqrstuvwxyz_") != "" {
		return ""
	}
	return s
}

// revoke tells the provider to end g, as in RFC 7009.
func (p *provider) revoke(g grant) error {
	form := url.Values{"token": {g.Refresh}, "token_type_hint": {"refresh_token"}}
	if g.Refresh == "" {
		form = url.Values{"token": {g.Access}, "token_type_hint": {"access_token"}}
	}
	loginInHeader := p.client.Endpoint.AuthStyle == oauth2.AuthStyleInHeader
	if !loginInHeader {
		form.Set("client_id", p.ClientID)
		if p.ClientSecret != "" {
			form.Set("client_secret", p.ClientSecret)
		}
	}
	req, err := http.NewRequest(http.MethodPost, p.RevokeURL, strings.NewReader(form.Encode()))
	if err != nil {
		return err
	}
	req.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	if loginInHeader {
		req.SetBasicAuth(url.QueryEscape(p.ClientID), url.QueryEscape(p.ClientSecret))
	}
	resp, err := p.httpClient().Do(req)
	if err != nil {
		return p.explain(err)
	}
	defer resp.Body.Close()
	_, _ = io.CopyN(io.Discard, resp.Body, 4<<10) // keeps the connection
	if resp.StatusCode >= http.StatusMultipleChoices {
		return fmt.Errorf("%s answered %d", p.Name, resp.StatusCode)
	}
	return nil
}

// covers reports whether p's tokens are for a canonical URL.
func (p *provider) covers(u *url.URL) bool {
	return slices.ContainsFunc(p.Origins, func(o config.Origin) bool { return o.Covers(u) })
}

func (p *provider) hosts() string { return strings.Join(p.Hosts, ", ") }
