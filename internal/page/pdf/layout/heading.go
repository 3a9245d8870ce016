package layout

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"pacfetch/internal/page/dom"
	"pacfetch/internal/page/passage"
	"pacfetch/internal/page/section"
	"pacfetch/internal/text"
)

const (
	// MaxLevel is the deepest level of a heading. It leaves one below for the page's own.
	MaxLevel        = 5
	maxHeadingLines = 3
)

// asHeading returns lines with those from start to end made into the heading h. Its title may be left to them.
func asHeading(lines []span, start, end int, h passage.Block) []span {
	words := text.OneLine(cellText(lines[start:end]))
	h.Kind, h.Level = passage.Heading, min(h.Level, MaxLevel)
	h.Title = cmp.Or(h.Title, text.Brief(passage.WithoutLinks(words), 150))
	heading := span{Box: row(lines[start:end]).box(), block: passage.One(h, strings.Repeat("#", h.Level)+" "+words)}
	return slices.Replace(lines, start, end, heading)
}

// withHeadings marks the headings among lines: those that p names, or else those that are tagged, or else large ones.
func (p Page) withHeadings(lines []span) []span {
	for _, h := range p.Headings {
		if start, end := findTitle(lines, h.Title); end > 0 {
			lines = asHeading(lines, start, end, h)
		}
	}
	if p.Outlined {
		return lines
	}
	tagged, body := slices.ContainsFunc(lines, func(s span) bool { return s.Level > 0 }), bodyFont(p.Words)
	for i := 0; i < len(lines); i++ {
		s, end := lines[i], i+1
		for end < len(lines) && lines[end].Style == s.Style && lines[end].Top-lines[end-1].Bottom < 0.6*s.size {
			end++
		}
		words := cellText(lines[i:end])
		isSentence := strings.ContainsRune(".,;。，；", lastRune(words))
		// The level follows from the size alone, so that it is the same on every page, whichever are read.
		if !tagged && s.Font > max(1.14*body, 10) && !isSentence && len(words) < 200 && !isFigure(words) {
			s.Level = max(int(math.Round(22-s.Font))/2, 1)
		}
		if s.Level > 0 && end-i <= maxHeadingLines && dom.Size(words) > 1 {
			lines = asHeading(lines, i, end, passage.Block{Level: s.Level})
		} else {
			i = end - 1
		}
	}
	return lines
}

// bodyFont returns the size that most of the letters in words do not exceed.
func bodyFont(words []Word) float64 {
	sizes := []float64{0}
	for _, w := range words {
		for range w.Text {
			sizes = append(sizes, w.Font)
		}
	}
	slices.Sort(sizes)
	return sizes[len(sizes)*2/3]
}

// findTitle returns the lines that say title, perhaps under another number or after a word such
// as "Appendix". Of several it takes the largest, since a running head may say the same. If there is none, end is 0.
func findTitle(lines []span, title string) (start, end int) {
	const maxPrefix = 12
	whole, best := section.Letters(title), math.Inf(-1)
	words := cmp.Or(strings.TrimLeft(whole, "0123456789"), whole)
	for i, first := range lines {
		said := ""
		for j := i; j < min(i+maxHeadingLines, len(lines)) && lines[j].text != "" && words != ""; j++ {
			if len(said)+len(lines[j].text) > 2*len(title)+maxPrefix {
				break
			}
			said += section.Letters(lines[j].text)
			score := first.Font - math.Abs(float64(len(said)-len(whole)))/100
			if strings.HasSuffix(said, words) && len(said) <= len(whole)+maxPrefix && score > best {
				start, end, best = i, j+1, score
			}
		}
	}
	return start, end
}
