package content

import (
	"strings"
	"testing"

	"pacfetch/internal/page/dom"
	"pacfetch/internal/page/markdown"
	"pacfetch/internal/text"
)

// prose returns paragraphs of which the first opens with word.
func prose(word string, paragraphs int) string {
	return "<p>" + word + " " + strings.Repeat("This sentence is long enough, and has commas enough, to pass for the prose of a real page that someone wrote.</p><p>", paragraphs) + "</p>"
}

// In each page every word that opens with KEEP must stay, and none with DROP.
func TestMainContent(t *testing.T) {
	const menu = `<div><a href=/1>DROP home</a> <a href=/2>News</a> <a href=/3>About</a></div>`
	card := `<div><img src=a><h3><a href=/x>DROP another story entirely</a></h3><p>Its summary.</p></div>`
	post := func(n, text string) string {
		return `<div class=post><div class=user><a href=/u/` + n + `>KEEPname` + n + `</a><div>DROP 120 posts</div></div><time>KEEP 2020-01-02</time><div><a href=/q/` + n + `>DROP quote</a></div><div class=text>` + text + `</div><div class=signature>DROP motto</div></div>`
	}
	for name, page := range map[string]string{
		"landmarks": `<header>DROP</header><nav>DROP</nav><div class=cookie-banner>` + prose("DROP", 1) + `</div><main><h1>KEEP1</h1>` +
			prose("KEEP2", 3) + `<div class=shareButtons>DROP</div></main><aside>DROP</aside><footer>DROP</footer>`,
		"no markup": menu + `<div><h1>KEEP1</h1><div>` + prose("KEEP2", 5) + `</div></div>` + menu,
		"Chinese": `<div><a href=/>DROP首页</a><a href=/>新闻</a><a href=/>体育</a></div><div><p>KEEP1 ` +
			strings.Repeat("这是一段足够长的正文，用来说明事情的经过。", 4) + `</p><p>KEEP2 完。</p></div><div><a href=/>DROP关于我们</a></div>`,
		"hashed names":    `<div>` + prose("KEEP1", 9) + `<div class="el-a5551ad">KEEP2</div><div class="css-ad1f">KEEP3</div><div class=ad2>DROP</div></div>`,
		"forms":           `<div>` + prose("KEEP1", 9) + `<form><p>KEEP2</p></form><form><label>DROP</label></form></div>`,
		"consent":         `<div>` + prose("KEEP1", 9) + `<div class=consent>We use cookies to DROP improve your visit. <button>OK</button></div></div>`,
		"tiny":            `<h1>KEEP1</h1><p>KEEP2</p>`,
		"only furniture":  `<nav><a href=/>KEEP1</a></nav>`,
		"wrapper's class": `<div class="layout-sidebar">` + prose("KEEP1", 4) + `<div class=sidebar>DROP</div></div>`,
		"topics as names": `<main>` + prose("KEEP1", 9) + `<section id=cookies><h2>Cookies</h2>KEEP2</section><div class=signature>KEEP3</div>` +
			`<pre><span class=comment>KEEP4</span></pre><aside class=note>KEEP5</aside></main>`,
		"infobox":                  `<div><h1>KEEP1</h1><table class=infobox><tr><th>KEEP2<td><a href=/>KEEP3</a></table><div>` + prose("KEEP4", 30) + `</div></div>`,
		"sections":                 `<div><h1>KEEP1</h1><div>` + prose("KEEP2", 30) + `</div><div><h2>KEEP3</h2><pre>KEEP4</pre></div></div>`,
		"article with short parts": `<article><h1>KEEP1</h1><div class=content>` + prose("KEEP2", 20) + `</div><table><tr><th>KEEP3<th>b<tr><td>1<td>2</table></article>`,
		"comments":                 `<article>` + prose("KEEP1", 12) + `</article><div id=comments>` + prose("DROP", 3) + `</div>`,
		"comments are the page":    `<div><h1>KEEP1</h1><div class=comment>` + prose("KEEP2", 2) + `</div><div class=comment>KEEP3</div></div>`,
		"teasers":                  `<main><h1>KEEP1</h1>` + prose("KEEP2", 9) + `<div>` + card + card + card + `</div></main>`,
		"index":                    `<main><h1>KEEP1</h1><ul><li><a href=1>KEEP2</a><li><a href=2>KEEP3</a><li><a href=3>KEEP4</a></ul></main>`,
		"index with preface":       `<h1>KEEP1</h1><div>` + prose("KEEP2", 1) + `</div><ul>` + strings.Repeat(`<li><a href=1>KEEP3 chapter</a>`, 30) + `</ul>`,
		"answers": menu + `<div><h1>KEEP1</h1><div class=question>` + prose("KEEP2", 25) + `</div><div id=answers><div class=answer>` +
			prose("KEEP3", 1) + `</div><div class=answer><p>KEEP4 No.</p></div></div></div>`,
		"undeclared thread":   menu + `<div><article class=post><h1>KEEP1</h1>` + prose("KEEP2", 25) + `</article><article class=post>KEEP3 Yes.</article><article class=post>KEEP4</article></div>`,
		"answers as comments": `<main><h1>KEEP1</h1><div class=question>` + prose("KEEP2", 12) + `</div><div class="answer comment">` + prose("KEEP3", 1) + `</div></main>`,
		"table of contents":   `<div><h1>KEEP1</h1>` + prose("KEEP2", 1) + `</div><div class=toc><dl>` + strings.Repeat(`<dt><a href=1>KEEP3 A chapter of the book</a>`, 60) + `</dl></div>`,
		"short contents":      `<div><h1>KEEP1</h1><div class=toc><a href=1>KEEP2</a></div></div>` + strings.Repeat(`<nav>DROP menu</nav>`, 3),
		"next section": `<div><div><h1>KEEP1</h1>` + prose("KEEP2", 12) + `</div><div class=directive-section><h2>KEEP3</h2>` + prose("KEEP4", 1) +
			strings.Repeat(`<div>Context: server config</div>`, 30) + `</div></div>`,
		"dated index": `<div><ul>` + strings.Repeat(`<li><a href=1>KEEP1 关于开展项目申报工作的通知</a> <span>2020-01-02</span>`, 6) +
			`</ul></div><div><p>版权所有：某某市人民政府办公室，地址：某某市某某区某某路一号，建议使用新版浏览器。</p></div>`,
		"see also":                `<div>` + prose("KEEP1", 9) + `<div class=mw-heading><h2>KEEP2</h2></div><div class=columns>` + strings.Repeat(`<a href=1>KEEP3</a> `, 3) + `</div></div>`,
		"button in a heading":     `<div><h1>KEEP1 <button>DROP</button></h1>` + prose("KEEP2", 3) + `<h2><button>KEEP3</button></h2>KEEP4</div>`,
		"price in a form":         `<main><h1>KEEP1</h1><form><p>KEEP2 $9</p><button>DROP</button></form>` + prose("KEEP3", 3) + `</main>`,
		"date under the headline": `<div><h1>KEEP1</h1><div>KEEP2 2020-01-02</div><div class=article-body>` + prose("KEEP3", 9) + `</div></div>`,
		"cards": `<main><h1>KEEP1</h1>` + strings.Repeat(`<div><a href=/j>KEEP2 Harbour pilot, nights</a><ul class=job-tags><li>KEEP3 $90k</ul>`+
			`<div class=card__footer>KEEP4</div></div>`, 2) + `</main>`,
		"facts beside an article": `<main><h1>KEEP1</h1><dl><dt>KEEP2 Pay<dd>31,000</dl><article>` + prose("KEEP3", 30) +
			`</article><aside><h2>KEEP4</h2><a href=/l>KEEP5 label</a></aside></main>`,
		"names prove nothing": `<main><h1>KEEP1</h1><form><ul class=pager><li><a href=1>KEEP2</a></ul></form><div id=tags><a href=2>KEEP3</a></div>` +
			`<table class=page-Login><tr><td>10:00<td><a href=3>KEEP4 A page with a long name</a></table></main><footer>` + prose("DROP", 9) + `</footer>`,
		"footnotes":                    `<article><h1>KEEP1</h1>` + prose("KEEP2", 9) + `</article><div><nav>DROP</nav><ol class=footnotes><li>KEEP3</ol></div>`,
		"equal answers":                `<main><h2>North</h2><div>` + prose("KEEP1", 2) + `</div><h2>South</h2><div>` + prose("KEEP1", 2) + `</div></main>`,
		"a line that is only indented": `<main><div class=diff><div class=del>` + prose("KEEP1", 2) + `</div><div class=add>` + prose("KEEP1", 2) + `</div></div></main>`,
		"attachments":                  `<div><h1>KEEP1</h1>` + prose("KEEP2", 9) + `<div class=files>` + strings.Repeat(`<a href=/f>KEEP3 an annex to the notice.pdf</a><br>`, 6) + `</div></div>`,
		"a header above the main area": `<header><h1>KEEP1</h1><p>KEEP2 Closes in May.</header><main>` + prose("KEEP3", 9) + `</main>`,
		"a ticket": menu + `<div><h2>KEEP1 #42</h2><div><h1>KEEP2</h1>` + prose("KEEP3", 9) + `</div><div>` +
			strings.Repeat(`<div class=comment><h4>KEEP4 Bob, 2 days ago</h4><p>KEEP5 Seen.</p><footer>KEEP6 edited</footer></div>`, 2) + `</div></div>`,
		"buttons in a sentence": `<main><p>Press <button>KEEP1</button>.<table><tr><td>State<td><button>KEEP2</button></table><div><button>DROP</button></div></main>`,
		"table in a drawer":     `<main>` + prose("KEEP1", 9) + `<div class=drawer><table><tr><th>KEEP2<th>b<tr><td>1<td>2</table></div></main>`,
		"inner banner":          `<main><div role=banner>KEEP1</div>` + prose("KEEP2", 9) + `</main>`,
		"false menu":            `<div><div role=navigation>` + prose("KEEP1", 7) + `</div>` + prose("KEEP2", 7) + `</div>`,
		"signed answers": `<body itemtype=QAPage><div>` + strings.Repeat(`<div class=answer><div class=text>`+prose("KEEP1", 2)+
			`</div><div class=post-signature><div>KEEP2 Jun 3, 2019</div><div itemprop=author><a href=/users/1>KEEP3</a></div></div></div>`, 2) + `</div>`,
		"dated comments in an article": `<article>` + prose("KEEP1", 12) + `<section id=comments><h2>DROP</h2><div><time>DROP May 3</time>` + prose("DROP", 2) + `</div></section></article>`,
		"series of comments":           `<article>` + prose("KEEP1", 12) + `<div id=comments>` + strings.Repeat(`<div class=comment><p>DROP 写得很好，谢谢分享。</p></div>`, 3) + `</div></article>`,
		"more replies than text": `<div><div><h1>KEEP1</h1>` + prose("KEEP2", 12) + `</div><div id=comments>` +
			strings.Repeat(`<div class=comment><time>KEEP3 2020-01-02</time><div class=text>`+prose("KEEP4", 6)+`</div></div>`, 3) + `</div></div>`,
		"named thread":            `<body class=discussion><div><div><h1>KEEP1</h1>` + prose("KEEP2", 12) + `</div><div class=comments><time>KEEP3 2020-01-02</time>` + prose("KEEP4", 4) + `</div></div>`,
		"signature of a function": `<body class=thread><div><h1>KEEP1</h1><div class=signature>KEEP2 spawn(f)</div>` + prose("KEEP3", 4) + `<time>KEEP4 2020-01-02</time></div>`,
		"furniture in an article": `<article><h1>KEEP1</h1><h2>KEEP2<span class=mw-editsection>[<a href=e>DROP</a>]</span></h2>` + prose("KEEP3", 9) +
			`<ul class=share><li><a href=x>DROP</a><li><a href=y>DROP微博</a></ul><div class=newsletter><h3>DROP</h3><p>Get our news.<form><button>Go</button></form></div>` +
			`<div class=related>` + card + `</div><section id=cookies><h2>KEEP4</h2><p>KEEP5 <div class=ad>DROP</div></section></article>`,
		"forum": `<body itemtype="https://schema.org/DiscussionForumPosting">` + menu + `<div>` +
			post("1", prose("KEEP1", 20)) + post("2", prose("KEEP2", 1)) + post("3", "KEEP3 +1") + `</div>`,
	} {
		got := read(t, page)
		if strings.Contains(got, "DROP") || strings.Count(got, "KEEP") != strings.Count(page, "KEEP") {
			t.Errorf("%s: got %q", name, marks(got))
		}
	}
}

func TestSecondCopiesGo(t *testing.T) {
	const words = "The export is still slow on our side, and took two hours today."
	for _, page := range []string{
		`<div class=shown><p>KEEP ` + words + `</p></div><div class=source>KEEP ` + words + `</div>`,
		`<div class=wide>` + prose("KEEP", 2) + `</div><div class=narrow>` + prose("KEEP", 2) + `</div>`,
	} {
		if got := read(t, "<main><h1>Title</h1>"+page+"</main>"); strings.Count(got, "KEEP") != 1 {
			t.Errorf("%.40s gives %q, want it once", page, marks(got))
		}
	}
}

// No name or phrase takes running text out of the content, however that is marked.
func TestNamesAndPhrasesAlone(t *testing.T) {
	passages := []string{
		`<ol><li>Open the app</li><li>PHRASE</li><li>Done</li></ol>`,
		`<ol><li>Open the app</li><li><a href=/x>PHRASE</a></li></ol>`,
		`<ul NAME><li>PHRASE</li><li>模糊</li></ul>`,
		`<ul><li NAME>PHRASE</li><li><b NAME>PHRASE</b></li></ul>`,
		`<p NAME>PHRASE</p>`,
		`<p>Press <em><span NAME>PHRASE</span></em> or <a NAME href=/x>PHRASE</a>.</p>`,
		`<h2 NAME>PHRASE</h2><p>PHRASE</p>`,
		`<div NAME>PHRASE is off by default.</div>`,
		`<div NAME>PHRASE默认关闭。</div>`,
		`<div>PHRASE, as the <a href=/x>law</a> allows, for thirteen months at most.</div>`,
		`<section NAME><h2>PHRASE</h2><p>Ask first. PHRASE</p><button>Try it</button></section>`,
		`<section NAME><h2>PHRASE</h2><p>以井号开头。PHRASE</p><div>更新于 <time>2024-01-02</time></div></section>`,
		`<div NAME><div NAME><p NAME>PHRASE</p></div></div>`,
		`<div NAME><pre>PHRASE</pre><button>Copy</button></div>`,
		`<dl NAME><dt>PHRASE<dd>Added in 2021</dl>`,
		`<table NAME><tr><td>PHRASE<td NAME>5</table>`,
		`<aside NAME><p>PHRASE</p></aside>`,
	}
	names := []string{"id=gdpr-consent", "id=comments", "class=comments", "class=reviews", "class=share", "id=login", "class=sidebar", "class=signature"}
	phrases := []string{"Sign in", "Share", "Related articles", "We use cookies", "All rights reserved", "登录", "分享", "相关阅读"}
	english := prose("", 8)
	chinese := strings.Repeat("<p>"+strings.Repeat("这是一段足够长的正文，用来说明事情的经过。", 3)+"</p>", 5)
	for _, layout := range []string{
		`<nav><a href=/>Home</a></nav><article><h1>Guide</h1>` + english + `HERE` + english + `</article>`,
		`<main>HERE<h1>指南</h1>` + chinese + `</main>`,
		`<div><a href=/>首页</a></div><div><h1>指南</h1>` + chinese + `HERE</div>`,
		`<h1>Guide</h1><p>Short.</p>HERE`,
	} {
		for _, passage := range passages {
			for i, name := range names {
				phrase := phrases[i]
				markup := strings.NewReplacer("NAME", name, "PHRASE", phrase).Replace(passage)
				got := read(t, strings.Replace(layout, "HERE", markup, 1))
				if n, want := strings.Count(got, phrase), strings.Count(passage, "PHRASE"); n != want {
					t.Errorf("%s in %.30s: %q is there %d times, want %d", markup, layout, phrase, n, want)
				}
			}
		}
	}
}

// A manual's chapter is read the same under any id, whether it is short or most of the page.
func TestChapterNames(t *testing.T) {
	for _, paragraphs := range []int{1, 5, 40} {
		page := func(id string) string {
			return `<div><section id=intro><h1>Syntax</h1>` + prose("", 12) + `</section><section id=` + id + `><h2>Notes in code</h2>` +
				prose("KEEP", paragraphs) + `</section></div><footer>DROP</footer>`
		}
		want := read(t, page("notes"))
		for _, id := range []string{"comments", "gdpr-consent", "related-work", "navigation"} {
			if got := read(t, page(id)); got != want || !strings.Contains(got, "KEEP") {
				t.Errorf("id=%s with %d paragraphs: got %d bytes with %q, want %d with KEEP", id, paragraphs, len(got), marks(got), len(want))
			}
		}
	}
}

func read(t *testing.T, page string) string {
	t.Helper()
	root, err := dom.Parse(t.Context(), []byte(page))
	if err != nil {
		t.Fatal(err)
	}
	Divide(root, Hints{})
	return markdown.Style{Plain: true}.Render(root).Content
}

func marks(s string) []string {
	var found []string
	for word := range strings.FieldsSeq(s) {
		if text.ContainsAny(word, "KEEP", "DROP") {
			found = append(found, word)
		}
	}
	return found
}
