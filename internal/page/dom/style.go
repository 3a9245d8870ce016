package dom

import (
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// maxRules is how many of the rules that end in one name are tried on an element.
const maxRules = 16

// A property is the rules of a page's own style sheets that set one CSS property.
// It knows selectors made of tags, classes and ids, and the later rule wins.
type property struct {
	name   string
	unread []rule
	rules  map[string][]setter // by the last name in their selector; nil until index has run
}

// A rule is the text of one rule in a style sheet.
type rule struct{ selectors, declarations string }

// A setter is one selector of a rule, with the value that the rule gives the property.
type setter struct {
	compounds []string // such as "span.line", outermost first
	value     string
	order     int
}

// declared returns the value that CSS declarations give to the property called name, or one of its longhands.
func declared(declarations, name string) (value string) {
	if !strings.Contains(declarations, name) {
		return ""
	}
	for d := range strings.SplitSeq(declarations, ";") {
		if key, v := cutDeclaration(d); strings.TrimSuffix(key, "-line") == name {
			value = v
		}
	}
	return value
}

// cutDeclaration splits "name: value !important" into its name and its value.
func cutDeclaration(declaration string) (name, value string) {
	name, value, _ = strings.Cut(declaration, ":")
	value, _, _ = strings.Cut(value, "!")
	return strings.TrimSpace(name), strings.TrimSpace(value)
}

// index reads the rules, which most pages never need.
func (p *property) index() {
	p.rules = map[string][]setter{}
	for i, r := range p.unread {
		value := declared(r.declarations, p.name)
		for selector := range strings.SplitSeq(r.selectors, ",") {
			if value == "" || len(selector) > 200 || strings.ContainsAny(selector, `:[*+~\`) {
				continue
			}
			if compounds := strings.Fields(strings.ReplaceAll(selector, ">", " ")); len(compounds) > 0 {
				last := compounds[len(compounds)-1]
				key := last[max(strings.LastIndexAny(last, ".#"), 0):]
				p.rules[key] = append(p.rules[key], setter{compounds, value, i + 1})
			}
		}
	}
}

// of returns the value that n's style attribute or a rule gives the property, or "".
func (p *property) of(n *html.Node) string {
	if value := declared(Attr(n, "style"), p.name); value != "" || len(p.unread) == 0 {
		return value
	}
	if p.rules == nil {
		p.index()
	}
	var best setter
	try := func(key string) {
		rules := p.rules[key]
		for _, r := range rules[max(len(rules)-maxRules, 0):] {
			if r.order > best.order && r.selects(n) {
				best = r
			}
		}
	}
	try(n.Data)
	if len(n.Attr) > 0 {
		try("#" + Attr(n, "id"))
		for class := range strings.FieldsSeq(Attr(n, "class")) {
			try("." + class)
		}
	}
	return best.value
}

// selects reports whether n matches r's selector. It takes a child combinator for a descendant one.
func (r setter) selects(n *html.Node) bool {
	const reach = 16 // ancestors
	i := len(r.compounds) - 1
	if !is(n, r.compounds[i]) {
		return false
	}
	for steps := 0; i > 0 && n.Parent != nil && steps < reach; steps++ {
		n = n.Parent
		if is(n, r.compounds[i-1]) {
			i--
		}
	}
	return i == 0
}

// is reports whether n has the tag, classes and id in compound.
func is(n *html.Node, compound string) bool {
	for compound != "" {
		name := compound
		if end := strings.IndexAny(compound[1:], ".#"); end >= 0 {
			name = compound[:end+1]
		}
		compound = compound[len(name):]
		if name != n.Data && (name[0] != '.' || !HasClass(n, name[1:])) && (name[0] != '#' || Attr(n, "id") != name[1:]) {
			return false
		}
	}
	return true
}

// Restyle turns the elements that a listing's styles set on lines of their own into <div>s.
func (s *Stripper) Restyle(listing *html.Node) {
	for n := listing.FirstChild; n != nil; {
		if n.DataAtom == atom.Pre { // it has its own turn
			n = Skip(n, listing)
			continue
		}
		if n.DataAtom == atom.Span {
			switch s.display.of(n) {
			case "block", "flex", "grid", "table-row", "list-item":
				n.DataAtom, n.Data = atom.Div, "div"
			}
		}
		n = Next(n, listing)
	}
}

// markStruck puts the content of n in an <s> if its style strikes it out, as a former price is.
func (s *Stripper) markStruck(n *html.Node) {
	// Rules that only take a line away are many, and matter only beside one that draws it.
	if len(n.Attr) == 0 || n.FirstChild == nil || !s.strikes && !strings.Contains(Attr(n, "style"), "line-through") ||
		!strings.Contains(s.decoration.of(n), "line-through") {
		return
	}
	switch n.DataAtom {
	case atom.Table, atom.Tbody, atom.Thead, atom.Ul, atom.Ol, atom.Dl, atom.S, atom.Del, atom.Pre:
	case atom.Tr:
		for cell := range n.ChildNodes() {
			strike(cell)
		}
	default:
		strike(n)
	}
}

func strike(n *html.Node) {
	if n.FirstChild == nil {
		return
	}
	s := NewElement(atom.S, "")
	MoveChildren(s, n)
	n.AppendChild(s)
}
