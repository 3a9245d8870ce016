package content

import (
	"strings"
	"testing"

	"pacfetch/internal/page/dom"
	"pacfetch/internal/page/markdown"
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
		return `<div class=post><div class=who><a href=/u/1>KEEPname` + n + `</a><div>DROP rank</div></div><div class=text>` + text + `</div><div class=signature>DROP motto</div></div>`
	}
	for name, page := range map[string]string{
		"landmarks": `<header>DROP</header><nav>DROP</nav><div class=cookie-banner>` + prose("DROP", 1) + `</div><main><h1>KEEP1</h1>` +
			prose("KEEP2", 3) + `<div class=shareButtons>DROP</div></main><aside>DROP</aside><footer>DROP</footer>`,
		"no markup": menu + `<div><h1>KEEP1</h1><div>` + prose("KEEP2", 5) + `</div></div>` + menu,
		"Chinese": `<div><a href=/>DROP首页</a><a href=/>新闻</a><a href=/>体育</a></div><div><p>KEEP1 ` +
			strings.Repeat("这是一段足够长的正文，用来说明事情的经过。", 4) + `</p><p>KEEP2 完。</p></div><div><a href=/>DROP关于我们</a></div>`,
		"hashed names":    `<div>` + prose("KEEP1", 9) + `<div class="el-a5551ad">KEEP2</div><div class="css-ad1f">KEEP3</div><div class=ad2>DROP</div></div>`,
		"forms":           `<div>` + prose("KEEP1", 9) + `<form><p>KEEP2</p></form><form><label>DROP</label></form></div>`,
		"consent":         `<div>` + prose("KEEP1", 9) + `<div>We use cookies to DROP improve your visit to these pages. <a href=#>OK</a></div></div>`,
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
			`</ul></div><div><p>DROP 版权所有：某某市人民政府办公室，地址：某某市某某区某某路一号，建议使用新版浏览器。</p></div>`,
		"see also":                `<div>` + prose("KEEP1", 9) + `<div class=mw-heading><h2>KEEP2</h2></div><div class=columns>` + strings.Repeat(`<a href=1>KEEP3</a> `, 3) + `</div></div>`,
		"heading of nothing":      `<div>` + prose("KEEP1", 9) + `<h2>DROP</h2><div class=newsletter>` + prose("DROP", 1) + `</div><h2>KEEP2</h2><h3>KEEP3</h3><p>KEEP4</div>`,
		"button in a heading":     `<div><h1>KEEP1 <button>DROP</button></h1>` + prose("KEEP2", 3) + `<h2><button>KEEP3</button></h2>KEEP4</div>`,
		"price in a form":         `<main><h1>KEEP1</h1><form><p>KEEP2 $9</p><button>DROP</button></form>` + prose("KEEP3", 3) + `</main>`,
		"date under the headline": `<div><h1>KEEP1</h1><div>KEEP2 2020-01-02</div>` + menu + `<div class=article-body>` + prose("KEEP3", 9) + `</div></div>`,
		"cards": `<main><h1>KEEP1</h1>` + strings.Repeat(`<div><a href=/j>KEEP2 Harbour pilot, nights</a><ul class=job-tags><li>KEEP3 $90k</ul>`+
			`<div class=card__footer>KEEP4</div><div><a href=/j>DROP more</a></div></div>`, 2) + `</main>`,
		"table in a drawer": `<main>` + prose("KEEP1", 9) + `<div class=drawer><table><tr><th>KEEP2<th>b<tr><td>1<td>2</table></div></main>`,
		"inner banner":      `<main><div role=banner>KEEP1</div>` + prose("KEEP2", 9) + `</main>`,
		"false menu":        `<div><div role=navigation>` + prose("KEEP1", 7) + `</div>` + prose("KEEP2", 7) + `</div>`,
		"signed answers": `<body itemtype=QAPage><div>` + strings.Repeat(`<div class=answer><div class=text>`+prose("KEEP1", 2)+
			`</div><div class=post-signature><div>KEEP2 Jun 3, 2019</div><div itemprop=author><a href=/users/1>KEEP3</a></div></div></div>`, 2) + `</div>`,
		"forum": `<body itemtype="https://schema.org/DiscussionForumPosting">` + menu + `<div>` +
			post("1", prose("KEEP1", 20)) + post("2", prose("KEEP2", 1)) + post("3", "KEEP3 +1") + `</div>`,
	} {
		root, err := dom.Parse(t.Context(), []byte(page))
		if err != nil {
			t.Fatal(err)
		}
		got := markdown.Plain(Main(root, Hints{})...)
		if strings.Contains(got, "DROP") || strings.Count(got, "KEEP") != strings.Count(page, "KEEP") {
			t.Errorf("%s: got %q", name, marks(got))
		}
	}
}

func marks(text string) []string {
	var found []string
	for word := range strings.FieldsSeq(text) {
		if dom.ContainsAny(word, "KEEP", "DROP") {
			found = append(found, word)
		}
	}
	return found
}
