package page

import (
	"context"
	"fmt"
	"math/rand/v2"
	"runtime"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"pacfetch/internal/fail"
	"pacfetch/internal/page/passage"
)

// soup returns up to n pieces drawn at random.
func soup(r *rand.Rand, n int, pieces []string) string {
	var b strings.Builder
	for range r.IntN(n) {
		b.WriteString(pieces[r.IntN(len(pieces))])
	}
	return b.String()
}

func TestPartsJoinToTheWhole(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	pieces := []string{"word", " ", "\n", "\n\n", "```\n", "# ", "中", "。", "😀", ". ", "İ", "](http"}
	for range 2000 {
		content, length := soup(r, 600, pieces), 1+r.IntN(200)
		var joined strings.Builder
		for start := 0; ; {
			part, next, err := passage.Text{Content: content}.Cut(start, length)
			if err != nil || !utf8.ValidString(part) || len(part) > max(length, utf8.UTFMax) || next != 0 && next <= start {
				t.Fatalf("Cut(%q, %d, %d) = %q, %d, %v", content, start, length, part, next, err)
			}
			joined.WriteString(part)
			if start = next; next == 0 {
				break
			}
		}
		if joined.String() != content {
			t.Fatalf("parts of %d bytes join to %q, want %q", length, joined.String(), content)
		}
		if query := soup(r, 4, pieces); !utf8.ValidString(passage.Text{Content: content}.Find(query, length)) {
			t.Fatalf("Find(%q, %q, %d) splits a character", content, query, length)
		}
	}
}

func TestAnyMarkupReadsClean(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 2))
	pieces := []string{"text ", "A longer sentence, which is there to be weighed as the prose of a page that somebody might read. ",
		"中文", "\x1b", "\x00", "\xff", "&#7;", "\u009b", "\r", "\n", "`", "|", "<", "<!--", "-->", "<br>", "<hr>", `<img alt=a src=b>`,
		`<td rowspan=3 colspan=2>`, `<a href="x y">`, `<a href="#">`, `<div class="comment">`, `<div class="answer">`, `<p hidden>`,
		`<div itemtype=QAPage>`, `<input type=checkbox>`, `<table class=infobox>`, `<td class=gutter>`, `<script type=math/tex>`,
		`<div class=diff>`, `<td class="code add">`, `<td>1`, `<ins>`, `<del>`, `<div role=tablist>`, `<div class=user>`, `<aside>`, `<select>`, `<time>`}
	for _, tag := range strings.Fields("a p div b i q ul ol li dl dt dd table tr td th thead caption pre code h1 h2 blockquote main nav footer sup math svg noscript button section") {
		pieces = append(pieces, "<"+tag+">", "</"+tag+">")
	}
	for range 1500 {
		in := input("text/html", "<html>"+soup(r, 120, pieces))
		for _, opts := range []Options{{}, {Format: Text}, {Format: JSON}, {Format: Links}, {Format: Outline}, {Format: HTML}, {Selector: "html, td"}} {
			doc, err := Read(t.Context(), in, opts)
			if err != nil && !fail.Is(err, fail.Unreadable) {
				t.Fatalf("Read(%q, %+v): %v", in.Body, opts, err)
			}
			text := doc.Title + doc.Content
			if !utf8.ValidString(text) || strings.ContainsFunc(text, func(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\t' }) {
				t.Fatalf("Read(%q, %+v) = %q, which is not clean", in.Body, opts, text)
			}
		}
	}
}

// shapes returns pages of about size bytes, ordinary and absurd, that hold the
// word "needle".
func shapes(size int) map[string]string {
	fill := func(unit string) string { return strings.Repeat(unit, size/len(unit)) }
	var article, formatting strings.Builder
	for i := 0; article.Len() < size; i++ {
		fmt.Fprintf(&article, `<h2>Part %d</h2><p>This paragraph, the %[1]dth, has <a href="/wiki/%[1]d">a link</a> and <em>some emphasis</em>. %s</p>
<ul><li>One item<li>Another</ul><pre><code class="language-go">x := %[1]d</code></pre>`, i, strings.Repeat("It goes on for a while, as prose does. ", 12))
	}
	for i := range 400 {
		fmt.Fprintf(&formatting, "<b id=%d>", i)
	}
	return map[string]string{
		"article":    "<title>T</title><nav><a href=/>Home</a></nav><main>" + article.String() + "<p>needle</main>",
		"table":      "<table><tr><th>needle<th>b" + fill("<tr><td>cell one<td>cell two"),
		"thread":     "<body itemtype=QAPage><h1>needle</h1>" + fill(`<div class=post><a href=/u>name</a><div class=text>A reply, of a few words.</div></div>`),
		"nested":     fill("<div>") + "needle",
		"lists":      fill("<ul><li>item<blockquote>") + "needle",
		"tables":     fill("<table><tr><td>a<td>") + "needle",
		"formatting": "<p>" + formatting.String() + fill("<p>some text") + " needle",
		"strays":     fill("words</x>") + " needle",
		"diff":       "<h1>needle</h1><table class=diff>" + fill("<tr><td>1<td>old line<td>1<td>new line"),
		"code divs":  fill("<div class=code><div>x</div><div>") + "needle",
		"cards":      "<body itemtype=QAPage><h1>needle</h1>" + fill(`<div class=user><a href=/u>Kim</a><b>12 posts</b></div><p>A reply, of a few words.</p>`),
		"asides":     "<main><p>needle</main>" + fill("<aside>A box, which has a sentence to say to the reader.</aside>"),
		"tabs":       "<p>needle" + fill("<div role=tablist><a>A</a><a>B</a></div><div>one</div><div>two</div>"),
		"links":      "<p>needle" + fill("<span>1</span><a href=?p=2>2</a>"),
		"spans":      "<table><tr><th>needle<th>b<tr>" + fill("<td rowspan=999 colspan=999>wide<tr>"),
	}
}

func TestMemoryIsLinear(t *testing.T) {
	allocated := func(name, body string) float64 {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		doc := mustRead(t, input("text/html", body), Options{})
		runtime.ReadMemStats(&after)
		if !strings.Contains(doc.Content, "needle") {
			t.Errorf("%s of %d bytes lost its text", name, len(body))
		}
		return float64(after.TotalAlloc - before.TotalAlloc)
	}
	small, large := shapes(50_000), shapes(200_000)
	for name := range small {
		if ratio := allocated(name, large[name]) / allocated(name, small[name]); ratio > 6 {
			t.Errorf("%s: 4 times the input takes %.1f times the memory", name, ratio)
		}
	}
}

func TestReadStopsWithContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Read(ctx, input("text/html", guide), Options{}); !fail.Is(err, fail.Timeout) {
		t.Errorf("Read after cancel = %v, want a timeout", err)
	}
}

// BenchmarkRead shows that cost is linear: MB/s stays level as pages grow, and
// B/op grows with them.
func BenchmarkRead(b *testing.B) {
	for _, size := range []int{100_000, 500_000, 5_000_000} {
		for name, body := range shapes(size) {
			b.Run(fmt.Sprintf("%s/%dKB", name, size/1000), func(b *testing.B) { benchmark(b, body, Markdown) })
		}
	}
}

func BenchmarkRaw(b *testing.B) { benchmark(b, shapes(100_000)["article"], Raw) }

func benchmark(b *testing.B, body string, format Format) {
	in := input("text/html", body)
	b.SetBytes(int64(len(body)))
	b.ReportAllocs()
	for b.Loop() {
		if _, err := Read(b.Context(), in, Options{Format: format}); err != nil {
			b.Fatal(err)
		}
	}
}
