package fetch

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"pacfetch/engines"
	"pacfetch/internal/fail"
	"pacfetch/internal/page"
	"pacfetch/internal/page/passage"
	"pacfetch/internal/page/signs"
	"pacfetch/internal/text"
	"pacfetch/internal/verdict"
)

// An answer is what an attempt came to: a page that has been read and judged or, if Response is nil, a failure.
type answer struct {
	*engines.Response
	engine string
	// failure is the engine's. There is a page beside it if that is a proxy's notice, or was cut off.
	failure  *fail.Error
	detours  []string   // why the route was not the script's
	via      []*url.URL // the addresses that redirected
	isTwin   bool       // it is the Markdown that the page declares
	isDirect bool       // the built-in engine got it, and not by way of a refresh
	// shell is the header of the response that a browser ran in place of, or nil.
	shell http.Header
	// advice says what to do about a shell or a challenge, given what was tried.
	advice string

	// assess sets these for each call. A reading is shared with the cache, so it is replaced and never changed.
	reading *reading
	values  values
	verdict verdict.Verdict
}

// A reading is a page in one format.
type reading struct {
	opts page.Options
	doc  page.Document
	err  error
}

// values are what Extract's selectors gave.
type values struct {
	object  string
	matched int
	err     error
}

func failed(err error) answer { return answer{failure: fail.From(err, fail.Engine)} }

// isPage reports whether a counts as the page that was asked for.
func (a answer) isPage() bool { return a.Response != nil && a.verdict.Failure == nil }

func (a answer) isMarkdown() bool {
	return a.isTwin || strings.HasPrefix(a.Header.Get("Content-Type"), "text/markdown")
}

func (a answer) isPDF() bool { return a.reading.doc.MediaType == "application/pdf" }

// noted returns a with one more note. Its response may be shared with the cache, so that is copied.
func (a answer) noted(format string, args ...any) answer {
	resp := *a.Response
	resp.Notes = append(slices.Clip(resp.Notes), text.OneLine(fmt.Sprintf(format, args...)))
	a.Response = &resp
	return a
}

// assess reads a's page as this call asks, unless that has been done, and judges it.
func (c *call) assess(ctx context.Context, a answer) answer {
	opts := page.Options{Format: page.Text, CacheDir: c.opts.CacheDir} // a snapshot needs only the title and the signs
	if c.format != page.Snapshot {
		opts.Format, opts.Selector, opts.Section = c.format, c.Selector, c.Section
		opts.NoLinks, opts.ListLinks = c.NoLinks, c.within != nil
		opts.Fragment = c.url.Fragment
		if a.URL.Fragment != "" && a.URL.Path != c.url.Path { // a redirect has named a place of its own
			opts.Fragment = a.URL.Fragment
		}
	}
	if last := cmp.Or(a.reading, &reading{}); last.opts != opts || last.err != nil || last.doc.Partial {
		asked := opts
		asked.Want, asked.Kept = c.want(), last.doc.Kept
		doc, err := page.Read(ctx, c.input(a), asked)
		a.reading = &reading{opts, doc, err}
	}
	a.values = values{}
	if c.selectors != nil {
		a.values.object, a.values.matched, a.values.err = page.Extract(ctx, c.input(a), c.selectors)
	}
	a.verdict = c.judge(a)
	return a
}

// want returns the offset up to which the call needs the page's text, or 0 if it needs all of it.
func (c *call) want() int {
	switch {
	case c.pictureOnly():
		return 1
	case c.MaxLength == 0 || c.Find != "":
		return 0
	}
	return c.StartIndex + c.MaxLength
}

func (c *call) input(a answer) page.Input {
	return page.Input{
		Body: a.Body, ContentType: a.Header.Get("Content-Type"), Charset: c.Charset, URL: a.URL,
		Status: a.Status, Header: a.Header, Rendered: a.Rendered,
	}
}

func (c *call) judge(a answer) verdict.Verdict {
	if a.failure != nil {
		return verdict.Verdict{Failure: a.failure}
	}
	wanted := verdict.Text
	switch isPart := c.Selector+c.Section != "" && a.reading.err == nil && a.reading.doc.Content != ""; {
	case c.format == page.Raw, c.format == page.HTML, c.JS != "", c.pictureOnly():
		wanted = verdict.Source
	case isPart, a.values.matched > 0, c.Screenshot:
		wanted = verdict.Found
	}
	shows := a.reading.doc.Signs
	if shows.Needs == "" && shows.Scripted && !a.Rendered && wanted != verdict.Source && c.loan.HasStorageAt(a.URL) {
		shows.Needs = signs.NeedStorage
	}
	judged := verdict.Judge(verdict.Answer{
		Asked: c.url, Sent: c.header, Via: a.via, URL: a.URL, Status: a.Status, Header: a.Header, Route: a.Route,
		Signs: shows, Wanted: wanted, Session: c.Session, HadLogin: c.hadLogin(), Remote: c.remote,
		Saved: c.savedSessions,
	})
	if c.withheldFrom != "" && judged.Is(fail.Login) {
		judged.Failure = judged.Failure.WithFix(withheldFix)
	}
	if doc := a.reading.doc; doc.Partial && (c.want() == 0 || len(doc.Content) <= c.want()) {
		judged.Warnings = append(judged.Warnings, "the PDF was not read to its end, so later pages may have what is missing")
	}
	if a.Status == 0 && judged.Failure == nil {
		judged.Warnings = append(judged.Warnings, a.engine+" cannot tell this page's status, or whether all of it arrived, "+
			"so it may be an error page; another engine can")
	}
	return judged
}

// text returns the whole of what the caller asked for.
func (c *call) text(a answer) passage.Text {
	switch {
	case a.Value != nil:
		return passage.Text{Content: text.Clean(*a.Value)}
	case c.format == page.Snapshot:
		return passage.Text{Content: text.Clean(a.Snapshot)}
	}
	return a.reading.doc.Text
}

// pictureOnly reports whether the call asks for a screenshot and for no text.
func (c *call) pictureOnly() bool {
	return c.Screenshot && c.Format == "" && c.Selector == "" && c.Find == ""
}
