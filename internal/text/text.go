// Package text makes words from outside safe to show.
package text

import (
	"strings"
	"unicode/utf8"
)

// Clean returns s as valid UTF-8 with no control characters but newline and
// tab, so that it is safe to show on a terminal. Line ends become newlines.
// The characters that reorder or invisibly carry text (bidirectional overrides
// and the tag block) go too: they show a person one thing and a model another.
func Clean(s string) string {
	i := cleanPrefix(s)
	if i == len(s) {
		return s
	}
	var b strings.Builder
	b.Grow(len(s))
	for i < len(s) {
		b.WriteString(s[:i])
		r, size := utf8.DecodeRuneInString(s[i:])
		s = s[i+size:]
		switch {
		case r == utf8.RuneError:
			b.WriteRune(r)
		case r == '\r' && !strings.HasPrefix(s, "\n"), r == '\f', r == '\v', r == '\u0085':
			b.WriteByte('\n')
		}
		i = cleanPrefix(s)
	}
	b.WriteString(s)
	return b.String()
}

// cleanPrefix returns the length of the start of s that Clean leaves alone.
func cleanPrefix(s string) int {
	for i := 0; i < len(s); {
		if c := s[i]; ' ' <= c && c < 0x7f || c == '\n' || c == '\t' {
			i++
			continue
		}
		r, size := utf8.DecodeRuneInString(s[i:])
		if size == 1 || isControl(r) {
			return i
		}
		i += size
	}
	return len(s)
}

// isControl reports whether Clean drops r, which must not be ASCII.
func isControl(r rune) bool {
	return r <= 0x9f || r == 0xfeff ||
		0x202a <= r && r <= 0x202e || 0x2066 <= r && r <= 0x2069 ||
		0xe0000 <= r && r <= 0xe007f
}

// OneLine returns text from outside as one clean line, with single spaces.
func OneLine(s string) string { return strings.Join(strings.Fields(Clean(s)), " ") }

// Brief is OneLine, cut to about limit bytes.
func Brief(s string, limit int) string {
	s = OneLine(s)
	if len(s) > limit {
		return strings.ToValidUTF8(s[:limit], "") + "…"
	}
	return s
}

// ContainsAny reports whether s contains one of subs.
func ContainsAny(s string, subs ...string) bool {
	for _, sub := range subs {
		if strings.Contains(s, sub) {
			return true
		}
	}
	return false
}
