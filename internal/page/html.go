package page

import (
	"context"
	"net/http"
	"net/url"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"pacfetch/internal/page/content"
	"pacfetch/internal/page/dom"
	"pacfetch/internal/page/markdown"
	"pacfetch/internal/text"
)

func readHTML(ctx context.Context, in Input, opts Options) (Document, error) {
	d := decode(in, kindHTML)
	// Parsing is most of the cost, and the source of a page that is full of text needs none.
	if opts.Format == Raw && opts.Selector == "" && in.Status < http.StatusBadRequest && !mayBeWall(d.text) {
		doc := Document{Content: string(d.text)}
		doc.Title, doc.Garbled = scanTitle(doc.Content), d.doubtAbout(doc.Content)
		return doc, nil
	}
	root, err := parse(ctx, in, d.text)
	if err != nil {
		return Document{}, err
	}
	p := &htmlPage{in: in, src: d.text, root: root, meta: readMeta(root, in)}
	if opts.Selector != "" {
		if p.selected, err = selectOutermost(ctx, root, opts.Selector); err != nil {
			return Document{}, err
		}
	}
	doc := Document{Title: p.meta.title}
	// These formats show what stripping removes.
	switch {
	case (opts.Format == Raw || opts.Format == HTML) && len(p.selected) > 0:
		doc.Content = outerHTML(p.selected)
	case opts.Format == Raw, opts.Format == HTML:
		doc.Content = string(d.text)
	case opts.Format == Links:
		doc.Content = links(p.meta.base, p.selectedOr(root))
	}
	p.strip()
	if doc.Signs = p.signs(); doc.Needs != NeedChallenge {
		doc.Refresh = p.refresh()
	}
	if opts.Selector != "" && len(p.selected) == 0 {
		err = noMatch(opts.Selector, p.meta.title, root)
	}
	switch opts.Format {
	case Markdown:
		doc.Content = markdown.Render(p.meta.base, p.main()...)
	case Text:
		doc.Content = markdown.Plain(p.main()...)
	case Outline:
		doc.Content = outline(text.Clean(markdown.Render(p.meta.base, p.main()...)))
	case JSON:
		doc.Content = p.article().encode(in.URL)
	}
	if opts.Format != Raw {
		doc.Content = text.Clean(doc.Content)
	}
	doc.Garbled = d.doubtAbout(doc.Title, doc.Content)
	return doc, err
}

// An htmlPage is an HTML document in the course of being read.
type htmlPage struct {
	in       Input
	src      []byte
	root     *html.Node
	meta     meta
	selected []*html.Node // what the caller's selector matched
	size     int          // of the visible text, once stripped
}

func (p *htmlPage) selectedOr(n *html.Node) []*html.Node {
	if len(p.selected) > 0 {
		return p.selected
	}
	return []*html.Node{n}
}

// strip removes what nobody can see. A selected element is read even if it is
// hidden, since the caller asked for it by name.
func (p *htmlPage) strip() {
	s := dom.NewStripper(p.root)
	for i, n := range p.selected {
		p.selected[i] = dom.Clone(n)
		s.Strip(p.selected[i])
	}
	s.Strip(p.root)
	p.size = dom.TreeSize(p.root)
}

// refresh returns where the stripped page sends its reader, or nil. A late
// refresh on a full page is a session's timeout.
func (p *htmlPage) refresh() *url.URL {
	if delay := p.meta.refreshDelay; delay <= 1 || delay <= 15 && p.size < 1000 {
		return p.meta.refresh
	}
	return nil
}

// isOnlyDescribed reports whether the stripped page says far less than its description does.
func (p *htmlPage) isOnlyDescribed() bool {
	return p.size < maxStandIn/3 && dom.Size(p.meta.description) > 4*p.size
}

// main returns the selected elements, or else the main content.
func (p *htmlPage) main() []*html.Node {
	if len(p.selected) > 0 {
		return p.selected
	}
	var nodes []*html.Node
	if p.isOnlyDescribed() {
		nodes = []*html.Node{p.root, {Type: html.TextNode, Data: p.meta.description}}
	} else {
		nodes = content.Main(p.root, content.Hints{Title: p.meta.title, Thread: p.meta.thread})
	}
	if p.size <= 2*maxStandIn { // the content is likely in a frame
		for _, src := range p.meta.frames {
			frame := dom.NewElement(atom.Frame, "")
			frame.Attr = []html.Attribute{{Key: "src", Val: src}}
			nodes = append(nodes, frame)
		}
	}
	if more := p.supplement(nodes); more != nil {
		nodes = append(nodes, more)
	}
	return nodes
}

func (p *htmlPage) article() article {
	nodes := p.main()
	return article{
		Title:       p.meta.title,
		Byline:      p.meta.author,
		SiteName:    p.meta.site,
		Published:   p.meta.published,
		Lang:        p.meta.lang,
		Excerpt:     p.meta.description,
		Content:     text.Clean(markdown.Render(p.meta.base, nodes...)),
		TextContent: text.Clean(markdown.Plain(nodes...)),
	}
}

func outerHTML(nodes []*html.Node) string {
	var b strings.Builder
	for i, n := range nodes {
		if i > 0 {
			b.WriteByte('\n')
		}
		_ = html.Render(&b, n) // a parsed tree renders, and a Builder takes it
	}
	return b.String()
}
