package markdown

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"pacfetch/internal/page/dom"
)

// A listing collects code as it was typed, without the line numbers, toolbars and buttons that highlighters add.
type listing struct {
	buf []byte
	// signs has '+' or '-' for each byte of buf that a diff adds or removes. It ends with the last such byte.
	signs []byte
	// inDiff means that a class gives even a part of a line its sign. Elsewhere it may be a keyword's.
	inDiff bool
}

// Source returns the code in n.
func Source(n *html.Node) string {
	var l listing
	l.add(n, toolbars(n))
	source, _ := l.text()
	return source
}

// add appends the code in parent, except for bars.
func (l *listing) add(parent *html.Node, bars []*html.Node) {
	isSeries := isCodeSeries(parent)
	for n := parent.FirstChild; n != nil; n = n.NextSibling {
		switch {
		case n.Type == html.TextNode:
			l.buf = append(l.buf, strings.ReplaceAll(n.Data, "\u00a0", " ")...)
		case n.DataAtom == atom.Br:
			l.buf = append(l.buf, '\n')
		case isControl(n), isGutter(n), slices.Contains(bars, n):
		case n.DataAtom == atom.Code && n.PrevSibling != nil && n.PrevSibling.DataAtom == atom.Code && isSeries:
			l.endLine()
			if n.FirstChild == nil {
				l.buf = append(l.buf, '\n')
			}
			l.add(n, bars)
		case n.DataAtom != atom.Td && dom.IsBlock(n), isLine(n):
			l.endLine()
			start := len(l.buf)
			l.add(n, bars)
			if next := n.NextSibling; next == nil || next.DataAtom != atom.Br && !strings.HasPrefix(next.Data, "\n") {
				l.endLine()
			}
			l.sign(start, cmp.Or(signOf(n), colourOf(n)))
		default:
			start := len(l.buf)
			l.add(n, bars)
			if l.inDiff || hasDiffName(n) || n.DataAtom == atom.Ins || n.DataAtom == atom.Del {
				l.sign(start, signOf(n))
			}
		}
	}
}

func (l *listing) endLine() {
	if len(l.buf) > 0 && l.buf[len(l.buf)-1] != '\n' {
		l.buf = append(l.buf, '\n')
	}
}

// sign marks all from start on as added or removed, unless sign is 0.
func (l *listing) sign(start int, sign byte) {
	if sign != 0 {
		l.signs = append(l.signs, make([]byte, max(start-len(l.signs), 0))...)
		l.signs = append(l.signs[:start], bytes.Repeat([]byte{sign}, len(l.buf)-start)...)
	}
}

// signOf returns '+' or '-' if n's tag, a class or an attribute calls it added or removed, and else 0.
func signOf(n *html.Node) byte {
	names := n.Data + " " + dom.Attr(n, "class")
	for _, a := range n.Attr {
		if strings.HasPrefix(a.Key, "data-") && len(a.Val) <= len("addition") {
			if sign := signIn(a.Val); sign != 0 {
				return sign
			}
			names += " " + a.Val
		}
	}
	switch {
	case dom.HasWord(names, "ins", "insert", "inserted", "add", "added", "addition", "addedline", "plus"),
		hasDiffName(n) && dom.HasWord(names, "in"):
		return '+'
	case dom.HasWord(names, "del", "delete", "deleted", "deletion", "deletedline", "rem", "remove", "removed", "minus"),
		hasDiffName(n) && dom.HasWord(names, "out"):
		return '-'
	}
	return 0
}

// signIn returns the sign that s is, or 0.
func signIn(s string) byte {
	switch strings.TrimSpace(s) {
	case "+":
		return '+'
	case "-", "−":
		return '-'
	}
	return 0
}

// text returns the code. If some of it has signs, it is a diff, in which each line starts with its sign or a space.
// A line that is changed within itself comes twice, as it was and as it is.
func (l *listing) text() (source string, isDiff bool) {
	if len(l.signs) == 0 {
		return string(l.buf), false
	}
	signs := slices.Concat(l.signs, make([]byte, len(l.buf)-len(l.signs)))
	var diff []byte
	hasOwnSigns := true
	for line := range bytes.Lines(l.buf) {
		var old, current []byte
		var has [256]bool // by sign; white space that has none does not count
		for i, b := range line {
			has[signs[i]] = has[signs[i]] || signs[i] != 0 || b > ' '
			if signs[i] != '+' && b != '\n' {
				old = append(old, b)
			}
			if signs[i] != '-' && b != '\n' {
				current = append(current, b)
			}
		}
		signs = signs[len(line):]
		write := func(sign string, code []byte) { diff = append(append(append(diff, sign...), code...), '\n') }
		switch {
		case has['+'] || has['-']:
			hasOwnSigns = hasOwnSigns && (len(bytes.TrimSpace(line)) == 0 || has[line[0]] && signIn(string(line[:1])) != 0)
			if has['-'] || has[0] {
				write("-", old)
			}
			if has['+'] || has[0] {
				write("+", current)
			}
		case bytes.HasPrefix(old, []byte("@@ ")):
			write("", old)
		default:
			namesFile := bytes.HasPrefix(old, []byte("--- ")) || bytes.HasPrefix(old, []byte("+++ "))
			hasOwnSigns = hasOwnSigns && (namesFile || signIn(string(line[:1])) == 0)
			write(" ", old)
		}
	}
	if hasOwnSigns {
		return string(l.buf), true
	}
	return string(diff), true
}

// isCodeSeries reports whether n is a <pre> with no text but in its elements. Each
// <code> in it is then a line, or the sample in another dialect, and not a word.
func isCodeSeries(n *html.Node) bool { return n.DataAtom == atom.Pre && !dom.HasOwnText(n) }

// isLine reports whether a highlighter has marked n as one line.
func isLine(n *html.Node) bool {
	_, numbered := dom.Lookup(n, "data-line")
	return numbered || dom.HasClass(n, "line", "code-line", "token-line", "code-block-line", "highlight-line", "giallo-l")
}
