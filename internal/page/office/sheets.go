package office

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// A workbook holds what the sheets of an Excel file share.
type workbook struct {
	*archive
	strings  []string
	formats  []numberFormat // by a cell's style
	from1904 bool           // dates count from 1904, as on early Macs
}

// A place is a cell's position, counted from 1.
type place struct{ row, column int }

// compare puts places in reading order.
func (p place) compare(q place) int { return cmp.Or(p.row-q.row, p.column-q.column) }

type cell struct {
	place
	text string
}

// A sheet is the cells that show something, in reading order.
type sheet struct {
	cells  []cell
	merges map[place]place // from the first cell to the last
	links  map[place]string
}

func readSheets(a *archive, name string, root *html.Node) {
	main, index := a.part(a.need(name)), a.load(name)
	w := &workbook{archive: a, from1904: isTrue(index.child("workbookPr").attr("date1904"))}
	for e := range a.scan(main.related["sharedStrings"], "si") {
		w.strings = append(w.strings, unescape(e.words()))
	}
	if index.child("sheets", "sheet") == nil {
		a.damaged(errors.New("the workbook lists no sheet"))
	}
	w.readFormats(main.related["styles"])
	for i, e := range index.child("sheets").all() {
		if !a.ok() {
			return
		}
		heading := unescape(e.attr("name"))
		if cmp.Or(e.attr("state"), "visible") != "visible" {
			heading += " (hidden)"
		}
		section := a.addSection(root, "sheet", i+1, heading)
		if e.attr("r:id") != "" { // a module of old macros has no part
			w.sheet(section, a.need(main.parts[e.attr("r:id")]))
		}
		if section.FirstChild == section.LastChild {
			a.add(section, atom.P, "(This sheet is empty.)")
		}
	}
}

func (w *workbook) readFormats(name string) {
	byID := map[int]numberFormat{}
	for e := range w.scan(name, "numFmts", "cellXfs") {
		for _, c := range e.children {
			id := c.number("numFmtId", 0)
			if _, known := byID[id]; e.name == "numFmts" || !known {
				code := cmp.Or(c.attr("formatCode"), builtInFormat(id))
				w.spend(len(code), 0)
				if w.err != nil {
					return
				}
				byID[id] = parseFormat(code)
			}
			if e.name == "cellXfs" {
				w.formats = append(w.formats, byID[id])
			}
		}
	}
}

func (w *workbook) sheet(section *html.Node, name string) {
	p := w.part(name)
	s := sheet{merges: map[place]place{}, links: map[place]string{}}
	var at place
	for e := range w.scan(name, "row", "mergeCell", "hyperlink") {
		first, last, _ := strings.Cut(e.attr("ref"), ":")
		switch e.name {
		case "mergeCell":
			s.merges[parsePlace(first)] = parsePlace(last)
		case "hyperlink":
			s.links[parsePlace(first)] = withFragment(p.links[e.attr("r:id")], e.attr("location"))
		default:
			at = place{e.number("r", at.row+1), 0}
			for c := range e.find("c") {
				at.column = cmp.Or(parsePlace(c.attr("r")).column, at.column+1)
				if text := w.value(c); strings.TrimSpace(text) != "" && w.err == nil {
					w.spend(1, len(text))
					s.cells = append(s.cells, cell{at, text})
				}
			}
		}
	}
	slices.SortStableFunc(s.cells, func(a, b cell) int { return a.compare(b.place) })
	w.layOut(section, s)

	drawing := slide{part: w.part(p.related["drawing"])}
	for e := range w.scan(p.related["drawing"], "txBody", "chart") {
		if e.name == "txBody" {
			drawing.paragraphs(w.newFlow(section), e)
		} else { // its figures are in the cells
			w.add(section, atom.P, chartTitle(w.load(drawing.parts[e.attr("r:id")])))
		}
	}
	for e := range w.scan(p.related["comments"], "comment") {
		w.add(section, atom.P, "Comment on "+e.attr("ref")+s.about(parsePlace(e.attr("ref")))+": "+unescape(e.words()))
	}
}

// about quotes the cell at a place, since the table shows no addresses.
func (s sheet) about(at place) string {
	i, ok := slices.BinarySearchFunc(s.cells, at, cell.compare)
	if !ok {
		return ""
	}
	return fmt.Sprintf(" (%.40s)", s.cells[i].text)
}

// value returns what the cell c shows.
func (w *workbook) value(c *element) string {
	kind, value := c.attr("t"), c.child("v").content()
	switch {
	case kind == "inlineStr":
		return unescape(c.child("is").words())
	case value == "" && kind != "str" && c.child("f").content() != "": // saved by a program that does not calculate
		return "=" + c.child("f").text
	case value == "":
		return ""
	case kind == "s":
		i, err := strconv.Atoi(strings.TrimSpace(value))
		if err != nil || i < 0 || i >= len(w.strings) {
			w.damaged(fmt.Errorf("cell %s refers to text that is missing", c.attr("r")))
			return ""
		}
		return w.strings[i]
	case kind == "b":
		return strings.ToUpper(strconv.FormatBool(isTrue(value)))
	case kind == "str", kind == "e", kind == "d":
		return unescape(value)
	}
	var format numberFormat
	if i := c.number("s", 0); 0 <= i && i < len(w.formats) {
		format = w.formats[i]
	}
	return format.show(value, w.from1904)
}

// parsePlace reads an address such as AB12. What is missing is 0.
func parsePlace(address string) (p place) {
	i := 0
	for ; i < min(len(address), 3) && (address[i]|0x20)-'a' < 26; i++ {
		p.column = p.column*26 + int((address[i]|0x20)-'a') + 1
	}
	row, _ := strconv.ParseInt(address[i:], 10, 32)
	p.row = int(row)
	return p
}

var escaped = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`_x[[:xdigit:]]{4}_`) })

// unescape decodes the form _x000D_, in which Excel writes what XML cannot hold.
func unescape(s string) string {
	if !strings.Contains(s, "_x") {
		return s
	}
	return escaped().ReplaceAllStringFunc(s, func(escape string) string {
		code, _ := strconv.ParseUint(strings.Trim(escape, "_x"), 16, 16)
		return string(rune(code))
	})
}
