package verdict

import (
	"cmp"
	"fmt"
	"maps"
	"net/url"
	"path"
	"slices"
	"strings"

	"pacfetch/internal/fail"
	"pacfetch/internal/page/signs"
	"pacfetch/internal/text"
	"pacfetch/internal/weburl"
)

func (a Answer) loginFailure() *fail.Error {
	if !a.isLoginWall() || isSignIn(a.Asked) {
		return nil
	}
	return a.describeWall()
}

func (a Answer) describeWall() *fail.Error {
	var why string
	switch {
	case a.HadLogin:
		why = fmt.Sprintf(", so the login of session %q has expired", a.Session)
	case a.Session != "":
		why = fmt.Sprintf(": the login of session %q has expired, or is not for this site", a.Session)
	}
	fix := a.withSavedSession(LoginFix(a.Asked, a.Session, a.Remote))
	if samePage(a.Asked, a.URL) {
		return fail.New(fail.Login, "%s%.200s asks for a sign-in%s", a.URL.Host, weburl.Path(a.URL), why).WithFix(fix)
	}
	return fail.New(fail.Login, "a sign-in page at %s%.200s answered in place of %s%.200s%s",
		a.URL.Host, weburl.Path(a.URL), a.Asked.Host, weburl.Path(a.Asked), why).
		WithFix(fix)
}

// withSessionAdvice adds to fix that the session's login may have expired or, if there was none, that one is saved.
func (a Answer) withSessionAdvice(fix string) string {
	if a.Session == "" {
		return a.withSavedSession(fix)
	}
	return fmt.Sprintf("%s; the login of session %q may have expired, and if so %s",
		fix, a.Session, LoginFix(a.Asked, a.Session, a.Remote))
}

func (a Answer) withSavedSession(fix string) string {
	if a.Session != "" || a.Saved == nil {
		return fix
	}
	if saved := a.Saved(); len(saved) > 0 {
		return fmt.Sprintf("a login for this site is saved, so try again with session %s; otherwise %s",
			strings.Join(saved[:min(len(saved), 3)], " or "), fix)
	}
	return fix
}

// LoginFix says how to sign in to u. session may be empty, and remote is as in Answer.
func LoginFix(u *url.URL, session string, remote bool) string {
	session = cmp.Or(session, "default")
	if remote {
		return fmt.Sprintf("sign in with browser_navigate in session %s, and then fetch with that session", session)
	}
	address := weburl.String(u)
	if len(address) > 500 {
		address = weburl.Origin(u) + "/"
	}
	// Shells act on these even inside quotes.
	address = strings.NewReplacer("$", "%24", "`", "%60", "!", "%21", `\`, "%5C").Replace(address)
	if strings.ContainsAny(address, "?&#;()*[]|^'{}") {
		address = `"` + address + `"`
	}
	return fmt.Sprintf("have the user run `pacfetch login %s --session %s`, or sign in with browser_navigate, "+
		"and then fetch with session %[2]s",
		address, session)
}

func (a Answer) isLoginWall() bool {
	switch {
	case a.Form == signs.HandOverForm && a.Thin:
		return true
	case a.offersSignIn():
		return true
	case *a.Asked == *a.URL, samePage(a.Asked, a.URL):
		return false
	case isAuthRequest(a.URL), mentionsSignIn(a.URL) && a.Thin && leadsBack(a.URL, a.Asked):
		return true
	case isSignIn(a.URL) && (a.Bare || a.Form != signs.NoForm || leadsBack(a.URL, a.Asked)):
		return true
	}
	// The flow that an authorisation request starts has pages of any name.
	midFlow := a.URL.Host != a.Asked.Host && slices.ContainsFunc(a.Via, isAuthRequest)
	isOnlyAForm := a.Thin && (a.Form != signs.NoForm || midFlow)
	return isOnlyAForm || a.Form == signs.PasswordForm && (midFlow || leadsBack(a.URL, a.Asked))
}

// offersSignIn reports whether the page's point is a link to sign in and come back.
func (a Answer) offersSignIn() bool {
	for _, link := range a.Offers {
		names := withoutSeparators(link.Path + link.Query().Get("title"))
		keys := strings.ToLower(strings.Join(slices.Collect(maps.Keys(link.Query())), " "))
		isNamed := isSignIn(link) || text.ContainsAny(names+link.Query().Get("action"), "login", "signin", "logon")
		// In any language, the site's own page that is told this one's address as the way back is its sign-in.
		if leadsBack(link, a.Asked) &&
			(isNamed || link.Host == a.URL.Host && link.Path != a.URL.Path && len(a.Offers) <= 2) ||
			isNamed && text.ContainsAny(keys, "return", "redir", "next", "back", "continue") {
			return true
		}
	}
	return false
}

// samePage reports whether two addresses differ only as a site's canonical one does from what people type.
func samePage(a, b *url.URL) bool {
	return strings.TrimPrefix(a.Hostname(), "www.") == strings.TrimPrefix(b.Hostname(), "www.") &&
		strings.EqualFold(strings.TrimSuffix(a.Path, "/"), strings.TrimSuffix(b.Path, "/")) && isSignIn(a) == isSignIn(b)
}

// isAuthRequest reports whether u starts a sign-in by OAuth, OpenID Connect, SAML or WS-Federation.
func isAuthRequest(u *url.URL) bool {
	q := u.Query()
	return q.Has("SAMLRequest") || q.Get("wa") == "wsignin1.0" ||
		q.Has("client_id") && (q.Has("response_type") || q.Has("redirect_uri") || strings.HasPrefix(lastName(u), "auth"))
}

// isSignIn reports whether u has the address of a sign-in page. An article may have it too.
func isSignIn(u *url.URL) bool {
	names := []string{"login", "signin", "logon", "wplogin", "userlogin", "servicelogin"}
	name := lastName(u)
	if name == "" { // these two are too common as the name of a page
		names = append(names, "sso", "passport")
		name, _, _ = strings.Cut(u.Hostname(), ".")
	}
	return isAuthRequest(u) || slices.Contains(names, name)
}

// Redirect judges a redirect to a.URL that was not followed, and so has only its address to go by.
// It returns a failure if that is a sign-in page's, and otherwise nil.
func Redirect(a Answer) *fail.Error {
	if isSignIn(a.Asked) || !isSignIn(a.URL) && !(mentionsSignIn(a.URL) && leadsBack(a.URL, a.Asked)) {
		return nil
	}
	return a.describeWall()
}

// mentionsSignIn reports whether whoever asked for u could expect a sign-in form there.
func mentionsSignIn(u *url.URL) bool {
	return text.ContainsAny(withoutSeparators(u.Hostname()+u.RequestURI()),
		"login", "logon", "signin", "signup", "register", "auth", "sso", "account", "session", "passport", "password")
}

// lastName returns the last part of u's path, without its extension or parameters.
func lastName(u *url.URL) string {
	name, _, _ := strings.Cut(path.Base("/"+u.Path), ";")
	return withoutSeparators(strings.Trim(strings.TrimSuffix(name, path.Ext(name)), "/"))
}

func withoutSeparators(s string) string {
	return strings.ToLower(strings.ReplaceAll(strings.ReplaceAll(s, "-", ""), "_", ""))
}

// leadsBack reports whether u's query names asked as the page to return to.
func leadsBack(u, asked *url.URL) bool {
	for _, values := range u.Query() {
		back, err := asked.Parse(values[0])
		if err == nil && strings.Contains(values[0], "/") && back.Host == asked.Host && back.Path == asked.Path {
			return true
		}
	}
	return false
}
