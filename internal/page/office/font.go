package office

import "strings"

// A font is as much of a cell's font as changes what its text means.
type font struct {
	name           string
	struck, raised bool
}

func readFont(e *element) font {
	return font{e.first("name", "rFont").attr("val"), e.child("strike").on(), e.val("vertAlign") == "superscript"}
}

// ownFonts stands in a cell's text before the part whose runs have fonts of their own.
const ownFonts = "\x00"

// richText returns the text of a shared or inline string. What comes before
// ownFonts, if that is there, is yet to be shown in the font of its cell.
func richText(e *element) string {
	var b strings.Builder
	mark := ownFonts
	for run := range e.find("t", "r", "rPh") { // the last is a phonetic guide, and has no text of its own
		words := unescape(run.text)
		if run.name == "r" {
			words = unescape(run.words())
		}
		if props := run.child("rPr"); props != nil {
			words, mark = mark+readFont(props).show(words), ""
		}
		b.WriteString(words)
	}
	return b.String()
}

// show returns a cell's text in f. Its marks are written out, since a large sheet's cells are only text.
func (f font) show(s string) string {
	s, rest, _ := strings.Cut(s, ownFonts)
	s = inFont(s, f.name)
	switch {
	case strings.TrimSpace(s) == "":
	case f.struck:
		s = "~~" + s + "~~"
	case f.raised:
		s = "^" + s
	}
	return s + rest
}
