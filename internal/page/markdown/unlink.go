package markdown

import "strings"

// maxTarget is the length of the longest address and title that are taken for a link's.
const maxTarget = 1 << 20

// WithoutLinks returns Markdown that has no code blocks, with each link reduced to
// its text and each image to its description, as in "![A map]".
func WithoutLinks(s string) string {
	if !strings.Contains(s, "](") {
		return s
	}
	var (
		out    = make([]byte, 0, len(s))
		opens  []int                  // where in out the brackets are that are still open
		budget = maxTarget + 8*len(s) // of bytes to look ahead at; it keeps the work linear
	)
	for i := 0; i < len(s); {
		n := 1
		switch rest := s[i:]; {
		case rest[0] == '\\':
			n = min(2, len(rest))
		case rest[0] == '`':
			n = len(rest) - len(strings.TrimLeft(rest, "`"))
			line, _, _ := strings.Cut(rest[n:min(len(rest), n+1000)], "\n")
			if end := strings.Index(line, rest[:n]); end >= 0 {
				n += end + n
			}
		case strings.HasPrefix(rest, "\n\n"):
			opens = opens[:0]
		case rest[0] == '[':
			opens = append(opens, len(out))
		case rest[0] == ']' && len(opens) > 0:
			open := opens[len(opens)-1]
			opens = opens[:len(opens)-1]
			length, ok := targetLength(rest[1:min(len(rest), max(budget, 1))])
			if budget -= length + len(out) - open; !ok {
				break
			}
			switch isImage := open > 0 && out[open-1] == '!'; {
			case !isImage:
				out = append(out[:open], out[open+1:]...)
			case open == len(out)-1:
				out = out[:open-1]
			default:
				out = append(out, ']')
			}
			i += 1 + length
			continue
		}
		out = append(out, s[i:i+n]...)
		i += n
	}
	return string(out)
}

// targetLength returns the length of the "(address)" that starts s, or else how far it looked for the end.
func targetLength(s string) (n int, ok bool) {
	if !strings.HasPrefix(s, "(") {
		return 0, false
	}
	for depth := 0; n < len(s) && s[n] != '\n'; n++ {
		switch s[n] {
		case '\\':
			n++
		case '(':
			depth++
		case ')':
			if depth--; depth == 0 {
				return n + 1, true
			}
		}
	}
	return n, false
}

// IsLinkDefinition reports whether line only gives the address of a link, as in "[1]: /next".
func IsLinkDefinition(line string) bool {
	if !strings.HasPrefix(line, "[") || strings.HasPrefix(line, "[^") {
		return false
	}
	label, target, ok := strings.Cut(line, "]:")
	address, title, _ := strings.Cut(strings.TrimSpace(target), " ")
	title = strings.TrimSpace(title)
	return ok && !strings.Contains(label, "]") && strings.ContainsAny(address, "/.#:") && (title == "" || strings.ContainsAny(title[:1], `"'(`))
}
