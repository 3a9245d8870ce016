package fetch

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"pacfetch/engines"
	"pacfetch/internal/fail"
	"pacfetch/internal/page"
	"pacfetch/internal/route"
	"pacfetch/internal/text"
)

// Engine returns the engine of the given name, or nil.
func (f *Fetcher) Engine(name string) engines.Engine {
	for _, e := range f.opts.Engines {
		if e.Traits().Name == name {
			return e
		}
	}
	return nil
}

// EngineNames returns all that a request's Engine may be.
func (f *Fetcher) EngineNames() []string {
	names := []string{Auto}
	for _, e := range f.opts.Engines {
		names = append(names, e.Traits().Name)
	}
	return names
}

func (c *call) builtIn() engines.Engine { return c.opts.Engines[0] }

// browserFeature names the argument that only a browser can serve, or returns "".
func (c *call) browserFeature() string {
	switch {
	case c.format == page.Snapshot:
		return "format snapshot"
	case c.Screenshot:
		return "screenshot"
	case c.JS != "":
		return "js"
	case c.Settle > 0:
		return "settle"
	}
	return ""
}

func (c *call) suits(e engines.Engine) bool {
	traits := e.Traits()
	return c.browserFeature() == "" || traits.Browser && (traits.Snapshot || c.format != page.Snapshot)
}

func (c *call) checkEngine() error {
	name := c.Request.Engine
	if name == Auto {
		return nil
	}
	e := c.Fetcher.Engine(name)
	if e == nil {
		return fail.New(fail.Invalid, "there is no engine %.40q", name).WithFix("use one of " + strings.Join(c.EngineNames(), ", "))
	}
	if !c.suits(e) && (c.Section == "" || !c.picturesPDF()) {
		return fail.New(fail.Unsupported, "the %s engine cannot do %s", name, c.browserFeature()).
			WithFix("use engine auto, which picks a browser that can")
	}
	return nil
}

// browsers returns the installed browsers that suit the call, with the preferred
// ones first. With none, the error says how to get one.
func (c *call) browsers(preferred func(engines.Traits) bool) (found []engines.Engine, err error) {
	var others []engines.Engine
	for _, e := range c.opts.Engines {
		if !e.Traits().Browser || !c.suits(e) {
			continue
		}
		switch missing := e.Installed(); {
		case missing == nil && preferred(e.Traits()):
			found = append(found, e)
		case missing == nil:
			others = append(others, e)
		case err == nil:
			err = missing
		}
	}
	if found = append(found, others...); len(found) > 0 {
		return found, nil
	}
	if err == nil {
		err = fail.New(fail.Unsupported, "no engine offers it")
	}
	return nil, err
}

// load gets what the call asks for. A stale page from the cache, if not nil, may spare the download.
func (c *call) load(ctx context.Context, stale *entry) (visit, error) {
	if c.picturesPDF() {
		return c.loadPDF(ctx)
	}
	return c.loadPage(ctx, stale)
}

// loadPage uses the engine that was named, or the cheapest that can read the page.
func (c *call) loadPage(ctx context.Context, stale *entry) (visit, error) {
	if c.Request.Engine == Auto && c.browserFeature() != "" {
		return c.loadInBrowser(ctx)
	}
	e := c.builtIn()
	if c.Request.Engine != Auto {
		e = c.Fetcher.Engine(c.Request.Engine)
	}
	v, err := c.visit(ctx, e, attempt{stale: stale})
	if errors.Is(err, engines.ErrNotPage) {
		return c.download(ctx, e, err)
	}
	if c.Request.Engine == Auto && errors.Is(err, route.ErrProtocol) {
		if v, err = c.workAround(ctx, err); err == nil && v.Rendered {
			return v, nil
		}
	}
	switch need := c.need(v, err); {
	case need == "":
		return v, err
	case c.Request.Engine == Auto:
		return c.escalate(ctx, v, need), nil
	case e.Traits().Browser:
		v.advice = stillAdvice
	default:
		v.advice = "it needs a browser, so use engine auto"
	}
	return v, nil
}

const stillAdvice = "try a longer settle, or another browser engine"

// need says why a page wants a browser, or returns "". Only the site's own
// content counts: a refusal by the policy or a proxy is never worked around.
func (c *call) need(v visit, err error) page.Need {
	if err != nil || v.failure != nil || c.format == page.Raw || v.reading.doc.Needs == "" {
		return ""
	}
	need := v.reading.doc.Needs
	if f := c.judge(v).Failure; need == page.NeedScript && f != nil && f.Kind != fail.Unrendered {
		return "" // a browser would only draw the sign-in page or the notice
	}
	return need
}

// workAround tries the other engines, cheapest first, on a site whose fault
// stopped the built-in one. If none does better, that fault is the answer.
func (c *call) workAround(ctx context.Context, fault error) (visit, error) {
	cause, first := fail.From(fault, fail.HTTP), c.tried
	var tried []string
	for _, e := range c.opts.Engines[1:] {
		// A browser gives its DOM, which is not the source.
		if e.Installed() != nil || e.Traits().Browser && c.format == page.Raw || ctx.Err() != nil {
			continue
		}
		v, err := c.visit(ctx, e, attempt{})
		if err == nil {
			v.advice = stillAdvice
			return v.noted("%s ran because %s failed: %s", v.engine, first, cause.Cause), nil
		}
		if kind := fail.From(err, fail.Engine).Kind; slices.Contains(refusals, kind) {
			return visit{}, err
		}
		tried = append(tried, e.Traits().Name)
	}
	if c.tried = first; len(tried) > 0 {
		fault = fail.New(cause.Kind, "%w; %s did no better", cause.WithFix(""), strings.Join(tried, " and ")).WithFix(cause.Fix)
	}
	return visit{}, fault
}

// refusals are the failures that no other engine is tried on.
var refusals = []fail.Kind{fail.Policy, fail.Robots, fail.Blocked, fail.ProxyRefused, fail.ProxyAuth}

// loadInBrowser serves a call that asks for what only a browser can do.
func (c *call) loadInBrowser(ctx context.Context) (v visit, err error) {
	// No other engine has seen the page, so the browser that can tell the most about it goes first.
	browsers, err := c.browsers(func(t engines.Traits) bool { return !t.SingleAnswer && (t.Supervised || !c.ReadOnly) })
	if err != nil {
		e := fail.From(err, fail.Engine)
		return v, fail.New(e.Kind, "%s needs a browser, and %s", c.browserFeature(), e.Cause).WithFix(e.Fix)
	}
	var first error
	for _, e := range browsers {
		v, err = c.visit(ctx, e, attempt{})
		switch {
		case errors.Is(err, engines.ErrNotPage):
			return c.download(ctx, e, err)
		case err == nil:
			v.advice = stillAdvice
			return v.noted("%s ran because %s needs a browser", v.engine, c.browserFeature()), nil
		case !isEngineFault(err), c.JS != "" && len(c.client.Events()) > 0: // once the page is loaded, the script may have run
			return v, err
		case first == nil:
			first = err
		}
	}
	return v, first
}

// isEngineFault reports whether another engine might do better.
func isEngineFault(err error) bool {
	return fail.Is(err, fail.Engine) || fail.Is(err, fail.Unsupported)
}

// download gets with the built-in engine what a browser showed only in its own viewer.
func (c *call) download(ctx context.Context, browser engines.Engine, reason error) (visit, error) {
	refusal := fail.From(reason, fail.Unsupported).WithFix("fetch it without " + c.browserFeature() + ", which gives its text")
	if c.format == page.Snapshot || c.JS != "" {
		return visit{}, refusal
	}
	v, err := c.visit(ctx, c.builtIn(), attempt{})
	switch {
	case err != nil:
		return v, err
	case c.Screenshot && v.isPDF():
		return c.withPagePicture(ctx, v)
	case c.Screenshot:
		return visit{}, refusal
	}
	return v.noted("http ran in place of %s, because this is not an HTML page", browser.Traits().Name), nil
}

// escalate loads a page again in each browser until one gets past need. If
// none does, it returns the fullest page that it saw, with what was tried.
func (c *call) escalate(ctx context.Context, plain visit, need page.Need) visit {
	browsers, err := c.browsers(func(t engines.Traits) bool {
		if need == page.NeedChallenge {
			return t.Stealth
		}
		// The cheapest browser can tell no status over https, and takes only a part of a login.
		return t.Supervised && (plain.URL.Scheme == "https" || c.Session != "")
	})
	if err != nil {
		plain.advice = fmt.Sprintf("it needs a browser, but %v", err)
		return plain
	}
	var outcomes []string
	best := plain
	for _, e := range browsers {
		v, err := c.awaitContent(ctx, e)
		v.shell = plain.Header
		left := c.need(v, err)
		switch {
		case err != nil:
			outcomes = append(outcomes, fmt.Sprintf("%s failed: %v", e.Traits().Name, err))
		case v.AsGuest, c.Session != "" && !e.Traits().Snapshot && c.judge(v).Is(fail.Login):
			best = v // only a full browser is given all of a login
		case left == "" && !v.reading.doc.Empty:
			return v.noted("%s ran because http got %s", v.engine, need)
		case left == page.NeedScript && len(c.content(v)) > len(c.content(best)):
			best, outcomes = v.noted("%s ran because http got %s", v.engine, need), append(outcomes, v.engine+" rendered this much of it")
		default:
			outcomes = append(outcomes, v.engine+" got no further")
		}
		if err != nil && !isEngineFault(err) {
			break
		}
	}
	if blocked := c.blockedPart(); blocked != nil {
		outcomes = append(outcomes, "a part of the page did not load: "+blocked.Error())
	} else if need == page.NeedChallenge {
		outcomes = append(outcomes, "try again later, or pass it with browser_navigate, or use another source")
	} else {
		outcomes = append(outcomes, "try a longer settle, or format html for its source")
	}
	best.advice = text.OneLine(strings.Join(outcomes, "; "))
	return best
}

// awaitContent waits briefly for a page's scripts, and only if that was not enough, long.
func (c *call) awaitContent(ctx context.Context, e engines.Engine) (v visit, err error) {
	for _, wait := range []time.Duration{time.Second, 5 * time.Second} {
		if v, err = c.visit(ctx, e, attempt{await: wait}); c.need(v, err) == "" {
			break
		}
	}
	return v, err
}

// blockedPart returns the first refusal or failed lookup in the trace, which may explain an empty page.
func (c *call) blockedPart() *fail.Error {
	for _, e := range c.client.Events() {
		if e.Failure != nil && (slices.Contains(refusals, e.Failure.Kind) || e.Failure.Kind == fail.DNS) {
			return e.Failure
		}
	}
	return nil
}

// noted returns v with one more note. v's response may be shared with the cache, so it is copied.
func (v visit) noted(format string, args ...any) visit {
	resp := *v.Response
	resp.Notes = append(slices.Clip(resp.Notes), text.OneLine(fmt.Sprintf(format, args...)))
	v.Response = &resp
	return v
}
