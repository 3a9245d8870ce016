package markdown

import (
	"strings"
	"unicode/utf8"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"pacfetch/internal/page/dom"
	"pacfetch/internal/text"
)

func (c *converter) formula(n *html.Node) {
	if tex := dom.Attr(n, "alttext"); tex != "" {
		c.tex(tex)
	} else if a := dom.First(n, atom.Annotation); a != nil {
		c.tex(dom.Text(a))
	} else {
		c.tex(string(appendTeX(nil, n)))
	}
}

// displayed writes tex in place of n.
func (c *converter) displayed(n *html.Node, tex string) {
	if dom.IsBlock(n) {
		c.blockBreak(2)
		defer c.blockBreak(2)
	}
	c.tex(tex)
}

// texOf returns the source of the formula that n shows, if the page keeps it in an
// attribute of n or has left it in n for a script to draw. Otherwise it returns "".
func texOf(n *html.Node) string {
	isMath := false
	for _, a := range n.Attr {
		switch a.Key {
		case "data-tex", "data-latex":
			return a.Val
		case "data-formula":
			// A cell's formula, or one that starts with =, is a spreadsheet's.
			if n.DataAtom != atom.Td && !strings.HasPrefix(a.Val, "=") && isShort(n) && dom.TreeSize(n) == 0 {
				return a.Val
			}
		case "eeimg":
			isMath = true
		case "class":
			isMath = isMath || text.ContainsAny(a.Val, "math", "tex", "equation") &&
				dom.HasClass(n, "math", "arithmatex", "math-inline", "math-display", "math-block", "latex", "tex", "equation")
		}
	}
	switch source := strings.TrimSpace(ownText(n)); {
	case !isMath:
		return ""
	case n.DataAtom == atom.Img:
		return dom.Attr(n, "alt")
	case undelimited(source) != source, strings.HasPrefix(source, `\begin{`):
		return source
	}
	return dom.Attr(n, "data-math")
}

// undelimited returns TeX without the marks that set it off from prose.
func undelimited(s string) string {
	for _, marks := range [...][2]string{{`\(`, `\)`}, {`\[`, `\]`}, {"$$", "$$"}, {"$", "$"}} {
		inner, ok := strings.CutPrefix(s, marks[0])
		if ok && inner != "" && strings.Index(inner, marks[1]) == len(inner)-len(marks[1]) {
			return strings.TrimSuffix(inner, marks[1])
		}
	}
	return s
}

func (c *converter) tex(s string) {
	s = undelimited(strings.TrimSpace(s))
	if inner, ok := strings.CutPrefix(s, `{\displaystyle `); ok {
		s = strings.TrimSuffix(inner, "}")
	}
	s = strings.Join(strings.Fields(s), " ")
	if s != "" {
		c.markup("$" + c.cellSafe(s) + "$")
	}
}

// appendTeX writes MathML as TeX. Its text alone would say something else: a
// fraction or a power would read as a product.
func appendTeX(buf []byte, n *html.Node) []byte {
	if n.Type == html.TextNode {
		return append(buf, strings.TrimSpace(n.Data)...)
	}
	// Each mark precedes one child, which is then a group.
	var marks []string
	var open, between, end string
	switch n.Data {
	case "mfrac":
		marks = []string{`\frac`, ""}
	case "msup", "mover":
		marks = []string{"", "^"}
	case "msub", "munder":
		marks = []string{"", "_"}
	case "msubsup", "munderover":
		marks = []string{"", "_", "^"}
	case "mroot":
		marks, end = []string{"", "^{1/"}, "}"
	case "msqrt":
		open, end = `\sqrt{`, "}"
	case "mfenced":
		open, between, end = "(", ",", ")"
	case "mtable":
		open, between, end = `\begin{matrix}`, `\\`, `\end{matrix}`
	case "mtr":
		between = "&"
	case "mspace":
		open = " "
	case "mtext":
		open, end = `\text{`, "}"
	case "annotation-xml":
		return buf
	}
	buf = append(buf, open...)
	i := 0
	for child := n.FirstChild; child != nil; child = child.NextSibling {
		if child.Type == html.TextNode && strings.TrimSpace(child.Data) == "" {
			continue
		}
		if i > 0 {
			buf = append(buf, between...)
		}
		if i < len(marks) {
			buf = append(buf, marks[i]...)
		}
		if i >= len(marks) || n.Data != "mfrac" && isSymbol(child) {
			buf = appendTeX(buf, child)
		} else {
			buf = append(appendTeX(append(buf, '{'), child), '}')
		}
		i++
	}
	return append(buf, end...)
}

// isSymbol reports whether n holds one character, and so needs no braces.
func isSymbol(n *html.Node) bool {
	t := n.FirstChild
	return t != nil && t == n.LastChild && t.Type == html.TextNode && utf8.RuneCountInString(t.Data) == 1
}
