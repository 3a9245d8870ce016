// Package fetch is the one pipeline behind the tools and the commands: it
// checks a request, applies robots.txt and pacing, consults the cache, chooses
// an engine, escalates to a browser, and reads the page.
package fetch

import (
	"cmp"
	"context"
	"log/slog"
	"net/http"
	"net/url"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"pacfetch/engines"
	"pacfetch/internal/fail"
	"pacfetch/internal/fetch/pace"
	"pacfetch/internal/fetch/verdict"
	"pacfetch/internal/login"
	"pacfetch/internal/memory"
	"pacfetch/internal/page"
	"pacfetch/internal/route"
	"pacfetch/internal/weburl"
)

// Auto names the choice of the cheapest engine that can read the page.
const Auto = "auto"

// Options configure a Fetcher.
type Options struct {
	// Engines are all that may be named, the built-in one first, and browsers in the order to try them.
	Engines []engines.Engine
	// Engine and Timeout are for requests that give none.
	Engine  string
	Timeout time.Duration
	// MaxBytes bounds a body after decompression.
	MaxBytes int64
	// PerHost and Rate bound the requests to each host, at once and per second. A Rate of 0 is none.
	PerHost int
	Rate    float64
	// EnforceRobots refuses what robots.txt disallows, and obeys its delay.
	EnforceRobots bool
	// CacheBytes bounds the page cache. With 0 there is none.
	CacheBytes int
	CacheDir   string
	Log        *slog.Logger
}

// A Fetcher fetches pages. It is safe for concurrent use.
type Fetcher struct {
	opts   Options
	router *route.Router
	pacer  *pace.Pacer
	robots *robotsCache
	cache  *cache
	seen   func(Result) // may be nil
	logins Logins       // may be nil
	remote bool         // it serves a gateway's user
	// anonymous fetches what all users share, such as robots.txt.
	anonymous engines.Engine
}

// New returns a Fetcher that connects through router.
func New(router *route.Router, opts Options) *Fetcher {
	opts.Log = cmp.Or(opts.Log, slog.New(slog.DiscardHandler))
	return &Fetcher{
		opts:   opts,
		router: router,
		pacer:  pace.New(opts.PerHost, opts.Rate),
		robots: newRobotsCache(),
		cache:  newCache(opts.CacheBytes),

		anonymous: opts.Engines[0],
	}
}

// ForUser returns a Fetcher that shares f's routing and pacing, and has a
// cache of its own and no logins. If list is not nil, it replaces Options.Engines.
func (f *Fetcher) ForUser(cacheBytes int, list []engines.Engine) *Fetcher {
	user := *f
	user.logins, user.remote = nil, true
	if user.cache = newCache(cacheBytes); list != nil {
		user.opts.Engines = list
	}
	return &user
}

// Observed returns a Fetcher like f that shows each Result to seen, which may be called concurrently.
func (f *Fetcher) Observed(seen func(Result)) *Fetcher {
	observed := *f
	observed.seen = seen
	return &observed
}

// Forget empties the page cache.
func (f *Fetcher) Forget() { f.cache.clear() }

// Pace is [pace.Pacer.Pace], for callers that would rather wait outside a call's timeout.
func (f *Fetcher) Pace(host string) (gap time.Duration, paused time.Time) { return f.pacer.Pace(host) }

// Router returns the Router that f connects through.
func (f *Fetcher) Router() *route.Router { return f.router }

// Options returns what f was made with.
func (f *Fetcher) Options() Options { return f.opts }

// A call is one request on its way through the pipeline.
type call struct {
	Request
	*Fetcher
	url    *url.URL
	format page.Format
	header http.Header
	client *route.Client
	tried  string // the engine that ran last
	found  bool   // Extract's selectors matched something

	loan     *login.Loan // nil without a session
	withheld bool        // the user's logins are not used, because the engine could write with them

	reserved int64 // bytes of the memory budget, for the body
	release  func()
}

// A visit is a page as one engine loaded it.
type visit struct {
	*engines.Response
	engine string
	// failure is the engine's, for a page that is kept although it is a proxy's notice or was cut off.
	failure *fail.Error
	// via holds the addresses that redirected, and advice what to do about a shell or a challenge.
	via    []*url.URL
	advice string
	// shell is the header of the response that a browser ran in place of, or nil.
	shell http.Header
	// reading is the page as it was last read. It is replaced, never changed.
	reading *reading
}

// A reading is a visit's page in one format.
type reading struct {
	opts page.Options
	doc  page.Document
	err  error
}

// Fetch fetches one page. A failure is reported in the Result.
func (f *Fetcher) Fetch(ctx context.Context, req Request) Result {
	return f.do(ctx, req, (*call).present)
}

// do gets req's page and has present turn it into the Result.
func (f *Fetcher) do(ctx context.Context, req Request, present func(*call, context.Context, visit, *Result) error) (result Result) {
	start := time.Now()
	result.URL = weburl.Redact(req.URL)
	defer func() {
		// One page that trips a parser must not end a batch or a server.
		if p := recover(); p != nil {
			f.opts.Log.ErrorContext(ctx, "panic in a fetch", "panic", p, "stack", string(debug.Stack()))
			result.fail(fail.New(fail.Engine, "pacfetch hit a bug: %v", p).WithFix("try another format or engine"))
		}
		result.OK = result.Error == nil
		result.ElapsedMs = time.Since(start).Milliseconds()
		if f.seen != nil {
			f.seen(result)
		}
	}()
	c, err := f.newCall(req)
	if err != nil {
		result.fail(err)
		return result
	}
	ctx, cancel := context.WithTimeout(ctx, c.Timeout)
	defer cancel()
	defer func() { c.release() }()
	v, err := c.obtain(ctx, &result)
	c.keepRenewed(ctx, &result)
	result.Trace = steps(c.client.Events())
	if c.withheld {
		result.Warnings = []string{c.tried + " cannot keep js from writing, so it ran with no login; " + withheldFix}
	}
	if err != nil {
		result.Engine = c.tried
		last, _ := weburl.Parse(c.client.Last().URL)
		result.fail(verdict.Detour(fail.From(err, fail.Engine), c.url, cmp.Or(last, c.url)))
		return result
	}
	result.describe(v)
	err = present(c, ctx, v, &result)
	judged := c.judge(v)
	result.Warnings = slices.Concat(result.Warnings, v.Warnings, judged.Warnings)
	if judged.Failure != nil {
		result.fail(judged.Failure)
	} else if err != nil {
		result.fail(err)
	}
	if c.Fit {
		result.Fit(ctx)
	}
	return result
}

// judge returns the verdict on v, as an answer to this call.
func (c *call) judge(v visit) verdict.Verdict {
	if v.failure != nil {
		return verdict.Verdict{Failure: v.failure}
	}
	a := verdict.Answer{
		Asked: c.url, Sent: c.header, Via: v.via, URL: v.URL, Status: v.Status, Header: v.Header, Route: v.Route,
		Signs: v.reading.doc.Signs, Advice: v.advice, Session: c.Session, HadLogin: c.hadLogin(), Remote: c.remote,
	}
	switch {
	case c.format == page.Raw, c.format == page.HTML, c.JS != "", c.pictureOnly():
		a.Wanted = verdict.Source
	case c.found, c.Screenshot, c.Selector+c.Section != "" && v.reading.err == nil && v.reading.doc.Content != "":
		a.Wanted = verdict.Found
	}
	judged := verdict.Judge(a)
	if c.withheld && judged.Is(fail.Login) {
		judged.Failure = judged.Failure.WithFix(withheldFix)
	}
	if v.Status == 0 && judged.Failure == nil {
		judged.Warnings = append(judged.Warnings, v.engine+" cannot tell this page's status, or whether all of it arrived, "+
			"so it may be an error page; another engine can")
	}
	return judged
}

// obtain returns the page from the cache, or else from an engine.
func (c *call) obtain(ctx context.Context, result *Result) (visit, error) {
	if err := c.client.Check(c.url); err != nil {
		return visit{}, err
	}
	if err := c.signIn(ctx); err != nil {
		return visit{}, err
	}
	key, held := c.cached()
	if held != nil && (c.StartIndex > 0 || held.serves(c)) {
		if _, err := c.enforceRobots(ctx, held.URL); err != nil {
			return visit{}, err
		}
		result.Cached = true
		return c.reread(ctx, key, held), nil
	}
	if c.StartIndex > 0 && key != "" {
		result.Notes = append(result.Notes, "the page was downloaded anew, so startIndex may have shifted if it changed")
	}
	requested := time.Now()
	v, err := c.load(ctx, held)
	if err != nil || key == "" || c.withheld {
		return v, err
	}
	c.cache.remove(key)
	if entry := c.newEntry(v, requested); entry.isReusable() || c.mayBePaged(v) || c.Crawl != nil {
		c.cache.put(c.cacheKey(c.offersMarkdown() && v.isMarkdown()), entry)
	}
	return v, nil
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

// offersMarkdown reports whether a site's own Markdown would serve the call as well as its HTML.
func (c *call) offersMarkdown() bool {
	needsHTML := c.Selector != "" || c.markup || c.Crawl != nil || strings.HasPrefix(c.Section, "#")
	return (c.format == page.Markdown || c.format == page.Outline) && !needsHTML && c.header.Get("Accept") == ""
}

func (v visit) isMarkdown() bool {
	return strings.HasPrefix(v.Header.Get("Content-Type"), "text/markdown")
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

// reread returns a cached page in this call's format, and keeps that reading for the next part.
func (c *call) reread(ctx context.Context, key string, held *entry) visit {
	v := held.visit
	if c.read(ctx, &v); v.reading != held.visit.reading && v.reading.err == nil {
		updated := *held
		updated.visit = v
		c.cache.put(key, &updated)
	}
	return v
}

// mayBePaged reports whether the caller is likely to come back with a startIndex.
func (c *call) mayBePaged(v visit) bool {
	return c.format == page.Outline || c.Find != "" || c.Section != "" || c.MaxLength > 0 && len(c.content(v)) > c.MaxLength
}

// read brings v's reading up to this call's format and selector.
func (c *call) read(ctx context.Context, v *visit) {
	opts := page.Options{Format: c.format, Selector: c.Selector, Section: c.Section, NoLinks: c.NoLinks, CacheDir: c.opts.CacheDir}
	opts.ListLinks = c.Crawl != nil
	if c.format == page.Snapshot {
		opts = page.Options{Format: page.Text, CacheDir: opts.CacheDir} // for the title
	}
	if v.reading != nil && v.reading.opts == opts && v.reading.err == nil {
		return
	}
	doc, err := page.Read(ctx, c.input(*v), opts)
	v.reading = &reading{opts: opts, doc: doc, err: err}
}

func (c *call) input(v visit) page.Input {
	return page.Input{
		Body: v.Body, ContentType: v.Header.Get("Content-Type"), Charset: c.Charset, URL: v.URL,
		Status: v.Status, Header: v.Header, Rendered: v.Rendered,
	}
}
