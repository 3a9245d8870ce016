package dom

import (
	"iter"
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// maxAttributes keeps the search for a repeated attribute short.
const maxAttributes = 64

// A scanner splits regular HTML into tokens, which share the source's memory.
// Each method that reports false has met something that it leaves to the library.
type scanner struct {
	rest  string
	attrs []html.Attribute // room for those to come
}

// A tag is a start tag or an end tag.
type tag struct {
	kind        atom.Atom
	name        string
	attrs       []html.Attribute
	selfClosing bool
}

// Tokens yields the tags and texts of src without building a tree, each as a lone node that
// is valid until the next, and says whether it is an end tag. If it meets what only the
// library can read, the last node is an error.
func Tokens(src string) iter.Seq2[*html.Node, bool] {
	return func(yield func(*html.Node, bool) bool) {
		var n, parent html.Node
		emit := func(kind html.NodeType, t tag, isEnd bool) bool {
			n = html.Node{Parent: &parent, Type: kind, DataAtom: t.kind, Data: t.name, Attr: t.attrs}
			return yield(&n, isEnd)
		}
		s, ok := scanner{rest: src}, true
		for room := make([]html.Attribute, 0, maxAttributes); ok && s.rest != ""; {
			s.attrs = room
			text, isEnd := "", strings.HasPrefix(s.rest, "</")
			switch name := strings.TrimPrefix(s.rest[1:], "/"); {
			case strings.HasPrefix(s.rest, "<!--"), strings.HasPrefix(s.rest, "<?"):
				_, ok = s.comment()
			case s.rest[0] == '<' && name != "" && isLetter(name[0]):
				var t tag
				if t, ok = s.tag(len(s.rest) - len(name)); ok && !emit(html.ElementNode, t, isEnd) {
					return
				}
				if ok && !isEnd && isRaw(t.kind) {
					text, ok = s.rawText(t.name)
				}
			case isEnd, strings.HasPrefix(s.rest, "<!"):
				_, s.rest, _ = strings.Cut(s.rest, ">")
			default:
				text = s.text()
			}
			if text != "" && !emit(html.TextNode, tag{name: text}, false) {
				return
			}
		}
		if !ok {
			emit(html.ErrorNode, tag{}, false)
		}
	}
}

// isRaw reports whether all that stands in an element of this kind is text.
func isRaw(kind atom.Atom) bool {
	switch kind {
	case atom.Script, atom.Style, atom.Noscript, atom.Iframe, atom.Title, atom.Textarea:
		return true
	}
	return false
}

func isLetter(c byte) bool { return (c|0x20)-'a' < 26 }

func isSpace(c byte) bool { return c == ' ' || c == '\n' || c == '\t' || c == '\f' || c == '\r' }

func endsName(c byte) bool { return c == '>' || c == '/' || c <= ' ' && isSpace(c) }

// text takes the text up to the next tag or comment.
func (s *scanner) text() string {
	n := 0
	for n < len(s.rest) {
		if s.rest[n] != '<' {
			i := strings.IndexByte(s.rest[n:], '<')
			if i < 0 {
				n = len(s.rest)
				break
			}
			n += i
		}
		if after := s.rest[n+1:]; after != "" && (isLetter(after[0]) || after[0] == '/' || after[0] == '!' || after[0] == '?') {
			break
		}
		n++
	}
	text := s.rest[:n]
	s.rest = s.rest[n:]
	return unescape(text)
}

func unescape(text string) string {
	if strings.IndexByte(text, '&') < 0 {
		return text
	}
	return html.UnescapeString(text)
}

// comment takes a comment, or a declaration such as <?xml?>, which counts as one.
func (s *scanner) comment() (text string, ok bool) {
	if strings.HasPrefix(s.rest, "<?") {
		text, s.rest, ok = strings.Cut(s.rest[1:], ">")
		return unescape(text), ok
	}
	text, s.rest, ok = strings.Cut(s.rest[len("<!--"):], "-->")
	return unescape(text), ok && !strings.HasPrefix(text, ">") && !strings.HasPrefix(text, "->") && !strings.Contains(text, "--!")
}

// rawText takes the content of an element such as <script>, up to its end tag.
func (s *scanner) rawText(name string) (text string, ok bool) {
	n := indexTag(s.rest, "</", name)
	if n < 0 {
		return "", false
	}
	text, s.rest = s.rest[:n], s.rest[n:]
	if name == "script" {
		// A script that writes a script, within a comment, does not end at the first end tag.
		_, commented, _ := strings.Cut(text, "<!--")
		return text, indexTag(commented, "<", name) < 0
	}
	return text, true
}

// indexTag returns the offset of the first tag in s that has the given opening and name, or -1.
func indexTag(s, opening, name string) int {
	for at := 0; ; at++ {
		i := strings.IndexByte(s[at:], '<')
		end := at + i + len(opening) + len(name)
		if i < 0 || end >= len(s) {
			return -1
		}
		if at += i; endsName(s[end]) && strings.HasPrefix(s[at:], opening) && strings.EqualFold(s[end-len(name):end], name) {
			return at
		}
	}
}

// tag takes a tag whose name starts at the given offset.
func (s *scanner) tag(start int) (t tag, ok bool) {
	src := s.rest
	name, i := scanName(src, start, '>')
	if t.name, t.kind = name, atom.Lookup([]byte(name)); t.kind != 0 {
		t.name = t.kind.String() // so that equal names compare at a glance
	}
	if cap(s.attrs) < maxAttributes {
		s.attrs = make([]html.Attribute, 0, 4*maxAttributes)
	}
	attrs := s.attrs
	for i < len(src) && len(attrs) < maxAttributes {
		switch c := src[i]; {
		case c == '>':
			if s.rest = src[i+1:]; len(attrs) > 0 {
				t.attrs, s.attrs = slices.Clip(attrs), attrs[len(attrs):]
			}
			return t, true
		case c == '=':
			return t, false
		case endsName(c):
			t.selfClosing = c == '/'
			i++
		default:
			var a html.Attribute
			a.Key, i = scanName(src, i, '=')
			a.Val, i = scanValue(src, i)
			if t.selfClosing = false; !slices.ContainsFunc(attrs, func(b html.Attribute) bool { return a.Key == b.Key }) {
				attrs = append(attrs, a)
			} else if src[i-1] == '/' { // the library takes it for the tag's
				return t, false
			}
		}
	}
	return t, false
}

// scanName returns, in lower case, the name at src[i:], which stop also ends, and the offset after it.
func scanName(src string, i int, stop byte) (name string, end int) {
	hasCapital := false
	for end = i; end < len(src); end++ {
		if c := src[end]; c < 'a' {
			if c == stop || endsName(c) {
				break
			}
			hasCapital = hasCapital || c-'A' < 26
		}
	}
	if !hasCapital {
		return src[i:end], end
	}
	lower := []byte(src[i:end])
	for i, c := range lower {
		if c-'A' < 26 {
			lower[i] = c | 0x20
		}
	}
	return string(lower), end
}

// scanValue returns the value, if any, of the attribute whose name ends at i, and the offset after it.
func scanValue(src string, i int) (value string, end int) {
	for i < len(src) && isSpace(src[i]) {
		i++
	}
	if i == len(src) || src[i] != '=' {
		return "", i
	}
	for i++; i < len(src) && isSpace(src[i]); {
		i++
	}
	if i < len(src) && (src[i] == '"' || src[i] == '\'') {
		n := strings.IndexByte(src[i+1:], src[i])
		if n < 0 {
			return "", len(src)
		}
		return unescapeValue(src[i+1 : i+1+n]), i + n + 2
	}
	for end = i; end < len(src) && src[end] != '>' && !isSpace(src[end]); {
		end++
	}
	return unescapeValue(src[i:end]), end
}

// unescapeValue is unescape for an attribute, in which "&copy=1" and "&copyright" stay as they are.
func unescapeValue(value string) string {
	i := strings.IndexByte(value, '&')
	if i < 0 {
		return value
	}
	var b strings.Builder
	b.Grow(len(value))
	for ; i >= 0; i = strings.IndexByte(value, '&') {
		end, isNumber := i+1, strings.HasPrefix(value[i+1:], "#")
		for end < len(value) && (isLetter(value[end]) || value[end]-'0' < 10 || isNumber && end == i+1) {
			end++
		}
		if strings.HasPrefix(value[end:], ";") {
			end++
		}
		reference := value[i:end]
		if last := value[end-1]; isNumber || last == ';' || !strings.HasPrefix(value[end:], "=") {
			if char := html.UnescapeString(reference); isNumber || len(char) == 1 || char[len(char)-1] != last {
				reference = char
			}
		}
		b.WriteString(value[:i])
		b.WriteString(reference)
		value = value[end:]
	}
	b.WriteString(value)
	return b.String()
}
