package content

import (
	"golang.org/x/net/html/atom"

	"pacfetch/internal/page/dom"
)

// dropFurniture drops what is plainly furniture. A name such as "menu" or "share" is enough only outside the content.
// Within it, a name tells a topic as often as a role, so the element must be built like furniture too. Marks on a
// wrapper describe the layout ("has-sidebar"), so one with most of the page stays.
func (t *tree) dropFurniture(main int, mayBeArticle bool) {
	total := t.boxes[0].worth
	var named []int
	for i := range t.within(0) {
		b := &t.boxes[i]
		share := 0.5
		if b.role&roleLandmark != 0 {
			share = 0.85
		} else if t.holds(i, t.headline) && b.links*2 < b.size {
			share = 0
		}
		switch {
		case b.role&(roleFurniture|roleLandmark|roleBox) == 0, b.inner&roleMain != 0, t.isFalseMenu(i):
		case b.worth > share*total && (main == 0 || t.holds(main, i) || t.holds(i, t.headline)):
		case t.holds(t.main, i) && b.role&roleLandmark == 0 && b.size > max(littleProse, t.boxes[main].size/2):
		case b.role&(roleFurniture|roleLandmark) == 0:
			b.fate, named = aside, append(named, i)
		case b.role&roleLandmark == 0:
			b.fate, named = furniture, append(named, i)
		default:
			b.fate = furniture
		}
	}
	t.sum()
	content := main
	if main == 0 {
		content = t.core(0)
		// The content reaches as far as its headline and its other sections.
		if parent := t.boxes[content].parent; t.headline < content && t.holds(parent, t.headline) {
			content = parent
		}
		for t.boxes[content].node.DataAtom == atom.Section {
			content = t.boxes[content].parent
		}
	}
	whole := t.boxes[content].measure
	t.article = mayBeArticle && whole.prose*2 > whole.size || t.thread && whole.prose > littleProse
	for _, i := range named {
		b := &t.boxes[i]
		names := dom.Attr(b.node, "class") + " " + dom.Attr(b.node, "id")
		isSiteFooter := main == 0 && dom.HasWord(names, "footer", "foot") && t.boxes[b.parent].size == t.boxes[0].size
		if t.holds(content, i) && !isSiteFooter {
			t.reconsider(i)
		}
	}
	t.sum()
}

// reconsider decides on i, which lies in the content and is named like furniture, and on what is named so within it.
func (t *tree) reconsider(root int) {
	t.boxes[root].fate = kept
	for i := range t.within(root) {
		switch b := &t.boxes[i]; {
		case b.role&roleLandmark != 0 && !t.isFalseMenu(i):
			b.fate = furniture
		case b.role&(roleFurniture|roleBox) == 0, b.size < 200 && isDate(dom.Text(b.node)), t.isPassage(i):
		case b.role&roleFurniture != 0 && (b.size < 100 || b.role&roleConsent != 0):
			b.fate = furniture
		case t.article || (b.role&roleFurniture != 0 || b.size > littleProse) && !t.isDated(i) && !hasPrice(dom.Text(b.node)):
			b.fate = aside
		}
	}
}

// isFalseMenu reports whether i is marked as navigation, but is mostly not links, and is long or in the main area.
func (t *tree) isFalseMenu(i int) bool {
	b := &t.boxes[i]
	return (b.size > littleProse || t.holds(t.main, i) && b.links > 0) && b.links*2 < b.size &&
		(b.node.DataAtom == atom.Nav || dom.Attr(b.node, "role") == "navigation")
}
