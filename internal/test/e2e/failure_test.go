package e2e

import (
	"bytes"
	"compress/gzip"
	"crypto/tls"
	"fmt"
	"net/http"
	"runtime"
	"strings"
	"testing"

	"pacfetch/internal/test/testnet"
)

func TestFailureKinds(t *testing.T) {
	eachTrip(t, func(t *testing.T, tr trip) {
		dead, open := deadHop(t), openProxy(t)
		locked := testnet.NewProxy(t, testnet.ProxyOptions{User: "u", Password: "p"})
		routes := testnet.Routes{"dead.test": dead, "locked.test": locked.Hop, "open.test": open.Hop, "template.test": "__PROXY__"}
		closed := strings.Replace(tr.site.URL("127.0.0.1", "/"), tr.site.Addr, testnet.DeadAddr(t), 1)
		for _, tt := range []struct {
			name, url, kind string
			words           []string
		}{
			{"dead proxy", tr.site.URL("dead.test", "/"), "proxy_unreachable", []string{"dead.test", dead}},
			{"407", tr.site.URL("locked.test", "/"), "proxy_auth", []string{locked.Hop, "PACFETCH_PROXY_AUTH"}},
			{"unknown name", tr.site.URL("nowhere.test", "/"), "dns", []string{"nowhere.test", "DIRECT"}},
			{"closed port", closed, "connect", []string{"127.0.0.1", "DIRECT"}},
			{"unusable answer", tr.site.URL("template.test", "/"), "pac", []string{"__PROXY__"}},
			{
				"dead proxy after a redirect", tr.site.URL("open.test", redirectTo(tr.site.URL("dead.test", "/"))),
				"proxy_unreachable", []string{"dead.test", dead},
			},
		} {
			t.Run(tt.name, func(t *testing.T) {
				wantFailure(t, tr.user(t, routes).Fetch(tt.url, "--engine", tr.engine), tt.kind, tt.words...)
			})
		}
		t.Run("silent site", func(t *testing.T) {
			wantFailure(t, tr.fetch(tr.user(t, routes), "open.test", "/hang", "--timeout", "1"), "timeout", "open.test")
		})
	})
}

func TestSquidCannotResolve(t *testing.T) {
	eachTrip(t, func(t *testing.T, tr trip) {
		squid := tr.squid(t, testnet.SquidOptions{})
		wantFailure(t, tr.fetch(tr.user(t, testnet.Routes{"*": squid.Hop}), "nowhere.test", "/"), "dns", "nowhere.test", squid.Hop)
	})
}

func TestErrorStatus(t *testing.T) {
	eachTrip(t, func(t *testing.T, tr trip) {
		u := tr.user(t, testnet.Routes{"*": openProxy(t).Hop})
		// The site's own 403 and 503 must not be blamed on the proxy.
		for _, status := range []int{403, 404, 503} {
			got := tr.fetch(u, "a.test", fmt.Sprint("/status/", status))
			wantWords(t, got.Content, "The site explains its status.")
			if tr.engine == "servo" && tr.site == tr.secure && got.Status == 0 {
				continue // servo reports no status, and the relay does not read TLS
			}
			wantFailure(t, got, "http", fmt.Sprint(status))
			if got.Status != status {
				t.Errorf("want the status %d, got %v", status, got)
			}
		}
	})
}

func TestCertificates(t *testing.T) {
	eachEngine(t, func(t *testing.T, engine string) {
		w := newWeb(t)
		tr, proxy := trip{w, engine, w.secure}, openProxy(t)
		u := testnet.NewUser(t)
		u.UsePAC(testnet.Routes{"*": proxy.Hop}.PAC())

		wantFailure(t, tr.fetch(u, "a.test", "/"), "tls", "a.test", w.ca.Name, "--ca-file")
		wantFailure(t, tr.fetch(u, "a.test", "/", "--ca-file", testnet.NewCA(t).File), "tls", w.ca.Name)
		wantFailure(t, tr.fetch(u, "expired.test", "/", "--ca-file", w.ca.File), "tls", "expired.test")
		wantFailure(t, tr.fetch(u, "wrong-name.test", "/", "--ca-file", w.ca.File), "tls", "wrong-name.test")
		wantPage(t, tr.fetch(u, "a.test", "/", "--ca-file", w.ca.File), "a.test", proxy.Hop)
	})
}

func TestAdviceNamesTheCause(t *testing.T) {
	eachEngine(t, func(t *testing.T, engine string) {
		w, proxy := newWeb(t), openProxy(t)
		u := w.user(t, testnet.Routes{"*": proxy.Hop, "direct.test": "DIRECT"})
		fetch := func(site *testnet.Site, host string) testnet.Fetched {
			return u.Fetch(site.URL(host, "/"), "--engine", engine)
		}
		for _, version := range []uint16{tls.VersionTLS12, tls.VersionTLS13} {
			config := w.ca.ServerConfig()
			config.ClientAuth, config.MaxVersion = tls.RequireAnyClientCert, version
			wantFailure(t, fetch(testnet.NewTLSSiteWith(t, config, w), "a.test"), "tls", "client certificate")
		}
		wantFailure(t, fetch(testnet.NewTLSSite(t, w.ca.Intermediate(t), w), "a.test"), "tls", "without the intermediate")
		garbled := testnet.NewSite(t, testnet.Raw("HTTP/1.1 200 OK\r\nContent-Length: 4, 5\r\n\r\nhello"))
		wantFailure(t, fetch(garbled, "direct.test"), "http", "not valid HTTP")
	})
}

func TestCAFileAddsToSystemRoots(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux lets a test choose the system's roots")
	}
	eachEngine(t, func(t *testing.T, engine string) {
		intercepted, public, proxy := newWeb(t), newWeb(t), openProxy(t)
		u := intercepted.user(t, testnet.Routes{"*": proxy.Hop})
		u.Setenv("SSL_CERT_FILE", public.ca.File)
		for _, w := range []*web{intercepted, public} {
			wantPage(t, u.Fetch(w.secure.URL("a.test", "/"), "--engine", engine), "a.test", proxy.Hop)
		}
	})
}

// A real page may have the title that servo gives its error pages.
func TestPageThatLooksLikeAnError(t *testing.T) {
	eachTrip(t, func(t *testing.T, tr trip) {
		tr.Handle("/faq", testnet.HTML(testnet.Article("Error loading page", "<p>Served to a.test</p>")))
		proxy := openProxy(t)
		wantPage(t, tr.fetch(tr.user(t, testnet.Routes{"*": proxy.Hop}), "a.test", "/faq"), "a.test", proxy.Hop)
	})
}

func TestBrokenResponses(t *testing.T) {
	t.Parallel()
	w := newWeb(t)
	w.HandleFunc("/loop", func(rw http.ResponseWriter, r *http.Request) { http.Redirect(rw, r, "/loop", http.StatusFound) })
	w.HandleFunc("/cut", func(rw http.ResponseWriter, _ *http.Request) {
		rw.Header().Set("Content-Length", "100000")
		writeArticle(rw, http.StatusOK, "")
	})
	block := strings.Repeat("a", 1<<20)
	w.HandleFunc("/huge", func(rw http.ResponseWriter, _ *http.Request) {
		for range 512 {
			if _, err := fmt.Fprint(rw, block); err != nil {
				return
			}
		}
	})
	var member bytes.Buffer
	zw := gzip.NewWriter(&member)
	fmt.Fprint(zw, block)
	zw.Close()
	w.HandleFunc("/bomb", func(rw http.ResponseWriter, _ *http.Request) {
		rw.Header().Set("Content-Encoding", "gzip")
		fmt.Fprint(rw, strings.Repeat(member.String(), 512))
	})
	for _, engine := range []string{"http", "curl"} {
		t.Run(engine, func(t *testing.T) {
			if engine == "curl" {
				testnet.Program(t, "curl")
			}
			tr, u := trip{w, engine, w.plain}, w.user(t, nil)
			wantFailure(t, tr.fetch(u, "direct.test", "/huge"), "too_large")
			wantFailure(t, tr.fetch(u, "direct.test", "/bomb"), "too_large")
			for _, path := range []string{"/loop", "/cut", redirectTo("file://" + u.WriteFile("private.txt", "Not for the web"))} {
				got := tr.fetch(u, "direct.test", path)
				if got.OK || got.Error.Kind == "timeout" || strings.Contains(got.Content, "Not for the web") {
					t.Errorf("want a prompt failure, got %v", got)
				}
			}
		})
	}
}

func TestMissingEngine(t *testing.T) {
	t.Parallel()
	w := newWeb(t)
	u := w.user(t, nil)
	u.Setenv("PATH", u.Home)
	url := w.plain.URL("direct.test", "/")
	wantPage(t, u.Fetch(url), "direct.test", "DIRECT")
	wantFailure(t, u.Fetch(url, "--engine", "servo", "--servo-bin", "~/absent"), "engine", "servo", "nstall")
	wantFailure(t, u.Fetch(url, "--engine", "curl", "--curl-bin", "~/absent"), "engine", "curl", "nstall")
}
