package page

import (
	"strings"
	"testing"
)

func TestReadsAsBrowsersShow(t *testing.T) {
	const (
		prose = "The ferries keep to the tide table, which the harbour office posts each morning, whatever the weather may be."
		lines = "```\na = 1\nb = 2\n```"
	)
	for _, tt := range []struct{ in, want string }{
		{`<pre class="code-snippet__js"><code>a = 1</code><code>b = 2</code></pre>`, lines},
		{`<pre><code>a</code><code></code><code>b</code></pre>`, "```\na\n\nb\n```"},
		{`<pre>f <code>a</code><code class=p>()</code></pre>`, "```\nf a()\n```"},
		{`<pre><span style="display:block">a = 1</span><span style="display: block">b = 2</span></pre>`, lines},
		{`<style>.ln-row{display:block}</style><pre><span class="ln-row">a = 1</span><span class="ln-row">b = 2</span></pre>`, lines},
		{`<style>pre code>span{display:block}.menu .k{display:block}</style><pre><code><span>a = 1</span>` + "\n" + `<span><i class=k>b</i> = 2</span></code></pre>`, lines},
		{`<style>.menu .k{display:block}</style><pre><span class=k>if</span> a</pre>`, "```\nif a\n```"},
		{`<pre><div class="header"><span>bash</span><span class="copy">Copy</span></div><code>ls</code></pre>`, "```bash\nls\n```"},
		{`<pre><div class=language-id>ts</div><div class=box><code><div class=line>f()</div></code><a class=play href=/p>Try</a></div></pre>`, "```ts\nf()\n```"},
		{`<pre><div class=title>main.go</div><code>f()</code><div class=output>42</div></pre>`, "main.go\n\n```\nf()\n42\n```"},
		{`<pre><code>ls<span class="copy-btn">Copy</span></code></pre>`, "```\nls\n```"},
		{`<pre><span class=prompt>$ </span><code><span class=copy>copy a b</span></code></pre>`, "```\n$ copy a b\n```"},
		{`<div class=box><div class=bar><span>Python</span><button>Copy</button></div><div><pre>f()</pre></div></div>`, "Python\n\n```python\nf()\n```"},
		{`<code-box language=rust><div><section><div><div><pre>f()</pre></div></div></section></div></code-box>`, "```rust\nf()\n```"},
		{`<div class=site-code-jsx><pre>f()</pre></div><div class=markdown><pre>g()</pre></div>`, "```jsx\nf()\n```\n\n```\ng()\n```"},
		{`<pre class="programlisting sql">f()</pre>`, "```sql\nf()\n```"},

		{`So <span data-formula="x^2"><svg></svg></span> grows.`, "So $x^2$ grows."},
		{`<span class="ztext-math" data-tex="a_1*b_1">a_1*b_1</span>`, "$a_1*b_1$"},
		{`<img eeimg="1" src="/equation?tex=x%5E2" alt="x^2">`, "$x^2$"},
		{`<span class="math notranslate">\(a_1*b_1\)</span>`, "$a_1*b_1$"},
		{`So <span class="katex"><span class="katex-html" aria-hidden="true">x+1</span></span> grows.`, "So x+1 grows."},
		{`<span class=katex><span class=katex-mathml><math alttext=x></math></span><span class=katex-html aria-hidden=true>x</span></span>`, "$x$"},
		{`<span class=katex><span class=katex-html aria-hidden=true><span class=mfrac><span class="vlist-t vlist-t2"><span class=vlist-r><span class=vlist>` +
			`<span>b+1</span><span></span><span>a<span class=msupsub><span class=vlist-t><span class=vlist-r><span class=vlist><span>2</span>` + strings.Repeat("</span>", 11), "(a^2)/(b+1)"},

		{`<p><img alt="Map" data-srcset="/m-400.jpg 400w, /m-800.jpg 800w"></p>`, "![Map](https://site.test/m-400.jpg)"},
		{`<picture><source srcset="/m.webp, /m2.webp 2x"><img alt=Map></picture>`, "![Map](https://site.test/m.webp)"},
		{`<span style="text-decoration:line-through">$50</span> $35`, "~~$50~~ $35"},
		{`<style>.was{text-decoration:line-through}</style><span class="was">$50</span> $35`, "~~$50~~ $35"},
		{`<style>.sale .price{text-decoration-line:line-through}.sale .now{text-decoration:none}</style><p class=sale><b class=price>$50</b> <i class="price now">$35</i><p class=price>$9`, "**~~$50~~** *$35*\n\n$9"},
		{`<a class="__cf_email__" href="/cdn-cgi/l/email-protection" data-cfemail="107150723e64756364">[email&#160;protected]</a>`, "a@b.test"},
		{`<pre>ssh <a data-cfemail="107150723e64756364">[email&#160;protected]</a></pre>`, "```\nssh a@b.test\n```"},
		{`<a href="/cdn-cgi/l/email-protection#107150723e64756364">Write</a>`, "[Write](mailto:a@b.test)"},
	} {
		got := mustRead(t, input("text/html", "<article><p>"+prose+"</p><div>"+tt.in+"</div><p>"+prose+" Again.</p></article>"), Options{}).Content
		if got = strings.TrimSuffix(strings.TrimPrefix(got, prose+"\n\n"), "\n\n"+prose+" Again."); got != tt.want {
			t.Errorf("%s\n got %q\nwant %q", tt.in, got, tt.want)
		}
	}
}

func TestXHTML(t *testing.T) {
	for _, head := range []string{"<title/>", `<script src="a.js"/>`, `<style /><link href="a"/>`} {
		body := `<html xmlns="http://www.w3.org/1999/xhtml"><head>` + head + `</head><body><p><b/>Hello<br/><![CDATA[1 < 2]]></p></body></html>`
		if doc := mustRead(t, input("application/xhtml+xml", body), Options{}); doc.Content != "Hello\n1 < 2" || doc.Needs != "" {
			t.Errorf("with %s: %q, needs %q", head, doc.Content, doc.Needs)
		}
	}
}

func TestNoLinks(t *testing.T) {
	const body = `<p>See <a href=/a>the <b>[1]</b></a>, <a href=https://o.test/>https://o.test/</a> <img alt="A map" src=m.png><img src=n.png><table><tr><th>a<th>b<tr><td><a href=/c>c</a><td>d</table>`
	const want = "See the **[1]**, https://o.test/ ![A map]\n\n| a | b |\n| --- | --- |\n| c | d |"
	if got := mustRead(t, input("text/html", body), Options{NoLinks: true}).Content; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
