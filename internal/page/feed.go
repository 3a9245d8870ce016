package page

import (
	"cmp"
	"context"
	"net/mail"
	"strings"
	"time"

	"github.com/mmcdole/gofeed"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"pacfetch/internal/page/dom"
	"pacfetch/internal/page/markdown"
	"pacfetch/internal/page/meta"
	"pacfetch/internal/page/passage"
	"pacfetch/internal/text"
)

// parseFeed returns source as an RSS, Atom or JSON feed. It returns nil if source is none
// or is damaged, or if the format asks for it as it was written. It is then shown as it is.
func parseFeed(ctx context.Context, source string, k kind, opts Options) *gofeed.Feed {
	head := source[:min(len(source), 4096)]
	switch {
	case opts.Format == Raw, opts.Format == HTML, opts.Format == Links, opts.Section != "":
		return nil
	case k == kindJSON && strings.Contains(head, "jsonfeed.org"):
	case k == kindXML && gofeed.DetectFeedType(strings.NewReader(head)) != gofeed.FeedTypeUnknown:
		// XML forbids the control characters that feeds often have. The text has been decoded, whatever it declares.
		source = text.Clean(source)
		if strings.HasPrefix(strings.TrimSpace(source), "<?xml ") {
			_, source, _ = strings.Cut(source, "?>")
		}
		// The feed's parser has no limits of its own.
		if _, err := dom.ParseXML(ctx, []byte(source)); err != nil {
			return nil
		}
	default:
		return nil
	}
	feed, _ := gofeed.NewParser().ParseString(source)
	return feed
}

// readFeed gives each entry under its title, with its date, author and text. The outline has a line for each.
func readFeed(ctx context.Context, in Input, feed *gofeed.Feed, opts Options) (Document, error) {
	var (
		entries []passage.Text
		lines   []string
	)
	for _, item := range feed.Items {
		style := markdown.Style{Base: in.URL, NoLinks: opts.NoLinks, Plain: opts.Format == Text}
		heading, date := entryHeading(item), day(cmp.Or(item.Published, item.Updated))
		if opts.Format == Outline {
			lines = append(lines, strings.TrimSpace("- "+style.Render(heading.FirstChild).Content+" "+date))
			continue
		}
		for _, author := range item.Authors {
			date += " " + cmp.Or(author.Name, author.Email)
		}
		entries = append(entries, style.Render(heading, dom.NewElement(atom.P, date)))
		body, err := entryBody(ctx, item)
		if err != nil {
			return Document{}, err
		}
		style.Base = meta.Rebase(in.URL, item.Link)
		entries = append(entries, style.Render(body))
	}
	title, t := text.Brief(feed.Title, maxTitle), passage.Join(entries...)
	if opts.Format == Outline || len(feed.Items) == 0 {
		t.Content, opts.Format = cmp.Or(strings.Join(lines, "\n"), "The feed has no entries."), Markdown
	}
	doc := present(in, opts.Format, title, t)
	if len(t.Content) > longPage && lines == nil {
		doc.Notes = []string{"this is a feed; the outline format lists just its titles, links and dates"}
	}
	return doc, nil
}

// entryHeading returns a heading that is a link to item.
func entryHeading(item *gofeed.Item) *html.Node {
	title := html.UnescapeString(item.Title) // many feeds escape it twice
	if strings.Contains(title, "</") || title == "" {
		title = meta.WithoutTags(cmp.Or(item.Title, text.Brief(item.Description, 100), "(untitled)"))
	}
	target := item.Link
	if strings.HasPrefix(item.GUID, "http") {
		target = cmp.Or(target, item.GUID)
	}
	heading, link := dom.NewElement(atom.H2, ""), dom.NewElement(atom.A, title)
	link.Attr = []html.Attribute{{Key: "href", Val: target}}
	heading.AppendChild(link)
	return heading
}

// entryBody returns item's text and the files that it encloses. Its own headings stand below its title.
func entryBody(ctx context.Context, item *gofeed.Item) (*html.Node, error) {
	source := cmp.Or(item.Content, item.Description)
	if !text.ContainsAny(source, "</", "/>", "<br", "<p>", "<img") { // it is plain text
		source = html.EscapeString(html.UnescapeString(source))
	}
	for _, file := range item.Enclosures {
		address := html.EscapeString(file.URL)
		source += `<p><a href="` + address + `">` + address + "</a>"
	}
	body, err := dom.Parse(ctx, []byte(source))
	if err != nil {
		return nil, err
	}
	dom.NewStripper(body).Strip(body)
	for n := range dom.Elements(body) {
		if level := dom.HeadingLevel(n); level == 1 || level == 2 {
			n.DataAtom, n.Data = atom.H3, "h3"
		}
	}
	return body, nil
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
