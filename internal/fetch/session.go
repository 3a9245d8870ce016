package fetch

import (
	"context"
	"slices"
	"time"

	"pacfetch/internal/cookie"
	"pacfetch/internal/fail"
	"pacfetch/internal/fetch/verdict"
)

// Logins hold the cookies of one user's browser sessions.
type Logins interface {
	// Cookies returns a session's cookies, live or saved, or nil if it has no login.
	Cookies(ctx context.Context, session string) ([]cookie.Cookie, error)
	// Renew keeps the cookies that a site has set or deleted.
	Renew(ctx context.Context, session string, changed []cookie.Cookie) error
}

// WithLogins returns a Fetcher like f whose requests may name the sessions in logins.
func (f *Fetcher) WithLogins(logins Logins) *Fetcher {
	with := *f
	with.logins = logins
	return &with
}

// signIn fills the call's jar from its session, if it names one.
func (c *call) signIn(ctx context.Context) (err error) {
	if c.Session == "" {
		return nil
	}
	if c.logins == nil {
		return fail.New(fail.Unsupported, "there are no sessions here").WithFix("leave session out")
	}
	if c.held, err = c.logins.Cookies(ctx, c.Session); err != nil {
		return fail.From(err, fail.Invalid)
	}
	if c.held == nil {
		return fail.New(fail.Login, "the session %.60q has no login", c.Session).WithFix(verdict.LoginFix(c.url, c.Session, c.remote))
	}
	c.jar = cookie.NewJar(c.held)
	return nil
}

// hadLogin reports whether the session held a cookie for the page, expired or not.
func (c *call) hadLogin() bool {
	return slices.ContainsFunc(c.held, func(held cookie.Cookie) bool { return held.GoesTo(c.url) })
}

// identity returns what the site knows the caller by. A cached page is fresh only for the same.
func (c *call) identity() string {
	if c.jar == nil {
		return ""
	}
	return cookie.Header(c.jar.Cookies(c.url))
}

// keepRenewed saves what the site changed, even if the call has run out of time: the old cookies may be dead.
func (c *call) keepRenewed(ctx context.Context, result *Result) {
	if c.jar == nil || len(c.jar.Changed()) == 0 {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
	defer cancel()
	if err := c.logins.Renew(ctx, c.Session, c.jar.Changed()); err != nil {
		result.Notes = append(result.Notes, "the site renewed the session's cookies, and they could not be kept: "+NewFailure(err).Message)
	}
}
