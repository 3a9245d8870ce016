package css

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"golang.org/x/net/html"

	"pacfetch/internal/page/dom"
)

// plainName matches an id or a class that needs no escape, and is short.
var plainName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[a-zA-Z_][\w-]{0,39}$`) })

// Locate returns a short selector that matches n and no other element, in the
// document as it was when it was indexed. It returns "" if n was not in it then.
func (d *Document) Locate(n *html.Node) string {
	var steps []string
	for i := slices.IndexFunc(d.elements, func(e element) bool { return e.node == n }); i >= 0; {
		e := d.elements[i]
		if name := d.uniqueName(e.node); name != "" {
			return strings.Join(slices.Insert(steps, 0, name), ">")
		}
		position := 1
		for j := e.previous; j >= 0; j = d.elements[j].previous {
			position++
		}
		steps, i = slices.Insert(steps, 0, fmt.Sprintf(":nth-child(%d)", position)), int(e.parent)
	}
	return ""
}

// uniqueName returns an id, a class or a tag that only n has, as a selector, or "".
func (d *Document) uniqueName(n *html.Node) string {
	isUnique := func(name string, has func(*html.Node) bool) bool {
		return plainName().MatchString(name) &&
			!slices.ContainsFunc(d.elements, func(e element) bool { return e.node != n && has(e.node) })
	}
	id := dom.Attr(n, "id")
	if isUnique(id, func(other *html.Node) bool { return strings.EqualFold(dom.Attr(other, "id"), id) }) {
		return "#" + id
	}
	classes := strings.Fields(dom.Attr(n, "class"))
	for _, class := range classes[:min(len(classes), 4)] {
		if isUnique(class, func(other *html.Node) bool {
			return strings.Contains(dom.Attr(other, "class"), class) && dom.HasClass(other, class)
		}) {
			return "." + class
		}
	}
	if isUnique(n.Data, func(other *html.Node) bool { return other.Data == n.Data }) {
		return n.Data
	}
	return ""
}

// Like returns a selector for the elements that have n's first few classes, or "" if it has no plain one.
func Like(n *html.Node) (selector string) {
	for class := range strings.FieldsSeq(dom.Attr(n, "class")) {
		if len(selector) < 30 && plainName().MatchString(class) {
			selector += "." + class
		}
	}
	return selector
}
