package content

import (
	"hash/maphash"
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"pacfetch/internal/page/dom"
	"pacfetch/internal/text"
)

// tidy drops the furniture that no markup announced: controls, second copies, and cards for other pages.
func (t *tree) tidy(core int) {
	whole := t.boxes[core].measure
	sums, seen := t.checksums(), map[uint64]int{}
	before := 0 // prose
	for i := range t.within(0) {
		b := &t.boxes[i]
		first, isCopy := seen[sums[i]]
		switch {
		case b.verbatim, i == 0, t.holds(i, t.headline), t.holds(i, core):
		case t.isControl(i):
			b.fate = furniture
		case b.node.DataAtom == atom.Form && (t.thread || t.article) && t.isBlankForm(i):
			b.fate = aside
		case t.isTeasers(i) && before > 2*b.size && (t.article || !hasPrice(dom.Text(b.node))),
			t.article && b.size*2 < whole.size && t.isLinkBox(i):
			b.fate = aside
		case b.size < 40 || b.node.DataAtom != atom.Div && b.node.DataAtom != atom.Section:
		case isCopy && !t.holds(first, i) && t.isSecondCopy(first, i):
			b.fate = furniture
		case !isCopy || !t.holds(first, i):
			seen[sums[i]] = i
		}
		before += b.own.prose
	}
	t.sum()
}

// isControl reports whether i is something to operate, not to read. A button is read if it is long, opens something,
// is a heading, or stands in a sentence or a cell. Beside a heading's own words it is not.
func (t *tree) isControl(i int) bool {
	b := &t.boxes[i]
	if b.node.DataAtom != atom.Button && dom.Attr(b.node, "role") != "button" {
		return false
	}
	inText := t.boxes[b.parent].own.size > 0 || b.node.Parent.DataAtom == atom.Td
	return b.size < 25 && dom.Attr(b.node, "aria-controls") == "" && dom.Attr(b.node, "role") != "tab" &&
		inText == (dom.HeadingLevel(b.node.Parent) > 0)
}

// isBlankForm reports whether the form i only asks for something, such as a reply or a search.
func (t *tree) isBlankForm(i int) bool {
	b := &t.boxes[i]
	return b.size < 2*littleProse && !t.isDated(i) && !t.hasFacts(i) && !hasPrice(dom.Text(b.node)) &&
		(dom.First(b.node, atom.Label) != nil || dom.First(b.node, atom.Button) != nil)
}

// isSecondCopy reports whether i, which has the same words as first, is there only for another screen or, as bare text,
// for an editor. Nothing lies between those, while equal posts have their own labels.
// Equal lines of code are no copies.
func (t *tree) isSecondCopy(first, i int) bool {
	a, b := &t.boxes[first], &t.boxes[i]
	classA, classB := dom.Attr(a.node, "class"), dom.Attr(b.node, "class")
	between, isSource := t.boxes[a.end:i], a.own.size < a.size && b.own.size == b.size
	return len(between) < 50 && !slices.ContainsFunc(between, func(b box) bool { return b.own.size > 0 }) &&
		classA != classB && (isSource || b.size >= 120) &&
		!dom.HasWord(classB+" "+dom.Attr(b.node.Parent, "class"), "line", "row", "diff", "code", "log")
}

// isLinkBox reports whether i is a box of links to other articles, with hardly any text of its own. Links under
// a heading or after a colon are left alone, since authors write those, and so are files and a few short ones.
func (t *tree) isLinkBox(i int) bool {
	b := &t.boxes[i]
	if b.node.DataAtom != atom.Div && b.node.DataAtom != atom.Section || b.prose > 0 || b.links*10 <= b.size*8 ||
		b.size < 100 ||
		len(b.node.Attr) == 0 || b.inner&(roleNotes|roleCode|roleContents) != 0 || followsHeading(b.node) {
		return false
	}
	above := dom.PrevElement(b.node)
	if above != nil && above.DataAtom == atom.P && strings.Trim(dom.Text(above), ":：") != dom.Text(above) {
		return false
	}
	return !text.ContainsAny(dom.Text(b.node), ".pdf", ".doc", ".xls", ".zip", "附件")
}

// checksums returns a sum of the text in each element.
func (t *tree) checksums() []uint64 {
	sums := make([]uint64, len(t.boxes))
	seed := maphash.MakeSeed()
	for i := len(t.boxes) - 1; i > 0; i-- {
		b := &t.boxes[i]
		for c := b.node.FirstChild; c != nil && b.own.size > 0; c = c.NextSibling {
			if words := strings.TrimSpace(c.Data); c.Type == html.TextNode && words != "" {
				sums[i] += maphash.String(seed, words)
			}
		}
		sums[b.parent] += sums[i]
	}
	return sums
}

// weighTeasers lowers the worth of teasers on a page that has prose of its own.
// On a page without, they are the content.
func (t *tree) weighTeasers() {
	var teasers []int
	own, size := t.boxes[0].prose, 0
	for i := 0; i < len(t.boxes); i++ {
		if b := &t.boxes[i]; t.isTeasers(i) && !t.holds(i, t.headline) {
			teasers, own, size, i = append(teasers, i), own-b.prose, size+b.size, b.end-1
		}
	}
	for _, i := range teasers {
		for j := range t.within(i) {
			if m := &t.boxes[j].own; own < littleProse || own*5 < size {
				m.worth = max(m.worth, 0.5*float64(m.size))
			} else {
				m.worth /= 4
			}
		}
	}
	t.sum()
}

// isTeasers reports whether i is a series of cards, each of which offers another page with a
// linked title and a picture or a summary. Cards under a heading among an author's chapters were chosen for this page.
func (t *tree) isTeasers(i int) bool {
	b := &t.boxes[i]
	if b.links < 45 {
		return false
	}
	cards, size := 0, 0
	for child := range t.children(i) {
		if t.isCard(child) {
			cards, size = cards+1, size+t.boxes[child].size
		}
	}
	return cards >= 3 && size*10 >= b.size*8 && (!followsHeading(b.node) || !t.isChapter(b.parent))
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

// followsHeading reports whether the element before n is, or wraps, a subheading.
func followsHeading(n *html.Node) bool {
	above := dom.PrevElement(n)
	return above != nil && (dom.HeadingLevel(above) > 1 ||
		above.FirstChild != nil && dom.HeadingLevel(above.FirstChild) > 1)
}
