package office

import (
	"cmp"
	"strconv"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"pacfetch/internal/page/dom"
)

// A slide reads one slide, or its notes.
type slide struct {
	part
	layout layout
	title  *element // the shape that became the heading
	// margins holds the headers and footers that earlier slides have shown.
	margins map[string]bool
}

// A layout holds the list styles that a slide's placeholders inherit.
type layout struct {
	byIndex map[string]*element
	body    *element // the master's, for the placeholders that hold content
}

func readSlides(a *archive, name string, root *html.Node) (title string) {
	main := a.part(a.need(name))
	layouts, margins, authors := map[string]layout{}, map[string]bool{}, map[string]string{}
	// Comments have an older form and a newer one, each with its own list of authors.
	for _, list := range []string{"commentAuthors", "authors"} {
		for _, author := range a.load(main.related[list]).all() {
			authors[author.attr("id")] = author.attr("name")
		}
	}
	number := 0
	// The order is this list's. The parts' names only tell when they were made.
	for id := range a.load(name).child("sldIdLst").find("sldId") {
		if !a.ok() {
			break
		}
		number++
		name := a.need(main.parts[id.attr("r:id")])
		s, content := slide{part: a.part(name), margins: margins}, a.load(name)
		layoutName := s.related["slideLayout"]
		if _, ok := layouts[layoutName]; !ok {
			layouts[layoutName] = readLayout(a, layoutName)
		}
		s.layout = layouts[layoutName]

		heading, words := "Slide "+strconv.Itoa(number), s.takeTitle(content)
		if isFalse(content.attr("show")) {
			heading += " (hidden)"
		}
		if words != "" {
			heading += ": " + words
		}
		if number == 1 {
			title = words
		}
		section := a.addSection(root, "slide", number, heading)
		s.shapes(section, content)
		readNotes(a, s.related["notesSlide"], section)
		s.comments(section, authors)
	}
	return title
}

// comments appends the slide's comments, each followed by its replies.
func (s *slide) comments(section *html.Node, authors map[string]string) {
	for _, name := range s.ofKind["comments"] {
		for comment := range s.scan(name, "cm") {
			for _, e := range append([]*element{comment}, comment.child("replyLst").all()...) {
				said := dom.NewElement(atom.Div, e.child("text").content())
				s.paragraphs(s.newFlow(said), e.child("txBody"))
				s.add(section, atom.P, "Comment by "+cmp.Or(authors[e.attr("authorId")], "someone")+": "+dom.Text(said))
			}
		}
	}
}

func readLayout(a *archive, name string) layout {
	l := layout{byIndex: map[string]*element{}}
	for shape := range a.scan(name, "sp") {
		if holder := placeholder(shape); holder != nil {
			l.byIndex[holder.attr("idx")] = shape.child("txBody", "lstStyle")
		}
	}
	l.body = a.load(a.part(name).related["slideMaster"], "bodyStyle")
	return l
}

func readNotes(a *archive, name string, section *html.Node) {
	if name == "" {
		return
	}
	s, notes := slide{part: a.part(name)}, dom.NewElement(atom.Blockquote, "")
	for shape := range a.scan(name, "sp") {
		if holder := placeholder(shape); holder == nil || holder.attr("type") == "body" {
			s.paragraphs(a.newFlow(notes), shape.child("txBody"))
		}
	}
	if first := notes.FirstChild; first != nil {
		if first.DataAtom != atom.P {
			first = notes
		}
		prepend(first, "Notes:")
		section.AppendChild(notes)
	}
}

func placeholder(shape *element) *element { return shape.child("nvSpPr", "nvPr", "ph") }

// takeTitle returns the slide's title, which shapes then leaves out.
func (s *slide) takeTitle(content *element) string {
	for shape := range content.find("sp") {
		if kind := placeholder(shape).attr("type"); kind == "title" || kind == "ctrTitle" {
			title := dom.NewElement(atom.Div, "")
			s.paragraphs(s.newFlow(title), shape.child("txBody"))
			s.title = shape
			return dom.Text(title)
		}
	}
	return ""
}

// shapes appends the shapes under parent from back to front, which is the order
// in which PowerPoint reads them aloud.
func (s *slide) shapes(section *html.Node, parent *element) {
	for shape := range parent.find("sp", "pic", "graphicFrame", "grpSp") {
		f, props := s.newFlow(section), shape.first("cNvPr")
		switch {
		case shape == s.title, isTrue(props.attr("hidden")), !s.ok():
		case shape.name == "grpSp":
			s.shapes(section, shape)
		case shape.name == "sp":
			s.textShape(f, shape)
		case shape.name == "pic":
			s.add(section, atom.P, picture(props))
		default:
			for e := range shape.find("tbl", "chart", "relIds") {
				if e.name == "tbl" {
					s.table(f, e)
				} else {
					s.graphic(f, e)
				}
			}
		}
	}
}

func (s *slide) textShape(f *flow, shape *element) {
	holder, body := placeholder(shape), shape.child("txBody")
	switch kind := holder.attr("type"); {
	case kind == "sldNum": // the heading has it
	case kind == "dt", kind == "ftr", kind == "hdr":
		if !s.margins[body.words()] {
			s.margins[body.words()] = true
			s.paragraphs(f, body)
		}
	case holder != nil && (kind == "" || kind == "body" || kind == "obj"):
		s.paragraphs(f, body, s.layout.byIndex[holder.attr("idx")], s.layout.body)
	default:
		s.paragraphs(f, body)
	}
}

// paragraphs places the text of body, which inherits the list styles, nearest first.
func (s *slide) paragraphs(f *flow, body *element, inherited ...*element) {
	inherited = append([]*element{body.child("lstStyle")}, inherited...)
	var counts [maxLevels]int
	for e := range body.find("p") {
		p, shown := s.line(e).end()
		if !shown || !s.ok() {
			continue
		}
		level := min(max(e.child("pPr").number("lvl", 0), 0), maxLevels-1)
		bullet := bulletOf(e.child("pPr"))
		for _, styles := range inherited {
			bullet = cmp.Or(bullet, bulletOf(styles.child("lvl"+strconv.Itoa(level+1)+"pPr")))
		}
		count := counts[level]
		clear(counts[level:])
		switch {
		case bullet == nil || bullet.name == "buNone":
			f.block(p)
		case bullet.name == "buAutoNum":
			counts[level] = max(count+1, bullet.number("startAt", 1))
			f.item(p, marker{level, autoNumber(counts[level], bullet.attr("type")), counts[level]})
		default:
			f.item(p, marker{depth: level})
		}
	}
}

func bulletOf(props *element) *element { return props.first("buNone", "buAutoNum", "buChar", "buBlip") }

// autoNumber writes n in a scheme such as alphaLcParenR.
func autoNumber(n int, scheme string) string {
	label := strconv.Itoa(n)
	for _, f := range [...]struct{ prefix, format string }{
		{"alphaLc", "lowerLetter"}, {"alphaUc", "upperLetter"}, {"romanLc", "lowerRoman"}, {"romanUc", "upperRoman"},
		{"circleNum", "decimalEnclosedCircle"}, {"ea1", "chineseCounting"},
	} {
		if strings.HasPrefix(scheme, f.prefix) {
			label = numeral(n, f.format)
		}
	}
	switch {
	case strings.HasSuffix(scheme, "ParenBoth"):
		return "(" + label + ")"
	case strings.HasSuffix(scheme, "ParenR"):
		return label + ")"
	case strings.HasSuffix(scheme, "Period"):
		return label + "."
	}
	return label
}

func (s *slide) line(paragraph *element) *line {
	l := s.newLine()
	for e := range paragraph.find("r", "fld", "br", "oMath") {
		switch props := e.child("rPr"); e.name {
		case "br":
			l.element(atom.Br)
		case "oMath":
			s.formula(l.element(atom.Math), e)
		default:
			words := inFont(e.child("t").content(), props.child("latin").attr("typeface"))
			l.write(symbols(words, props.child("sym").attr("typeface")), look{
				bold: isTrue(props.attr("b")), italic: isTrue(props.attr("i")),
				struck: cmp.Or(props.attr("strike"), "noStrike") != "noStrike", raised: props.number("baseline", 0) > 0,
				link: s.links[props.child("hlinkClick").attr("r:id")],
			})
		}
	}
	return l
}

func (s *slide) table(f *flow, e *element) {
	table := dom.NewElement(atom.Table, "")
	for tr := range e.find("tr") {
		row := s.add(table, atom.Tr, "")
		for tc := range tr.find("tc") {
			if isTrue(tc.attr("hMerge")) || isTrue(tc.attr("vMerge")) {
				continue
			}
			cell := s.add(row, atom.Td, "")
			setSpan(cell, "colspan", tc.number("gridSpan", 1))
			setSpan(cell, "rowspan", tc.number("rowSpan", 1))
			s.paragraphs(&flow{archive: s.archive, parent: cell, inCell: true}, tc.child("txBody"))
		}
	}
	head(table)
	f.block(table)
}
