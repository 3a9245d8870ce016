// Package dom parses HTML and XML within limits, and answers the questions
// about a tree that the other page packages share.
package dom

import (
	"encoding/binary"
	"iter"
	"math"
	"math/bits"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// Lookup returns the value of n's attribute key, and whether n has it.
func Lookup(n *html.Node, key string) (string, bool) {
	for i := range n.Attr {
		if n.Attr[i].Key == key {
			return n.Attr[i].Val, true
		}
	}
	return "", false
}

// Attr returns the value of n's attribute key, or "".
func Attr(n *html.Node, key string) string {
	v, _ := Lookup(n, key)
	return v
}

// HasClass reports whether n has one of the classes.
func HasClass(n *html.Node, classes ...string) bool {
	for c := range strings.FieldsSeq(Attr(n, "class")) {
		if slices.Contains(classes, c) {
			return true
		}
	}
	return false
}

// Next returns the node after n in a pre-order walk of root, or nil.
func Next(n, root *html.Node) *html.Node {
	if n.FirstChild != nil {
		return n.FirstChild
	}
	return Skip(n, root)
}

// Skip is like Next, but passes over n's descendants.
func Skip(n, root *html.Node) *html.Node {
	for ; n != root; n = n.Parent {
		if n.NextSibling != nil {
			return n.NextSibling
		}
	}
	return nil
}

// Elements yields the elements under root in document order. Unlike
// html.Node.Descendants, it costs the same at any depth.
func Elements(root *html.Node) iter.Seq[*html.Node] {
	return func(yield func(*html.Node) bool) {
		for n := root.FirstChild; n != nil; n = Next(n, root) {
			if n.Type == html.ElementNode && !yield(n) {
				return
			}
		}
	}
}

// First returns the first element of the given kind under root, or nil.
func First(root *html.Node, kind atom.Atom) *html.Node {
	for n := range Elements(root) {
		if n.DataAtom == kind && n.Namespace != "svg" {
			return n
		}
	}
	return nil
}

// Remove takes n out of its tree, if it is in one.
func Remove(n *html.Node) {
	if n.Parent != nil {
		n.Parent.RemoveChild(n)
	}
}

// IsBlock reports whether browsers set n apart from the text around it.
func IsBlock(n *html.Node) bool {
	switch n.DataAtom {
	case atom.Address, atom.Article, atom.Aside, atom.Blockquote, atom.Body, atom.Caption, atom.Center,
		atom.Dd, atom.Details, atom.Dialog, atom.Div, atom.Dl, atom.Dt, atom.Fieldset, atom.Figcaption,
		atom.Figure, atom.Footer, atom.Form, atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6,
		atom.Header, atom.Hgroup, atom.Hr, atom.Html, atom.Legend, atom.Li, atom.Main, atom.Menu, atom.Nav,
		atom.Ol, atom.P, atom.Pre, atom.Section, atom.Summary, atom.Table, atom.Tbody, atom.Td,
		atom.Tfoot, atom.Th, atom.Thead, atom.Tr, atom.Ul, atom.Xmp, atom.Listing, atom.Plaintext:
		return true
	}
	return false
}

// HeadingLevel returns 1 to 6 if n is a heading, and else 0.
func HeadingLevel(n *html.Node) int {
	switch n.DataAtom {
	case atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6:
		return int(n.Data[1] - '0')
	}
	return 0
}

// Rank is like HeadingLevel, but also knows a <div> that has the role of a heading.
func Rank(n *html.Node) int {
	if n.DataAtom != atom.Div || Attr(n, "role") != "heading" {
		return HeadingLevel(n)
	}
	level, err := strconv.Atoi(Attr(n, "aria-level"))
	if err != nil {
		return 2
	}
	return min(max(level, 1), 6)
}

// NextElement returns the first element among the siblings after n, or nil.
func NextElement(n *html.Node) *html.Node {
	for n = n.NextSibling; n != nil && n.Type != html.ElementNode; {
		n = n.NextSibling
	}
	return n
}

// PrevElement returns the nearest element among the siblings before n, or nil.
func PrevElement(n *html.Node) *html.Node {
	for n = n.PrevSibling; n != nil && n.Type != html.ElementNode; {
		n = n.PrevSibling
	}
	return n
}

// Text returns the text in root on one line, with single spaces. It leaves out
// the scripts and styles below root.
func Text(root *html.Node) string {
	var b strings.Builder
	appendText(&b, root)
	return strings.Join(strings.Fields(b.String()), " ")
}

func appendText(b *strings.Builder, n *html.Node) {
	if n.Type == html.TextNode {
		b.WriteString(n.Data)
	}
	for c := n.FirstChild; c != nil; c = c.NextSibling {
		switch {
		case c.DataAtom == atom.Script, c.DataAtom == atom.Style, c.DataAtom == atom.Noscript:
		case c.DataAtom == atom.Br, IsBlock(c):
			b.WriteByte(' ')
			appendText(b, c)
			b.WriteByte(' ')
		default:
			appendText(b, c)
		}
	}
}

// IsIdeograph reports whether r is from a script that puts no spaces between
// words: Han or kana.
func IsIdeograph(r rune) bool {
	return 0x3040 <= r && r <= 0x30ff || 0x3400 <= r && r <= 0x9fff ||
		0xf900 <= r && r <= 0xfaff || 0x20000 <= r && r <= 0x323af
}

// Size measures s in units that carry about as much in any language: a letter
// or digit counts 1 and an ideograph 3, so an English word is about 5.
func Size(s string) int {
	size := 0
	for i := 0; i < len(s); {
		if i+8 <= len(s) { // ASCII is counted eight bytes at a time
			if eight := binary.LittleEndian.Uint64([]byte(s[i : i+8])); eight&highBits == 0 {
				size += bits.OnesCount64(inRange(eight|0x20*eachByte, 'a', 'z') | inRange(eight, '0', '9'))
				i += 8
				continue
			}
		}
		if c := s[i]; c < utf8.RuneSelf {
			if (c|0x20)-'a' < 26 || c-'0' < 10 {
				size++
			}
			i++
			continue
		}
		r, width := utf8.DecodeRuneInString(s[i:])
		i += width
		if IsIdeograph(r) {
			size += 3
		} else if unicode.IsLetter(r) {
			size++
		}
	}
	return size
}

const (
	eachByte = 0x0101010101010101
	highBits = 0x80 * eachByte
)

// inRange returns the high bit of each of eight ASCII bytes that is from low to high.
func inRange(eight, low, high uint64) uint64 {
	return (eight + (0x80-low)*eachByte) &^ (eight + (0x7f-high)*eachByte) & highBits
}

// TreeSize returns the Size of all the text in root.
func TreeSize(root *html.Node) int { return SizeUpTo(root, math.MaxInt) }

// SizeUpTo is like TreeSize, but stops counting once the size is over limit.
func SizeUpTo(root *html.Node, limit int) int {
	size := 0
	for n := root; n != nil && size <= limit; n = Next(n, root) {
		if n.Type == html.TextNode {
			size += Size(n.Data)
		}
	}
	return size
}

// Clone returns a copy of n and its descendants. The copy knows n's parent, whose
// attributes may describe it, but is not among that parent's children.
func Clone(n *html.Node) *html.Node {
	c := &html.Node{Type: n.Type, DataAtom: n.DataAtom, Data: n.Data, Namespace: n.Namespace, Attr: n.Attr}
	for child := range n.ChildNodes() {
		cc := Clone(child)
		cc.Parent = nil
		c.AppendChild(cc)
	}
	c.Parent = n.Parent
	return c
}

// NewElement returns an element that holds text, or nothing if text is empty.
func NewElement(kind atom.Atom, text string) *html.Node {
	n := &html.Node{Type: html.ElementNode, DataAtom: kind, Data: kind.String()}
	if text != "" {
		n.AppendChild(NewText(text))
	}
	return n
}

// NewText returns a text node.
func NewText(text string) *html.Node { return &html.Node{Type: html.TextNode, Data: text} }

// Children returns the elements directly in parent.
func Children(parent *html.Node) (elements []*html.Node) {
	for n := range parent.ChildNodes() {
		if n.Type == html.ElementNode {
			elements = append(elements, n)
		}
	}
	return elements
}

// MoveChildren moves all that is in from to the end of to.
func MoveChildren(to, from *html.Node) {
	for c := from.FirstChild; c != nil; c = from.FirstChild {
		from.RemoveChild(c)
		to.AppendChild(c)
	}
}

// Holds reports whether n is root or lies in it.
func Holds(root, n *html.Node) bool {
	for n != nil && n != root {
		n = n.Parent
	}
	return n != nil
}

// HasOwnText reports whether n has text outside its elements.
func HasOwnText(n *html.Node) bool {
	for c := n.FirstChild; c != nil; c = c.NextSibling {
		if c.Type == html.TextNode && strings.TrimSpace(c.Data) != "" {
			return true
		}
	}
	return false
}
