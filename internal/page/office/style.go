package office

import (
	"cmp"
	"strconv"
	"strings"
)

// A style is what matters here of a Word paragraph's or run's formatting, with
// all that it inherits.
type style struct {
	outline int // the level of a heading, or 0
	role    role
	list    string // the id of its numbering, where "0" is none
	level   int    // in that numbering, or -1 if the numbering says
	listBy  string // the id of the style that named the numbering

	font                         string
	bold, italic, struck, hidden bool
}

type role int

const (
	roleTitle role = iota + 1
	roleQuote
	roleCode
)

type styles struct {
	byID   map[string]style
	normal string // the id of the paragraph style that applies if none is named
}

func readStyles(a *archive, name string) styles {
	all := styles{byID: map[string]style{}}
	defined := map[string]*element{}
	for e := range a.load(name).find("style") {
		defined[e.attr("styleId")] = e
		if e.attr("type") == "paragraph" && isTrue(e.attr("default")) {
			all.normal = e.attr("styleId")
		}
	}
	delete(defined, "")
	var resolve func(id string, depth int) style
	resolve = func(id string, depth int) style {
		s, done := all.byID[id]
		e := defined[id]
		if done || e == nil || depth > maxDepth {
			return s
		}
		s = resolve(e.val("basedOn"), depth+1).named(e.val("name")).with(e.child("pPr")).withRun(e.child("rPr"))
		if e.child("pPr", "numPr") != nil {
			s.listBy = id
		}
		all.byID[id] = s
		return s
	}
	for id := range defined {
		resolve(id, 0)
	}
	return all
}

// get returns a paragraph style. Word supplies the built-in ones that a file leaves out.
func (s styles) get(id string) style {
	if found, ok := s.byID[cmp.Or(id, s.normal)]; ok {
		return found
	}
	return style{}.named(id)
}

// named applies the meaning of a built-in style. Its id differs with the
// program's language, but its name is English, except from some Chinese programs.
func (s style) named(name string) style {
	if s.role == roleTitle { // a subtitle or a date is based on it
		s.role, s.outline = 0, 0
	}
	name = strings.ToLower(strings.ReplaceAll(name, " ", ""))
	switch name {
	case "title", "标题", "標題":
		s.role, s.outline = roleTitle, 1
	case "quote", "intensequote", "blocktext", "quotations":
		s.role = roleQuote
	case "htmlpreformatted", "preformattedtext", "sourcecode", "code":
		s.role = roleCode
	}
	for _, prefix := range [...]string{"heading", "标题", "標題"} {
		if rest, ok := strings.CutPrefix(name, prefix); ok && len(rest) == 1 {
			s.outline, _ = strconv.Atoi(rest)
		}
	}
	return s
}

// with applies a paragraph's properties.
func (s style) with(props *element) style {
	if level := props.child("outlineLvl").number("val", -1); level >= 0 && s.role != roleTitle {
		s.outline = (min(level, maxLevels) + 1) % (maxLevels + 1) // the tenth level is body text
	}
	if list := props.val("numPr", "numId"); list != "" {
		s.list, s.level = list, -1
	}
	s.level = props.child("numPr", "ilvl").number("val", s.level)
	return s
}

// withRun applies a run's properties.
func (s style) withRun(props *element) style {
	for _, e := range props.all() {
		switch e.name {
		case "rFonts":
			s.font = cmp.Or(e.attr("asciiTheme"), e.attr("ascii"), e.attr("hAnsi"), s.font)
		case "b":
			s.bold = e.on()
		case "i":
			s.italic = e.on()
		case "strike":
			s.struck = e.on()
		case "dstrike":
			s.struck = s.struck || e.on()
		case "vanish":
			s.hidden = e.on()
		}
	}
	return s
}
