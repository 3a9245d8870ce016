package dom

import (
	"cmp"
	"slices"
	"strings"

	"pacfetch/internal/text"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// tabMark is the attribute of the list in which labelPanels sets a panel under its tab. No page can write its name.
const tabMark = "shown tab"

// labelPanels moves the words of each tab to the top of its panel, as the term that the panel defines.
// A tab and its panel name each other, or else they stand in the same order.
func labelPanels(root *html.Node) {
	var strips []*html.Node
	for n := range Elements(root) {
		if Attr(n, "role") == "tablist" || isStrip(n) {
			strips = append(strips, n)
		}
	}
	if strips == nil {
		return
	}
	named := map[string]*html.Node{} // by its own id after "#", and a panel also by its tab's
	for n := range Elements(root) {
		if id := Attr(n, "id"); id != "" {
			named["#"+id] = n
		}
		if Attr(n, "role") == "tabpanel" {
			named[Attr(n, "aria-labelledby")] = n
		}
	}
	delete(named, "")
	for _, strip := range strips {
		tabs := slices.DeleteFunc(Children(strip), func(n *html.Node) bool { return SizeUpTo(n, 0) == 0 })
		inOrder := panelsAfter(strip, len(tabs))
		for i, tab := range tabs {
			link := cmp.Or(First(tab, atom.A), First(tab, atom.Button), tab)
			panel := cmp.Or(named["#"+Attr(link, "aria-controls")], named[Attr(link, "id")])
			for _, a := range link.Attr { // an href, or a script's own attribute
				if strings.HasPrefix(a.Val, "#") {
					panel = cmp.Or(panel, named[a.Val])
				}
			}
			if panel == nil && inOrder != nil && !strings.ContainsAny(Attr(link, "href"), "/?") {
				panel = inOrder[i]
			}
			if panel != nil && Rank(panel) == 0 && !Holds(panel, tab) && SizeUpTo(tab, 100) <= 100 && SizeUpTo(panel, 0) > 0 &&
				Attr(panel.FirstChild, tabMark) == "" {
				label(panel, tab)
			}
		}
	}
}

// isStrip reports whether n is a row of short labels that it or its parent calls tabs.
func isStrip(n *html.Node) bool {
	if n.DataAtom != atom.Ul && n.DataAtom != atom.Div && n.DataAtom != atom.Nav {
		return false
	}
	for _, e := range [...]*html.Node{n, n.Parent} {
		for _, a := range e.Attr {
			if (a.Key == "class" || a.Key == "id") && strings.Contains(a.Val, "tab") && HasWord(a.Val, "tab", "tabs", "tabbed") {
				labels := Children(n)
				isBlock := func(c *html.Node) bool { return IsBlock(c) && c.DataAtom != atom.Li }
				return len(labels) > 1 && !slices.ContainsFunc(labels, isBlock) && SizeUpTo(n, 200) <= 200
			}
		}
	}
	return false
}

// panelsAfter returns the count panels that follow a strip, beside it or in one wrapper, or nil.
func panelsAfter(strip *html.Node, count int) []*html.Node {
	for NextElement(strip) == nil && strip.Parent != nil && PrevElement(strip) == nil {
		strip = strip.Parent
	}
	var panels []*html.Node
	for n := NextElement(strip); n != nil && len(panels) <= count; n = NextElement(n) {
		panels = append(panels, n)
	}
	if len(panels) == 1 && Attr(panels[0], "role") != "tabpanel" {
		panels = Children(panels[0])
	}
	isOther := func(n *html.Node) bool {
		names := Attr(n, "role") + Attr(n, "class")
		if n.Parent != strip.Parent {
			names += Attr(n.Parent, "class")
		}
		return !text.ContainsAny(names, "tab", "pane", "blocks")
	}
	if count < 2 || len(panels) != count || slices.ContainsFunc(panels, isOther) {
		return nil
	}
	return panels
}

func label(panel, tab *html.Node) {
	list, definition := NewElement(atom.Dl, ""), NewElement(atom.Dd, "")
	list.Attr = []html.Attribute{{Key: tabMark, Val: "yes"}}
	list.AppendChild(NewElement(atom.Dt, Text(tab)))
	list.AppendChild(definition)
	Remove(tab)
	MoveChildren(definition, panel)
	panel.AppendChild(list)
}
