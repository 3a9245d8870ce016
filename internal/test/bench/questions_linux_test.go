package bench

import (
	"fmt"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"pacfetch/internal/test/testnet"
)

// A question is one call that should hold answer. The baseline pages through path until it shows.
type question struct {
	about, tool, path string
	args              testnet.Args
	answer            string
}

var questions = []question{
	{"A function, by its link", "fetch", "/reference", testnet.Args{"section": "#tide.pier150"}, "depth at pier 150"},
	{"A function, by its name", "fetch", "/reference", testnet.Args{"find": "pier220"}, "depth at pier 220"},
	{"A section, by its link", "fetch", "/guide", testnet.Args{"section": "#step-90"}, "lever 90"},
	{"A section, by its heading", "fetch", "/guide", testnet.Args{"section": "step 120"}, "lever 120"},
	{"A heading's first paragraph", "fetch", "/guide", testnet.Args{"find": "Step 140"}, "lever 140"},
	{"A section without links", "fetch", "/guide", testnet.Args{"section": "#step-30", "links": false}, "lever 30"},
	{"A table's row, with its header", "fetch", "/prices", testnet.Args{"find": "Berth-1800"}, "5400"},
	{"A Chinese section", "fetch", "/zh", testnet.Args{"section": "第88条"}, "88号泊位"},
	{"A Chinese phrase", "fetch", "/zh", testnet.Args{"find": "130号泊位"}, "130号泊位"},
	{"A Markdown file's section", "fetch", "/README.md", testnet.Args{"section": "Option 170"}, "flag-170"},
	{"A feed's headlines", "fetch", "/feed.xml", testnet.Args{"format": "outline"}, "Notice 19"},
	{"A feed's item", "fetch", "/feed.xml", testnet.Args{"selector": "item:nth-of-type(15) > title"}, "Notice 14"},
	{"A JSON value", "fetch", "/boats.json", testnet.Args{"selector": "$.boats[?@.name=='Boat 700'].berth"}, "B-700"},
	{"A JSON body's shape", "fetch", "/boats.json", testnet.Args{"format": "outline"}, "nextPage"},
	{"A Word file's section", "fetch", "/handbook.docx", testnet.Args{"section": "Steps"}, "Hotel"},
	{"A spreadsheet's row", "fetch", "/budget.xlsx", testnet.Args{"find": "USD"}, "7.25"},
	{"A slide", "fetch", "/review.pptx", testnet.Args{"section": "2"}, "Mention the deadline"},
	{"A PDF's page", "fetch", "/report.pdf", testnet.Args{"section": "2"}, "| Heron | 4 |"},
	{"A question to a manual", "site", "/manual/", testnet.Args{"find": "How do I renew a mooring permit?"}, "form M7"},
	{"A Chinese question to a manual", "site", "/manual/", testnet.Args{"find": "如何申请退款"}, "七个工作日"},
}

const manualPages = 40

// repeat joins n copies of format, in which %[1]d is the copy's number.
func repeat(n int, format string) string {
	var b strings.Builder
	for i := range n {
		fmt.Fprintf(&b, format, i)
	}
	return b.String()
}

func library(b *testing.B) *site {
	const filler = `The harbour office posts a <a href="/tables/today">tide table</a> each morning, and the ferries keep to it while the pilots watch for fog. `
	mux := http.NewServeMux()
	article := func(path, body string) { mux.Handle(path, testnet.HTML(testnet.Article("Harbour", body))) }
	article("/reference", repeat(300, `<dl><dt id="tide.pier%[1]d"><code>tide.pier%[1]d(day)</code></dt><dd><p>Returns the depth at pier %[1]d. `+filler+`</p></dd></dl>`))
	article("/guide", repeat(150, `<h2 id="step-%[1]d">Step %[1]d</h2><p>Pull lever %[1]d. `+filler+`</p><p>`+filler+filler+`</p>`))
	var rows strings.Builder
	for i := range 2000 {
		fmt.Fprintf(&rows, "<tr><td>Berth-%d</td><td>North pier</td><td>%d</td></tr>", i, 3*i)
	}
	article("/prices", "<table><tr><th>Berth</th><th>Pier</th><th>Price</th></tr>"+rows.String()+"</table>")
	article("/zh", repeat(150, `<h2>第%[1]d条</h2><p>船舶停靠%[1]d号泊位的，应当提前向港务处申报，并按照潮汐表安排进出港时间。遇有大雾或者大风，应当听从引航员的指挥，不得擅自移泊。</p>`))
	mux.Handle("/README.md", testnet.Content("text/markdown", repeat(200, "## Option %[1]d\n\nPass `--flag-%[1]d` to turn it on. It takes effect when the next tide table is posted, and stays until then.\n\n")))
	mux.Handle("/feed.xml", testnet.Content("application/rss+xml", `<rss version="2.0"><channel><title>Notices</title>`+
		repeat(20, `<item><title>Notice %[1]d</title><link>http://site.test/n/%[1]d</link><pubDate>Mon, 02 Mar 2026 08:00:00 GMT</pubDate>`+
			`<description><![CDATA[`+strings.Repeat(filler, 10)+`]]></description></item>`)+`</channel></rss>`))
	mux.Handle("/boats.json", testnet.Content("application/json", `{"boats":[`+
		strings.TrimSuffix(repeat(1000, `{"name":"Boat %[1]d","berth":"B-%[1]d","crew":4,"active":true},`), ",")+`],"nextPage":null}`))
	for _, name := range []string{"handbook.docx", "budget.xlsx", "review.pptx", "report.pdf"} {
		mux.Handle("/"+name, document(b, name))
	}
	article("/manual/{$}", "<ul>"+repeat(manualPages, `<li><a href="/manual/%[1]d">Chapter %[1]d</a></li>`)+"</ul>")
	for i := range manualPages {
		article(fmt.Sprint("/manual/", i), repeat(8, "<h2>Part %d</h2><p>"+filler+filler+"</p>")+map[int]string{
			17: "<h2>Permits</h2><p>To renew a mooring permit, send form M7 to the office.</p>",
			29: "<h2>退款</h2><p>申请退款请联系港务处，款项在七个工作日内退回。</p>",
		}[i])
	}
	return newSite(b, mux)
}

// BenchmarkQuestions prints what each answer costs in one call, beside the plain paged fetch.
func BenchmarkQuestions(b *testing.B) {
	s, c := library(b), throughTinyproxy(b).MCP()
	at := func(path string) string { return "http://" + siteName + ":" + s.port + path }
	more := regexp.MustCompile(`(?m)^more: .*startIndex=(\d+)$`)
	table := "| Question | Arguments | Calls | Bytes | Paged calls | Paged bytes |\n|---|---|--:|--:|--:|--:|\n"
	for _, q := range questions {
		paths := []string{q.path}
		for i := 0; q.tool == "site" && i < manualPages; i++ {
			paths = append(paths, fmt.Sprint(q.path, i))
		}
		calls, bytes := 0, 0
		for start, got := 0, ""; !strings.Contains(got, q.answer) && len(paths) > 0; calls++ {
			got = c.Call("fetch", testnet.Args{"url": at(paths[0]), "startIndex": start}).Text
			if bytes, start = bytes+len(got), 0; more.MatchString(got) {
				start, _ = strconv.Atoi(more.FindStringSubmatch(got)[1])
			} else {
				paths = paths[1:]
			}
		}
		args, names := testnet.Args{"url": at(q.path)}, []string{}
		for _, name := range []string{"section", "find", "selector", "format", "links"} {
			if value, ok := q.args[name]; ok {
				args[name], names = value, append(names, "`"+name+"`")
			}
		}
		got := c.Call(q.tool, args)
		if got.IsError || !strings.Contains(got.Text, q.answer) {
			b.Errorf("%s: want %q, got %.1000v", q.about, q.answer, got)
		}
		table += fmt.Sprintf("| %s | `%s` with %s | 1 | %d | %d | %d |\n", q.about, q.tool, strings.Join(names, ", "), len(got.Text), calls, bytes)
	}
	fmt.Printf("\n%s\n", table)
}
