package engines

import (
	"bytes"
	"context"
	"net/http"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"pacfetch/internal/cookie"
	"pacfetch/internal/route"
)

// NewJar returns an empty cookie jar.
func NewJar() http.CookieJar { return new(cookie.Jar) }

// probe asks the built-in engine what another engine cannot see or will not
// say. Like that engine it has no site's login, and it stays out of client's trace.
func probe(ctx context.Context, client *route.Client, method string, req Request) (*Response, error) {
	sibling := client.Anonymous()
	if req.Wrap, req.Reserve = nil, nil; req.Session == "" {
		req.Jar = NewJar()
	}
	return walk{client: sibling, transport: sibling, method: method, Request: req}.follow(ctx)
}

// titleOf returns the text of a page's first title element, in the page's own encoding.
func titleOf(page []byte) []byte {
	z := html.NewTokenizer(bytes.NewReader(page))
	for token := z.Next(); token != html.ErrorToken; token = z.Next() {
		if name, _ := z.TagName(); token == html.StartTagToken && atom.Lookup(name) == atom.Title && z.Next() == html.TextToken {
			return bytes.TrimSpace(z.Text())
		}
	}
	return nil
}
