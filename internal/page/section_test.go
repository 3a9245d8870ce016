package page

import (
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"pacfetch/internal/fail"
	"pacfetch/internal/page/passage"
	"pacfetch/internal/page/signs"
)

const manual = `<title>Manual</title><nav><h2>Limits</h2><a href=/>Home</a></nav>
<div class=content><h1>Manual</h1><p>This manual tells how the harbour's ferries are run, from the first tide to the last, in all weathers.</p>
<section id=setup><span id=old-setup></span><h2>1.2 Setup<a href=#setup>¶</a></h2><p>Unpack it.</p>
<h3><span id=linux>On Linux</span></h3><p>Use <a href=/apt>apt</a>.</p><aside class=note><h2>Note</h2><p>As root.</p></aside><p>Then wait.</p></section>
<p><a name=limits></a></p><h2>Limits</h2><p><a id=ten></a>Ten at once.</p>
<div class=heading><h2>代理设置</h2><a id=user-content-proxy aria-hidden=true href=#proxy></a><span><a href=/edit>edit</a></span></div><p>三十秒。</p>
<h2 id=api>API</h2><dl><dt id=f><code>f(a)</code><dt id=g><code>g(a)</code><dd><p>Adds one.<p>Never fails.<dt id=h><code>h()</code><dd><p>Halts.<p>For good.</dl>
<table><tr><th>Code<th>Meaning<tr><td>1<td>Late<tr id=e2><td>2<td>Sunk</table>
<a name=run></a>Loose <b>text</b>.<p>More.</p><a name=after></a><p id=hid hidden>Folded.</p>
<h2 id=last>Last</h2><p>The end of it all, which is told at some length so that it weighs as the prose of a page.</p></div>
<div class=sidebar><div id=help><h3>Help</h3><p>Call us.</p></div><p>Advert</p></div><div class=footer>Copyright</div>`

func TestSection(t *testing.T) {
	const (
		linux = "### On Linux\n\nUse [apt](https://site.test/apt).\n\n## Note\n\nAs root.\n\nThen wait."
		setup = "## 1.2 Setup\n\nUnpack it.\n\n" + linux
		proxy = "## 代理设置\n\n[edit](https://site.test/edit)\n\n三十秒。"
	)
	for section, want := range map[string]string{
		"#setup": setup, "#old-setup": setup, "setup": setup, "1.2": setup, "## 1.2 Setup": setup, " {#setup} ": setup,
		"#linux": linux, "LINUX": linux, "#on-linux": linux,
		"#limits": "## Limits\n\nTen at once.", "Limits": "## Limits\n\nTen at once.", "#ten": "Ten at once.",
		"#user-content-proxy": proxy, "代理": proxy, "#%E4%BB%A3%E7%90%86%E8%AE%BE%E7%BD%AE": proxy,
		"#f": "`f(a)`\n\n`g(a)`\n\nAdds one.\n\nNever fails.", "h()": "`h()`\n\nHalts.\n\nFor good.",
		"e2":    "| Code | Meaning |\n| --- | --- |\n| 2 | Sunk |",
		"#run":  "Loose **text**.\n\nMore.",
		"#hid":  "Folded.",
		"#last": "## Last\n\nThe end of it all, which is told at some length so that it weighs as the prose of a page.",
		"#help": "### Help\n\nCall us.", "Help": "### Help\n\nCall us.",
	} {
		isOutside := want == "Folded." || strings.HasPrefix(want, "### Help")
		doc := mustRead(t, input("text/html", manual), Options{Section: section})
		if doc.Content != want || isOutside != slices.Equal(doc.Notes, []string{"this section lies outside the main content"}) {
			t.Errorf("section %q = %q with notes %q, want %q", section, doc.Content, doc.Notes, want)
		}
	}
	for opts, want := range map[Options]string{
		{Section: "#limits", Format: HTML}:   "<h2>Limits</h2><p><a id=\"ten\"></a>Ten at once.</p>\n",
		{Section: "#limits", Format: Text}:   "Limits\n\nTen at once.",
		{Section: "#linux", Format: Links}:   "[apt](https://site.test/apt)",
		{Section: "#linux", Format: Outline}: "### On Linux {#linux} (startIndex=0)\n## Note (startIndex=49)",
		{Section: "#linux", NoLinks: true}:   strings.Replace(linux, "[apt](https://site.test/apt)", "apt", 1),
		{Section: "Limits", Selector: "nav"}: "## Limits\n\n[Home](https://site.test/)",
		{Selector: "#help", Format: Outline}: "### Help {#help} (startIndex=0)",
	} {
		if got := mustRead(t, input("text/html", manual), opts).Content; got != want {
			t.Errorf("Read(%+v) = %q, want %q", opts, got, want)
		}
	}
}

func TestOutlineLeadsToSections(t *testing.T) {
	in := input("text/html", strings.Replace(manual, "Unpack", "Un\x1b\x07pack", 1))
	whole := mustRead(t, in, Options{}).Content
	var ids []string
	for _, m := range regexp.MustCompile(`(?m)^(.*) \{#(.*)\} \(startIndex=(\d+)\)$`).FindAllStringSubmatch(mustRead(t, in, Options{Format: Outline}).Content, -1) {
		at, _ := strconv.Atoi(m[3])
		if section := mustRead(t, in, Options{Section: "#" + m[2]}).Content; !strings.HasPrefix(section, m[1]) || !strings.HasPrefix(whole[at:], section) {
			t.Errorf("%q gives the section %q, and %.40q from its offset", m[0], section, whole[at:])
		}
		ids = append(ids, m[2])
	}
	if got, want := strings.Join(ids, " "), "setup linux limits user-content-proxy api last"; got != want {
		t.Errorf("the outline has the ids %q, want %q", got, want)
	}
}

func TestSectionMissed(t *testing.T) {
	for _, tt := range []struct{ contentType, body, section, want string }{
		{"text/html", manual, "#limts", `headings are "Limits"`},
		{"text/html", manual, "2", `"Manual", "1.2 Setup" (#setup)`},
		{"text/html", "<p>Hello", "a", "no headings"},
		{"text/markdown", notes, "Instal on Mac", `headings are "Install"`},
		{"text/plain", "a", strings.Repeat("a", 1001), "over 1000 bytes"},
	} {
		if _, err := Read(t.Context(), input(tt.contentType, tt.body), Options{Section: tt.section}); !fail.Is(err, fail.Invalid) || !strings.Contains(err.Error(), tt.want) {
			t.Errorf("section %.20q: %v, want an invalid error with %q", tt.section, err, tt.want)
		}
	}
	// A browser may yet supply it.
	if doc, err := Read(t.Context(), input("text/html", `<div id=root></div><script src=a.js></script>`), Options{Section: "Use"}); err == nil || doc.Needs != signs.NeedScript {
		t.Errorf("a section of a shell: needs %q, %v", doc.Needs, err)
	}
	if _, err := Read(t.Context(), input("application/json", "{}"), Options{Section: "a"}); !fail.Is(err, fail.Unsupported) {
		t.Errorf("a section of JSON: %v, want unsupported", err)
	}
}

const notes = "---\ntitle: \"Field notes\"\n---\n# Notes\n\nSee [the site](https://o.test/a_(b) \"Title\"), `a[0](x)`, ![A map](m.png)[![](b.svg)](/ci) and [1].\n\n[1]: https://o.test/1\n\n" +
	"## Install\n\n```sh\n# not a heading [a](b)\n```\n\n### Example\n\nOne.\n\n<a id=\"use\"></a>\n## How to use\n\n### Example\n\nTwo.\n\nLimits\n------\n\nTen.\n\n## Last {#end}\n\nBye.\n"

func TestTextSection(t *testing.T) {
	const rfc = "Memo\n\n1.  Scope\n\n   All.\n\n1.1.  Terms\n\n   1. Some.\n\n2.  Syntax\n\n   Any.\n"
	for _, tt := range []struct {
		contentType, body string
		opts              Options
		want              string
	}{
		{"text/markdown", notes, Options{Section: "install"}, "## Install\n\n```sh\n# not a heading [a](b)\n```\n\n### Example\n\nOne."},
		{"text/markdown", notes, Options{Section: "#use"}, "## How to use\n\n### Example\n\nTwo."},
		{"text/markdown", notes, Options{Section: "#example-1"}, "### Example\n\nTwo."},
		{"text/markdown", strings.ReplaceAll(notes, "\n", "\r\n"), Options{Section: "#limits"}, "Limits\n------\n\nTen."},
		{"text/markdown", notes, Options{Section: "#end", Format: Outline}, "## Last {#end} (startIndex=0)"},
		{"text/plain", rfc, Options{Section: "scope"}, "1.  Scope\n\n   All.\n\n1.1.  Terms\n\n   1. Some."},
		{"text/plain", rfc, Options{Format: Outline}, "# 1. Scope (startIndex=6)\n## 1.1. Terms (startIndex=26)\n# 2. Syntax (startIndex=52)"},
		{"text/plain", "a[0](x)", Options{NoLinks: true}, "a[0](x)"},
	} {
		if got := mustRead(t, input(tt.contentType, tt.body), tt.opts).Content; got != tt.want {
			t.Errorf("Read(%.20q, %+v) = %q, want %q", tt.body, tt.opts, got, tt.want)
		}
	}
	doc := mustRead(t, input("text/markdown", notes), Options{NoLinks: true})
	if doc.Title != "Field notes" || !strings.Contains(doc.Content, "See the site, `a[0](x)`, ![A map] and [1].\n\n\n## Install\n\n```sh\n# not a heading [a](b)\n") {
		t.Errorf("without links: %q titled %q", doc.Content, doc.Title)
	}
	if doc = mustRead(t, input("text/markdown", notes), Options{Section: "Example"}); len(doc.Notes) != 1 || !strings.Contains(doc.Notes[0], "first of 2") {
		t.Errorf("a heading that comes twice has the notes %q", doc.Notes)
	}
}

func TestFragmentNote(t *testing.T) {
	filler := strings.Repeat("It goes on, as prose does. ", 200)
	for _, tt := range []struct {
		contentType, body, fragment string
		want                        bool
	}{
		{"text/html", "<h2 id=a>A</h2><p>" + filler, "a", true},
		{"text/html", "<h2 id=a>A</h2><p>" + filler, "/route", false},
		{"text/html", "<h2 id=a>A</h2><p>Short.", "a", false},
		{"text/markdown", "## A\n\n" + filler, "a", true},
	} {
		in := input(tt.contentType, tt.body)
		if got := mustRead(t, in, Options{Fragment: tt.fragment}).Notes; strings.Contains(strings.Join(got, ""), `section to "#a"`) != tt.want || len(got) > 0 != tt.want {
			t.Errorf("%.20q at #%s has the notes %q", tt.body, tt.fragment, got)
		}
	}
}

func TestAnySectionReads(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 3))
	pieces := []string{"a ", "word", "\n", "\n\n", "# ", "---\n", "1. ", "[", "](", ")", "`", "!", "\\", "{#a}", "|", "<a name=a>", `<a id="a">`, "<span id=a></span>", "<tr id=a>", "<summary id=a>", "<html id=a>"}
	for _, tag := range strings.Fields("a p div dl dt dd table td h1 h2 h3 section aside pre code details") {
		pieces = append(pieces, "<"+tag+">", "</"+tag+">")
	}
	for range 600 {
		body := soup(r, 40, pieces)
		for _, opts := range []Options{{Section: "#a"}, {Section: "word", Format: Outline}, {Section: "a", Format: HTML, Selector: "div, td, a"}, {NoLinks: true}} {
			for _, contentType := range []string{"text/html", "text/markdown"} {
				doc, err := Read(t.Context(), input(contentType, body), opts)
				if err != nil && !fail.Is(err, fail.Invalid) && !fail.Is(err, fail.Unsupported) {
					t.Fatalf("Read(%q, %+v): %v", body, opts, err)
				}
				doc.Find("word", 100)
			}
		}
	}
}

func TestFindBringsTheAnswer(t *testing.T) {
	content := mustRead(t, input("text/html", manual), Options{}).Text
	written := passage.Scan
	table := "Intro.\n\n| Code | Meaning |\n| --- | --- |\n" + strings.Repeat("| 1 | Late again |\n", 200) + "| 2 | Sunk |\n"
	for _, tt := range []struct {
		content              passage.Text
		query, want, without string
	}{
		{content, "f(a)", "`f(a)`\n\n`g(a)`\n\nAdds one.\n\nNever fails.", "h()"},
		{content, "On Linux", "### On Linux\n\nUse", "root"},
		{written("Text.\n## Retries\nThree.\n\nMore."), "retries", "## Retries\nThree.", "Text"},
		{written("Retries\n-------\n\nThree.\n\nMore."), "retries", "Three.", "More"},
		{written("To install it, run:\n\n```\nmake\n```\n\nMore."), "install", "make", "More"},
		{written(table), "sunk", "]\n| Code | Meaning |\n| --- | --- |\n| 1 |", "Intro"},
	} {
		if got := tt.content.Find(tt.query, 2000); !strings.Contains(got, tt.want) || strings.Contains(got, tt.without) || strings.Count(got, "[startIndex") != 1 {
			t.Errorf("Find(%q) = %q, want one passage with %q and without %q", tt.query, got, tt.want, tt.without)
		}
	}
}

func TestPassagesNameTheirSections(t *testing.T) {
	in := input("text/html", `<main><h1>Guide</h1><h2>North</h2><h3>Step 2</h3><p>Open port 81.</p><h2>South</h2><h3>Step 2</h3><p>Open port 82.</p>
<h2>a > b</h2><dl><dt>clients<dd><p>How many may connect.<p>The default is 100.<dt>slots<dd><p>How many are kept.<p>The default is three.</dl><p>Restart it.</main>`)
	doc := mustRead(t, in, Options{})
	for query, want := range map[string]string{
		"port 82": "South > Step 2", "port 81": "North > Step 2", "default three": "a > b > slots", "restart": "a > b",
	} {
		if got := doc.Find(query, 0); strings.Count(got, "[startIndex") != 1 || !strings.Contains(got, `under "`+want+`"`) {
			t.Errorf("Find(%q) = %q, want one passage under %q", query, got, want)
		}
	}
	for section, want := range map[string]string{"South > Step 2": "port 82", "Guide > north > step 2": "port 81", "a > b": "Restart"} {
		if got := mustRead(t, in, Options{Section: section}); !strings.Contains(got.Content, want) || got.Notes != nil {
			t.Errorf("section %q = %q with the notes %q, want %q", section, got.Content, got.Notes, want)
		}
	}
}

// Raw is judged by the same signs as any other format.
func TestRawHasSigns(t *testing.T) {
	in := input("text/html", "<title>T</title><div hidden>"+strings.Repeat("Terms of use. ", 500)+"</div><input type=password>")
	if got := mustRead(t, in, Options{Format: Raw}).Signs; got.Form != signs.PasswordForm || !got.Thin {
		t.Errorf("got %+v, want a thin page with a password form", got)
	}
}
