package dom

import (
	"cmp"
	"fmt"
	"path"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"pacfetch/internal/text"
)

// showValue replaces an <input> or a <select> by the text that it shows. A password shows none.
// A box to tick stays, for the writer to mark.
func showValue(field *html.Node) {
	var value string
	switch strings.ToLower(Attr(field, "type")) {
	case "checkbox", "radio":
		return
	case "password", "hidden", "submit", "button", "reset", "image", "file":
	default:
		value = Attr(field, "value")
		for option := range Elements(field) {
			if _, selected := Lookup(option, "selected"); selected {
				value += " " + Text(option)
			}
		}
	}
	if value != "" {
		field.Parent.InsertBefore(NewText(" "+value+" "), field)
	}
	Remove(field)
}

// Icon is the attribute in which Strip describes the icon of a cell that has no text. No page can write its name.
const Icon = "shown icon"

// noteIcon gives a cell that shows only an icon the attribute Icon: the icon's label or, if it
// has none, a number that the same icon has throughout the page, and what the markup calls it.
func (s *Stripper) noteIcon(cell *html.Node) {
	const mostNodes = 40
	var label, name, markup string
	isIcon, nodes := false, 0
	for n := cell.FirstChild; n != nil; n = Next(n, cell) {
		nodes++
		switch class := Attr(n, "class"); {
		case nodes > mostNodes, n.DataAtom == atom.Button:
			return
		case n.Type == html.ElementNode:
			label = cmp.Or(label, Attr(n, "aria-label"), Attr(n, "alt"), Attr(n, "title"))
			if n.DataAtom == atom.Svg || n.DataAtom == atom.Img || n.DataAtom == atom.I || n.Data == "use" ||
				strings.Contains(class, "icon") {
				isIcon, name = true, cmp.Or(Attr(n, "href"), Attr(n, "src"), class, name)
			}
			markup += class + Attr(n, "d") + Attr(n, "points") + Attr(n, "fill") + Attr(n, "stroke") + Attr(n, "style")
		case n.Type != html.TextNode || strings.TrimSpace(n.Data) == "":
		case n.Parent.DataAtom == atom.Title || n.Parent != cell && s.Hides(n.Parent):
			label = cmp.Or(label, n.Data)
		default:
			return
		}
	}
	label = cmp.Or(label, Attr(cell, "aria-label"), Attr(cell, "title"))
	if label == "" && isIcon {
		markup += name
		s.icons[markup] = cmp.Or(s.icons[markup], len(s.icons)+1)
		label = fmt.Sprint("icon ", s.icons[markup])
		if name != "" && !strings.HasPrefix(name, "data:") {
			label += ": " + path.Base(name)
		}
	}
	if label != "" {
		cell.Attr = append(cell.Attr[:len(cell.Attr):len(cell.Attr)], html.Attribute{Key: Icon, Val: text.Brief(label, 60)})
	}
}
