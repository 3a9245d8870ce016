package extract

import (
	"strings"
	"unicode/utf8"

	"pacfetch/internal/page/passage"
)

const (
	// minPartBytes is the least worth asking about.
	minPartBytes = 256
	// maxOverlap is how much of a part the next one repeats, so that a fact on the border is whole in one.
	maxOverlap = 400
)

// A part is a stretch of a page's Markdown.
type part struct {
	text string
	// start and end are its offsets, and next is where the following part starts, or 0.
	start, end, next int
}

// partAt returns the part of content at start. It has at most size bytes of its
// own, after the heading and table header that it falls under.
func partAt(t passage.Text, start, size int) (part, error) {
	content := t.Content
	text, next, err := t.Cut(start, size)
	p := part{text: lead(t, start, size/4) + text, start: start, end: start + len(text)}
	if next == 0 {
		return p, err
	}
	p.next = next - min(len(text)/4, maxOverlap)
	// Begin with a whole line, or else a whole word, or else a whole character.
	for _, separator := range []string{"\n", " "} {
		if i := strings.Index(strings.TrimRight(content[p.next:next], " \n"), separator); i >= 0 {
			p.next += i + 1
			break
		}
	}
	for p.next < next && !utf8.RuneStart(content[p.next]) {
		p.next++
	}
	return p, nil
}

// lead returns the heading, and the header of the table, that the text at start
// belongs to, as far as they fit in limit bytes. Without them a row is only numbers.
func lead(t passage.Text, start, limit int) string {
	heading, header := t.Context(start)
	if len(header) > limit {
		header = ""
	}
	if len(heading)+len(header) > limit {
		return header
	}
	return heading + header
}
