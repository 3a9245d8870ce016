package dom

import (
	"context"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// parseRegular returns the tree that html.Parse would, or nil unless the markup is
// regular: it may leave out tags, but needs none of the standard's repairs that move
// or copy elements. Most pages are. Like Chromium's fast path for fragments, it
// never guesses: it gives up at the first thing that it does not know.
//
// It takes under half of the library's time, as it finds the end of a text or a script
// in one search, copies no text, and allocates nodes by the hundred.
func parseRegular(ctx context.Context, src []byte) *html.Node {
	b := builder{scanner: scanner{rest: string(src)}, root: &html.Node{Type: html.DocumentNode}}
	if strings.Contains(b.rest, "\r") {
		b.rest = strings.ReplaceAll(strings.ReplaceAll(b.rest, "\r\n", "\n"), "\r", "\n")
	}
	b.top, b.quirks = b.root, true
	if strings.Contains(b.rest, "\x00") {
		return nil
	}
	for tokens := 0; b.rest != ""; tokens++ {
		if tokens%1024 == 0 && ctx.Err() != nil || b.depth > maxRegularDepth || !b.token() {
			return nil
		}
	}
	if b.phase < inBody {
		b.advance(inBody)
	}
	return b.root
}

const (
	maxRegularDepth = 400  // the library stops at 512
	maxJoins        = 2000 // of a text to the one before it, which is copied each time
)

// A phase is how far a document has come.
type phase uint8

const (
	initial phase = iota
	beforeHTML
	beforeHead
	inHead
	afterHead
	inBody
	afterBody
	afterHTML
)

// A builder makes a tree of a scanner's tokens. The open elements are top and its ancestors.
type builder struct {
	scanner
	root, top    *html.Node
	phase        phase
	quirks       bool
	depth, joins int
	spare        []html.Node
	svgNames     map[string]*html.Node // how the library spells each name that was met in a drawing
}

func (b *builder) token() bool {
	switch rest := b.rest; {
	case rest[0] != '<' || len(rest) == 1:
	case isLetter(rest[1]):
		t, ok := b.tag(1)
		return ok && b.start(t)
	case rest[1] == '/' && len(rest) > 2 && isLetter(rest[2]):
		t, ok := b.tag(2)
		return ok && b.end(t)
	case rest[1] == '?', strings.HasPrefix(rest, "<!--"):
		text, ok := b.comment()
		parent := b.top
		switch b.phase {
		case afterBody:
			parent = b.htmlElement()
		case afterHTML:
			parent = b.root
		}
		b.add(parent, html.CommentNode, text)
		return ok
	case rest[1] == '!':
		return b.doctype()
	case rest[1] == '/':
		return false
	}
	return b.addText(b.text())
}

func (b *builder) htmlElement() *html.Node {
	n := b.top
	for n.Parent != b.root {
		n = n.Parent
	}
	return n
}

// doctype has the library read the doctype, and show whether it allows a table in a paragraph.
func (b *builder) doctype() bool {
	declaration, rest, ok := strings.Cut(b.rest, ">")
	if !ok || b.phase != initial {
		return false
	}
	root, err := html.Parse(strings.NewReader(declaration + "><p><table>"))
	if err != nil || root.FirstChild.Type != html.DoctypeNode {
		return false
	}
	doctype := root.FirstChild
	Remove(doctype)
	b.root.AppendChild(doctype)
	b.rest, b.phase, b.quirks = rest, beforeHTML, First(root, atom.P).FirstChild != nil
	return true
}

func (b *builder) add(parent *html.Node, kind html.NodeType, data string) *html.Node {
	if len(b.spare) == 0 {
		b.spare = make([]html.Node, min(len(b.rest)/16+8, 256))
	}
	n := &b.spare[0]
	b.spare, n.Type, n.Data = b.spare[1:], kind, data
	parent.AppendChild(n)
	return n
}

func (b *builder) open(t tag) {
	b.top = b.add(b.top, html.ElementNode, t.name)
	b.top.DataAtom, b.top.Attr = t.kind, t.attrs
	b.depth++
}

func (b *builder) imply(kind atom.Atom) { b.open(tag{kind: kind, name: kind.String()}) }

func (b *builder) pop() { b.top, b.depth = b.top.Parent, b.depth-1 }

// advance supplies the <html>, <head> and <body> tags that are left out before a phase.
func (b *builder) advance(to phase) {
	for ; b.phase < to; b.phase++ {
		switch b.phase {
		case beforeHTML:
			b.imply(atom.Html)
		case beforeHead:
			b.imply(atom.Head)
		case inHead:
			b.pop()
		case afterHead:
			b.imply(atom.Body)
		}
	}
}

func (b *builder) addText(text string) bool {
	if b.phase != inBody || isTableFrame(b.top) {
		words := strings.TrimLeft(text, " \t\n\f\r")
		switch {
		case words != "" && isTableFrame(b.top):
			return false
		case b.phase < inHead:
			text = words
		case b.phase < inBody:
			b.appendText(text[:len(text)-len(words)])
			text = words
		}
		if words != "" {
			b.advance(inBody)
			b.phase = inBody
		}
	}
	b.appendText(text)
	return b.joins < maxJoins
}

func (b *builder) appendText(text string) {
	last := b.top.LastChild
	if kind := b.top.DataAtom; last == nil && b.top.Namespace == "" && (kind == atom.Pre || kind == atom.Textarea) {
		text = strings.TrimPrefix(strings.TrimPrefix(text, "\r"), "\n")
	}
	switch {
	case text == "":
	case last != nil && last.Type == html.TextNode:
		last.Data += text
		b.joins++
	default:
		b.add(b.top, html.TextNode, text)
	}
}

func (b *builder) start(t tag) bool {
	if b.phase < inBody {
		switch due := dueIn(t.kind); {
		case due == 0:
			b.advance(inBody)
		case b.phase > due:
			return false
		default:
			if b.advance(due); due != inHead {
				b.open(t)
				b.phase++
				return true
			}
		}
	}
	if b.phase = min(b.phase, inBody); b.top.Namespace != "" || t.kind == atom.Svg && !isTableFrame(b.top) && !b.inSelect() {
		return b.startSVG(t)
	}
	if t.kind == atom.Body {
		return b.addToBody(t.attrs)
	}
	if !b.makeWay(t.kind) {
		return false
	}
	b.open(t)
	if isRaw(t.kind) {
		text, ok := b.rawText(t.name)
		if t.kind == atom.Title || t.kind == atom.Textarea {
			text = unescape(text)
		}
		if b.appendText(text); ok {
			_, ok = b.tag(2)
		}
		b.pop()
		return ok
	}
	if isVoid(t.kind) {
		b.pop()
	}
	return true
}

// addToBody takes the attributes of a <body> tag that comes when the body has already begun.
func (b *builder) addToBody(attrs []html.Attribute) bool {
	body := b.nearest(func(n *html.Node) bool { return n.DataAtom == atom.Body || isScope(n.DataAtom) })
	for _, a := range attrs {
		if _, has := Lookup(body, a.Key); !has {
			body.Attr = append(body.Attr, a)
		}
	}
	return body.DataAtom == atom.Body && len(body.Attr) <= maxRoots
}

// dueIn returns the phase to which a start tag belongs if that is before the body, and else 0.
func dueIn(kind atom.Atom) phase {
	switch kind {
	case atom.Html:
		return beforeHTML
	case atom.Head:
		return beforeHead
	case atom.Base, atom.Link, atom.Meta, atom.Title, atom.Style, atom.Script, atom.Noscript, atom.Template:
		return inHead
	case atom.Body:
		return afterHead
	}
	return 0
}

// startSVG opens an element of a drawing. Its names have capitals and prefixes, which the library knows.
func (b *builder) startSVG(t tag) bool {
	if kind := b.top.DataAtom; b.top.Namespace != "" && (kind == atom.Title || kind == atom.Desc || kind == atom.ForeignObject) || t.kind == atom.Font {
		return false // HTML may follow
	}
	model := b.svgModel("<" + t.name + ">")
	if model == nil {
		return false
	}
	for i, a := range t.attrs {
		spelled := b.svgModel("<g " + a.Key + ">")
		if spelled == nil || len(spelled.Attr) != 1 {
			return false
		}
		t.attrs[i].Namespace, t.attrs[i].Key = spelled.Attr[0].Namespace, spelled.Attr[0].Key
	}
	b.open(tag{kind: model.DataAtom, name: model.Data, attrs: t.attrs})
	if b.top.Namespace = "svg"; t.selfClosing {
		b.pop()
	}
	return true
}

// svgModel returns the element that the library makes of a start tag in a drawing, or nil if the tag ends the drawing.
func (b *builder) svgModel(startTag string) *html.Node {
	const maxModels = 300
	model, known := b.svgNames[startTag]
	if known || len(b.svgNames) == maxModels {
		return model
	}
	if root, err := html.Parse(strings.NewReader("<svg>" + startTag)); err == nil {
		model = root.FirstChild.LastChild.FirstChild.FirstChild
	}
	if b.svgNames == nil {
		b.svgNames = map[string]*html.Node{}
	}
	b.svgNames[strings.Clone(startTag)] = model
	return model
}
