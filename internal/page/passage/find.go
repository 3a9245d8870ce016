package passage

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"pacfetch/internal/text"
)

// Find returns the best passages of t for question, in the page's order, each under a line with its
// startIndex and its headings. The result has at most about maxLength bytes, unless that is 0, and
// says how many passages it leaves out. Those outside the main content come last, and are marked so.
func (t Text) Find(question string, maxLength int) string {
	s := Search{Query: ParseQuery(question)}
	s.Add("", "", t)
	hits, shown := s.Rank(), text.Brief(question, 100)
	if len(hits) == 0 {
		return fmt.Sprintf("No passage matches %q in the page's %d bytes. Try other words, or the outline format.",
			shown, len(t.Content))
	}
	var b strings.Builder
	if !slices.ContainsFunc(hits, func(h Hit) bool { return s.Lacks(h) == nil }) {
		fmt.Fprintf(&b, "No passage has all of %q; these have part of it.\n\n", shown)
	}
	const noteLength = 100
	n := s.Fit(hits, cmp.Or(maxLength, math.MaxInt)-b.Len()-noteLength, label)
	byStart := func(a, b Hit) int { return cmp.Or(a.Part-b.Part, a.Start-b.Start) }
	slices.SortFunc(hits[:n], byStart)
	for _, h := range hits[:n] {
		b.WriteString(label(h) + h.Text() + "\n\n")
	}
	if rest := hits[n:]; len(rest) > 0 {
		where := "outside the main content"
		if first := slices.MinFunc(rest, byStart); first.Part == 0 {
			where = fmt.Sprint("from startIndex=", first.Start)
		}
		fmt.Fprintf(&b, "%d more match, %s. Narrow the query or raise maxLength.", len(rest), where)
	}
	return strings.TrimRight(b.String(), "\n")
}

func label(h Hit) string {
	place := fmt.Sprint("startIndex=", h.Start)
	if h.Part > 0 {
		place = "outside the main content"
	}
	if h.Under == "" {
		return "[" + place + "]\n"
	}
	return fmt.Sprintf("[%s, under %q]\n", place, h.Under)
}
