package markdown

import (
	"strings"
	"testing"

	"pacfetch/internal/page/dom"
)

func render(t *testing.T, markup string) string {
	t.Helper()
	root, err := dom.Parse(t.Context(), []byte(markup))
	if err != nil {
		t.Fatal(err)
	}
	dom.NewStripper(root).Strip(root)
	return Style{}.Render(root).Content
}

// Each way to show one change gives the same diff. Its unchanged line starts with a dash.
func TestDiffs(t *testing.T) {
	const want = "```diff\n - keep\n-  old: 1\n+  new: 2\n```"
	for name, markup := range map[string]string{
		"a cell": `<table><tr><td><td><code>- keep</code><tr><td>-<td><code>  old: 1</code><tr><td>+<td><code>  new: 2</code></table>`,
		"an attribute": `<table><tr><td data-sign=" "><td class=code>- keep<tr><td data-sign="−"><td class=code>  old: 1` +
			`<tr><td data-sign="+"><td class=code>  new: 2</table>`,
		"ins and del":   "<pre>- keep\n<del>  old: 1</del>\n<ins>  new: 2</ins></pre>",
		"within a line": "<pre>- keep\n  <del>old: 1</del><ins>new: 2</ins></pre>",
		"a class":       `<pre><span class=line>- keep</span><span class="line removed">  old: 1</span><span class="line added">  new: 2</span></pre>`,
		"a colour":      `<table><tr><td><tt>- keep</tt><tr class=bg-red-100><td><tt>  old: 1</tt><tr class=bg-green-100><td><tt>  new: 2</tt></table>`,
		"a background":  `<table class=diff><tr><td>- keep<tr style="background:#fdd"><td>  old: 1<tr style="background-color: #E6FFED"><td>  new: 2</table>`,
		"spans":         "<pre>- keep\n<span class=diff-out>  old: 1\n</span><span class=diff-in>  new: 2</span></pre>",
		"nested rows": `<div class=diff><div><div><div>1</div><div>1</div><div>- keep</div></div></div><div><div><div>2</div><div></div><div>  old: 1</div></div></div>` +
			`<div><div><div></div><div>2</div><div>  new: 2</div></div></div></div>`,
		"whole columns": "<table class=diff><tr><td><pre>1\n2\n</pre><td><pre>1\n\n2</pre><td><pre>- keep\n<del>  old: 1\n</del><ins>  new: 2</ins></pre></table>",
		"rows of divs":  `<div class=diff><div class=ctx>- keep</div><div class=del>  old: 1</div><div class=add>  new: 2</div></div>`,
		"its own signs": `<div class=diff><div class=ctx> - keep</div><div class=del>-  old: 1</div><div class=add>+  new: 2</div></div>`,
		"a missing number": "<table><tr><th>1<th>1<td class=line-code>\n <div>- keep</div>\n<tr><th>2<th><td class=line-code>\n <div>  old: 1</div>\n" +
			"<tr><th><th>2<td class=line-code>\n <div>  new: 2</div>\n</table>",
		"side by side": `<table class=diff><tr><td>1<td>- keep<td>1<td>- keep<tr><td>2<td>  old: 1<td>2<td>  new: 2</table>`,
		"side by side, with gaps": `<table class=diff><tr><td><td>- keep<td><td>- keep<tr><td>-<td>  old: 1<td colspan=2>` +
			`<tr><td colspan=2><td>+<td>  new: 2</table>`,
	} {
		if got := render(t, markup); got != want {
			t.Errorf("%s: got\n%s\nwant\n%s", name, got, want)
		}
	}
}

func TestMeaningByStructure(t *testing.T) {
	const code = "```\nif a:\n\n    b()\n```"
	for _, tt := range []struct{ in, want string }{
		{`<table><tr><td data-n=1><td><code>if a:</code><tr><td data-n=2><td><code></code><tr><td data-n=3><td><code>    b()</code></table>`, code},
		{`<div><div><span>1</span><code>if a:</code></div><div><span>2</span><code></code></div><div><span>3</span><code>    b()</code></div></div>`, code},
		{"<div style='white-space: pre'>if a:\n\n    b()</div>", code},
		{"<p style='white-space:pre-wrap'>one\ntwo", "one\ntwo"},
		{`<table class=diff><tr><td>+<td>a = 1<tr><td colspan=2><p>Why?<tr><td><td>-b</table>`, "```diff\n+a = 1\n```\n\nWhy?\n\n```diff\n -b\n```"},
		{`<table><tr><td>first<td>1<td><code>if a:</code><tr><td>second<td>2<td><code>  b()</code></table>`, "first\n\n```\nif a:\n```\n\nsecond\n\n```\n  b()\n```"},

		{`<div><div class=line>if a:</div><div class=line></div><div class=line>    b()</div></div>`, code},
		{`<ul><li><del>Book</del><li>Send <a href=/i>it</a></ul>`, "- ~~Book~~\n- Send [it](/i)"},
		{`<div class="page diff"><h1>Fix</h1><div><div class=green>Open</div><div>by ada</div></div></div>`, "# Fix\n\nOpen\n\nby ada"},
		{`<div class=diff-summary><div class="badge bg-danger">Failed</div><div>2 files</div></div>`, "Failed\n\n2 files"},
		{`<div class=promo-code><div class=red>Expired</div><div>SAVE</div></div>`, "Expired\n\nSAVE"},
		{`<table><tr><td>+<td><code>a</code><tr><td>*<td><code>b</code></table>`, "| + | `a` |\n| --- | --- |\n| * | `b` |"},
		{`It is <span class=diff-removed>not</span> <span class=diff-added>now</span> allowed`, "It is ~~not~~ now allowed"},
		{`<a title="03/01/2026 10:12 AM">9 months</a> ago`, "9 months (03/01/2026 10:12 AM) ago"},
		{`<div id=tabs><ul><li><a data-target=#b>B</a><li><a href=#a>A</a></ul><div id=a>one</div><div id=b hidden>two</div></div>`, "- A: one\n\n- B: two"},
		{`<div class=tabs><a>Open</a> <a>Closed</a></div><div class=list><div>one</div><div>two</div></div>`, "Open Closed\n\none\n\ntwo"},

		// Data stays a table, though its rows are numbered and it has codes.
		{`<table><tr><th>Exit<th>Name<tr><td>1<td><code>EPERM</code><tr><td>2<td><code>ENOENT</code></table>`, "| Exit | Name |\n| --- | --- |\n| 1 | `EPERM` |\n| 2 | `ENOENT` |"},
		{`<table><tr><th>#<th>Land<th class=code>Code<tr><td>1<td>Peru<td class=code>PE</table>`, "| # | Land | Code |\n| --- | --- | --- |\n| 1 | Peru | PE |"},
		{`<table><tr><th>Rank<th class=code>Code<tr><td>1<td class=code>PE<tr><td>2<td class=code>CL</table>`, "| Rank | Code |\n| --- | --- |\n| 1 | PE |\n| 2 | CL |"},

		{`<table><tr><th>A<th>B<th>C<th>D<tr><td><svg><path d=1 /></svg><td><svg><path d=2 /></svg><td><svg><path d=1 /></svg><td><i class="fa fa-x"></i>` +
			`<tr><td><svg aria-label=Yes></svg><td><i></i><span class=sr-only>No</span><td><td><input type=checkbox checked disabled></table>`,
			"| A | B | C | D |\n| --- | --- | --- | --- |\n| [icon 1] | [icon 2] | [icon 1] | [icon 3: fa fa-x] |\n| [Yes] | [No] |  | [x] |"},
		{`<table><tr><th>A<th>B<th>C<tr><td colspan=3>Group<tr><td>a<td colspan=2>` + strings.Repeat("long ", 20) + `</table>`,
			"| A | B | C |\n| --- | --- | --- |\n| Group |  |  |\n| a | " + strings.Repeat("long ", 20) + "| (as on the left) |"},

		{`<time datetime=2026-05-01T10:00Z>3 days ago</time>, <time datetime=2026-05-01>May 2026</time>, <x-time datetime=2026-05-02></x-time>`,
			"3 days ago (2026-05-01), May 2026, 2026-05-02"},
		{`<div role=tablist><button role=tab aria-controls=b>B</button><button role=tab aria-controls=a>A</button></div>` +
			`<div id=a><pre>1</pre></div><div id=b hidden><pre>2</pre></div>`, "A\n\n```\n1\n```\n\nB\n\n```\n2\n```"},
		{`<div class=tabbed-labels><label>A</label><label>B</label></div><div class=tabbed-content><div>one</div><div>two</div></div>`, "- A: one\n\n- B: two"},
		{`<ul class=tabs><li><a href=/a>A</a><li><a href=/b>B</a></ul><div>one</div><div>two</div>`, "- [A](/a)\n- [B](/b)\n\none\n\ntwo"},
	} {
		if got := render(t, tt.in); got != tt.want {
			t.Errorf("%s\n got %q\nwant %q", tt.in, got, tt.want)
		}
	}
}
