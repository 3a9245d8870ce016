package dom

import (
	"net/url"
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/text/encoding"

	"pacfetch/internal/weburl"
)

// maxURL is the longest address worth a reader's tokens.
const maxURL = 4096

// Resolve returns ref as an absolute address. It returns "" for one that
// nobody could follow: a script, a data URI, or a malformed or huge reference.
// If base is nil, a relative reference stays relative.
func Resolve(base *url.URL, ref string) string {
	ref = strings.TrimSpace(ref)
	if ref == "" || len(ref) > maxURL {
		return ""
	}
	link := weburl.Link(base, ref)
	if link == "" && base == nil {
		link = weburl.EscapeQuery(ref)
	}
	scheme, _, _ := strings.Cut(link, ":")
	if len(link) > maxURL || slices.Contains([]string{"javascript", "vbscript", "data", "blob", "about"}, scheme) {
		return ""
	}
	return strings.ReplaceAll(link, " ", "%20")
}

// EncodeQueries escapes the queries of the addresses under root in enc, the page's legacy encoding.
func EncodeQueries(root *html.Node, enc encoding.Encoding) {
	for n := range Elements(root) {
		for i, a := range n.Attr {
			if a.Key == "href" || a.Key == "src" || a.Key == "action" {
				n.Attr[i].Val = weburl.InEncoding(a.Val, enc)
			}
		}
	}
}
