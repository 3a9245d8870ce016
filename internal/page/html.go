package page

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"pacfetch/internal/page/content"
	"pacfetch/internal/page/css"
	"pacfetch/internal/page/dom"
	"pacfetch/internal/page/markdown"
	"pacfetch/internal/page/meta"
	"pacfetch/internal/page/passage"
	"pacfetch/internal/page/section"
	"pacfetch/internal/page/signs"
	"pacfetch/internal/text"
)

func readHTML(ctx context.Context, in Input, opts Options) (Document, error) {
	d := decode(in, kindHTML)
	if isLongSource(in, opts) || wantsSource(opts) && signs.IsProse(d.text) {
		doc := Document{Title: meta.ScanTitle(string(d.text[:min(len(d.text), maxLabelOffset)]))}
		doc.Content = string(d.text)
		doc.Garbled = d.doubtAbout(doc.Content)
		return doc, nil
	}
	root, err := parse(ctx, in, d.text)
	if err != nil {
		return Document{}, err
	}
	p := &htmlPage{in: in, Page: signs.Page{
		Meta: meta.Read(root, in.URL, in.Header), Root: root, Source: d.text, Status: in.Status, Rendered: in.Rendered,
	}}
	doc, err := p.read(ctx, opts)
	doc.Garbled = d.doubtAbout(doc.Title, doc.Content)
	return doc, err
}

// isLongSource reports whether the whole source of a page is wanted that is far longer than
// a sign-in page or a notice. It is then not parsed, so that no limit on parsing keeps it from its caller.
func isLongSource(in Input, opts Options) bool {
	return wantsSource(opts) && len(in.Body) > 2<<20
}

func wantsSource(opts Options) bool { return opts.Format == Raw && opts.Selector+opts.Section == "" }

// An htmlPage is an HTML document in the course of being read.
type htmlPage struct {
	signs.Page
	in       Input
	isFile   bool // it was made from an Office file, so all of it is content
	stripper *dom.Stripper
	selected []*html.Node // what the caller's selector or section matched
	start    *html.Node   // of the section, if it may be in the main content
	shows    signs.Signs

	index *css.Document // of the elements before they were stripped
	notes []string
	rest  []content.Part // what is not the main content
}

func (p *htmlPage) read(ctx context.Context, opts Options) (doc Document, err error) {
	p.stripper = dom.NewStripper(p.Root)
	if opts.Selector != "" {
		if p.selected, err = selectOutermost(ctx, p.Root, opts.Selector); err != nil {
			return Document{}, err
		}
	}
	doc.Title = strings.Clone(p.Title) // else it would keep the whole source in memory
	unmatched := opts.Selector != "" && len(p.selected) == 0
	if opts.Section != "" && !unmatched {
		doc.Notes, err = p.selectSection(opts.Section)
	}
	style := markdown.Style{Base: p.Base, NoLinks: opts.NoLinks, Plain: opts.Format == Text}
	target := fragment(opts)
	if target != "" && len(p.in.Body) > longPage {
		style.Mark = section.Anchor(p.Root, target)
	}
	var links []passage.Link
	hasAllLinks := true
	if opts.ListLinks || opts.Format == Links {
		links, hasAllLinks = findLinks(p.Base, p.selectedOr(p.Root)...)
	}
	// These formats show what stripping removes.
	switch isSource := opts.Format == Raw || opts.Format == HTML; {
	case isSource && (len(p.selected) > 0 || p.isFile):
		doc.Content = outerHTML(p.selectedOr(p.Root))
	case isSource:
		doc.Content = string(p.Source)
	case opts.Format == Outline:
		style.ID = section.HeadingIDs(p.Root)
	}
	var leads passage.Leads
	if !p.isFile {
		leads = p.Leads(p.Root, p.in.URL)
		p.index = css.Index(p.Root)
		p.strip()
		p.shows = p.Read()
		if p.shows.Needs != signs.NeedChallenge {
			doc.Refresh = p.Onward()
		}
	}
	doc.Signs = p.shows
	if unmatched {
		err = noMatch(opts.Selector, p.Title, p.Root)
	}
	if ctx.Err() != nil {
		return Document{}, dom.Interrupted(ctx)
	}
	switch opts.Format {
	case Markdown, Text:
		doc.Text = style.Render(p.main()...)
		for _, part := range p.rest {
			doc.Rest = append(doc.Rest, style.Render(part.Node))
		}
	case Outline:
		t := style.Render(p.main()...)
		doc.Content = t.Outline(t.Headings())
	case JSON:
		doc.Content = p.article(style).encode(p.in.URL)
	case Links:
		doc.Content = text.Clean(listLinks(p.mainFirst(links), hasAllLinks))
	case HTML:
		doc.Content = text.Clean(doc.Content)
	}
	if opts.ListLinks {
		doc.Links = links
	}
	doc.Leads, doc.Notes = leads, append(doc.Notes, p.notes...)
	doc.Omitted = omissions(p.rest, p.index)
	if style.Mark != nil {
		doc.Notes = append(doc.Notes, fragmentNote("#"+target, doc.Content)...)
	}
	return doc, err
}

// mainFirst returns the links of the whole page with those of its main content first, and notes how many they are.
func (p *htmlPage) mainFirst(links []passage.Link) []passage.Link {
	if len(p.selected) > 0 || p.isFile {
		return links
	}
	p.divide()
	p.rest = nil // its links are listed too
	main, _ := findLinks(p.Base, p.Root)
	distinct := map[string]bool{}
	for _, l := range main {
		distinct[l.URL] = true
	}
	if slices.ContainsFunc(links, func(l passage.Link) bool { return !distinct[l.URL] }) {
		p.notes = append(p.notes, fmt.Sprintf("the links after the first %d lie outside the main content", len(distinct)))
	}
	return append(main, links...)
}

// selectSection narrows what is read to a section of the page, or of what was
// selected of it. The page is yet to be stripped.
func (p *htmlPage) selectSection(name string) (notes []string, err error) {
	if first, last, ok := section.Range(name); ok && p.isFile && len(p.selected) == 0 {
		switch parts, unit := numbered(p.Root); {
		case 1 <= first && first <= min(last, len(parts)):
			p.selected = parts[first-1 : min(last, len(parts))]
			return nil, nil
		case unit == "slide": // a sheet may be called 2024
			return nil, section.OutOfRange(name, unit, len(parts))
		}
	}
	start, notes, err := section.Find(p.Root, p.selected, p.stripper, name)
	if err != nil {
		return nil, err
	}
	if len(p.selected) == 0 && !p.isFile {
		p.start = start
	}
	p.selected = []*html.Node{section.PartAt(start)}
	return notes, nil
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
	for i, n := range p.selected {
		p.selected[i] = dom.Clone(n)
		p.stripper.Strip(p.selected[i])
	}
	p.stripper.Strip(p.Root)
}

// main returns the selected elements, or else the main content.
func (p *htmlPage) main() []*html.Node {
	if p.start != nil {
		return []*html.Node{p.section()}
	}
	if len(p.selected) > 0 || p.isFile {
		return p.selectedOr(p.Root)
	}
	nodes := []*html.Node{p.Root}
	if p.shows.Described {
		nodes = append(nodes, dom.NewText(p.Description))
	} else {
		p.divide()
	}
	if p.IsScant() { // the content is likely in a frame
		for _, src := range p.Frames {
			frame := dom.NewElement(atom.Frame, "")
			frame.Attr = []html.Attribute{{Key: "src", Val: src}}
			nodes = append(nodes, frame)
		}
	}
	if more := p.Supplement(nodes...); more != nil {
		nodes = append(nodes, more)
	}
	return nodes
}

// divide leaves only the main content in p.Root.
func (p *htmlPage) divide() {
	p.rest = content.Divide(p.Root, content.Hints{Title: p.Title, Thread: p.Thread, Article: p.Article})
}

// section returns the section that was asked for. Within the main content, a heading's
// is rid of what is not its own, and p.rest is left with what was taken out of it.
func (p *htmlPage) section() *html.Node {
	p.divide()
	whole, rest := p.selected[0], p.rest
	p.rest = nil
	if !dom.Holds(p.Root, p.start) {
		p.notes = append(p.notes, "this section lies outside the main content")
		return whole
	}
	if dom.Rank(p.start) == 0 {
		return whole
	}
	own := section.Under(p.start, p.Root)
	if dom.TreeSize(own) <= dom.TreeSize(p.start) {
		return whole
	}
	texts := map[string]bool{} // whole is a copy, so a part is known by its words
	for n := whole; n != nil; n = dom.Next(n, whole) {
		texts[n.Data] = true
	}
	p.rest = slices.DeleteFunc(rest, func(part content.Part) bool {
		n := part.Node
		for n != nil && texts[n.Data] {
			n = dom.Next(n, part.Node)
		}
		return n != nil
	})
	return own
}

func (p *htmlPage) article(style markdown.Style) article {
	nodes := p.main()
	return article{
		Title:       p.Title,
		Byline:      p.Author,
		SiteName:    p.Site,
		Published:   p.Published,
		Lang:        p.Lang,
		Excerpt:     p.Description,
		Content:     style.Render(nodes...).Content,
		TextContent: markdown.Style{Plain: true}.Render(nodes...).Content,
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
