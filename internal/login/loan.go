package login

import (
	"net/url"
	"slices"

	"pacfetch/internal/cookie"
	"pacfetch/internal/weburl"
)

// A Loan is a session's login as one call works with it. The engines of
// that call use it one after another, and each leaves in it what the site renewed.
type Loan struct {
	// Lent is the login as the call got it, and Jar its cookies as they stand.
	Lent *Login
	Jar  *cookie.Jar

	storage Login // the changes to Lent's
}

// Lend returns a Loan of l, which it does not change.
func Lend(l *Login) *Loan { return &Loan{Lent: l, Jar: cookie.NewJar(l.Cookies)} }

// Apply makes changes that a browser has made.
func (l *Loan) Apply(changes Login) {
	l.Jar.Put(changes.Cookies...)
	l.storage = l.storage.Then(Login{Origins: changes.Origins})
}

// Changes returns all that has changed since the loan was made.
func (l *Loan) Changes() Login { return Login{Cookies: l.Jar.Changed(), Origins: l.storage.Origins} }

// Now returns the login with its changes so far, or nil if l is nil.
func (l *Loan) Now() *Login {
	if l == nil {
		return nil
	}
	return l.Lent.With(l.Changes())
}

// HasStorageAt reports whether l, which may be nil, has local storage for the page at u.
func (l *Loan) HasStorageAt(u *url.URL) bool {
	return l != nil && slices.ContainsFunc(l.Lent.Origins, func(s Storage) bool {
		return s.Origin == weburl.Origin(u) && len(s.Items) > 0
	})
}
