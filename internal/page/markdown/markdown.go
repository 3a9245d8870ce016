// Package markdown writes HTML as compact GitHub-flavoured Markdown or as
// plain text, in one pass. It writes all the text that it is given: strip
// scripts and hidden elements first.
package markdown

import (
	"bytes"
	"net/url"
	"strconv"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"pacfetch/internal/page/dom"
	"pacfetch/internal/page/passage"
	"pacfetch/internal/text"
)

// A Style says how to write a page. The zero value writes Markdown with relative addresses.
type Style struct {
	Base    *url.URL
	NoLinks bool // a link is only its text, and an image only its description
	Plain   bool // the text keeps its lines and lists, and has no links, images or other markup
	// ID, if not nil, gives each heading its id.
	ID func(heading *html.Node) string
	// Mark, if not nil, is the node whose line the result's Mark is to give.
	Mark *html.Node
}

// Render returns nodes as clean text, each in blocks of its own.
func (s Style) Render(nodes ...*html.Node) passage.Text {
	c := &converter{writer: writer{plain: s.Plain}, Style: s, addressBudget: new(maxAddresses)}
	size := 0
	for _, root := range nodes {
		for n := root; n != nil; n = dom.Next(n, root) {
			size += len(n.Data) + 16*len(n.Attr)
		}
	}
	c.buf = make([]byte, 0, size+size/8) // about what is written, which spares copying it as it grows
	for _, n := range nodes {
		c.node(n)
		c.lineBreak(2)
	}
	return c.written()
}

// maxAddresses bounds the bytes of addresses in one document, since a long
// base makes every short reference long. Later links keep only their text.
const maxAddresses = 32 << 20

type converter struct {
	writer
	Style
	addressBudget *int       // shared with sub
	sub           *converter // for table cells, each in turn

	inLink, linkHasText bool
	inInfobox           bool
	isValue             bool   // the cell is the value of a pair, whose lines are items
	cardLink            string // the target of a link around blocks, owed to its first heading
	listDepth           int
}

func (c *converter) children(n *html.Node) {
	for child := n.FirstChild; child != nil; child = child.NextSibling {
		c.node(child)
	}
}

func (c *converter) node(n *html.Node) {
	if c.Mark != nil {
		defer c.markWithin(n, len(c.buf))
	}
	if n.Type == html.TextNode {
		c.textNode(n)
		return
	}
	if tex := texOf(n); tex != "" {
		c.displayed(n, tex)
		return
	}
	switch n.DataAtom {
	case atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6:
		c.headingBlock(n, dom.HeadingLevel(n))
	case atom.Ul, atom.Ol, atom.Menu:
		c.list(n)
	case atom.Li:
		c.item(n, "- ")
	case atom.Dl:
		c.definitions(n)
	case atom.Blockquote:
		c.quotation(n)
	case atom.Pre, atom.Xmp, atom.Listing, atom.Plaintext, atom.Textarea:
		c.codeBlock(n)
	case atom.Table:
		c.table(n)
	case atom.Br:
		if c.isValue {
			c.separate()
		}
		c.lineBreak(min(c.breaks+1, 2))
	case atom.Div, atom.Tr, atom.Td, atom.Th:
		c.division(n)
	case atom.Aside:
		c.infobox(n)
	default:
		if dom.IsBlock(n) {
			c.block(n, 2)
		} else {
			c.inline(n)
		}
	}
}

// markWithin places the mark if it lies in n, which was written from start on. Rows, items and code are
// not visited node by node, so it goes by the mark's first words, and so may come early, but not late.
func (c *converter) markWithin(n *html.Node, start int) {
	if c.mark > 0 || !dom.Holds(n, c.Mark) {
		return
	}
	start = len(c.buf) - len(bytes.TrimLeft(c.buf[min(start, len(c.buf)):], "\n"))
	first := c.Mark
	for first != nil && (first.Type != html.TextNode || dom.Size(first.Data) == 0) {
		first = dom.Next(first, n)
	}
	if first != nil {
		start += max(bytes.Index(c.buf[start:], []byte(strings.TrimSpace(first.Data))), 0)
	}
	c.mark = bytes.LastIndexByte(c.buf[:start], '\n') + 1
}

// textNode writes text, with its lines if its element's style keeps them.
func (c *converter) textNode(n *html.Node) {
	if n.Parent == nil || !keepsSpace(n.Parent) {
		c.text(n.Data)
		return
	}
	for line := range strings.Lines(n.Data) {
		c.text(line)
		if strings.HasSuffix(line, "\n") {
			c.lineBreak(min(c.breaks+1, 2))
		}
	}
}

func (c *converter) block(n *html.Node, breaks int) {
	c.blockBreak(breaks)
	c.children(n)
	c.blockBreak(breaks)
}

// blockBreak is lineBreak, except that a block that opens a list item stays
// beside its marker.
func (c *converter) blockBreak(n int) {
	if c.listDepth == 0 || c.carried >= len(c.indents) {
		c.lineBreak(n)
	}
}

// division writes a generic container. Within lists these are mostly the lines
// of a card, so they get no blank line.
func (c *converter) division(n *html.Node) {
	if c.asCode(n) {
		return
	}
	switch key, value := c.infoboxRow(n); {
	case key != nil:
		c.pair(c.cell(key), c.value(value))
	case !c.inInfobox && strings.Contains(dom.Attr(n, "class"), "infobox"):
		c.infobox(n)
	case dom.Rank(n) > 0:
		c.headingBlock(n, dom.Rank(n))
	case isCodeContainer(n):
		c.codeBlock(n)
	case c.listDepth > 0:
		c.block(n, 1)
	default:
		c.block(n, 2)
	}
}

// asCode writes n and returns true if its children are rows of code.
func (c *converter) asCode(n *html.Node) bool {
	rows := divRows(n)
	layout, isCode := layoutOf(n, rows)
	if isCode {
		c.codeRows(n, rows, layout)
	}
	return isCode
}

func (c *converter) headingBlock(n *html.Node, level int) {
	if c.inCell || c.oneLine > 0 {
		c.block(n, 1)
		return
	}
	c.blockBreak(2)
	c.next = passage.Block{Kind: passage.Heading, Level: level, Title: c.title(n)}
	if c.ID != nil {
		c.next.ID = c.ID(n)
	}
	c.oneLine++
	if target := c.cardLink; target != "" {
		c.cardLink = ""
		c.linked(n, target)
	} else {
		c.children(n)
	}
	c.oneLine--
	c.next = passage.Block{} // it may have had no text
	c.blockBreak(2)
}

// title returns the words of a heading or a term.
func (c *converter) title(n *html.Node) string {
	words := converter{writer: writer{plain: true, inCell: true}}
	words.children(n)
	return text.Brief(string(words.buf), passage.MaxTitle)
}

func (c *converter) list(n *html.Node) {
	if c.asCode(n) {
		return
	}
	if isScaffold(n) {
		for child := n.FirstChild; child != nil; child = child.NextSibling {
			c.block(child, 2)
		}
		return
	}
	breaks := 2
	if c.listDepth > 0 {
		breaks = 1
		c.breaks = min(c.breaks, 1)
	}
	c.blockBreak(breaks)
	number, err := strconv.Atoi(dom.Attr(n, "start"))
	if err != nil {
		number = 1
	}
	first := len(c.buf)
	for child := n.FirstChild; child != nil; child = child.NextSibling {
		if child.DataAtom != atom.Li {
			c.node(child)
			continue
		}
		if len(c.buf) > first {
			c.breaks = min(c.breaks, 1)
		}
		marker := "- "
		if n.DataAtom == atom.Ol {
			if value, err := strconv.Atoi(dom.Attr(child, "value")); err == nil {
				number = value
			}
			marker = strconv.Itoa(number) + ". "
			number++
		}
		c.item(child, marker)
	}
	c.blockBreak(breaks)
}

// isScaffold reports whether list is a bulleted list of one item that only wraps
// a section, a listing or another list.
func isScaffold(list *html.Node) bool {
	item := firstElement(list)
	if list.DataAtom != atom.Ul || item == nil || item.DataAtom != atom.Li || !isLast(item) {
		return false
	}
	first := firstElement(item)
	for first != nil && first.FirstChild == nil { // an anchor or a rule
		first = nextElement(first)
	}
	return first != nil && dom.Attr(item, "class") != "" &&
		(dom.HeadingLevel(first) > 0 || first.DataAtom == atom.Pre || first.DataAtom == atom.Ul ||
			first.DataAtom == atom.Section)
}

// isLast reports whether only white space follows n.
func isLast(n *html.Node) bool {
	for n = n.NextSibling; n != nil; n = n.NextSibling {
		if n.Type != html.TextNode || strings.TrimSpace(n.Data) != "" {
			return false
		}
	}
	return true
}

// firstElement returns the element that opens n, or nil if text does.
func firstElement(n *html.Node) *html.Node {
	return nextElement(&html.Node{NextSibling: n.FirstChild})
}

func (c *converter) item(n *html.Node, marker string) {
	if c.inCell || c.oneLine > 0 {
		c.separate()
		c.block(n, 1)
		return
	}
	c.lineBreak(1)
	c.pushIndent(marker, strings.Repeat(" ", len(marker)))
	c.listDepth++
	c.children(n)
	c.listDepth--
	c.popIndent()
	c.lineBreak(1)
}

// separate keeps apart list items that share a line.
func (c *converter) separate() {
	if n := len(c.buf); n > 0 && c.breaks == 0 && !strings.ContainsRune(".,;:", rune(c.buf[n-1])) {
		c.buf = append(c.buf, ';')
	}
}

// definitions writes a short term and definition as "- term: definition", and
// longer ones as blocks.
func (c *converter) definitions(n *html.Node) {
	c.blockBreak(2)
	outer := c.level
	c.terms(n, outer)
	c.level = outer
	c.blockBreak(2)
}

// terms writes the children of a list that lies in level definitions.
func (c *converter) terms(parent *html.Node, level int) {
	for n := parent.FirstChild; n != nil; n = n.NextSibling {
		switch def := nextElement(n); {
		case n.DataAtom == atom.Div:
			c.terms(n, level)
		case n.DataAtom == atom.Dt && def != nil && def.DataAtom == atom.Dd && !c.inCell && fitsLine(def):
			key, values := c.cell(n), []string(nil)
			for ; def != nil && def.DataAtom == atom.Dd && fitsLine(def); n, def = def, nextElement(def) {
				values = append(values, c.value(def))
			}
			c.level = level
			c.pair(key, strings.Join(values, "; "))
		case n.DataAtom == atom.Dt && c.oneLine == 0 && !c.inCell:
			c.next, c.level = passage.Block{Kind: passage.Term, Level: level, Title: c.title(n)}, level+1
			c.node(n)
			c.next = passage.Block{}
		default:
			c.node(n)
		}
	}
}

func nextElement(n *html.Node) *html.Node {
	for n = n.NextSibling; n != nil && n.Type != html.ElementNode; n = n.NextSibling {
		if strings.TrimSpace(n.Data) != "" {
			return nil
		}
	}
	return n
}

// fitsLine reports whether n can be written on one line with nothing lost.
func fitsLine(root *html.Node) bool {
	paragraphs := 0
	for n := range dom.Elements(root) {
		switch n.DataAtom {
		case atom.P:
			paragraphs++
		case atom.Div:
		default:
			if dom.IsBlock(n) {
				return false
			}
		}
	}
	return paragraphs <= 1
}

// pair writes a key and its value, both already Markdown, as a list item.
func (c *converter) pair(key, value string) {
	key = strings.Replace(strings.TrimRight(key, ":： "), ":](", "](", 1)
	if key != "" && value != "" {
		key += ": "
	}
	if key+value == "" {
		return
	}
	c.lineBreak(1)
	c.markup("- " + key + value)
	c.lineBreak(1)
}

func (c *converter) quotation(n *html.Node) {
	if c.plain || c.inCell {
		c.block(n, 2)
		return
	}
	c.blockBreak(2)
	c.pushIndent("> ", "> ")
	c.children(n)
	c.popIndent()
	c.blockBreak(2)
}
