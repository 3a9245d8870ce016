// Package site lists the pages under a URL, and finds the passages among them
// that answer a question. It needs no model. Every request goes through a
// fetch.Fetcher, which applies robots.txt, the pacing and the cache.
package site

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"path"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"pacfetch/internal/fail"
	"pacfetch/internal/fetch"
	"pacfetch/internal/page"
	"pacfetch/internal/page/dom"
	"pacfetch/internal/page/passage"
	"pacfetch/internal/verdict"
	"pacfetch/internal/weburl"
)

const (
	// DefaultPages is how many pages a Job takes unless it says.
	DefaultPages = 200
	// DefaultAnswerBytes is for the passages, warnings and notes together.
	// It keeps an answer, with its header, under 2 KB.
	DefaultAnswerBytes = 1700
	// maxPages also bounds the addresses that are kept in mind. It is the most that one sitemap may hold.
	maxPages = 50000
)

// A Job asks for a site's pages or, with Find, for passages of them.
type Job struct {
	// Start has the URL, and says how each page is requested. Its Timeout is for the whole job.
	Start fetch.Request
	Find  string
	// MaxPages bounds the pages that are listed or read. 0 is DefaultPages.
	MaxPages int
	// MaxLength bounds the Report's Text, in bytes. 0 is all of a list, or DefaultAnswerBytes.
	MaxLength int
	// Progress, if not nil, is told now and then what the job is doing.
	Progress func(string)
}

// A walk is a Job under way.
type walk struct {
	Job
	fetcher  *fetch.Fetcher
	scope    scope
	search   passage.Search
	frontier frontier
	report   Report
	losses   []loss
	// careful means that the site knows who is asking. actions then holds, by identity, the
	// addresses that some page's link marks as an action, and passed those that were left alone.
	careful bool
	actions sync.Map
	passed  []string
	doubts  []string // a warning from each page that has one
	// detour says, if any request did not take the script's route, why one did not.
	detour atomic.Pointer[string]
}

// Run does the job. A failure is reported in the Report.
func (j Job) Run(ctx context.Context, f *fetch.Fetcher) Report {
	w := &walk{Job: j, fetcher: f, report: Report{URL: weburl.Redact(j.Start.URL)}}
	if err := w.run(ctx); err != nil {
		w.report.Error = fail.Describe(err)
	}
	w.report.OK = w.report.Error == nil
	return w.report
}

func (w *walk) run(caller context.Context) error {
	if err := w.prepare(); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(caller, w.Start.Timeout)
	defer cancel()
	w.tell("looking for the pages under " + w.scope.String())
	// A site that cannot be reached fails here, once.
	if _, err := w.fetcher.CheckRobots(ctx, w.Start); err != nil {
		return err
	}
	listed := w.readLists(ctx)
	if !listed {
		w.report.Source = "links"
	}
	// Lists go stale, so a search follows the links of the pages that it reads anyway.
	if w.Find != "" || !listed {
		w.frontier.add(candidate{url: w.scope.start, optional: listed, promise: w.promise("", w.scope.start)})
	}
	w.crawl(ctx, listed)
	if !listed {
		slices.Sort(w.report.Pages) // they arrived in no order
	}
	if err := w.account(); err != nil {
		return err
	}
	if w.Find == "" {
		w.report.fit(w.MaxLength)
	} else {
		w.answer()
	}
	return caller.Err()
}

// prepare checks the job and fills in its defaults.
func (w *walk) prepare() error {
	switch {
	case w.MaxPages < 0 || w.MaxPages > maxPages:
		return fail.New(fail.Invalid, "maxPages is out of range").WithFix(fmt.Sprint("give 1 to ", maxPages))
	case w.MaxLength < 0:
		return fail.New(fail.Invalid, "maxLength is negative").WithFix("give a number of bytes")
	}
	w.MaxPages, w.Find = cmp.Or(w.MaxPages, DefaultPages), strings.TrimSpace(w.Find)
	w.Start.Timeout = cmp.Or(w.Start.Timeout, w.fetcher.Options().Timeout)
	w.search.Query = passage.ParseQuery(w.Find)
	if w.Find != "" && dom.Size(w.Find) == 0 {
		return fail.New(fail.Invalid, "find has no words").WithFix("give some, or leave it out to list the pages")
	}
	start, err := weburl.Parse(w.Start.URL)
	if err := cmp.Or(err, w.fetcher.Check(w.Start)); err != nil {
		return err
	}
	w.scope, w.careful = newScope(start), w.fetcher.HasCredential(w.Start)
	return nil
}

// errAction is in the failure of a page that redirects to what looks like an action.
var errAction = errors.New("looks like an action")

// mayAct reports whether u's address, or a link to it, suggests that asking for it would do
// something as the user. The part of the address that the job's own URL has is the caller's choice.
func (w *walk) mayAct(u *url.URL) bool {
	rest := *u
	if w.scope.holds(u) {
		rest.Path = strings.TrimPrefix(path.Clean(u.Path)+"/", w.scope.folder)
	}
	rest.Path = strings.TrimSuffix(rest.Path, "/") + routeOf(u)
	_, marked := w.actions.Load(identity(u))
	return w.careful && identity(u) != identity(w.scope.start) && (marked || looksLikeAction(&rest))
}

func (w *walk) tell(step string) {
	if w.Progress != nil {
		w.Progress(step)
	}
}

// request returns the Request for u, with the login that the job's URL has, if any.
func (w *walk) request(u *url.URL) fetch.Request {
	req, signed := w.Start, *u
	signed.User = w.scope.login
	req.URL = weburl.String(&signed)
	return req
}

// get fetches u. Its redirects may lead only where within allows.
func (w *walk) get(ctx context.Context, u *url.URL, format page.Format, within func(*url.URL) bool) verdict.Result {
	var refused atomic.Pointer[url.URL]
	req := w.request(u)
	req.Format, req.NoLinks = string(format), format == page.Markdown
	r := w.fetcher.Crawl(ctx, req, func(next *url.URL) bool {
		if within(next) && !w.mayAct(next) {
			return true
		}
		refused.Store(next)
		return false
	})
	if len(r.Detours) > 0 {
		w.detour.Store(&r.Detours[0])
	}
	if target := refused.Load(); target != nil && !r.OK && r.Error.Kind == fail.Policy {
		r.Error = fail.Describe(w.strayed(u, target))
	}
	return r
}

// strayed explains a redirect from u that was not followed.
func (w *walk) strayed(u, target *url.URL) error {
	a := verdict.Answer{Asked: u, URL: target, Session: w.Start.Session, HadLogin: w.Start.Session != ""}
	if failure := verdict.Redirect(a); failure != nil {
		return failure
	}
	if w.scope.onSite(target) && w.mayAct(target) {
		return fail.New(fail.Policy, "it redirects to %.200s, which %w", weburl.Path(target), errAction).
			WithFix("if it is none, read it with fetch")
	}
	return fail.New(fail.Policy, "it redirects to %s%.200s, which is not under %s",
		weburl.Origin(target), weburl.Path(target), w.scope).
		WithFix("give that address instead, or read it with fetch")
}

// allows reports whether c may be fetched, and counts it if robots.txt says no.
func (w *walk) allows(ctx context.Context, c candidate) bool {
	v, err := w.fetcher.CheckRobots(ctx, w.request(c.url))
	if err != nil || v.Allowed { // the fetch meets the same error, and reports it
		return true
	}
	if !c.optional {
		w.lose(c.url, fail.Describe(fail.New(fail.Robots, "robots.txt disallows it (%s)", v.Reason).
			WithFix("site always obeys it")))
	}
	return false
}
