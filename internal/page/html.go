package page

import (
	"context"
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
	if opts.Format == Raw && opts.Selector+opts.Section == "" {
		if source := string(d.text); !mayBeWall(in, source) {
			return Document{Title: scanTitle(source), Content: source, Signs: Signs{Garbled: d.doubtAbout(source)}}, nil
		}
	}
	root, err := parse(ctx, in, d.text)
	if err != nil {
		return Document{}, err
	}
	p := &htmlPage{in: in, src: d.text, root: root, meta: readMeta(root, in)}
	doc, err := p.read(ctx, opts)
	doc.Garbled = d.doubtAbout(doc.Title, doc.Content)
	return doc, err
}

// An htmlPage is an HTML document in the course of being read.
type htmlPage struct {
	in       Input
	src      []byte
	root     *html.Node
	meta     meta
	isFile   bool // it was made from an Office file, so all of it is content
	stripper *dom.Stripper
	selected []*html.Node // what the caller's selector or section matched
	heading  *html.Node   // that opens the section, if it may be in the main content
	size     int          // of the visible text, once stripped; it is exact up to maxWall
}

func (p *htmlPage) read(ctx context.Context, opts Options) (doc Document, err error) {
	p.stripper = dom.NewStripper(p.root)
	if opts.Selector != "" {
		if p.selected, err = selectOutermost(ctx, p.root, opts.Selector); err != nil {
			return Document{}, err
		}
	}
	doc.Title = strings.Clone(p.meta.title) // else it would keep the whole source in memory
	unmatched := opts.Selector != "" && len(p.selected) == 0
	if opts.Section != "" && !unmatched {
		doc.Notes, err = p.selectSection(opts.Section)
	}
	target := fragment(p.in, opts)
	hasTarget := target != "" && len(p.in.Body) > longPage && anchorsOf(p.root).find(target) != nil
	if opts.ListLinks {
		doc.Links, _ = findLinks(p.meta.base, p.root)
	}
	var idOf func(*html.Node) string
	// These formats show what stripping removes.
	switch isSource := opts.Format == Raw || opts.Format == HTML; {
	case isSource && (len(p.selected) > 0 || p.isFile):
		doc.Content = outerHTML(p.selectedOr(p.root))
	case isSource:
		doc.Content = string(p.src)
	case opts.Format == Links:
		doc.Content = listLinks(findLinks(p.meta.base, p.selectedOr(p.root)...))
	case opts.Format == Outline:
		idOf = headingIDs(p.root)
	}
	if p.strip(); !p.isFile {
		if doc.Signs = p.signs(); doc.Needs != NeedChallenge {
			doc.Refresh = p.refresh()
		}
	}
	if unmatched {
		err = noMatch(opts.Selector, p.meta.title, p.root)
	}
	if ctx.Err() != nil {
		return Document{}, dom.Interrupted(ctx)
	}
	style := markdown.Style{Base: p.meta.base, NoLinks: opts.NoLinks}
	switch opts.Format {
	case Markdown:
		doc.Content, _ = style.Render(p.main()...)
	case Text:
		doc.Content = markdown.Plain(p.main()...)
	case Outline:
		doc.Content = p.outline(style, idOf)
	case JSON:
		doc.Content = p.article(style).encode(p.in.URL)
	}
	if opts.Format != Raw {
		doc.Content = text.Clean(doc.Content)
	}
	if hasTarget {
		doc.Notes = fragmentNote("#"+target, doc.Content)
	}
	return doc, err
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
	if p.isFile {
		return
	}
	for i, n := range p.selected {
		p.selected[i] = dom.Clone(n)
		p.stripper.Strip(p.selected[i])
	}
	p.stripper.Strip(p.root)
	p.size = dom.SizeUpTo(p.root, maxWall)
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
	if p.heading != nil && !p.isFile {
		// Within the main content a section is rid of what is not its own.
		if part := sectionAt(p.heading, p.content()); part != nil && dom.TreeSize(part) > dom.TreeSize(p.heading) {
			return []*html.Node{part}
		}
	}
	if len(p.selected) > 0 || p.isFile {
		return p.selectedOr(p.root)
	}
	var nodes []*html.Node
	if p.isOnlyDescribed() {
		nodes = []*html.Node{p.root, {Type: html.TextNode, Data: p.meta.description}}
	} else {
		nodes = p.content()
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

func (p *htmlPage) content() []*html.Node {
	return content.Main(p.root, content.Hints{Title: p.meta.title, Thread: p.meta.thread})
}

// outline returns the outline of the page's Markdown.
func (p *htmlPage) outline(style markdown.Style, idOf func(*html.Node) string) string {
	written, marks := style.Render(p.main()...)
	var clean strings.Builder
	nodes, from := map[int]*html.Node{}, 0 // by their offset in the clean text
	for _, mark := range marks {
		clean.WriteString(text.Clean(written[from:mark.At]))
		nodes[clean.Len()], from = mark.Node, mark.At
	}
	clean.WriteString(text.Clean(written[from:]))
	headings := markedHeadings(clean.String())
	for i, h := range headings {
		if n := nodes[h.at]; n != nil {
			headings[i].id = idOf(n)
		}
	}
	return outline(clean.String(), headings)
}

func (p *htmlPage) article(style markdown.Style) article {
	nodes := p.main()
	written, _ := style.Render(nodes...)
	return article{
		Title:       p.meta.title,
		Byline:      p.meta.author,
		SiteName:    p.meta.site,
		Published:   p.meta.published,
		Lang:        p.meta.lang,
		Excerpt:     p.meta.description,
		Content:     text.Clean(written),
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
