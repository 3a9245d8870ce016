package section

import (
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"pacfetch/internal/page/dom"
)

// Find returns the element of a page at which section starts. The page is yet to be stripped by s.
// If some elements are selected, it looks in a copy of those alone.
func Find(root *html.Node, selected []*html.Node, s *dom.Stripper, section string) (*html.Node, []string, error) {
	if len(selected) > 0 {
		root = &html.Node{Type: html.DocumentNode}
		for _, n := range selected {
			root.AppendChild(copyBefore(n, nil))
		}
	}
	all := anchorsOf(root)
	id, isID := sectionID(section)
	if n := all.find(id); n != nil && isID {
		return subject(n), nil, nil
	}
	headings := all.headings(root, s)
	i, notes, err := Pick(headings, section)
	if err == nil {
		return headings[i].node, notes, nil
	}
	if n := all.find(id); n != nil { // the # was left out
		return subject(n), nil, nil
	}
	return nil, nil, err
}

// PartAt returns the part of a document that starts at n. It leaves the document as it is.
func PartAt(n *html.Node) *html.Node {
	switch {
	case dom.Rank(n) > 0:
		return Under(n, nil)
	case n.DataAtom == atom.Dt:
		return definitionAt(n)
	case n.DataAtom == atom.Tr:
		return rowAt(n)
	case isMarker(n):
		return runAt(n)
	}
	return n
}

// newPart returns a container that reads as a block, and adds no tags to the HTML in it.
func newPart() *html.Node { return &html.Node{Type: html.DocumentNode, DataAtom: atom.Div} }

// Under returns a copy of h and of what follows it, up to the next heading of
// its rank. If within is not nil, it is the main content, which bounds the section
// better than the element around h does.
func Under(h, within *html.Node) *html.Node {
	rank, part := dom.Rank(h), newPart()
	part.AppendChild(copyBefore(h, nil))
	add := func(n *html.Node) (more bool) {
		end := firstEnd(n, rank)
		if end == nil || n != end && titleAround(firstText(n, n)) != end { // else n only wraps what comes next
			part.AppendChild(copyBefore(n, end))
		}
		return end == nil
	}
	for n := h; n.Parent != nil; n = n.Parent {
		for next := n.NextSibling; next != nil; next = next.NextSibling {
			if !add(next) {
				return part
			}
		}
		isBound := within == nil || rank > 1 && isSectioning(n.Parent)
		if isBound && wrappedHeading(n.Parent) != h && !precedesSubsection(n.Parent, rank) {
			return part
		}
	}
	return part
}

func isSectioning(n *html.Node) bool {
	switch n.DataAtom {
	case atom.Section, atom.Article, atom.Aside, atom.Nav, atom.Details, atom.Blockquote, atom.Figure:
		return true
	}
	return false
}

// precedesSubsection reports whether the element after n is its like, and opens with a heading below rank.
func precedesSubsection(n *html.Node, rank int) bool {
	next := dom.NextElement(n)
	if next == nil || next.DataAtom != n.DataAtom {
		return false
	}
	h := titleAround(firstText(next, next))
	return h != nil && dom.Rank(h) > rank
}

// ends reports whether n is a heading that ends a section of the given rank.
func ends(n *html.Node, rank int) bool { return dom.Rank(n) > 0 && dom.Rank(n) <= rank }

// firstEnd returns the first heading in root that ends a section of the given rank, or nil.
// The heading of a note or a quotation ends nothing around it.
func firstEnd(root *html.Node, rank int) *html.Node {
	for n := root; n != nil; {
		switch {
		case ends(n, rank):
			return n
		case n.DataAtom == atom.Aside, n.DataAtom == atom.Blockquote, n.DataAtom == atom.Figure, n.DataAtom == atom.Template:
			n = dom.Skip(n, root)
		default:
			n = dom.Next(n, root)
		}
	}
	return nil
}

// copyBefore returns a copy of as much of n as comes before end, which may be nil.
func copyBefore(n, end *html.Node) *html.Node {
	var ended bool
	var walk func(n *html.Node) *html.Node
	walk = func(n *html.Node) *html.Node {
		c := &html.Node{Type: n.Type, DataAtom: n.DataAtom, Data: n.Data, Namespace: n.Namespace, Attr: n.Attr}
		for child := n.FirstChild; child != nil && !ended; child = child.NextSibling {
			ended = child == end
			if !ended {
				c.AppendChild(walk(child))
			}
		}
		return c
	}
	return walk(n)
}

// definitionAt returns a copy of a term, of the terms that share its definition, and of that.
func definitionAt(term *html.Node) *html.Node {
	list, defined := dom.NewElement(atom.Dl, ""), false
	for n := term; n != nil && (n.DataAtom != atom.Dt || !defined); n = dom.NextElement(n) {
		list.AppendChild(copyBefore(n, nil))
		defined = defined || n.DataAtom == atom.Dd
	}
	return list
}

// rowAt returns a table of row, under the headings of its columns.
func rowAt(row *html.Node) *html.Node {
	table := dom.NewElement(atom.Table, "")
	if group := row.Parent; group.Parent != nil && group.Parent.DataAtom == atom.Table {
		first := dom.First(group.Parent, atom.Tr)
		if first != row && (first.Parent.DataAtom == atom.Thead || dom.First(first, atom.Td) == nil) {
			table.AppendChild(copyBefore(first, nil))
		}
	}
	table.AppendChild(copyBefore(row, nil))
	return table
}

// runAt returns a copy of what follows a marker, up to the next marker or heading.
func runAt(marker *html.Node) *html.Node {
	for dom.NextElement(marker) == nil && marker.Parent.Parent != nil && firstText(marker.Parent, marker.Parent) == nil {
		marker = marker.Parent
	}
	part, hasText := newPart(), false
	for n := marker; n != nil; n = n.NextSibling {
		end := firstEnd(n, 6)
		if hasText && (n == end || isMarker(n) && dom.Attr(n, "id")+anchorName(n) != "") {
			break
		}
		part.AppendChild(copyBefore(n, end))
		if end != nil {
			break
		}
		hasText = hasText || dom.TreeSize(n) > 0
	}
	return part
}
