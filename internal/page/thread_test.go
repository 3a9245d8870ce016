package page

import (
	"net/url"
	"strings"
	"testing"
)

func TestThreadIsKnownByItsCanonicalAddress(t *testing.T) {
	body := `<h1>Which kettle?</h1><div class="post"><p>` + strings.Repeat("My old kettle leaks, and I want one that lasts. ", 30) +
		`</p></div><div id="comments"><div class="comment"><p>Buy the copper one, since mine has lasted twenty years.</p></div></div>`
	for head, want := range map[string]bool{
		``: false, // an article, whose comments are dropped
		`<link rel="canonical" href="https://tea.test/discussion/7">`: true,
		`<meta property="og:url" content="https://forum.tea.test/7">`: true,
	} {
		in := Input{Body: []byte(head + body), ContentType: "text/html", URL: &url.URL{Scheme: "https", Host: "mirror.test", Path: "/7"}}
		doc, err := Read(t.Context(), in, Options{Format: Markdown})
		if got := strings.Contains(doc.Content, "copper"); err != nil || got != want {
			t.Errorf("with %q: the reply is kept = %t, %v, want %t", head, got, err, want)
		}
	}
}
