package pac

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

type tokenKind uint8

const (
	punctToken tokenKind = iota
	wordToken            // a name, keyword or number
	stringToken
	regexpToken
)

// A token is a piece of JavaScript source.
type token struct {
	text    string
	pos     int32
	kind    tokenKind
	newline bool // it is the first on its line
}

type tokens []token

// at returns the token at i, or an empty one beyond either end.
func (ts tokens) at(i int) token {
	if i < 0 || i >= len(ts) {
		return token{}
	}
	return ts[i]
}

func (t token) is(texts ...string) bool { return slices.Contains(texts, t.text) }

// tokenize splits src for the optimisations in rules.go and state.go. It returns
// nil for a script that it cannot be sure of, which then runs just as written.
func tokenize(src string) tokens {
	if strings.ContainsAny(src, "\u2028\u2029") {
		return nil
	}
	l := lexer{ts: make(tokens, 0, len(src)/5)}
	newline := true
	for pos := 0; pos < len(src); {
		rest := src[pos:]
		if n := blankLen(rest, newline); n > 0 {
			newline = newline || strings.Contains(rest[:n], "\n")
			pos += n
			continue
		}
		kind, n := l.next(rest)
		if n == 0 {
			return nil
		}
		l.add(token{rest[:n], int32(pos), kind, newline})
		pos, newline = pos+n, false
	}
	return l.ts
}

// A lexer holds what the meaning of the next token depends on.
type lexer struct {
	ts     tokens
	open   []int // the indexes of the brackets, and of the pieces of templates, that are open
	closed int   // the index of the one that was closed last
}

func (l *lexer) add(t token) {
	if last := len(l.open) - 1; last >= 0 && (t.text[0] == ')' || t.text[0] == '}') {
		l.open, l.closed = l.open[:last], l.open[last]
	}
	if t.kind == punctToken && (t.text == "(" || strings.HasSuffix(t.text, "{")) {
		l.open = append(l.open, len(l.ts))
	}
	l.ts = append(l.ts, t)
}

func (l *lexer) inTemplate() bool {
	return len(l.open) > 0 && strings.HasSuffix(l.ts[l.open[len(l.open)-1]].text, "${")
}

// blankLen returns the length of the space or comment that starts s.
func blankLen(s string, lineStart bool) int {
	switch {
	case s[0] == ' ' || s[0] == '\n' || s[0] == '\t':
		return 1
	case strings.HasPrefix(s, "//"), strings.HasPrefix(s, "<!--"), lineStart && strings.HasPrefix(s, "-->"):
		line, _, _ := strings.Cut(s, "\n")
		return len(line)
	case strings.HasPrefix(s, "/*"):
		if end := strings.Index(s[2:], "*/"); end >= 0 {
			return end + 4
		}
	case s[0] >= utf8.RuneSelf: // pasted from a document
		if r, n := utf8.DecodeRuneInString(s); unicode.Is(unicode.Zs, r) || r == '\ufeff' {
			return n
		}
	}
	return 0
}

// next returns the kind and length of the token that starts s. The length is 0 if unsure.
// A piece of a template that ends in "${" counts as punctuation.
func (l *lexer) next(s string) (tokenKind, int) {
	switch c := s[0]; {
	case wordLen(s) > 0:
		return wordToken, wordLen(s)
	case c == '"' || c == '\'' || c == '`' || c == '}' && l.inTemplate():
		n := quotedLen(s)
		if n > 0 && s[n-1] == '{' {
			return punctToken, n
		}
		return stringToken, n
	case c == '/':
		prev := l.ts.at(len(l.ts) - 1)
		if prev.is("}", "++", "--") {
			return 0, 0 // only a parser can tell a division from a regular expression here
		}
		if prev.is(")") && l.ts.at(l.closed-1).is("if", "for", "while", "with") ||
			prev.kind == punctToken && !prev.is("]", ")") || prev.is("return", "typeof", "case", "else", "do", "in", "of", "void", "throw") {
			n := quotedLen(s)
			return regexpToken, n + wordLen(s[n:])
		}
	case strings.IndexByte("(){}[],;:", c) >= 0:
		return punctToken, 1
	}
	for _, op := range []string{"===", "!==", "==", "!=", "=>", "++", "--", "...", ">>>=", ">>=", "<<=", "**=",
		"&&=", "||=", "??=", "<=", ">=", "&&", "||", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^="} {
		if strings.HasPrefix(s, op) {
			return punctToken, len(op)
		}
	}
	if strings.IndexByte(".=<>+-*/%&|^!~?", s[0]) >= 0 {
		return punctToken, 1
	}
	return 0, 0
}

func wordLen(s string) int {
	for i := range len(s) {
		if c := s[i]; c != '_' && c != '$' && (c < '0' || c > '9') && (c|0x20 < 'a' || c|0x20 > 'z') {
			return i
		}
	}
	return len(s)
}

// quotedLen returns the length of the string, piece of a template or regular
// expression that starts s, or 0 if it is unfinished.
func quotedLen(s string) int {
	quote, inClass := s[0], false
	if quote == '}' {
		quote = '`'
	}
	for i := 1; i < len(s); i++ {
		switch c := s[i]; {
		case c == '\\':
			i++
		case c == '\n' && quote != '`':
			return 0
		case quote == '`' && strings.HasPrefix(s[i:], "${"):
			return i + 2
		case quote == '/' && (c == '[' || c == ']'):
			inClass = c == '['
		case c == quote && !inClass:
			return i + 1
		}
	}
	return 0
}

// literal returns the value of a string token that is ASCII and has no escapes.
func (t token) literal() (string, bool) {
	if t.kind != stringToken || t.text[0] == '}' || !isASCII(t.text) || strings.Contains(t.text, `\`) {
		return "", false
	}
	return t.text[1 : len(t.text)-1], true
}

// doubleQuoted returns t's text with single quotes made double, for comparing.
func (t token) doubleQuoted() string { return strings.ReplaceAll(t.text, "'", `"`) }

// unquoted returns t's text without quotes, since a string can name what a word can.
func (t token) unquoted() string {
	if t.kind != stringToken {
		return t.text
	}
	return t.text[1 : len(t.text)-1]
}

func (t token) end() int { return int(t.pos) + len(t.text) }

// mentions reports whether any of names is among ts, as a word or a string.
func mentions(ts tokens, names ...string) bool {
	return slices.ContainsFunc(ts, func(t token) bool { return slices.Contains(names, t.unquoted()) })
}
