package content

import (
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"pacfetch/internal/page/dom"
	"pacfetch/internal/text"
)

// isPassage reports whether i is built like something to read, whatever its name.
// Furniture is built of links, controls, cards and bare labels.
func (t *tree) isPassage(i int) bool {
	b := &t.boxes[i]
	switch {
	case t.isInSentence(i), t.isChapter(i) && dom.First(b.node, atom.Form) == nil:
		return true
	}
	var written, paragraph, code, control, card bool
	for j := range t.within(i) {
		c := &t.boxes[j]
		written = written || c.verbatim || isTextBlock(c.node) && c.size > c.links ||
			c.own.size > c.own.links && hasSentence(c.node)
		paragraph = paragraph || c.parent == i && c.node.DataAtom == atom.P && c.prose > 0
		code = code || c.verbatim
		control = control || c.node.DataAtom == atom.Form || c.node.DataAtom == atom.Button
		card = card || c.size*4 > b.size && t.isCard(j)
	}
	switch {
	case control && !code && b.prose < 300:
		return false
	case paragraph, b.size < 200 && b.links < b.size && hasPrice(dom.Text(b.node)):
		return true
	}
	return written && b.links*2 < b.size && !card
}

// isInSentence reports whether i is a line of a writer's text, or words within one.
// A link counts only beside other words, and not in a heading, where it is "edit".
func (t *tree) isInSentence(i int) bool {
	b := &t.boxes[i]
	if dom.IsBlock(b.node) {
		return isTextBlock(b.node) && b.own.size > b.own.links
	}
	block, beside := b, false
	for i > 0 && !dom.IsBlock(block.node) {
		i = block.parent
		block = &t.boxes[i]
		beside = beside || block.own.size > 0
	}
	if b.links*2 < b.size {
		return beside || isTextBlock(block.node) && b.size > 0
	}
	return beside && dom.HeadingLevel(block.node) == 0
}

// isChapter reports whether i is a heading with a paragraph of its own under it.
func (t *tree) isChapter(i int) bool {
	headed := false
	for child := range t.children(i) {
		c := &t.boxes[child]
		if headed && c.node.DataAtom == atom.P && c.links*2 < c.size {
			return true
		}
		headed = headed || dom.HeadingLevel(c.node) > 0 && c.links < c.size
	}
	return false
}

// isTextBlock reports whether n is of a kind that holds a writer's text.
func isTextBlock(n *html.Node) bool {
	switch n.DataAtom {
	case atom.P, atom.Li, atom.Dt, atom.Dd, atom.Td, atom.Th, atom.Blockquote, atom.Caption, atom.Figcaption, atom.Summary:
		return true
	}
	return dom.HeadingLevel(n) > 0
}

// hasSentence reports whether the text directly in n is more than a label.
func hasSentence(n *html.Node) bool {
	for c := n.FirstChild; c != nil; c = c.NextSibling {
		if c.Type == html.TextNode && (isPunctuated(c.Data) || dom.Size(c.Data) >= 60) {
			return true
		}
	}
	return false
}

// hasPrice reports whether text has a currency sign and a figure.
func hasPrice(text string) bool {
	return strings.ContainsAny(text, "$€£¥￥₹") && strings.ContainsAny(text, "0123456789")
}

// isDated reports whether i has a date that stands apart from a writer's text.
func (t *tree) isDated(i int) bool { return t.boxes[i].dates > 0 }

// isDate reports whether text, a short line, tells a time.
func isDate(words string) bool {
	if !strings.ContainsAny(words, "0123456789") || text.ContainsAny(words, "Joined", "注册") {
		return false
	}
	hours, minutes, _ := strings.Cut(words, ":")
	isClock := len(minutes) >= 2 && strings.Trim(hours[max(len(hours)-1, 0):]+minutes[:2], "0123456789") == ""
	return isClock || text.ContainsAny(words, " ago", "前", ", 20", " 201", " 202", "/20") ||
		strings.Contains(words, "20") && (strings.Count(words, "-") == 2 || strings.Contains(words, "年"))
}
