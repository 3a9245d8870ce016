// Package content finds the main content of a web page.
//
// It sets aside what the markup itself calls furniture, picks the element that
// best trades the page's prose against its noise, takes back the running text in
// it that only a name spoke against, and tidies it. When in doubt it keeps text:
// to an agent a missing answer is worse than a menu. It never sees the page's
// address, and drops nothing for its wording.
//
// Measure a change to a rule with internal/test/corpusbench.
package content

import (
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"pacfetch/internal/page/dom"
)

// Hints are what is known of a page besides its visible elements.
type Hints struct {
	Title  string
	Thread bool // its metadata calls it a discussion
}

// Main returns the elements that hold root's main content, in reading order.
// It prunes root, from which hidden elements must have been stripped.
func Main(root *html.Node, hints Hints) []*html.Node {
	t := newTree(root)
	t.findHeadline(hints.Title)
	t.dropFurniture()
	t.thread = hints.Thread || t.looksLikeThread()
	t.dropComments()
	t.weighTeasers()
	t.weighEntries()
	best := t.choose()
	if t.restorePassages(best) {
		best = t.choose()
	}
	t.tidy(best)
	if t.boxes[best].size == 0 {
		return []*html.Node{root} // the page is all furniture, so that is its content
	}
	var nodes []*html.Node
	if h := t.headline; h > 0 && (h < best || t.isDropped(h)) {
		nodes = append(nodes, t.boxes[h].node)
		if h < best && !t.thread {
			nodes = append(nodes, t.lead(best)...)
		}
	}
	t.prune()
	t.markAccepted(best)
	return append(nodes, t.boxes[best].node)
}

// findHeadline notes the heading that the title repeats, or else the first <h1>.
func (t *tree) findHeadline(title string) {
	title = strings.ToLower(title)
	bestScore := 0
	for i := range t.boxes {
		b := &t.boxes[i]
		level := dom.HeadingLevel(b.node)
		if level == 0 || level > 3 || b.size == 0 || b.size > 300 {
			continue
		}
		score := 0
		if level == 1 && b.links < b.size {
			score = 8
		}
		if b.size*4 >= dom.Size(title) && strings.Contains(title, strings.ToLower(dom.Text(b.node))) {
			score += b.size
		}
		if score > bestScore {
			t.headline, bestScore = i, score
		}
	}
}

// choose returns the element with the best expected F1: it has most of the
// page's worth in the least text.
func (t *tree) choose() int {
	best, bestScore := 0, 0.0
	total := t.boxes[0].worth
	density := total / float64(max(t.boxes[0].size, 1))
	for i := range t.within(0) {
		b := &t.boxes[i]
		if b.size == 0 || i > 0 && !isContainer(b.node) {
			continue
		}
		score := b.worth / (total + noiseCost*density*float64(b.size))
		if b.role&roleMain != 0 {
			score *= mainBonus
		}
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
	return t.enlarge(t.widen(best))
}

// The weights of choose. Scores on the corpus change little around these values.
const (
	noiseCost     = 3 // of a unit of text, in units of the page's average worth
	mainBonus     = 1.25
	bodyBonus     = 1.3
	headlineBonus = 1.05
)

// widen moves from a part of the content to the parent of all its parts: from the
// longest post to the thread, or from a preface to the list that follows it.
func (t *tree) widen(best int) int {
	for i, start := best, best; i > 0 && t.boxes[i].role&roleMain == 0; i = t.boxes[i].parent {
		b := &t.boxes[i]
		for sibling := range t.children(b.parent) {
			s := &t.boxes[sibling]
			if sibling == i || s.size == 0 {
				continue
			}
			isPost := t.thread || s.role&rolePost != 0 && s.links*2 < s.size
			if s.size > s.links &&
				(isPost && alike(b.node, s.node) || s.role&roleAnswer != 0 || t.thread && s.role&roleReplies != 0) ||
				i == start && sibling > i && b.role&roleBody == 0 && t.isSequel(sibling) {
				best = b.parent
			}
		}
	}
	return best
}

// isSequel reports whether i carries on a text: it has the plain markup of a
// writer, not a designer, or is a section of prose.
func (t *tree) isSequel(i int) bool {
	b := &t.boxes[i]
	switch b.node.DataAtom {
	case atom.Ul, atom.Ol, atom.Dl, atom.Table, atom.H2, atom.H3, atom.Section:
		if len(b.node.Attr) == 0 {
			return true
		}
	}
	return b.node.DataAtom == atom.Pre || b.prose > 0 && b.links*3 <= b.size && t.isChapter(i)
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

// isContainer reports whether n can stand for a whole page's content.
func isContainer(n *html.Node) bool {
	switch n.DataAtom {
	case atom.P, atom.Pre, atom.Code, atom.A, atom.Li, atom.Ul, atom.Ol, atom.Dl, atom.Dd, atom.Blockquote,
		atom.Table, atom.Tbody, atom.Tr:
		return false
	}
	return dom.HeadingLevel(n) == 0
}
