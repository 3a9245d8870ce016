package layout

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"pacfetch/internal/page/dom"
)

const (
	slack    = 3 // points by which lines may miss each other, and still meet
	maxRules = 1000
	maxCells = 20_000
)

// A rule is a line at one height from left to right, or the reverse.
type rule struct{ at, from, to float64 }

func (r rule) covers(v float64) bool { return r.from-slack <= v && v <= r.to+slack }

// A grid is rules that meet.
type grid struct {
	across, down []rule
	xs, ys       []float64 // the edges of its columns and rows
}

// ruledTables returns the tables that have a grid, and the words outside them.
func ruledTables(words []Word, rules []Box) (tables []span, rest []Word) {
	for _, g := range gridsOf(rules) {
		var inside, outside []Word
		for _, w := range words {
			if _, _, ok := g.cellOf(w); ok {
				inside = append(inside, w)
			} else {
				outside = append(outside, w)
			}
		}
		if cells := g.cells(inside); cells != nil {
			box := Box{g.xs[0], g.ys[0], g.xs[len(g.xs)-1], g.ys[len(g.ys)-1]}
			tables, words = append(tables, tableSpan(cells, box, max(inside[0].Height(), 1), inside[0].order)), outside
		}
	}
	return tables, words
}

func gridsOf(boxes []Box) []grid {
	var across, down []rule
	for _, b := range boxes {
		if b.Width() > b.Height() {
			across = append(across, rule{b.middle(), b.Left, b.Right})
		} else {
			down = append(down, rule{b.centre(), b.Top, b.Bottom})
		}
	}
	across, down = joined(across), joined(down)
	if len(across)+len(down) > maxRules {
		return nil
	}
	// meeting moves the rules that cross r from the pool to found.
	meeting := func(r rule, pool, found *[]rule) {
		*pool = slices.DeleteFunc(*pool, func(other rule) bool {
			meets := r.covers(other.at) && other.covers(r.at)
			if meets {
				*found = append(*found, other)
			}
			return meets
		})
	}
	var grids []grid
	for len(across) > 0 {
		g := grid{across: []rule{across[0]}}
		across = across[1:]
		for i, j := 0, 0; i < len(g.across); i++ {
			for meeting(g.across[i], &down, &g.down); j < len(g.down); j++ {
				meeting(g.down[j], &across, &g.across)
			}
		}
		g.xs, g.ys = edges(g.down, g.across), edges(g.across, g.down)
		if len(g.xs) > 2 && len(g.ys) > 2 && len(g.xs)*len(g.ys) <= maxCells && g.isCrossed() {
			grids = append(grids, g)
		}
	}
	return grids
}

// isCrossed reports whether two rules run right across g, as they do not among the boxes and arrows of a diagram.
func (g grid) isCrossed() bool {
	crosses := func(r rule) bool { return r.covers(g.xs[0]) && r.covers(g.xs[len(g.xs)-1]) }
	i := slices.IndexFunc(g.across, crosses)
	return i >= 0 && slices.ContainsFunc(g.across[i+1:], crosses)
}

// joined makes one rule of those that continue each other, since a border is often drawn cell by cell.
func joined(rules []rule) []rule {
	slices.SortFunc(rules, func(a, b rule) int { return cmp.Compare(a.at, b.at) })
	for i := 1; i < len(rules); i++ {
		if rules[i].at-rules[i-1].at < slack {
			rules[i].at = rules[i-1].at
		}
	}
	slices.SortFunc(rules, func(a, b rule) int { return cmp.Or(cmp.Compare(a.at, b.at), cmp.Compare(a.from, b.from)) })
	var all []rule
	for _, r := range rules {
		if n := len(all) - 1; n >= 0 && all[n].at == r.at && all[n].covers(r.from) {
			all[n].to = max(all[n].to, r.to)
		} else {
			all = append(all, r)
		}
	}
	return all
}

// edges returns where rules are, and where the crossing ones end beyond them, as in a table with open sides.
func edges(rules, crossing []rule) []float64 {
	if len(rules) == 0 || len(crossing) == 0 {
		return nil
	}
	var all []float64
	for _, r := range rules {
		all = append(all, r.at)
	}
	slices.Sort(all)
	all = slices.Compact(all)
	from, to := crossing[0].from, crossing[0].to
	for _, r := range crossing {
		from, to = min(from, r.from), max(to, r.to)
	}
	if from < all[0]-2*slack {
		all = slices.Insert(all, 0, from)
	}
	if to > all[len(all)-1]+2*slack {
		all = append(all, to)
	}
	return all
}

func (g grid) cellOf(w Word) (r, c int, ok bool) {
	r, _ = slices.BinarySearch(g.ys, w.middle())
	c, _ = slices.BinarySearch(g.xs, w.centre())
	return r - 1, c - 1, 0 < r && r < len(g.ys) && 0 < c && c < len(g.xs)
}

func divided(rules []rule, at, from, to float64) bool {
	return slices.ContainsFunc(rules, func(r rule) bool {
		return r.at == at && r.from < (from+to)/2 && (from+to)/2 < r.to
	})
}

// withUnruledColumns returns g.xs and the gaps within its columns, where what one holds is a table of its own.
func (g grid) withUnruledColumns(words []Word) []float64 {
	columns, xs := make([][]Word, len(g.xs)), slices.Clone(g.xs)
	for _, w := range words {
		_, c, _ := g.cellOf(w)
		columns[c] = append(columns[c], w)
	}
	for _, column := range columns {
		var bands []band
		var split []row
		lines := rowsOf(spansOf(column))
		// From the bottom, since a heading may reach over several.
		for _, line := range slices.Backward(lines) {
			isSpread := len(line[0].text) == len("名") && dom.IsIdeograph(firstRune(line[0].text))
			if wider, ok := widened(bands, line); ok && len(line) > 1 && !isSpread {
				bands, split = wider, slices.Insert(split, 0, line)
			}
		}
		if len(split)*2 > len(lines) && isTabular(split, bands) {
			for i, b := range bands[1:] {
				xs = append(xs, (bands[i].right+b.left)/2)
			}
		}
	}
	slices.Sort(xs)
	return xs
}

// starts returns for each cell, counted row by row, how many more spans start in it than come in from its left.
func (g grid) starts(words []Word) map[int]int {
	width := len(g.xs) - 1
	votes := map[int]int{}
	for _, s := range spansOf(words) {
		r, from, _ := g.cellOf(Word{Box: Box{s.Left, s.Top, s.Left + slack, s.Bottom}})
		votes[r*width+max(from, 0)]++
		for c := from + 1; c < width && g.xs[c] < s.Right-slack; c++ {
			votes[r*width+c]--
		}
	}
	return votes
}

// cells returns the text in the grid by row and column, or nil if the grid is a chart, a diagram or a frame.
func (g grid) cells(words []Word) [][]string {
	if len(words) < 4 {
		return nil
	}
	g.xs = g.withUnruledColumns(words)
	height, width := len(g.ys)-1, len(g.xs)-1
	starts := g.starts(words)
	owner := make([]int, height*width) // the first cell of those that no rule divides
	boxes := 0
	for i := range owner {
		r, c := i/width, i%width
		// A gap parts cells as a rule does. But a heading that stands alone may be centred over several columns.
		parted := starts[i] > 0 && (r > 0 || starts[i-1] > 0)
		switch {
		case c > 0 && !parted && !divided(g.down, g.xs[c], g.ys[r], g.ys[r+1]):
			owner[i] = owner[i-1]
		case r > 0 && !divided(g.across, g.ys[r], g.xs[c], g.xs[c+1]):
			owner[i] = owner[i-width]
		default:
			owner[i] = i
			boxes++
		}
	}
	held := map[int][]Word{}
	for _, w := range words {
		r, c, _ := g.cellOf(w)
		held[owner[r*width+c]] = append(held[owner[r*width+c]], w)
	}
	if len(held) < 4 || len(held)*4 < boxes || boxes*5 < len(owner) {
		return nil
	}
	var cells [][]string
	texts, full := map[int]string{}, 0
	for r := range height {
		lines := make([][]row, width)
		for c := range width {
			lines[c] = rowsOf(spansOf(held[r*width+c]))
		}
		if split := unruledRows(lines, height <= 3 && r > 0); split != nil {
			cells, full = append(cells, split...), full+len(split)
			continue
		}
		line, own := make([]string, width), 0
		for c := range width {
			const maxLines, maxRepeated = 40, 80
			i := r*width + c
			if len(lines[c]) > maxLines {
				return nil
			}
			texts[i] = cellText(flatten(lines[c]))
			if texts[i] != "" {
				own++
			}
			// A short cell that spans rows is repeated, so that each row can be read alone.
			if owner[i] == i || owner[i]%width == c && len(texts[owner[i]]) <= maxRepeated {
				line[c] = texts[owner[i]]
			}
		}
		if own > 0 {
			cells = append(cells, line)
		}
		if own > 1 {
			full++
		}
	}
	if full < 2 {
		return nil
	}
	// Markdown has one row of headings, so a group's name joins those of its columns, if it is short enough to repeat.
	const maxGroupName = 24
	top := owner[:width]
	if len(cells) < 3 || owner[width] != 0 || texts[0] != cells[1][0] || len(slices.Compact(slices.Clone(top))) == width {
		return cells
	}
	header := slices.Clone(cells[1])
	for c, group := range top {
		switch {
		case owner[width+c] == group:
		case len(texts[group]) > maxGroupName:
			return cells
		default:
			header[c] = strings.TrimSpace(texts[group] + " " + header[c])
		}
	}
	cells[1] = header
	return cells[1:]
}

// unruledRows returns the rows within one row of a grid, if its cells' lines are
// rows with no rules between them and not wrapped text. That takes a column of
// figures, or else the body of a table whose only rules are around its header.
func unruledRows(cells [][]row, isBody bool) [][]string {
	var heights []float64
	size, figures, prose, lists := 0.0, false, false, 0
	for _, lines := range cells {
		spans := flatten(lines)
		for _, line := range lines {
			heights, size = append(heights, line[0].middle()), line[0].size
		}
		figures = figures || len(lines) > 1 && !slices.ContainsFunc(spans, func(s span) bool { return !isFigure(s.text) })
		if proseWidth(spans) > 0 {
			prose = true
		} else if len(lines) > 3 {
			lists++
		}
	}
	slices.Sort(heights)
	heights = slices.CompactFunc(heights, func(a, b float64) bool { return max(a-b, b-a) < size/3 })
	if len(heights) < 2 || !figures && (!isBody || prose && lists < 2) {
		return nil
	}
	lines := make([][]string, len(heights))
	for i := range lines {
		lines[i] = make([]string, len(cells))
	}
	for c := range cells {
		for _, line := range cells[c] {
			i, found := slices.BinarySearch(heights, line[0].middle())
			if !found {
				i--
			}
			lines[i][c] = strings.TrimSpace(lines[i][c] + " " + cellText(line))
		}
	}
	var rows [][]string
	// Figures that start under a line of their own are in groups, whose names are no ends of wrapped cells.
	grouped := figures && filled(lines[0]) == 1 && lines[0][0] != ""
	for _, line := range lines {
		if filled(line) > 1 || rows == nil || grouped && !unicode.IsLower(firstRune(line[0])) {
			rows = append(rows, line)
			continue
		}
		for c, text := range line {
			rows[len(rows)-1][c] = strings.TrimSpace(rows[len(rows)-1][c] + " " + text)
		}
	}
	if filled(rows[0]) < 2 && !grouped || len(rows) < 4 && (!figures || len(rows) < len(lines)) {
		return nil
	}
	return rows
}
