package markdown

import (
	"strings"

	"golang.org/x/net/html"

	"pacfetch/internal/page/dom"
)

// drawnFormula returns the text of a formula that KaTeX drew without its source. The
// parts of a stack come from the bottom up, so its bare text would say something else.
func drawnFormula(n *html.Node) string {
	if n.Type == html.TextNode {
		return strings.ReplaceAll(n.Data, zeroWidthSpace, "")
	}
	var b strings.Builder
	for c := n.FirstChild; c != nil; c = c.NextSibling {
		if !dom.HasClass(n, "mfrac", "msupsub", "op-limits") || !dom.HasClass(c, "vlist-t") {
			b.WriteString(drawnFormula(c))
			continue
		}
		// Only a stack that reaches below the line has the second class.
		switch rows, isLow := stack(c), dom.HasClass(c, "vlist-t2"); {
		case len(rows) == 2 && dom.HasClass(n, "mfrac"):
			b.WriteString(grouped(rows[1]) + "/" + grouped(rows[0]))
		case len(rows) == 3:
			b.WriteString(rows[1] + "_" + grouped(rows[0]) + "^" + grouped(rows[2]) + " ")
		case len(rows) == 2 && dom.HasClass(n, "op-limits") && isLow:
			b.WriteString(rows[1] + "_" + grouped(rows[0]) + " ")
		case len(rows) == 2 && dom.HasClass(n, "op-limits"):
			b.WriteString(rows[0] + "^" + grouped(rows[1]) + " ")
		case len(rows) == 2:
			b.WriteString("_" + grouped(rows[0]) + "^" + grouped(rows[1]))
		case isLow:
			b.WriteString("_" + grouped(strings.Join(rows, " ")))
		default:
			b.WriteString("^" + grouped(strings.Join(rows, " ")))
		}
	}
	if dom.HasClass(n, "sqrt") { // its sign is a drawing
		return "√" + grouped(b.String())
	}
	return b.String()
}

// stack returns the text of each row of a stack that has any.
func stack(table *html.Node) (rows []string) {
	if table.FirstChild == nil || table.FirstChild.FirstChild == nil {
		return nil
	}
	for n := table.FirstChild.FirstChild.FirstChild; n != nil; n = n.NextSibling {
		if row := strings.TrimSpace(drawnFormula(n)); row != "" {
			rows = append(rows, row)
		}
	}
	return rows
}

// grouped returns s in parentheses, unless it is one character or a number.
func grouped(s string) string {
	if len([]rune(s)) == 1 || strings.Trim(s, "0123456789") == "" {
		return s
	}
	return "(" + s + ")"
}
