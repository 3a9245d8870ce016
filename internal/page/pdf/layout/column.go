package layout

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"unicode"
)

// A gutter is an empty strip between two columns, down the rows from start to before end.
type gutter struct {
	x          float64 // just left of the right column
	start, end int
}

// findGutter returns the longest strip that divides columns of text, as opposed to those of a table.
func findGutter(rows []row) (best gutter, ok bool) {
	edges := map[float64]int{}
	for _, r := range rows {
		for _, s := range r {
			edges[math.Floor(s.Left/2)*2-1]++
		}
	}
	bestScore := 0
	for _, x := range slices.Sorted(maps.Keys(edges)) {
		if edges[x]+edges[x+2] < 2 {
			continue
		}
		crosses := func(s span) bool { return s.Left < x && s.Right > x+3-wideGap*s.size }
		for start, end := 0, 0; end <= len(rows); end++ {
			if end < len(rows) && !slices.ContainsFunc(rows[end], crosses) {
				continue
			}
			if g := (gutter{x, start, end}); end-start >= 3 && 2*(end-start) > bestScore {
				g = g.trimmed(rows).firstSection(rows)
				if score := g.score(rows[g.start:g.end]); score > bestScore {
					best, bestScore = g, score
				}
			}
			start = end + 1
		}
	}
	return best, bestScore > 0
}

func (g gutter) sides(rows []row) (left, right []span) {
	for _, r := range rows {
		for _, s := range r {
			if s.Left < g.x {
				left = append(left, s)
			} else {
				right = append(right, s)
			}
		}
	}
	return left, right
}

// trimmed leaves out what stands apart above and below the columns and happens
// to have a gap in the same place: a running head, a page number, a wide table.
func (g gutter) trimmed(rows []row) gutter {
	const apart = 1.0
	foreign := func(group []row) bool {
		left, right := g.sides(group)
		return len(group) == 1 && !group[0][0].table || len(left) > 0 && len(right) > 0 &&
			switches(left, right) > len(group) && proseWidth(left) == 0 && proseWidth(right) == 0
	}
	for i := g.start + 1; i < g.end; i++ {
		if gapAbove(rows, i) > apart {
			if !foreign(rows[g.start:i]) {
				break
			}
			g.start = i
		}
	}
	for i := g.end - 1; i > g.start; i-- {
		// A heading is nearer to what follows it.
		gap := gapAbove(rows, i)
		if gap > apart || i == g.end-1 && g.end < len(rows) && gap > gapAbove(rows, g.end)+0.2 && len(rows[i]) == 1 {
			if !foreign(rows[i:g.end]) {
				break
			}
			g.end = i
		}
	}
	return g
}

// firstSection ends g where both columns were drawn to their ends before anything
// below them: what follows is another section, with columns of its own.
func (g gutter) firstSection(rows []row) gutter {
	drawn := flatten(rows[g.start:g.end])
	slices.SortFunc(drawn, func(a, b span) int { return a.first - b.first })
	right := slices.IndexFunc(drawn, func(s span) bool { return s.Left >= g.x })
	if right < 2 {
		return g
	}
	size := slices.IndexFunc(drawn[right:], func(s span) bool { return s.Left < g.x })
	if size < 2 || drawn[right].Top > drawn[0].Bottom || proseWidth(drawn[:right]) == 0 ||
		proseWidth(drawn[right:right+size]) == 0 {
		return g
	}
	for i, n := g.start, 0; i < g.end && n < right+size; i++ {
		if slices.ContainsFunc(rows[i], func(s span) bool { return s.first >= drawn[right+size].first }) {
			break
		}
		n += len(rows[i])
		if n == right+size && gapAbove(rows, i+1) > 0 {
			g.end = i + 1
		}
	}
	return g
}

// score returns how much the rows look like two columns, or 0 if they do not.
func (g gutter) score(rows []row) int {
	left, right := g.sides(rows)
	if len(left) < 2 || len(right) < 2 || right[0].Top > left[len(left)-1].Bottom ||
		left[0].Top > right[len(right)-1].Bottom {
		return 0
	}
	paired := 0
	for _, r := range rows {
		if r[0].Left < g.x && r[len(r)-1].Left >= g.x {
			paired++
		}
	}
	a, b, crossings := proseWidth(left), proseWidth(right), switches(left, right)
	switch oneByOne := crossings <= 1+min(len(left), len(right), len(rows))/8; {
	case a > 0 && b > 0 && max(a, b) < 2.5*min(a, b) && (oneByOne || !startsTogether(rows, g.x)):
	case oneByOne && (a > 0 || b > 0):
	case oneByOne && min(len(left), len(right)) >= 4 && paired*10 < len(rows)*9: // an index; a table's rows are full
	default:
		return 0
	}
	return 2*len(rows) - min(crossings, len(rows))
}

// startsTogether reports whether paragraphs keep starting at the same height on both
// sides of x, as the cells of a table do.
func startsTogether(rows []row, x float64) bool {
	both, one := 0, 0
	var bottoms [2]float64
	var seen [2]bool
	for _, r := range rows {
		starts := 0
		for side, s := range [...]span{r[0], r[len(r)-1]} {
			if (s.Left >= x) == (side == 1) {
				if seen[side] && s.Top-bottoms[side] > 0.4*s.size+max(gapAbove(rows, 1), 0)*s.size {
					starts++
				}
				bottoms[side], seen[side] = s.Bottom, true
			}
		}
		both, one = both+starts/2, one+starts%2
	}
	return both >= 2 && both > 2*one && both*8 > len(rows)
}

// switches counts how often drawing went from one side to the other.
func switches(left, right []span) int {
	type mark struct{ order, side int }
	marks := make([]mark, 0, len(left)+len(right))
	for side, spans := range [...][]span{left, right} {
		for _, s := range spans {
			marks = append(marks, mark{s.first, side})
		}
	}
	slices.SortFunc(marks, func(a, b mark) int { return a.order - b.order })
	n := 0
	for i := 1; i < len(marks); i++ {
		if marks[i].side != marks[i-1].side {
			n++
		}
	}
	return n
}

// proseWidth returns the width of the lines if spans are mainly running text, and
// else 0. Such lines are long, about equally so, and stop in mid-sentence.
func proseWidth(spans []span) float64 {
	const shortest = 8
	spans = slices.DeleteFunc(slices.Clone(spans), func(s span) bool { return s.table || s.pitch > 0 })
	slices.SortFunc(spans, func(a, b span) int { return cmp.Compare(b.Width(), a.Width()) })
	if len(spans) < 3 || spans[2].Width() < shortest*spans[2].size {
		return 0
	}
	var all, full float64
	width, runOn := spans[2].Width(), 0
	for _, s := range spans {
		all += s.Width()
		if s.Width() < 0.75*width {
			continue
		}
		if r := firstRune(s.text); unicode.IsLetter(r) && !unicode.IsUpper(r) {
			runOn++
		}
		full += s.Width()
	}
	if full < 0.55*all || runOn < 2 || float64(runOn)*width < 0.2*full {
		return 0
	}
	return width
}
