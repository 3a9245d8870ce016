package office

import (
	"cmp"

	"golang.org/x/net/html"
)

// formula appends the equation under e as MathML. Its text alone would read a
// fraction or a power as a product.
func (a *archive) formula(parent *html.Node, e *element) {
	for _, c := range e.all() {
		// group appends a MathML element that holds the named arguments of c.
		group := func(name string, arguments ...string) *html.Node {
			n := a.mathNode(parent, name, "")
			for _, argument := range arguments {
				a.formula(a.mathNode(n, "mrow", ""), c.child(argument))
			}
			return n
		}
		sign := func(name, otherwise string) string {
			if property := c.child(c.name+"Pr", name); property != nil {
				return property.attr("val")
			}
			return otherwise
		}
		switch c.name {
		case "del":
		case "t":
			a.mathNode(parent, "mi", c.text)
		case "f":
			group("mfrac", "num", "den")
		case "sSup":
			group("msup", "e", "sup")
		case "sSub":
			group("msub", "e", "sub")
		case "sSubSup":
			group("msubsup", "e", "sub", "sup")
		case "limLow":
			group("munder", "e", "lim")
		case "limUpp":
			group("mover", "e", "lim")
		case "acc":
			a.mathNode(group("mrow", "e"), "mo", sign("chr", "\u0302"))
		case "bar":
			a.mathNode(group("mover", "e"), "mo", "¯")
		case "rad":
			if c.child("deg").words() == "" {
				group("msqrt", "e")
			} else {
				group("mroot", "e", "deg")
			}
		case "nary":
			n := group("msubsup", "sub", "sup")
			operator := a.mathNode(n, "mo", cmp.Or(sign("chr", ""), "∫"))
			n.RemoveChild(operator)
			n.InsertBefore(operator, n.FirstChild)
			a.formula(parent, c.child("e"))
		case "d":
			a.mathNode(parent, "mo", sign("begChr", "("))
			between := ""
			for argument := range c.find("e") {
				a.mathNode(parent, "mo", between)
				a.formula(parent, argument)
				between = sign("sepChr", "|")
			}
			a.mathNode(parent, "mo", sign("endChr", ")"))
		case "m", "eqArr", "mr":
			n := group("mtable")
			if c.name == "mr" {
				n.Data = "mtr"
			}
			for item := range c.find("mr", "e") {
				a.formula(a.mathNode(n, "mrow", ""), &element{children: []*element{item}})
			}
		default:
			a.formula(parent, c)
		}
	}
}

func (a *archive) mathNode(parent *html.Node, name, text string) *html.Node {
	n := a.add(parent, 0, text)
	n.Data = name
	return n
}
