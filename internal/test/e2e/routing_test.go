package e2e

import (
	"bufio"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"pacfetch/internal/test/testnet"
)

var proxyVariables = []string{"http_proxy", "https_proxy", "all_proxy", "HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY"}

func TestRealProxies(t *testing.T) {
	eachTrip(t, func(t *testing.T, tr trip) {
		squid := tr.squid(t, testnet.SquidOptions{Hosts: []string{"failover.test"}})
		socks := testnet.StartMicrosocks(t, testnet.DaemonOptions{Hosts: []string{"socks.test"}})
		routes := testnet.Routes{
			"squid.test":    squid.Hop,
			"socks.test":    socks.Hop,
			"failover.test": deadHop(t) + "; " + squid.Hop,
		}
		for _, tt := range []struct{ name, host, route string }{
			{"proxy-only host", "squid.test", squid.Hop},
			{"SOCKS-only host", "socks.test", socks.Hop},
			{"dead first proxy", "failover.test", squid.Hop},
			{"direct host", "direct.test", "DIRECT"},
		} {
			t.Run(tt.name, func(t *testing.T) {
				u := tr.user(t, routes)
				got := tr.fetch(u, tt.host, "/")
				wantPage(t, got, tt.host, tt.route)
				if got.Engine != tr.engine || got.Title != "Tides" {
					t.Errorf("want the engine %s and the title Tides, got %v", tr.engine, got)
				}
				if tt.route != "DIRECT" && u.DNS.Asked(tt.host) {
					t.Errorf("%s was looked up locally, though its proxy resolves it", tt.host)
				}
			})
		}
		t.Run("redirect to another route", func(t *testing.T) {
			final := tr.site.URL("squid.test", "/landed")
			got := tr.fetch(tr.user(t, routes), "direct.test", redirectTo(final))
			wantPage(t, got, "squid.test", squid.Hop)
			if got.FinalURL != final {
				t.Errorf("finalUrl = %q, want %q", got.FinalURL, final)
			}
		})
		t.Run("stale variables", func(t *testing.T) {
			stale, u := openProxy(t), tr.user(t, routes)
			for _, name := range proxyVariables {
				u.Setenv(name, "http://"+stale.Addr)
			}
			wantPage(t, tr.fetch(u, "direct.test", redirectTo(tr.site.URL("squid.test", "/"))), "squid.test", squid.Hop)
			if asked := stale.Requests(); len(asked) > 0 {
				t.Errorf("the stale proxy was asked %v", asked)
			}
		})
		if tr.site == tr.plain {
			// Squid would have refused a CONNECT to this port.
			if got := squid.WaitLog(t, "200", tr.site.URL("squid.test", "/")); got.Method != http.MethodGet {
				t.Errorf("Squid logged %+v, want a GET", got)
			}
		}
	})
}

func TestScriptOnAnotherRoute(t *testing.T) {
	t.Parallel()
	testnet.Program(t, "servo-fetch")
	w := newWeb(t)
	squid := w.squid(t, testnet.SquidOptions{})
	socks := testnet.StartMicrosocks(t, testnet.DaemonOptions{Hosts: []string{"socks.test"}})
	u := w.user(t, testnet.Routes{"squid.test": squid.Hop, "socks.test": socks.Hop, "dead.test": deadHop(t)})
	for _, site := range []*testnet.Site{w.plain, w.secure} {
		// A script that cannot be had is not the page's failure.
		for host, want := range map[string]string{"socks.test": "Script ran", "dead.test": "No script yet"} {
			got := u.Fetch(site.URL("squid.test", withScript(site.URL(host, "/lib.js"))), "--engine", "servo")
			if !got.OK || got.Route != squid.Hop || !strings.Contains(got.Content, want) {
				t.Errorf("want %q by %s, got %v", want, squid.Hop, got)
			}
		}
	}
}

func TestOtherHops(t *testing.T) {
	eachTrip(t, func(t *testing.T, tr trip) {
		t.Run("HTTPS", func(t *testing.T) {
			squid := tr.squid(t, testnet.SquidOptions{TLS: tr.ca})
			wantPage(t, tr.fetch(tr.user(t, testnet.Routes{"*": squid.Hop}), "squid.test", "/"), "squid.test", squid.Hop)
		})
		t.Run("SOCKS4", func(t *testing.T) {
			socks := testnet.NewSOCKS4Proxy(t, testnet.ProxyOptions{})
			wantPage(t, tr.fetch(tr.user(t, testnet.Routes{"*": socks.Hop}), "direct.test", "/"), "direct.test", socks.Hop)
		})
		t.Run("SOCKS to a version 5 server", func(t *testing.T) {
			socks := testnet.StartMicrosocks(t, testnet.DaemonOptions{Hosts: []string{"socks.test"}})
			got := tr.fetch(tr.user(t, testnet.Routes{"*": "SOCKS " + socks.Addr}), "socks.test", "/")
			wantWords(t, got.Content, "Served to socks.test")
			wantWords(t, got.Route, "SOCKS", socks.Addr)
		})
	})
}

func TestFailover(t *testing.T) {
	t.Parallel()
	w, good := newWeb(t), openProxy(t)
	for name, first := range map[string]string{
		"unknown name":          "PROXY nowhere.test:3128",
		"dead SOCKS5":           "SOCKS5 " + testnet.DeadAddr(t),
		"untrusted HTTPS proxy": testnet.NewHTTPSProxy(t, testnet.NewCA(t), testnet.ProxyOptions{}).Hop,
		"closes at once":        "PROXY " + testnet.NewSOCKS5Proxy(t, testnet.ProxyOptions{}).Addr,
		"invalid entry":         "BOGUS x",
	} {
		t.Run(name, func(t *testing.T) {
			u := w.user(t, testnet.Routes{"*": first + "; " + good.Hop})
			wantPage(t, u.Fetch(w.plain.URL("a.test", "/")), "a.test", good.Hop)
			wantPage(t, u.Fetch(w.secure.URL("a.test", "/")), "a.test", good.Hop)
		})
	}
	t.Run("DIRECT is not appended", func(t *testing.T) {
		wantFailure(t, w.user(t, testnet.Routes{"*": deadHop(t)}).Fetch(w.plain.URL("direct.test", "/never")), "proxy_unreachable")
		if visits := w.plain.Visits("/never"); len(visits) > 0 {
			t.Errorf("the site was visited: %v", visits)
		}
	})
}

func TestProxyDiesMidRequest(t *testing.T) {
	eachTrip(t, func(t *testing.T, tr trip) {
		first, second := openProxy(t), openProxy(t)
		tr.HandleFunc("/fatal", func(w http.ResponseWriter, _ *http.Request) {
			first.Close()
			writeArticle(w, http.StatusOK, "<p>Served to a.test</p>")
		})
		wantPage(t, tr.fetch(tr.user(t, testnet.Routes{"*": first.Hop + "; " + second.Hop}), "a.test", "/fatal"), "a.test", second.Hop)
	})
}

func TestProxyDiesMidHandshake(t *testing.T) {
	eachEngine(t, func(t *testing.T, engine string) {
		w, dying, second := newWeb(t), testnet.Listen(t), openProxy(t)
		go func() {
			conn, err := dying.Accept()
			if err != nil {
				return
			}
			defer conn.Close()
			defer dying.Close()
			r := bufio.NewReader(conn)
			if _, err := http.ReadRequest(r); err == nil {
				fmt.Fprint(conn, "HTTP/1.1 200 OK\r\n\r\n")
				_, _ = r.Peek(1) // wait for the client's hello
			}
		}()
		u := w.user(t, testnet.Routes{"*": fmt.Sprint("PROXY ", dying.Addr(), "; ", second.Hop)})
		wantPage(t, u.Fetch(w.secure.URL("a.test", "/"), "--engine", engine), "a.test", second.Hop)
	})
}

func TestHangingProxyIsDemoted(t *testing.T) {
	t.Parallel()
	for _, tt := range []struct{ keyword, scheme string }{{"PROXY", "https"}, {"PROXY", "http"}, {"SOCKS5", "https"}} {
		t.Run(tt.keyword+" "+tt.scheme, func(t *testing.T) {
			t.Parallel()
			w, hanger, good := newWeb(t), testnet.NewHanger(t), openProxy(t)
			site := map[string]*testnet.Site{"http": w.plain, "https": w.secure}[tt.scheme]
			c := w.user(t, testnet.Routes{"*": tt.keyword + " " + hanger.Addr + "; " + good.Hop}).MCP()

			// The first call succeeds within its default time, so the hang cost only a part of it.
			start := time.Now()
			wantWords(t, c.Call("fetch", testnet.Args{"url": site.URL("a.test", "/")}).Text, "Served to a.test", good.Hop)
			t.Logf("the first call took %v", time.Since(start))
			tried := hanger.Accepted()
			wantWords(t, c.Call("fetch", testnet.Args{"url": site.URL("b.test", "/")}).Text, "Served to b.test", good.Hop)
			if tried == 0 || hanger.Accepted() != tried {
				t.Errorf("the hanging proxy had %d connections, then %d; want some, then no more", tried, hanger.Accepted())
			}
		})
	}
}

func TestRefusalIsNotEvaded(t *testing.T) {
	eachTrip(t, func(t *testing.T, tr trip) {
		const host = "denied.direct.test"
		squid := tr.squid(t, testnet.SquidOptions{Deny: []string{host}})
		socks := testnet.NewSOCKS5Proxy(t, testnet.ProxyOptions{Deny: []string{host}})
		next := openProxy(t)
		for _, first := range []string{squid.Hop, socks.Hop} {
			u := tr.user(t, testnet.Routes{"*": first + "; " + next.Hop + "; DIRECT"})
			wantFailure(t, tr.fetch(u, host, "/"), "proxy_refused", host, first)
		}
		if asked, visits := next.Requests(), tr.site.Visits("/"); len(asked)+len(visits) > 0 {
			t.Errorf("the next proxy was asked %v, and the site %v", asked, visits)
		}
	})
}

func TestWithoutPAC(t *testing.T) {
	eachEngine(t, func(t *testing.T, engine string) {
		w := newWeb(t)
		tr := trip{w, engine, w.secure}
		fromEnv, fromFlag := openProxy(t), testnet.NewSOCKS5Proxy(t, testnet.ProxyOptions{})
		u := w.user(t, nil)
		wantPage(t, tr.fetch(u, "direct.test", "/1"), "direct.test", "DIRECT")
		u.Setenv("HTTPS_PROXY", "http://"+fromEnv.Addr)
		wantPage(t, tr.fetch(u, "a.test", "/2"), "a.test", fromEnv.Hop)
		wantPage(t, tr.fetch(u, "a.test", "/3", "--proxy", "socks5://"+fromFlag.Addr), "a.test", fromFlag.Hop)
		u.Setenv("no_proxy", "other.test, .direct.test")
		wantPage(t, tr.fetch(u, "in.direct.test", "/4"), "in.direct.test", "DIRECT")
	})
}

// The script must see one URL the same way, whichever engine fetches it.
func TestScriptArguments(t *testing.T) {
	eachTrip(t, func(t *testing.T, tr trip) {
		withPath, withoutPath := openProxy(t), openProxy(t)
		u := tr.user(t, nil)
		u.UsePAC(`function FindProxyForURL(url, host) {
			return shExpMatch(url, "*/private/*") ? "` + withPath.Hop + `" : "` + withoutPath.Hop + `";
		}`)
		want := withPath.Hop
		if tr.site == tr.secure {
			want = withoutPath.Hop
		}
		wantPage(t, tr.fetch(u, "a.test", "/private/page?q=1"), "a.test", want)
	})
}
