package markdown

import (
	"net/url"
	"testing"

	"pacfetch/internal/page/dom"
)

func TestRender(t *testing.T) {
	base := &url.URL{Scheme: "https", Host: "s.test", Path: "/d/"}
	for _, tt := range []struct{ in, want string }{
		{"<h2> A <b>b</b><br>c<a href=#a>¶</a></h2><p>x\n y<br>z<br><br>w", "## A b c\n\nx y\nz\n\nw"},
		{"<h2></h2><p><b> </b></p><ul><li></ul>x", "x"},
		{"a<b> b </b><i>c</i> <b>d</b><b>e</b> <del>f</del>", "a **b** *c* **de** ~~f~~"},
		{"f(<em><span>*</span><span>args</span></em>)", `f(*\*args*)`},
		{"<b><p>a<p>b</b>", "**a**\n\n**b**"},
		{"snake_case 2 * 3 a*b &lt;div> a[0] _x_<p># no<p>- no", "snake_case 2 * 3 a\\*b \\<div> a[0] \\_x_\n\n\\# no\n\n\\- no"},
		{"10<sup>6</sup> <math alttext='x^2'><mi>x</mi></math>", "10^6 $x^2$"},
		{"<math><mfrac><mi>a</mi><mrow><mi>b</mi><mo>+</mo><mn>1</mn></mrow></mfrac> <msup><mi>x</mi><mn>12</mn></msup></math>", `$\frac{a}{b+1}x^{12}$`},
		{"<label>Linux</label><label>Windows</label> <s class=a>$2</s><span class=b>$1</span>", "Linux Windows ~~$2~~ $1"},
		{"<dl><dt>Takes<dd>a<dd>b</dl>", "- Takes: a; b"},
		{"<ul><li class=block><h4>f</h4><p>a</ul>", "#### f\n\na"},
		{"<pre><code class=cjs>a;</code><code class=mjs>b;</code></pre>", "```\na;\nb;\n```"},
		{"<span class=a>Size</span><span class=b>Large</span>", "Size Large"},

		{`<a href="../x y">a]</a> <a href="#f">b</a> <a href="javascript:f()">c</a>`, `[a\]](https://s.test/x%20y) b c`},
		{`<a href="https://o.test/">https://o.test/</a> Hi!<a href="a)">x</a>`, "<https://o.test/> Hi! [x](https://s.test/d/a%29)"},
		{`<a href="/%E4%B8%AD?q=%E4%B8%AD">a</a> <a href="/%E4%B8%AD%2F">b</a>`, "[a](https://s.test/中?q=%E4%B8%AD) [b](https://s.test/%E4%B8%AD%2F)"},
		{`<a href=p><div>New</div><h3>Title</h3><p>Text</p></a>`, "New\n\n### [Title](https://s.test/d/p)\n\nText"},
		{`<img alt=A src=a.png><img alt=B src="data:image/png;base64,AA"><img alt=C src=c width=16>`, "![A](https://s.test/d/a.png)"},
		{`<img alt=A src="data:," data-src=a.png>`, "![A](https://s.test/d/a.png)"},
		{`<a href=big.JPG><img alt=A src=a.png></a>`, "![A](https://s.test/d/a.png)"},
		{`<a href=p><img alt=A src=a.png></a><p><a href=p>A</a>`, "[A](https://s.test/d/p)"},
		{`<a href=big><img alt=A src=a.png></a>`, "[![A](https://s.test/d/a.png)](https://s.test/d/big)"},

		{"<ul><li>a<ul><li><p>b</ul><li><p>c<p>d</ul>", "- a\n  - b\n- c\n\n  d"},
		{"<ol start=9><li>a<li>b<pre>x\n\ny</pre></ol>z", "9. a\n10. b\n\n    ```\n    x\n\n    y\n    ```\n\nz"},
		{"<ul><li><input type=checkbox checked>done</ul>", "- [x] done"},
		{"<blockquote><p>a<blockquote>b</blockquote><p>c</blockquote>", "> a\n>\n> > b\n>\n> c"},
		{"<dl><dt>Born:<dd>1815<dt>f()<dd><p>a<p>b</dl>", "- Born: 1815\n\nf()\n\na\n\nb"},

		{"<code>a`b</code> <code>*</code>", "``a`b`` `*`"},
		{"<pre><code class='hljs language-go'>if a &lt; b {\n\t<b>f</b>()\n}\n</code></pre>", "```go\nif a < b {\n\tf()\n}\n```"},
		{"<div class='highlight-python'><div class=highlight><pre><span class=linenos>1</span>x<button>Copy</button></pre>", "```python\nx\n```"},
		{"<pre data-lang=js><div>a</div><div>  b</div></pre>", "```js\na\n  b\n```"},
		{"<pre>```\nx\n```</pre>", "````\n```\nx\n```\n````"},
		{"<table><tr><td class=gutter><pre>1</pre><td><pre class=lang-c>x;</pre></table>", "```c\nx;\n```"},

		{"<table><caption>T</caption><tr><th>A<th>B<tr><td>a|b<td><p>c<p><code>d|</code></table>", "T\n\n| A | B |\n| --- | --- |\n| a\\|b | c `d\\|` |"},
		{"<table><tr><th>A<th>B<th>C<tr><td rowspan=2>a<td colspan=2>b<tr><td>c<td>d</table>", "| A | B | C |\n| --- | --- | --- |\n| a | b | b |\n| a | c | d |"},
		{"<table class=infobox><tr><th colspan=2>Ada<tr><th>Born<td>1815<br>London<tr><td>Work<td><ul><li>a<li>b</ul></table>", "Ada\n\n- Born: 1815; London\n- Work: a; b"},
		{"<table><tr><th>Key<td>value</table>", "- Key: value"},
		{"<table><tr><th><a href=k>Key:</a><td><code>a|b</code></table>", "- [Key](https://s.test/d/k): `a|b`"},
		{"<table><tr><th rowspan=2>A<th colspan=2>B<tr><th>x<th>y<tr><td>1<td>2<td>3</table>", "| A | B x | B y |\n| --- | --- | --- |\n| 1 | 2 | 3 |"},
		{"<table><tr><th colspan=2>a.c<tr><td class=linenos><pre>1</pre><td><pre>x;</pre></table>", "a.c\n\n```\nx;\n```"},
		{"<div class=note><table><tr><td rowspan=2><th>Note<tr><td>Mind.</table></div>", "Note\n\nMind."},
		{"<aside class=portable-infobox><div><h3>Age</h3><div>9</div></div></aside>", "- Age: 9"},
		{"<table><tr><td><h1>Title</h1><td><p>text</table>", "# Title\n\ntext"},
	} {
		root, err := dom.Parse(t.Context(), []byte(tt.in))
		if err != nil {
			t.Fatal(err)
		}
		if got := (Style{Base: base}).Render(root).Content; got != tt.want {
			t.Errorf("Render(%q)\n got %q\nwant %q", tt.in, got, tt.want)
		}
	}
}
