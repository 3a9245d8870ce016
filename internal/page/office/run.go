package office

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/html/atom"
)

// A wordLine is a paragraph's text, and the text boxes and charts anchored in it.
type wordLine struct {
	*line
	floats []*element
}

// A field is computed text: first its instruction, and then its last result.
type field struct {
	instruction []byte
	inResult    bool
	link        string
}

// runs writes the text under parent.
func (w *word) runs(l *wordLine, parent *element, look look, hidden bool) {
	for _, e := range parent.all() {
		inner := look
		switch e.name {
		case "pPr", "sdtPr":
			continue
		case "del", "moveFrom":
			w.tracked = true
			continue
		case "r":
			w.run(l, e, look, hidden)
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
		w.runs(l, e, inner, hidden)
	}
}

func (w *word) run(l *wordLine, r *element, look look, hidden bool) {
	props := r.child("rPr")
	style := w.styles.byID[props.val("rStyle")].withRun(props)
	look.bold, look.italic, look.struck = style.bold, style.italic, style.struck
	look.raised = props.val("vertAlign") == "superscript"
	hidden = style.hidden || hidden && props.child("vanish") == nil
	for _, e := range r.all() {
		inInstruction := w.field(e)
		if n := len(w.fields); n > 0 {
			look.link = cmp.Or(w.fields[n-1].link, look.link)
		}
		if !hidden && !inInstruction {
			w.runContent(l, e, look)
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
		return false // it may hold a check box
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

func (w *word) runContent(l *wordLine, e *element, shown look) {
	switch e.name {
	case "t":
		l.write(e.text, shown)
	case "tab", "ptab":
		l.write("\t", shown)
	case "br", "cr":
		l.element(atom.Br)
	case "noBreakHyphen":
		l.write("-", shown)
	case "sym", "symEx":
		l.write(symbol(e.attr("font"), e.attr("char")), shown)
	case "fldChar":
		if box := e.child("ffData", "checkBox"); cmp.Or(box.child("checked"), box.child("default")).on() {
			l.write("☒", shown)
		} else if box != nil {
			l.write("☐", shown)
		}
	case "ruby":
		w.runs(l, e.child("rubyBase"), shown, false)
	case "footnoteReference", "endnoteReference", "commentReference":
		l.write(w.noteLabel(noteID{strings.TrimSuffix(e.name, "Reference"), e.attr("id")}), look{})
	case "AlternateContent", "Choice":
		for _, c := range e.children {
			w.runContent(l, c, shown)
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

// symbol returns the character with a hexadecimal code in a font. Symbol fonts
// have codes of their own, of which the ticks and signs that change a meaning are known.
func symbol(font, code string) string {
	n, err := strconv.ParseInt(code, 16, 32)
	if err != nil {
		return ""
	}
	var codes, signs string
	switch font {
	case "Wingdings":
		codes, signs = "ûüýþo¨q§lßàèð", "✗✓☒☑☐☐☐▪●←→→→"
	case "Wingdings 2":
		codes, signs = "OPQRST£", "✗✓☒☑☒☒☐"
	case "Symbol":
		codes, signs = "abgdelmpstwDSW£³¹±´¸°®¬»¥·Ö-ÒÓÔ", "αβγδελμπστωΔΣΩ≤≥≠±×÷°→←≈∞•√−®©™"
	default:
		return string(rune(n))
	}
	if i := slices.Index([]rune(codes), rune(n&0xff)); i >= 0 {
		return string([]rune(signs)[i])
	}
	return "\ufffd"
}
