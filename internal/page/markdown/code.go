package markdown

import (
	"bytes"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"pacfetch/internal/page/dom"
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
	return n.Parent != nil && n.Parent.DataAtom == atom.Pre || dom.First(n, atom.Br) != nil || dom.First(n, atom.Div) != nil || ownLanguage(n) != ""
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
		c.lines(source)
	default:
		fence := strings.Repeat("`", max(longestRun(source)+1, 3))
		c.lines(fence + language(n) + "\n" + source + "\n" + fence)
	}
}

// longestRun returns the length of the longest run of backticks in s.
func longestRun(s string) int {
	longest, run := 0, 0
	for i := range len(s) {
		if run++; s[i] != '`' {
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

// Source returns the code in n as it was typed, without the line numbers
// and buttons that highlighters add.
func Source(n *html.Node) string {
	return strings.ReplaceAll(string(appendSource(nil, n)), "\u00a0", " ")
}

func appendSource(buf []byte, parent *html.Node) []byte {
	endLine := func() {
		if len(buf) > 0 && buf[len(buf)-1] != '\n' {
			buf = append(buf, '\n')
		}
	}
	for n := parent.FirstChild; n != nil; n = n.NextSibling {
		switch {
		case n.Type == html.TextNode:
			buf = append(buf, n.Data...)
		case n.DataAtom == atom.Br:
			buf = append(buf, '\n')
		case n.DataAtom == atom.Button, isGutter(n), n.DataAtom == atom.Em && dom.Attr(n, "onclick") != "":
		case n.DataAtom == atom.Code && n.PrevSibling != nil && n.PrevSibling.DataAtom == atom.Code && dom.Attr(n, "class") != "":
			endLine() // one sample in two dialects
			buf = appendSource(buf, n)
		case n.DataAtom != atom.Td && dom.IsBlock(n), dom.HasClass(n, "line", "code-line", "token-line"):
			endLine()
			buf = appendSource(buf, n)
			if next := n.NextSibling; next == nil || next.DataAtom != atom.Br && !strings.HasPrefix(next.Data, "\n") {
				endLine()
			}
		default:
			buf = appendSource(buf, n)
		}
	}
	return buf
}

// isGutter reports whether n holds a listing's line numbers.
func isGutter(n *html.Node) bool {
	return dom.HasClass(n, "gutter", "lineno", "linenos", "linenodiv", "ln", "lnt", "line-number", "linenumber",
		"line-numbers-rows", "hljs-ln-numbers", "pre-numbering", "rouge-gutter", "blob-num", "crayon-nums")
}

// language returns the language that highlighters have noted on a listing, its
// <code> or its wrappers.
func language(n *html.Node) string {
	if code := dom.First(n, atom.Code); code != nil {
		if lang := ownLanguage(code); lang != "" {
			return lang
		}
	}
	for range 4 {
		if lang := ownLanguage(n); lang != "" || n.Parent == nil {
			return lang
		}
		if n = n.Parent; n.DataAtom != atom.Div && n.DataAtom != atom.Figure && n.DataAtom != atom.Code {
			break
		}
	}
	return ""
}

func ownLanguage(n *html.Node) string {
	for _, key := range [...]string{"data-language", "data-lang", "data-code-language"} {
		if lang := dom.Attr(n, key); lang != "" {
			return languageName(lang)
		}
	}
	if lang := dom.Attr(n, "lang"); lang != "" && n.DataAtom == atom.Pre {
		return languageName(lang)
	}
	classes := strings.Fields(dom.Attr(n, "class"))
	for _, class := range classes {
		for _, prefix := range [...]string{"language-", "lang-", "highlight-source-", "highlight-", "mw-highlight-lang-", "brush:", "src-"} {
			if lang, ok := strings.CutPrefix(class, prefix); ok && lang != "" {
				return languageName(lang)
			}
		}
	}
	if len(classes) >= 2 {
		switch classes[0] {
		case "brush:", "sourceCode", "hljs", "highlight", "syntaxhighlighter":
			return languageName(classes[1])
		}
		if classes[1] == "hljs" || classes[0] == "rust" {
			return languageName(classes[0])
		}
	}
	return ""
}

// languageName returns s if it can label a fence and says something.
func languageName(s string) string {
	s = strings.ToLower(strings.TrimSuffix(s, ";"))
	switch s {
	case "default", "none", "auto", "plain", "plaintext", "nohighlight", "undefined", "notranslate", "highlight":
		return ""
	}
	if len(s) > 24 || strings.Trim(s, "abcdefghijklmnopqrstuvwxyz0123456789+#._-") != "" {
		return ""
	}
	return s
}
