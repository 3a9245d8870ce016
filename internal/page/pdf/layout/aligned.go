package layout

import (
	"math"
	"slices"
	"unicode"

	"pacfetch/internal/page/dom"
)

// A band is the stretch across the page that a column of a table takes.
type band struct{ left, right float64 }

func (b band) holds(s span) bool { return s.Left < b.right && s.Right > b.left }

// widened returns bands with r in them, unless a span of r would join two of them.
func widened(bands []band, r row) ([]band, bool) {
	bands = slices.Clone(bands)
	for _, s := range r {
		i := slices.IndexFunc(bands, func(b band) bool { return b.right > s.Left })
		switch {
		case s.table:
			return nil, false
		case i < 0:
			bands = append(bands, band{s.Left, s.Right})
		case !bands[i].holds(s):
			bands = slices.Insert(bands, i, band{s.Left, s.Right})
		case i+1 < len(bands) && isSpread(bands[i], bands[i+1], s):
			bands = slices.Replace(bands, i, i+2, band{s.Left, s.Right})
		case i+1 < len(bands) && bands[i+1].left < s.Right+s.size/3:
			return nil, false
		default:
			bands[i] = band{min(bands[i].left, s.Left), max(bands[i].right, s.Right)}
		}
	}
	return bands, true
}

// isSubheading reports whether r is one span that reaches over several of bands, but not the first.
func isSubheading(bands []band, r row) bool {
	i := bandOf(bands, r[0])
	return len(r) == 1 && !r[0].table && i > 0 && i+1 < len(bands) && bands[i+1].holds(r[0])
}

// isSpread reports whether a and b are the two characters of Chinese names, spread to the width of s.
func isSpread(a, b band, s span) bool {
	return dom.IsIdeograph(firstRune(s.text)) && max(a.right-a.left, b.right-b.left) < 1.1*s.size &&
		math.Abs(s.Left-a.left)+math.Abs(s.Right-b.right) < s.size/3
}

// Gaps between lines. Lines overlap where a cell is centred beside a taller one.
const (
	overlapping = -0.3
	padding     = 0.2 // by which rows are further apart than the lines of a cell, if they are
)

// alignedTable returns the table without a grid that the row at seed belongs to,
// and the rows that it takes. If there is none, end is 0.
func alignedTable(rows []row, seed int) (table span, start, end int) {
	const maxColumns = 60
	if len(rows[seed]) < 2 || len(rows[seed]) > maxColumns {
		return span{}, 0, 0
	}
	bands, end := reach(rows, seed)
	// What follows a wider gap may only happen to fit, as a footnote or the next table does.
	for len(bands) > maxColumns || !isTabular(rows[seed:end], bands) {
		cut := end - 1
		for cut > seed+2 && gapAbove(rows, cut) < max(gapAbove(rows, cut-1), 0)+padding {
			cut--
		}
		if cut <= seed+2 {
			return span{}, 0, 0
		}
		bands, end = reach(rows[:cut], seed)
	}
	// A header may be wrapped, or its cells may reach over several columns.
	for start = seed; start > 0 && start > seed-3; start-- {
		above, gap := rows[start-1], gapAbove(rows, start)
		if gap > overlapping && (start < seed || len(above) == 1 || gap > 1) ||
			slices.ContainsFunc(above, func(s span) bool { return s.table || bands[0].holds(s) && bands[1].holds(s) }) {
			break
		}
	}
	all, cells := row(flatten(rows[start:end])), alignedCells(rows[start:end], bands)
	if len(slices.DeleteFunc(slices.Clone(cells), func(r []string) bool { return filled(r) < 2 })) < 3 {
		return span{}, 0, 0
	}
	return tableSpan(cells, all.box(), all[0].size, all[0].first), start, end
}

// reach returns how far down from seed the rows keep the same gaps, and the columns between those.
func reach(rows []row, seed int) (bands []band, end int) {
	const maxGap, maxLone = 2.0, 8 // lines with one cell, between fuller ones
	bands, ok := widened(nil, rows[seed])
	end = seed + 1
	widest := 0.0
	for i, trial := end, bands; ok && i < len(rows) && i-end < maxLone; i++ {
		gap := gapAbove(rows, i)
		if gap > maxGap || len(rows[i]) == 1 && gap > 1 && i > end {
			break
		}
		if isSubheading(trial, rows[i]) {
			continue
		}
		trial, ok = widened(trial, rows[i])
		if !ok {
			break
		}
		wraps := i == end && len(trial) == len(bands) && gap < 0.5 && (gap < widest-padding || !trial[0].holds(rows[i][0]))
		widest = max(widest, gap)
		if len(rows[i]) > 1 || wraps || gap < overlapping {
			bands, end = trial, i+1
		}
	}
	return bands, end
}

// alignedCells returns the text of rows by band, with the lines of a wrapped cell joined.
func alignedCells(rows []row, bands []band) [][]string {
	gaps, closest := make([]float64, len(rows)), math.Inf(1)
	for i := 1; i < len(rows); i++ {
		gaps[i] = gapAbove(rows, i)
		closest = min(closest, max(gaps[i], 0))
	}
	apart := 0
	for _, gap := range gaps {
		if gap > closest+padding {
			apart++
		}
	}
	padded := apart >= 2 && apart*8 >= len(rows)
	continues := func(cells [][]span, r row, gap float64) bool {
		opens := bands[0].holds(r[0])
		switch {
		case gap > closest+padding, slices.ContainsFunc(r, func(s span) bool {
			above := cells[bandOf(bands, s)]
			return isFigure(s.text) && len(above) > 0 && isFigure(above[0].text)
		}):
			return false
		case gap < overlapping:
			return true
		case padded:
			return !opens || len(r) < len(bands) || len(cells[0]) == 0 ||
				unicode.IsLower(firstRune(r[0].text)) && unicode.IsUpper(firstRune(cells[0][0].text))
		}
		return !opens && (len(r) == 1 && !isFigure(r[0].text) ||
			unicode.IsLower(firstRune(r[0].text)) && len(r) < len(bands)-1)
	}
	var grid [][][]span
	for i, r := range rows {
		if i == 0 || isSubheading(bands, r) || isSubheading(bands, rows[i-1]) || !continues(grid[len(grid)-1], r, gaps[i]) {
			grid = append(grid, make([][]span, len(bands)))
		}
		for _, s := range r {
			cell := &grid[len(grid)-1][bandOf(bands, s)]
			*cell = append(*cell, s)
		}
	}
	cells := make([][]string, len(grid))
	for i, r := range grid {
		for _, spans := range r {
			cells[i] = append(cells[i], cellText(spans))
		}
	}
	return cells
}

// bandOf returns the index of the first band that s reaches, or of the last if it reaches none.
func bandOf(bands []band, s span) int {
	for i, b := range bands {
		if b.right > s.Left {
			return i
		}
	}
	return len(bands) - 1
}
