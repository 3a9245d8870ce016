package site

import (
	"context"
	"errors"
	"fmt"

	"pacfetch/internal/fail"
	"pacfetch/internal/page"
	"pacfetch/internal/verdict"
	"pacfetch/internal/weburl"
)

const (
	maxWorkers = 8
	// maxHeldBytes bounds the text of the pages that match, which is kept until all are ranked.
	maxHeldBytes = 64 << 20
	// progressPages is how many pages make a step worth telling.
	progressPages = 25
)

// A fetched page is what came of a candidate.
type fetched struct {
	candidate
	result verdict.Result
	late   bool // the time ran out first
}

// crawl reads the frontier's pages, whose links join it. If there is nothing to find, the pages
// are not fetched where they came from the site's lists, or are documents.
func (w *walk) crawl(ctx context.Context, listed bool) {
	var (
		done                 = make(chan fetched)
		read                 = make(map[string]bool) // by the identity of the final URL
		running, taken, late int
	)
	hasRoom := func() bool { return taken < w.MaxPages && w.search.Held < maxHeldBytes && ctx.Err() == nil }
	for {
		for running < w.workers() && w.frontier.len() > 0 && hasRoom() {
			switch c := w.frontier.next(); {
			case read[identity(c.url)], !w.allows(ctx, c):
			case w.mayAct(c.url):
				w.passed = append(w.passed, weburl.String(c.url))
			case w.Find == "" && (listed || c.url != w.scope.start && hasEnding(c.url, documentEndings)):
				taken++
				w.report.Pages = append(w.report.Pages, weburl.String(c.url))
			default:
				running, taken = running+1, taken+1
				go func() { done <- w.fetch(ctx, c) }()
			}
		}
		if running == 0 {
			break
		}
		v := <-done
		running--
		final := finalURL(v.result, v.url)
		switch {
		case v.optional && !v.result.OK && (v.result.Error.Kind == fail.HTTP || v.result.Error.Kind == fail.Policy):
			taken--
		case v.late:
			late++
		case !v.result.OK && v.url != w.scope.start && errors.Is(v.result.Error.Err(), errAction):
			w.passed = append(w.passed, weburl.String(v.url))
		case !v.result.OK:
			w.lose(v.url, v.result.Error)
		case read[identity(final)]:
		default:
			read[identity(final)] = true
			w.keep(v, weburl.String(final))
			// What a likely page links to is likelier than the rest.
			w.offer(final, v.result.Links, max(v.promise, 0)/2)
		}
	}
	switch left := w.frontier.len() + late; {
	case late > 0 || ctx.Err() != nil:
		w.leave(left, fmt.Sprintf("at the timeout of %v; raise it, or give a longer path", w.Start.Timeout))
	case taken < w.MaxPages:
		w.leave(left, fmt.Sprintf("at the limit of %d MB of matching text; give a longer path", maxHeldBytes>>20))
	default:
		w.leave(left, fmt.Sprintf("at maxPages=%d; raise it, or give a longer path", w.MaxPages))
	}
}

// workers is 1 for a site that is paced, so that the likeliest page gets the next turn.
func (w *walk) workers() int {
	if gap, _ := w.fetcher.Pace(w.scope.start.Host); gap > 0 {
		return 1
	}
	return max(min(w.fetcher.Options().PerHost, maxWorkers), 1)
}

func (w *walk) keep(v fetched, address string) {
	w.report.Read++
	if v.result.Cached {
		w.report.Cached++
	}
	if w.report.Read%progressPages == 0 {
		w.tell(fmt.Sprintf("read %d pages", w.report.Read))
	}
	if len(v.result.Warnings) > 0 {
		w.doubts = append(w.doubts, address+": "+v.result.Warnings[0])
	}
	if w.Find == "" {
		w.report.Pages = append(w.report.Pages, address)
		return
	}
	w.search.Add(address, v.result.Title, v.result.Text)
}

// fetch may run beside others, and so changes nothing in w.
func (w *walk) fetch(ctx context.Context, c candidate) fetched {
	format := page.Markdown
	if w.Find == "" {
		format = page.Links
	}
	r := w.get(ctx, c.url, format, w.scope.holds)
	if r.OK && r.Binary && w.Find != "" {
		r = verdict.Failed(r.URL, fail.New(fail.Unsupported, "it is %s, which has no text", r.ContentType))
	}
	return fetched{c, r, !r.OK && (ctx.Err() != nil || wasHeldBack(r))}
}

// wasHeldBack reports whether the pacing, or a Retry-After, put r's turn beyond the deadline.
func wasHeldBack(r verdict.Result) bool {
	return (r.Error.Kind == fail.Timeout || r.Error.Kind == fail.HTTP) && r.Status == 0 && len(r.Trace) == 0
}
