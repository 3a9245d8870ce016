package site

import (
	"cmp"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"pacfetch/internal/fail"
	"pacfetch/internal/page/passage"
	"pacfetch/internal/text"
	"pacfetch/internal/weburl"
)

// A Report is the outcome of a Job. Its JSON form is part of pacfetch's interface.
type Report struct {
	URL string `json:"url"`
	OK  bool   `json:"ok"`
	// Source says how the pages were found: by llms.txt, sitemap, both, or links.
	Source string `json:"source,omitempty"`
	// Pages answer a job without Find, and Passages, the best first, one with it.
	Pages    []string  `json:"pages,omitempty"`
	Passages []Passage `json:"passages,omitempty"`
	// Read counts the pages that were fetched and read, and Cached those of them that cost no request.
	Read   int `json:"read"`
	Cached int `json:"cached,omitempty"`
	// Unread counts the known pages that a limit left out, and Failed, by kind, those that could not be read.
	Unread int               `json:"unread"`
	Failed map[fail.Kind]int `json:"failed,omitempty"`
	// PassedOver counts the addresses that were left alone because they look like actions.
	PassedOver int           `json:"passedOver,omitempty"`
	Notes      []string      `json:"notes,omitempty"`
	Warnings   []string      `json:"warnings,omitempty"`
	Error      *fail.Failure `json:"error,omitempty"`
}

// A Passage is a part of a page, as Markdown.
type Passage struct {
	URL string `json:"url"`
	// Heading is the path of the headings and terms that it stands under.
	Heading string `json:"heading,omitempty"`
	// Outside means that it is not in the page's main content.
	Outside bool   `json:"outside,omitempty"`
	Text    string `json:"text"`
}

func passageOf(h passage.Hit) Passage {
	return Passage{URL: h.Source, Heading: h.Under, Outside: h.Part > 0, Text: h.Text()}
}

func (p Passage) label() string {
	place := p.URL
	if p.Outside {
		place += " outside the main content"
	}
	if p.Heading == "" {
		return "[" + place + "]\n"
	}
	return fmt.Sprintf("[%s under %q]\n", place, p.Heading)
}

// Text returns one URL a line, or each passage under a line with its address.
func (r Report) Text() string {
	var b strings.Builder
	for _, u := range r.Pages {
		b.WriteString(u + "\n")
	}
	for i, p := range r.Passages {
		if i > 0 {
			b.WriteString("\n")
		}
		// A page's own words must not pass for another page's.
		b.WriteString(p.label() + strings.ReplaceAll("\n"+p.Text, "\n[http", "\n\\[http")[1:] + "\n")
	}
	return b.String()
}

// Summary says in a line how many pages there were, and how they were found.
func (r Report) Summary() string {
	s := fmt.Sprintf("%d read", r.Read)
	if len(r.Pages) > 0 {
		s = fmt.Sprintf("%d listed", len(r.Pages))
	} else if r.Cached > 0 {
		s += fmt.Sprintf(" (%d cached)", r.Cached)
	}
	return s + ", found by " + r.Source
}

// fit cuts the list of pages to maxLength bytes, unless that is 0.
func (r *Report) fit(maxLength int) {
	for i, size := 0, 0; maxLength > 0 && i < len(r.Pages); i++ {
		size += len(r.Pages[i]) + 1
		if size > maxLength && i > 0 {
			r.Notes = append(r.Notes, fmt.Sprintf("%s did not fit; raise maxLength, or give a longer path",
				count(len(r.Pages)-i, "more page")))
			r.Pages, r.Unread = r.Pages[:i], r.Unread+len(r.Pages)-i
		}
	}
}

// A loss is a page that could not be read.
type loss struct {
	url     string
	failure *fail.Failure
}

func (w *walk) lose(u *url.URL, failure *fail.Failure) {
	w.losses = append(w.losses, loss{weburl.String(u), failure})
}

func (w *walk) warn(format string, args ...any) {
	w.report.Warnings = append(w.report.Warnings, text.OneLine(fmt.Sprintf(format, args...)))
}

func (w *walk) note(format string, args ...any) {
	w.report.Notes = append(w.report.Notes, text.OneLine(fmt.Sprintf(format, args...)))
}

// leave records that n known pages were not got to, and why.
func (w *walk) leave(n int, why string) {
	w.report.Unread = n
	if n == 0 {
		return
	}
	some := count(n, "page")
	if w.frontier.overflow || w.report.Source == "links" {
		some = "at least " + some
	}
	w.warn("%s left unread %s", some, why)
}

// account reports the pages that could not be read, and returns an error if that was all of them.
func (w *walk) account() error {
	r := &w.report
	if detour := w.detour.Load(); detour != nil {
		w.note("%s", *detour)
	}
	if len(w.doubts) > 0 {
		w.warn("%s had a warning, such as %s", count(len(w.doubts), "page"), text.Brief(slices.Min(w.doubts), 200))
	}
	r.PassedOver = len(w.passed)
	if r.PassedOver > 0 {
		w.warn("passed over %s that may act in the user's name, such as %.200s; if one is only a page, read it with fetch",
			count(r.PassedOver, "link"), slices.Min(w.passed))
	}
	nothing := r.Read+len(r.Pages) == 0
	switch {
	case len(w.losses) > 0:
	case r.PassedOver > 0:
		return nil
	case nothing:
		return fail.New(fail.Timeout, "no page under %s was read within %v", w.scope, w.Start.Timeout).
			WithFix("raise the timeout")
	case r.Read == 1 && len(r.Pages) <= 1 && r.Unread == 0 && r.Source == "links":
		w.note("the page links to no other under %s; a shorter path takes in more", w.scope)
		fallthrough
	default:
		return nil
	}
	r.Failed = make(map[fail.Kind]int)
	for _, l := range w.losses {
		r.Failed[l.failure.Kind]++
	}
	var tally []string
	for _, kind := range slices.Sorted(maps.Keys(r.Failed)) {
		tally = append(tally, fmt.Sprintf("%d %s", r.Failed[kind], kind))
	}
	// The example is the one that the caller can do most about: a login, or else the commonest kind.
	weight := func(l loss) int {
		if l.failure.Kind == fail.Login {
			return len(w.losses) + 1
		}
		return r.Failed[l.failure.Kind]
	}
	example := slices.MinFunc(w.losses, func(a, b loss) int {
		return cmp.Or(weight(b)-weight(a), strings.Compare(a.url, b.url))
	})
	what := fmt.Sprintf("%.200s", example.url)
	if !nothing || len(w.losses) > 1 {
		what = fmt.Sprintf("%s could not be read (%s), such as %s",
			count(len(w.losses), "page"), strings.Join(tally, ", "), what)
	}
	if nothing {
		return fail.New(example.failure.Kind, "%s: %s", what, example.failure.Message)
	}
	w.warn("%s: %s", what, text.Brief(example.failure.Message, 300))
	return nil
}

func count(n int, thing string) string {
	if n == 1 {
		return "1 " + thing
	}
	return fmt.Sprintf("%d %ss", n, thing)
}
