package fetch

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"pacfetch/engines"
	"pacfetch/internal/fail"
	"pacfetch/internal/page"
	"pacfetch/internal/page/signs"
	"pacfetch/internal/route"
	"pacfetch/internal/text"
	"pacfetch/internal/weburl"
)

// A goal is why a list of engines is tried.
type goal int

const (
	asAsked      goal = iota // the engine that the caller named, or else the cheapest
	forFeature               // the call asks for what only a browser can do
	pastFault                // the site's HTTP or TLS was too broken for the built-in engine
	pastNeed                 // the page is a script's shell or a challenge
	asFile                   // a browser had only its own viewer to show
	asPDFPicture             // a PDF's page is pictured without a browser
)

// A plan is the attempts that are left for one goal.
type plan struct {
	goal     goal
	attempts []attempt
	// because completes the note "engine X ran ...". It is empty if no note is due.
	because string
	// fallback is the answer that stands if no attempt settles the call.
	fallback answer
	// outcomes say what came of each attempt that did not.
	outcomes []string
}

// An attempt is one load of the page.
type attempt struct {
	engine engines.Engine
	stale  *entry            // a cached page to revalidate, or nil
	await  time.Duration     // how long a browser may wait for content
	twin   *url.URL          // the Markdown that the page declares, to load in its place, or nil
	shell  *engines.Response // the page as it has been downloaded, for a browser to start from, or nil
}

// A browser waits briefly for a page's scripts, and only if that was not enough, long.
const shortWait, longWait = time.Second, 5 * time.Second

// refusals are the failures that no other engine is tried on.
var refusals = []fail.Kind{fail.Policy, fail.Robots, fail.Blocked, fail.ProxyRefused, fail.ProxyAuth}

func attemptsWith(list []engines.Engine, await time.Duration) (attempts []attempt) {
	for _, e := range list {
		attempts = append(attempts, attempt{engine: e, await: await})
	}
	return attempts
}

// attemptAll is the one loop over engines. Each answer leads to a new plan, settles the call, or is
// set aside for the next attempt. A stale page from the cache, if not nil, may spare the download.
func (c *call) attemptAll(ctx context.Context, stale *entry) answer {
	p := c.planPage(stale)
	if c.picturesPDF() {
		p = &plan{goal: asPDFPicture, attempts: []attempt{{engine: c.builtIn()}}}
	}
	for len(p.attempts) > 0 {
		next := p.attempts[0]
		p.attempts = p.attempts[1:]
		a := c.load(ctx, next)
		if a.Response != nil {
			a = c.explained(p, next.engine, a)
		}
		switch another := c.replan(p, a); {
		case another != nil:
			p = another
		case c.settles(p, next.engine, a):
			return c.withPagePicture(ctx, p, a)
		case next.await == shortWait && a.verdict.Need != "":
			next.await = longWait
			p.attempts = slices.Insert(p.attempts, 0, next)
		default:
			c.setAside(p, next.engine, a)
			if ctx.Err() != nil {
				p.attempts = nil
			}
		}
	}
	return c.giveUp(p)
}

// planPage returns the first plan for a call that is not for a picture of a PDF.
func (c *call) planPage(stale *entry) *plan {
	feature := c.browserFeature()
	if c.Request.Engine != Auto {
		return &plan{attempts: []attempt{{engine: c.Fetcher.Engine(c.Request.Engine), stale: stale}}}
	}
	if feature == "" {
		return &plan{attempts: []attempt{{engine: c.builtIn(), stale: stale}}}
	}
	browsers, err := c.browsers(false)
	if err != nil {
		e := fail.From(err, fail.Engine)
		return &plan{fallback: failed(fail.New(e.Kind, "%s needs a browser, and %s", feature, e.Cause).WithFix(e.Fix))}
	}
	return &plan{goal: forFeature, attempts: attemptsWith(browsers, 0), because: "because " + feature + " needs a browser"}
}

// explained returns a, which e loaded, with why e ran and with what to do if the page still needs a browser.
func (c *call) explained(p *plan, e engines.Engine, a answer) answer {
	switch {
	case e.Traits().Browser:
		a.advice = "try a longer settle, or another browser engine"
	case c.format == page.Raw:
		a.advice = "it needs a browser, so use engine auto and a format other than raw"
	default:
		a.advice = "it needs a browser, so use engine auto"
	}
	a.shell = p.fallback.shell
	if a.isTwin {
		return a.noted("this is the Markdown that the page declares, read %s", p.because)
	}
	if p.because == "" {
		return a
	}
	return a.noted("%s ran %s", a.engine, p.because)
}

// replan returns the plan that is to replace p, if a calls for another kind of engine, and otherwise nil.
func (c *call) replan(p *plan, a answer) *plan {
	isAuto, fromPlainEngine := c.Request.Engine == Auto, p.goal == asAsked || p.goal == pastFault
	switch {
	case a.Response == nil && errors.Is(a.failure, engines.ErrNotPage) && (p.goal == asAsked || p.goal == forFeature):
		return c.planFile(a)
	case a.Response == nil && errors.Is(a.failure, route.ErrProtocol) && isAuto && p.goal == asAsked:
		return c.planPastFault(a)
	case a.verdict.Need != "" && isAuto && fromPlainEngine && !a.Rendered && c.format != page.Raw:
		return c.planPastNeed(a)
	case p.goal != asPDFPicture || !a.isPage() || a.isPDF():
		return nil
	case c.Section == "":
		return c.planPage(nil)
	}
	return &plan{fallback: failed(fail.New(fail.Unsupported, "screenshot takes a section only of a PDF, and this is %s",
		a.reading.doc.MediaType).WithFix("leave out one of the two"))}
}

// planFile has the built-in engine get what a browser did not show as a page.
func (c *call) planFile(refusal answer) *plan {
	refusal.failure = refusal.failure.WithFix("fetch it without " + c.browserFeature() + ", which gives its text")
	p := &plan{goal: asFile, fallback: refusal}
	if c.format != page.Snapshot && c.JS == "" {
		p.attempts = []attempt{{engine: c.builtIn()}}
	}
	if !c.Screenshot {
		p.because = "in place of " + refusal.engine + ", because this is not an HTML page"
	}
	return p
}

// planPastFault tries the other engines, cheapest first.
func (c *call) planPastFault(fault answer) *plan {
	others := slices.DeleteFunc(slices.Clone(c.opts.Engines[1:]), func(e engines.Engine) bool {
		return e.Installed() != nil || e.Traits().Browser && c.format == page.Raw // a browser's DOM is not the source
	})
	because := fmt.Sprintf("because %s failed: %s", fault.engine, fault.failure.Cause)
	return &plan{goal: pastFault, attempts: attemptsWith(others, 0), because: because, fallback: fault}
}

// planPastNeed loads the Markdown twin that a shell declares, and then the page again in each browser.
func (c *call) planPastNeed(plain answer) *plan {
	need := plain.verdict.Need
	browsers, err := c.browsers(need == signs.NeedChallenge)
	if err != nil {
		plain.advice = fmt.Sprintf("it needs a browser, but %v", err)
	}
	plain.shell = plain.Header
	p := &plan{goal: pastNeed, because: fmt.Sprint("because http got ", need), fallback: plain}
	for _, alternate := range plain.reading.doc.Alternates {
		twin, err := weburl.Parse(alternate.URL)
		if err == nil && alternate.Type == "text/markdown" && p.attempts == nil && c.offersMarkdown() {
			p.attempts = []attempt{{engine: c.builtIn(), twin: twin}}
		}
	}
	for _, next := range attemptsWith(browsers, shortWait) {
		if need != signs.NeedChallenge && plain.isDirect {
			next.shell = plain.Response
		}
		p.attempts = append(p.attempts, next)
	}
	return p
}

// settles reports whether a, which e gave, is the call's answer.
func (c *call) settles(p *plan, e engines.Engine, a answer) bool {
	switch {
	case a.isTwin:
		return a.isPage() && a.reading.doc.MediaType != "text/html" && !a.reading.doc.Empty && !a.reading.doc.Binary
	case p.goal == pastNeed:
		return a.Response != nil && a.verdict.Need == "" && !a.reading.doc.Empty && !c.lacksLogin(e, a)
	case a.Response != nil:
		return p.goal != asFile || !c.Screenshot || !a.isPage() || a.isPDF()
	case p.goal == pastFault:
		return slices.Contains(refusals, a.failure.Kind)
	case p.goal == forFeature:
		mayHaveRun := c.JS != "" && len(c.client.Events()) > 0 // once the page has loaded
		return !isEngineFault(a.failure) || mayHaveRun
	}
	return true
}

// lacksLogin reports whether a is a guest's page because of e: only a full browser is given all of a login.
func (c *call) lacksLogin(e engines.Engine, a answer) bool {
	return a.AsGuest || c.Session != "" && !e.Traits().Snapshot && a.verdict.Is(fail.Login)
}

// isEngineFault reports whether another browser might do better.
func isEngineFault(e *fail.Error) bool { return e.Kind == fail.Engine || e.Kind == fail.Unsupported }

// setAside records in p an answer that did not settle the call, and keeps it if it is the fullest so far.
func (c *call) setAside(p *plan, e engines.Engine, a answer) {
	switch {
	case a.isTwin:
	case p.goal == forFeature && p.fallback.failure == nil:
		p.fallback = a
	case p.goal != pastNeed:
		p.outcomes = append(p.outcomes, a.engine)
	case a.Response == nil:
		p.outcomes = append(p.outcomes, fmt.Sprintf("%s failed: %v", a.engine, a.failure))
		if !isEngineFault(a.failure) {
			p.attempts = nil
		}
	case c.lacksLogin(e, a):
		p.fallback = a
	case a.verdict.Need == signs.NeedScript && len(c.text(a).Content) > len(c.text(p.fallback).Content):
		p.fallback, p.outcomes = a, append(p.outcomes, a.engine+" rendered this much of it")
	default:
		p.outcomes = append(p.outcomes, a.engine+" got no further")
	}
}

// giveUp returns p's fallback, with what was tried.
func (c *call) giveUp(p *plan) answer {
	a := p.fallback
	switch {
	case p.goal == pastFault && p.outcomes != nil:
		fault := a.failure
		a.failure = fail.New(fault.Kind, "%w; %s did no better", fault.WithFix(""), strings.Join(p.outcomes, " and ")).
			WithFix(fault.Fix)
	case p.goal == pastNeed && p.outcomes != nil:
		last := "try a longer settle, or format html for its source"
		if blocked := c.blockedPart(); blocked != nil {
			last = "a part of the page did not load: " + blocked.Error()
		} else if c.url.Scheme == "https" && c.client.Identifies(c.url) {
			last = "no browser can show this site your login or certificate, so fetch the data that its scripts ask for"
		} else if a.verdict.Need == signs.NeedChallenge {
			last = "try again later, or pass it with browser_navigate, or use another source"
		}
		a.advice = text.OneLine(strings.Join(append(p.outcomes, last), "; "))
	}
	return a
}

// blockedPart returns the first failure at an origin that was never reached, or the first refusal.
// It may explain an empty page.
func (c *call) blockedPart() *fail.Error {
	for _, e := range c.client.Events() {
		u, err := weburl.Parse(e.URL)
		if err != nil || !e.IsFault() {
			continue
		}
		if hop, _ := c.client.HopTo(u); hop == "" || slices.Contains(refusals, e.Failure.Kind) {
			return e.Failure
		}
	}
	return nil
}
