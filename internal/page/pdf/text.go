package pdf

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf16"

	"github.com/klippa-app/go-pdfium/references"
	"github.com/klippa-app/go-pdfium/requests"

	"pacfetch/internal/page/passage"
	"pacfetch/internal/page/pdf/layout"
)

// A textPage is a page's characters, in the order that they are drawn, with the
// spaces and line breaks that PDFium infers. It keeps an error that it meets.
type textPage struct {
	*document
	handle references.FPDF_TEXTPAGE
	chars  []rune
	levels map[int]int // of headings, by the id of their content
	drawn  layout.Page
	err    error
}

func (d *document) text(number int) (passage.Text, error) {
	loaded, err := d.FPDFText_LoadPage(&requests.FPDFText_LoadPage{Page: d.page})
	if err != nil {
		return passage.Text{}, err
	}
	p := textPage{document: d, handle: loaded.TextPage}
	page := &p.drawn
	page.Outlined = d.file.Bookmarks != nil
	for _, mark := range d.file.Bookmarks {
		if mark.Page == number {
			page.Headings = append(page.Headings, passage.Block{Title: mark.Title, Level: mark.Level})
		}
	}
	if !page.Outlined {
		p.levels = d.taggedLevels()
	}
	d.annotate(page)
	p.readChars()
	p.readWords()
	got(d.FPDFText_ClosePage(&requests.FPDFText_ClosePage{TextPage: p.handle}))
	seeIt := fmt.Sprintf("`screenshot` with `section` %d shows it.)", number)
	page.Figure = "(Figure: " + seeIt
	if d.trace(page) && len(page.Words) == 0 {
		page.Figure, page.Pictures = "(No text: this page is a picture. "+seeIt, []layout.Box{{Right: 1e4, Bottom: 1e4}}
	}
	return page.Text(), p.err
}

func (p *textPage) readChars() {
	count := got(p.FPDFText_CountChars(&requests.FPDFText_CountChars{TextPage: p.handle})).Count
	p.chars = []rune(got(p.FPDFText_GetText(&requests.FPDFText_GetText{TextPage: p.handle, Count: count})).Text)
	if len(p.chars) == count {
		return
	}
	// The text leaves out some characters, and so would be out of step with their boxes.
	p.chars = nil
	for i := range count {
		c := got(p.FPDFText_GetUnicode(&requests.FPDFText_GetUnicode{TextPage: p.handle, Index: i}))
		p.chars = append(p.chars, rune(c.Unicode))
	}
}

// isHyphen reports whether r is PDFium's mark for a word that goes on in the next line.
func isHyphen(r rune) bool { return r == 2 || r == 0xfffe }

// identifier matches a word, with a space where it is broken, that a typesetter would not
// hyphenate: an address, a path, an option, a code or a compound. The hyphen is then its own.
var identifier = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`[-\\_@=]|/.*[ /]|/\PL*$|\d[\pL ]|\pL\.\pL|\p{Ll} \p{Lu}`)
})

func (p *textPage) readWords() {
	for i := 0; i < len(p.chars); {
		start := i
		for i < len(p.chars) && unicode.IsSpace(p.chars[i]) {
			i++
		}
		space := strings.ReplaceAll(string(p.chars[start:i]), "\r\n", "\n")
		start = i
		for i < len(p.chars) && !unicode.IsSpace(p.chars[i]) && (i == start || !isHyphen(p.chars[i-1])) {
			i++
		}
		if start == i {
			break
		}
		// Punctuation would hide an exponent at the end of a word.
		if i-start > 2 && strings.ContainsRune(",.;)", p.chars[i-1]) && unicode.IsDigit(p.chars[i-2]) {
			i--
		}
		p.addRun(start, i, space)
	}
}

// addRun adds the characters from start to end, which have no space between them. Each call into
// PDFium is costly, so it asks only where the ends are, unless they leave a doubt that it is one word.
func (p *textPage) addRun(start, end int, space string) {
	first, n := p.box(start), float64(end-start)
	last := first
	if n > 1 {
		last = p.box(end - 1)
	}
	box, size := first.Union(last), max(first.Height(), first.Width())
	apart := box.Width() > 1.1*size*n || box.Height() > 1.8*size
	raised := last.Bottom < first.Bottom-size/4
	overdrawn := n > 16 || last.Left < first.Left || box.Width() < 0.3*n*(first.Width()+last.Width())
	if (apart || raised || overdrawn || p.linkOver(box) >= 0) && p.styleAt(start).Angle == 0 {
		box, last = first, first
		for i := start + 1; i < end; i++ {
			next := p.box(i)
			back := next.Left < last.Left-size/4 && !layout.RunsLeft(p.chars[i])
			jumps := back || next.Left > last.Right+size/3 || math.Abs(next.Bottom-last.Bottom) > size/4
			if (jumps || p.linkOver(next) != p.linkOver(last)) && !isHyphen(p.chars[i]) {
				p.addWord(start, i, box, space)
				start, box, space = i, next, ""
			}
			box, last = box.Union(next), next
		}
	}
	p.addWord(start, end, box, space)
}

// linkOver returns the index of the link that covers box, or -1.
func (p *textPage) linkOver(box layout.Box) int {
	return slices.IndexFunc(p.drawn.Links, func(l layout.Word) bool { return l.Covers(layout.Word{Box: box}) })
}

func (p *textPage) addWord(start, end int, box layout.Box, space string) {
	var units []uint16
	for _, r := range p.chars[start:end] {
		if utf16.IsSurrogate(r) {
			units = append(units, uint16(r))
		} else if r != 0 && !isHyphen(r) {
			units = utf16.AppendRune(units, r)
		}
	}
	w := layout.Word{Box: box, Text: string(utf16.Decode(units)), Space: space, Broken: isHyphen(p.chars[end-1])}
	before := &layout.Word{}
	if len(p.drawn.Words) > 0 {
		before = &p.drawn.Words[len(p.drawn.Words)-1]
	}
	w.Style = before.Style
	if math.Abs(w.Top-before.Top)+math.Abs(w.Bottom-before.Bottom) > 0.1 {
		w.Style = p.styleAt(start)
	}
	if before.Broken && identifier().MatchString(before.Text+" "+w.Text) {
		before.Text += "-"
	}
	p.drawn.Words = append(p.drawn.Words, w)
}

func (p *textPage) box(i int) layout.Box {
	r, err := p.FPDFText_GetLooseCharBox(&requests.FPDFText_GetLooseCharBox{TextPage: p.handle, Index: i})
	if err != nil {
		p.err = err
	}
	return boxOf(got(r, err).Rect)
}

func (p *textPage) styleAt(i int) (s layout.Style) {
	m := got(p.FPDFText_GetMatrix(&requests.FPDFText_GetMatrix{TextPage: p.handle, Index: i})).Matrix
	// Only the baseline counts, since text is slanted to imitate italics.
	s.Angle = math.Round(math.Atan2(-float64(m.B), float64(m.A)) * 180 / math.Pi)
	s.Font = math.Hypot(float64(m.C), float64(m.D)) *
		got(p.FPDFText_GetFontSize(&requests.FPDFText_GetFontSize{TextPage: p.handle, Index: i})).FontSize
	if len(p.levels) > 0 {
		o := got(p.FPDFText_GetTextObject(&requests.FPDFText_GetTextObject{TextPage: p.handle, Index: i})).TextObject
		if id, err := p.FPDFPageObj_GetMarkedContentID(&requests.FPDFPageObj_GetMarkedContentID{PageObject: o}); err == nil {
			s.Level = p.levels[id.MarkedContentID]
		}
	}
	return s
}
