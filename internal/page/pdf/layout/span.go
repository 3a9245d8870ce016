package layout

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"pacfetch/internal/page/dom"
	"pacfetch/internal/page/passage"
)

// wideGap is more than a space between words, and less than the narrowest usual
// gap between columns, which is LaTeX's.
const wideGap = 0.7

// A span is words on one line with no wide gap between them, or a finished table.
type span struct {
	Box         // as high as its main text, without what is raised or lowered
	Style       // of its main text
	text        string
	size        float64 // the height of a line
	first, last int     // the order of its words at either end
	pitch       float64 // the width of its letters; 0 if it has too few to tell, and -1 if they differ
	broken      bool
	table       bool
	block       passage.Text // a table, a heading or a figure as it is written; it then has no text
}

// extend adds next, after gap, to the end of s. The longer of the two gives the style.
func (s *span) extend(next span, gap string) {
	if len(next.text) > len(s.text) {
		s.Style = next.Style
	}
	s.text += gap + next.text
	s.Right, s.last, s.broken = max(s.Right, next.Right), next.last, next.broken
}

// spansOf joins words that were drawn one after another.
func spansOf(words []Word) []span {
	var spans []span
	for len(words) > 0 {
		main, box, n := words[0], words[0].Box, 1
		for ; n < len(words); n++ {
			w, size := words[n], max(main.Height(), words[n].Height())
			if words[n-1].Broken || !w.level(main.Box) || w.Left-box.Right > wideGap*size || w.Right < words[n-1].Left {
				break
			}
			box = box.Union(w.Box)
			if w.Width() > main.Width() {
				main = w
			}
		}
		box.Top, box.Bottom = main.Top, main.Bottom
		spans = append(spans, span{
			Box: box, Style: main.Style, text: lineText(words[:n]), size: max(main.Height(), 1),
			first: words[0].order, last: words[n-1].order, pitch: pitchOf(words[:n]), broken: words[n-1].Broken,
		})
		words = words[n:]
	}
	return spans
}

// lineText joins words that stand on one line. PDFium takes a step to or from an exponent for a line break.
func lineText(words []Word) string {
	var b strings.Builder
	for i, w := range words {
		switch {
		case i == 0:
		case isExponent(words[i-1], w):
			b.WriteByte('^')
		case !strings.Contains(w.Space, "\n"):
			b.WriteString(w.Space)
		case !strings.ContainsRune(",.;:)]，。；：、）", firstRune(w.Text)):
			b.WriteByte(' ')
		}
		b.WriteString(w.Text)
	}
	return b.String()
}

// isExponent reports whether w is a number raised against the word before, which
// would otherwise make 10 to the 6th read as 106.
func isExponent(before, w Word) bool {
	r, size := firstRune(w.Text), before.Height()
	return (unicode.IsDigit(r) || r == '-' || r == '−') && w.Left-before.Right < size/6 &&
		w.Height() < 0.85*size && w.Bottom < before.Bottom-size/4
}

// pitchOf returns the width of the letters in words, as a span holds it.
func pitchOf(words []Word) (pitch float64) {
	for _, w := range words {
		if strings.ContainsFunc(w.Text, dom.IsIdeograph) { // their fonts' Latin letters have one width too
			return -1
		}
		if len(w.Text) < 3 || !strings.ContainsFunc(w.Text, unicode.IsLetter) {
			continue
		}
		own := w.Width() / float64(utf8.RuneCountInString(w.Text))
		pitch = cmp.Or(pitch, own)
		if math.Abs(own-pitch) > 0.03*pitch {
			return -1
		}
	}
	return pitch
}

// A row is the spans on one line across a region, from left to right.
type row []span

// rowsOf sorts spans into rows, from the top. Spans that touch become one,
// whenever they were drawn.
func rowsOf(spans []span) []row {
	line := func(s span) float64 { return s.Top + s.size/2 }
	spans = slices.Clone(spans)
	slices.SortStableFunc(spans, func(a, b span) int { return cmp.Compare(line(a), line(b)) })
	var rows []row
	for len(spans) > 0 {
		n := 1
		for n < len(spans) && line(spans[n])-line(spans[0]) < 0.4*min(spans[0].size, spans[n].size) {
			n++
		}
		slices.SortStableFunc(spans[:n], func(a, b span) int { return cmp.Compare(a.Left, b.Left) })
		r := row(spans[:1:n])
		for _, s := range spans[1:n] {
			last := &r[len(r)-1]
			gap := (s.Left - last.Right) / min(s.size, last.size)
			detour := 1 < s.first-last.last && s.first-last.last < 12 // through a fraction or the limits of a sum
			if gap > wideGap || gap < -0.2 || detour || s.table || last.table || last.broken {
				r = append(r, s)
				continue
			}
			if gap > 0.12 {
				last.text += " "
			}
			last.extend(s, "")
		}
		rows, spans = append(rows, r), spans[n:]
	}
	return rows
}

func flatten(rows []row) []span { return slices.Concat(rows...) }

func (r row) box() Box {
	box := r[0].Box
	for _, s := range r[1:] {
		box = box.Union(s.Box)
	}
	return box
}

// gapAbove returns the distance, in lines, from the row before to the row at i.
func gapAbove(rows []row, i int) float64 {
	return (rows[i].box().Top - rows[i-1].box().Bottom) / min(rows[i][0].size, rows[i-1][0].size)
}

func firstRune(s string) rune {
	r, _ := utf8.DecodeRuneInString(s)
	return r
}

func lastRune(s string) rune {
	r, _ := utf8.DecodeLastRuneInString(s)
	return r
}
