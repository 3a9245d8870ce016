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

	"pacfetch/internal/fail"
	"pacfetch/internal/page/markdown"
	"pacfetch/internal/page/passage"
	"pacfetch/internal/page/section"
)

const (
	maxCells   = 4_000_000  // in the sheets that are read, with the empty ones inside their tables
	maxStrings = 10_000_000 // that all the sheets share
)

// A workbook holds what the sheets of an Excel file share.
type workbook struct {
	*archive
	strings  []string // as richText gives them
	styles   []cellStyle
	from1904 bool // dates count from 1904, as on early Macs

	cells  int                         // so far
	writer *markdown.Style             // nil if every table must be nodes
	large  map[*html.Node]passage.Text // each large table, by the empty element that stands for it
}

type cellStyle struct {
	format numberFormat
	font   font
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

func readSheets(a *archive, name string, file *File, opts Options) {
	a.limit = maxSheets
	main, index := a.part(a.need(name)), a.load(name)
	w := &workbook{archive: a, from1904: isTrue(index.child("workbookPr").attr("date1904")),
		writer: opts.Writer, large: map[*html.Node]passage.Text{}}
	sheets := index.child("sheets").all()
	if sheets == nil {
		a.damaged(errors.New("the workbook lists no sheet"))
	}
	var headings []section.Heading
	for i, e := range sheets {
		title := unescape(e.attr("name"))
		if cmp.Or(e.attr("state"), "visible") != "visible" {
			title += " (hidden)"
		}
		headings = append(headings, section.Heading{Title: title, ID: "sheet-" + strconv.Itoa(i+1), Level: 2})
	}
	first, last := 1, len(sheets)
	if opts.Section != "" && a.ok() {
		file.IsPart = true
		from, to, isRange := section.Range(opts.Section)
		if !isRange || from < 1 || from > min(to, last) { // a sheet may be called 2024
			from, file.Notes, a.err = section.Pick(headings, opts.Section)
			from, to = from+1, from+1
		}
		first, last = from, min(to, last)
	}
	w.readShared(main)
	for i := first; i <= last && a.ok(); i++ {
		parent := a.addSection(file.Root, "sheet", i, headings[i-1].Title)
		if id := sheets[i-1].attr("r:id"); id != "" { // a module of old macros has no part
			w.sheet(parent, a.need(main.parts[id]))
		}
		if parent.FirstChild == parent.LastChild {
			a.add(parent, atom.P, "(This sheet is empty.)")
		}
		if a.err != nil && first < last { // the other sheets may be within reach
			e := fail.From(a.err, fail.Unreadable)
			a.err = e.WithFix(fmt.Sprintf("set section to one of the sheets %.500s, or %s", fmt.Sprint(headings), e.Fix))
		}
	}
	if len(w.large) > 0 && a.ok() {
		file.Text = w.write(file.Root)
	}
}

// readShared reads the strings and the styles that cells refer to.
func (w *workbook) readShared(main part) {
	for e := range w.scan(main.related["sharedStrings"], "si") {
		w.strings = append(w.strings, richText(e))
		if len(w.strings) > maxStrings {
			w.tooLarge(fmt.Sprintf("holds over %d million texts", maxStrings/1_000_000))
		}
	}
	formats, fonts := map[int]numberFormat{}, map[int]font{}
	for e := range w.scan(main.related["styles"], "numFmts", "fonts", "cellXfs") {
		for i, c := range e.children {
			id := c.number("numFmtId", 0)
			if _, known := formats[id]; e.name == "numFmts" || !known {
				code := cmp.Or(c.attr("formatCode"), builtInFormat(id))
				w.spend(len(code), 0)
				if w.err != nil {
					return
				}
				formats[id] = parseFormat(code)
			}
			switch e.name {
			case "fonts":
				fonts[i] = readFont(c)
			case "cellXfs":
				w.spend(1, 0)
				w.styles = append(w.styles, cellStyle{formats[id], fonts[c.number("fontId", 0)]})
			}
		}
	}
}

// count counts cells towards their limit.
func (w *workbook) count(cells int) {
	w.cells += cells
	if w.cells > maxCells {
		w.tooLarge(fmt.Sprintf("has tables of over %d million cells", maxCells/1_000_000))
	}
}

func (w *workbook) sheet(parent *html.Node, name string) {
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
				var style cellStyle
				if i := c.number("s", 0); 0 <= i && i < len(w.styles) {
					style = w.styles[i]
				}
				if text := style.font.show(w.value(c, style.format)); strings.TrimSpace(text) != "" && w.err == nil {
					w.count(1)
					w.spend(0, len(text))
					s.cells = append(s.cells, cell{at, text})
				}
			}
		}
	}
	slices.SortStableFunc(s.cells, func(a, b cell) int { return a.compare(b.place) })
	w.layOut(parent, s)

	drawing := slide{part: w.part(p.related["drawing"])}
	for e := range w.scan(p.related["drawing"], "txBody", "chart") {
		if e.name == "txBody" {
			drawing.paragraphs(w.newFlow(parent), e)
		} else { // its figures are in the cells
			w.add(parent, atom.P, chartTitle(w.load(drawing.parts[e.attr("r:id")])))
		}
	}
	for e := range w.scan(p.related["comments"], "comment") {
		w.add(parent, atom.P, "Comment on "+e.attr("ref")+s.about(parsePlace(e.attr("ref")))+": "+unescape(e.words()))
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

// value returns what the cell c shows, before its font is applied.
func (w *workbook) value(c *element, format numberFormat) string {
	kind, value := c.attr("t"), c.child("v").content()
	switch {
	case kind == "inlineStr":
		return richText(c.child("is"))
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
