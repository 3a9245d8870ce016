package office

import (
	"cmp"
	"iter"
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
	w.blocks(a.newFlow(root), a.scan(name, blockNames...))
	for _, kind := range noteKinds {
		w.notes(root, kind.name, main.related[kind.name+"s"])
	}
	root.InsertBefore(w.margins(main), root.FirstChild)
	if w.tracked {
		const notice = "(This document has tracked changes. It is shown with all of them accepted.)"
		root.InsertBefore(dom.NewElement(atom.P, notice), root.FirstChild)
	}
	return w.title
}

// margins returns each different page header and footer once, with any watermark.
// They may be all that calls a document a draft, or gives its number.
func (w *word) margins(main part) *html.Node {
	all, seen := dom.NewElement(atom.Div, ""), map[string]bool{"": true}
	for _, kind := range []string{"header", "footer"} {
		for _, name := range main.ofKind[kind] {
			w.part = w.archive.part(name)
			content, margin := w.load(name), dom.NewElement(atom.Div, "")
			w.blocks(w.newFlow(margin), content.find(blockNames...))
			for watermark := range content.find("textpath") {
				w.add(margin, atom.P, watermark.attr("string"))
			}
			if words := dom.Text(margin); !seen[words] {
				seen[words] = true
				w.add(all, atom.P, "Page "+kind+": "+words)
			}
		}
	}
	return all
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
		w.blocks(w.newFlow(note), e.find(blockNames...))
		label += ":"
		if e.attr("author") != "" {
			label += " " + e.attr("author") + ":"
		}
		prepend(cmp.Or(note.FirstChild, note), label)
	}
}

func (w *word) blocks(f *flow, all iter.Seq[*element]) {
	var l *wordLine // the paragraph that has yet to end
	end := func() {
		if l != nil {
			w.paragraph(f, l)
		}
		l = nil
	}
	for e := range all {
		switch {
		case !w.ok():
		case e.name == "p":
			if l == nil {
				l = &wordLine{line: w.newLine()}
			}
			l.props = e.child("pPr")
			l.style = w.styles.get(l.props.val("pStyle")).with(l.props)
			w.runs(l, e, look{})
			// A paragraph whose mark is deleted runs on into the next, as a dropped capital does.
			deleted := l.props.child("rPr").first("del", "moveFrom") != nil
			dropped := cmp.Or(l.props.child("framePr").attr("dropCap"), "none") != "none"
			w.tracked = w.tracked || deleted
			if !deleted && !dropped || l.floats != nil {
				end()
			}
		case e.name == "tbl":
			end()
			w.table(f, e)
		default:
			end()
			f.block(dom.NewElement(atom.P, "(A file in another format is embedded here, and is not shown.)"))
		}
	}
	end()
}

// paragraph places l, and then what is anchored in it.
func (w *word) paragraph(f *flow, l *wordLine) {
	style := l.style
	p, shown := l.end()
	var (
		m      marker
		listed bool
	)
	// An empty paragraph takes a number too, unless it is deleted or hidden.
	if shown || l.props.child("rPr").first("del", "moveFrom", "vanish") == nil && !style.hidden {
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
			w.blocks(f, e.find(blockNames...))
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
				w.blocks(&flow{archive: w.archive, parent: cell, inCell: f.inCell || len(cells) > 1}, tc.find(blockNames...))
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
