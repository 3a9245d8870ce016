package content

import (
	"strings"

	"golang.org/x/net/html/atom"

	"pacfetch/internal/page/dom"
)

// teasers returns the elements under root that are series of cards, each of
// which offers another page with a linked title and a picture or a summary.
func (t *tree) teasers(root int) []int {
	var found []int
	for i := range t.within(root) {
		b := &t.boxes[i]
		if n := len(found); b.links < 45 || b.verbatim || t.holds(i, t.headline) || n > 0 && t.holds(found[n-1], i) {
			continue
		}
		cards, size := 0, 0
		for child := range t.children(i) {
			if t.isCard(child) {
				cards, size = cards+1, size+t.boxes[child].size
			}
		}
		// Cards under a heading among an author's paragraphs were chosen for this page.
		if cards >= 3 && size*10 >= b.size*8 && (!t.followsHeading(i) || !t.isChapter(b.parent)) {
			found = append(found, i)
		}
	}
	return found
}

func (t *tree) isCard(i int) bool {
	b := &t.boxes[i]
	if kind := b.node.DataAtom; b.links < 15 || b.size > 500 || kind == atom.P || kind == atom.Tr || kind == atom.Details {
		return false
	}
	for j := i; j < b.end; j++ {
		c := &t.boxes[j]
		if c.node.DataAtom == atom.Pre || c.node.DataAtom == atom.Code ||
			dom.HeadingLevel(c.node) > 0 && strings.Contains(dom.Attr(c.node, "class"), "code") {
			return false
		}
		if c.node.DataAtom == atom.Img || dom.HeadingLevel(c.node) > 0 && c.links > 0 {
			return true
		}
	}
	return false
}

// weighTeasers lowers the worth of teasers on a page that has prose of its
// own. On a page without, they are what the reader came for, and it rises.
func (t *tree) weighTeasers() {
	teasers := t.teasers(0)
	own, size := t.boxes[0].prose, 0
	for _, i := range teasers {
		own, size = own-t.boxes[i].prose, size+t.boxes[i].size
	}
	isListing := own < 500 || own*5 < size
	if isListing && size*2 < t.boxes[0].size {
		return // a short page with a sidebar
	}
	for _, i := range teasers {
		for j := range t.within(i) {
			if m := &t.boxes[j].own; isListing {
				m.worth = max(m.worth, 0.5*float64(m.size))
			} else {
				m.worth /= 4
			}
		}
	}
	t.sum()
}

// dropTrailingTeasers drops the teasers that follow a much longer text.
func (t *tree) dropTrailingTeasers(root int) {
	teasers := t.teasers(root)
	before := 0 // prose
	for i := range t.within(root) {
		b := &t.boxes[i]
		if len(teasers) > 0 && teasers[0] == i {
			teasers = teasers[1:]
			b.dropped = before > 2*b.size && before*10 > (t.boxes[root].prose-b.prose)*8
		}
		before += b.own.prose
	}
}
