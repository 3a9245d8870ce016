package fetch

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"pacfetch/internal/cookie"
	"pacfetch/internal/fail"
	"pacfetch/internal/login"
	"pacfetch/internal/memory"
	"pacfetch/internal/page"
	"pacfetch/internal/route"
	"pacfetch/internal/text"
	"pacfetch/internal/verdict"
	"pacfetch/internal/weburl"
)

// A call is one request on its way through the pipeline.
type call struct {
	Request
	use
	*Fetcher
	url    *url.URL
	format page.Format
	header http.Header
	client *route.Client

	jar  cookie.Jar  // for a call without a session; each attempt starts from the cookies of those before
	loan *login.Loan // nil without a session
	// withheldFrom names the engine that made the call drop the user's logins, because it could write with them.
	withheldFrom string

	reserved int64 // bytes of the memory budget, for the body
	release  func()
}

// do takes req through the pipeline. A failure is reported in the Result.
func (f *Fetcher) do(ctx context.Context, req Request, u use) (result verdict.Result) {
	start := time.Now()
	result.URL, result.OK = weburl.Redact(req.URL), true
	defer func() {
		// One page that trips a parser must not end a batch or a server.
		if p := recover(); p != nil {
			f.opts.Log.ErrorContext(ctx, "panic in a fetch", "panic", p, "stack", string(debug.Stack()))
			result.Fail(fail.New(fail.Engine, "pacfetch hit a bug: %v", p).WithFix("try another format or engine"))
		}
		result.ElapsedMs = time.Since(start).Milliseconds()
	}()
	c, err := f.newCall(req)
	if err != nil {
		result.Fail(err)
		return result
	}
	c.use = u
	ctx, cancel := context.WithTimeout(ctx, c.Timeout)
	defer cancel()
	defer func() { c.release() }()

	a := c.obtain(ctx, &result)
	c.keepRenewed(ctx, &result)
	result.Engine, result.Trace = a.engine, verdict.Steps(c.client.Events())
	result.Notes, result.Detours = append(result.Notes, a.detours...), a.detours
	if c.withheldFrom != "" {
		result.Warnings = []string{c.withheldFrom + " cannot keep js from writing, so it ran with no login; " + withheldFix}
	}
	if a.Response == nil {
		// An engine that ran out of time does not know why.
		if _, e := c.client.Follow(c.url); a.failure.Kind == fail.Timeout && e.IsFault() && e.Tunnel {
			a.failure = e.Failure
		}
		last, _ := weburl.Parse(c.client.Last().URL)
		result.Fail(verdict.Detour(a.failure, c.url, cmp.Or(last, c.url)))
		return result
	}
	c.present(a, &result)
	if c.finish != nil {
		c.finish(ctx, &result)
	}
	return result
}

// obtain returns the page from the cache, or else from an engine.
func (c *call) obtain(ctx context.Context, result *verdict.Result) answer {
	if err := c.client.Check(c.url); err != nil {
		return failed(err)
	}
	if err := c.signIn(ctx); err != nil {
		return failed(err)
	}
	key, held := c.cached()
	if held != nil && (c.StartIndex > 0 || held.serves(c)) {
		if _, err := c.enforceRobots(ctx, held.URL); err != nil {
			return failed(err)
		}
		result.Cached = true
		return c.reread(ctx, key, held)
	}
	if c.StartIndex > 0 && key != "" {
		result.Notes = append(result.Notes, "the page was downloaded anew, so startIndex may have shifted if it changed")
	}
	requested := time.Now()
	a := c.attemptAll(ctx, held)
	a.detours = c.client.Detours(c.url)
	if a.Response == nil || key == "" || c.withheldFrom != "" {
		return a
	}
	c.cache.remove(key)
	if entry := c.newEntry(a, requested); entry.isReusable() || c.mayBePaged(a) || c.within != nil {
		c.cache.put(c.cacheKey(c.offersMarkdown() && a.isMarkdown()), entry)
	}
	return a
}

// cached returns the page that the cache holds for this call, or nil, and its key.
func (c *call) cached() (key string, held *entry) {
	if c.offersMarkdown() {
		key = c.cacheKey(true)
		held = c.cache.get(key)
	}
	if held == nil {
		key = c.cacheKey(false)
		held = c.cache.get(key)
	}
	if c.Fresh || held != nil && !held.isFor(c) {
		held = nil
	}
	return key, held
}

// reread returns a cached page in this call's format, and keeps that reading for the next part.
func (c *call) reread(ctx context.Context, key string, held *entry) answer {
	a := c.assess(ctx, held.answer)
	if a.reading != held.reading && a.reading.err == nil {
		updated := *held
		updated.reading = a.reading
		c.cache.put(key, &updated)
	}
	return a
}

// mayBePaged reports whether the caller is likely to come back with a startIndex.
func (c *call) mayBePaged(a answer) bool {
	isCut := c.MaxLength > 0 && len(c.text(a).Content) > c.MaxLength
	return isCut || a.reading.doc.Kept != nil || c.format == page.Outline || c.Find != "" || c.Section != ""
}

// offersMarkdown reports whether a site's own Markdown would serve the call as well as its HTML.
func (c *call) offersMarkdown() bool {
	needsHTML := c.Selector != "" || c.selectors != nil || c.within != nil || strings.HasPrefix(c.Section, "#")
	return (c.format == page.Markdown || c.format == page.Outline) && !needsHTML && c.header.Get("Accept") == ""
}

// reserve waits until the call may hold a body of the given size.
func (c *call) reserve(ctx context.Context, size int64) error {
	if size <= c.reserved {
		return nil
	}
	c.release() // two calls that each held room and waited for more could wait forever
	free, err := memory.Body(ctx, size)
	if err == nil {
		c.reserved, c.release = size, free
	}
	return err
}

// present puts into result what a says of the page, the part of it that was asked for, and the verdict.
func (c *call) present(a answer, result *verdict.Result) {
	doc, judged := a.reading.doc, a.verdict.Advised(a.advice)
	result.Status, result.FinalURL, result.Route = a.Status, weburl.String(a.URL), a.Route
	result.ContentType = text.OneLine(cmp.Or(doc.MediaType, a.Header.Get("Content-Type")))
	result.Title, result.Body, result.Screenshot = text.OneLine(doc.Title), a.Body, a.Screenshot
	result.Binary, result.File, result.Links = doc.Binary, doc.Office, doc.Links
	result.Notes = slices.Concat(result.Notes, a.Notes, doc.Notes)
	result.Warnings = slices.Concat(result.Warnings, a.Warnings, judged.Warnings)

	// A page that is not the one asked for is shown whatever the selectors, whose values would mislead.
	isUnread := a.reading.err != nil && a.Value == nil && c.format != page.Snapshot && judged.Failure == nil
	wantsFile := c.savesBytes && doc.Binary && c.Section+c.Selector+c.Find == ""
	var err error
	switch {
	case c.pictureOnly() && a.Value == nil:
	case c.selectors != nil && judged.Failure == nil:
		result.Content, err = a.values.object, a.values.err
	case isUnread && wantsFile && fail.Is(a.reading.err, fail.Unreadable):
		result.Warnings = append(result.Warnings, fail.From(a.reading.err, fail.Unreadable).Cause)
	case isUnread && wantsFile && !fail.Is(a.reading.err, fail.Timeout):
		result.Notes = append(result.Notes, fail.From(a.reading.err, fail.Unsupported).Cause)
	case isUnread:
		err = a.reading.err
	default:
		t, start := c.text(a), c.StartIndex
		if start == 0 && !c.FromTop && c.Find == "" && t.Mark > 0 && c.MaxLength > 0 && len(t.Content) > c.MaxLength {
			start = t.Mark
			result.Notes = append(result.Notes,
				fmt.Sprintf("this starts at the URL's fragment, %d bytes into the page; startIndex 0 gives the top", start))
		}
		err = result.Select(t, c.Find, start, c.MaxLength)
	}
	if judged.Failure != nil {
		result.Fail(judged.Failure)
	} else if err != nil {
		result.Fail(err)
	}
}
