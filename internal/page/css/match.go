package css

import (
	"context"
	"slices"
	"strings"

	"golang.org/x/net/html"

	"pacfetch/internal/page/dom"
)

// A Document is the elements of a tree, in order, ready to be searched.
type Document struct{ elements []element }

// An element knows its parent and its previous sibling by their index, which is -1 for none.
type element struct {
	node             *html.Node
	parent, previous int32
}

// A set says of each element whether it is in the set.
type set []bool

// Index returns the elements under root.
func Index(root *html.Node) *Document {
	count := 0
	for range dom.Elements(root) {
		count++
	}
	d := &Document{make([]element, 0, count)}
	d.add(root, -1)
	return d
}

func (d *Document) add(n *html.Node, parent int32) {
	previous := int32(-1)
	for c := range n.ChildNodes() {
		if c.Type == html.ElementNode {
			d.elements = append(d.elements, element{c, parent, previous})
			previous = int32(len(d.elements) - 1)
			d.add(c, previous)
		}
	}
}

// All returns the elements that match s.
func (d *Document) All(ctx context.Context, s Selector) ([]*html.Node, error) {
	return d.nodes(ctx, d.match(ctx, s))
}

// Outermost returns the elements that match s and lie in no other that does.
func (d *Document) Outermost(ctx context.Context, s Selector) ([]*html.Node, error) {
	matched := d.match(ctx, s)
	for i, inside := range d.related(matched, ' ') {
		matched[i] = matched[i] && !inside
	}
	return d.nodes(ctx, matched)
}

func (d *Document) nodes(ctx context.Context, s set) (nodes []*html.Node, err error) {
	if ctx.Err() != nil {
		return nil, dom.Interrupted(ctx)
	}
	for i, in := range s {
		if in {
			nodes = append(nodes, d.elements[i].node)
		}
	}
	return nodes, nil
}

// match returns the elements that match s. The set means nothing once ctx has ended.
func (d *Document) match(ctx context.Context, s Selector) set {
	all := make(set, len(d.elements))
	for _, chain := range s {
		var matched set
		for _, c := range chain {
			if ctx.Err() != nil {
				return all
			}
			matched = d.related(matched, c.combinator)
			for _, t := range c.tests {
				d.narrow(ctx, matched, t)
			}
		}
		for i, in := range matched {
			all[i] = all[i] || in
		}
	}
	return all
}

// related returns the elements that a combinator leads to from those in s.
func (d *Document) related(s set, combinator byte) set {
	to := make(set, len(d.elements))
	for i, e := range d.elements {
		switch combinator {
		case 0:
			to[i] = true
		case ' ', '>':
			to[i] = e.parent >= 0 && (s[e.parent] || combinator == ' ' && to[e.parent])
		case '~', '+':
			to[i] = e.previous >= 0 && (s[e.previous] || combinator == '~' && to[e.previous])
		}
	}
	return to
}

// narrow takes the elements that fail t out of s.
func (d *Document) narrow(ctx context.Context, s set, t test) {
	if ctx.Err() != nil || !slices.Contains(s, true) {
		return
	}
	passes := d.tester(ctx, t)
	for i := range s {
		s[i] = s[i] && ctx.Err() == nil && passes(i)
	}
}

func (d *Document) tester(ctx context.Context, t test) func(i int) bool {
	switch t.name {
	case "":
		return func(i int) bool { return t.simple.Match(d.elements[i].node) }
	case "not":
		inner := d.match(ctx, t.inner)
		return func(i int) bool { return !inner[i] }
	case "has", "haschild":
		inner, has := d.match(ctx, t.inner), make(set, len(d.elements))
		for i, e := range slices.Backward(d.elements) {
			if e.parent >= 0 && (inner[i] || has[i] && t.name == "has") {
				has[e.parent] = true
			}
		}
		return func(i int) bool { return has[i] }
	case "#=":
		return func(i int) bool {
			value, ok := dom.Lookup(d.elements[i].node, t.attr)
			return ok && dom.Matches(ctx, t.pattern, value)
		}
	case "matches", "matchesown":
		return func(i int) bool {
			return dom.Matches(ctx, t.pattern, textIn(d.elements[i].node, t.name == "matchesown"))
		}
	}
	places := d.places(strings.Contains(t.name, "last"), strings.HasSuffix(t.name, "type"))
	return func(i int) bool {
		n := int(places[i]) - t.b
		return n == 0 || t.a != 0 && n%t.a == 0 && n/t.a > 0
	}
}

// places returns each element's place among its siblings, or those of its type, counted from 1.
func (d *Document) places(fromLast, ofType bool) []int32 {
	type family struct {
		parent int32
		name   string
	}
	places, counts := make([]int32, len(d.elements)), map[family]int32{}
	for i := range d.elements {
		if fromLast {
			i = len(d.elements) - 1 - i
		}
		f := family{parent: d.elements[i].parent}
		if ofType {
			f.name = d.elements[i].node.Data
		}
		counts[f]++
		places[i] = counts[f]
	}
	return places
}

// textIn returns the text in root, or only that which lies directly in it.
func textIn(root *html.Node, own bool) string {
	var b strings.Builder
	for n := root.FirstChild; n != nil; {
		if n.Type == html.TextNode {
			b.WriteString(n.Data)
		}
		if own {
			n = n.NextSibling
		} else {
			n = dom.Next(n, root)
		}
	}
	return b.String()
}
