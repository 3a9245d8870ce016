package site

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"pacfetch/engines"
	"pacfetch/internal/fail"
	"pacfetch/internal/fetch"
	"pacfetch/internal/route"
	"pacfetch/internal/test/testnet"
)

// A rig is a site, and a Fetcher that reaches it through a proxy as docs.test.
type rig struct {
	*testnet.Site
	t       testing.TB
	origin  string
	fetcher *fetch.Fetcher
}

// newRig serves files by path, with @ for the origin. One that opens with "> " redirects, and "403" and "hang" do as they say.
// The file "Cache-Control" gives that header.
func newRig(t testing.TB, files map[string]string) *rig {
	router, err := route.New(route.Config{Proxy: testnet.NewProxy(t, testnet.ProxyOptions{}).Addr})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(router.Close)
	site := testnet.NewSite(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, ok := files[r.URL.Path]
		body = strings.ReplaceAll(body, "@", "http://"+r.Host)
		w.Header()["Cache-Control"] = strings.Fields(files["Cache-Control"])
		switch {
		case !ok:
			http.NotFound(w, r)
		case strings.HasPrefix(body, "> "):
			http.Redirect(w, r, body[2:], http.StatusFound)
		case body == "403":
			http.Error(w, "no", http.StatusForbidden)
		case body == "hang":
			<-r.Context().Done()
		case strings.HasSuffix(r.URL.Path, ".gz"):
			_, _ = w.Write(zipped(body))
		default:
			fmt.Fprint(w, body)
		}
	}))
	return &rig{Site: site, t: t, origin: site.URL("docs.test", ""), fetcher: fetch.New(router, fetch.Options{
		Engines: []engines.Engine{engines.HTTP()}, Timeout: testnet.Patience, MaxBytes: 1 << 20, PerHost: 8, CacheBytes: 32 << 20,
	})}
}

func zipped(s string) []byte {
	var b bytes.Buffer
	z := gzip.NewWriter(&b)
	fmt.Fprint(z, s)
	z.Close()
	return b.Bytes()
}

func (r *rig) run(path string, j Job) Report {
	j.Start.URL = r.origin + path
	return j.Run(r.t.Context(), r.fetcher)
}

// paths returns the paths that report lists.
func (r *rig) paths(report Report) string {
	return strings.ReplaceAll(strings.Join(report.Pages, " "), r.origin, "")
}

// article returns a page with the given body, and links in its navigation.
func article(title, body string, links ...string) string {
	var nav strings.Builder
	for _, l := range links {
		fmt.Fprintf(&nav, `<a href="%s">more</a> `, l)
	}
	return fmt.Sprintf(`<!doctype html><meta charset="utf-8"><title>%s</title><nav>%s</nav><main><h1>%[1]s</h1>%[3]s<p>%s</p></main>`,
		title, &nav, body, strings.Repeat("This manual covers the service in its current release, for the people who run it. ", 4))
}

func urlset(paths ...string) string {
	return `<?xml version="1.0"?><urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9"><url><loc>@` +
		strings.Join(paths, "</loc></url><url><loc>@") + "</loc></url></urlset>"
}

func TestListing(t *testing.T) {
	linked := map[string]string{
		"/docs/":      article("Home", "", "a#top", "/docs/b/", "index.html", "/docs-old/x", "/blog", "http://other.test/docs/c", "logo.png", "guide.pdf", "..%2Fblog"),
		"/docs/a":     article("A", "", "b/deep", "moved"),
		"/docs/b/":    article("B", "", "../a"),
		"/docs/moved": "> /docs/a", "/docs/b/deep": article("Deep", ""),
		"/docs": "> /docs/", "/docs/index.html": "> /docs/",
	}
	const byLinks = "/docs/ /docs/a /docs/b/ /docs/b/deep /docs/guide.pdf"
	for _, tt := range []struct {
		name, start   string
		files         map[string]string
		want, warning string
	}{
		{name: "links", start: "/docs/", want: byLinks},
		{name: "no slash", start: "/docs", want: byLinks},
		{name: "a file stands for its folder", start: "/docs/index.html", want: byLinks},
		{"a page in place of each list", "/docs/", map[string]string{"/llms.txt": article("App", "[x](/docs/x)"), "/sitemap.xml": article("App", "")}, byLinks, ""},
		{"lists of another part", "/docs/", map[string]string{"/sitemap.xml": urlset("/blog", "/docs/")}, byLinks, ""},
		{"llms.txt and a sitemap", "/docs/", map[string]string{
			"/docs/llms.txt": "\ufeff# Docs\r\n\r\n- [A](a.md): first\r\n- [Blog](/blog)\r\n@/docs/z\r\n", "/sitemap.xml": urlset("/docs/a", "/docs/q?a=1&amp;b=2"),
		}, "/docs/a.md /docs/z /docs/q?a=1&b=2", ""},
		{"an index, gzip and robots.txt", "/docs/", map[string]string{
			"/robots.txt": "User-agent: *\nDisallow: /docs/private\nSITEMAP: @/maps/all.xml # all\n",
			"/maps/all.xml": "<sitemapindex><sitemap><loc>@/maps/all.xml</loc></sitemap><sitemap><loc> @/maps/1.xml.gz\n</loc></sitemap>" +
				"<sitemap><loc>@/maps/2.txt</loc></sitemap></sitemapindex>",
			"/maps/1.xml.gz": urlset("/docs/z", "/docs/private/x", "/docs/中文"), "/maps/2.txt": "@/docs/y\r\n",
		}, "/docs/z /docs/%E4%B8%AD%E6%96%87 /docs/y", "1 page could not be read (1 robots)"},
		{"a sitemap that is cut off", "/docs/", map[string]string{"/sitemap.xml": strings.TrimSuffix(urlset("/docs/y", "/docs/z"), "</loc></url></urlset>")}, "/docs/y", "pages may be missing"},
		{"a sitemap elsewhere", "/docs/", map[string]string{"/robots.txt": "Sitemap: http://other.test/map.xml"}, byLinks, "another origin"},
	} {
		t.Run(tt.name, func(t *testing.T) {
			files := maps.Clone(linked)
			maps.Copy(files, tt.files)
			r := newRig(t, files)
			got := r.run(tt.start, Job{})
			if warned := strings.Join(got.Warnings, "\n"); r.paths(got) != tt.want || !strings.Contains(warned, tt.warning) || tt.warning == "" && warned != "" {
				t.Errorf("got %s and %+v\nwant %s and a warning of %q", r.paths(got), got, tt.want, tt.warning)
			}
			for _, outside := range []string{"/blog", "/docs-old", "/docs/private", "/docs/logo.png", "/docs/.."} {
				if len(r.Visits(outside)) > 0 {
					t.Errorf("%s was fetched", outside)
				}
			}
		})
	}
}

func TestSearchReachesWhatTheListsLeaveOut(t *testing.T) {
	for name, list := range map[string]string{"/sitemap.xml": urlset("/docs/old"), "/llms.txt": "- [Old](/docs/old)"} {
		r := newRig(t, map[string]string{
			name: list, "/docs/old": article("Old", "", "new", "/blog"), "/docs/new": article("New", "<p>Zebras are allowed.</p>"),
		})
		got := r.run("/docs/", Job{Find: "zebras"})
		if len(got.Passages) != 1 || got.Passages[0].URL != r.origin+"/docs/new" || got.Read != 2 || got.Warnings != nil {
			t.Errorf("with %s: got %+v, want the passage of /docs/new", name, got)
		}
	}
}

func TestPagesThatCannotBeReadAreSaid(t *testing.T) {
	r := newRig(t, map[string]string{
		"/robots.txt": "User-agent: *\nDisallow: /docs/private\n",
		"/docs/":      article("Home", "", "staff", "sso", "gone", "private", "away"),
		"/docs/staff": "> /login?next=/docs/staff", "/docs/sso": "403", "/docs/away": "> /blog", "/docs/private": article("Private", "<p>Zebras</p>"),
		"/wiki/": "> http://id.test/authorize?client_id=wiki&response_type=code",
	})
	got := r.run("/docs/", Job{Find: "zebras"})
	if want := (map[fail.Kind]int{fail.Login: 1, fail.HTTP: 2, fail.Robots: 1, fail.Policy: 1}); !got.OK || got.Read != 1 || !maps.Equal(got.Failed, want) ||
		!strings.Contains(fmt.Sprint(got.Warnings), "5 pages could not be read") || !strings.Contains(fmt.Sprint(got.Warnings), "sign-in") {
		t.Errorf("got %+v, want the failures %v and a warning", got, want)
	}
	for path, want := range map[string]fail.Kind{"/wiki/": fail.Login, "/docs/private": fail.Robots, "/docs/away": fail.Policy, "/none/": fail.HTTP} {
		for _, find := range []string{"", "zebras"} {
			if got := r.run(path, Job{Find: find}); got.OK || got.Error.Kind != want {
				t.Errorf("%s with find %q gave %+v, %+v; want a failure of kind %s", path, find, got, got.Error, want)
			}
		}
	}
	if visits := slices.Concat(r.Visits("/login"), r.Visits("/blog"), r.Visits("/docs/private")); len(visits) > 0 {
		t.Errorf("left the bounds: %v", visits)
	}
}

// manual returns the files of a manual of n pages of about size bytes, which link to their neighbours and to ten chapters.
func manual(n, size int) map[string]string {
	files := map[string]string{}
	for i := range n {
		path, links := fmt.Sprint("/docs/p", i), []string{fmt.Sprint("p", (i+1)%n)}
		for chapter := 1; chapter < n; chapter += n / 10 {
			links = append(links, fmt.Sprint("p", chapter))
		}
		var body strings.Builder
		for s := 0; body.Len() < size; s++ {
			fmt.Fprintf(&body, "<h2>Setting %d.%d</h2><p>The <code>key%d</code> setting controls how the server handles requests of type %[2]d. "+
				"Change it in the file, and restart the service to apply it.</p><p>该设置控制服务器如何处理第%[2]d类请求，修改后需要重启服务。</p>", i, s, s)
		}
		if i == 0 {
			path = "/docs/"
		} else if i == n-1 {
			links = links[1:]
		}
		files[path] = article(fmt.Sprint("Page ", i), body.String(), links...)
	}
	return files
}

func insert(files map[string]string, path, html string) {
	files[path] = strings.Replace(files[path], "<h2>", html+"<h2>", 1)
}

func TestQuestions(t *testing.T) {
	files := manual(20, 1500)
	insert(files, "/docs/p3", "<h2>Contents</h2><ul><li>Rotating signing keys</li><li>Backups</li></ul>")
	insert(files, "/docs/p7", "<h2>Rotating signing keys</h2><p>Run <code>admin roll</code>, and keep the old one for a day.</p>")
	insert(files, "/docs/p9", "<h2>Uploads</h2><p>A failed upload is retried four times.</p><h2>Downloads</h2><p>A download is never retried.</p>")
	insert(files, "/docs/p12", "<h2>备份</h2><p>数据库备份默认保留三十天，到期后自动删除。</p>")
	insert(files, "/docs/p13", "<h2>数据库</h2><p>数据库连接池默认有八个连接。</p>")
	insert(files, "/docs/p15", "<h2>Limits</h2><p>"+strings.Repeat("Some limits are soft and some are hard, ", 90)+"and the quota is 9 GB.</p>")
	insert(files, "/docs/p16", "<p>To empty the queue, type:</p><pre>admin drain</pre><p>列表显示文件的修改时间。</p><p>用 tzselect 选择时区。</p>")
	insert(files, "/docs/p17", "<dl><dt><code>frobnicate(a)</code></dt><dd><p>Turns a inside out.</p></dd></dl>"+
		"<table><tr><th>Plan</th><th>Seats</th></tr>"+strings.Repeat("<tr><td>Ordinary</td><td>5</td></tr>", 200)+"<tr><td>Platinum</td><td>90</td></tr></table>")
	r := newRig(t, files)
	var requests int
	for i, tt := range []struct{ find, path, want string }{
		{"How do I rotate the signing key?", "/docs/p7", "admin roll"},
		{"upload retries", "/docs/p9", "four times"},
		{"ＵＰＬＯＡＤ", "/docs/p9", "four times"},
		{"数据库的备份保留多久？", "/docs/p12", "三十天"},
		{"empty the queue", "/docs/p16", "admin drain"},
		{"如何修改时区", "/docs/p16", "tzselect"},
		{"frobnicate", "/docs/p17", "inside out"},
		{"platinum", "/docs/p17", "Seats"},
		{"连接池", "/docs/p13", "八个"},
		{"池", "/docs/p13", "八个"},
		{"what is the quota", "/docs/p15", "9 GB"},
	} {
		got := r.run("/docs/", Job{Find: tt.find})
		if len(got.Passages) == 0 || got.Passages[0].URL != r.origin+tt.path || !strings.Contains(got.Passages[0].Text, tt.want) ||
			len(got.Text()) > DefaultAnswerBytes || got.Read != 20 || got.Warnings != nil {
			t.Errorf("%q gave %+v, want %q from %s", tt.find, got, tt.want, tt.path)
		}
		if i == 0 {
			requests = len(r.Visits("/"))
		} else if len(r.Visits("/")) != requests || got.Cached != 20 {
			t.Errorf("%q took %d requests, with %d pages from the cache", tt.find, len(r.Visits("/"))-requests, got.Cached)
		}
	}
	if got := r.run("/docs/", Job{Find: "quota", MaxLength: 250}); len(got.Text()) > 250 || !strings.Contains(got.Text(), "9 GB") {
		t.Errorf("250 bytes gave %q", got.Text())
	}
	for find, want := range map[string]string{"zebra": "no passage matches", "zebra quota": "lacks some of the words: zebra", "restart service": "did not fit"} {
		if got := r.run("/docs/", Job{Find: find}); !got.OK || !strings.Contains(fmt.Sprint(got.Notes), want) || len(got.Text()) > DefaultAnswerBytes {
			t.Errorf("%q gave %+v, want a note with %q", find, got, want)
		}
	}
}

func TestLimits(t *testing.T) {
	files := manual(30, 100)
	files["/docs/signing-keys"] = article("Keys", "<p>Rotate a signing key yearly.</p>")
	files["/sitemap.xml"] = urlset(slices.Sorted(maps.Keys(files))...)
	r := newRig(t, files)
	got := r.run("/docs/", Job{Find: "signing key", MaxPages: 1})
	if !strings.Contains(got.Text(), "yearly") || got.Unread != 30 || !strings.Contains(fmt.Sprint(got.Warnings), "30 pages left unread at maxPages=1") || len(r.Visits("/docs/p")) > 0 {
		t.Errorf("want the likeliest page alone, got %+v", got)
	}
	if got := r.run("/docs/", Job{MaxPages: 5}); len(got.Pages) != 5 || got.Unread != 26 {
		t.Errorf("want 5 listed and 26 left, got %+v", got)
	}
	if got := r.run("/docs/", Job{MaxLength: 200}); len(got.Text()) > 200 || len(got.Pages)+got.Unread != 31 || len(got.Notes) != 1 {
		t.Errorf("want a list of 200 bytes and a note, got %+v", got)
	}
	for _, j := range []Job{{MaxPages: -1}, {MaxPages: maxPages + 1}, {MaxLength: -1}, {Find: "?!"}} {
		if got := r.run("/docs/", j); got.OK || got.Error.Kind != fail.Invalid {
			t.Errorf("%+v gave %+v", j, got)
		}
	}
}

func TestTimeRunsOut(t *testing.T) {
	t.Parallel()
	r := newRig(t, map[string]string{"/docs/": article("Home", "", "slow", "a"), "/docs/slow": "hang", "/docs/a": article("A", "<p>Zebras graze.</p>")})
	got := r.run("/docs/", Job{Find: "zebra", Start: fetch.Request{Timeout: 2 * time.Second}})
	if !strings.Contains(got.Text(), "graze") || got.Unread != 1 || !strings.Contains(fmt.Sprint(got.Warnings), "timeout of 2s") {
		t.Errorf("want the answer and a page left unread, got %+v", got)
	}
}

func TestCrawlDelayIsKept(t *testing.T) {
	r := newRig(t, map[string]string{"/robots.txt": "User-agent: *\nCrawl-delay: 3600\n", "/docs/": article("Home", "", "a"), "/docs/a": article("A", "")})
	if got := r.run("/docs/", Job{Find: "manual"}); got.OK || got.Error.Kind != fail.Timeout || len(r.Visits("/docs")) > 0 {
		t.Errorf("got %+v, %+v after %v; want a timeout and no request", got, got.Error, r.Visits("/"))
	}
}

// BenchmarkManual asks two questions of 200 pages of 20 KB that only links lead
// to. The first should take under 3 s, and the second no request.
func BenchmarkManual(b *testing.B) {
	files := manual(200, 20<<10)
	insert(files, "/docs/p137", "<h2>Rotating signing keys</h2><p>Run <code>admin roll</code>.</p>")
	insert(files, "/docs/p58", "<h2>备份</h2><p>数据库备份默认保留三十天。</p>")
	r := newRig(b, files)
	var first, second time.Duration
	var size int
	ask := func(question, want string) time.Duration {
		start := time.Now()
		got := r.run("/docs/", Job{Find: question})
		if size = max(size, len(got.Text())); !strings.Contains(got.Text(), want) || got.Read != 200 {
			b.Fatalf("%q gave %+v", question, got)
		}
		return time.Since(start)
	}
	for b.Loop() {
		r.fetcher.Forget()
		first += ask("how do I rotate the signing key", "admin roll")
		requests := len(r.Visits("/"))
		if second += ask("备份保留多久", "三十天"); len(r.Visits("/")) != requests {
			b.Fatalf("the second question took %d requests", len(r.Visits("/"))-requests)
		}
	}
	b.ReportMetric(first.Seconds()/float64(b.N), "s/first")
	b.ReportMetric(second.Seconds()/float64(b.N), "s/second")
	b.ReportMetric(float64(size), "B/answer")
}

func TestWhatACrawlReuses(t *testing.T) {
	for _, tt := range []struct {
		control       string
		fresh, reused bool
	}{{"", false, true}, {"", true, false}, {"no-store", false, false}, {"no-cache", false, false}, {"max-age=0", false, false}, {"max-age=600", false, true}} {
		r := newRig(t, map[string]string{"Cache-Control": tt.control, "/docs/": article("Home", "<p>The quota is 9 GB.</p>")})
		for range 2 {
			r.run("/docs/", Job{Find: "quota", Start: fetch.Request{Fresh: tt.fresh}})
		}
		n := len(slices.DeleteFunc(r.Visits("/docs/"), func(v testnet.Visit) bool { return v.Path != "/docs/" }))
		if want := map[bool]int{true: 1, false: 2}[tt.reused]; n != want {
			t.Errorf("%+v: two questions asked for the page %d times, want %d", tt, n, want)
		}
	}
}

func TestPageAndItsNamesakeInMarkdown(t *testing.T) {
	r := newRig(t, map[string]string{"/": article("Home", "", "faq", "faq.md"), "/faq": article("FAQ", ""), "/faq.md": "Another text."})
	if got := r.paths(r.run("/", Job{})); got != "/ /faq /faq.md" {
		t.Errorf("listed %s", got)
	}
}

func TestActionsArePassedOver(t *testing.T) {
	actions := []string{
		"/logout/confirm", "/LogoutServlet", "/session/destroy", "/users/sign_out", "/j_spring_security_logout", "/user.logout",
		"/item?action=delete&id=3", "/?do=unsubscribe&sectok=1", "/x?_wpnonce=1", "/deleteUser.php?id=1", "/x?r=site%2Flogout", "/x?op=frob",
		"/deleteaccount", "/item/3/delete_all_my_items", "/session/end",
	}
	marked := `<a href=/a1>Log out</a><a href=/a2>删除</a><a href=/a3 rel="nofollow noopener">x</a><a href=/a4 data-method=post>x</a><a href=/bye>x</a>` +
		`<a href=/a5>Log me out</a><a href=/a6>退出当前登录账号</a><a href=/a7 title=Delete>✕</a><a href=/a8>3</a><a href=/a8>Mark all as read</a><a href=/hop>x</a>`
	pages := []string{"/how-to-delete-a-branch", "/blog-outline", "/wiki?action=view&id=3", "/deliveries"}
	files := map[string]string{"/": article("Home", marked, slices.Concat(actions, pages)...), "/bye": "> /logout", "/hop": "> /a4", "/wiki": article("Wiki", "")}
	for _, path := range pages {
		files[path] = article("A page", "")
	}
	for name, tt := range map[string]struct {
		headers map[string]string
		passed  int
	}{"with a credential": {map[string]string{"X-Pin": "1"}, len(actions) + 10}, "as a guest": {map[string]string{"Accept-Language": "en"}, 0}} {
		r := newRig(t, files)
		got := r.run("/", Job{Start: fetch.Request{Headers: tt.headers}})
		if got.PassedOver != tt.passed || tt.passed > 0 && !strings.Contains(fmt.Sprint(got.Warnings), fmt.Sprint("passed over ", tt.passed)) {
			t.Errorf("%s: %+v, want %d passed over", name, got, tt.passed)
		}
		for _, path := range slices.Concat(actions, pages, []string{"/a1", "/a2", "/a3", "/a4", "/a5", "/a6", "/a7", "/a8", "/logout"}) {
			if asked := len(r.Visits(path)) > 0; asked != (tt.passed == 0 || slices.Contains(pages, path)) {
				t.Errorf("%s: %s was asked for: %t", name, path, asked)
			}
		}
	}
}
