package layout

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"pacfetch/internal/page/dom"
	"pacfetch/internal/text"
)

// isTabular reports whether rows whose gaps line up are a table, and not a list, a
// table of contents, program code, a formula or a diagram, which all read better as lines.
func isTabular(rows []row, bands []band) bool {
	const maxContentsColumns = 4 // a number, a title, dots and a page
	if len(bands) < 2 {
		return false
	}
	var full, lone, crowded, listed, signs int
	columns := make([][]span, len(bands))
	for j, r := range rows {
		first, last := r[0], r[len(r)-1]
		centred := j > 0 && gapAbove(rows, j) < overlapping || j+1 < len(rows) && gapAbove(rows, j+1) < overlapping
		if bandOf(bands, first) < bandOf(bands, last) || centred && bandOf(bands, first) == 0 {
			full++
			if len(r) == 2 && (isMarker(first.text) || isBracketed(last.text)) {
				listed++
			}
		} else if bandOf(bands, first) == 0 {
			lone++
		}
		for i, s := range r {
			if len(bands) <= maxContentsColumns && text.ContainsAny(s.text, ".....", ". . . .", "………") {
				return false
			}
			at := bandOf(bands, s)
			if i == 0 || bandOf(bands, r[i-1]) != at {
				columns[at] = append(columns[at], s)
			} else if utf8.RuneCountInString(s.text) > 1 || !dom.IsIdeograph(firstRune(s.text)) {
				crowded++
			}
			if !strings.ContainsFunc(s.text, unicode.IsDigit) && dom.Size(s.text) < 2 {
				signs++
			}
		}
	}
	cells := flatten(rows)
	switch {
	case full < 3, len(cells)*5 < 2*full*len(bands), crowded*4 > full, isCode(rows):
		return false
	case listed*2 > full, len(bands) == 2 && lone*3 > full:
		return false
	case slices.ContainsFunc(columns[1:], func(column []span) bool { return !isAligned(column, rows[0][0].Bottom) }):
		return false
	}
	// A table of ticks has a header of words.
	return signs*3 < len(cells) || len(rows[0]) >= len(bands)-1 && dom.Size(cellText(rows[0])) > 3*len(rows[0])
}

// isAligned reports whether most of a column's cells share their left edge, their
// right edge or their centre. Its heading, which is above headerEnd, need not.
func isAligned(column []span, headerEnd float64) bool {
	if len(column) > 0 && column[0].middle() < headerEnd {
		column = column[1:]
	} else if len(column) == 1 {
		return false
	}
	// Figures may be aligned by their points, and a sign may stand for a missing one.
	isWords := func(s span) bool { return !isFigure(s.text) && dom.Size(s.text) > 0 }
	if !slices.ContainsFunc(column, isWords) {
		return true
	}
	for _, edge := range [...]func(Box) float64{func(b Box) float64 { return b.Left },
		func(b Box) float64 { return b.Right }, Box.centre} {
		edges := make([]float64, len(column))
		for i, s := range column {
			edges[i] = edge(s.Box)
		}
		slices.Sort(edges)
		for i, most := 0, (2*len(edges)+2)/3; i+most <= len(edges); i++ {
			if edges[i+most-1]-edges[i] < column[0].size/4 {
				return true
			}
		}
	}
	return false
}

// isCode reports whether rows are in a typewriter's font and have few figures, or end as statements and tags do.
func isCode(rows []row) bool {
	var typed, proportional, statements, figures int
	pitch := 0.0
	for _, r := range rows {
		if strings.ContainsRune(";{}>", lastRune(r[len(r)-1].text)) {
			statements++
		}
		for _, s := range r {
			if isFigure(s.text) {
				figures++
			}
			if pitch == 0 && s.pitch > 0 {
				pitch = s.pitch
			}
			if s.pitch > 0.97*pitch && s.pitch < 1.03*pitch {
				typed++
			} else if s.pitch != 0 {
				proportional++
			}
		}
	}
	return statements*3 > len(rows) || typed >= 4 && typed > 4*proportional && 3*figures < 2*typed
}

// isMarker reports whether s is a bullet, or a label such as "2.1", "a)" or "[12]".
func isMarker(s string) bool {
	bare := strings.TrimRight(s, ")）.、")
	return dom.Size(s) == 0 || isBracketed(s) || bare != s && len(bare) <= 3 ||
		len(s) <= 8 && strings.Trim(s, "0123456789.") == "" && strings.Contains(s, ".")
}

func isBracketed(s string) bool {
	return strings.ContainsRune("([（", firstRune(s)) && strings.ContainsRune(")]）", lastRune(s))
}
