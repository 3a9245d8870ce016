package office

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"pacfetch/internal/page/dom"
	"pacfetch/internal/page/markdown"
	"pacfetch/internal/page/passage"
	"pacfetch/internal/text"
)

// maxTree is the number of nodes beyond which tables are written as text. A cell's two nodes take
// many times the memory of its text.
const maxTree = 400_000

// layOut appends s as a table, without its empty rows and columns. Lone cells
// above the table are its titles.
func (w *workbook) layOut(parent *html.Node, s sheet) {
	cells := s.cells
	for len(cells) == 1 || len(cells) > 1 && cells[0].row != cells[1].row {
		w.addCell(parent, atom.P, cells[0], s)
		cells = cells[1:]
	}
	if len(cells) == 0 {
		return
	}
	var rows []int
	used := map[int]bool{}
	for _, c := range cells {
		used[c.column] = true
		if len(rows) == 0 || rows[len(rows)-1] != c.row {
			rows = append(rows, c.row)
		}
	}
	if len(rows)*len(used) > 10_000+5*len(cells) {
		w.listRows(parent, cells, s)
		return
	}
	columns := slices.Sorted(maps.Keys(used))
	table := w.add(parent, atom.Table, "")
	size := len(rows) * len(columns)
	w.count(max(size-len(cells), 0))
	if w.writer != nil && w.nodes+2*size > maxTree {
		w.large[table] = markdown.Table(w.grid(s, cells, rows, columns))
		return
	}
	covered := make([]int, len(columns)) // the last row that a merge covers in each
	for r := 0; r < len(rows) && w.ok(); r++ {
		tr := w.add(table, atom.Tr, "")
		for i := 0; len(cells) > 0 && cells[0].row == rows[r]; i++ {
			c := cells[0]
			if i == len(columns) || c.column < columns[i] { // a second value for one place
				cells, i = cells[1:], i-1
				continue
			}
			if c.column == columns[i] {
				cells = cells[1:]
			}
			switch {
			case covered[i] >= rows[r]:
			case c.column > columns[i]:
				w.add(tr, atom.Td, "")
			default:
				td := w.addCell(tr, atom.Td, c, s)
				if last, ok := s.merges[c.place]; ok {
					across, _ := slices.BinarySearch(columns[i:], last.column+1)
					down, _ := slices.BinarySearch(rows[r:], last.row+1)
					setSpan(td, "colspan", across)
					setSpan(td, "rowspan", down)
					for j := range across {
						covered[i+j] = last.row
					}
				}
			}
		}
	}
	head(table)
}

// grid returns the Markdown at each of the rows and columns. A short merged cell is repeated wherever it reaches.
func (w *workbook) grid(s sheet, cells []cell, rows, columns []int) (grid [][]string) {
	merged := make([]cell, len(columns)) // the last cell in each column, with the place where its merge ends
	for _, row := range rows {
		line, nodes := make([]string, len(columns)), w.nodes
		for i, column := range columns {
			if i > 0 && merged[i-1].row >= row && merged[i-1].column >= column {
				merged[i] = merged[i-1]
			}
			if m := merged[i]; m.row >= row && len(m.text) <= 80 {
				line[i] = m.text
				w.spend(0, len(m.text))
			}
			for ; len(cells) > 0 && cells[0].place == (place{row, column}); cells = cells[1:] {
				c := cells[0]
				if s.links[c.place] != "" || strings.ContainsAny(c.text, "*_`[<\\") {
					c.text = w.writer.Render(w.addCell(new(html.Node), atom.P, c, s)).Content
				}
				line[i] = text.OneLine(c.text)
				merged[i] = cell{s.merges[c.place], line[i]}
			}
		}
		if !w.ok() {
			return nil
		}
		grid, w.nodes = append(grid, line), nodes // none of its nodes is kept
	}
	return grid
}

// write returns the text of the sheets under root, with their large tables.
func (w *workbook) write(root *html.Node) passage.Text {
	var parts []passage.Text
	w.writer.ID = func(heading *html.Node) string { return dom.Attr(heading.Parent, "id") }
	for sheet := range root.ChildNodes() {
		for n := range sheet.ChildNodes() {
			parts = append(parts, w.writer.Render(n), w.large[n])
		}
	}
	return passage.Join(parts...)
}

// listRows appends each row as a line that names its cells by their headings, for
// a sheet whose table would be nearly all empty cells.
func (w *workbook) listRows(parent *html.Node, cells []cell, s sheet) {
	headings := map[int]string{}
	list := w.add(parent, atom.Ul, "")
	for i := 0; i < len(cells) && w.ok(); i++ {
		c, label := cells[i], "; "
		if i == 0 || c.row != cells[i-1].row {
			w.add(list, atom.Li, "")
			label = ""
		}
		if c.row == cells[0].row {
			headings[c.column] = c.text
		} else {
			label += cmp.Or(headings[c.column], "Column "+strconv.Itoa(c.column)) + ": "
		}
		w.addCell(w.add(list.LastChild, atom.Span, label), atom.Span, c, s)
	}
}

func (w *workbook) addCell(parent *html.Node, kind atom.Atom, c cell, s sheet) *html.Node {
	n := w.add(parent, kind, "")
	inner := n
	if link := s.links[c.place]; link != "" {
		inner = w.add(n, atom.A, "")
		setAttr(inner, "href", link)
	}
	w.spend(1, 0) // its text was counted when it was read
	inner.AppendChild(dom.NewText(c.text))
	return n
}
