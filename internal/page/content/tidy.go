package content

import (
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"pacfetch/internal/page/dom"
	"pacfetch/internal/text"
)

// tidy drops the noise inside root that no markup announced.
func (t *tree) tidy(root int) {
	whole := t.boxes[root].measure
	// On a page that is mostly links, such as an index, the links are the content.
	isProse := whole.prose*2 > whole.size
	for i := range t.within(root) {
		b := &t.boxes[i]
		if i == root || b.verbatim || t.holds(i, t.headline) || b.size*2 > whole.size {
			continue
		}
		b.dropped = t.isControl(i) || isProse && t.isLinkFarm(i)
	}
	t.sum()
	if t.thread {
		t.trimPosts(root)
	}
	t.dropRepeats(root)
	t.sum()
	t.dropTrailingTeasers(root)
	t.sum()
}

// isControl reports whether i is something to operate, not to read.
func (t *tree) isControl(i int) bool {
	b := &t.boxes[i]
	switch b.node.DataAtom {
	case atom.Button:
		// A long one, or one that is a heading, is the question of an accordion.
		return b.size < 25 && (dom.HeadingLevel(b.node.Parent) == 0 || t.boxes[b.parent].own.size > 0)
	case atom.Form:
		return b.prose < 200 && b.size < 400 &&
			(dom.First(b.node, atom.Label) != nil || dom.First(b.node, atom.Button) != nil) && !hasPrice(dom.Text(b.node))
	}
	return false
}

// isLinkFarm reports whether i is a box of links with hardly any text of its own.
// Plain lists, and links under a heading, are left alone: authors write those.
func (t *tree) isLinkFarm(i int) bool {
	b := &t.boxes[i]
	class := dom.Attr(b.node, "class")
	if b.node.DataAtom != atom.Div && b.node.DataAtom != atom.Section || b.prose > 0 || b.links*10 <= b.size*7 ||
		class == "" || text.ContainsAny(class, "toctree", "ref", "list", "section") || t.followsHeading(i) {
		return false
	}
	links := 0
	for j := range t.within(i) {
		if t.boxes[j].node.DataAtom == atom.A {
			links++
		}
	}
	return links >= 3
}

// followsHeading reports whether the element before i is, or wraps, a subheading.
func (t *tree) followsHeading(i int) bool {
	n := t.boxes[i].node.PrevSibling
	for n != nil && n.Type != html.ElementNode {
		n = n.PrevSibling
	}
	return n != nil && (dom.HeadingLevel(n) > 1 ||
		n.FirstChild != nil && dom.HeadingLevel(n.FirstChild) > 1 && dom.First(n, atom.P) == nil)
}
