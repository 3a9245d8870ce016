package layout

import (
	"strings"
	"unicode"

	"pacfetch/internal/page/dom"
	"pacfetch/internal/page/markdown"
)

func tableSpan(cells [][]string, box Box, size float64, order int) span {
	return span{Box: box, block: markdown.Table(cells), size: size, first: order, last: order, table: true}
}

func filled(cells []string) (n int) {
	for _, text := range cells {
		if text != "" {
			n++
		}
	}
	return n
}

// cellText returns spans as one line. Chinese lines join without a space.
func cellText(spans []span) string {
	var b strings.Builder
	isWide := func(r rune) bool { return dom.IsIdeograph(r) || strings.ContainsRune("，。、；：（）《》", r) }
	for i, s := range spans {
		if i > 0 {
			last := spans[i-1]
			if last.level(s.Box) || !last.broken && (!isWide(lastRune(last.text)) || !isWide(firstRune(s.text))) {
				b.WriteByte(' ')
			}
		}
		b.WriteString(s.text)
	}
	return b.String()
}

// isFigure reports whether s is a number, perhaps with a sign or a unit of one letter.
func isFigure(s string) bool {
	letters := 0
	for _, r := range s {
		if unicode.IsLetter(r) {
			letters++
		}
	}
	return letters <= 1 && strings.ContainsFunc(s, unicode.IsDigit)
}
