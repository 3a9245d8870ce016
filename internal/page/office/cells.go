package office

import (
	"cmp"
	"maps"
	"slices"
	"strconv"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"pacfetch/internal/page/dom"
)

// layOut appends s as a table, without its empty rows and columns. Lone cells
// above the table are its titles.
func (w *workbook) layOut(section *html.Node, s sheet) {
	cells := s.cells
	for len(cells) == 1 || len(cells) > 1 && cells[0].row != cells[1].row {
		w.addCell(section, atom.P, cells[0], s)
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
		w.listRows(section, cells, s)
		return
	}
	columns := slices.Sorted(maps.Keys(used))
	covered := make([]int, len(columns)) // the last row that a merge covers in each
	table := w.add(section, atom.Table, "")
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
			case covered[i] >= rows[r]: // it makes no node, but counts so that the work is bounded
				w.spend(1, 0)
			case c.column > columns[i]:
				w.add(tr, atom.Td, "")
			default:
				td := w.addCell(tr, atom.Td, c, s)
				if last, ok := s.merges[c.place]; ok {
					across, _ := slices.BinarySearch(columns[i:], last.column+1)
					down, _ := slices.BinarySearch(rows[r:], last.row+1)
					setSpan(td, "colspan", across)
					setSpan(td, "rowspan", down)
					w.spend(across, 0)
					for j := range across {
						covered[i+j] = last.row
					}
				}
			}
		}
	}
	head(table)
}

// listRows appends each row as a line that names its cells by their headings, for
// a sheet whose table would be nearly all empty cells.
func (w *workbook) listRows(section *html.Node, cells []cell, s sheet) {
	headings := map[int]string{}
	list := w.add(section, atom.Ul, "")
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
	inner.AppendChild(dom.NewText(c.text)) // it was counted when it was read
	return n
}
