package content

import (
	"golang.org/x/net/html/atom"

	"pacfetch/internal/page/dom"
)

// dropComments sets aside readers' comments under an article that stands without them. In a thread they
// are the content, and a page that is mostly comments is one.
// Unless isArticle is set, the markup must show an article.
func (t *tree) dropComments(isArticle bool) {
	mayBeArticle := isArticle
	var comments []int
	all := t.boxes[0].signal()
	rest, said := all, 0.0 // what is not a comment, and what readers said to each other
	for i := range t.within(0) {
		b := &t.boxes[i]
		mayBeArticle = mayBeArticle || b.role&roleBody != 0 && b.prose > 0
		if t.thread || b.role&(roleComments|roleAnswer) != roleComments || b.inner&roleMain != 0 || t.holds(i, t.headline) {
			continue
		}
		byReaders := t.isByReaders(i)
		if !byReaders && t.isPassage(i) {
			continue
		}
		if byReaders && b.role&roleReviews == 0 {
			said += b.signal()
		}
		comments, rest, b.fate = append(comments, i), rest-b.signal(), aside
	}
	standsAlone := rest >= 600 || rest >= 150 && rest >= all*2/3
	isMostlyTalk := !isArticle && (said > all/2 || rest < all/8)
	if !mayBeArticle || !standsAlone || isMostlyTalk {
		t.thread = t.thread || said > 0
		for _, i := range comments {
			t.boxes[i].fate = kept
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

// signal is the worth beyond what any short label has.
func (m measure) signal() float64 {
	return m.worth - 0.25*float64(m.size-m.links) - 0.1*float64(m.links)
}
