package chromium

import (
	"html"
	"maps"
	"slices"
	"strings"
)

// attributes are an element's, by name.
type attributes map[string]string

// attributes returns those of an element, with a field's live state in place of its first.
func (w *writer) attributes(node int, name string) attributes {
	c, nodes, attrs := w.page, &w.doc.Nodes, attributes{}
	for pair := range slices.Chunk(nodes.Attributes[node], 2) {
		attrs[c.text(pair[0])] = c.text(pair[1])
	}
	for _, key := range []string{"href", "src"} {
		if w.base != nil && attrs[key] != "" {
			if u, err := w.base.Parse(attrs[key]); err == nil {
				attrs[key] = u.String()
			}
		}
	}
	switch name {
	case "input":
		value, _ := nodes.InputValue.of(node)
		_, checked := nodes.InputChecked.of(node)
		// A page that shows a password changes its field's type, but not what it asks to be filled with.
		secret := strings.Contains(strings.ToLower(attrs["type"]+attrs["autocomplete"]), "password")
		attrs.set("value", c.text(value), !secret && c.text(value) != "")
		attrs.set("checked", "", checked)
	case "option":
		_, selected := nodes.OptionSelected.of(node)
		attrs.set("selected", "", selected)
	}
	return attrs
}

// set gives name a value if present is true, and otherwise removes it.
func (a attributes) set(name, value string, present bool) {
	delete(a, name)
	if present {
		a[name] = value
	}
}

func (a attributes) String() (text string) {
	for _, name := range slices.Sorted(maps.Keys(a)) {
		text += " " + name + `="` + html.EscapeString(a[name]) + `"`
	}
	return text
}
