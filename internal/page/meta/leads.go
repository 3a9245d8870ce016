package meta

import (
	"cmp"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"pacfetch/internal/page/dom"
	"pacfetch/internal/page/passage"
	"pacfetch/internal/text"
	"pacfetch/internal/weburl"
)

// maxAlternates bounds what a page adds to each result's header.
const maxAlternates = 4

// Leads returns the next page and the alternates of the document at self, which may be nil. It is yet to be stripped.
func (m *Meta) Leads(root *html.Node, self *url.URL) (leads passage.Leads) {
	strength := 0
	for n := range dom.Elements(root) {
		if n.DataAtom != atom.A && n.DataAtom != atom.Link {
			continue
		}
		href, kind := dom.Attr(n, "href"), strings.ToLower(dom.Attr(n, "type"))
		if s := nextness(n); s > strength {
			if next, err := weburl.Resolve(m.Base, href); err == nil && follows(next, self, s) {
				leads.Next, strength = dom.Resolve(m.Base, href), s
			}
		}
		kind, _, _ = strings.Cut(kind, ";")
		switch kind {
		case "application/rss+xml", "application/atom+xml", "application/feed+json", "text/markdown":
			a := passage.Alternate{Type: strings.Clone(kind), URL: strings.Clone(dom.Resolve(m.Base, href))}
			hasRoom := len(leads.Alternates) < maxAlternates || kind == "text/markdown" && len(leads.Alternates) == maxAlternates
			if hasRel(n, "alternate") && a.URL != "" && hasRoom && !slices.Contains(leads.Alternates, a) {
				leads.Alternates = append(leads.Alternates, a)
			}
		}
	}
	leads.Next = strings.Clone(leads.Next) // else it may keep the whole source in memory
	return leads
}

func hasRel(n *html.Node, rel string) bool {
	value := dom.Attr(n, "rel")
	return value != "" && slices.Contains(strings.Fields(strings.ToLower(value)), rel)
}

// The signs that a link leads to the next page, each stronger than the one before.
const (
	byPlace = iota + 1 // it is an arrow, a word such as "next", or the number after the current one
	byWords
	byRel
)

// nextness returns the strongest sign that n has of leading to the next page, or 0.
func nextness(n *html.Node) int {
	const longestLabel = 24 // a longer one may be another article's title
	names := dom.Attr(n, "class") + " " + dom.Attr(n.Parent, "class")
	switch isLong := dom.SizeUpTo(n, longestLabel) > longestLabel; {
	case strings.Contains(names, "disabled"), dom.Attr(n, "aria-disabled") == "true", isLong && !hasRel(n, "next"):
		return 0
	case isLong:
		return byPlace
	case hasRel(n, "next"):
		return byRel
	}
	shown, strength := dom.Text(n), 0
	for _, label := range [...]string{shown, dom.Attr(n, "aria-label"), dom.Attr(n, "title")} {
		label = strings.ToLower(strings.Trim(label, "<>›»→«←[]() 0123456789"))
		switch first, _, _ := strings.Cut(label, " "); {
		case text.ContainsAny(label, "next page", "下一页", "下页", "下一頁", "后页", "后一页", "次のページ", "nächste seite", "page suivante"):
			return byWords
		case slices.Contains(onward, first), label == "load more":
			strength = byPlace
		}
	}
	number, err := strconv.Atoi(shown)
	isNumber := err == nil && strings.ContainsAny(dom.Attr(n, "href"), "0123456789") &&
		isCurrent(before(n), strconv.Itoa(number-1))
	if isNumber || shown != "" && strings.Trim(shown, "›»>→") == "" || dom.HasWord(names, "next") {
		return byPlace
	}
	return strength
}

// onward are the words that start a link to what comes next, which may be a page or something else.
var onward = strings.Fields("next older 次へ 다음 weiter suivant siguiente próxima далее")

// before returns the node with words that comes before n, or before the item that n fills, or nil.
func before(n *html.Node) *html.Node {
	for range 3 {
		for p, steps := n.PrevSibling, 0; p != nil && steps < 4; p, steps = p.PrevSibling, steps+1 {
			if dom.SizeUpTo(p, 0) > 0 {
				return p
			}
		}
		if n.Parent == nil {
			break
		}
		n = n.Parent
	}
	return nil
}

// isCurrent reports whether n shows number as that of this page: it is no link, or is marked as the current one.
func isCurrent(n *html.Node, number string) bool {
	if n == nil || dom.SizeUpTo(n, 20) > 20 || strings.Trim(dom.Text(n), "[]|, ") != number {
		return false
	}
	link := cmp.Or(dom.First(n, atom.A), n)
	marks := dom.Attr(n, "class") + dom.Attr(link, "class")
	return dom.Attr(link, "href") == "" || dom.Attr(link, "aria-current") != "" ||
		text.ContainsAny(marks, "active", "current", "selected")
}

// follows reports whether next can be the page after self, given how strong its link's sign is.
// With a weak one, their addresses must differ only in the query, or in a page's number.
func follows(next, self *url.URL, strength int) bool {
	if self == nil || next.Host != self.Host {
		return self == nil && strength > byPlace
	}
	if next.Path == self.Path {
		return next.RawQuery != self.RawQuery
	}
	stem := func(path string) string {
		path = strings.TrimRight(strings.TrimSuffix(strings.TrimSuffix(path, ".html"), ".htm"), "/")
		path = strings.TrimRight(strings.TrimRight(path, "0123456789"), "/_-")
		return strings.TrimRight(strings.TrimSuffix(strings.TrimSuffix(path, "page"), "index"), "/_-")
	}
	return strength > byPlace || stem(next.Path) == stem(self.Path)
}

var nextLink = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)<([^>]+)>[^<]*\brel="?next\b`) })

// NextIn returns the next page that a response's Link header names, as that of an API does, or "".
func NextIn(header http.Header, base *url.URL) string {
	for _, value := range header.Values("Link") {
		if m := nextLink().FindStringSubmatch(value); m != nil {
			return dom.Resolve(base, m[1])
		}
	}
	return ""
}
