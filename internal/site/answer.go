package site

import (
	"cmp"
	"net/url"
	"slices"
	"strings"

	"pacfetch/internal/page/passage"
	"pacfetch/internal/text"
)

// answer reports the best passages that fit.
func (w *walk) answer() {
	hits := w.search.Rank()
	if len(hits) == 0 {
		w.note("no passage matches %q in the %s that could be read; try other words",
			text.Brief(w.Find, 100), count(w.report.Read, "page"))
		return
	}
	// A passage that has a part of the question must not pass for its answer.
	if lacking := w.search.Lacks(hits[0]); lacking != nil {
		w.note("the best passage lacks some of the words: %s", text.Brief(strings.Join(lacking, ", "), 100))
	}
	remarks := len(strings.Join(slices.Concat(w.report.Warnings, w.report.Notes), ""))
	room := cmp.Or(w.MaxLength, max(DefaultAnswerBytes-remarks, DefaultAnswerBytes/3))
	n := w.search.Fit(hits, room, func(h passage.Hit) string { return passageOf(h).label() })
	for _, h := range hits[:n] {
		w.report.Passages = append(w.report.Passages, passageOf(h))
	}
	if n < len(hits) {
		w.note("%s did not fit; raise maxLength, or add words", count(len(hits)-n, "weaker passage"))
	}
}

// promise rates an unread page by the words of its link. One with a query is more often a view of another page.
func (w *walk) promise(words string, u *url.URL) float64 {
	parameters, _ := url.QueryUnescape(u.RawQuery)
	found, _ := w.search.Count(words + " " + u.Path + " " + parameters)
	if u.RawQuery != "" {
		return float64(found) - 0.5
	}
	return float64(found)
}
