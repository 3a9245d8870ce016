package markdown

import (
	"bytes"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"pacfetch/internal/page/dom"
	"pacfetch/internal/page/passage"
	"pacfetch/internal/text"
)

func (c *converter) codeSpan(n *html.Node) {
	if dom.First(n, atom.Pre) != nil {
		c.children(n)
		return
	}
	source := Source(n)
	if strings.Contains(strings.TrimSpace(source), "\n") && isMultiline(n) {
		c.codeBlock(n)
		return
	}
	c.code(source)
}

// isMultiline reports whether a <code> is shown as a block.
func isMultiline(n *html.Node) bool {
	return n.Parent != nil && n.Parent.DataAtom == atom.Pre || dom.First(n, atom.Br) != nil ||
		dom.First(n, atom.Div) != nil || ownLanguage(n) != ""
}

func (c *converter) code(source string) {
	code := strings.Join(strings.Fields(source), " ")
	if c.plain || code == "" {
		c.text(source)
		return
	}
	ticks := strings.Repeat("`", longestRun(code)+1)
	if code[0] == '`' || code[len(code)-1] == '`' {
		code = " " + code + " "
	}
	c.space = c.space || spaceWidth(source) > 0 || bytes.HasSuffix(c.buf, []byte("`"))
	c.markup(ticks + c.cellSafe(code) + ticks)
	c.space = strings.HasSuffix(source, " ")
}

func (c *converter) codeBlock(n *html.Node) {
	var l listing
	l.add(n, toolbars(n))
	if len(bytes.TrimSpace(l.buf)) > 0 && !c.inCell && c.oneLine == 0 {
		c.fileName(n)
	}
	c.fenced(&l, n)
}

// fenced writes l, which was read from n, and empties it.
func (c *converter) fenced(l *listing, n *html.Node) {
	source, isDiff := l.text()
	source = strings.TrimRight(strings.TrimLeft(source, "\n"), " \t\n")
	l.buf, l.signs = nil, nil
	switch {
	case source == "":
	case c.inCell || c.oneLine > 0:
		c.space = true
		c.code(source + " ")
	case c.plain:
		c.lines(passage.Code, source)
	case isDiff:
		c.lines(passage.Code, Fence("diff", source))
	default:
		c.lines(passage.Code, Fence(language(n), source))
	}
}

// Fence returns source as a block of code in the given language.
func Fence(lang, source string) string {
	fence := strings.Repeat("`", max(longestRun(source)+1, 3))
	return fence + languageName(lang) + "\n" + strings.TrimRight(source, "\n") + "\n" + fence
}

// fileName writes the name of the file that a listing shows, if its toolbar has one.
func (c *converter) fileName(listing *html.Node) {
	if name := fileName(toolbars(listing)); name != "" {
		c.blockBreak(2)
		c.text(name)
	}
}

// longestRun returns the length of the longest run of backticks in s.
func longestRun(s string) int {
	longest, run := 0, 0
	for i := range len(s) {
		run++
		if s[i] != '`' {
			run = 0
		}
		longest = max(longest, run)
	}
	return longest
}

// isCodeContainer reports whether a <div> stands in for a <pre>.
func isCodeContainer(n *html.Node) bool {
	hasIndents := func() bool { return text.ContainsAny(Source(n), "\n  ", "\n\t") && fitsLine(n) }
	if dom.HasClass(n, "cm-content", "syntaxhighlighter", "blockcode") ||
		keepsSpace(n) && (strings.Contains(dom.Attr(n, "style"), "monospace") || hasIndents()) {
		return dom.First(n, atom.Pre) == nil
	}
	return false
}

// keepsSpace reports whether n's own style shows its white space as it was typed.
func keepsSpace(n *html.Node) bool {
	_, value, _ := strings.Cut(dom.Attr(n, "style"), "white-space:")
	return strings.HasPrefix(strings.TrimSpace(value), "pre")
}
