// Package meta reads what an HTML document says about itself, beside what it shows.
package meta

import (
	"cmp"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"pacfetch/internal/page/dom"
	"pacfetch/internal/page/passage"
	"pacfetch/internal/text"
	"pacfetch/internal/weburl"
)

const maxExcerpt = 500 // bytes

// Meta is what a document says about itself.
type Meta struct {
	Title, Description, Author, Site, Published, Lang string

	Base         *url.URL // for relative links; may be nil
	Refresh      *url.URL // where it sends its reader on to; may be nil
	RefreshDelay float64  // seconds
	Thread       bool     // it declares itself a discussion
	Article      bool     // it declares itself an article

	Scripts   []*html.Node // those that a browser would run
	Noscripts []string
	Inputs    []Input
	Data      []string // JSON-LD
	Frames    []string // the addresses of inline frames that are large enough to read
}

// An Input is a form's field, with the element that it stood in before stripping.
type Input struct{ Field, Parent *html.Node }

// Read reads a document that is yet to be stripped. Its address and its header may be nil.
func Read(root *html.Node, address *url.URL, header http.Header) Meta {
	var (
		m                 Meta
		base, heading, og string
		refresh           = header.Get("Refresh")
	)
	for n := range dom.Elements(root) {
		switch n.DataAtom {
		case atom.Html:
			m.Lang = text.Brief(dom.Attr(n, "lang"), 35)
		case atom.Title:
			if m.Title == "" && n.Namespace == "" {
				m.Title = dom.Text(n)
			}
		case atom.H1:
			if heading == "" && m.Title == "" {
				heading = dom.Text(n)
			}
		case atom.Base:
			base = cmp.Or(base, dom.Attr(n, "href"))
		case atom.Input:
			m.Inputs = append(m.Inputs, Input{n, n.Parent})
		case atom.Script:
			m.addScript(n)
		case atom.Iframe:
			if src := dom.Attr(n, "src"); src != "" && !IsConcealed(n) {
				m.Frames = append(m.Frames, src)
			}
		case atom.Noscript:
			m.Noscripts = append(m.Noscripts, dom.Text(n))
		case atom.Meta:
			value := dom.Attr(n, "content")
			switch name := strings.ToLower(cmp.Or(dom.Attr(n, "name"), dom.Attr(n, "property"),
				dom.Attr(n, "http-equiv"))); name {
			case "refresh":
				refresh = cmp.Or(refresh, value)
			case "og:title":
				og = value
			default:
				m.addProperty(name, value)
			}
		}
	}
	m.Title = text.Brief(cmp.Or(m.Title, og, heading), passage.MaxTitle)
	m.Base = Rebase(address, base)
	m.setRefresh(refresh, address)
	return m
}

// IsConcealed reports whether a frame or a field is not there to be seen.
func IsConcealed(n *html.Node) bool {
	_, hidden := dom.Lookup(n, "hidden")
	return hidden || len(dom.Attr(n, "width")) == 1 || len(dom.Attr(n, "height")) == 1 ||
		text.ContainsAny(strings.ReplaceAll(dom.Attr(n, "style"), " ", ""), "display:none", "visibility:hidden")
}

func (m *Meta) addScript(n *html.Node) {
	switch kind := strings.ToLower(dom.Attr(n, "type")); {
	case kind == "", kind == "module", strings.Contains(kind, "javascript"), kind == "text/babel":
		m.Scripts = append(m.Scripts, n)
	case kind == "application/ld+json" && n.FirstChild != nil:
		m.Data = append(m.Data, n.FirstChild.Data)
		m.Thread = m.Thread || text.ContainsAny(n.FirstChild.Data, `"DiscussionForumPosting"`, `"QAPage"`)
		m.Article = m.Article || text.ContainsAny(n.FirstChild.Data, `Article"`, `"BlogPosting"`)
	}
}

func (m *Meta) addProperty(name, value string) {
	switch name {
	case "description", "og:description":
		// Publishing systems escape an excerpt, and then escape it again for the attribute.
		m.Description = cmp.Or(m.Description, text.Brief(html.UnescapeString(value), maxExcerpt))
	case "og:type":
		m.Article = m.Article || value == "article"
	case "author":
		m.Author = text.Brief(value, passage.MaxTitle)
	case "og:site_name":
		m.Site = text.Brief(value, passage.MaxTitle)
	case "article:published_time":
		m.Published = text.Brief(value, passage.MaxTitle)
	case "generator":
		m.Thread = m.Thread || text.ContainsAny(strings.ToLower(value), "discourse", "discuz", "vbulletin", "phpbb",
			"phpwind", "mybb", "flarum")
	}
}

// setRefresh reads a value such as "0; url='/next'". A page that only reloads
// itself has nowhere to go.
func (m *Meta) setRefresh(value string, self *url.URL) {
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
	u, _ := weburl.Resolve(m.Base, target)
	if strings.TrimSpace(target) == "" || u == nil ||
		self != nil && u.Scheme == self.Scheme && u.Host == self.Host && u.RequestURI() == self.RequestURI() {
		return
	}
	m.Refresh, m.RefreshDelay = u, delay
}

// ScanTitle finds the title near the start of HTML or a feed without parsing it.
func ScanTitle(s string) string {
	head := s[:min(len(s), 32<<10)]
	for _, tag := range [...]string{"<title", "<TITLE"} {
		if _, rest, ok := strings.Cut(head, tag); ok {
			_, rest, _ = strings.Cut(rest, ">")
			rest, _, _ = strings.Cut(rest, "</")
			rest = strings.TrimSuffix(strings.TrimPrefix(strings.TrimSpace(rest), "<![CDATA["), "]]>")
			return text.Brief(html.UnescapeString(rest), passage.MaxTitle)
		}
	}
	return ""
}

// Rebase returns the base that ref declares, or else base itself, which may be nil.
func Rebase(base *url.URL, ref string) *url.URL {
	if u, err := weburl.Resolve(base, ref); err == nil && strings.TrimSpace(ref) != "" {
		return u
	}
	return base
}
