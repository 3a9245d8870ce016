package markdown

import (
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"pacfetch/internal/page/dom"
	"pacfetch/internal/page/passage"
)

// A row is the cells of one <tr>.
type row []*html.Node

func (c *converter) table(n *html.Node) {
	rows := tableRows(nil, n)
	switch layout, isCode := layoutOf(n, rows); {
	case c.inCell || c.oneLine > 0:
		c.block(n, 1)
	case isCode:
		c.caption(n)
		c.codeRows(n, rows, layout)
	case strings.Contains(dom.Attr(n, "class"), "infobox"), c.inInfobox && len(rows) > 0 && len(rows[0]) <= 2:
		c.caption(n)
		c.pairs(rows)
	case isLayout(n, rows):
		c.block(n, 2)
	case isPairs(rows):
		c.caption(n)
		c.pairs(rows)
	default:
		c.caption(n)
		c.grid(rows)
	}
}

func tableRows(rows []row, parent *html.Node) []row {
	width := 0 // of the row before
	for n := parent.FirstChild; n != nil; n = n.NextSibling {
		switch n.DataAtom {
		case atom.Thead, atom.Tbody, atom.Tfoot:
			rows = tableRows(rows, n)
		case atom.Tr:
			r := make(row, 0, width)
			for cell := n.FirstChild; cell != nil; cell = cell.NextSibling {
				if cell.DataAtom == atom.Td || cell.DataAtom == atom.Th {
					r = append(r, cell)
				}
			}
			if len(r) > 0 {
				rows, width = append(rows, r), len(r)
			}
		}
	}
	return rows
}

func (r row) isHeader() bool {
	if p := r[0].Parent.Parent; p != nil && p.DataAtom == atom.Thead {
		return true
	}
	// The corner above a column of row headings may be an ordinary cell.
	return len(r) > 1 && !slices.ContainsFunc(r[1:], func(n *html.Node) bool { return n.DataAtom != atom.Th })
}

func (c *converter) caption(table *html.Node) {
	for n := table.FirstChild; n != nil; n = n.NextSibling {
		if n.DataAtom == atom.Caption {
			c.block(n, 2)
		}
	}
}

// isLayout reports whether a table only positions its cells, or has cells that
// a line of a Markdown table cannot hold.
func isLayout(table *html.Node, rows []row) bool {
	if role := dom.Attr(table, "role"); role == "presentation" || role == "none" {
		return true
	}
	// DocBook sets a note beside its icon.
	if len(rows) == 2 && len(rows[1]) == 1 && table.Parent != nil &&
		dom.HasClass(table.Parent, "note", "tip", "warning", "caution", "important") {
		return true
	}
	if !slices.ContainsFunc(rows, func(r row) bool { return len(r) > 1 }) {
		return true
	}
	headed := rows[0].isHeader()
	for n := range dom.Elements(table) {
		switch n.DataAtom {
		case atom.Table, atom.Blockquote, atom.H1, atom.H2, atom.Form:
			if !headed {
				return true
			}
		case atom.Pre:
			if !headed || strings.Count(Source(n), "\n") > 3 {
				return true
			}
		case atom.Td:
			if !headed && dom.TreeSize(n) > 600 {
				return true
			}
		}
	}
	return len(rows) == 1 && !headed && rows[0][0].DataAtom != atom.Th && dom.TreeSize(table) > 200
}

// isPairs reports whether each row is a heading and its value, or a title.
func isPairs(rows []row) bool {
	for _, r := range rows {
		if len(r) > 2 || len(r) == 2 && (r[0].DataAtom != atom.Th || r.isHeader()) {
			return false
		}
	}
	return true
}

func (c *converter) pairs(rows []row) {
	c.blockBreak(2)
	for _, r := range rows {
		if len(r) == 1 {
			c.block(r[0], 2)
			continue
		}
		var values []string
		for _, n := range r[1:] {
			if v := c.value(n); v != "" {
				values = append(values, v)
			}
		}
		c.pair(c.cell(r[0]), strings.Join(values, "; "))
	}
	c.blockBreak(2)
}

// infobox writes a container that may be an infobox made without a table.
func (c *converter) infobox(n *html.Node) {
	outer := c.inInfobox
	c.inInfobox = outer || strings.Contains(dom.Attr(n, "class"), "infobox")
	c.block(n, 2)
	c.inInfobox = outer
}

// infoboxRow returns n's two children if they are a short label and its value.
func (c *converter) infoboxRow(n *html.Node) (key, value *html.Node) {
	if !c.inInfobox || c.inCell {
		return nil, nil
	}
	key = n.FirstChild
	if key != nil && key.Type == html.TextNode && strings.TrimSpace(key.Data) == "" {
		key = key.NextSibling
	}
	if key == nil || key.Type != html.ElementNode || !fitsLine(key) {
		return nil, nil
	}
	value = nextElement(key)
	size := dom.TreeSize(key)
	if value == nil || size == 0 || size > 40 || dom.TreeSize(n) != size+dom.TreeSize(value) || isRow(key) {
		return nil, nil
	}
	return key, value
}

// isRow reports whether n has several elements, as a row has and a label has not.
func isRow(n *html.Node) bool {
	elements := 0
	for c := n.FirstChild; c != nil; c = c.NextSibling {
		if c.Type == html.ElementNode {
			elements++
		}
	}
	return elements > 1
}

// cell returns n's content as one line.
func (c *converter) cell(n *html.Node) string { return c.line(n, false) }

// value is like cell, but keeps n's lines apart with semicolons.
func (c *converter) value(n *html.Node) string { return strings.TrimSuffix(c.line(n, true), ";") }

func (c *converter) line(n *html.Node, isValue bool) string {
	if text := ownText(n); text != "" && text[0] != ' ' && plainWidth(text) == len(text) {
		return text
	}
	if c.sub == nil {
		c.sub = new(converter)
	}
	sub := c.sub
	*sub = converter{writer: writer{buf: sub.buf[:0], plain: c.plain, inCell: true, inGrid: c.inGrid}, isValue: isValue,
		Style: c.Style, addressBudget: c.addressBudget}
	if n.DataAtom == atom.Th || n.DataAtom == atom.Dt {
		sub.oneLine = 1 // a heading needs no emphasis
	}
	sub.children(n)
	if icon := dom.Attr(n, dom.Icon); icon != "" && len(sub.buf) == 0 {
		sub.text("[" + icon + "]")
	}
	return string(sub.buf)
}

func (c *converter) grid(rows []row) {
	c.inGrid = true
	cells := c.layOut(rows)
	c.inGrid = false
	if len(rows) > 2 && len(rows[0]) > 1 && len(rows[0]) < len(cells[1]) && rows[0].isHeader() && rows[1].isHeader() &&
		!rows[2].isHeader() {
		cells = joinHeaders(cells)
	}
	c.rows(cells)
}

// Table returns cells of plain text as a table, whose first row is its header.
func Table(cells [][]string) passage.Text {
	for _, r := range cells {
		for i := range r {
			r[i] = strings.ReplaceAll(r[i], "|", `\|`)
		}
	}
	var w writer
	w.rows(cells)
	return w.written()
}

// rows writes finished cells as a table, without its empty rows and columns.
func (w *writer) rows(cells [][]string) {
	open, between, end := "| ", " | ", " |"
	if w.plain {
		open, between, end = "", "\t", ""
	}
	for i, r := range dropEmpty(cells) {
		line := open + strings.Join(r, between) + end
		if i > 0 {
			w.breaks = 1
			w.moreLines(line)
			continue
		}
		if !w.plain {
			line += "\n" + strings.Repeat("| --- ", len(r)) + "|"
		}
		w.lines(passage.Table, line)
		w.lastBlock().Header = len(w.buf) + len("\n") - w.lastBlock().Start
	}
}

// joinHeaders makes one row of the first two, since Markdown has only one row of
// headings. Each column gets the name of its group, from top, and its own.
func joinHeaders(grid [][]string) [][]string {
	for i, group := range grid[0] {
		if i == len(grid[1]) {
			grid[1] = append(grid[1], group)
		} else if group != grid[1][i] {
			grid[1][i] = strings.TrimSpace(group + " " + strings.TrimPrefix(grid[1][i], asAbove))
		}
	}
	return grid[1:]
}

// These stand for a cell that is too long to repeat.
const asAbove, asLeft = "(as above)", "(as on the left)"

// A carry is a cell that reaches down into later rows.
type carry struct {
	text string
	rows int
}

// layOut returns the text of each cell in the column where browsers show it. A cell that spans rows
// or columns counts in each, so that each can be read alone. One that is a whole row is a title, and stands once.
func (c *converter) layOut(rows []row) [][]string {
	var (
		grid    = make([][]string, 0, len(rows))
		carries []carry // by column
		spare   = 256   // cells that spans may add; it keeps the work linear
	)
	for _, r := range rows {
		spare += 8 * len(r)
		line := make([]string, 0, len(r))
		fill := func() {
			for i := len(line); i < len(carries) && carries[i].rows > 0 && spare > 0; i++ {
				line = append(line, carries[i].text)
				carries[i].rows--
				spare--
			}
		}
		for _, n := range r {
			fill()
			text, down := c.cell(n), spanOf(n, "rowspan")-1
			across := min(spanOf(n, "colspan"), spare+1)
			spare -= across - 1
			isTitle := len(r) == 1 && len(line) == 0
			below, beside := text, text
			if len(text) > 80 {
				below, beside = asAbove, asLeft
			}
			for range across {
				line = append(line, text)
				if len(carries) < len(line) {
					carries = append(carries, carry{})
				}
				carries[len(line)-1], text = carry{below, down}, beside
				if isTitle {
					below, text = "", ""
				}
			}
		}
		fill()
		grid = append(grid, line)
	}
	return grid
}

func spanOf(cell *html.Node, key string) int {
	v := dom.Attr(cell, key)
	if v == "" {
		return 1
	}
	n, _ := strconv.Atoi(v)
	return min(max(n, 1), 1000)
}

// dropEmpty removes empty rows and columns, and makes the first row as wide as
// any, since Markdown ignores cells beyond it.
func dropEmpty(grid [][]string) [][]string {
	var used []bool
	for _, r := range grid {
		for i, text := range r {
			if i == len(used) {
				used = append(used, false)
			}
			used[i] = used[i] || text != ""
		}
	}
	kept := grid[:0]
	for _, r := range grid {
		if !slices.ContainsFunc(r, func(text string) bool { return text != "" }) {
			continue
		}
		if len(kept) == 0 {
			r = append(r, make([]string, len(used)-len(r))...)
		}
		line := r[:0]
		for i, text := range r {
			if used[i] {
				line = append(line, text)
			}
		}
		kept = append(kept, line)
	}
	return kept
}
