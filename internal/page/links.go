package page

import (
	"cmp"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"pacfetch/internal/page/dom"
	"pacfetch/internal/page/passage"
	"pacfetch/internal/text"
)

const noLinks = "The page has no links."

// maxLinkBytes bounds a page's addresses together, since a long base makes every short reference long.
const maxLinkBytes = 32 << 20

// findLinks returns the links in roots, and whether that is all of them.
func findLinks(base *url.URL, roots ...*html.Node) (links []passage.Link, all bool) {
	size := 0
	for _, root := range roots {
		for n := root; n != nil && size < maxLinkBytes; n = dom.Next(n, root) {
			if target := dom.Resolve(base, linkTarget(n)); target != "" {
				size += len(target)
				links = append(links, passage.Link{ // with copies, or they would keep the whole source in memory
					URL: strings.Clone(target), Label: strings.Clone(linkLabel(n)),
					Hint:    strings.Clone(cmp.Or(dom.Attr(n, "aria-label"), dom.Attr(n, "title"))),
					Guarded: slices.ContainsFunc(n.Attr, guardsLink),
				})
			}
		}
	}
	return links, size < maxLinkBytes
}

// guardsLink reports whether a is rel=nofollow, or has a script ask first or send another method, as data-method does.
func guardsLink(a html.Attribute) bool {
	value := strings.ToLower(a.Val)
	return a.Key == "rel" && strings.Contains(value, "nofollow") ||
		strings.HasSuffix(a.Key, "-method") && value != "get" ||
		strings.HasSuffix(a.Key, "-confirm") || a.Key == "onclick" && strings.Contains(value, "confirm(")
}

// listLinks writes the format Links: each distinct target, with the first label that it has.
func listLinks(links []passage.Link, all bool) string {
	var lines []string
	labels := make(map[string]string)
	for _, l := range links {
		label, seen := labels[l.URL]
		if !seen {
			lines = append(lines, l.URL)
		}
		labels[l.URL] = cmp.Or(label, l.Label)
	}
	for i, target := range lines {
		if label := labels[target]; label != "" && label != target {
			lines[i] = "[" + escapeLabel(label) + "](" + target + ")"
		}
	}
	if !all {
		lines = append(lines, "More links follow; narrow them with a selector.")
	}
	return cmp.Or(strings.Join(lines, "\n"), noLinks)
}

func linkTarget(n *html.Node) string {
	switch n.DataAtom {
	case atom.A, atom.Area:
		if href := dom.Attr(n, "href"); !strings.HasPrefix(href, "#") || strings.Contains(href, "/") {
			return href
		}
	case atom.Frame, atom.Iframe:
		return dom.Attr(n, "src")
	}
	return ""
}

func linkLabel(n *html.Node) string {
	label := cmp.Or(dom.Text(n), dom.Attr(n, "aria-label"), dom.Attr(n, "title"), dom.Attr(n, "alt"))
	if label == "" {
		if img := dom.First(n, atom.Img); img != nil {
			label = dom.Attr(img, "alt")
		}
	}
	return text.Brief(label, 200)
}

// escapeLabel returns label fit to stand in the brackets of a link.
func escapeLabel(label string) string {
	if strings.ContainsAny(label, `[]\`) {
		label = strings.NewReplacer("[", `\[`, "]", `\]`, `\`, `\\`).Replace(label)
	}
	return label
}

var bareURL = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(xmlns(?::\w+)?=["'])?(https?://(?:[^\s<>"'()\[\]\\` + "`" + `，。；）]|\([^\s()]*\))+)`)
})

// linksInText lists the distinct web addresses in a feed or other text.
func linksInText(text string) string {
	var targets []string
	seen := map[string]bool{}
	for _, m := range bareURL().FindAllStringSubmatch(text, -1) {
		target, _, _ := strings.Cut(m[2], "&quot;")
		target = strings.TrimRight(strings.ReplaceAll(target, "&amp;", "&"), ".,;:!?")
		if namespace := m[1] != ""; !namespace && !seen[target] {
			seen[target] = true
			targets = append(targets, target)
		}
	}
	return cmp.Or(strings.Join(targets, "\n"), noLinks)
}
