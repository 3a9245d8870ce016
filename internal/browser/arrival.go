package browser

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"pacfetch/engines"
	"pacfetch/internal/browser/act"
	"pacfetch/internal/browser/driver"
	"pacfetch/internal/fail"
	"pacfetch/internal/page"
	"pacfetch/internal/page/signs"
	"pacfetch/internal/route"
	"pacfetch/internal/text"
	"pacfetch/internal/verdict"
	"pacfetch/internal/weburl"
)

// An arrival is a page that a browser has loaded, or tried to.
type arrival struct {
	act.PageState
	url    *url.URL // nil for a page that is not from the web, such as a blank one
	hop    string
	header http.Header // nil if the driver cannot see it
	// failure is why this is not the whole of the site's answer. What the site did answer is for the verdict.
	failure error
}

// load goes to u and waits for it. An error means that the tab did not get there, or cannot be read.
func (v *view) load(ctx context.Context, u *url.URL) (arrival, error) {
	v.client.Reset(ctx)
	v.client.StartAt(u)
	err := v.Open(ctx, u)
	refused, _ := errors.AsType[*driver.LoadError](err)
	if err != nil && refused == nil {
		return arrival{}, v.explainTimeout(ctx, u, err)
	}
	if refused != nil && text.ContainsAny(refused.Text, "ERR_ABORTED", "NS_BINDING_ABORTED", "Download is starting") {
		last, event := v.client.Follow(u)
		if event.Failure != nil {
			return arrival{}, event.Failure
		}
		// The status of a response inside TLS may be reported after the refusal.
		_ = driver.PollFor(ctx, time.Second, func() (bool, error) {
			return !v.Watches || event.Status != 0 || v.Document().Status != 0, nil
		})
		if doc := v.Document(); event.Status == 0 && doc.URL == withoutFragment(last) {
			event.Status = doc.Status
		}
		if event.Status == http.StatusNotModified { // the browser has nothing to show for it
			state := act.PageState{URL: weburl.String(last), Status: event.Status, Broken: true}
			return arrival{PageState: state, url: last, hop: event.Hop}, nil
		}
		return arrival{}, fail.New(fail.Unsupported, "what %s sent %w", u.Host, engines.ErrNotPage).
			WithFix("read it with fetch")
	}
	state, err := v.AwaitLoad(ctx)
	if err != nil {
		return arrival{}, v.explainTimeout(ctx, u, err)
	}
	if refused != nil {
		if !state.Broken { // the error page is yet to come, or there is none
			last, _ := v.client.Follow(u)
			state = act.PageState{URL: weburl.String(last), Broken: true}
		}
		state.Code = refused.Text
	}
	return v.identify(ctx, u, state), nil
}

func withoutFragment(u *url.URL) string {
	address, _, _ := strings.Cut(weburl.String(u), "#")
	return address
}

// giveUp frees the browser from the call that has run out of time with err, and returns the best account of that.
func (v *view) giveUp(ctx context.Context, err error) error {
	if !v.Abort() || !errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return err
	}
	return driver.ErrLoop
}

// explainTimeout explains an error met on the way to u, if it came of ctx's end and is not yet fit to show.
func (v *view) explainTimeout(ctx context.Context, u *url.URL, err error) error {
	if fail.IsExplained(err) || ctx.Err() == nil {
		return err
	}
	u, event := v.client.Follow(u)
	if event.IsFault() {
		return event.Failure
	}
	if !v.Watches && event.Failure == nil && event.Hop != "" && errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return fail.New(fail.Timeout, "%s was reached via %s, but its page did not load in time: "+
			"it is slow, or a script on it loops forever", u.Host, event.Hop).
			WithFix("read it without its scripts, with fetch and the engine http, or raise the timeout")
	}
	if event.Hop == "" {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 100*time.Millisecond)
		defer cancel()
		if d, err := v.client.Decide(ctx, u); err == nil {
			event.Hop = d.String()
		}
	}
	return route.Describe(ctx.Err(), u.Host, event.Hop)
}

// identify decides whether the tab shows the site's page, or else a proxy's or the browser's own.
// asked is where the tab was sent, or nil. The relay's record outranks the browser's account.
func (v *view) identify(ctx context.Context, asked *url.URL, state act.PageState) arrival {
	a := arrival{PageState: state}
	u, err := weburl.Resolve(&url.URL{}, state.URL)
	if err != nil {
		scheme, _, _ := strings.Cut(state.URL, ":")
		if state.Broken || !slices.Contains([]string{"", "about", "blob", "data"}, scheme) {
			a.PageState = act.PageState{Document: state.Document}
			a.failure = fail.New(fail.Policy, "the page went to a %.20q address, which is not shown", scheme).
				WithFix("navigate to an http or https URL")
		}
		return a
	}
	u.User = nil
	event, _ := v.client.Outcome(u)
	doc := v.Document()
	if doc.URL != state.Source && doc.URL != withoutFragment(u) {
		doc = driver.Document{}
	}
	earlierHop, relayed := v.client.HopTo(u)
	a.url, a.hop, a.header = u, cmp.Or(event.Hop, earlierHop), doc.Header
	a.Status = cmp.Or(state.Status, doc.Status, event.Status)
	switch block := v.blockOnWay(asked, u); {
	case !relayed && !state.Broken && !v.Attached:
		a.PageState = act.PageState{Document: state.Document, URL: state.URL, Broken: true}
		a.failure = errPastRelay(v.name, u)
	case block.Failure != nil:
		a.failure, a.hop = block.Failure, block.Hop
	case event.Failure != nil && (state.Broken || !event.Tunnel):
		a.failure = event.Failure
		if event.Status == 0 {
			a.Status, a.Broken = 0, true // the page is the relay's
		}
		if asked != nil {
			a.failure = verdict.Detour(event.Failure, asked, u)
		}
	case state.Broken && a.Status < http.StatusBadRequest:
		a.failure = v.whyBroken(ctx, u, a)
	case doc.Failure != "" && !state.Broken:
		a.failure = fail.New(fail.Incomplete, "only a part of the page arrived from %s via %s: %.100s",
			u.Host, a.route(), doc.Failure).
			WithFix("try again; if it keeps happening, the site or a firewall is cutting it")
	}
	return a
}

func errPastRelay(browser string, u *url.URL) error {
	return fail.New(fail.Engine, "%s loaded %s without going through pacfetch, "+
		"so neither the route nor the destination policy held", browser, u.Host).
		WithFix("a policy or an extension may be setting its proxy; use another browser or engine")
}

func (a arrival) route() string { return cmp.Or(a.hop, "an unknown route") }

func (a arrival) isHTML() bool { return a.Type == "text/html" || a.Type == "application/xhtml+xml" }

// errPDF is for a PDF, of which a browser shows only an empty viewer. It returns nil for any other page.
func (a arrival) errPDF() error {
	if a.Type != "application/pdf" || a.url == nil {
		return nil
	}
	return fail.New(fail.Unsupported, "the PDF from %s %w, so a browser has no snapshot or picture of it",
		a.url.Host, engines.ErrNotPage).
		WithFix("read its text with fetch, as markdown")
}

// blockOnWay returns a proxy's redirect to its notice, if that is how the browser came to u.
func (v *view) blockOnWay(asked, u *url.URL) route.Event {
	blocks := func(e route.Event) bool {
		return e.Failure != nil && e.Failure.Kind == fail.Blocked && e.Location != ""
	}
	if asked != nil {
		if _, e := v.client.Follow(asked); blocks(e) {
			return e
		}
	}
	// The chain's start is not known after a click, or a redirect inside TLS.
	for _, e := range v.client.Events() {
		if notice, err := weburl.Resolve(u, e.Location); blocks(e) && err == nil {
			if last, _ := v.client.Follow(notice); withoutFragment(last) == withoutFragment(u) {
				return e
			}
		}
	}
	return route.Event{}
}

// awaitRequests waits for the data that the page has asked for, and for what that makes it ask for next.
func (v *view) awaitRequests(ctx context.Context) error {
	const requestsGrace = 5 * time.Second // for all of them
	quiet := true                         // at the last look too, which gave the page time to draw an answer
	return driver.PollFor(ctx, requestsGrace, func() (bool, error) {
		wasQuiet := quiet
		quiet = v.isQuiet()
		return quiet && wasQuiet, nil
	})
}

func (v *view) isQuiet() bool {
	return !slices.ContainsFunc(v.Document().Open, func(r driver.Request) bool { return time.Now().Before(r.Due) })
}

// gaps returns the warnings of what a reader of the page has not been shown.
func (v *view) gaps(ctx context.Context) (warnings []string) {
	if open := v.Document().Open; len(open) > 0 {
		warnings = append(warnings, fmt.Sprintf("the page's request for %.200s is still open, "+
			"so what it shows may be incomplete or a placeholder", weburl.Redact(open[0].URL)))
	}
	if words := v.Windowed(ctx); words != "" {
		warnings = append(warnings, fmt.Sprintf("the list that begins %.40q draws only the rows that are in sight, "+
			"so more rows exist; scroll it in a session with browser_evaluate, or fetch its data", words))
	}
	return warnings
}

// awaitContent returns the page, with its HTML, once its requests have ended, if it has content. An empty
// shell or a challenge is given its time to fill, and then to stop changing.
func (v *view) awaitContent(
	ctx context.Context, asked *url.URL, patience func(signs.Need) time.Duration,
) (a arrival, shows signs.Signs, err error) {
	var limit time.Time
	lastSize := 0
	err = driver.Poll(ctx, func() (bool, error) {
		if err := v.awaitRequests(ctx); err != nil {
			return true, err
		}
		state, err := v.State(ctx, act.HTML, act.Parts)
		if err != nil {
			return true, err
		}
		a, shows = v.identify(ctx, asked, state), signs.Signs{}
		if a.Broken || a.failure != nil || !a.isHTML() {
			return true, nil
		}
		doc, _ := page.Read(ctx, a.input(a.HTML), page.Options{Format: page.Text})
		steady := limit.IsZero() && a.Ready != "loading" || a.Ready == "complete" && len(a.HTML) == lastSize
		shows, lastSize = doc.Signs, len(a.HTML)
		if limit.IsZero() {
			limit = driver.Grace(ctx, patience(shows.Needs))
		}
		return shows.Needs == "" && steady && v.isQuiet() || time.Now().After(limit), nil
	})
	return a, shows, err
}

func (a arrival) input(html string) page.Input {
	return page.Input{
		Body: []byte(html), ContentType: "text/html", URL: a.url, Status: a.Status, Header: a.header, Rendered: true,
	}
}

// whyBroken explains an error page that the relay saw no cause for.
func (v *view) whyBroken(ctx context.Context, u *url.URL, a arrival) error {
	code, where := strings.ToUpper(a.Code), u.Host
	if a.hop != "" {
		where += " via " + a.hop
	}
	switch {
	case text.ContainsAny(code, "CERT", "SSL", "SEC_ERROR", "NSSFAILURE", "PKIX"):
		if err := engines.ProbeTLS(ctx, v.client, u); fail.Is(err, fail.TLS) { // which names the issuer
			return engines.AdviseOnTLS(err, v.name, v.Watches)
		}
		return fail.New(fail.TLS, "%s does not accept the TLS of %s: %.100s", v.name, where, a.Code).
			WithFix("use the http engine, which does; --ca-file reaches Chrome 132 or newer, but not camofox")
	case text.ContainsAny(code, "UNSAFE_PORT", "DENIEDPORTACCESS", "PORT_ACCESS"):
		return fail.New(fail.Unsupported, "browsers refuse the port of %s", u.Host).WithFix("use the http engine")
	case text.ContainsAny(code, "REDIRECT"):
		return fail.New(fail.HTTP, "%s redirects too many times", where).WithFix("check the URL")
	case text.ContainsAny(code, "NAME_NOT_RESOLVED", "UNKNOWN_HOST", "DNSNOTFOUND"):
		return fail.New(fail.DNS, "%s cannot resolve %s", v.name, u.Host).WithFix("check the spelling")
	}
	reason := cmp.Or(a.Code, "it shows its error page")
	return fail.New(fail.Connect, "%s could not load %s: %.200s", v.name, where, reason).
		WithFix("try again, or run health on the URL")
}

// remarks says what the page lacks. Only origins that the page itself asked
// for count, which leaves out the browser's own traffic.
func (v *view) remarks(a arrival) (notes, warnings []string) {
	switch {
	case a.Broken || a.failure != nil:
		return nil, nil
	case a.Ready == "loading":
		warnings = append(warnings,
			"the page, or a script that holds up the rest of it, is still loading, so this may be only a part of it")
	case a.Ready != "complete":
		notes = append(notes, "parts of the page are still loading")
	}
	failed := make(map[string]*fail.Error)
	for _, e := range v.client.Events() {
		if u, err := weburl.Parse(e.URL); err == nil {
			failed[weburl.Origin(u)] = e.Failure // a later hop may have worked
		}
	}
	for _, origin := range a.Parts {
		if failure := failed[origin]; failure != nil {
			return append(notes, "a part of the page did not load: "+failure.Cause), warnings
		}
	}
	return notes, warnings
}
