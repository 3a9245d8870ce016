package source

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"go.uber.org/goleak"

	"golang.org/x/text/encoding/unicode"

	"pacfetch/internal/fail"
	"pacfetch/internal/test/testnet"
	"pacfetch/pac"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func script(answer string) string {
	return fmt.Sprintf("function FindProxyForURL() { return %q }", answer)
}

// A server answers with whichever handler it was last given.
type server struct {
	url      string
	handler  atomic.Value
	requests atomic.Int32
}

func newServer(t *testing.T, h http.HandlerFunc) *server {
	s := &server{}
	s.set(h)
	ts := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.requests.Add(1)
		s.handler.Load().(http.HandlerFunc)(w, r)
	}))
	t.Cleanup(ts.Close)
	s.url = ts.URL + "/proxy.pac?token=secret"
	return s
}

func (s *server) set(h http.HandlerFunc) { s.handler.Store(h) }

func send(body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, body) }
}

func hang(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }

func open(t *testing.T, opts Options) *Source {
	opts.Client = &http.Client{Transport: &http.Transport{}}
	s := Open(opts)
	t.Cleanup(s.Close)
	return s
}

// ask returns the script's answer, or its error's text.
func ask(s *Source) string {
	raw, err := s.FindProxy(context.Background(), &url.URL{Scheme: "http", Host: "a.test"})
	if err != nil {
		return err.Error()
	}
	return raw
}

func check(t *testing.T, s *Source, want string) {
	t.Helper()
	if got := ask(s); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func becomes(t *testing.T, s *Source, want string) {
	t.Helper()
	testnet.Eventually(t, "the answer "+want, func() bool { return ask(s) == want })
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestLastGoodScriptStays(t *testing.T) {
	for want, h := range map[string]http.HandlerFunc{
		"404":       func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusNotFound) },
		"empty":     send(""),
		"HTML page": send("<html>Sign in</html>"),
		"line 1":    send(script("new")[:30]),
		"16 MB":     send(strings.Repeat(" ", pac.MaxSize+1)),
		"cut short": func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Length", "999")
			send(script("new"))(w, r)
		},
		"unsupported protocol": http.RedirectHandler("file:///proxy.pac", http.StatusFound).ServeHTTP,
	} {
		srv := newServer(t, send(script("good")))
		opts := Options{Location: srv.url, CacheDir: t.TempDir()}
		running := open(t, opts)
		check(t, running, "good")
		srv.set(h)
		running.Reload()
		testnet.Eventually(t, "a failed refresh", func() bool { return running.Status(t.Context()).Stale })
		check(t, running, "good")

		opts.MaxAge = time.Nanosecond
		restarted := open(t, opts)
		check(t, restarted, "good")
		if status := restarted.Status(t.Context()); !status.Stale || !status.Loaded {
			t.Errorf("%s: status %+v, want loaded and stale", want, status)
		}

		status := open(t, Options{Location: srv.url}).Status(t.Context())
		if text := fmt.Sprint(status); !fail.Is(status.Err, fail.PAC) || !strings.Contains(text, want) || strings.Contains(text, "secret") {
			t.Errorf("without a cache: %s, want %q", text, want)
		}
	}
}

func TestCommandRefreshesOnlyAStaleScript(t *testing.T) {
	srv := newServer(t, send(script("old")))
	opts := Options{Location: srv.url, CacheDir: t.TempDir()}
	check(t, open(t, opts), "old")
	srv.set(send(script("new")))
	check(t, open(t, opts), "old")
	if n := srv.requests.Load(); n != 1 {
		t.Errorf("%d downloads, want 1", n)
	}
	opts.MaxAge = time.Nanosecond
	check(t, open(t, opts), "new")
	srv.set(hang)
	check(t, open(t, opts), "new")
}

func TestServerRefreshesInBackground(t *testing.T) {
	release := make(chan struct{})
	srv := newServer(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("If-None-Match") != `"v1"` {
			t.Errorf("the refresh is not conditional: %v", r.Header)
		}
		<-release
		w.WriteHeader(http.StatusNotModified)
	})
	var changes atomic.Int32
	opts := Options{Location: srv.url, CacheDir: t.TempDir(), MaxAge: time.Millisecond, Background: true, OnChange: func() { changes.Add(1) }}
	must(t, os.CopyFS(filepath.Join(opts.CacheDir, "pac"), os.DirFS("testdata")))
	must(t, os.Rename(filepath.Join(opts.CacheDir, "pac", "v1.cache"), (&Source{opts: opts, origin: parseOrigin(srv.url)}).cachePath()))
	s := open(t, opts)
	check(t, s, "PROXY cached.test:3128")
	first := s.Status(t.Context()).Fetched
	close(release)
	testnet.Eventually(t, "a 304 to renew the script", func() bool { return s.Status(t.Context()).Fetched.After(first) })
	srv.set(send(script("new")))
	becomes(t, s, "new")
	testnet.Eventually(t, "one change", func() bool { return changes.Load() == 1 })
}

func TestUnreachableAtFirst(t *testing.T) {
	srv := newServer(t, hang)
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Second)
	defer cancel()
	if status := open(t, Options{Location: srv.url}).Status(ctx); !fail.Is(status.Err, fail.PAC) {
		t.Errorf("got %v, want a pac error before the deadline", status.Err)
	}
	srv.set(http.NotFound)
	s := open(t, Options{Location: srv.url, Background: true})
	if got := ask(s); !strings.Contains(got, "404") {
		t.Errorf("got %q, want a 404", got)
	}
	srv.set(send(script("up")))
	becomes(t, s, "up")
}

func TestSharedCache(t *testing.T) {
	srv := newServer(t, send(script("ok")))
	opts := Options{Location: srv.url, CacheDir: t.TempDir(), MaxAge: time.Nanosecond}
	var wg sync.WaitGroup
	for range 8 {
		wg.Go(func() { s := open(t, opts); check(t, s, "ok"); s.Close() })
	}
	wg.Wait()
	opts.MaxAge = time.Hour
	path := open(t, opts).cachePath()
	good, err := os.ReadFile(path)
	must(t, err)
	if _, err := readCache(path); err != nil || strings.Contains(string(good), "secret") {
		t.Errorf("cache holds %q: %v", good, err)
	}
	srv.set(send(script("downloaded")))
	for _, edit := range [][2]string{{`"ok"`, `"no"`}, {`"version":1`, `"version":2`}, {"{", ""}} {
		must(t, os.WriteFile(path, []byte(strings.Replace(string(good), edit[0], edit[1], 1)), 0o600))
		check(t, open(t, opts), "downloaded")
	}
	opts.CacheDir = path // not a folder
	check(t, open(t, opts), "downloaded")
}

func TestReloadRestartsTheScript(t *testing.T) {
	var ip atomic.Value
	ip.Store("192.168.1.9")
	path := testnet.WriteFile(t, t.TempDir(), "a.pac", "var ip = myIpAddress(); function FindProxyForURL() { return ip }")
	s := open(t, Options{Location: path, Script: pac.Options{
		LocalAddrs: func() []netip.Addr { return []netip.Addr{netip.MustParseAddr(ip.Load().(string))} },
	}})
	check(t, s, "192.168.1.9")
	ip.Store("10.8.0.2")
	s.Reload()
	becomes(t, s, "10.8.0.2")
}

func TestFileIsWatched(t *testing.T) {
	dir, other := t.TempDir(), t.TempDir()
	path := testnet.WriteFile(t, dir, "a b.pac", script("1"))
	s := open(t, Options{Location: (&url.URL{Scheme: "file", Path: filepath.ToSlash(path)}).String(), Background: true})
	check(t, s, "1")
	for i, save := range []func(body string){
		func(body string) { testnet.WriteFile(t, dir, "a b.pac", body) },
		func(body string) { must(t, os.Rename(testnet.WriteFile(t, dir, "tmp", body), path)) },
		func(body string) {
			must(t, os.Symlink(testnet.WriteFile(t, other, "target", body), path+".new"))
			must(t, os.Rename(path+".new", path))
		},
		func(body string) { testnet.WriteFile(t, other, "target", body) },
		func(body string) {
			must(t, os.Remove(path))
			testnet.Eventually(t, "the loss to show", func() bool { return s.Status(t.Context()).Stale })
			check(t, s, "saved 3")
			testnet.WriteFile(t, dir, "a b.pac", body)
		},
	} {
		save(script(fmt.Sprint("saved ", i)))
		becomes(t, s, fmt.Sprint("saved ", i))
	}
}

func TestCharsetHeader(t *testing.T) {
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM).NewEncoder().String(script("中"))
	for label, body := range map[string]string{
		"gbk":        strings.Replace(script("x"), `"x"`, "'\xd6\xd0'", 1),
		"iso-8859-1": "\ufeff" + script("中"),
		"utf-16":     wide,
		"utf-8":      "// \xb4\xfa\xc0\xed\n" + script("中"),
		"unknown":    script("中"),
	} {
		srv := newServer(t, testnet.Content("text/plain; charset="+label, body).ServeHTTP)
		check(t, open(t, Options{Location: srv.url}), "中")
	}
}

func TestUnknownIssuerIsNamed(t *testing.T) {
	server := httptest.NewUnstartedServer(send(script("DIRECT")))
	server.Config.ErrorLog = slog.NewLogLogger(slog.DiscardHandler, slog.LevelError)
	server.StartTLS()
	defer server.Close()
	got, issuer := ask(open(t, Options{Location: server.URL})), server.Certificate().Issuer.String()
	if !strings.Contains(got, issuer) || !strings.Contains(got, "--ca-file") {
		t.Errorf("got %q, want the issuer %s and --ca-file", got, issuer)
	}
}

func TestSkippedEntryIsLoggedOnce(t *testing.T) {
	for answer, want := range map[string]string{
		"PROXY ${GATEWAY}:80; PROXY ${SPARE}:80; DIRECT": "GATEWAY",
		"PROXY li:hunter;2@p.test:1; DIRECT":             "credentials",
		"PROXY p.test:1; DIRECT; ":                       "",
	} {
		var log strings.Builder
		path := testnet.WriteFile(t, t.TempDir(), "a.pac", script(answer))
		s := open(t, Options{Location: path, Log: slog.New(slog.NewTextHandler(&log, nil))})
		check(t, s, answer)
		check(t, s, answer)
		s.Close()
		if got := log.String(); strings.Count(got, "skipping") != min(len(want), 1) || !strings.Contains(got, want) || strings.Contains(got, "hunter") {
			t.Errorf("%q logged %q, want %q once", answer, got, want)
		}
	}
}

func TestBadLocations(t *testing.T) {
	for location, want := range map[string]string{
		"ftp://u:secret@h.test/a":       "http, https or file",
		"http://u:secret@h.test:x/":     "http, https or file",
		filepath.Join(t.TempDir(), "a"): "cannot read",
		t.TempDir():                     "not a regular file",
	} {
		if got := ask(open(t, Options{Location: location})); !strings.Contains(got, want) || strings.Contains(got, "secret") {
			t.Errorf("%s: got %q, want %q", location, got, want)
		}
	}
	if got := parseOrigin("WPAD").url; got != wpadURL {
		t.Errorf("wpad is at %q", got)
	}
}
