package office

import (
	"cmp"
	"strconv"
	"strings"

	"golang.org/x/net/html/atom"
)

// A wordLine is a paragraph's text, and the text boxes and charts anchored in it.
type wordLine struct {
	*line
	floats []*element
	props  *element // of the paragraph being read
	style  style    // what they come to
}

// A field is computed text: first its instruction, and then its last result.
type field struct {
	instruction []byte
	inResult    bool
	link        string
}

// runs writes the text under parent.
func (w *word) runs(l *wordLine, parent *element, look look) {
	for _, e := range parent.all() {
		inner := look
		switch e.name {
		case "pPr", "sdtPr":
			continue
		case "del", "moveFrom":
			w.tracked = true
			continue
		case "r":
			w.run(l, e, look)
			continue
		case "oMath":
			w.formula(l.element(atom.Math), e)
			continue
		case "ins", "moveTo":
			w.tracked = true
		case "hyperlink":
			inner.link = withFragment(w.links[e.attr("r:id")], e.attr("anchor"))
		case "fldSimple":
			inner.link = cmp.Or(fieldLink(e.attr("instr")), look.link)
		}
		w.runs(l, e, inner)
	}
}

func (w *word) run(l *wordLine, r *element, look look) {
	props := r.child("rPr")
	style := w.styles.byID[props.val("rStyle")].withRun(props)
	look.bold, look.italic, look.struck = style.bold, style.italic, style.struck
	look.raised = props.val("vertAlign") == "superscript"
	hidden := style.hidden || l.style.hidden && props.child("vanish") == nil
	for _, e := range r.all() {
		inInstruction := w.field(e)
		if n := len(w.fields); n > 0 {
			look.link = cmp.Or(w.fields[n-1].link, look.link)
		}
		if !hidden && !inInstruction {
			w.runContent(l, e, look, cmp.Or(style.font, l.style.font))
		}
	}
}

// field follows the marks that open and close fields, and reports whether e is
// part of an instruction.
func (w *word) field(e *element) bool {
	mark := ""
	if e.name == "fldChar" {
		mark = e.attr("fldCharType")
	}
	if mark == "begin" {
		w.fields = append(w.fields, field{})
		return false // it may hold a form's value
	}
	if len(w.fields) == 0 {
		return false
	}
	switch f := &w.fields[len(w.fields)-1]; {
	case mark == "end":
		w.fields = w.fields[:len(w.fields)-1]
	case mark == "separate":
		f.inResult, f.link = true, fieldLink(string(f.instruction))
	case e.name == "instrText" && !f.inResult:
		f.instruction = append(f.instruction, e.text...)
	default:
		return false
	}
	return true
}

func (w *word) runContent(l *wordLine, e *element, shown look, font string) {
	switch e.name {
	case "t":
		l.write(inFont(e.text, font), shown)
	case "tab", "ptab":
		l.write("\t", shown)
	case "br", "cr":
		l.element(atom.Br)
	case "noBreakHyphen":
		l.write("-", shown)
	case "sym", "symEx":
		code, _ := strconv.ParseInt(e.attr("char"), 16, 32)
		l.write(inFont(string(rune(code)), e.attr("font")), shown)
	case "fldChar":
		l.write(formValue(e.child("ffData")), shown)
	case "ruby":
		w.runs(l, e.child("rubyBase"), shown)
	case "footnoteReference", "endnoteReference", "commentReference":
		l.write(w.noteLabel(noteID{strings.TrimSuffix(e.name, "Reference"), e.attr("id")}), look{})
	case "AlternateContent", "Choice":
		for _, c := range e.children {
			w.runContent(l, c, shown, font)
		}
	case "drawing", "pict", "object":
		before := len(l.floats)
		for c := range e.find("txbxContent", "chart", "relIds") {
			l.floats = append(l.floats, c)
		}
		if len(l.floats) == before && e.first("blip", "imagedata") != nil {
			l.write(picture(e.first("docPr")), look{})
		}
	}
}

// formValue returns what a form's check box or drop-down list shows.
func formValue(data *element) string {
	box, list := data.child("checkBox"), data.child("ddList")
	if cmp.Or(box.child("checked"), box.child("default")).on() {
		return "☒"
	} else if box != nil {
		return "☐"
	}
	chosen := cmp.Or(list.child("result"), list.child("default")).number("val", 0)
	for entry := range list.find("listEntry") {
		if chosen == 0 {
			return entry.attr("val")
		}
		chosen--
	}
	return ""
}

// noteLabel returns the label of a note. Notes are numbered as the text first refers to them.
func (w *word) noteLabel(id noteID) string {
	for _, kind := range noteKinds {
		if kind.name == id.kind && w.labels[id] == "" {
			w.counts[id.kind]++
			w.labels[id] = "[^" + kind.prefix + strconv.Itoa(w.counts[id.kind]) + "]"
		}
	}
	return w.labels[id]
}

// fieldLink returns the address in an instruction such as HYPERLINK "url" \l "fragment".
func fieldLink(instruction string) string {
	rest, ok := strings.CutPrefix(strings.TrimSpace(instruction), "HYPERLINK")
	rest = strings.TrimSpace(rest)
	if !ok || strings.HasPrefix(rest, `\`) {
		return ""
	}
	quoted := func(s string) string {
		end := " "
		s = strings.TrimSpace(s)
		if strings.HasPrefix(s, `"`) {
			s, end = s[1:], `"`
		}
		s, _, _ = strings.Cut(s, end)
		return s
	}
	_, fragment, _ := strings.Cut(rest, ` \l `)
	return withFragment(quoted(rest), quoted(fragment))
}

func withFragment(address, fragment string) string {
	if address == "" || fragment == "" {
		return address
	}
	return address + "#" + fragment
}
