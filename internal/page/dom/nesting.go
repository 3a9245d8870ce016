package dom

import (
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// makeWay closes and opens what a start tag implies, and reports whether the tag is regular where it stands.
func (b *builder) makeWay(kind atom.Atom) bool {
	switch kind {
	case atom.Td, atom.Th, atom.Tr, atom.Tbody, atom.Thead, atom.Tfoot, atom.Caption, atom.Colgroup, atom.Col:
		return b.makeWayInTable(kind)
	case atom.Script, atom.Style:
		return b.top.DataAtom != atom.Colgroup && !b.inSelect()
	case atom.Option, atom.Optgroup:
		if b.top.DataAtom == atom.Option {
			b.pop()
		}
		return b.top.DataAtom == atom.Select || kind == atom.Option && b.top.DataAtom == atom.Optgroup
	}
	if isTableFrame(b.top) || b.inSelect() {
		return false
	}
	switch kind {
	case atom.Html, atom.Head, atom.Body, atom.Frame, atom.Frameset, atom.Math, atom.Image, atom.Nobr, atom.Applet, atom.Marquee, atom.Object,
		atom.Rb, atom.Rp, atom.Rt, atom.Rtc, atom.Plaintext, atom.Xmp, atom.Listing, atom.Noembed, atom.Noframes, atom.Keygen, atom.Basefont, atom.Bgsound:
		return false
	case atom.Template:
		return b.phase == inBody
	case atom.A, atom.Button:
		return b.nearest(func(n *html.Node) bool { return n.DataAtom == kind }) == nil
	case atom.Form:
		return b.nearest(func(n *html.Node) bool { return n.DataAtom == atom.Form || n.DataAtom == atom.Template }) == nil && b.closeParagraph()
	case atom.Li, atom.Dd, atom.Dt:
		n := b.nearest(func(n *html.Node) bool {
			return isSpecial(n.DataAtom) && n.DataAtom != atom.Div && n.DataAtom != atom.P && n.DataAtom != atom.Address
		})
		if isItem := n.DataAtom == kind || kind != atom.Li && (n.DataAtom == atom.Dd || n.DataAtom == atom.Dt); isItem && !b.close(n) ||
			n.DataAtom == atom.Dialog || n.DataAtom == atom.Search {
			return false
		}
	case atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6:
		return b.closeParagraph() && HeadingLevel(b.top) == 0
	case atom.Table:
		return b.quirks || b.closeParagraph()
	case atom.Select:
		return true
	}
	return kind != atom.Hr && !isSpecial(kind) || b.closeParagraph()
}

func (b *builder) makeWayInTable(kind atom.Atom) bool {
	isCell := kind == atom.Td || kind == atom.Th
	parent := b.nearest(func(n *html.Node) bool {
		switch n.DataAtom {
		case atom.Tr:
			return isCell
		case atom.Tbody, atom.Thead, atom.Tfoot:
			return isCell || kind == atom.Tr
		case atom.Colgroup:
			return kind == atom.Col
		}
		return n.DataAtom == atom.Table || n.DataAtom == atom.Caption || n.DataAtom == atom.Template || n.DataAtom == atom.Form || n.DataAtom == atom.Select
	})
	if parent == nil || !isTableFrame(parent) {
		return false
	}
	for b.top != parent {
		b.pop()
	}
	switch {
	case parent.DataAtom != atom.Table:
	case isCell, kind == atom.Tr:
		b.imply(atom.Tbody)
	case kind == atom.Col:
		b.imply(atom.Colgroup)
	}
	if isCell && b.top.DataAtom != atom.Tr {
		b.imply(atom.Tr)
	}
	return true
}

func (b *builder) end(t tag) bool {
	switch {
	case b.phase < inBody:
		if b.phase != inHead || t.kind != atom.Head {
			return false
		}
		b.advance(afterHead)
		return true
	case b.top.Namespace != "":
		n := b.nearest(func(n *html.Node) bool { return n.Namespace == "" || strings.EqualFold(n.Data, t.name) })
		return n.Namespace != "" && b.close(n)
	case t.kind == atom.Body, t.kind == atom.Html:
		if b.phase = afterBody; t.kind == atom.Html {
			b.phase = afterHTML
		}
		return b.nearest(func(n *html.Node) bool { return isScope(n.DataAtom) }).DataAtom == atom.Html
	}
	if b.phase = inBody; b.top.Data == t.name {
		b.pop()
		return true
	}
	return b.endEarly(t)
}

// endEarly takes an end tag that is not that of the innermost open element.
func (b *builder) endEarly(t tag) bool {
	n := b.nearest(func(n *html.Node) bool { return n.Data == t.name })
	isTablePart := n != nil && (isTableFrame(n) || t.kind == atom.Td || t.kind == atom.Th || t.kind == atom.Caption)
	switch {
	case t.kind == atom.Select && n != nil && b.inSelect():
		return b.close(n)
	case isTableFrame(b.top) && !isTablePart, b.inSelect(), b.top.DataAtom == atom.Template, t.kind == atom.Form:
		return false
	case t.kind == atom.Br, t.kind == atom.P && b.paragraph() == nil:
		b.imply(t.kind)
		b.pop()
		return true
	case n == nil: // it is ignored, but any heading's tag ends a heading, and any row group's a row
		return b.nearest(func(n *html.Node) bool { return HeadingLevel(n) > 0 }) == nil && t.kind != atom.Tbody && t.kind != atom.Thead && t.kind != atom.Tfoot && t.kind != atom.Table && t.kind != atom.Tr
	}
	for open := b.top; open != n; open = open.Parent {
		switch kind := open.DataAtom; {
		case kind == atom.Table, kind == atom.Template, kind == atom.Form, HeadingLevel(open) > 0 && HeadingLevel(n) > 0:
			return false
		case isTablePart:
		case isScope(kind), isSpecial(kind) && !isSpecial(t.kind), t.kind == atom.Li && (kind == atom.Ul || kind == atom.Ol):
			return false
		}
	}
	if !isTablePart {
		return b.close(n)
	}
	for b.top != n.Parent { // formatting ends with its cell
		b.pop()
	}
	return true
}

// nearest returns the innermost open element for which is holds, or nil.
func (b *builder) nearest(is func(*html.Node) bool) *html.Node {
	for n := b.top; n != b.root; n = n.Parent {
		if is(n) {
			return n
		}
	}
	return nil
}

// close closes n and what is open in it, unless some of that would live on after n.
func (b *builder) close(n *html.Node) bool {
	for ; b.top != n; b.pop() {
		if kind := b.top.DataAtom; b.top.Namespace == "" && (kind == atom.A || kind == atom.Form || isFormatting(kind)) {
			return false
		}
	}
	b.pop()
	return true
}

// paragraph returns the open paragraph that a block would end, or nil.
func (b *builder) paragraph() *html.Node {
	// Any block that has opened since would have ended it.
	if n := b.nearest(func(n *html.Node) bool { return isSpecial(n.DataAtom) }); n != nil && n.DataAtom == atom.P {
		return n
	}
	return nil
}

func (b *builder) closeParagraph() bool {
	p := b.paragraph()
	return p == nil || b.close(p)
}

func (b *builder) inSelect() bool {
	return b.top.DataAtom == atom.Select || b.top.DataAtom == atom.Option || b.top.DataAtom == atom.Optgroup
}

// isTableFrame reports whether n is a part of a table that can hold no text.
func isTableFrame(n *html.Node) bool {
	switch n.DataAtom {
	case atom.Table, atom.Tbody, atom.Thead, atom.Tfoot, atom.Tr, atom.Colgroup:
		return n.Namespace == ""
	}
	return false
}

// isScope reports whether an end tag inside an element of this kind cannot close one outside it.
func isScope(kind atom.Atom) bool {
	switch kind {
	case atom.Html, atom.Table, atom.Td, atom.Th, atom.Caption, atom.Template, atom.Select:
		return true
	}
	return false
}

// isSpecial reports whether an element that regular markup can leave open is a block, a button or a scope.
func isSpecial(kind atom.Atom) bool {
	switch kind {
	case atom.Address, atom.Article, atom.Aside, atom.Blockquote, atom.Body, atom.Button, atom.Center, atom.Dd, atom.Details, atom.Dialog, atom.Dir,
		atom.Div, atom.Dl, atom.Dt, atom.Fieldset, atom.Figcaption, atom.Figure, atom.Footer, atom.Form, atom.H1, atom.H2, atom.H3, atom.H4, atom.H5,
		atom.H6, atom.Header, atom.Hgroup, atom.Li, atom.Main, atom.Menu, atom.Nav, atom.Ol, atom.P, atom.Pre, atom.Search, atom.Section, atom.Summary, atom.Ul:
		return true
	}
	return isScope(kind)
}
