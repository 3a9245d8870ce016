package section

import (
	"cmp"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"pacfetch/internal/page/dom"
	"pacfetch/internal/page/passage"
	"pacfetch/internal/text"
)

// nearby is how many nodes are looked at for what an anchor or a wrapper goes with.
const nearby = 100

// anchors are a document's elements by the fragment that leads to each.
type anchors map[string]*html.Node

func anchorsOf(root *html.Node) anchors {
	all := anchors{}
	for n := range dom.Elements(root) {
		if id := dom.Attr(n, "id"); id != "" && all[id] == nil {
			all[id] = n
		}
	}
	for n := range dom.Elements(root) { // as in browsers, an id outranks a name
		if name := anchorName(n); name != "" && all[name] == nil {
			all[name] = n
		}
	}
	return all
}

func anchorName(n *html.Node) string {
	if n.DataAtom != atom.A {
		return ""
	}
	return dom.Attr(n, "name")
}

// find also knows the prefix that sanitizers give to authors' ids, and a range of lines such as "L4-L9" by its first.
func (all anchors) find(id string) *html.Node {
	first, _, _ := strings.Cut(id, "-L")
	return cmp.Or(all[id], all[unescaped(id)], all["user-content-"+unescaped(id)], all[first])
}

// nameOf returns the fragment that leads to n, or to the element of which n is a copy.
func (all anchors) nameOf(n *html.Node) string {
	for _, id := range [...]string{dom.Attr(n, "id"), anchorName(n)} {
		// A copy shares its attributes.
		first := all[id]
		if first != nil && &first.Attr[0] == &n.Attr[0] && len(id) <= passage.MaxID && id == text.OneLine(id) {
			return id
		}
	}
	return ""
}

// HeadingIDs returns idOf for a page that is about to be stripped, and so to lose some of its anchors.
func HeadingIDs(root *html.Node) func(h *html.Node) string {
	all, ids := anchorsOf(root), map[*html.Node]string{}
	for n := range dom.Elements(root) {
		if dom.Rank(n) > 0 {
			ids[n] = all.idOf(n)
		}
	}
	return func(h *html.Node) string {
		if id, ok := ids[h]; ok {
			return id
		}
		return all.idOf(h) // it is a copy
	}
}

// idOf returns an id that gives the section of h, a heading or a term, or "".
func (all anchors) idOf(h *html.Node) string {
	for n, steps := h, 0; n != nil && steps < nearby; n, steps = dom.Next(n, h), steps+1 {
		if id := all.nameOf(n); id != "" {
			return id
		}
	}
	for n, level := h, 0; level < 2 && n.Parent != nil; n, level = n.Parent, level+1 {
		if id := all.nameOf(n.Parent); id != "" && (subject(n.Parent) == h || isSectionOf(n.Parent, h)) {
			return id
		}
		for _, beside := range [...]*html.Node{dom.PrevElement(n), dom.NextElement(n)} {
			for _, anchor := range [...]*html.Node{beside, firstChild(beside)} { // Markdown wraps it in a paragraph
				if anchor != nil && all.nameOf(anchor) != "" && subject(anchor) == h {
					return all.nameOf(anchor)
				}
			}
		}
	}
	return ""
}

func firstChild(n *html.Node) *html.Node {
	if n == nil {
		return nil
	}
	return n.FirstChild
}

// isSectionOf reports whether h opens n and is the only heading of its rank there.
func isSectionOf(n, h *html.Node) bool {
	if dom.Rank(h) == 0 || titleAround(firstText(n, n)) != h {
		return false
	}
	for other := dom.Skip(h, n); other != nil; other = dom.Skip(other, n) {
		if firstEnd(other, dom.Rank(h)) != nil {
			return false
		}
	}
	return true
}

// subject returns what a link to n is meant to show: the heading or term that n
// is in, wraps or stands just before, the block that holds an empty n, or else n.
func subject(n *html.Node) *html.Node {
	if title := cmp.Or(titleAround(n), wrappedHeading(n)); title != nil {
		return title
	}
	switch {
	case n.DataAtom == atom.Summary && n.Parent.DataAtom == atom.Details:
		return n.Parent
	case !isMarker(n):
		return n
	}
	if h := wrappedHeading(n.Parent); h != nil {
		return h
	}
	if title := titleAround(firstText(n, nil)); title != nil {
		return title
	}
	block := n.Parent
	for !dom.IsBlock(block) && block.Parent != nil {
		block = block.Parent
	}
	switch block.DataAtom {
	case atom.P, atom.Li, atom.Dd, atom.Pre, atom.Caption, atom.Figcaption:
		if firstText(block, block) != nil {
			return block
		}
	case atom.Td, atom.Th:
		if dom.TreeSize(block) < 500 { // else the table lays out the page
			return block.Parent
		}
	}
	return n
}

// isMarker reports whether n only marks a place, and is not content itself.
func isMarker(n *html.Node) bool {
	switch n.DataAtom {
	case atom.A:
		return dom.Attr(n, "href") == "" || firstText(n, n) == nil
	case atom.Span, atom.Div, atom.P:
		return n.FirstChild == nil ||
			n.FirstChild == n.LastChild && n.FirstChild.Type == html.TextNode && strings.TrimSpace(n.FirstChild.Data) == ""
	}
	return false
}

// titleAround returns the heading or term that n is or lies in, or nil.
func titleAround(n *html.Node) *html.Node {
	for ; n != nil; n = n.Parent {
		if dom.Rank(n) > 0 || n.DataAtom == atom.Dt {
			return n
		}
	}
	return nil
}

// firstText returns the first node with words at or shortly after n, within root if that is not nil.
func firstText(n, root *html.Node) *html.Node {
	for steps := 0; n != nil && steps < nearby; n, steps = dom.Next(n, root), steps+1 {
		if n.Type == html.TextNode && dom.Size(n.Data) > 0 && n.Parent.DataAtom != atom.Script &&
			n.Parent.DataAtom != atom.Style {
			return n
		}
	}
	return nil
}

// wrappedHeading returns the heading in root if it has no more for company than a link such as "edit".
func wrappedHeading(root *html.Node) (h *html.Node) {
	size := 0
	for n, steps := root.FirstChild, 0; n != nil; steps++ {
		switch {
		case steps == nearby, size > 30, h != nil && dom.Rank(n) > 0:
			return nil
		case dom.Rank(n) > 0:
			h, n = n, dom.Skip(n, root)
			continue
		case n.DataAtom == atom.Img && h != nil, n.DataAtom != atom.Div && dom.IsBlock(n):
			return nil
		case n.Type == html.TextNode:
			size += dom.Size(n.Data)
			if h != nil && dom.IsBlock(n.Parent) && dom.Size(n.Data) > 0 {
				return nil
			}
		}
		n = dom.Next(n, root)
	}
	return h
}

// headings returns the headings and terms under root, which is yet to be stripped.
func (all anchors) headings(root *html.Node, s *dom.Stripper) []Heading {
	var found []Heading
	var walk func(parent *html.Node, aside bool)
	walk = func(parent *html.Node, aside bool) {
		for n := parent.FirstChild; n != nil; n = n.NextSibling {
			if n.Type != html.ElementNode {
				continue
			}
			aside := aside || n.DataAtom != atom.Header && dom.IsLandmark(n) || s.Hides(n)
			if level := dom.Rank(n); level == 0 && n.DataAtom != atom.Dt {
				walk(n, aside)
			} else if words := strings.Trim(text.Brief(dom.Text(n), passage.MaxTitle), "¶§ \u200b"); words != "" {
				found = append(found, Heading{Title: words, ID: all.idOf(n), Level: level, aside: aside, node: n})
			}
		}
	}
	walk(root, false)
	return found
}

// Anchor returns the element of root that a fragment is meant to show, or nil.
func Anchor(root *html.Node, id string) *html.Node {
	if n := anchorsOf(root).find(id); n != nil {
		return subject(n)
	}
	return nil
}
