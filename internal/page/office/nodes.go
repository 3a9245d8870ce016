package office

import (
	"strconv"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"pacfetch/internal/page/dom"
)

// newNode returns an element, with text in it unless that is empty, and counts it towards the limits.
func (a *archive) newNode(kind atom.Atom, text string) *html.Node {
	a.spend(1+min(len(text), 1), len(text))
	return dom.NewElement(kind, text)
}

// add appends a new element to parent.
func (a *archive) add(parent *html.Node, kind atom.Atom, text string) *html.Node {
	n := a.newNode(kind, text)
	parent.AppendChild(n)
	return n
}

func setAttr(n *html.Node, key, value string) {
	n.Attr = append(n.Attr, html.Attribute{Key: key, Val: value})
}

// addSection opens the sheet or slide with the given number.
func (a *archive) addSection(root *html.Node, kind string, number int, heading string) *html.Node {
	section := a.add(root, atom.Section, "")
	setAttr(section, "id", kind+"-"+strconv.Itoa(number))
	a.add(section, atom.H2, heading)
	return section
}

// A look is what Markdown can keep of how text is shown.
type look struct {
	bold, italic, struck, raised bool
	link                         string
}

// A line gathers a paragraph's text. Programs cut text into runs wherever it was
// edited or checked for spelling, so it joins neighbours that look the same.
type line struct {
	*archive
	node *html.Node // a <p>, until it is placed as something else

	pending []byte
	look    look       // of pending
	anchor  *html.Node // the last link, which later text may continue
}

func (a *archive) newLine() *line {
	return &line{archive: a, node: a.newNode(atom.P, "")}
}

func (l *line) write(s string, look look) {
	if s == "" || l.err != nil {
		return
	}
	if look != l.look {
		l.flush()
	}
	l.spend(0, len(s))
	l.pending, l.look = append(l.pending, s...), look
}

func (l *line) flush() {
	if len(l.pending) == 0 {
		return
	}
	parent := l.node
	if l.look.link != "" {
		if l.anchor == nil || l.anchor != l.node.LastChild || dom.Attr(l.anchor, "href") != l.look.link {
			l.anchor = l.add(parent, atom.A, "")
			setAttr(l.anchor, "href", l.look.link)
		}
		parent = l.anchor
	}
	for _, mark := range [...]struct {
		on   bool
		kind atom.Atom
	}{{l.look.bold, atom.B}, {l.look.italic, atom.I}, {l.look.struck, atom.S}, {l.look.raised, atom.Sup}} {
		if mark.on {
			parent = l.add(parent, mark.kind, "")
		}
	}
	l.spend(1, 0)
	parent.AppendChild(dom.NewText(string(l.pending)))
	l.pending = l.pending[:0]
}

// element appends an empty element after the text so far.
func (l *line) element(kind atom.Atom) *html.Node {
	l.flush()
	return l.add(l.node, kind, "")
}

// end returns the paragraph, and whether it shows anything.
func (l *line) end() (p *html.Node, shown bool) {
	l.flush()
	for n := range l.node.Descendants() {
		if n.Type == html.TextNode && strings.TrimSpace(n.Data) != "" {
			return l.node, true
		}
	}
	return l.node, false
}

func rename(n *html.Node, kind atom.Atom) *html.Node {
	n.DataAtom, n.Data = kind, kind.String()
	return n
}

func prepend(n *html.Node, label string) *html.Node {
	if label != "" {
		n.InsertBefore(dom.NewText(label+" "), n.FirstChild)
	}
	return n
}

// A marker is what stands before an item of a list.
type marker struct {
	depth  int    // greater within another item
	label  string // as shown, or "" for a bullet
	number int
}

// A flow is a run of blocks. The files know no lists, only paragraphs with
// markers, and a flow nests those.
type flow struct {
	*archive
	parent *html.Node
	inCell bool
	lists  []openList
}

type openList struct {
	node  *html.Node
	depth int
}

func (a *archive) newFlow(parent *html.Node) *flow { return &flow{archive: a, parent: parent} }

// block places n, and ends the open lists.
func (f *flow) block(n *html.Node) {
	f.lists = f.lists[:0]
	f.parent.AppendChild(n)
}

// item places p in a list. Markdown counts only as "1.", so other labels, by
// which the text may refer to an item, are kept as words.
func (f *flow) item(p *html.Node, m marker) {
	if f.inCell && m.label != "" {
		f.block(prepend(p, m.label))
		return
	}
	kind, number := atom.Ol, strconv.Itoa(m.number)
	if strings.TrimRight(m.label, ".)、．") != number {
		kind = atom.Ul
		prepend(p, m.label)
	}
	last := len(f.lists) - 1
	for ; last >= 0; last-- { // the lists that are deeper end, as does one of the other kind
		if l := f.lists[last]; l.depth < m.depth || l.depth == m.depth && l.node.DataAtom == kind {
			break
		}
	}
	f.lists = f.lists[:last+1]
	if last < 0 {
		f.lists = append(f.lists, openList{f.add(f.parent, kind, ""), m.depth})
	} else if f.lists[last].depth < m.depth && last < maxLevels {
		f.lists = append(f.lists, openList{f.add(f.lists[last].node.LastChild, kind, ""), m.depth})
	}
	if kind == atom.Ol {
		setAttr(p, "value", number)
	}
	f.lists[len(f.lists)-1].node.AppendChild(rename(p, atom.Li))
}

// setSpan makes cell cover n columns or rows, as key says.
func setSpan(cell *html.Node, key string, n int) {
	if n > 1 {
		setAttr(cell, key, strconv.Itoa(n))
	}
}

// head makes the first row of table its header, so that the writer takes it for
// data and not for layout. The second row joins it if it divides the first's columns.
func head(table *html.Node) {
	first := table.FirstChild
	if first == nil || first.NextSibling == nil {
		return
	}
	var across, down bool
	for cell := range first.ChildNodes() {
		across = across || dom.Attr(cell, "colspan") != ""
		down = down || dom.Attr(cell, "rowspan") == "2"
	}
	rows := []*html.Node{first}
	if across && down {
		rows = append(rows, first.NextSibling)
	}
	thead := dom.NewElement(atom.Thead, "")
	table.InsertBefore(thead, first)
	for _, row := range rows {
		table.RemoveChild(row)
		thead.AppendChild(row)
		for cell := range row.ChildNodes() {
			rename(cell, atom.Th)
		}
	}
}
