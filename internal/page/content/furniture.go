package content

import (
	"golang.org/x/net/html/atom"

	"pacfetch/internal/page/dom"
)

// dropFurniture drops the elements that are marked as furniture, until
// restorePassages takes a second look. Marks on a wrapper describe the layout
// ("has-sidebar"), so one with most of the prose stays.
func (t *tree) dropFurniture() {
	total := t.boxes[0].worth
	for i := range t.within(0) {
		b := &t.boxes[i]
		switch {
		case b.role&(roleFurniture|roleLandmark) == 0, b.holdsMain, t.isContentsPage(i), b.isFalseMenu():
		case b.role&roleLandmark != 0:
			b.dropped = b.worth <= 0.85*total
		case t.holds(i, t.headline):
			b.dropped = b.worth <= 0.1*total
		default:
			b.dropped = b.worth <= 0.5*total
		}
	}
	t.sum()
}

// isFalseMenu reports whether b is marked as navigation, but is long and mostly
// not links.
func (b *box) isFalseMenu() bool {
	return b.size > littleProse && b.links*2 < b.size &&
		(b.node.DataAtom == atom.Nav || dom.Attr(b.node, "role") == "navigation")
}

// dropComments drops readers' comments under an article that stands without
// them. In a thread they are the content, and a page that is mostly comments is one.
func (t *tree) dropComments() {
	if t.thread {
		return
	}
	var comments []int
	all := t.boxes[0].signal()
	rest, said := all, 0.0 // what is not a comment, and what readers said to each other
	for i := range t.within(0) {
		b := &t.boxes[i]
		if b.role&(roleComments|roleAnswer) != roleComments || b.holdsMain || t.holds(i, t.headline) {
			continue
		}
		if b.role&roleReviews == 0 && t.isByReaders(i) {
			said += b.signal()
		}
		comments, rest, b.dropped = append(comments, i), rest-b.signal(), true
	}
	if said > all/2 || rest < 150 || rest < 600 && rest < all*2/3 || rest < all/8 {
		t.thread = said > 0
		for _, i := range comments {
			t.boxes[i].dropped = false
		}
	}
	t.sum()
}

// isByReaders reports whether i, which is named for comments, is built like them:
// it has a series of entries or a date, and is not a chapter about comments.
func (t *tree) isByReaders(i int) bool {
	if t.isChapter(i) && !t.hasNextComment(i) {
		return false
	}
	for j := range t.within(i) {
		if t.hasNextComment(j) {
			return true
		}
	}
	return t.isDated(i)
}

// hasNextComment reports whether i has the class of a comment, as does the block after it.
func (t *tree) hasNextComment(i int) bool {
	b := &t.boxes[i]
	return b.role&roleComments != 0 && b.node.DataAtom != atom.P && dom.IsBlock(b.node) && b.end < t.boxes[b.parent].end &&
		namesRole(dom.Attr(b.node, "class"))&roleComments != 0 && alike(b.node, t.boxes[b.end].node)
}
