// Package verdict says whether what answered a request is the page that was
// asked for, and holds the one Result. Every tool and command gets its answer here, whatever the engine.
//
// Facts decide: the status, the headers, where the redirects led and the
// document's structure. Wording alone only raises a warning.
package verdict

import (
	"cmp"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"pacfetch/internal/fail"
	"pacfetch/internal/page/signs"
)

// An Answer is what a request ended at.
type Answer struct {
	// Asked is the address that the caller gave, and Sent their own headers. Sent may be nil.
	Asked *url.URL
	Sent  http.Header
	// Via holds the addresses that are known to have redirected.
	Via []*url.URL

	URL    *url.URL    // the final one
	Status int         // 0 if unknown
	Header http.Header // may be nil
	Route  string      // the hop that carried it
	signs.Signs

	// Session is the one whose login was used, if any. HadLogin means that it held a cookie for Asked.
	Session  string
	HadLogin bool
	// Saved, if not nil, returns the sessions that have saved cookies for Asked's host. It is called only on a refusal.
	Saved func() []string
	// Remote means that the caller is a gateway's user, whose logins no command can reach.
	Remote bool

	Wanted Wanted
}

// Wanted is what the caller asked for, which decides whether a script shell is an answer.
type Wanted uint8

// What may be wanted.
const (
	Text   Wanted = iota
	Found         // a part of the text, which a selector did find
	Source        // the markup, a picture or a script's value
)

// A Verdict is the judgement of an Answer.
type Verdict struct {
	// Failure is nil if the answer counts as the page.
	Failure *fail.Error
	// Warnings are reasons to doubt it all the same.
	Warnings []string
	// Need is what a browser might get the caller past, or "". It is empty for a shell that
	// stands for a sign-in page or a notice, which is all that a browser would draw.
	Need signs.Need

	advisable bool // Failure, or else the first warning, is about Need
}

// Advised returns v with advice on how to get past its Need, given what was tried.
func (v Verdict) Advised(advice string) Verdict {
	switch {
	case !v.advisable:
	case v.Failure != nil:
		v.Failure = v.Failure.WithFix(advice)
	default:
		v.Warnings = slices.Concat([]string{v.Warnings[0] + "; " + advice}, v.Warnings[1:])
	}
	return v
}

// Is reports whether v is a failure of the given kind.
func (v Verdict) Is(kind fail.Kind) bool { return v.Failure != nil && v.Failure.Kind == kind }

// Judge returns the verdict on a.
func Judge(a Answer) Verdict {
	if refusal := a.proxyFailure(); refusal != nil {
		return Verdict{Failure: refusal}
	}
	challenge, shell := a.challengeFailure(), a.shellFailure()
	v := Verdict{Failure: cmp.Or(challenge, a.statusFailure(), a.loginFailure(), shell)}
	if a.Needs == signs.NeedChallenge || v.Failure == nil || v.Failure == shell {
		v.Need = a.Needs
	}
	if v.Failure != nil {
		v.advisable = v.Failure == challenge || v.Failure == shell
	} else if doubt := cmp.Or(a.needDoubt(), a.doubt()); doubt != "" {
		v.Warnings, v.advisable = []string{doubt}, a.needDoubt() != ""
	}
	if a.Garbled != "" {
		v.Warnings = append(v.Warnings, a.Garbled)
	}
	return v
}

func (a Answer) challengeFailure() *fail.Error {
	if a.Needs != signs.NeedChallenge || a.Unsure {
		return nil
	}
	return fail.New(fail.Blocked, "%s answered with %s in place of the page", a.URL.Host, a.Needs)
}

func (a Answer) shellFailure() *fail.Error {
	if a.Needs != signs.NeedScript || a.Unsure || a.Wanted != Text {
		return nil
	}
	return fail.New(fail.Unrendered, "the page at %s is %s", a.URL.Host, a.Needs)
}

// needDoubt returns why a success may want a browser all the same, or "".
func (a Answer) needDoubt() string {
	switch {
	case a.Needs == signs.NeedChallenge:
		return fmt.Sprintf("the page reads like %s, so it may not be the one that was asked for", a.Needs)
	case a.Needs == signs.NeedStorage:
		return "the session keeps a part of its login in local storage, so this may be the guest's page"
	case a.Needs == signs.NeedScript && a.Wanted != Source:
		return "the page's scripts have not filled it in, so this may be only a part of it"
	}
	return ""
}

// doubt returns the best other reason to think that a success is not the page, or "".
func (a Answer) doubt() string {
	switch {
	case a.Notice == signs.FilterNotice:
		return "the page reads like a filter's or a firewall's notice, so it may not be the one that was asked for"
	case a.Route != "DIRECT" && strings.Contains(a.Excuse, a.Asked.Hostname()):
		return "the page says that this address could not be loaded, so it is likely the proxy's own page, not the site's"
	case a.Notice == signs.PortalNotice && a.URL.Host != a.Asked.Host:
		return "the page reads like a captive portal; " + portalFix
	case a.Notice == signs.MissingNotice:
		return fmt.Sprintf("the page reads like a %q notice, though its status is not 404; check the URL", "not found")
	case a.Form == signs.PasswordForm && a.Thin && !mentionsSignIn(a.Asked):
		return "the page is little but a sign-in form, which may stand in for the one that was asked for"
	case a.Thin && isSignIn(a.URL) && !isSignIn(a.Asked):
		return "the address that answered is named like a sign-in page, so this may not be the page that was asked for"
	case a.Needs != "", a.Status == http.StatusNotModified:
	case a.Described && a.Wanted == Text:
		return "the page has no text of its own, so only its description is shown"
	case a.Empty && a.Wanted != Found:
		return "the page is empty"
	}
	return ""
}
