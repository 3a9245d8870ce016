package extract

import (
	"strings"
	"unicode/utf8"

	"pacfetch/internal/page"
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
func partAt(content string, start, size int) (part, error) {
	text, next, err := page.Cut(content, start, size)
	p := part{text: lead(content, start, size/4) + text, start: start, end: start + len(text)}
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
func lead(content string, start, limit int) string {
	var heading, header string
	rows := 0
	for line := range strings.Lines(content[:start]) {
		if !strings.HasPrefix(line, "|") {
			header, rows = "", 0
		} else if rows++; rows <= 2 {
			header += line
		}
		if strings.HasPrefix(line, "#") {
			heading = line
		}
	}
	if !strings.HasPrefix(content[start:], "|") || len(header) > limit {
		header = ""
	}
	if heading == "" || len(heading)+len(header) > limit {
		return header
	}
	return heading + "\n" + header
}
