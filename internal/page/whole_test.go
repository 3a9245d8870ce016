package page

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"testing"

	"pacfetch/internal/page/passage"
	"pacfetch/internal/text"
)

// A builder makes a page at random. Each sentence outside its furniture has a key that no other has.
type builder struct {
	*rand.Rand
	keys []string
}

func (b *builder) pick(choices ...string) string { return choices[b.IntN(len(choices))] }

func (b *builder) sentence() string {
	b.keys = append(b.keys, fmt.Sprintf("key%dx", len(b.keys)))
	return "The " + b.keys[len(b.keys)-1] + " is here" + strings.Repeat(", and it goes on for a while", 1+b.IntN(6)) + "."
}

func (b *builder) blocks(depth int) (markup string) {
	for range 1 + b.IntN(4) {
		switch kind := b.IntN(10); {
		case kind < 4 && depth > 0:
			tag := b.pick("div", "div", "section", "article", "aside", "form", "details")
			name := b.pick("", "", "", "comments", "comment", "sidebar", "related", "pager", "tags", "post", "entry-content", "a b")
			markup += fmt.Sprintf("<%s %s=%q>%s</%[1]s>", tag, b.pick("class", "id"), name, b.blocks(depth-1))
		case kind == 4:
			markup += b.pick(`<nav><a href=/>Home</a> <a href=/n>News</a></nav>`, `<button>Share</button>`, `<script>f()</script>`,
				`<div hidden class=sidebar>Unseen.</div>`, `<h2>A heading</h2>`, `<time>2026-01-02</time>`)
		default:
			markup += fmt.Sprintf(b.pick("<p>%s</p>", "<p>%s</p>", "<div>%s</div>", "<ul><li>%s</ul>", "<pre>%s</pre>", "<dl><dt>Term<dd>%s</dl>",
				"<table><tr><th>Key<td>%s</table>", "<div aria-hidden=true>%s</div>", "<textarea>%s</textarea>"), b.sentence())
		}
	}
	return markup
}

func TestNothingIsLostInSilence(t *testing.T) {
	r := rand.New(rand.NewPCG(22, 22))
	for range 600 {
		b := &builder{Rand: r}
		area := b.pick("main", "div", "article")
		body := b.pick("", `<meta property=og:type content=article>`, `<body itemtype=QAPage>`) + b.blocks(1) +
			"<" + area + ">" + b.pick("", "<h1>Title</h1>") + b.blocks(3) + "</" + area + ">" + b.blocks(2) + "<footer>Legal</footer>"
		in := input("text/html", body)
		doc := mustRead(t, in, Options{})
		reached := doc.Content
		for _, o := range doc.Omitted {
			reached += mustRead(t, in, Options{Selector: o.Selector}).Content
		}
		if size := len(strings.Join(doc.Lines(), "")); len(doc.Omitted) > 3 || size >= 300 {
			t.Fatalf("%s\nnames %d parts in %d bytes", body, len(doc.Omitted), size)
		}
		for _, key := range b.keys {
			if !strings.Contains(reached, key) {
				t.Fatalf("%s\nloses %s, and names only %+v", body, key, doc.Omitted)
			}
			if found := doc.Find(key, 0); !strings.Contains(found, key+" is here") {
				t.Fatalf("%s\nFind(%s) = %q", body, key, found)
			}
		}
	}
}

func TestOmitted(t *testing.T) {
	article := "<nav><a href=/>Home</a></nav><article><h1>Tides</h1>" +
		strings.Repeat("<p>The harbour office posts the tides each morning, and the ferries keep to them, whatever the weather does.", 12) +
		"</article><footer>Last edited on Monday</footer>"
	if doc := mustRead(t, input("text/html", article), Options{}); doc.Lines() != nil {
		t.Errorf("a clean page has the leads %q", doc.Lines())
	}
	in := input("text/html", article+`<div id=comments><time>2026-01-02</time><p>The ferry was late on Friday, by two hours.</div>`)
	doc := mustRead(t, in, Options{})
	if want := []passage.Omission{{Selector: "#comments", Words: 10, Begins: "2026-01-02 The ferry was late on…"}}; !slices.Equal(doc.Omitted, want) {
		t.Errorf("omitted = %+v, want %+v", doc.Omitted, want)
	}
	if found := doc.Find("last edited", 0); found != "[outside the main content]\nLast edited on Monday" {
		t.Errorf("Find in the footer = %q", found)
	}
	if found := doc.Find("ferries", 0); !strings.HasPrefix(found, "[startIndex=") {
		t.Errorf("Find does not start with the main content: %q", found)
	}
}

func TestNextAndAlternates(t *testing.T) {
	for markup, want := range map[string]string{
		`<link rel=next href=/part-two>`:                                            "next: https://site.test/part-two",
		`<a href="?page=2" aria-label="Next page"><svg></svg></a>`:                  "next: https://site.test/docs/guide?page=2",
		`<a href="guide_2.html">下一页 &gt;</a>`:                                       "next: https://site.test/docs/guide_2.html",
		`<ul><li><b>1</b><li><a href="?p=2">2</a><li><a href="?p=3">3</a></ul>`:     "next: https://site.test/docs/guide?p=2",
		`<a class="next disabled" href="?p=2">Next</a> <a href="#">Next</a>`:        "",
		`<li class=disabled><a href="?p=4">Next</a><li><a href=/tree/next>next</a>`: "",
		`<a href="?slide=2">Next</a><a href="?p=2">Next page</a>`:                   "next: https://site.test/docs/guide?p=2",
		`<a href="?after=a">Older commits</a>`:                                      "next: https://site.test/docs/guide?after=a",
		`<b>1</b> <a href=/2026/05/02/>2</a>`:                                       "",
		`<a href="https://other.test/">Next</a>`:                                    "",
		`<a rel=next href=/b>Another article, which has its own title</a>`:          "",
		`<link rel=alternate type=application/rss+xml href=/feed><link rel=alternate hreflang=de href=/de><link rel=alternate type=text/markdown href=guide.md>`: "also: application/rss+xml https://site.test/feed; text/markdown https://site.test/docs/guide.md",
	} {
		in := input("text/html", "<html>"+markup+"<p>Words.")
		in.URL.Path = "/docs/guide"
		if got := strings.Join(mustRead(t, in, Options{}).Lines(), "\n"); got != want {
			t.Errorf("%s: got %q, want %q", markup, got, want)
		}
	}
}

func TestNextInAHeader(t *testing.T) {
	in := input("application/json", "[1]")
	in.Header = http.Header{"Link": {`</items?page=1>; rel="prev", </items?page=3>; rel="next"`}}
	if got := mustRead(t, in, Options{}).Next; got != "https://site.test/items?page=3" {
		t.Errorf("next = %q", got)
	}
}

func TestFragmentMarksItsLine(t *testing.T) {
	filler := strings.Repeat("<p>It goes on, as prose does.", 200)
	page := filler + `<h2>Limits<a id=limits href=#limits>¶</a></h2>` + filler + `<ul><li>One<li id=item>Two</ul>` +
		`<table><tr><th>A<th>B<tr><td>first<td>1<tr id=row><td>second<td>2</table><pre>a<br><span id=L2>line two</span></pre><footer id=foot>End</footer>`
	for id, want := range map[string]string{"limits": "## Limits", "item": "- Two", "row": "| second", "L2": "line two", "foot": "It goes", "none": "It goes"} {
		doc := mustRead(t, input("text/html", page), Options{Fragment: id})
		if !strings.HasPrefix(doc.Content[doc.Mark:], want) || want == "It goes" && doc.Mark != 0 {
			t.Errorf("#%s marks %q, want %q", id, text.Brief(doc.Content[doc.Mark:], 30), want)
		}
	}
}

func TestFeedAsMarkdown(t *testing.T) {
	const want = "## [Tides](https://o.test/a/1)\n\n2026-03-04 Kim\n\nHigh at [six](https://o.test/a/6).\n\n### More"
	const html = `<p>High at <a href=\"6\">six</a>.<h1>More</h1><script>f()</script>`
	escaped := strings.NewReplacer("<", "&lt;", `\"`, `"`).Replace(html)
	for label, body := range map[string]string{
		"application/rss+xml": `<?xml version="1.0" encoding="utf-8"?><rss><channel><item><title>Tides</title><link>https://o.test/a/1</link>` +
			`<author>Kim</author><pubDate>Wed, 4 Mar 2026 02:00:00 +0800</pubDate><description>` + escaped + `</description></item></channel></rss>`,
		"text/xml": `<feed version="0.3" xmlns="http://purl.org/atom/ns#"><entry><title>Tides</title><link rel="alternate" href="https://o.test/a/1"/>` +
			`<author><name>Kim</name></author><issued>2026-03-04T02:00:00+08:00</issued><content type="text/html" mode="escaped">` + escaped + `</content></entry></feed>`,
		"application/feed+json": `{"version":"https://jsonfeed.org/version/1.1","items":[{"id":"1","title":"Tides","url":"https://o.test/a/1",` +
			`"authors":[{"name":"Kim"}],"date_published":"2026-03-04T02:00:00+08:00","content_html":"` + html + `"}]}`,
	} {
		if got := mustRead(t, input(label, body), Options{}).Content; got != want {
			t.Errorf("%s: got %q, want %q", label, got, want)
		}
		if got := mustRead(t, input(label, body), Options{Format: Raw}).Content; got != body {
			t.Errorf("%s in the format raw: got %q", label, got)
		}
	}
	deep := "<rss><channel><item>" + strings.Repeat("<a:b>", 100_000)
	if got := mustRead(t, input("application/rss+xml", deep), Options{}).Content; got != deep {
		t.Errorf("a feed that is nested too deeply gives %.50q, want its source", got)
	}
}

func TestRawSeesAWallAmongScripts(t *testing.T) {
	filler := strings.Repeat("<p>It goes on, as prose does.</p>", 200)
	for body, isWall := range map[string]bool{
		"<title>T</title><p><script>`" + filler + "`</script><input type=password>": true,
		"<title>T</title>" + filler + "<input type=password>":                       false,
	} {
		if doc := mustRead(t, input("text/html", body), Options{Format: Raw}); doc.Thin != isWall || doc.Title != "T" || doc.Content != body {
			t.Errorf("%.40q is read as %+v", body, doc.Signs)
		}
	}
}
