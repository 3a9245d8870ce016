package page

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"golang.org/x/net/html"

	"pacfetch/internal/fail"
	"pacfetch/internal/page/css"
	"pacfetch/internal/page/dom"
	"pacfetch/internal/text"
)

const maxSelector = 2000 // bytes

// CheckSelector returns an error that names selector unless it is valid CSS or JSONPath.
func CheckSelector(selector string) error {
	if isJSONPath(selector) {
		_, err := compilePath(selector)
		return err
	}
	_, err := compile(selector)
	return err
}

func compile(selector string) (css.Selector, error) {
	if len(selector) > maxSelector {
		return nil, fail.New(fail.Invalid, "the CSS selector %q is over %d bytes long", text.Brief(selector, 40), maxSelector)
	}
	m, err := css.Parse(selector)
	if err != nil {
		return nil, fail.New(fail.Invalid, "bad CSS selector %q: %w", selector, err).
			WithFix(`write one such as "main h2", "#price" or "a.next"`)
	}
	return m, nil
}

// noMatch says what the page has in place of what selector names.
func noMatch(selector, title string, root *html.Node) error {
	const few = 6
	var ids, headings, has []string
	for n := range dom.Elements(root) {
		if id := dom.Attr(n, "id"); id != "" && len(ids) < few && dom.IsBlock(n) {
			ids = append(ids, "#"+text.Brief(id, 40))
		}
		if dom.HeadingLevel(n) > 0 && len(headings) < few {
			headings = append(headings, strconv.Quote(text.Brief(dom.Text(n), 60)))
		}
	}
	if title != "" {
		has = append(has, "the title "+strconv.Quote(text.Brief(title, 80)))
	}
	if len(ids) > 0 {
		has = append(has, "the ids "+strings.Join(ids, ", "))
	}
	if len(headings) > 0 {
		has = append(has, "the headings "+strings.Join(headings, ", "))
	}
	cause := fmt.Sprintf("the selector %q matches nothing on the page", selector)
	if len(has) > 0 {
		cause += ", which has " + strings.Join(has, " and ")
	}
	return fail.New(fail.Invalid, "%s", cause).WithFix("leave it out, or look at the page in the html format")
}

// selectOutermost returns the matches of selector that lie in no other match.
func selectOutermost(ctx context.Context, root *html.Node, selector string) ([]*html.Node, error) {
	m, err := compile(selector)
	if err != nil {
		return nil, err
	}
	return css.Index(root).Outermost(ctx, m)
}

// xmlText returns the text in an XML element, a line for each child's.
func xmlText(root *html.Node) string {
	var lines []string
	for n := root; n != nil; n = dom.Next(n, root) {
		if text := strings.TrimSpace(n.Data); n.Type == html.TextNode && text != "" {
			lines = append(lines, text)
		}
	}
	return strings.Join(lines, "\n")
}

// outerXML is outerHTML without HTML's rules for names such as "link".
func outerXML(nodes []*html.Node) string {
	var b strings.Builder
	for _, n := range nodes {
		writeXML(&b, n)
		b.WriteByte('\n')
	}
	return strings.TrimSuffix(b.String(), "\n")
}

func writeXML(b *strings.Builder, n *html.Node) {
	if n.Type == html.TextNode {
		b.WriteString(html.EscapeString(n.Data))
		return
	}
	b.WriteString("<" + n.Data)
	for _, a := range n.Attr {
		fmt.Fprintf(b, ` %s="%s"`, a.Key, html.EscapeString(a.Val))
	}
	b.WriteByte('>')
	for c := n.FirstChild; c != nil; c = c.NextSibling {
		writeXML(b, c)
	}
	b.WriteString("</" + n.Data + ">")
}
