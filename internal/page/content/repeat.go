package content

import (
	"hash/maphash"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"pacfetch/internal/page/dom"
)

// dropRepeats drops the second copies that layouts make: a block written once
// for phones and once for desktops, a carousel's clones, a recurring button.
// Threads and manuals repeat themselves for good reasons, and are left alone.
func (t *tree) dropRepeats(root int) {
	if t.thread || dom.First(t.boxes[root].node, atom.Code) != nil || dom.First(t.boxes[root].node, atom.Pre) != nil {
		return
	}
	sums := t.checksums(root)
	seen := map[uint64]int{} // the first element with each sum
	for i := range t.within(root) {
		b := &t.boxes[i]
		isButton := b.size > 0 && b.links == b.size && t.boxes[b.parent].own.size == 0
		if b.verbatim || b.node.DataAtom != atom.Div && b.node.DataAtom != atom.Section || b.size < 120 && !isButton {
			continue
		}
		if first, ok := seen[sums[i]]; !ok {
			seen[sums[i]] = i
		} else if !t.holds(first, i) && !t.holds(i, t.headline) {
			b.dropped = true
		}
	}
}

// checksums returns a sum of the text and the link targets in each element.
func (t *tree) checksums(root int) []uint64 {
	sums := make([]uint64, len(t.boxes))
	seed := maphash.MakeSeed()
	for i := t.boxes[root].end - 1; i > root; i-- {
		b := &t.boxes[i]
		if b.dropped || b.size == 0 {
			continue
		}
		for c := b.node.FirstChild; c != nil && b.own.size > 0; c = c.NextSibling {
			if c.Type == html.TextNode {
				sums[i] += maphash.String(seed, c.Data)
			}
		}
		if b.node.DataAtom == atom.A {
			sums[i] += maphash.String(seed, dom.Attr(b.node, "href"))
		}
		sums[b.parent] += sums[i]
	}
	return sums
}
