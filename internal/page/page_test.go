package page

import (
	"encoding/json"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"pacfetch/internal/fail"
	"pacfetch/internal/page/picture"
)

func input(contentType, body string) Input {
	return Input{
		Body: []byte(body), ContentType: contentType, Status: http.StatusOK,
		URL: &url.URL{Scheme: "https", Host: "site.test", Path: "/docs/page"},
	}
}

func mustRead(t *testing.T, in Input, opts Options) Document {
	t.Helper()
	doc, err := Read(t.Context(), in, opts)
	if err != nil {
		t.Fatalf("Read(%.60q, %+v): %v", in.Body, opts, err)
	}
	return doc
}

const guide = `<!doctype html><html lang=en><title>The  Guide</title><meta name=description content="How to.">
<nav><a href="/">Home</a> <a href="javascript:go()">Go</a></nav>
<main><h1>The Guide</h1><p>Read <a href="next">this</a> &amp; <a href="next">that</a>.</p>
<h2>Use</h2><pre><code class="language-sh"># not a heading
run</code></pre><p id=note hidden>Folded <b>away</b></p></main>`

func TestFormats(t *testing.T) {
	const markdown = "# The Guide\n\nRead [this](https://site.test/docs/next) & [that](https://site.test/docs/next).\n\n## Use\n\n```sh\n# not a heading\nrun\n```"
	for _, tt := range []struct {
		opts Options
		want string
	}{
		{Options{}, markdown},
		{Options{Format: Text}, "The Guide\n\nRead this & that.\n\nUse\n\n# not a heading\nrun"},
		{Options{Format: Raw}, guide},
		{Options{Format: HTML}, guide},
		{Options{Format: Links}, "[this](https://site.test/docs/next)\n[Home](https://site.test/)"},
		{Options{Format: Outline}, "# The Guide (startIndex=0)\n## Use (startIndex=94)"},
		{Options{Selector: "nav, nav a"}, "[Home](https://site.test/) Go"},
		{Options{Selector: "#note"}, "Folded **away**"},
		{Options{Selector: "h1, h2", Format: HTML}, "<h1>The Guide</h1>\n<h2>Use</h2>"},
		{Options{Selector: "nav", Format: Links}, "[Home](https://site.test/)"},
	} {
		doc := mustRead(t, input("text/html", guide), tt.opts)
		if doc.Content != tt.want || doc.Title != "The Guide" {
			t.Errorf("Read(%+v) = %q titled %q, want %q", tt.opts, doc.Content, doc.Title, tt.want)
		}
	}
	if !strings.HasPrefix(markdown[94:], "## Use") {
		t.Errorf("the outline's offset leads to %q", markdown[94:])
	}

	var got article
	if err := json.Unmarshal([]byte(mustRead(t, input("text/html", guide), Options{Format: JSON}).Content), &got); err != nil {
		t.Fatal(err)
	}
	if got.Content != markdown || got.Excerpt != "How to." || got.Lang != "en" || got.URL != "https://site.test/docs/page" {
		t.Errorf("the JSON format gave %+v", got)
	}
}

func TestReadErrors(t *testing.T) {
	for _, tt := range []struct {
		in    Input
		opts  Options
		kind  fail.Kind
		names string
	}{
		{input("text/html", guide), Options{Selector: "a["}, fail.Invalid, `"a["`},
		{input("text/html", guide), Options{Selector: ".absent"}, fail.Invalid, `".absent"`},
		{input("text/html", guide), Options{Format: "yaml"}, fail.Invalid, `"yaml"`},
		{input("text/html", guide), Options{Format: Snapshot}, fail.Unsupported, "browser"},
		{input("application/json", "{}"), Options{Selector: "a"}, fail.Unsupported, "application/json"},
		{input("text/html", strings.Repeat("<p>", 2_000_001)), Options{}, fail.TooLarge, "tags"},
	} {
		_, err := Read(t.Context(), tt.in, tt.opts)
		if !fail.Is(err, tt.kind) || !strings.Contains(err.Error(), tt.names) {
			t.Errorf("Read(%+v) = %v, want a %s error naming %s", tt.opts, err, tt.kind, tt.names)
		}
	}
}

func TestCredentialsStayOutOfLinks(t *testing.T) {
	in := input("text/html", guide)
	in.URL.User = url.UserPassword("me", "hunter2")
	for _, f := range []Format{Markdown, Links, JSON} {
		if got := mustRead(t, in, Options{Format: f}).Content; strings.Contains(got, "hunter2") {
			t.Errorf("%s shows the password: %s", f, got)
		}
	}
}

const feed = `<?xml version="1.0"?><rss xmlns:a="http://ns.test/a"><channel><title>News</title>
<item><title>One &amp; two</title><link>https://site.test/1?a=1&amp;b=2</link></item></channel></rss>`

func TestTextPassesThrough(t *testing.T) {
	for _, tt := range []struct{ label, body, mediaType string }{
		{"application/json", `{"a": "<b>x_y_</b>",  "n": 1.0}`, "application/json"},
		{"text/html", `[{"a": "<b>"}]`, "application/json"},
		{"application/rss+xml", "<rss><channel>", "application/rss+xml"},
		{"", `<?xml version="1.0"?><order/>`, "application/xml"},
		{"text/markdown", "<p>Hi</p>\n\n# A *b*\n\n    code\n", "text/markdown"},
		{"text/plain", "BM <b> is\t  not a bitmap\n", "text/plain"},
		{"text/plain", "<!doctype html><p>A paste.</p>\n", "text/plain"},
		{"application/octet-stream", "just words\n", "text/plain"},
		{"text/plain", "", "text/plain"},
	} {
		doc := mustRead(t, input(tt.label, tt.body), Options{})
		if doc.Content != tt.body || doc.MediaType != tt.mediaType || doc.Binary {
			t.Errorf("Read(%q, %q) = %+v, want the body as %s", tt.label, tt.body, doc, tt.mediaType)
		}
	}
}

func TestOtherBodies(t *testing.T) {
	for _, tt := range []struct {
		label, body string
		opts        Options
		want        string
	}{
		{"", "<html><p>a <b>b</b>", Options{}, "a **b**"},
		{"text/html", "bare <b>b</b>", Options{}, "bare **b**"},
		{"text/html", "<p>a\x00b\x1b[2J&#27;&#x9b;c\u202e", Options{}, "ab[2J›c"},
		{"text/html", `<frameset><frame src=menu><frame src=body></frameset>`, Options{}, "Frame: <https://site.test/docs/menu>\n\nFrame: <https://site.test/docs/body>"},
		{"text/html", `<h1>A</h1><iframe src=a.pdf></iframe><iframe src=count width=1></iframe>`, Options{}, "# A\n\nFrame: <https://site.test/docs/a.pdf>"},
		{"text/html", "<textarea readonly>a\n b</textarea><textarea>c\nd</textarea>", Options{}, "```\na\n b\n```\n\n```\nc\nd\n```"},
		{"text/html", `<a href="page#x">a</a> <a href="other#x">b</a>`, Options{}, "a [b](https://site.test/docs/other#x)"},
		{"text/html", `<base href="/b/"><a href="x">x</a>`, Options{}, "[x](https://site.test/b/x)"},
		{"text/html", "<pre><code>a\n b</code></pre>", Options{Selector: "code"}, "```\na\n b\n```"},
		{"text/html", `<script>{"a":1}</script><p>Text.`, Options{Selector: "script"}, "```\n{\"a\":1}\n```"},
		{"text/plain", "a\r\nb\x1b]0;title\a\rc", Options{}, "a\nb]0;title\nc"},
		{"application/json", "[\"\u009b\"]", Options{}, `["\u009b"]`},
		{"text/xml", feed, Options{Format: Links}, "https://site.test/1?a=1&b=2"},
		{"text/xml", feed, Options{Selector: "item > title"}, "One & two"},
		{"text/markdown", "x\n\n## [B](u)\n", Options{Format: Outline}, "## B (startIndex=3)"},
		{"text/html", "PK\x03\x04\x14\x00", Options{}, "Binary file: application/zip, 6 bytes. To keep it, " + picture.SaveAdvice + "."},
	} {
		if got := mustRead(t, input(tt.label, tt.body), tt.opts).Content; got != tt.want {
			t.Errorf("Read(%q, %q, %+v) = %q, want %q", tt.label, tt.body, tt.opts, got, tt.want)
		}
	}
}

func TestStructuredData(t *testing.T) {
	const intro = "\n\nFrom the page's structured data:\n\n"
	long := strings.Repeat("A sentence that is there to be read. ", 50)
	for _, tt := range []struct{ data, text, want string }{
		{`{"@graph":[{"articleBody":"Shown.\n<p>The <b>rest</b>.</p>"}]}`, "Shown.", intro + "The rest."},
		{`{"name":"Pot","offers":{"price":9.5,"priceCurrency":"EUR"}}`, "Pot", intro + "Price: 9.5 EUR"},
		{`{"offers":[{"price":"9.50"}]}`, "Pot, 9.50", ""},
		{`[{"itemListElement":[{"item":{"name":"Pan","url":"/pan"}},{"name":"Pot","item":"/pot"}]}]`, "Pot", intro + "- [Pan](https://site.test/pan)"},
		{`{"mainEntity":{"name":"Why?","acceptedAnswer":{"text":"Because."}}}`, "FAQ", intro + "Why?\n\nBecause."},
		{`{"@type":"BreadcrumbList","itemListElement":[{"name":"Home"}]}`, "Pot", ""},
		{`{"articleBody":"Unseen."}`, strings.TrimSpace(long), ""},
		{`{"articleBody":`, "Pot", ""},
		{strings.Repeat(`{"mainEntity":`, 5000) + `{"text":"Deep."}` + strings.Repeat("}", 5000), "Pot", ""},
	} {
		doc := mustRead(t, input("text/html", `<script type="application/ld+json">`+tt.data+`</script><p>`+tt.text), Options{})
		if got := strings.TrimPrefix(doc.Content, tt.text); got != tt.want {
			t.Errorf("%.80s adds %q, want %q", tt.data, got, tt.want)
		}
	}
}

func TestRefresh(t *testing.T) {
	long := strings.Repeat("<p>A paragraph of a page that is worth reading.</p>", 50)
	for _, tt := range []struct{ content, body, want string }{
		{"0; url=/new", "", "https://site.test/new"},
		{"3;URL='next?a=1'", "Moved.", "https://site.test/docs/next?a=1"},
		{"0, https://other.test/", "", "https://other.test/"},
		{"0; url=/new", long, "https://site.test/new"},
		{"10; url=/logout", long, ""},
		{"600; url=/logout", "", ""},
		{"5", "", ""},
		{"0; url=page#top", "", ""},
		{"0; url=file:///etc/hosts", "", ""},
		{"0; url=javascript:go()", "", ""},
	} {
		var got string
		if u := mustRead(t, input("text/html", `<meta http-equiv=Refresh content="`+tt.content+`">`+tt.body), Options{}).Refresh; u != nil {
			got = u.String()
		}
		if got != tt.want {
			t.Errorf("refresh %q on %d bytes leads to %q, want %q", tt.content, len(tt.body), got, tt.want)
		}
	}
}

func TestExtract(t *testing.T) {
	const shop = `<meta name=k content=v><h1> A <b>&lt;b&gt;</b>
	c</h1><a href=1 class=l>one</a><a href="mailto:a@b.test">two</a><a>three</a><pre>x
  y</pre><script type="application/ld+json">{"a":1}</script>`
	for _, tt := range []struct{ label, body, selector, want string }{
		{"text/html", shop, "h1", `"A <b> c"`},
		{"text/html", shop, "a", `["one","two","three"]`},
		{"text/html", shop, "h2", `null`},
		{"text/html", shop, "a.l@href", `"https://site.test/docs/1"`},
		{"text/html", shop, "a @href", `["https://site.test/docs/1","mailto:a@b.test"]`},
		{"text/html", shop, `a[href$="@b.test"]`, `"two"`},
		{"text/html", shop, "h1@id", `null`},
		{"text/html", shop, "meta[name=k]", `"v"`},
		{"text/html", shop, "pre", `"x\n  y"`},
		{"text/html", shop, "script", `"{\"a\":1}"`},
		{"text/xml", feed, "item link", `"https://site.test/1?a=1&b=2"`},
	} {
		got, _, err := Extract(t.Context(), input(tt.label, tt.body), map[string]string{"v": tt.selector})
		if want := `{"v":` + tt.want + `}`; err != nil || got != want {
			t.Errorf("Extract(%q) = %s, %v, want %s", tt.selector, got, err, want)
		}
	}
	err := CheckSelectors(map[string]string{"good": "a", "price": "p["})
	if !fail.Is(err, fail.Invalid) || !strings.Contains(err.Error(), `"price"`) || !strings.Contains(err.Error(), `"p["`) {
		t.Errorf("a bad selector gave %v, want an error naming it and its field", err)
	}
}
