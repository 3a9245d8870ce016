package markdown

import (
	"bytes"
	"slices"
	"strings"
	"unicode/utf8"

	"pacfetch/internal/page/passage"
	"pacfetch/internal/text"
)

// A writer lays out lines of Markdown. Breaks, spaces, list markers and inline
// markup are owed until text arrives, so that empty elements leave no trace.
type writer struct {
	buf    []byte
	plain  bool // no inline markup and no escapes
	inCell bool // one line
	inGrid bool // pipes are escaped

	breaks  int  // newlines owed
	space   bool // a space is owed
	oneLine int  // while positive, breaks become spaces

	indents []indent
	carried int // how many of indents the previous line carried

	blocks []passage.Block
	next   passage.Block // what the next line opens, unless it is Prose: that needs a blank line before it
	level  int           // how many definitions the text lies in

	mark int // the offset of the line that has the marked node

	spans  []span
	opened int // how many of spans are open in buf
}

// An indent is the prefix that a list item or a quotation gives its lines.
type indent struct{ first, rest string }

// A span is inline markup around text.
type span struct {
	open, close string
	once        bool // not reopened after a break
}

// maxIndents keeps the output linear in the input, however deep the nesting.
const maxIndents = 10

// lineBreak asks that the next text follow n newlines.
func (w *writer) lineBreak(n int) {
	if w.inCell || w.oneLine > 0 {
		w.space = true
		return
	}
	w.closeSpans(0)
	w.breaks = max(w.breaks, n)
}

func (w *writer) pushIndent(first, rest string) {
	w.indents = append(w.indents, indent{first, rest})
}

func (w *writer) popIndent() {
	w.indents = w.indents[:len(w.indents)-1]
	w.carried = min(w.carried, len(w.indents))
}

func (w *writer) pushSpan(s span) { w.spans = append(w.spans, s) }

func (w *writer) popSpan() {
	w.closeSpans(len(w.spans) - 1)
	w.spans = w.spans[:len(w.spans)-1]
}

func (w *writer) closeSpans(keep int) {
	for ; w.opened > keep; w.opened-- {
		s := &w.spans[w.opened-1]
		w.buf = append(w.buf, s.close...)
		if s.once {
			*s = span{}
		}
	}
}

func (w *writer) inSpan(open string) bool {
	return slices.ContainsFunc(w.spans, func(s span) bool { return s.open == open })
}

// settle writes all that is owed, and reports whether text would now open a line.
func (w *writer) settle() (lineStart bool) {
	isHeading := w.next.Kind == passage.Heading && !w.plain
	lineStart = w.breaks > 0 || len(w.buf) == 0
	if lineStart {
		w.startLine()
	} else if w.space {
		w.buf = append(w.buf, ' ')
	}
	w.space = false
	if isHeading && lineStart {
		w.buf = append(w.buf, "###### "[6-w.lastBlock().Level:]...)
		lineStart = false
	}
	for ; w.opened < len(w.spans); w.opened++ {
		s := w.spans[w.opened]
		switch n := len(w.buf) - len(s.open); {
		case s.open == "**" && n >= 0 && string(w.buf[n:]) == s.open && (n == 0 || w.buf[n-1] != '\\'):
			w.buf = w.buf[:n] // two bold runs meet
		case s.open == "[" && n >= 0 && w.buf[n] == '!':
			w.buf = append(w.buf, " ["...) // else the link would be an image
		default:
			w.buf = append(w.buf, s.open...)
		}
		lineStart = lineStart && s.open == ""
	}
	return lineStart && !w.inCell
}

func (w *writer) startLine() {
	if len(w.buf) > 0 {
		w.buf = append(w.buf, '\n')
		if w.breaks > 1 {
			w.blankLine()
			w.buf = append(w.buf, '\n')
		}
	}
	if !w.next.IsLabel() {
		w.next.Level = w.level
	}
	if !w.inCell && (w.breaks > 1 || len(w.buf) == 0 || w.next.Kind != passage.Prose) {
		w.next.Start = len(w.buf)
		if len(w.blocks) == cap(w.blocks) { // append grows a long slice in small steps, and so copies it often
			w.blocks = append(make([]passage.Block, 0, 2*len(w.blocks)+1), w.blocks...)
		}
		w.blocks, w.next = append(w.blocks, w.next), passage.Block{}
	}
	for i, in := range w.indents {
		if i >= w.carried && (i < maxIndents || i == len(w.indents)-1) {
			w.buf = append(w.buf, in.first...)
		} else if i < maxIndents {
			w.buf = append(w.buf, in.rest...)
		}
	}
	w.breaks, w.carried = 0, len(w.indents)
}

func (w *writer) lastBlock() *passage.Block { return &w.blocks[len(w.blocks)-1] }

func (w *writer) written() passage.Text {
	t := passage.New(string(w.buf), w.blocks)
	t.Mark = w.mark
	return t
}

// blankLine writes the prefix of an empty line, without trailing spaces.
func (w *writer) blankLine() {
	start := len(w.buf)
	for _, in := range w.indents[:min(w.carried, maxIndents)] {
		w.buf = append(w.buf, in.rest...)
	}
	for len(w.buf) > start && w.buf[len(w.buf)-1] == ' ' {
		w.buf = w.buf[:len(w.buf)-1]
	}
}

// markup writes s as it is.
func (w *writer) markup(s string) {
	w.settle()
	w.buf = append(w.buf, text.Clean(s)...)
}

// lines writes a block of finished lines, each under the current indents.
func (w *writer) lines(kind passage.Kind, lines string) {
	w.lineBreak(2)
	w.next, w.buf = passage.Block{Kind: kind}, slices.Grow(w.buf, len(lines)+2)
	w.moreLines(lines)
}

// moreLines goes on with the block that lines began.
func (w *writer) moreLines(lines string) {
	for line := range strings.SplitSeq(text.Clean(lines), "\n") {
		if line == "" && len(w.buf) > 0 && w.breaks == 1 {
			w.buf = append(w.buf, '\n')
			w.blankLine()
			continue
		}
		w.startLine()
		w.buf = append(w.buf, line...)
		w.breaks = 1
	}
	w.breaks = 2
}

// text writes a page's text, with its white space collapsed.
func (w *writer) text(s string) {
	s = text.Clean(s)
	for len(s) > 0 {
		if n := spaceWidth(s); n > 0 {
			w.space = w.space || !strings.HasPrefix(s, zeroWidthSpace)
			s = s[n:]
			continue
		}
		n, special := wordWidth(s)
		if lineStart := w.settle(); !w.plain && (special || lineStart) {
			w.escape(s[:n], lineStart)
		} else {
			w.buf = append(w.buf, s[:n]...)
		}
		s = s[n:]
		n = plainWidth(s)
		w.buf, s = append(w.buf, s[:n]...), s[n:]
	}
}

// plainBytes has a 1 for each byte that is never markup and never starts white space, and a 2 for the space.
const plainBytes = "" +
	"00000000000000000000000000000000" + "21111111110111111111111111110111" + "11111111111111111111111111100010" +
	"01111111111111111111111111110111" +
	"11111111111111111111111111111111" + "11111111111111111111111111111111" + "11011111111111111111111111111111" +
	"11001111111111111111111111111111"

// plainWidth returns the length of the whole words that start s, if each follows one space and needs no escape.
func plainWidth(s string) int {
	n, previous := 0, byte(0)
	for ; n < len(s); n++ {
		kind := plainBytes[s[n]]
		if kind == '0' || kind&previous == '2' {
			return len(strings.TrimRight(s[:max(strings.LastIndexByte(s[:n], ' '), 0)], " "))
		}
		previous = kind
	}
	return len(strings.TrimSuffix(s, " "))
}

const zeroWidthSpace = "\u200b"

// spaceWidth returns the length of the white space character that starts s, or 0.
func spaceWidth(s string) int {
	switch c := s[0]; {
	case c == ' ', '\t' <= c && c <= '\r':
		return 1
	case c == 0xc2 && strings.HasPrefix(s, "\u00a0"):
		return 2
	case c == 0xe3 && strings.HasPrefix(s, "\u3000"), c == 0xe2 && strings.HasPrefix(s, zeroWidthSpace):
		return 3
	}
	return 0
}

// wordWidth returns the length of the word that starts s, and whether it has a
// character that may need an escape.
func wordWidth(s string) (n int, special bool) {
	for ; n < len(s); n++ {
		switch c := s[n]; {
		case 'a' <= c && c <= 'z':
		case c == '*', c == '_', c == '`', c == '[', c == ']', c == '<', c == '\\', c == '|':
			special = true
		case spaceWidth(s[n:]) > 0:
			return n, special
		}
	}
	return n, special
}

// escape writes word so that it reads as text. Escapes cost tokens and spoil
// searches, so it escapes only what could be taken for markup where it stands.
func (w *writer) escape(word string, lineStart bool) {
	marker := -1
	if lineStart {
		marker = blockMarker(word)
	}
	inLink := w.inSpan("[")
	for i := range len(word) {
		var before, after byte
		if i > 0 {
			before = word[i-1]
		}
		if i+1 < len(word) {
			after = word[i+1]
		}
		escape := i == marker
		switch word[i] {
		case '`':
			escape = true
		case '*':
			escape = escape || len(word) > 1 || w.opened > 0 && bytes.HasSuffix(w.buf, []byte("*"))
		case '_':
			escape = escape || !isWordByte(before) && before != '_' && after != 0 &&
				strings.Contains(word[i+1:min(i+64, len(word))], "_")
		case '[':
			escape = inLink
		case ']':
			escape = inLink || after == '('
		case '<':
			escape = after == '/' || after == '!' || (after|0x20)-'a' < 26
		case '\\':
			escape = !isWordByte(after)
		case '|':
			escape = w.inGrid
		}
		if escape {
			w.buf = append(w.buf, '\\')
		}
		w.buf = append(w.buf, word[i])
	}
}

// blockMarker returns the offset of the character that would make a line
// opening with word a heading, list, quotation, rule or fence, or else -1.
func blockMarker(word string) int {
	switch c := word[0]; c {
	case '>':
		return 0
	case '#', '-', '+', '*', '=', '_':
		if strings.Trim(word, word[:1]) == "" {
			return 0
		}
	case '~':
		if strings.HasPrefix(word, "~~~") {
			return 0
		}
	}
	return -1
}

func isWordByte(c byte) bool {
	return (c|0x20)-'a' < 26 || c-'0' < 10 || c >= utf8.RuneSelf
}
