package content

import (
	"cmp"
	"iter"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"pacfetch/internal/page/dom"
	"pacfetch/internal/text"
)

// A tree is a document's elements in pre-order, with their measures. Elements
// are named by their index; the document is 0.
type tree struct {
	boxes    []box
	main     int // the main landmark, or -1
	headline int // 0 if there is none
	thread   bool
	article  bool // its content is mostly prose, beside which a box of links is no part of it
	names    knownNames
}

// A box is one element.
type box struct {
	node        *html.Node
	parent, end int // its descendants lie before end
	role        role
	inner       role // its own and those of its descendants
	verbatim    bool // it is in code or a data table, where no rule applies
	fate        fate
	standIn     *html.Node // takes its place if it is dropped

	own     measure // the text directly in it
	measure         // all of its text that is not dropped
}

// A fate says whether an element is left out, and why.
type fate uint8

const (
	kept      fate = iota
	furniture      // nobody would miss it
	aside          // it is not the main content
)

// A measure describes some text, in the units of dom.Size.
type measure struct {
	size  int
	links int     // the part in links and in the labels of fields
	prose int     // the part in long paragraphs and code
	dates int     // how many stand apart from a writer's text
	worth float64 // the part expected to be content
}

func (m *measure) add(n measure) {
	m.size += n.size
	m.links += n.links
	m.prose += n.prose
	m.dates += n.dates
	m.worth += n.worth
}

// A run is the inline text of one block: what a reader sees as a paragraph.
type run struct {
	size, links int
	longestLink int
	punctuated  bool
}

// scope is what an element inherits.
type scope struct {
	block            int
	inLink, verbatim bool
}

func newTree(root *html.Node) *tree {
	count := 1
	for n := root.FirstChild; n != nil; {
		if n.Type == html.ElementNode {
			count++
		}
		if isLongTable(n) {
			n = dom.Skip(n, root)
		} else {
			n = dom.Next(n, root)
		}
	}
	t := &tree{boxes: make([]box, 0, count), names: knownNames{}}
	runs, blocks := make([]run, count), make([]int, count)
	t.add(root, 0, scope{}, runs, blocks)
	for i := range t.boxes {
		b, r := &t.boxes[i], runs[blocks[i]]
		weight := r.weight(t.boxes[blocks[i]].node, b.verbatim)
		b.own.worth = weight * float64(b.own.size)
		if weight == 1 {
			b.own.prose = b.own.size
		}
		isShort := b.own.size > 0 && b.own.size < 60 && b.end-i < 10 && (!isTextBlock(b.node) || dom.Rank(b.node) > 2)
		if !b.verbatim && t.boxes[b.parent].own.size < 40 &&
			(b.node.DataAtom == atom.Time || isShort && isDate(dom.Text(b.node))) {
			b.own.dates = 1
		}
	}
	t.sum()
	return t
}

// add appends n and its descendants, noting each one's block and each block's run.
func (t *tree) add(n *html.Node, parent int, s scope, runs []run, blocks []int) {
	i := len(t.boxes)
	t.boxes = append(t.boxes, box{node: n, parent: parent})
	b := &t.boxes[i]
	if !s.verbatim {
		b.role = t.names.roleOf(n)
	}
	if dom.IsBlock(n) {
		s.block = i
	}
	s.inLink = s.inLink || n.DataAtom == atom.A && dom.Attr(n, "href") != "" || n.DataAtom == atom.Label
	s.verbatim = s.verbatim || b.role&(roleCode|roleData) != 0
	b.verbatim, b.inner, blocks[i] = s.verbatim, b.role, s.block
	r := &runs[s.block]
	first := n.FirstChild
	if isLongTable(n) {
		b.verbatim, b.own.size, first = true, dom.TreeSize(n), nil
	}
	for c := first; c != nil; c = c.NextSibling {
		switch c.Type {
		case html.ElementNode:
			t.add(c, i, s, runs, blocks)
		case html.TextNode:
			size := dom.Size(c.Data)
			b.own.size += size
			r.punctuated = r.punctuated || size > 0 && !s.inLink && isPunctuated(c.Data)
		}
	}
	r.size += b.own.size
	if s.inLink {
		b.own.links = b.own.size
		r.links += b.own.size
		r.longestLink = max(r.longestLink, b.own.size)
	}
	b.end = len(t.boxes)
	t.boxes[parent].inner |= b.inner
}

// isLongTable reports whether n is more rows than anybody lays out a page with.
// They are data, and are measured as one box.
func isLongTable(n *html.Node) bool {
	const many = 5000
	rows := 0
	for c := n.FirstChild; c != nil && n.DataAtom == atom.Tbody && rows < many; c = c.NextSibling {
		if c.DataAtom == atom.Tr {
			rows++
		}
	}
	return rows == many
}

func isPunctuated(words string) bool {
	return text.ContainsAny(words, ".", ",", "?", "!", "。", "，", "？", "！", "、")
}

// weight returns the chance that r, the text of block, is content.
func (r run) weight(block *html.Node, verbatim bool) float64 {
	linked := r.links*10 > r.size*7
	switch {
	case verbatim:
		return 1
	case dom.HeadingLevel(block) > 0 && linked:
		return 0.4
	case dom.HeadingLevel(block) > 0:
		return 0.7
	case linked && r.size > 100 && block.DataAtom == atom.P:
		return 0.5
	case linked && r.longestLink >= 40: // a title, not an entry in a menu
		return 0.2
	case linked:
		return 0.1
	case r.size >= 80 && r.punctuated:
		return 1
	case r.size >= 40, r.punctuated && block.DataAtom == atom.P:
		return 0.6
	}
	return 0.3
}

// sum brings every measure up to date with what has been dropped.
func (t *tree) sum() {
	for i := range t.boxes {
		t.boxes[i].measure = t.boxes[i].own
	}
	for i := len(t.boxes) - 1; i > 0; i-- {
		if b := &t.boxes[i]; b.fate == kept {
			t.boxes[b.parent].add(b.measure)
		}
	}
}

// holds reports whether j, unless it is 0, is i or lies in it.
func (t *tree) holds(i, j int) bool {
	return i >= 0 && j > 0 && i <= j && j < t.boxes[i].end
}

// within yields root and its descendants, passing over what is dropped, even
// if the loop's body drops it.
func (t *tree) within(root int) iter.Seq[int] {
	return func(yield func(int) bool) {
		for i := root; i < t.boxes[root].end; {
			b := &t.boxes[i]
			if b.fate == kept && !yield(i) {
				return
			}
			i++
			if b.fate != kept {
				i = b.end
			}
		}
	}
}

// children yields the children of parent that are not dropped.
func (t *tree) children(parent int) iter.Seq[int] {
	return func(yield func(int) bool) {
		for i := parent + 1; i < t.boxes[parent].end; i = t.boxes[i].end {
			if t.boxes[i].fate == kept && !yield(i) {
				return
			}
		}
	}
}

// prune takes the dropped elements out of the document, and returns those that have text. Cells are only
// emptied, so that columns stay in line. A table or a list around core only laid out the page, and becomes a <div>.
func (t *tree) prune(core int) (parts []Part) {
	// A part is judged with all that was set aside within it, and with any article in it.
	for i, end := 0, 0; i < len(t.boxes); i++ {
		if b := &t.boxes[i]; i >= end && b.fate != kept {
			end = b.end
		} else if b.fate == aside || b.inner&roleBody != 0 {
			b.fate = kept
		}
	}
	t.sum()
	for i := 0; i < len(t.boxes); i++ {
		b := &t.boxes[i]
		n := b.node
		if b.fate == kept {
			if kind := n.DataAtom; t.holds(i, core) && (kind == atom.Table || kind == atom.Li || kind == atom.Ul) {
				n.DataAtom = atom.Div
			}
			continue
		}
		if n.DataAtom == atom.Td || n.DataAtom == atom.Th {
			b.standIn = cmp.Or(b.standIn, dom.NewElement(atom.Td, ""))
			b.standIn.DataAtom = atom.Td
		}
		if b.standIn != nil {
			n.Parent.InsertBefore(b.standIn, n)
		}
		dom.Remove(n)
		if dom.SizeUpTo(n, 0) > 0 {
			parts = append(parts, Part{n, t.isPlainFurniture(i)})
		}
		i = b.end - 1
	}
	return parts
}

// isPlainFurniture reports whether nobody would miss i, which was dropped.
// What was set aside is so if it has nothing but
// a few labels and links. Whatever it was taken for, a part is not if it has much to say beside the content.
func (t *tree) isPlainFurniture(i int) bool {
	b, content := &t.boxes[i], t.boxes[0].size
	if b.fate == furniture {
		mayBeContent := b.prose >= 200 || b.inner&roleBody != 0 || t.holds(t.main, i)
		isLarge := b.size >= max(250, content/4) || b.size > max(30, 2*content) && t.holds(t.main, i)
		return !mayBeContent || !isLarge || b.inner&roleConsent != 0
	}
	said := b.size - b.links
	isLabels := said < 10 || said*3 < b.links && b.prose == 0
	return isLabels && (b.size < 100 || b.size*10 < content) && b.inner&roleData == 0 || b.size < 400 && isLegal(b.node)
}

// isLegal reports whether n has a notice of copyright, as the foot of a site does.
func isLegal(n *html.Node) bool {
	return text.ContainsAny(dom.Text(n), "©", "Copyright", "版权所有")
}
