package search

import (
	"compress/gzip"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"pacfetch/internal/fail"
	"pacfetch/internal/route"
	"pacfetch/internal/test/testnet"
)

// newClient returns a Client on a network where only proxy resolves names.
func newClient(t *testing.T, proxy *testnet.Proxy, address string) *Client {
	t.Helper()
	router, err := route.New(route.Config{Proxy: "http://" + proxy.Addr})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(router.Close)
	c, err := New(router, address, testnet.Patience)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

// engine stands for the search engines behind searx. Words in the query make it fail or find nothing.
func engine(w http.ResponseWriter, r *http.Request) {
	q, spare := r.FormValue("q"), r.URL.Path == "/spare"
	var hits []string
	switch {
	case q == "outage", q == "patchy" && spare:
		http.Error(w, "busy", http.StatusServiceUnavailable)
		return
	case q != "nothing" && !spare:
		for i := range 4 {
			hits = append(hits, fmt.Sprintf(`{"name":"Hit %d","link":"https://site.test/%s/%[1]d","summary":%[3]q}`, i, r.FormValue("page"), "About "+q))
		}
	}
	fmt.Fprintf(w, `{"found":[%s]}`, strings.Join(hits, ","))
}

// startSearx starts searx, SearXNG's ancestor, and returns its port.
func startSearx(t *testing.T) int {
	program, port := testnet.Program(t, "searx-run"), testnet.FreePort(t)
	settings, err := os.ReadFile("testdata/searx.yml")
	if err != nil {
		t.Fatal(err)
	}
	backend := "http://" + testnet.NewSite(t, http.HandlerFunc(engine)).Addr
	u := testnet.NewUser(t)
	u.Setenv("SEARX_SETTINGS_PATH", u.WriteFile("searx.yml", strings.NewReplacer("PORT", fmt.Sprint(port), "BACKEND", backend).Replace(string(settings))))
	testnet.Start(t, u.Other(program)).WaitListening(fmt.Sprintf("127.0.0.1:%d", port))
	return port
}

func TestRealSearx(t *testing.T) {
	proxy := testnet.NewProxy(t, testnet.ProxyOptions{Hosts: []string{"searx.test"}})
	c := newClient(t, proxy, fmt.Sprintf("http://searx.test:%d/search", startSearx(t)))
	for _, tt := range []struct {
		q    Query
		want string
		kind fail.Kind
	}{
		{Query{Text: " 绿茶 &  a=b ", Language: "zh_cn"}, "1. Hit 0\nhttps://site.test/1/0\nAbout 绿茶 & a=b\n\n2. Hit 1\n", ""},
		{Query{Text: "tea", Page: 2, MaxResults: 1}, "https://site.test/2/0\nAbout tea\n\nnote: 3 more on this page", ""},
		{Query{Text: "nothing"}, "No results. Try", ""},
		{Query{Text: "tea", TimeRange: "Week"}, "try without the time range", ""},
		{Query{Text: "patchy"}, "About patchy\n\nnote: no answer from spare (", ""},
		{Query{Text: "outage"}, "are down: ", fail.Engine},
		{Query{Text: "tea", Language: "e1"}, "refused the query: ", fail.Invalid},
		{Query{Text: "!!g tea"}, "begins with !!", fail.Invalid},
		{Query{Text: `"!!g" tea`}, "Hit 0", ""},
	} {
		found, err := c.Search(t.Context(), tt.q)
		got := found.Text()
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, tt.want) || (err != nil || tt.kind != "") && !fail.Is(err, tt.kind) {
			t.Errorf("Search(%+v) = %q, error %v; want %q and kind %q", tt.q, got, err, tt.want, tt.kind)
		}
	}
	if asked := proxy.Asked("searx.test"); asked == 0 {
		t.Error("the searches did not take the proxy")
	}
}

// searx has no limiter and cannot turn JSON off, so these replies are written from SearXNG's source.
func TestRefusals(t *testing.T) {
	proxy := testnet.NewProxy(t, testnet.ProxyOptions{})
	elsewhere := testnet.NewSite(t, testnet.Content("application/json", `{"results":[]}`))
	away := elsewhere.URL("other.test", "/x?token=secret")
	for _, tt := range []struct {
		status                int
		location, query, want string
	}{
		{403, "", "tea", "add json to search.formats"},
		{429, "", "tea", "rate limiter"},
		{302, "/", "tea", "rate limiter"},
		{302, away, "!!g tea", "begins with !!"},
		{301, away, "tea", "/x, which is not followed"},
		{401, "", "tea", "user:password@"},
		{200, "", "tea", "did not answer with the JSON expected"},
		{502, "", "tea", "answered 502"},
	} {
		site := testnet.NewSite(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Location", tt.location)
			http.Error(w, "<html>", tt.status)
		}))
		c := newClient(t, proxy, fmt.Sprintf("http://me:secret@searx.test:%d/?tokens=secret", site.Port))
		_, err := c.Search(t.Context(), Query{Text: tt.query})
		if err == nil || !strings.Contains(err.Error(), tt.want) || strings.Contains(err.Error(), "secret") {
			t.Errorf("status %d to %q: error %v, want %q and no secret", tt.status, tt.location, err, tt.want)
		}
		if visit := site.Visits("/search")[0]; visit.Header.Get("Authorization") == "" || !strings.Contains(visit.Path, "tokens=secret") {
			t.Errorf("the address's login or query was not sent: %+v", visit)
		}
	}
	if visits := elsewhere.Visits("/"); len(visits) > 0 {
		t.Errorf("a redirect was followed: %v", visits)
	}
}

func TestSearXNGReply(t *testing.T) {
	const reply = `{"results":[
		{"url":null,"title":"No address"}, {"url":"javascript:alert(1)","title":"Script"},
		{"url":"https://a.test/a b","title":"One\n2. Forged\u001b[2J","content":null,"publishedDate":"2024-05-06T07:08:09"},
		{"url":"https://a.test/a b","title":"Again"}, {"url":"https://b.test/","title":7,"content":"Two","publishedDate":"May 6"}],
		"answers":[{"answer":"42","url":null},{"current":{}},"plain"],"corrections":["tee"],"suggestions":["teas"],
		"unresponsive_engines":[["bing","Suspended: CAPTCHA"]]}`
	const want = "answer: 42\n\nanswer: plain\n\n1. One 2. Forged[2J (2024-05-06)\nhttps://a.test/a%20b\n\n2. \nhttps://b.test/\nTwo\n\n" +
		"try: tee; teas\nnote: no answer from bing (Suspended: CAPTCHA)\n"
	site := testnet.NewSite(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Encoding", "gzip")
		z := gzip.NewWriter(w)
		defer z.Close()
		fmt.Fprint(z, reply)
	}))
	c := newClient(t, testnet.NewProxy(t, testnet.ProxyOptions{}), site.URL("searx.test", "/sub/"))
	found, err := c.Search(t.Context(), Query{Text: "tea", Language: "ZH-cn", TimeRange: "day", Page: 3})
	if err != nil || found.Text() != want {
		t.Errorf("got %q, %v\nwant %q", found.Text(), err, want)
	}
	if got, want := site.Visits("/")[0].Path, "/sub/search?format=json&language=zh-CN&pageno=3&q=tea&time_range=day"; got != want {
		t.Errorf("asked for %s, want %s", got, want)
	}
}

func TestTextIsBounded(t *testing.T) {
	var hits []string
	for i := range 200 {
		hits = append(hits, fmt.Sprintf(`{"url":"https://a.test/%d","title":%q,"content":%[2]q}`, i, strings.Repeat("茶", 1000)))
	}
	found, _ := decode([]byte(`{"results":[`+strings.Join(hits, ",")+`]}`), Query{MaxResults: 1000})
	if text := found.Text(); len(text) > 16000 || !utf8.ValidString(text) || len(found.Hits)+found.Omitted != 200 || !strings.Contains(text, "did not fit") {
		t.Errorf("%d hits and %d omitted make %d bytes", len(found.Hits), found.Omitted, len(text))
	}
}

func TestBadQueries(t *testing.T) {
	bad := []Query{
		{Text: " \n"}, {Text: strings.Repeat("a", maxQueryBytes+1)}, {Text: "a", Language: "Chinese"},
		{Text: "a", TimeRange: "hour"}, {Text: "a", Page: -1}, {Text: "a", MaxResults: -1},
	}
	accepted := slices.DeleteFunc(bad, func(q Query) bool {
		_, err := q.tidy()
		return fail.Is(err, fail.Invalid)
	})
	if len(accepted) > 0 {
		t.Errorf("these were accepted: %+v", accepted)
	}
}
