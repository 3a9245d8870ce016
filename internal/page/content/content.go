// Package content divides a web page into its main content and the rest.
//
// It starts from all that a person sees. Furniture, such as a menu, goes without a word. Whatever else is left out is
// reported, so that a wrong guess costs a second request and never a fact. It never sees the page's address, and
// drops nothing for its wording.
//
// Measure a change to a rule with internal/test/corpusbench.
package content

import (
	"cmp"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"pacfetch/internal/page/dom"
)

// Hints are what is known of a page besides its visible elements.
type Hints struct {
	Title string
	// Thread and Article mean that its metadata calls it a discussion, or an article.
	Thread, Article bool
}

// A Part is an element that was taken out of the main content.
type Part struct {
	Node *html.Node
	// Furniture means that nobody would miss it.
	Furniture bool
}

// Divide leaves only the main content in root, from which hidden elements
// must have been stripped. It returns what it took out, in reading order.
func Divide(root *html.Node, hints Hints) []Part {
	t := newTree(root)
	main := t.markedMain()
	t.main = cmp.Or(main, -1)
	t.findHeadline(hints.Title, main)
	t.thread = hints.Thread || t.looksLikeThread()
	mayBeArticle := hints.Article || main == 0
	t.weighTeasers()
	t.dropFurniture(main, mayBeArticle)
	t.dropComments(hints.Article)
	core := t.core(main)
	if main > 0 && (!hints.Article || t.thread || t.boxes[core].prose < longProse) {
		core = main
	}
	t.narrow(core, main, hints.Article)
	if t.thread {
		t.trimPosts()
	}
	t.tidy(core)
	if t.boxes[0].size == 0 {
		return nil // the page is all furniture, so that is its content
	}
	t.markAccepted()
	return t.prune(core)
}

// markedMain returns the main landmark, or 0. If several have text, it is the element that holds them all.
func (t *tree) markedMain() int {
	main := -1
	for i, b := range t.boxes {
		if b.role&roleMain == 0 || b.size == 0 {
			continue
		}
		if main < 0 {
			main = i
		}
		for !t.holds(main, i) {
			main = t.boxes[main].parent
		}
	}
	return max(main, 0)
}

// findHeadline notes the heading that the title repeats, or else the first <h1>. One in main comes first.
func (t *tree) findHeadline(title string, main int) {
	title = strings.ToLower(title)
	bestScore, titleSize := 0, dom.Size(title)
	for i := range t.boxes {
		b := &t.boxes[i]
		level := dom.HeadingLevel(b.node)
		// Many pages write their title in a plain block.
		isPlain := level == 0 && b.node.DataAtom == atom.Div && b.own.size == b.size && b.size*2 > titleSize &&
			b.size <= titleSize
		if level == 0 && !isPlain || level > 3 || b.size == 0 || b.size > 300 {
			continue
		}
		score := 0
		if level == 1 && b.links < b.size {
			score = 8
		}
		if b.size*4 >= titleSize && strings.Contains(title, strings.ToLower(dom.Text(b.node))) {
			score += b.size
		}
		if t.holds(main, i) {
			score *= 4
		}
		if score > bestScore {
			t.headline, bestScore = i, score
		}
	}
}

// looksLikeThread reports whether the markup calls the page a discussion.
func (t *tree) looksLikeThread() bool {
	for i := range t.boxes {
		if r := t.boxes[i].role; r&roleThread != 0 || r&(roleTopic|roleQuestion) != 0 && t.holds(i, t.headline) {
			return true
		}
	}
	return false
}

// markAccepted says in words which answer was accepted. Sites show it by an icon.
func (t *tree) markAccepted() {
	for i := range t.within(0) {
		if n := t.boxes[i].node; t.thread && strings.Contains(dom.Attr(n, "itemprop"), "acceptedAnswer") {
			n.InsertBefore(dom.NewElement(atom.P, "Accepted answer:"), n.FirstChild)
		}
	}
}
