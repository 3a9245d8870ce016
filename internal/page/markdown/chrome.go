package markdown

import (
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"pacfetch/internal/page/dom"
	"pacfetch/internal/text"
)

const (
	maxLabel    = 100 // the most text, in the units of dom.Size, that a listing's toolbar has
	maxToolbars = 4   // more blocks than this are lines of code
)

// isGutter reports whether n holds a listing's line numbers.
func isGutter(n *html.Node) bool {
	return dom.HasClass(n, "gutter", "lineno", "linenos", "linenodiv", "ln", "lnt", "line-number", "linenumber",
		"line-numbers-rows", "hljs-ln-numbers", "pre-numbering", "rouge-gutter", "blob-num", "crayon-nums",
		"code-snippet__line-index")
}

// isControl reports whether n, in a listing, is something to operate, or a line's number that cannot be selected.
func isControl(n *html.Node) bool {
	if n.DataAtom == atom.Button || dom.Attr(n, "role") == "button" ||
		n.DataAtom == atom.Em && dom.Attr(n, "onclick") != "" {
		return true
	}
	class := strings.ToLower(dom.Attr(n, "class"))
	if strings.Contains(class, "select-none") || strings.Contains(dom.Attr(n, "style"), "user-select") {
		number := strings.TrimSpace(ownText(n))
		return number != "" && strings.Trim(number, "0123456789") == "" && dom.PrevElement(n) == nil &&
			n.Parent.DataAtom != atom.Pre
	}
	isControl := text.ContainsAny(class, "copy", "clipboard", "btn", "button", "toolbar")
	if !isControl || n.DataAtom == atom.Code || !isShort(n) {
		return false
	}
	// The code itself may be marked as what is to be copied.
	words := strings.ToLower(dom.Text(n))
	return text.ContainsAny(class, "btn", "button", "toolbar") && dom.First(n, atom.Code) == nil ||
		words == "copy" || words == "copied!" || words == "copy code" || strings.HasPrefix(words, "copy to clipboard") ||
		strings.HasPrefix(words, "复制") || strings.HasPrefix(words, "複製")
}

// ownText returns the text of an element that holds nothing else, or "".
func ownText(n *html.Node) string {
	if t := n.FirstChild; t != nil && t == n.LastChild && t.Type == html.TextNode {
		return t.Data
	}
	return ""
}

// isShort reports whether root has no more in it than a toolbar has.
func isShort(root *html.Node) bool {
	size := 0
	for n := root; n != nil && size <= maxLabel; n = dom.Next(n, root) {
		size++
		if n.Type == html.TextNode {
			size += dom.Size(n.Data[:min(len(n.Data), 10*maxLabel)]) - 1
		}
	}
	return size <= maxLabel
}

// toolbars returns the elements in a <pre> that stand around its <code> and are not
// code: bars above it, and links beside it. If the <pre> has bare text too, it is all code.
func toolbars(pre *html.Node) (bars []*html.Node) {
	if pre.DataAtom != atom.Pre {
		return nil
	}
	for holder := dom.First(pre, atom.Code); holder != nil && holder != pre; holder = holder.Parent {
		above := true
		for n := holder.Parent.FirstChild; n != nil; n = n.NextSibling {
			switch class := dom.Attr(n, "class"); {
			case n == holder:
				above = false
			case n.Type == html.TextNode && strings.TrimSpace(n.Data) != "":
				return nil
			case n.Type != html.ElementNode, n.DataAtom == atom.Code, !isShort(n), dom.First(n, atom.Code) != nil, isGutter(n):
			case n.DataAtom == holder.DataAtom && class == dom.Attr(holder, "class") &&
				(class != "" || holder.FirstChild != holder.LastChild):
				return nil // they are lines
			case above && dom.IsBlock(n), n.DataAtom == atom.A && class != "", isBarOfControls(n),
				text.ContainsAny(strings.ToLower(class), "lang", "title", "header", "filename", "label"):
				bars = append(bars, n)
			}
			if len(bars) > maxToolbars {
				return nil
			}
		}
	}
	return bars
}

// isBarOfControls reports whether n is a block whose words are all in links and buttons.
func isBarOfControls(n *html.Node) bool { return dom.IsBlock(n) && len(labels(nil, n)) == 0 }

// labels appends the texts in a toolbar that are not those of its links and buttons.
func labels(all []string, n *html.Node) []string {
	switch {
	case n.Type == html.TextNode && dom.Size(n.Data) > 0:
		return append(all, strings.TrimSpace(n.Data))
	case n.DataAtom == atom.A, isControl(n) && !dom.IsBlock(n):
		return all
	}
	for c := n.FirstChild; c != nil; c = c.NextSibling {
		all = labels(all, c)
	}
	return all
}

// fileName returns the label of a toolbar that names a file, which is worth keeping, or "".
func fileName(bars []*html.Node) string {
	for _, bar := range bars {
		for _, label := range labels(nil, bar) {
			if strings.ContainsAny(strings.TrimRight(label, "."), "./") && !isLanguage(label) {
				return label
			}
		}
	}
	return ""
}
