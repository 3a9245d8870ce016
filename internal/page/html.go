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
	src := decode(in, kindHTML)
	// Parsing is most of the cost, and only a refusal can be a challenge worth it.
	if opts.Format == Raw && opts.Selector == "" && in.Status < http.StatusBadRequest {
		doc := Document{Content: string(src)}
		doc.Title = scanTitle(doc.Content)
		if challengeHeader(in.Header) {
			doc.Needs = NeedChallenge
		}
		return doc, nil
	}
	root, err := dom.Parse(ctx, src)
	if err != nil {
		return Document{}, err
	}
	p := &htmlPage{in: in, src: src, root: root, meta: readMeta(root, in)}
	if opts.Selector != "" {
		if p.selected, err = selectOutermost(ctx, root, opts.Selector); err != nil {
			return Document{}, err
		}
	}
	doc := Document{Title: p.meta.title}
	// These formats show what stripping removes.
	switch {
	case (opts.Format == Raw || opts.Format == HTML) && opts.Selector != "":
		doc.Content = outerHTML(p.selected)
	case opts.Format == Raw, opts.Format == HTML:
		doc.Content = string(src)
	case opts.Format == Links:
		doc.Content = links(p.meta.base, p.selectedOr(root))
	}
	p.strip()
	doc.Refresh, doc.Needs = p.next()
	if opts.Selector != "" && len(p.selected) == 0 {
		if doc.Refresh != nil || doc.Needs != "" || in.Status >= http.StatusBadRequest {
			return doc, nil // the selector is not at fault
		}
		return Document{}, noMatch(opts.Selector)
	}
	switch opts.Format {
	case Raw:
		return doc, nil
	case Markdown:
		doc.Content = markdown.Render(p.meta.base, p.main()...)
	case Text:
		doc.Content = markdown.Plain(p.main()...)
	case Outline:
		doc.Content = outline(text.Clean(markdown.Render(p.meta.base, p.main()...)))
	case JSON:
		doc.Content = p.article().encode(in.URL)
	}
	doc.Content = text.Clean(doc.Content)
	return doc, nil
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

// next says what to do if the stripped page is not the one to read.
func (p *htmlPage) next() (refresh *url.URL, need Need) {
	size := p.size
	switch {
	case p.isChallenge(size):
		return nil, NeedChallenge
	case p.meta.refresh != nil && (p.meta.refreshDelay <= 1 || p.meta.refreshDelay <= 15 && size < 1000):
		return p.meta.refresh, "" // a later one on a full page is a session's timeout
	case p.isShell(size):
		return nil, NeedScript
	}
	return nil, ""
}

// main returns the selected elements, or else the main content.
func (p *htmlPage) main() []*html.Node {
	if len(p.selected) > 0 {
		return p.selected
	}
	var nodes []*html.Node
	if p.size < maxStandIn/3 && dom.Size(p.meta.description) > 4*p.size {
		// Of a shell, only what it says about itself can be read.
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
