package markdown

import (
	"bytes"
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"pacfetch/internal/page/dom"
	"pacfetch/internal/page/passage"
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
	source := strings.TrimRight(strings.TrimLeft(Source(n), "\n"), " \t\n")
	switch {
	case source == "":
	case c.inCell || c.oneLine > 0:
		c.space = true
		c.code(source + " ")
	case c.plain:
		c.fileName(n)
		c.lines(passage.Code, source)
	default:
		c.fileName(n)
		fence := strings.Repeat("`", max(longestRun(source)+1, 3))
		c.lines(passage.Code, fence+language(n)+"\n"+source+"\n"+fence)
	}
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
	style := dom.Attr(n, "style")
	if dom.HasClass(n, "cm-content", "syntaxhighlighter", "blockcode") ||
		strings.Contains(style, "monospace") && strings.Contains(style, "white-space") && strings.Contains(style, "pre") {
		return dom.First(n, atom.Pre) == nil
	}
	return false
}

// Source returns the code in n as it was typed, without the line numbers,
// toolbars and buttons that highlighters add.
func Source(n *html.Node) string {
	bars := toolbars(n)
	return strings.ReplaceAll(string(appendSource(nil, n, bars)), "\u00a0", " ")
}

func appendSource(buf []byte, parent *html.Node, bars []*html.Node) []byte {
	endLine := func() {
		if len(buf) > 0 && buf[len(buf)-1] != '\n' {
			buf = append(buf, '\n')
		}
	}
	isSeries := isCodeSeries(parent)
	for n := parent.FirstChild; n != nil; n = n.NextSibling {
		switch {
		case n.Type == html.TextNode:
			buf = append(buf, n.Data...)
		case n.DataAtom == atom.Br:
			buf = append(buf, '\n')
		case isControl(n), isGutter(n), slices.Contains(bars, n):
		case n.DataAtom == atom.Code && n.PrevSibling != nil && n.PrevSibling.DataAtom == atom.Code && isSeries:
			endLine()
			if n.FirstChild == nil {
				buf = append(buf, '\n')
			}
			buf = appendSource(buf, n, bars)
		case n.DataAtom != atom.Td && dom.IsBlock(n), isLine(n):
			endLine()
			buf = appendSource(buf, n, bars)
			if next := n.NextSibling; next == nil || next.DataAtom != atom.Br && !strings.HasPrefix(next.Data, "\n") {
				endLine()
			}
		default:
			buf = appendSource(buf, n, bars)
		}
	}
	return buf
}

// isCodeSeries reports whether n is a <pre> with no text but in its elements. Each
// <code> in it is then a line, or the sample in another dialect, and not a word.
func isCodeSeries(n *html.Node) bool {
	for c := n.FirstChild; c != nil && n.DataAtom == atom.Pre; c = c.NextSibling {
		if c.Type == html.TextNode && strings.TrimSpace(c.Data) != "" {
			return false
		}
	}
	return n.DataAtom == atom.Pre
}

// isLine reports whether a highlighter has marked n as one line.
func isLine(n *html.Node) bool {
	_, numbered := dom.Lookup(n, "data-line")
	return numbered || dom.HasClass(n, "line", "code-line", "token-line", "code-block-line", "highlight-line", "giallo-l")
}
