// Package content finds the main content of a web page.
//
// It removes what the markup itself calls furniture, picks the element that
// best trades the page's prose against its noise, and tidies that element. When
// in doubt it keeps text: to an agent a missing answer is worse than a menu.
package content

import (
	"net/url"
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"pacfetch/internal/page/dom"
)

// Hints are what is known of a page besides its visible elements.
type Hints struct {
	Title  string
	Thread bool       // its metadata calls it a discussion
	URLs   []*url.URL // where it was found and where it says it lives; any may be nil
}

// Main returns the elements that hold root's main content, in reading order.
// It prunes root, from which hidden elements must have been stripped.
func Main(root *html.Node, hints Hints) []*html.Node {
	t := newTree(root)
	t.findHeadline(hints.Title)
	t.thread = hints.Thread || slices.ContainsFunc(hints.URLs, isThreadAddress) || t.looksLikeThread()
	t.dropFurniture()
	t.dropComments()
	t.weighTeasers()
	t.weighEntries()
	best := t.enlarge(t.choose())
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
		if level == 1 && b.links < b.size && !t.inFurniture(i) {
			score = 8
		}
		if b.size*4 >= dom.Size(title) && strings.Contains(title, strings.ToLower(dom.Text(b.node))) {
			score += b.size
		}
		if score > bestScore {
			t.headline, bestScore = i, score
		}
	}
	if t.headline == 0 {
		t.headline = t.findTitleLine(title)
	}
}

// findTitleLine returns the first line that opens title, or 0. Pages laid out
// with tables set their headlines in large type, and have no headings.
func (t *tree) findTitleLine(title string) int {
	size := dom.Size(title)
	for i := 1; i < len(t.boxes); i++ {
		b := &t.boxes[i]
		if b.size >= 15 && b.size <= size && b.size*2 > size && b.own.size == b.size && b.links == 0 && t.boxes[b.parent].size == b.size &&
			!b.verbatim && !t.inFurniture(i) && strings.HasPrefix(title, strings.ToLower(dom.Text(b.node))) {
			return i
		}
	}
	return 0
}

// inFurniture reports whether i lies in a small element marked as furniture.
func (t *tree) inFurniture(i int) bool {
	for ; i > 0 && t.boxes[i].size*3 < t.boxes[0].size; i = t.boxes[i].parent {
		if t.boxes[i].role&(roleFurniture|roleLandmark) != 0 {
			return true
		}
	}
	return false
}

// dropFurniture drops the elements that are marked as furniture. Marks on a
// wrapper describe the layout ("has-sidebar"), so one with most of the prose stays.
func (t *tree) dropFurniture() {
	total := t.boxes[0].worth
	for i := 1; i < len(t.boxes); i++ {
		b := &t.boxes[i]
		var limit float64
		switch {
		case b.role&(roleFurniture|roleLandmark) == 0, b.holdsMain:
			continue
		case b.role&roleLandmark == 0 && t.isMisnamed(i), t.isContentsPage(i), b.isFalseMenu():
			continue
		case t.holds(i, t.headline) && b.role&roleLandmark == 0:
			limit = 0.1
		case b.role&roleLandmark != 0:
			limit = 0.85
		default:
			limit = 0.5
		}
		if b.worth <= limit*total {
			b.dropped, i = true, b.end-1
		}
	}
	t.sum()
}

// isMisnamed reports whether i, though named like furniture, is a passage of the
// main text: a recipe for cookies, a manual's section on filters, a table in a
// drawer, or the tags that give a job's pay.
func (t *tree) isMisnamed(i int) bool {
	b := &t.boxes[i]
	if b.size < 200 && strings.Contains(dom.Attr(b.node, "class"), "tags") && hasPrice(dom.Text(b.node)) {
		return true
	}
	if b.links*10 > b.size || b.prose < 300 && (b.prose == 0 || dom.First(b.node, atom.Pre) == nil && dom.First(b.node, atom.Th) == nil) {
		return false
	}
	for i = b.parent; i > 0; i = t.boxes[i].parent {
		if t.boxes[i].role&(roleMain|roleBody) != 0 {
			return true
		}
	}
	return false
}

// isFalseMenu reports whether b is marked as navigation, but is long and mostly
// not links.
func (b *box) isFalseMenu() bool {
	return b.size > littleProse && b.links*2 < b.size && (b.node.DataAtom == atom.Nav || dom.Attr(b.node, "role") == "navigation")
}

// dropComments drops readers' comments under an article that stands without
// them. In a thread they are the content.
func (t *tree) dropComments() {
	if t.thread {
		return
	}
	var comments []int
	rest := t.boxes[0].signal()
	for i := 1; i < len(t.boxes); i++ {
		b := &t.boxes[i]
		if b.role&(roleComments|roleAnswer) == roleComments && !b.dropped && !b.holdsMain && !t.holds(i, t.headline) {
			comments, rest = append(comments, i), rest-b.signal()
			i = b.end - 1
		} else if b.dropped {
			i = b.end - 1
		}
	}
	if len(comments) == 0 {
		return
	}
	if all := t.boxes[0].signal(); rest < 150 || rest < 600 && rest < all*2/3 || rest < all/8 {
		t.thread = true
		return
	}
	for _, i := range comments {
		t.boxes[i].dropped = true
	}
	t.sum()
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
	return t.widen(best)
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
			if s.size > s.links && (isPost && alike(b.node, s.node) || s.role&roleAnswer != 0 || t.thread && s.role&roleReplies != 0) ||
				i == start && sibling > i && b.role&roleBody == 0 && (isAuthored(s.node) || t.isNextSection(sibling)) {
				best = b.parent
			}
		}
	}
	return best
}

// isNextSection reports whether i opens with a heading and goes on in prose.
func (t *tree) isNextSection(i int) bool {
	b := &t.boxes[i]
	if b.prose == 0 || b.links*3 > b.size || b.end == i+1 || !strings.Contains(b.node.Data+dom.Attr(b.node, "class"), "section") {
		return false
	}
	first := &t.boxes[i+1]
	return dom.HeadingLevel(first.node) > 1 && !isPromotion(strings.ToLower(dom.Text(first.node)))
}

// isAuthored reports whether n is the plain markup of a writer, not a designer.
func isAuthored(n *html.Node) bool {
	switch n.DataAtom {
	case atom.Ul, atom.Ol, atom.Dl, atom.Table, atom.H2, atom.H3, atom.Section:
		return len(n.Attr) == 0
	}
	return n.DataAtom == atom.Pre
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
