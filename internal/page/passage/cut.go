package passage

import (
	"strings"
	"unicode/utf8"

	"pacfetch/internal/fail"
)

// CheckRange returns an error unless start and maxLength could name a part of some text.
func CheckRange(start, maxLength int) error {
	if start < 0 || maxLength < 0 {
		return fail.New(fail.Invalid, "startIndex or maxLength is negative").WithFix("give a number of bytes")
	}
	return nil
}

// Cut returns the part of t that begins at byte start and is at most
// maxLength bytes long, and the start of the next part, or 0 after the last.
// Following next from 0 yields parts that join to exactly the content.
//
// A part ends between blocks where it can, and never inside a character, so it
// exceeds a maxLength that is smaller than its first character. A start inside
// a character moves back to that character. A maxLength of 0 means no limit.
func (t Text) Cut(start, maxLength int) (part string, next int, err error) {
	if err := CheckRange(start, maxLength); err != nil {
		return "", 0, err
	}
	size := len(t.Content)
	if start > 0 && start >= size {
		return "", 0, fail.New(fail.Invalid, "startIndex %d is past the end of the content, which has %d bytes", start, size).
			WithFix("use the startIndex that the previous result gave, with the same format and selector")
	}
	start = runeStart(t.Content, start)
	if maxLength == 0 || size-start <= maxLength {
		return t.Content[start:], 0, nil
	}
	_, first := utf8.DecodeRuneInString(t.Content[start:])
	next = max(t.partEnd(start, runeStart(t.Content, start+maxLength)), start+first)
	return t.Content[start:next], next % size, nil
}

// partEnd returns where to end a part that begins at start and may run to limit:
// before a block, as long as that keeps a good share of the part.
func (t Text) partEnd(start, limit int) int {
	if t.Blocks == nil {
		t = Scan(t.Content[:limit+1])
	}
	i := t.blockAt(limit)
	for i > 0 && t.Blocks[i-1].Kind == Heading { // a heading stays with its text
		i--
	}
	if i > 0 && t.Blocks[i].Start-start > (limit-start)/4 {
		return t.Blocks[i].Start
	}
	return start + pause(t.Content[start:limit])
}

// pause returns the best length to cut s to: after a line, else a sentence
// or a word, as long as that keeps half of s.
func pause(s string) int {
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
	return len(s)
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
