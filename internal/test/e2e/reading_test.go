package e2e

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"image"
	"image/png"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"pacfetch/internal/test/testnet"
)

// appPage returns a shell whose script puts markup in it, delay milliseconds after load.
func appPage(markup string, delay int) http.Handler {
	return testnet.HTML(fmt.Sprintf(`<!doctype html><title>App</title><noscript>You need to enable JavaScript to run this app.</noscript>
		<div id="root"></div><script>onload = () => setTimeout(() => { document.getElementById("root").innerHTML = %q }, %d)</script>`, markup, delay))
}

const challengePage = `<!doctype html><title>Just a moment...</title><p>Checking your browser</p>
	<script>document.cookie = "passed=1"; location.replace("/guarded?again")</script>`

// reader returns a web, and a user who reaches it through a proxy.
func reader(t *testing.T) (*web, *testnet.User) {
	w := newWeb(t)
	return w, w.user(t, testnet.Routes{"*": openProxy(t).Hop})
}

// parts splits a tool's reply into its header and its content.
func parts(t *testing.T, reply testnet.Reply) (header, content string) {
	t.Helper()
	if reply.IsError {
		t.Fatalf("want a page, got %v", reply)
	}
	header, content, _ = strings.Cut(reply.Text, "\n\n")
	return header, content
}

// startIndexIn returns the first startIndex that text offers, or 0.
func startIndexIn(text string) int {
	m := regexp.MustCompile(`startIndex=(\d+)`).FindStringSubmatch(text)
	if m == nil {
		return 0
	}
	n, _ := strconv.Atoi(m[1])
	return n
}

func TestAutoEscalates(t *testing.T) {
	t.Parallel()
	testnet.Program(t, "servo-fetch")
	w, routes := newWeb(t), testnet.Routes{"*": openProxy(t).Hop}
	w.Handle("/late", appPage("<p>Three <b>orders</b></p>", 2000))
	w.Handle("/partial", appPage("<p>Three <b>orders</b></p><p>Loading…</p>", 0))
	w.HandleFunc("/guarded", func(rw http.ResponseWriter, r *http.Request) {
		if _, err := r.Cookie("passed"); err == nil {
			writeArticle(rw, http.StatusOK, "<p>Three <b>orders</b></p>")
			return
		}
		rw.Header().Set("Content-Type", "text/html")
		rw.WriteHeader(http.StatusForbidden)
		fmt.Fprint(rw, challengePage)
	})
	for path, reason := range map[string]string{"/late": "script shell", "/partial": "script shell", "/guarded": "bot challenge"} {
		t.Run(path[1:], func(t *testing.T) {
			t.Parallel()
			u := w.user(t, routes)
			header, content := parts(t, u.MCP("--timeout", "60s", "--browsers", "servo").Call("fetch", testnet.Args{"url": w.secure.URL("a.test", path)}))
			wantWords(t, header, "engine: servo", reason)
			wantWords(t, content, "Three **orders**")
		})
	}
}

func TestShellWithoutBrowser(t *testing.T) {
	t.Parallel()
	w, u := reader(t)
	w.Handle("/app", appPage("<h1>Orders</h1>", 0))
	u.Setenv("PATH", u.Home)
	u.Setenv("PACFETCH_CHROMIUM_BIN", "~/absent")
	url := w.secure.URL("a.test", "/app")
	wantWords(t, u.Run("fetch", url).Stderr, "needs a browser", "nstall")
	wantWords(t, u.Run("extract", url, "-s", "title=h1").Stderr, "needs a browser")

	c := u.MCP()
	wantWords(t, c.Call("fetch", testnet.Args{"url": url}).Text, "error: unrendered", "engine: http", "needs a browser", "nstall")
	wantWords(t, c.Call("extract", testnet.Args{"url": url, "selectors": map[string]string{"title": "h1"}}).Text, "error: unrendered", "needs a browser")
}

func TestOnlyContentEscalates(t *testing.T) {
	t.Parallel()
	testnet.Program(t, "servo-fetch")
	w := newWeb(t)
	w.Handle("/tiny", testnet.HTML(`<p>OK</p><script src="/lib.js"></script>`))
	w.Handle("/app", appPage("Orders", 0))
	proxy := testnet.NewProxy(t, testnet.ProxyOptions{Deny: []string{"refused.test"}})
	u := w.user(t, testnet.Routes{"*": proxy.Hop})

	for _, path := range []string{"/tiny", "/status/403"} {
		if got := u.Fetch(w.secure.URL("a.test", path)); got.Engine != "http" || len(w.secure.Visits(path)) != 1 {
			t.Errorf("want one visit to %s, by http; got %d and %v", path, len(w.secure.Visits(path)), got)
		}
	}
	wantFailure(t, u.Fetch(w.secure.URL("denied.test", "/app"), "--deny-host", "denied.test"), "policy")
	for _, site := range []*testnet.Site{w.plain, w.secure} {
		before := proxy.Asked("refused.test")
		if got := u.Fetch(site.URL("refused.test", "/app")); got.OK || got.Engine != "http" || proxy.Asked("refused.test") != before+1 {
			t.Errorf("want one refused request, by http; got %d and %v", proxy.Asked("refused.test")-before, got)
		}
	}
}

func TestEnginesReadAlike(t *testing.T) {
	eachEngine(t, func(t *testing.T, engine string) {
		w, u := reader(t)
		// In GBK, which only the document declares, "\xb3\xb1\xcf\xab" is 潮汐.
		w.Handle("/docs/tides", testnet.Content("text/html", "<!doctype html><meta charset=gbk><title>T</title><nav><a href=/>Home</a></nav>"+
			"<main><h1>\xb3\xb1\xcf\xab</h1><p hidden>Unseen</p><p>See <a href=next>the next</a>.</p>"+
			"<table id=t><tr><th>Port<th>Height<tr><td>Dover<td>6</table><pre><code class=language-sh>tide -n</code></pre></main>"))
		const table = "| Port | Height |\n| --- | --- |\n| Dover | 6 |"
		next := "[the next](" + w.secure.URL("a.test", "/docs/next") + ")"
		for flag, want := range map[string]string{
			"--format=markdown": "# 潮汐\n\nSee " + next + ".\n\n" + table + "\n\n```sh\ntide -n\n```",
			"--format=links":    next + "\n[Home](" + w.secure.URL("a.test", "/") + ")",
			"--selector=#t":     table,
		} {
			if got := u.Fetch(w.secure.URL("a.test", "/docs/tides"), "--engine", engine, flag); got.Content != want {
				t.Errorf("%s gave %v, want %q", flag, got, want)
			}
		}
	})
}

// manual returns a page of 40 chapters in English and Chinese, about 60 KB as Markdown.
func manual() http.Handler {
	var b strings.Builder
	for i := range 40 {
		fmt.Fprintf(&b, "<h2>Chapter %d</h2><p>Its buoy is number%[1]dx.</p><p>%s</p>", i, strings.Repeat("潮水每天涨落两次，as the tables say. ", 35))
	}
	return testnet.HTML(testnet.Article("Manual", b.String()))
}

func TestLongPageOverMCP(t *testing.T) {
	t.Parallel()
	w, u := reader(t)
	w.Handle("/manual", manual())
	url := w.secure.URL("a.test", "/manual")
	c := u.MCP()
	fetch := func(args testnet.Args) (header, content string) {
		args["url"] = url
		return parts(t, c.Call("fetch", args))
	}

	var joined string
	for start, calls := 0, 0; calls == 0 || start > 0; calls++ {
		header, content := fetch(testnet.Args{"startIndex": start})
		if len(header)+len(content) > 20_000 || calls > 10 {
			t.Fatalf("call %d gave %d bytes under %s", calls, len(content), header)
		}
		joined, start = joined+content, startIndexIn(header)
	}
	if visits := len(w.secure.Visits("/manual")); visits != 1 {
		t.Errorf("paging downloaded the page %d times", visits)
	}
	if whole := u.Fetch(url).Content; joined != whole {
		t.Errorf("the parts join to %d bytes that are not the whole %d", len(joined), len(whole))
	}

	_, outline := fetch(testnet.Args{"format": "outline"})
	_, entry, _ := strings.Cut(outline, "## Chapter 37")
	if _, content := fetch(testnet.Args{"startIndex": startIndexIn(entry)}); !strings.HasPrefix(content, "## Chapter 37") {
		t.Errorf("the outline's entry for chapter 37 leads to %.40q", content)
	}
	_, found := fetch(testnet.Args{"find": "NUMBER39X"})
	wantWords(t, found, "Its buoy is number39x.", "Chapter 39")
	wantNone(t, found, "number3x")
}

func TestFetchManyOverMCP(t *testing.T) {
	t.Parallel()
	w := newWeb(t)
	w.Handle("/manual", manual())
	c := w.user(t, testnet.Routes{"*": openProxy(t).Hop, "dead.test": deadHop(t)}).MCP()
	urls := []string{w.secure.URL("a.test", "/manual"), w.secure.URL("dead.test", "/"), "ftp://a.test/", w.secure.URL("b.test", "/")}
	got := c.Call("fetch_many", testnet.Args{"urls": urls})
	if got.IsError || len(got.Text) > 20_000 || strings.Count(got.Text, "error: ") != 2 {
		t.Errorf("want two pages and two errors in 20 KB, got %d bytes: %.2000v", len(got.Text), got)
	}
	wantWords(t, got.Text, "Chapter 0", "Served to b.test")

	_, rest := parts(t, c.Call("fetch", testnet.Args{"url": urls[0], "startIndex": startIndexIn(got.Text)}))
	if visits := len(w.secure.Visits("/manual")); rest == "" || visits != 1 {
		t.Errorf("reading on gave %d bytes after %d downloads, want more of the one download", len(rest), visits)
	}
}

func TestExtractBySelectors(t *testing.T) {
	t.Parallel()
	w, u := reader(t)
	w.Handle("/shop", testnet.HTML(`<h1>Pots</h1><ul><li>Small<li>Large</ul><a href="/next">More</a>`))
	url := w.secure.URL("a.test", "/shop")
	const selectors = `{"title":"h1","sizes":"li","next":"a@href","price":".price"}`
	want := `{"next":"` + w.secure.URL("a.test", "/next") + `","price":null,"sizes":["Small","Large"],"title":"Pots"}`

	c := u.MCP()
	for door, got := range map[string]string{
		"tool":    c.Call("extract", testnet.Args{"url": url, "selectors": json.RawMessage(selectors)}).Text,
		"command": u.Run("extract", url, "-s", selectors).Stdout,
	} {
		var compact bytes.Buffer
		if err := json.Compact(&compact, []byte(got)); err != nil || compact.String() != want {
			t.Errorf("the %s gave %s, want %s", door, got, want)
		}
	}
	bad := c.Call("extract", testnet.Args{"url": url, "selectors": map[string]string{"price": "p[["}})
	if !bad.IsError || !strings.Contains(bad.Text, "p[[") {
		t.Errorf("want an error that names the selector, got %v", bad)
	}
}

func TestRobotsToolAndCommand(t *testing.T) {
	t.Parallel()
	w, u := reader(t)
	w.Handle("strict.test/robots.txt", testnet.Content("text/plain", "User-agent: *\nDisallow: /private\nCrawl-delay: 2\n"))
	private := w.secure.URL("strict.test", "/private")
	c := u.MCP("--robots", "enforce")
	wantWords(t, c.Call("check_robots", testnet.Args{"url": private}).Text, `"allowed":false`, `"found":true`, `"crawlDelay":2`)
	wantWords(t, c.Call("check_robots", testnet.Args{"url": w.secure.URL("a.test", "/private")}).Text, `"allowed":true`, `"found":false`)
	wantWords(t, u.Run("robots", private).Stdout, "Disallow: /private")
	if got := c.Call("fetch", testnet.Args{"url": private}); !got.IsError || len(w.secure.Visits("/private")) > 0 {
		t.Errorf("a disallowed page was requested: %v", got)
	}
}

func TestImagesOverMCP(t *testing.T) {
	t.Parallel()
	w, u := reader(t)
	c := u.MCP()
	for path, tt := range map[string]struct {
		width, height int
		words         string
	}{
		"/wide": {2400, 100, "2400 by 100"},
		"/tall": {300, 6400, "4 columns"},
	} {
		var picture bytes.Buffer
		if err := png.Encode(&picture, image.NewGray(image.Rect(0, 0, tt.width, tt.height))); err != nil {
			t.Fatal(err)
		}
		w.Handle(path, testnet.Content("application/octet-stream", picture.String()))
		got := c.Call("fetch", testnet.Args{"url": w.secure.URL("a.test", path)})
		if got.IsError || len(got.Images) != 1 {
			t.Fatalf("want one image of %s, got %d and %v", path, len(got.Images), got)
		}
		wantImage(t, got.Images[0].Data, got.Images[0].MIMEType)
		wantWords(t, got.Text, tt.words)
	}
}

func TestPDFOverMCP(t *testing.T) {
	if testing.Short() {
		t.Skip("compiling PDFium takes seconds")
	}
	t.Parallel()
	w, u := reader(t)
	u.Plain = true // the race detector makes compiling the reader too slow
	w.Handle("/report", testnet.Content("application/pdf", `%PDF-1.4
1 0 obj <</Type/Catalog/Pages 2 0 R>> endobj
2 0 obj <</Type/Pages/Count 1/Kids[3 0 R]/MediaBox[0 0 600 800]>> endobj
3 0 obj <</Type/Page/Parent 2 0 R/Contents 4 0 R/Resources<</Font<</F <</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>>> endobj
4 0 obj <</Length 40>> stream
BT /F 12 Tf 50 700 Td (High water) Tj ET
endstream endobj
trailer <</Root 1 0 R>>
%%EOF`))
	c, url := u.MCP("--timeout", "100s"), w.secure.URL("a.test", "/report")
	_, content := parts(t, c.Call("fetch", testnet.Args{"url": url}))
	if want := "## Page 1 of 1\n\nHigh water"; content != want {
		t.Errorf("got %q, want %q", content, want)
	}
	if got := c.Call("fetch", testnet.Args{"url": url, "screenshot": true, "section": "1"}); len(got.Images) != 1 {
		t.Errorf("want the picture of page 1, got %v", got)
	}
	testnet.Program(t, "servo-fetch")
	if got := c.Call("fetch", testnet.Args{"url": url, "screenshot": true}); len(got.Images) != 1 || !strings.Contains(got.Text, "the PDF's first page") {
		t.Errorf("want the first page's picture in place of a browser's, got %v", got)
	}
}

func TestCompressionBomb(t *testing.T) {
	t.Parallel()
	var member bytes.Buffer
	zw := gzip.NewWriter(&member)
	if _, err := zw.Write(bytes.Repeat([]byte("a"), 1<<20)); err != nil || zw.Close() != nil {
		t.Fatal("compressing failed")
	}
	w, u := reader(t)
	w.HandleFunc("/bomb", func(rw http.ResponseWriter, _ *http.Request) {
		rw.Header().Set("Content-Type", "text/html")
		rw.Header().Set("Content-Encoding", "gzip")
		_, _ = rw.Write(bytes.Repeat(member.Bytes(), 1000)) // a gigabyte; the client hangs up
	})
	c := u.MCP()
	if got := c.Call("fetch", testnet.Args{"url": w.secure.URL("a.test", "/bomb")}); !got.IsError || !strings.Contains(got.Text, "too_large") {
		t.Errorf("want too_large, got %.200v", got)
	}
	wantWords(t, c.Call("fetch", testnet.Args{"url": w.secure.URL("a.test", "/")}).Text, "Served to a.test")
}

func TestPageCannotDriveTheTerminal(t *testing.T) {
	t.Parallel()
	w, u := reader(t)
	w.Handle("/escapes", testnet.HTML("<title>a\x1b]0;b\a</title><h1>One\x1b[2J&#27;\u009btwo</h1><a href=\"/x\x1b\">l\x1b</a>"))
	url := w.secure.URL("a.test", "/escapes")
	for _, args := range [][]string{{"fetch"}, {"fetch", "--json"}, {"fetch", "--format=html"}, {"fetch", "--format=links"}, {"extract", "-s", "h=h1"}} {
		got := u.Run(append(args, url)...)
		wantExit(t, got, 0)
		wantNone(t, got.Stdout+got.Stderr, "\x1b", "\a", "\u009b")
	}
}

func TestCoreToolsAreSmallAndAnnotated(t *testing.T) {
	t.Parallel()
	// With a model, extract has its longest schema.
	c := testnet.NewUser(t).MCP("--tools", "core", "--llm-url", "http://"+testnet.DeadAddr(t), "--llm-model", "m")
	list, err := c.ListTools(t.Context(), nil)
	if err != nil {
		t.Fatal(err)
	}
	if data, err := json.Marshal(list); err != nil || len(data) >= 5000 || len(list.Tools) != 6 {
		t.Errorf("%d tools take %d bytes (%v), want 6 in under 5,000", len(list.Tools), len(data), err)
	}
	for _, tool := range list.Tools {
		// A script given to fetch can change things.
		if hints := tool.Annotations; !hints.ReadOnlyHint || !*hints.OpenWorldHint || tool.Description == "" {
			t.Errorf("%s has no description, or is not marked read-only and open-world: %+v", tool.Name, hints)
		}
	}
}

func TestDamagedOfficeFileCanStillBeSaved(t *testing.T) {
	t.Parallel()
	w, u := reader(t)
	data, err := os.ReadFile(filepath.Join(testnet.Root(t), "testdata", "documents", "handbook.docx"))
	if err != nil {
		t.Fatal(err)
	}
	const part = "word/document.xml"
	clear(data[bytes.Index(data, []byte(part))+len(part)+100:][:200])
	w.Handle("/a.docx", testnet.Content("application/octet-stream", string(data)))
	url := w.plain.URL("a.test", "/a.docx")
	if got := u.Fetch(url); got.OK {
		t.Errorf("a damaged file was read: %v", got)
	}
	wantExit(t, u.Run("fetch", url, "-o", "a.docx"), 0)
	if saved, _ := os.ReadFile(filepath.Join(u.Home, "a.docx")); !bytes.Equal(saved, data) {
		t.Errorf("saved %d bytes, want the file's %d", len(saved), len(data))
	}
}
