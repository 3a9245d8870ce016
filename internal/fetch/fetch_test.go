package fetch

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"pacfetch/engines"
	"pacfetch/internal/fail"
	"pacfetch/internal/route"
	"pacfetch/internal/test/testnet"
	"pacfetch/internal/verdict"
)

// rig returns a Fetcher that reaches .test names through a proxy, and a site.
func rig(t *testing.T, opts Options, h http.HandlerFunc) (*Fetcher, *testnet.Site) {
	t.Helper()
	router, err := route.New(route.Config{Proxy: testnet.NewProxy(t, testnet.ProxyOptions{}).Addr})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(router.Close)
	opts.Engines = []engines.Engine{engines.HTTP()}
	opts.Timeout, opts.MaxBytes, opts.PerHost, opts.CacheBytes = testnet.Patience, 1<<20, 8, 1<<20
	return New(router, opts), testnet.NewSite(t, h)
}

func mustFetch(t *testing.T, f *Fetcher, req Request) verdict.Result {
	t.Helper()
	r := f.Fetch(t.Context(), req)
	if !r.OK {
		t.Fatalf("Fetch(%+v): %+v", req, r.Error)
	}
	return r
}

func longArticle(sections int) string {
	var b strings.Builder
	for i := range sections {
		fmt.Fprintf(&b, "<h2>Section %d</h2><p>第%d节的正文，%s</p>", i, i, strings.Repeat("讲的是代理与路由。", 12))
	}
	return testnet.Article("Long", b.String())
}

func TestPagesJoinWithoutASecondDownload(t *testing.T) {
	f, site := rig(t, Options{}, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Cache-Control", "no-store")
		fmt.Fprint(w, longArticle(40))
	})
	url := site.URL("a.test", "/")
	whole := mustFetch(t, f, Request{URL: url}).Content
	var joined strings.Builder
	for req := (Request{URL: url, MaxLength: 1000}); ; {
		r := mustFetch(t, f, req)
		joined.WriteString(r.Content)
		if req.StartIndex = r.NextIndex; r.NextIndex == 0 {
			break
		}
	}
	if n := len(site.Visits("/")); joined.String() != whole || n != 2 {
		t.Errorf("the parts come to %d of %d bytes, after %d downloads, want 2", joined.Len(), len(whole), n)
	}
	mustFetch(t, f, Request{URL: url, Format: "outline"})
	part := mustFetch(t, f, Request{URL: url, StartIndex: strings.Index(whole, "## Section 30"), MaxLength: 500})
	if n := len(site.Visits("/")); !strings.HasPrefix(part.Content, "## Section 30") || n != 3 {
		t.Errorf("after an outline: %.30q, after %d downloads, want 3", part.Content, n)
	}
}

func TestCacheFollowsHTTP(t *testing.T) {
	past, future := time.Now().Add(-24*time.Hour).UTC().Format(http.TimeFormat), time.Now().Add(time.Hour).UTC().Format(http.TimeFormat)
	for _, tt := range []struct {
		header []string
		again  Request
		want   string // the second answer
		visits int
	}{
		{header: nil, want: "2", visits: 2},
		{header: []string{"Cache-Control", "max-age=600"}, want: "1", visits: 1},
		{header: []string{"Cache-Control", "max-age=600"}, again: Request{Format: "text"}, want: "1", visits: 1},
		{header: []string{"Cache-Control", "max-age=600"}, again: Request{Fresh: true}, want: "2", visits: 2},
		{header: []string{"Cache-Control", "max-age=600"}, again: Request{UserAgent: "other"}, want: "2", visits: 2},
		{header: []string{"Cache-Control", "max-age=600"}, again: Request{Headers: map[string]string{"Cookie": "a=b"}}, want: "2", visits: 2},
		{header: []string{"Cache-Control", "max-age=600", "Age", "700"}, want: "2", visits: 2},
		{header: []string{"Cache-Control", "max-age=600", "Vary", "*"}, want: "2", visits: 2},
		{header: []string{"Cache-Control", "max-age=600, No-Store", "Etag", `"a"`}, want: "2", visits: 2},
		{header: []string{"Cache-Control", "max-age=600, no-cache", "Etag", `"a"`}, want: "1", visits: 2},
		{header: []string{"Expires", future}, want: "1", visits: 1},
		{header: []string{"Expires", "0"}, want: "2", visits: 2},
		{header: []string{"Last-Modified", past}, want: "1", visits: 1},
	} {
		var n atomic.Int32
		f, site := rig(t, Options{}, func(w http.ResponseWriter, r *http.Request) {
			for i := 0; i < len(tt.header); i += 2 {
				w.Header().Set(tt.header[i], tt.header[i+1])
			}
			if r.Header.Get("If-None-Match") == `"a"` {
				w.WriteHeader(http.StatusNotModified)
				return
			}
			fmt.Fprint(w, n.Add(1))
		})
		tt.again.URL = site.URL("a.test", "/")
		mustFetch(t, f, Request{URL: tt.again.URL})
		r := mustFetch(t, f, tt.again)
		if visits := len(site.Visits("/")); r.Content != tt.want || r.Status != 200 || visits != tt.visits {
			t.Errorf("%q, %+v: got %d %q after %d visits, want %q after %d", tt.header, tt.again, r.Status, r.Content, visits, tt.want, tt.visits)
		}
	}
}

func TestCacheIsBoundedAndPerUser(t *testing.T) {
	f, site := rig(t, Options{}, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Cache-Control", "max-age=600")
		fmt.Fprint(w, strings.Repeat("x", 100<<10))
	})
	for i := range 20 {
		mustFetch(t, f, Request{URL: site.URL("a.test", fmt.Sprint("/", i))})
	}
	newest, oldest := Request{URL: site.URL("a.test", "/19")}, Request{URL: site.URL("a.test", "/0")}
	if f.cache.size > 1<<20 || !mustFetch(t, f, newest).Cached || mustFetch(t, f, oldest).Cached {
		t.Errorf("the cache holds %d bytes, or the wrong pages", f.cache.size)
	}
	if mustFetch(t, f.ForUser(1<<20, nil), newest).Cached {
		t.Error("another user was served from this one's cache")
	}
}

func TestMetaRefreshIsARedirect(t *testing.T) {
	f, site := rig(t, Options{}, func(w http.ResponseWriter, r *http.Request) {
		if to := r.URL.Query().Get("to"); to != "" {
			fmt.Fprintf(w, `<html><meta http-equiv="refresh" content="0; url=%s">`, to)
			return
		}
		fmt.Fprintf(w, "key=%s language=%s", r.Header.Get("X-Key"), r.Header.Get("Accept-Language"))
	})
	headers := map[string]string{"x-key": "k", "accept-language": "zh"}
	for to, want := range map[string]string{"/end": "key=k language=zh", site.URL("b.test", "/end"): "key= language=zh"} {
		if r := mustFetch(t, f, Request{URL: site.URL("a.test", "/?to="+to), Headers: headers}); r.Content != want || !strings.HasSuffix(r.FinalURL, "/end") {
			t.Errorf("refresh to %s gave %q from %s, want %q", to, r.Content, r.FinalURL, want)
		}
	}
	if r := f.Fetch(t.Context(), Request{URL: site.URL("a.test", "/?to="+site.URL("127.0.0.1", "/end"))}); r.OK || r.Error.Kind != fail.Policy {
		t.Errorf("refresh to loopback gave %+v, want a policy error", r)
	}
}

func TestRobots(t *testing.T) {
	f, site := rig(t, Options{EnforceRobots: true}, func(w http.ResponseWriter, r *http.Request) {
		switch host, _, _ := strings.Cut(r.Host, "."); {
		case r.URL.Path == "/hop":
			http.Redirect(w, r, "/private", http.StatusFound)
		case r.URL.Path != "/robots.txt":
			fmt.Fprint(w, "page")
		case host == "rules":
			fmt.Fprint(w, "User-agent: *\nDisallow: /private\nCrawl-delay: 0.01")
		case host == "down":
			w.WriteHeader(http.StatusServiceUnavailable)
		default:
			w.WriteHeader(http.StatusForbidden)
		}
	})
	for _, tt := range []struct {
		host, path              string
		allowed, found, fetched bool
	}{
		{"rules.test", "/open", true, true, true},
		{"rules.test", "/private", false, true, false},
		{"rules.test", "/hop", true, true, false},
		{"none.test", "/open", true, false, true},
		{"down.test", "/open", false, false, false},
	} {
		req := Request{URL: site.URL(tt.host, tt.path)}
		v, err := f.CheckRobots(t.Context(), req)
		if err != nil || v.Allowed != tt.allowed || v.Found != tt.found || (v.CrawlDelay != nil) != tt.found {
			t.Errorf("CheckRobots(%s) = %+v, %v", req.URL, v, err)
		}
		if r := f.Fetch(t.Context(), req); r.OK != tt.fetched || !r.OK && r.Error.Kind != fail.Robots {
			t.Errorf("Fetch(%s) = %+v, want fetched = %t", req.URL, r.Error, tt.fetched)
		}
	}
	if files, private := len(site.Visits("/robots.txt")), len(site.Visits("/private")); files != 3 || private != 0 {
		t.Errorf("the site saw %d requests for robots.txt and %d for /private, want 3 and 0", files, private)
	}
}

func TestRetryAfterHoldsEveryCaller(t *testing.T) {
	var n atomic.Int32
	f, site := rig(t, Options{}, func(w http.ResponseWriter, r *http.Request) {
		if wait := r.URL.Query().Get("wait"); wait != "" && n.Add(1) != 2 {
			w.Header().Set("Retry-After", wait)
			w.WriteHeader(http.StatusTooManyRequests)
		}
	})
	if r := mustFetch(t, f, Request{URL: site.URL("a.test", "/?wait=1")}); r.ElapsedMs < 1000 {
		t.Errorf("it asked again after %d ms", r.ElapsedMs)
	}
	first := f.Fetch(t.Context(), Request{URL: site.URL("a.test", "/?wait=600")})
	second := f.Fetch(t.Context(), Request{URL: site.URL("a.test", "/other")})
	if first.Status != 429 || second.OK || !strings.Contains(second.Error.Message, "Retry-After") || len(site.Visits("/other")) != 0 {
		t.Errorf("got %+v, then %+v", first.Error, second.Error)
	}
	mustFetch(t, f, Request{URL: site.URL("b.test", "/")})
}

func TestFetchManySharesItsBudget(t *testing.T) {
	f, site := rig(t, Options{}, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/short" {
			fmt.Fprint(w, "short")
			return
		}
		fmt.Fprint(w, longArticle(40))
	})
	urls := []string{site.URL("a.test", "/1"), "ftp://a.test/", site.URL("a.test", "/short"), site.URL("a.test", "/2")}
	r, err := f.FetchMany(t.Context(), urls, Request{MaxLength: 6000})
	if err != nil {
		t.Fatal(err)
	}
	Share(r, "", 6000)
	if total := len(r[0].Content) + len(r[2].Content) + len(r[3].Content); total > 6000 || total < 5000 || r[1].OK || r[2].Content != "short" {
		t.Errorf("%d bytes in all, %+v, %q", total, r[1].Error, r[2].Content)
	}
	if rest := mustFetch(t, f, Request{URL: urls[0], StartIndex: r[0].NextIndex}); !rest.Cached || len(r[0].Content+rest.Content) != r[0].TotalLength {
		t.Errorf("reading on gave %d bytes, cached %t", len(rest.Content), rest.Cached)
	}
}

func TestBadRequestsAreRefusedUnsent(t *testing.T) {
	f, site := rig(t, Options{}, http.NotFound)
	for want, req := range map[string]Request{
		"no engine":    {Engine: "lynx"},
		"docx":         {Format: "docx"},
		"p >":          {Selector: "p >"},
		"settle":       {Settle: time.Minute},
		"negative":     {StartIndex: -1},
		"line break":   {Headers: map[string]string{"X-A": "1\r\nX-B: 2"}},
		"User-Agent":   {UserAgent: "a\nb"},
		"Host header":  {Headers: map[string]string{"host": "b.test"}},
		"cannot do js": {Engine: "http", JS: "1"},
	} {
		req.URL = site.URL("a.test", "/")
		if r := f.Fetch(t.Context(), req); r.OK || !strings.Contains(r.Error.Message, want) {
			t.Errorf("%+v: error = %+v, want it to say %q", req, r.Error, want)
		}
	}
	if r := f.Extract(t.Context(), Request{URL: site.URL("a.test", "/")}, map[string]string{"price": "b["}); r.OK || !strings.Contains(r.Error.Message, "price") {
		t.Errorf("Extract: error = %+v, want it to name the selector", r.Error)
	}
	if n := len(site.Visits("/")); n != 0 {
		t.Errorf("%d requests were sent", n)
	}
}
