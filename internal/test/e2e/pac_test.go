package e2e

import (
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"unicode/utf16"

	"pacfetch/internal/test/testnet"
)

// A pacHost serves a PAC, or whatever has taken its place.
type pacHost struct {
	*testnet.Site
	url         string
	handler     atomic.Pointer[http.HandlerFunc]
	notModified atomic.Int32
}

func newPACHost(t *testing.T, route string) *pacHost {
	h := new(pacHost)
	h.publish(route)
	h.Site = testnet.NewSite(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { (*h.handler.Load())(w, r) }))
	h.url = h.URL("pac.direct.test", "/proxy.pac")
	return h
}

func (h *pacHost) serve(f http.HandlerFunc) { h.handler.Store(&f) }

// publish serves a script that sends everything by route.
func (h *pacHost) publish(route string) {
	etag := fmt.Sprintf(`"%x"`, crc32.ChecksumIEEE([]byte(route)))
	h.serve(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("ETag", etag)
		if r.Header.Get("If-None-Match") == etag {
			h.notModified.Add(1)
			w.WriteHeader(http.StatusNotModified)
			return
		}
		fmt.Fprint(w, allBy(route))
	})
}

func allBy(route string) string { return testnet.Routes{"*": route}.PAC() }

// wantRoute checks the route that the route command gives http://a.test/.
func wantRoute(t *testing.T, u *testnet.User, want string, flags ...string) {
	t.Helper()
	if got := u.Run(append([]string{"route", "http://a.test/"}, flags...)...); got.Code != 0 || got.Stdout != "http://a.test/\t"+want+"\n" {
		t.Errorf("want the route %s, got %v", want, got)
	}
}

// waitRoute fetches new pages until one comes by hop. None may fail meanwhile.
func waitRoute(t *testing.T, w *web, c *testnet.Client, hop string) {
	t.Helper()
	testnet.Eventually(t, "a page to come by "+hop, func() bool {
		got := c.Call("fetch", testnet.Args{"url": w.plain.URL("a.test", fmt.Sprint("/", len(w.plain.Visits("/"))))})
		if got.IsError {
			t.Fatalf("while waiting for %s: %v", hop, got)
		}
		return strings.Contains(got.Text, hop)
	})
}

func TestPACIsCachedAndRefreshed(t *testing.T) {
	t.Parallel()
	host, stale := newPACHost(t, "PROXY old.test:1"), openProxy(t)
	u := testnet.NewUser(t)
	u.Setenv("PACFETCH_PAC", host.url)
	u.Setenv("http_proxy", "http://"+stale.Addr)
	wantRoute(t, u, "PROXY old.test:1")

	wantRoute(t, u, "PROXY old.test:1", "--pac-max-age", "1ms")
	if n := host.notModified.Load(); n != 1 {
		t.Errorf("a stale script made %d conditional requests, want 1", n)
	}
	host.publish("PROXY new.test:1")
	wantRoute(t, u, "PROXY old.test:1")
	if n := len(host.Visits("/")); n != 2 {
		t.Errorf("the PAC's host has had %d requests, want 2: a fresh script needs none", n)
	}
	wantRoute(t, u, "PROXY new.test:1", "--pac-max-age", "1ms")
	if asked := stale.Requests(); len(asked) > 0 {
		t.Errorf("the PAC was downloaded through a proxy: %v", asked)
	}
}

func TestLastGoodPACSurvives(t *testing.T) {
	t.Parallel()
	const good = "PROXY good.test:1"
	for name, outage := range map[string]http.HandlerFunc{
		"captive portal": testnet.HTML(testnet.Article("Sign in", "")).ServeHTTP,
		"empty 404":      func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusNotFound) },
		"empty 200":      func(http.ResponseWriter, *http.Request) {},
		"syntax error":   testnet.Content("text/plain", "function FindProxyForURL( {").ServeHTTP,
		"silence":        func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() },
		"cut short": func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Length", "9999")
			fmt.Fprint(w, allBy("DIRECT"))
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			host, u := newPACHost(t, good), testnet.NewUser(t)
			u.Setenv("PACFETCH_PAC", host.url)
			u.Setenv("PACFETCH_PAC_MAX_AGE", "1ms")
			wantRoute(t, u, good)
			host.serve(outage)
			wantRoute(t, u, good)
			host.Close()
			wantRoute(t, u, good)
			wantWords(t, strings.ToLower(u.Run("health").Stdout), "stale", host.url)
		})
	}
}

func TestProcessesShareThePACCache(t *testing.T) {
	t.Parallel()
	host, u := newPACHost(t, ""), testnet.NewUser(t)
	var version atomic.Int32
	host.serve(func(w http.ResponseWriter, _ *http.Request) {
		n := int(version.Add(1))
		fmt.Fprint(w, "//", strings.Repeat("padding ", 20000*(n%4)), "\n", allBy(fmt.Sprint("PROXY shared.test:", n)))
	})
	args := []string{"route", "--pac", host.url, "--pac-max-age", "1ms", "http://a.test/"}
	var running []*testnet.Process
	for range 8 {
		running = append(running, u.Start(args...))
	}
	for _, p := range running {
		p.Wait()
		wantWords(t, p.Stdout.String(), "PROXY shared.test:")
	}
	host.Close()
	wantWords(t, u.Run(args...).Stdout, "PROXY shared.test:")
}

func TestServerRefreshesInBackground(t *testing.T) {
	t.Parallel()
	w, before, after := newWeb(t), openProxy(t), openProxy(t)
	host := newPACHost(t, before.Hop)
	c := w.user(t, nil).MCP("--pac", host.url, "--pac-max-age", "200ms")
	waitRoute(t, w, c, before.Hop)

	var waiting atomic.Int32
	release := make(chan struct{})
	host.serve(func(rw http.ResponseWriter, r *http.Request) {
		waiting.Add(1)
		defer waiting.Add(-1)
		select {
		case <-release:
			fmt.Fprint(rw, allBy(after.Hop))
		case <-r.Context().Done():
		}
	})
	testnet.Eventually(t, "a refresh to begin", func() bool {
		waitRoute(t, w, c, before.Hop)
		return waiting.Load() > 0
	})
	waitRoute(t, w, c, before.Hop)
	if waiting.Load() == 0 {
		t.Error("a call did not return until the refresh had given up")
	}
	close(release)
	waitRoute(t, w, c, after.Hop)
}

func TestLocalPACIsWatched(t *testing.T) {
	t.Parallel()
	w, first := newWeb(t), openProxy(t)
	u := w.user(t, testnet.Routes{"*": first.Hop})
	path, c := filepath.Join(u.Home, "proxy.pac"), u.MCP()
	waitRoute(t, w, c, first.Hop)

	symlink := func(target, name string) error {
		link := filepath.Join(u.Home, "new-link")
		if err := os.Symlink(target, link); err != nil {
			t.Skipf("symbolic links cannot be made here: %v", err)
		}
		return os.Rename(link, name)
	}
	for _, step := range []struct {
		name string
		save func(script string) error
	}{
		{"written in place", func(s string) error { return os.WriteFile(path, []byte(s), 0o644) }},
		{"renamed over", func(s string) error { return os.Rename(u.WriteFile("proxy.pac.swp", s), path) }},
		{"broken, then mended", func(s string) error {
			u.WriteFile("proxy.pac", "function (")
			testnet.Eventually(t, "health to report the error", func() bool {
				return strings.Contains(c.Call("health", testnet.Args{}).Text, "line 1")
			})
			waitRoute(t, w, c, "PROXY")
			return os.WriteFile(path, []byte(s), 0o644)
		}},
		{"replaced by a link", func(s string) error { return symlink(u.WriteFile("one/a.pac", s), path) }},
		{"link swapped", func(s string) error { return symlink(u.WriteFile("two/a.pac", s), path) }},
		{"link's target written", func(s string) error { u.WriteFile("two/a.pac", s); return nil }},
	} {
		t.Log(step.name)
		next := openProxy(t)
		if err := step.save(allBy(next.Hop)); err != nil {
			t.Fatal(err)
		}
		waitRoute(t, w, c, next.Hop)
	}
}

func TestPACFailureNeverGoesDirect(t *testing.T) {
	t.Parallel()
	w, fallback := newWeb(t), openProxy(t)
	u := w.user(t, nil)
	for _, tt := range []struct{ pac, word string }{
		{"http://" + testnet.DeadAddr(t) + "/proxy.pac", "proxy.pac"},
		{u.WriteFile("syntax.pac", "function FindProxyForURL() {\n\n  return (;\n}"), "line 3"},
		{u.WriteFile("throws.pac", "function FindProxyForURL() {\n  return missing();\n}"), "line 2"},
		{u.WriteFile("empty.pac", "var a;"), "FindProxyForURL"},
		{u.WriteFile("recursive.pac", "function FindProxyForURL() { return FindProxyForURL() + 1 }"), "stack"},
	} {
		wantFailure(t, u.Fetch(w.plain.URL("direct.test", "/refused"), "--pac", tt.pac), "pac", tt.word)
		wantPage(t, u.Fetch(w.plain.URL("direct.test", "/"), "--pac", tt.pac, "--pac-fallback", fallback.Hop), "direct.test", fallback.Hop)
	}
	if visits := w.plain.Visits("/refused"); len(visits) > 0 {
		t.Errorf("the site was reached without a route: %v", visits)
	}
}

func TestRunawayScriptHarmsNoOtherCall(t *testing.T) {
	t.Parallel()
	w := newWeb(t)
	u := w.user(t, nil)
	u.UsePAC(`function FindProxyForURL(url, host) {
		if (host == "loop.test") for (;;) {}
		return "` + openProxy(t).Hop + `";
	}`)
	c := u.MCP()
	var wg sync.WaitGroup
	wg.Go(func() {
		got, err := c.Try(t.Context(), "fetch", testnet.Args{"url": w.plain.URL("loop.test", "/")})
		if err != nil || !got.IsError || !strings.Contains(got.Text, "pac") {
			t.Errorf("want a failure of kind pac, got %v, %v", got, err)
		}
	})
	for range 5 {
		waitRoute(t, w, c, "PROXY")
	}
	wg.Wait()
	waitRoute(t, w, c, "PROXY")
}

func TestPACAsPeopleSaveIt(t *testing.T) {
	t.Parallel()
	const route = "PROXY a.test:1; SOCKS5 b.test:2"
	script := "// 代理\r\nconst hops = ['PROXY a.test:1', 'socks5 b.test:2 ', ''];\r\nfunction FindProxyForURL() { return hops.join('; ') }\r\n"
	wide := func(order binary.AppendByteOrder) string {
		var b []byte
		for _, unit := range utf16.Encode([]rune("\ufeff" + script)) {
			b = order.AppendUint16(b, unit)
		}
		return string(b)
	}
	u := testnet.NewUser(t)
	for name, content := range map[string]string{
		"bom":      "\ufeff" + script,
		"utf-16le": wide(binary.LittleEndian),
		"utf-16be": wide(binary.BigEndian),
		"gbk":      strings.Replace(script, "代理", "\xb4\xfa\xc0\xed", 1),
		"15 MB":    strings.Repeat("// a line of the list, kept as a comment\n", 15<<20/41) + script,
	} {
		u.WriteFile(name+".pac", content)
		wantRoute(t, u, route, "--pac", "~/"+name+".pac")
		wantRoute(t, u, route, "--pac", testnet.NewSite(t, testnet.Content("application/octet-stream", content)).URL("127.0.0.1", "/"))
	}
}

func TestPACResolvesNames(t *testing.T) {
	t.Parallel()
	u := testnet.NewUser(t)
	u.UsePAC(`function FindProxyForURL(url, host) { return isInNet(host, "127.0.0.0", "255.0.0.0") ? "DIRECT" : "PROXY out.test:1" }`)
	wantWords(t, u.Run("route", "http://wiki.direct.test/", "http://a.test/").Stdout,
		"http://wiki.direct.test/\tDIRECT\n", "http://a.test/\tPROXY out.test:1\n")
}

func TestWPADIsOptIn(t *testing.T) {
	t.Parallel()
	u := testnet.NewUser(t)
	wantRoute(t, u, "DIRECT")
	if u.DNS.Asked("wpad") {
		t.Error("wpad was looked up unasked")
	}
	got := u.Run("route", "--pac", "wpad", "http://a.test/")
	wantExit(t, got, 1)
	wantWords(t, got.Stdout+got.Stderr, "wpad")
}
