package fetch

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"time"

	"pacfetch/engines"
	"pacfetch/internal/cookie"
	"pacfetch/internal/fail"
	"pacfetch/internal/login"
	"pacfetch/internal/verdict"
)

// Logins hold the logins of one user's browser sessions.
type Logins interface {
	// Login returns a session's login, live or saved, or nil if it has none.
	Login(ctx context.Context, session string) (*login.Login, error)
	// SavedFor returns the sessions whose saved logins have cookies for host.
	SavedFor(host string) []string
	// Renew keeps what a site has set or deleted.
	Renew(ctx context.Context, session string, changes login.Login) error
}

// WithLogins returns a Fetcher like f whose requests may name the sessions in logins.
func (f *Fetcher) WithLogins(logins Logins) *Fetcher {
	with := *f
	with.logins = logins
	return &with
}

// signIn borrows the login of the call's session, if it names one.
func (c *call) signIn(ctx context.Context) error {
	if c.Session == "" {
		return nil
	}
	if c.logins == nil {
		return fail.New(fail.Unsupported, "there are no sessions here").WithFix("leave session out")
	}
	held, err := c.logins.Login(ctx, c.Session)
	if err != nil {
		return fail.From(err, fail.Invalid)
	}
	if held == nil {
		return fail.New(fail.Login, "the session %.60q has no login", c.Session).
			WithFix(verdict.LoginFix(c.url, c.Session, c.remote))
	}
	c.loan = login.Lend(held)
	return nil
}

// hadLogin reports whether the session held a cookie for the page, expired or not.
func (c *call) hadLogin() bool {
	return c.loan != nil && slices.ContainsFunc(c.loan.Lent.Cookies,
		func(held cookie.Cookie) bool { return held.GoesTo(c.url) })
}

// savedSessions returns the sessions that the caller could have named for the page's host.
func (c *call) savedSessions() []string {
	if c.logins == nil || c.withheldFrom != "" {
		return nil
	}
	return c.logins.SavedFor(c.url.Hostname())
}

// hasCredential reports whether the site may know who the caller is.
func (c *call) hasCredential() bool {
	return c.Session != "" || len(engines.Portable(c.header)) < len(c.header) || c.client.Identifies(c.url)
}

// HasCredential reports whether req would show its site who the caller
// is, by a session, a header or the user's settings.
func (f *Fetcher) HasCredential(req Request) bool {
	c, err := f.newCall(req)
	return err == nil && c.hasCredential()
}

const withheldFix = "to run js as the user, use browser_navigate and browser_evaluate"

// signOut drops every credential for the rest of the call, to keep it from the named engine.
func (c *call) signOut(engine string) {
	if c.hasCredential() {
		c.withheldFrom = engine
	}
	c.Session, c.loan, c.header, c.client = "", nil, engines.Portable(c.header), c.client.Anonymous()
}

// identity returns a digest of all in l that may have made a one user's page and not another's.
func (c *call) identity(l *login.Login, a answer) [sha256.Size]byte {
	var facts []string
	l = l.Live()
	for _, held := range l.Cookies {
		// A rendered page's scripts may have asked any host for its data.
		if a.Rendered || held.GoesTo(c.url) || held.GoesTo(a.URL) {
			facts = append(facts, fmt.Sprintf("%q %q", held.Key(), held.Value))
		}
	}
	for _, s := range l.Origins {
		for _, item := range s.Items {
			if a.Rendered {
				facts = append(facts, fmt.Sprintf("%q %q %q", s.Origin, item.Name, item.Value))
			}
		}
	}
	slices.Sort(facts)
	return sha256.Sum256([]byte(strings.Join(facts, "\n")))
}

// keepRenewed saves what the site changed, even if the call has run out of time: the old cookies may be dead.
func (c *call) keepRenewed(ctx context.Context, result *verdict.Result) {
	if c.loan == nil {
		return
	}
	changes := c.loan.Changes()
	if c.within != nil { // nobody chose the page that deleted it
		changes = changes.WithoutDeletions()
	}
	if changes.IsEmpty() {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
	defer cancel()
	if err := c.logins.Renew(ctx, c.Session, changes); err != nil {
		result.Notes = append(result.Notes,
			"the site renewed the session's login, and that could not be kept: "+fail.Describe(err).Message)
	}
}
