package page

import (
	"strings"
	"unicode/utf8"

	"pacfetch/internal/fail"
)

// Cut returns the part of content that begins at byte start and is at most
// maxLength bytes long, and the start of the next part, or 0 after the last.
// Following next from 0 yields parts that join to exactly content.
//
// A part ends between blocks where it can, and never inside a character, so it
// exceeds a maxLength that is smaller than its first character. A start inside
// a character moves back to that character. A maxLength of 0 means no limit.
func Cut(content string, start, maxLength int) (part string, next int, err error) {
	switch {
	case start < 0:
		return "", 0, fail.New(fail.Invalid, "startIndex %d is negative", start).WithFix("start at 0")
	case maxLength < 0:
		return "", 0, fail.New(fail.Invalid, "maxLength %d is negative", maxLength).WithFix("give a number of bytes")
	case start > 0 && start >= len(content):
		return "", 0, fail.New(fail.Invalid, "startIndex %d is past the end of the content, which has %d bytes", start, len(content)).
			WithFix("use the startIndex that the previous result gave, with the same format and selector")
	}
	start = runeStart(content, start)
	rest := content[start:]
	if maxLength == 0 || len(rest) <= maxLength {
		return rest, 0, nil
	}
	n := boundary(rest[:runeStart(rest, maxLength)], openFence(content[:start]))
	if n == 0 {
		_, n = utf8.DecodeRuneInString(rest)
	}
	if n == len(rest) {
		return rest, 0, nil
	}
	return rest[:n], start + n, nil
}

// runeStart returns the offset of the character that holds byte i of s.
func runeStart(s string, i int) int {
	for j := i; j >= 0 && j < len(s) && j > i-utf8.UTFMax; j-- {
		if utf8.RuneStart(s[j]) {
			return j
		}
	}
	return i
}

// boundary returns the best length to cut s to: after a block, else a line, a
// sentence or a word, as long as that keeps a good share of s. The state f is
// that of the code fences at the start of s.
func boundary(s string, f fence) int {
	var block, at int
	afterHeading := false
	for line := range strings.Lines(s) {
		at += len(line)
		switch {
		case f.scan(line):
			afterHeading = false
		case line != "\n" && line != "\r\n":
			afterHeading = headingLevel(line) > 0
		case !afterHeading: // a heading stays with its text
			block = at
		}
	}
	if block > len(s)/4 {
		return block
	}
	for _, seps := range [][]string{{"\n"}, {". ", "? ", "! ", "。", "？", "！"}, {" ", "，", "、", ","}} {
		end := 0
		for _, sep := range seps {
			if i := strings.LastIndex(s, sep); i >= 0 {
				end = max(end, i+len(sep))
			}
		}
		if end > len(s)/2 {
			return end
		}
	}
	if block > 0 {
		return block
	}
	return len(s)
}

// A fence is the marker that opened the current Markdown code block, or empty
// outside one.
type fence string

// openFence returns the state at the end of markdown.
func openFence(markdown string) fence {
	var f fence
	for line := range strings.Lines(markdown) {
		f.scan(line)
	}
	return f
}

// scan advances over line and reports whether it belongs to a code block.
func (f *fence) scan(line string) bool {
	line = strings.TrimLeft(line, " \t>")
	if *f == "" {
		line = strings.TrimLeft(line, "-*.0123456789 ") // a block may open a list item
	}
	if !strings.HasPrefix(line, "```") && !strings.HasPrefix(line, "~~~") {
		return *f != ""
	}
	info := strings.TrimLeft(line, line[:1])
	marker := line[:len(line)-len(info)]
	switch {
	case *f == "" && strings.Contains(info, "`"):
		return false // a code span
	case *f == "":
		*f = fence(marker)
	case strings.HasPrefix(marker, string(*f)) && strings.TrimSpace(info) == "":
		*f = ""
	}
	return true
}

// headingLevel returns the level of the Markdown heading on line, or 0.
func headingLevel(line string) int {
	text := strings.TrimLeft(line, "#")
	if n := len(line) - len(text); n <= 6 && strings.HasPrefix(text, " ") {
		return n
	}
	return 0
}
