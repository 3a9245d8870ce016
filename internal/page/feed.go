package page

import (
	"cmp"
	"context"
	"fmt"
	"net/mail"
	"net/url"
	"strings"
	"time"

	"golang.org/x/net/html"

	"pacfetch/internal/fail"
	"pacfetch/internal/page/dom"
	"pacfetch/internal/page/meta"
	"pacfetch/internal/text"
)

// isFeed reports whether XML is RSS, in any of its versions, or Atom.
func isFeed(source string) bool {
	head := source[:min(len(source), 4096)]
	for n := range dom.Tokens(head) {
		if n.Type == html.ElementNode {
			root := n.Data[strings.IndexByte(n.Data, ':')+1:]
			return root == "rss" || root == "feed" || root == "rdf" && strings.Contains(head, "purl.org/rss")
		}
	}
	return false
}

// summarizeFeed gives doc a feed's outline if that was asked for, or else a note of it if the feed is long.
func summarizeFeed(ctx context.Context, doc *Document, in Input, src string, opts Options) error {
	if opts.Format != Outline {
		if len(src) > longPage && opts.Format != Links {
			doc.Notes = append(doc.Notes,
				fmt.Sprintf("this is a feed of %d bytes; the outline format lists just its titles, links and dates", len(src)))
		}
		return nil
	}
	root, err := dom.ParseXML(ctx, []byte(text.Clean(src))) // XML forbids the control characters that feeds often have
	if fail.Is(err, fail.Unsupported) {
		return fail.From(err, fail.Unsupported).WithFix("read it in the text format")
	}
	if err != nil {
		return err
	}
	var lines []string
	for n := root; n != nil; {
		if n.Type != html.ElementNode || n.Data != "item" && n.Data != "entry" {
			n = dom.Next(n, root)
			continue
		}
		lines = append(lines, entryLine(n, in.URL, opts.NoLinks))
		n = dom.Skip(n, root)
	}
	doc.Content = cmp.Or(strings.Join(lines, "\n"), "The feed has no entries.")
	return nil
}

// entryLine returns a feed's entry as an item of a Markdown list.
func entryLine(entry *html.Node, base *url.URL, noLinks bool) string {
	fields := map[string]string{}
	for n := entry.FirstChild; n != nil; n = n.NextSibling {
		name, value := n.Data, ""
		switch rel := dom.Attr(n, "rel"); {
		case n.Type != html.ElementNode, name == "link" && rel != "" && rel != "alternate":
		case name == "link", name == "enclosure":
			value = cmp.Or(dom.Attr(n, "href"), dom.Attr(n, "url"), dom.Text(n))
		case name == "description", name == "summary", name == "title" && dom.Attr(n, "type") == "html":
			value = dom.Text(n)
			value = meta.WithoutTags(text.Brief(value, 4*maxTitle))
		case name == "title":
			value = html.UnescapeString(dom.Text(n)) // many feeds escape it twice
		case name == "guid", name == "id":
			if id := dom.Text(n); strings.HasPrefix(id, "http") && dom.Attr(n, "ispermalink") != "false" {
				name, value = "guid", id
			}
		case name == "pubdate", name == "published", name == "updated", name == "date":
			value = dom.Text(n)
		}
		if value != "" && fields[name] == "" {
			fields[name] = value
		}
	}
	line := cmp.Or(text.Brief(fields["title"], maxTitle),
		text.Brief(cmp.Or(fields["description"], fields["summary"]), 100), "(untitled)")
	for _, n := range [...]*html.Node{entry.Parent, entry} {
		base = meta.Rebase(base, dom.Attr(n, "base")) // xml:base
	}
	if link := dom.Resolve(base, cmp.Or(fields["link"], fields["guid"], fields["enclosure"])); link != "" && !noLinks {
		line = "[" + escapeLabel(line) + "](" + text.OneLine(link) + ")"
	}
	return strings.TrimSpace("- " + line + " " +
		day(cmp.Or(fields["pubdate"], fields["published"], fields["date"], fields["updated"])))
}

// day returns a date of RFC 822 or 3339 as 2006-01-02, and any other as it is.
func day(date string) string {
	t, err := mail.ParseDate(date)
	if err != nil {
		t, err = time.Parse(time.DateOnly, date[:min(len(date), len(time.DateOnly))])
	}
	if err != nil {
		return text.Brief(date, 40)
	}
	return t.Format(time.DateOnly)
}
