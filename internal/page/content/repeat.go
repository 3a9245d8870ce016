package content

import (
	"hash/maphash"
	"strings"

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

// dropSecondLinks drops the button on a card, such as "Read more", that leads
// where the card's title does.
func (t *tree) dropSecondLinks(root int) {
	const near = 60 // elements
	seen := map[string]int{}
	for i := range t.within(root) {
		b := &t.boxes[i]
		if b.node.DataAtom != atom.A || b.size == 0 || b.verbatim {
			continue
		}
		href := dom.Attr(b.node, "href")
		title, ok := seen[href]
		if !ok || i-title > near || b.size >= t.boxes[title].size || strings.HasPrefix(href, "#") || strings.HasPrefix(href, "javascript:") || href == "" {
			seen[href] = i
			continue
		}
		b.dropped = b.size < 16 && t.boxes[b.parent].own.size == 0 && !inText(b.node) && isInvitation(strings.ToLower(dom.Text(b.node)))
	}
}

func isInvitation(text string) bool {
	return dom.ContainsAny(text, "more", " now", "view ", "explore", "continue", "details", "全文", "详情", "更多")
}

// dropBareHeadings drops the headings whose whole sections were dropped.
func (t *tree) dropBareHeadings(root int) {
	heading, lost := 0, false // the latest heading, while no text has followed it
	end := func(level int) {
		if heading > 0 && lost && level <= dom.HeadingLevel(t.boxes[heading].node) {
			t.boxes[heading].dropped = true
		}
	}
	for i := root; i < t.boxes[root].end; i++ {
		b := &t.boxes[i]
		switch level := dom.HeadingLevel(b.node); {
		case b.dropped:
			lost, i = lost || b.size > 50, b.end-1
		case level > 0 && b.size > 0:
			end(level)
			if heading, lost = i, false; b.links > 0 || i == t.headline || t.boxes[b.parent].own.size > 0 {
				heading = 0
			}
			i = b.end - 1
		case b.own.size > 0, b.node.DataAtom == atom.Img:
			heading = 0
		}
	}
	end(0)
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
