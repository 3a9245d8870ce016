package office

import (
	"cmp"
	"slices"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"pacfetch/internal/page/dom"
)

// A word reads one Word file.
type word struct {
	part      // the one being read
	styles    styles
	numbering numbering

	title   string
	tracked bool              // some change is tracked
	fields  []field           // those open, innermost last
	labels  map[noteID]string // of the notes that the text refers to
	counts  map[string]int    // of those, by kind
}

type noteID struct{ kind, id string }

// The kinds of note, each with what its labels start with.
var noteKinds = [...]struct{ name, prefix string }{{"footnote", ""}, {"endnote", "e"}, {"comment", "c"}}

// blockNames are what a body, a cell, a note or a text box is made of. Content
// controls and the like only wrap them.
var blockNames = []string{"p", "tbl", "altChunk"}

func readWord(a *archive, name string, root *html.Node) (title string) {
	main := a.part(a.need(name))
	w := &word{part: main, labels: map[noteID]string{}, counts: map[string]int{}}
	w.styles = readStyles(a, main.related["styles"])
	w.numbering = readNumbering(a, main.related["numbering"], w.styles)
	body := a.newFlow(root)
	for e := range a.scan(name, blockNames...) {
		w.block(body, e)
	}
	for _, kind := range noteKinds {
		w.notes(root, kind.name, main.related[kind.name+"s"])
	}
	if w.tracked {
		const notice = "(This document has tracked changes. It is shown with all of them accepted.)"
		root.InsertBefore(dom.NewElement(atom.P, notice), root.FirstChild)
	}
	return w.title
}

// notes appends the notes of one kind that the text refers to.
func (w *word) notes(root *html.Node, kind, name string) {
	if w.counts[kind] == 0 {
		return
	}
	w.part = w.archive.part(name)
	for e := range w.scan(name, kind) {
		label := w.labels[noteID{kind, e.attr("id")}]
		if label == "" {
			continue
		}
		note := w.add(root, atom.Div, "")
		w.blocks(w.newFlow(note), e)
		label += ":"
		if e.attr("author") != "" {
			label += " " + e.attr("author") + ":"
		}
		prepend(cmp.Or(note.FirstChild, note), label)
	}
}

func (w *word) blocks(f *flow, parent *element) {
	for e := range parent.find(blockNames...) {
		w.block(f, e)
	}
}

func (w *word) block(f *flow, e *element) {
	switch {
	case !w.ok():
	case e.name == "p":
		w.paragraph(f, e)
	case e.name == "tbl":
		w.table(f, e)
	default:
		f.block(dom.NewElement(atom.P, "(A file in another format is embedded here, and is not shown.)"))
	}
}

func (w *word) paragraph(f *flow, e *element) {
	props := e.child("pPr")
	style := w.styles.get(props.val("pStyle")).with(props)
	l := &wordLine{line: w.newLine()}
	w.runs(l, e, look{}, style.hidden)
	p, shown := l.end()
	var (
		m      marker
		listed bool
	)
	// An empty paragraph takes a number too, unless it is deleted or hidden.
	if shown || props.child("rPr").first("del", "moveFrom", "vanish") == nil && !style.hidden {
		m, listed = w.numbering.next(style)
		w.spend(0, len(m.label))
	}
	switch {
	case !shown && (m.label == "" || !f.inCell): // a cell may hold only its row's number
	case style.outline > 0 && !f.inCell:
		if style.role == roleTitle && w.title == "" {
			w.title = dom.Text(p)
		}
		levels := [...]atom.Atom{atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6}
		f.block(prepend(rename(p, levels[min(style.outline, len(levels))-1]), m.label))
	case listed:
		f.item(p, m)
	case style.role == roleCode && !f.inCell:
		if last := f.parent.LastChild; last == nil || last.DataAtom != atom.Pre {
			f.block(dom.NewElement(atom.Pre, ""))
		}
		f.parent.LastChild.AppendChild(rename(p, atom.Span))
		w.add(f.parent.LastChild, atom.Br, "")
	case style.role == roleQuote:
		f.block(rename(p, atom.Blockquote))
	default:
		f.block(p)
	}
	for _, e := range l.floats {
		if e.name == "txbxContent" {
			w.blocks(f, e)
		} else {
			w.graphic(f, e)
		}
	}
}

func (w *word) table(f *flow, e *element) {
	type merge struct {
		cell *html.Node
		rows int
	}
	var (
		table  = dom.NewElement(atom.Table, "")
		above  = map[int]*merge{} // by column
		merges []*merge
	)
	for tr := range e.find("tr") {
		if tr.child("trPr", "del") != nil {
			w.tracked = true
			continue
		}
		row := w.add(table, atom.Tr, "")
		column := max(tr.child("trPr", "gridBefore").number("val", 0), 0)
		if column > 0 {
			setSpan(w.add(row, atom.Td, ""), "colspan", column)
		}
		cells := slices.Collect(tr.find("tc"))
		for _, tc := range cells {
			span, down := max(tc.child("tcPr", "gridSpan").number("val", 1), 1), tc.child("tcPr", "vMerge")
			if m := above[column]; m != nil && down != nil && down.attr("val") != "restart" {
				m.rows++
			} else {
				cell := w.add(row, atom.Td, "")
				setSpan(cell, "colspan", span)
				// A table of one cell is a frame, whose content keeps its structure.
				w.blocks(&flow{archive: w.archive, parent: cell, inCell: f.inCell || len(cells) > 1}, tc)
				delete(above, column)
				if down != nil {
					above[column] = &merge{cell, 1}
					merges = append(merges, above[column])
				}
			}
			column += span
		}
	}
	for _, m := range merges {
		setSpan(m.cell, "rowspan", m.rows)
	}
	head(table)
	f.block(table)
}
