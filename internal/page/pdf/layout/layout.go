// Package layout puts the words of a printed page in reading order, and finds
// its tables, from nothing but where the words and the ruled lines are.
//
// It takes out the tables that have a grid, divides the rest into columns, and
// looks in each column for tables without a grid. What remains keeps the order
// in which it was drawn wherever that runs down the page, because the program that
// drew a formula or a caption knew more than positions tell.
//
// Distances are in lines: the height of the text beside them.
package layout

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"unicode"

	"pacfetch/internal/page/passage"
)

// A page with more of these is a map or a chart, and keeps the order it was drawn in.
const (
	maxSpans = 10_000
	maxWords = 50_000
)

// A Box is a rectangle, in points. Top is less than Bottom.
type Box struct{ Left, Top, Right, Bottom float64 }

func (b Box) Width() float64  { return b.Right - b.Left }
func (b Box) Height() float64 { return b.Bottom - b.Top }

// Union returns the smallest box around b and c.
func (b Box) Union(c Box) Box {
	return Box{min(b.Left, c.Left), min(b.Top, c.Top), max(b.Right, c.Right), max(b.Bottom, c.Bottom)}
}

func (b Box) centre() float64 { return (b.Left + b.Right) / 2 }
func (b Box) middle() float64 { return (b.Top + b.Bottom) / 2 }

// level reports whether b and c stand on one line, even if one is raised or lowered.
func (b Box) level(c Box) bool {
	return min(b.Bottom, c.Bottom)-max(b.Top, c.Top) > 0.4*min(b.Height(), c.Height())
}

// A Word is text without spaces. Its box is as high as its font.
type Word struct {
	Box
	Style
	Text   string
	Space  string // between it and the word drawn before: nothing, spaces or a line break
	Broken bool   // it goes on in the next line, after a hyphen that Text has only if it is the word's own

	order int // in which it was drawn
}

// A Style is how a word is set.
type Style struct {
	Angle float64 // of its baseline, in degrees clockwise
	Font  float64 // its size, in points
	Level int     // of the heading that it is tagged as a part of, or 0
}

// A Page is what is printed on one.
type Page struct {
	Words []Word // in the order that they were drawn
	// These lie on top of the page. The Text of each is a value, an address or a remark.
	Fields, Links, Notes []Word

	Rules    []Box  // horizontal and vertical lines
	Pictures []Box  // images, and paths that slant
	Shapes   []Box  // other paths
	Figure   string // what to write for a figure

	// Outlined means that the file lists its headings. Headings are then those of this page, by Title and Level.
	Outlined bool
	Headings []passage.Block
}

// Text returns the page's lines, headings and tables in reading order, and then its notes. It uses p up.
func (p Page) Text() passage.Text {
	p.Words = withoutRepeats(p.Words)
	after := append(p.notes(), p.link()...)
	lines, asDrawn := p.read()
	return passage.Join(write(p.withFigures(p.withHeadings(lines)), asDrawn), passage.Join(after...))
}

// read returns the page's lines and tables, and the words that must keep the order in which they were drawn.
func (p Page) read() (lines []span, asDrawn []Word) {
	if len(p.Words) > maxWords || !runsLeftToRight(p.Words) {
		return nil, withFields(p.Words, p.Fields)
	}
	upright, aslant := p.turn()
	upright = withFields(upright, p.Fields)
	for i := range upright {
		upright[i].order = i
	}
	tables, rest := ruledTables(upright, p.Rules)
	spans := append(spansOf(rest), tables...)
	if len(spans) > maxSpans {
		return nil, append(upright, aslant...)
	}
	return linesOf(arrange(spans, 0)), aslant
}

// RunsLeft reports whether r is of a script that is written from right to left.
func RunsLeft(r rune) bool { return unicode.In(r, unicode.Arabic, unicode.Hebrew) }

// runsLeftToRight reports whether the page is not mainly Arabic, Hebrew or set in vertical lines.
func runsLeftToRight(words []Word) bool {
	others := 0
	for i, w := range words {
		if RunsLeft(firstRune(w.Text)) ||
			i > 0 && w.Space == "" && !words[i-1].Broken && w.Angle == 0 && w.middle() > words[i-1].Bottom {
			others++
		}
	}
	return others <= len(words)/4
}

// turn turns the page so that most of its text is upright, and sets apart the
// words that are then not, such as a watermark or a stamp in the margin.
func (p Page) turn() (upright, aslant []Word) {
	quarters := func(w Word) int {
		if q := math.Round(w.Angle / 90); math.Abs(w.Angle-90*q) <= 5 { // a scan is never quite straight
			return int(q) & 3
		}
		return -1
	}
	var sizes [4]int
	for _, w := range p.Words {
		if q := quarters(w); q >= 0 {
			sizes[q] += len(w.Text)
		}
	}
	most := slices.Index(sizes[:], slices.Max(sizes[:]))
	turn := func(b *Box) {
		for range most {
			*b = Box{b.Top, -b.Right, b.Bottom, -b.Left}
		}
	}
	upright = make([]Word, 0, len(p.Words))
	for _, w := range p.Words {
		// The sum is not finite if any of its terms is not.
		if sum := w.Left + w.Top + w.Right + w.Bottom; quarters(w) != most || math.IsNaN(sum) || math.IsInf(sum, 0) {
			aslant = append(aslant, w)
			continue
		}
		turn(&w.Box)
		upright = append(upright, w)
	}
	for i := range p.Fields {
		turn(&p.Fields[i].Box)
	}
	for _, boxes := range [][]Box{p.Rules, p.Pictures, p.Shapes} {
		for i := range boxes {
			turn(&boxes[i])
		}
	}
	return upright, aslant
}

// arrange returns spans in reading order.
func arrange(spans []span, depth int) []span {
	const maxDepth = 10
	rows := rowsOf(spans)
	if depth < maxDepth {
		if g, ok := findGutter(rows); ok {
			left, right := g.sides(rows[g.start:g.end])
			var all []span
			for _, part := range [...][]span{flatten(rows[:g.start]), left, right, flatten(rows[g.end:])} {
				all = append(all, arrange(part, depth+1)...)
			}
			return all
		}
	}
	var all []span
	done := 0
	for i := 0; i < len(rows); i++ {
		if table, start, end := alignedTable(rows[done:], i-done); end > 0 {
			all = append(append(all, downwards(rows[done:done+start])...), table)
			done += end
			i = done - 1
		}
	}
	return append(all, downwards(rows[done:])...)
}

// downwards orders rows that have no columns. Spans that were drawn one after
// another, each beside or just below the last, stay together as a run.
func downwards(rows []row) []span {
	type placed struct {
		span
		row int
	}
	var drawn []placed
	for i, r := range rows {
		for _, s := range r {
			drawn = append(drawn, placed{s, i})
		}
	}
	slices.SortStableFunc(drawn, func(a, b placed) int { return a.first - b.first })
	descent := 0 // negative if the page was drawn from the bottom up
	for i := 1; i < len(drawn); i++ {
		descent += cmp.Compare(drawn[i].row, drawn[i-1].row)
	}
	follows := func(a, b placed) bool {
		switch {
		case a.table || b.table:
			return false
		case b.row == a.row:
			return b.Left >= a.Left
		case b.first-a.last == 1 && descent >= 0 && isFormulaStep(a.span, b.span):
			return true
		case b.row < a.row:
			return false
		case b.first-a.last == 1 && b.Top-a.Bottom < a.size/2:
			return true
		}
		for _, r := range rows[a.row+1 : b.row] {
			for _, s := range r {
				if s.Top > a.Bottom-a.size/3 && s.Bottom < b.Top+a.size/3 && s.Left < max(a.Right, b.Right) &&
					s.Right > min(a.Left, b.Left) {
					return false
				}
			}
		}
		return true
	}
	var runs [][]placed
	for start, i := 0, 1; i <= len(drawn); i++ {
		if i == len(drawn) || !follows(drawn[i-1], drawn[i]) {
			runs, start = append(runs, drawn[start:i]), i
		}
	}
	slices.SortStableFunc(runs, func(a, b []placed) int {
		return cmp.Or(a[0].row-b[0].row, cmp.Compare(a[0].Left, b[0].Left))
	})
	spans := make([]span, 0, len(drawn))
	for _, run := range runs {
		for _, p := range run {
			spans = append(spans, p.span)
		}
	}
	return spans
}

// isFormulaStep reports whether b is just above or below the end of a, as a
// formula goes up and down on its way to the right.
func isFormulaStep(a, b span) bool {
	size := max(a.size, b.size)
	return b.Left > max(a.Left+size/4, a.Right-3*size) && max(a.Top-b.Bottom, b.Top-a.Bottom) < size
}

// linesOf joins the spans that follow each other on one line, and the two lines that a word is broken between.
func linesOf(spans []span) (lines []span) {
	for i, s := range spans {
		last := spans[max(i-1, 0)]
		switch {
		case i == 0 || s.table || last.table:
		case last.broken && (s.Left < last.Right && s.Top > last.Top || s.first == last.last+1):
			lines[len(lines)-1].extend(s, "")
			continue
		case last.broken:
			lines[len(lines)-1].text += "-"
		case last.level(s.Box) && s.Left >= last.Left:
			lines[len(lines)-1].extend(s, " ")
			continue
		}
		lines = append(lines, s)
	}
	return lines
}

// write returns lines, and then the words that keep the order in which they were drawn.
func write(lines []span, asDrawn []Word) passage.Text {
	var parts []passage.Text
	var prose strings.Builder
	endProse := func() {
		parts = append(parts, passage.One(passage.Block{}, strings.TrimSpace(prose.String())))
		prose.Reset()
	}
	for _, s := range lines {
		if s.block.Content != "" {
			endProse()
			parts = append(parts, s.block)
		}
		prose.WriteString("\n" + s.text)
	}
	for i, w := range asDrawn {
		if i == 0 {
			w.Space = "\n"
		}
		prose.WriteString(w.Space + w.Text)
	}
	endProse()
	return passage.Join(parts...)
}
