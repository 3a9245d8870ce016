package content

import (
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"pacfetch/internal/page/dom"
)

// Sizes of prose, in the units of dom.Size.
const (
	littleProse = 500 // about two paragraphs
	longProse   = 1500
)

// The weights of core. Scores on the corpus change little around these values.
const (
	noiseCost     = 3 // of a unit of text, in units of the page's average worth
	bodyBonus     = 1.3
	headlineBonus = 1.05
)

// core returns the element in root that has most of its worth in the least text. If that has little
// prose, nothing shows that the rest is noise, and it is one that has the headline or much of the page.
func (t *tree) core(root int) int {
	best, bestScore := root, 0.0
	total := t.boxes[root].worth
	density := total / float64(max(t.boxes[root].size, 1))
	for i := range t.within(root) {
		b := &t.boxes[i]
		if b.size == 0 || i > root && !isContainer(b.node) {
			continue
		}
		score := b.worth / (total + noiseCost*density*float64(b.size))
		if b.role&roleBody != 0 && !t.thread {
			score *= bodyBonus
		}
		if t.holds(i, t.headline) {
			score *= headlineBonus
		}
		if score >= bestScore {
			best, bestScore = i, score
		}
	}
	if b := &t.boxes[best]; b.prose < littleProse && (b.role&roleBody == 0 || b.prose == 0) {
		isArticle := func(i int) bool {
			return t.headline > 0 && t.boxes[i].prose*2 > max(t.boxes[i].size, 300)
		}
		for best > root && !isArticle(best) && t.boxes[best].size*2 < t.boxes[root].size {
			best = t.boxes[best].parent
		}
	}
	return best
}

// isContainer reports whether n can stand for a whole page's content.
func isContainer(n *html.Node) bool {
	switch n.DataAtom {
	case atom.P, atom.Pre, atom.Code, atom.A, atom.Li, atom.Ul, atom.Ol, atom.Dl, atom.Dd, atom.Blockquote,
		atom.Table, atom.Tbody, atom.Tr:
		return false
	}
	return dom.HeadingLevel(n) == 0 && dom.IsBlock(n) || n.DataAtom == 0
}

// narrow sets aside what lies around core and does not belong with it. The marked main area may be 0.
func (t *tree) narrow(core, main int, isArticle bool) {
	// If core is the longest post of several, all of them are the content.
	for i := core; i > main; i = t.boxes[i].parent {
		for sibling := range t.children(t.boxes[i].parent) {
			if sibling != i && t.isPost(sibling, i) {
				core = i
			}
		}
	}
	for i := core; i > 0; i = t.boxes[i].parent {
		parent := t.boxes[i].parent
		for sibling := range t.children(parent) {
			// Only the top of the page, with the headline, may lie outside the main area.
			isOutside := main > 0 && !t.holds(main, sibling) && !t.holds(sibling, t.headline)
			isRecord := !isArticle && main == 0 && t.isRecord(sibling, i, core)
			if sibling != i && (isOutside || !isRecord && !t.belongs(sibling, i, core)) {
				t.setAside(sibling)
			}
		}
	}
	t.sum()
}

// belongs reports whether i goes with its sibling, which is or holds core.
func (t *tree) belongs(i, sibling, core int) bool {
	b, s := &t.boxes[i], &t.boxes[sibling]
	isNear := sibling == core || t.boxes[core].size*10 >= s.size*9 && t.holds(s.parent, t.headline)
	switch {
	case b.role&roleBox != 0:
		return isNear && t.hasFacts(i)
	case t.holds(i, t.headline):
		return b.size < littleProse && b.links*2 < b.size
	case t.headline > 0 && t.headline < i && i < core: // a lead, a byline or a box of facts
		return b.links*2 < b.size || b.size < 60
	case i < sibling && b.size < littleProse && b.links*2 < b.size && (t.hasFacts(i) || isNear && t.isDated(i)):
		return true
	case t.isPost(i, sibling):
		return true
	}
	return isNear && i > sibling && (t.hasFacts(i) || s.role&roleBody == 0 && t.isSequel(i))
}

// isRecord reports whether i is a heading or dated entries close beside its sibling, which holds core.
// On a page that is not marked as an article, they are the number or the history of a ticket or the like.
func (t *tree) isRecord(i, sibling, core int) bool {
	b, s := &t.boxes[i], &t.boxes[sibling]
	isClose := t.boxes[core].size*2 > s.size && s.inner&roleBody == 0 && (t.headline == 0 || t.holds(s.parent, t.headline))
	return isClose && b.role&roleBox == 0 && b.links*2 < b.size &&
		(b.dates > 0 && !isLegal(b.node) || dom.Rank(b.node) > 0)
}

// isPost reports whether i has replies to its sibling, or is another post of the same thread.
func (t *tree) isPost(i, sibling int) bool {
	b := &t.boxes[i]
	return b.role&roleReplies != 0 && (t.thread || b.role&roleAnswer != 0) ||
		(t.thread || b.role&rolePost != 0) && b.size > b.links && alike(b.node, t.boxes[sibling].node)
}

// hasFacts reports whether most of i is a table of data, a list of terms or code.
func (t *tree) hasFacts(i int) bool {
	for j := range t.within(i) {
		c := &t.boxes[j]
		if kind := c.node.DataAtom; (kind == atom.Table || kind == atom.Dl || kind == atom.Pre) &&
			c.size*2 > t.boxes[i].size && c.links*2 < c.size {
			return true
		}
	}
	return false
}

// isSequel reports whether i carries on a text: it has the plain markup of a
// writer, not a designer, or is a section of prose.
func (t *tree) isSequel(i int) bool {
	b := &t.boxes[i]
	switch b.node.DataAtom {
	case atom.P, atom.Ul, atom.Ol, atom.H2, atom.H3, atom.Section:
		if len(b.node.Attr) == 0 {
			return true
		}
	}
	return b.prose > 0 && b.links*3 <= b.size && t.isChapter(i)
}

// setAside drops i, except for the headline and the footnotes in it.
func (t *tree) setAside(i int) {
	b := &t.boxes[i]
	switch {
	case i == t.headline, b.role&roleNotes != 0:
	case t.holds(i, t.headline), b.inner&roleNotes != 0:
		for child := range t.children(i) {
			t.setAside(child)
		}
	default:
		b.fate = aside
	}
}

// alike reports whether a and b seem to come from one template.
func alike(a, b *html.Node) bool {
	if a.Data != b.Data {
		return false
	}
	classA, _, _ := strings.Cut(dom.Attr(a, "class"), " ")
	classB, _, _ := strings.Cut(dom.Attr(b, "class"), " ")
	idA, idB := strings.TrimRight(dom.Attr(a, "id"), "0123456789"), strings.TrimRight(dom.Attr(b, "id"), "0123456789")
	return classA == classB && (classA != "" || a.DataAtom == atom.Article) || idA == idB && idA != ""
}
