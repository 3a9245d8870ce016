package page

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/url"
	"regexp"
	"strings"
	"sync"
	"unicode/utf16"
	"unicode/utf8"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"pacfetch/internal/page/dom"
	"pacfetch/internal/text"
)

// An article is the JSON format. Its names are those of Mozilla's Readability.
type article struct {
	Title       string `json:"title"`
	URL         string `json:"url"`
	Byline      string `json:"byline,omitempty"`
	SiteName    string `json:"siteName,omitempty"`
	Published   string `json:"publishedTime,omitempty"`
	Lang        string `json:"lang,omitempty"`
	Excerpt     string `json:"excerpt"`
	Content     string `json:"content"` // Markdown
	TextContent string `json:"textContent"`
}

func (a article) encode(u *url.URL) string {
	if u != nil {
		a.URL = withoutUser(u).String()
	}
	if a.Excerpt == "" {
		a.Excerpt = text.Brief(a.TextContent[:runeStart(a.TextContent, min(len(a.TextContent), 1000))], 200)
	}
	return marshal(a)
}

// withoutUser returns u without credentials, which every link resolved against
// it would otherwise repeat.
func withoutUser(u *url.URL) *url.URL {
	if u == nil || u.User == nil {
		return u
	}
	bare := *u
	bare.User = nil
	return &bare
}

// marshal returns v as JSON with no more escapes than JSON needs.
func marshal[T article | map[string]values | string | []string](v T) string {
	var b strings.Builder
	enc := json.NewEncoder(&b)
	enc.SetEscapeHTML(false)
	_ = enc.Encode(v) // strings always encode
	return strings.TrimSuffix(b.String(), "\n")
}

// escapeControls writes the characters that Clean would drop from JSON strings
// as escapes, so that the data stays the same.
func escapeControls(s string) string {
	unsafe := func(r rune) bool { return r == 0x7f || r >= utf8.RuneSelf && text.IsControl(r) }
	var b strings.Builder
	for {
		i := strings.IndexFunc(s, unsafe)
		if i < 0 {
			return b.String() + s
		}
		r, size := utf8.DecodeRuneInString(s[i:])
		b.WriteString(s[:i])
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&b, `\u%04x`, unit)
		}
		s = s[i+size:]
	}
}

const noLinks = "The page has no links."

// links lists the distinct targets of the links in roots, each with its text.
func links(base *url.URL, roots []*html.Node) string {
	const maxBytes = 32 << 20 // a long base makes every short reference long
	var (
		targets []string
		labels  = map[string]string{}
		size    int
	)
	for _, root := range roots {
		for n := root; n != nil && size < maxBytes; n = dom.Next(n, root) {
			target := dom.Resolve(base, linkTarget(n))
			if target == "" {
				continue
			}
			label, seen := labels[target]
			if !seen {
				targets = append(targets, target)
				size += len(target)
			}
			if label == "" {
				labels[target] = linkLabel(n)
			}
		}
	}
	for i, target := range targets {
		if label := labels[target]; label != "" && label != target {
			targets[i] = "[" + label + "](" + target + ")"
		}
	}
	if size >= maxBytes {
		targets = append(targets, "More links follow; narrow them with a selector.")
	}
	return cmp.Or(strings.Join(targets, "\n"), noLinks)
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
	return escapeLabel(text.Brief(label, 200))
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
