package dom

import (
	"slices"
	"strings"
)

// HasWord reports whether one of the words is in names, which are classes or an id such as "diffLine-added".
func HasWord(names string, words ...string) bool {
	for names != "" {
		var word string
		word, names = NextWord(names)
		if slices.Contains(words, word) {
			return true
		}
	}
	return false
}

// NextWord returns the letters that start name, up to a capital that follows a
// small letter, in lower case.
func NextWord(name string) (word, rest string) {
	n, lower := 0, false
	for ; n < len(name); n++ {
		c := name[n]
		if c-'0' < 10 {
			rest = strings.TrimLeft(name[n:], "0123456789")
			if rest == "" || !isLetter(rest[0]) {
				return strings.ToLower(name[:n]), rest
			}
			// Letters among digits are a hash, which may spell "ad" by chance.
			return "", strings.TrimLeftFunc(rest, func(r rune) bool { return r < 0x80 && isLetter(byte(r)) })
		}
		if !isLetter(c) {
			return strings.ToLower(name[:n]), name[n+1:]
		}
		if c < 'a' && lower {
			break
		}
		lower = c >= 'a'
	}
	return strings.ToLower(name[:n]), name[n:]
}

func isLetter(c byte) bool { return (c|0x20)-'a' < 26 }
