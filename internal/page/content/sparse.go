package content

import (
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"pacfetch/internal/page/dom"
)

// This file is about pages with little prose, such as indexes and shops, where
// one stray sentence can outweigh all that the reader came for.

// littleProse is about two paragraphs, in the units of dom.Size.
const littleProse = 500

// weighEntries raises the worth of an index's entries: a table of contents, or
// lines with a linked title and a date.
func (t *tree) weighEntries() {
	if t.boxes[0].prose >= 3*littleProse {
		return
	}
	for i := range t.within(0) {
		b := &t.boxes[i]
		if t.isContentsPage(i) ||
			t.boxes[0].prose < littleProse && (b.node.DataAtom == atom.Li || b.node.DataAtom == atom.Tr) &&
				b.links >= 20 && b.size <= 300 && b.end-i <= 12 && isDate(dom.Text(b.node)) {
			for j := range t.within(i) {
				m := &t.boxes[j].own
				m.worth = max(m.worth, 0.6*float64(m.size))
			}
		}
	}
	t.sum()
}

// isContentsPage reports whether i is a table of contents that fills the page, or is all it offers.
func (t *tree) isContentsPage(i int) bool {
	b := &t.boxes[i]
	return b.role&(roleContents|roleLandmark) == roleContents &&
		(t.boxes[0].prose == 0 || t.boxes[0].prose < 3*littleProse && b.size*2 > t.boxes[0].size)
}

// enlarge moves up from a choice that has little prose and is a small part of
// the page, since nothing then shows that the rest is noise.
func (t *tree) enlarge(best int) int {
	if b := &t.boxes[best]; b.prose >= littleProse || b.role&roleBody != 0 && b.prose > 0 {
		return best
	}
	for best > 0 && t.boxes[best].role&roleMain == 0 && !t.holds(best, t.headline) &&
		t.boxes[best].size*4 < t.boxes[0].size {
		best = t.boxes[best].parent
	}
	return best
}

// lead returns the dates and prices that stand between the headline and the
// content, when the two lie apart.
func (t *tree) lead(best int) []*html.Node {
	var nodes []*html.Node
	for i := t.boxes[t.headline].end; i < best && len(nodes) < 2; i++ {
		b := &t.boxes[i]
		switch {
		case b.dropped:
			i = b.end - 1
		case b.own.size > 0 && b.size < 100 && b.links*2 < b.size && b.end <= best:
			if text := dom.Text(b.node); (isDate(text) || hasPrice(text)) && !t.isDropped(i) {
				nodes = append(nodes, b.node)
			}
			i = b.end - 1
		}
	}
	return nodes
}

// hasPrice reports whether text has a currency sign and a figure.
func hasPrice(text string) bool {
	return strings.ContainsAny(text, "$€£¥￥₹") && strings.ContainsAny(text, "0123456789")
}
