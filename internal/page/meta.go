package page

import (
	"cmp"
	"net/url"
	"strconv"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"pacfetch/internal/page/dom"
	"pacfetch/internal/text"
	"pacfetch/internal/weburl"
)

const (
	maxTitle   = 300 // bytes; a title goes into the header of every part of a page
	maxExcerpt = 500
)

// meta is what a document says about itself.
type meta struct {
	title, description, author, site, published, lang string

	base         *url.URL // for relative links; may be nil
	refresh      *url.URL
	refreshDelay float64 // seconds
	thread       bool    // it declares itself a discussion

	scripts   []*html.Node // those that a browser would run
	noscripts []string
	inputs    []formInput
	data      []string // JSON-LD
	frames    []string // the addresses of inline frames that are large enough to read
}

func readMeta(root *html.Node, in Input) meta {
	var (
		m                 meta
		base, heading, og string
		refresh           = in.Header.Get("Refresh")
	)
	for n := range dom.Elements(root) {
		switch n.DataAtom {
		case atom.Html:
			m.lang = text.Brief(dom.Attr(n, "lang"), 35)
		case atom.Title:
			if m.title == "" && n.Namespace == "" {
				m.title = dom.Text(n)
			}
		case atom.H1:
			if heading == "" && m.title == "" {
				heading = dom.Text(n)
			}
		case atom.Base:
			base = cmp.Or(base, dom.Attr(n, "href"))
		case atom.Input:
			m.inputs = append(m.inputs, formInput{n, n.Parent})
		case atom.Script:
			m.addScript(n)
		case atom.Iframe:
			if src := dom.Attr(n, "src"); src != "" && !isConcealed(n) {
				m.frames = append(m.frames, src)
			}
		case atom.Noscript:
			m.noscripts = append(m.noscripts, dom.Text(n))
		case atom.Meta:
			value := dom.Attr(n, "content")
			switch name := strings.ToLower(cmp.Or(dom.Attr(n, "name"), dom.Attr(n, "property"), dom.Attr(n, "http-equiv"))); name {
			case "refresh":
				refresh = cmp.Or(refresh, value)
			case "og:title":
				og = value
			default:
				m.addProperty(name, value)
			}
		}
	}
	m.title = text.Brief(cmp.Or(m.title, og, heading), maxTitle)
	m.base = cmp.Or(webURL(in.URL, base), in.URL)
	m.setRefresh(refresh, in.URL)
	return m
}

// isConcealed reports whether a frame or a field is not there to be seen.
func isConcealed(n *html.Node) bool {
	_, hidden := dom.Lookup(n, "hidden")
	return hidden || len(dom.Attr(n, "width")) == 1 || len(dom.Attr(n, "height")) == 1 ||
		dom.ContainsAny(strings.ReplaceAll(dom.Attr(n, "style"), " ", ""), "display:none", "visibility:hidden")
}

func (m *meta) addScript(n *html.Node) {
	switch kind := strings.ToLower(dom.Attr(n, "type")); {
	case kind == "", kind == "module", strings.Contains(kind, "javascript"), kind == "text/babel":
		m.scripts = append(m.scripts, n)
	case kind == "application/ld+json" && n.FirstChild != nil:
		m.data = append(m.data, n.FirstChild.Data)
		m.thread = m.thread || dom.ContainsAny(n.FirstChild.Data, `"DiscussionForumPosting"`, `"QAPage"`)
	}
}

func (m *meta) addProperty(name, value string) {
	switch name {
	case "description", "og:description":
		// Publishing systems escape an excerpt, and then escape it again for the attribute.
		m.description = cmp.Or(m.description, text.Brief(html.UnescapeString(value), maxExcerpt))
	case "author":
		m.author = text.Brief(value, maxTitle)
	case "og:site_name":
		m.site = text.Brief(value, maxTitle)
	case "article:published_time":
		m.published = text.Brief(value, maxTitle)
	case "generator":
		m.thread = m.thread || dom.ContainsAny(strings.ToLower(value), "discourse", "discuz", "vbulletin", "phpbb", "phpwind", "mybb", "flarum")
	}
}

// setRefresh reads a value such as "0; url='/next'". A page that only reloads
// itself has nowhere to go.
func (m *meta) setRefresh(value string, self *url.URL) {
	value = strings.TrimSpace(value)
	target := strings.TrimLeft(value, "0123456789.")
	delay, err := strconv.ParseFloat(value[:len(value)-len(target)], 64)
	if err != nil {
		return
	}
	target = strings.TrimLeft(target, ";, \t\r\n")
	if key, rest, ok := strings.Cut(target, "="); ok && strings.EqualFold(strings.TrimSpace(key), "url") {
		target = strings.TrimSpace(rest)
	}
	if strings.HasPrefix(target, "'") || strings.HasPrefix(target, `"`) {
		target, _, _ = strings.Cut(target[1:], target[:1])
	}
	u := webURL(m.base, target)
	if u == nil || self != nil && u.Scheme == self.Scheme && u.Host == self.Host && u.RequestURI() == self.RequestURI() {
		return
	}
	m.refresh, m.refreshDelay = u, delay
}

// webURL returns ref resolved against base, or nil unless it is http or https.
func webURL(base *url.URL, ref string) *url.URL {
	if strings.TrimSpace(ref) == "" {
		return nil
	}
	u, _ := weburl.Resolve(base, ref)
	return u
}

// scanTitle finds the title near the start of HTML or a feed without parsing it.
func scanTitle(s string) string {
	head := s[:min(len(s), 32<<10)]
	for _, tag := range [...]string{"<title", "<TITLE"} {
		if _, rest, ok := strings.Cut(head, tag); ok {
			_, rest, _ = strings.Cut(rest, ">")
			rest, _, _ = strings.Cut(rest, "</")
			rest = strings.TrimSuffix(strings.TrimPrefix(strings.TrimSpace(rest), "<![CDATA["), "]]>")
			return text.Brief(html.UnescapeString(rest), maxTitle)
		}
	}
	return ""
}
