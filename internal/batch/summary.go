package batch

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
)

// A Summary counts a run's results.
type Summary struct {
	// Done is all results, Failed and Skipped included.
	Done, Failed, Skipped int
	// Retried is how many took more than one attempt.
	Retried int
	// Warned is how many pages have a warning, those that were skipped included.
	Warned int

	strict        bool
	start         time.Time
	routes, kinds map[string]int
}

func newSummary(strict bool) *Summary {
	return &Summary{strict: strict, start: time.Now(), routes: make(map[string]int), kinds: make(map[string]int)}
}

func (s *Summary) add(r Result) {
	s.Done++
	if r.hasWarning() {
		s.Warned++
		if s.strict {
			s.Failed++
			s.kinds[warningKind]++
		}
	}
	if r.Skipped {
		s.Skipped++
		return
	}
	if r.Attempts > 1 {
		s.Retried++
	}
	if !r.OK {
		s.Failed++
		s.kinds[string(r.Error.Kind)]++
	}
	route := r.Route
	if n := len(r.Trace); route == "" && n > 0 {
		route = r.Trace[n-1].Route
	}
	if route != "" {
		s.routes[route]++
	}
}

// String returns a few lines: the totals, then the counts by route and by kind of error.
func (s *Summary) String() string {
	var b strings.Builder
	noun := "URLs"
	if s.Done == 1 {
		noun = "URL"
	}
	fmt.Fprintf(&b, "%d %s in %.1fs: %d ok, %d failed",
		s.Done, noun, time.Since(s.start).Seconds(), s.Done-s.Failed, s.Failed)
	if s.Warned > 0 {
		fmt.Fprintf(&b, ", %d with warnings", s.Warned)
	}
	if s.Skipped > 0 {
		fmt.Fprintf(&b, ", %d already saved", s.Skipped)
	}
	if s.Retried > 0 {
		fmt.Fprintf(&b, ", %d retried", s.Retried)
	}
	list := func(label string, counts map[string]int) {
		commonestFirst := func(x, y string) int { return cmp.Or(counts[y]-counts[x], strings.Compare(x, y)) }
		for _, name := range slices.SortedFunc(maps.Keys(counts), commonestFirst) {
			fmt.Fprintf(&b, "\n  %s %7d  %s", label, counts[name], name)
		}
	}
	list("route", s.routes)
	list("error", s.kinds)
	return b.String()
}

// Bar returns a line of progress that is narrower than width. A total of 0 is unknown.
func (s *Summary) Bar(total, width int) string {
	elapsed := time.Since(s.start)
	text := fmt.Sprintf("%d done, %d failed, %.0f/s", s.Done, s.Failed, float64(s.Done)/max(elapsed.Seconds(), 0.1))
	if total > 0 && s.Done <= total {
		const cells = 24
		filled := cells * s.Done / total
		bar := strings.Repeat("#", filled) + strings.Repeat("-", cells-filled)
		text = fmt.Sprintf("[%s] %d/%d, %d failed", bar, s.Done, total, s.Failed)
		if fetched := s.Done - s.Skipped; fetched > 0 {
			text += fmt.Sprintf(", %v left", (elapsed / time.Duration(fetched) * time.Duration(total-s.Done)).Round(time.Second))
		}
	}
	return text[:min(len(text), max(width-1, 0))]
}
