package pdf

import (
	"math"
	"strings"
	"unicode"
	"unicode/utf16"

	"github.com/klippa-app/go-pdfium/references"
	"github.com/klippa-app/go-pdfium/requests"

	"pacfetch/internal/page/passage"
	"pacfetch/internal/page/pdf/layout"
)

// A textPage is a page's characters, in the order that they are drawn, with the
// spaces and line breaks that PDFium infers. It keeps its first error.
type textPage struct {
	document
	ref   references.FPDF_TEXTPAGE
	chars []rune
	err   error
}

func (d document) text(number int) (passage.Text, error) {
	loaded, err := d.reader.FPDFText_LoadPage(&requests.FPDFText_LoadPage{Page: d.page(number)})
	if err != nil {
		return passage.Text{}, err
	}
	p := &textPage{document: d, ref: loaded.TextPage}
	// Closing only frees memory.
	defer func() { _, _ = d.reader.FPDFText_ClosePage(&requests.FPDFText_ClosePage{TextPage: p.ref}) }()
	p.readChars()
	if len(p.chars) == 0 {
		return passage.Text{}, p.err
	}
	page := layout.Page{Words: p.words()}
	if p.err != nil {
		return passage.Text{}, p.err
	}
	page.Rules = d.rules(number)
	return page.Text(), nil
}

func (p *textPage) readChars() {
	count, err := p.reader.FPDFText_CountChars(&requests.FPDFText_CountChars{TextPage: p.ref})
	if p.err = err; err != nil || count.Count <= 0 {
		return
	}
	for i := range count.Count {
		c, err := p.reader.FPDFText_GetUnicode(&requests.FPDFText_GetUnicode{TextPage: p.ref, Index: i})
		if p.err = err; err != nil {
			return
		}
		p.chars = append(p.chars, rune(c.Unicode))
	}
}

// isHyphen reports whether r is PDFium's mark for a word that goes on in the next line.
func isHyphen(r rune) bool { return r == 2 || r == 0xfffe }

func (p *textPage) words() []layout.Word {
	var (
		words []layout.Word
		angle float64
	)
	for i := 0; i < len(p.chars) && p.err == nil; {
		start := i
		for i < len(p.chars) && unicode.IsSpace(p.chars[i]) {
			i++
		}
		space := strings.ReplaceAll(string(p.chars[start:i]), "\r\n", "\n")
		for start = i; i < len(p.chars) && !unicode.IsSpace(p.chars[i]) && (i == start || !isHyphen(p.chars[i-1])); {
			i++
		}
		if start == i {
			break
		}
		// Punctuation would hide an exponent at the end of a word.
		if i-start > 2 && strings.ContainsRune(",.;)", p.chars[i-1]) && unicode.IsDigit(p.chars[i-2]) {
			i--
		}
		if len(words) == 0 || strings.Contains(space, "\n") || angle != 0 {
			angle = p.angle(start)
		}
		first := len(words)
		words = p.appendWord(words, start, i, angle)
		words[first].Space = space
	}
	return words
}

// appendWord appends the characters from start to end. Each call into PDFium
// is costly, so it asks only where the ends are, unless they show that it is not one word.
func (p *textPage) appendWord(words []layout.Word, start, end int, angle float64) []layout.Word {
	first := p.box(start)
	last := first
	if end-start > 1 {
		last = p.box(end - 1)
	}
	box, size := first.Union(last), max(first.Height(), first.Width())
	apart := box.Width() > 1.1*size*float64(end-start) || box.Height() > 1.8*size
	raised := last.Bottom < first.Bottom-size/4
	if end-start > 1 && angle == 0 && p.err == nil && (apart || raised) {
		if middle := (start + end) / 2; !utf16.IsSurrogate(p.chars[middle]) {
			return p.appendWord(p.appendWord(words, start, middle, angle), middle, end, angle)
		}
	}
	var text strings.Builder
	for i := start; i < end; i++ {
		r := p.chars[i]
		if utf16.IsSurrogate(r) && i+1 < end {
			r, i = utf16.DecodeRune(r, p.chars[i+1]), i+1
		}
		if r != 0 && !isHyphen(r) {
			text.WriteRune(r)
		}
	}
	return append(words, layout.Word{Box: box, Text: text.String(), Broken: isHyphen(p.chars[end-1]), Angle: angle})
}

func (p *textPage) box(i int) layout.Box {
	r, err := p.reader.FPDFText_GetLooseCharBox(&requests.FPDFText_GetLooseCharBox{TextPage: p.ref, Index: i})
	if err != nil {
		p.err = err
		return layout.Box{}
	}
	return between(point{float64(r.Rect.Left), float64(r.Rect.Top)}, point{float64(r.Rect.Right), float64(r.Rect.Bottom)})
}

// angle returns the direction of the text at i in whole degrees, clockwise.
func (p *textPage) angle(i int) float64 {
	r, err := p.reader.FPDFText_GetMatrix(&requests.FPDFText_GetMatrix{TextPage: p.ref, Index: i})
	if err != nil {
		return 0
	}
	// Only the baseline counts, since text is slanted to imitate italics.
	return math.Round(math.Atan2(-float64(r.Matrix.B), float64(r.Matrix.A)) * 180 / math.Pi)
}

// A point is in PDF's space, where y grows upwards.
type point struct{ x, y float64 }

func between(a, b point) layout.Box {
	return layout.Box{Left: min(a.x, b.x), Top: -max(a.y, b.y), Right: max(a.x, b.x), Bottom: -min(a.y, b.y)}
}
