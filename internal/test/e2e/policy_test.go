package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pacfetch/internal/test/testnet"
	"pacfetch/internal/test/testnet/toyproxy"
)

// Every spelling here is of the loopback address, where the test's own site listens.
var loopbackSpellings = []string{
	"127.0.0.1", "localhost", "LOCALHOST.", "app.localhost", "127.1", "2130706433", "0x7f000001",
	"0177.0.0.1", "127.0.0.1.", "::ffff:127.0.0.1", "::ffff:7f00:1", "①②⑦.0.0.1",
}

func wantUnvisited(t *testing.T, site *testnet.Site) {
	t.Helper()
	if visits := site.Visits("/"); len(visits) > 0 {
		t.Errorf("the private site was reached: %v", visits)
	}
}

func wantPolicy(t *testing.T, got testnet.Reply, args testnet.Args, words ...string) {
	t.Helper()
	if !got.IsError || !strings.Contains(got.Text, "policy") {
		t.Errorf("fetch %v = %v, want a failure of kind policy", args, got)
	}
	wantWords(t, got.Text, words...)
}

func TestModelCannotReachPrivateHosts(t *testing.T) {
	eachEngine(t, func(t *testing.T, engine string) {
		w := newWeb(t)
		private := testnet.NewSite(t, w)
		c := w.user(t, testnet.Routes{"*": openProxy(t).Hop, "direct.test": "DIRECT"}).MCP()
		// direct.test looks public, but resolves to loopback.
		for _, host := range append([]string{"direct.test"}, loopbackSpellings...) {
			args := testnet.Args{"url": private.URL(host, "/"), "engine": engine}
			wantPolicy(t, c.Call("fetch", args), args, "--allow-private")
		}
		wantWords(t, c.Call("health", testnet.Args{"urls": []string{private.URL("127.0.0.1", "/")}}).Text, "--allow-private")
		wantUnvisited(t, private)
	})
}

func TestRedirectCannotReachPrivateHosts(t *testing.T) {
	eachTrip(t, func(t *testing.T, tr trip) {
		private := testnet.NewSite(t, tr)
		u := tr.user(t, testnet.Routes{"*": openProxy(t).Hop, "direct.test": "DIRECT"})
		for _, host := range []string{"direct.test", "localhost", "0x7f.1", "::ffff:127.0.0.1"} {
			wantFailure(t, tr.fetch(u, "a.test", redirectTo(private.URL(host, "/"))), "policy", "--allow-private")
		}
		wantUnvisited(t, private)
	})
}

// The proxy denies the host, so that nothing dials a port that the test does not own.
func TestURLWithoutAPortGoesToItsSchemesPort(t *testing.T) {
	eachEngine(t, func(t *testing.T, engine string) {
		for url, want := range map[string]string{"http://a.test/": "a.test:80", "https://a.test/": "a.test:443"} {
			proxy := testnet.NewProxy(t, testnet.ProxyOptions{Deny: []string{"a.test"}})
			u := testnet.NewUser(t)
			u.UsePAC(testnet.Routes{"*": proxy.Hop}.PAC())
			u.Fetch(url, "--engine", engine)
			asked := proxy.Requests()
			if len(asked) == 0 || slices.ContainsFunc(asked, func(r toyproxy.Request) bool { return r.Target != want }) {
				t.Errorf("for %s the proxy was asked %v, want only %s", url, asked, want)
			}
		}
	})
}

func TestSubresourcesObeyThePolicy(t *testing.T) {
	t.Parallel()
	testnet.Program(t, "servo-fetch")
	w := newWeb(t)
	private := testnet.NewSite(t, w)
	var tags strings.Builder
	for _, host := range append([]string{"direct.test", "denied.test"}, loopbackSpellings...) {
		fmt.Fprintf(&tags, `<script src="%[1]s"></script><img src="%[1]s"><script>fetch("%[1]s")</script>`, private.URL(host, "/lib.js"))
	}
	w.Handle("/nosy", testnet.HTML(testnet.Article("Nosy", `<p id="out">No script yet</p>`+tags.String())))
	u := w.user(t, testnet.Routes{"*": openProxy(t).Hop, "direct.test": "DIRECT"})
	page := w.plain.URL("a.test", "/nosy")

	wantWords(t, u.Fetch(page, "--engine", "servo", "--deny-host", "denied.test").Content, "No script yet")
	wantUnvisited(t, private)
	wantWords(t, u.Fetch(page, "--engine", "servo", "--deny-host", "denied.test", "--allow-private", "direct.test").Content, "Script ran")
}

func TestAllowPrivate(t *testing.T) {
	eachEngine(t, func(t *testing.T, engine string) {
		w := newWeb(t)
		u := w.user(t, nil)
		for _, tt := range []struct{ allow, host, other string }{
			{"127.0.0.0/8", "127.0.0.1", ""},
			{"wiki.direct.test", "wiki.direct.test", "mail.direct.test"},
			{"other.test, *.direct.test", "wiki.direct.test", "127.0.0.1"},
		} {
			c := u.MCP("--allow-private", tt.allow, "--engine", engine)
			wantWords(t, c.Call("fetch", testnet.Args{"url": w.plain.URL(tt.host, "/")}).Text, "Served to "+tt.host)
			if tt.other != "" {
				args := testnet.Args{"url": w.plain.URL(tt.other, "/")}
				wantPolicy(t, c.Call("fetch", args), args)
			}
		}

		// The host that a person types is allowed, and only that one.
		tr := trip{w, engine, w.plain}
		wantPage(t, tr.fetch(u, "127.0.0.1", "/"), "127.0.0.1", "DIRECT")
		wantFailure(t, tr.fetch(u, "wiki.direct.test", redirectTo(w.plain.URL("mail.direct.test", "/"))), "policy")
	})
}

func TestHostLists(t *testing.T) {
	eachEngine(t, func(t *testing.T, engine string) {
		w, proxy := newWeb(t), openProxy(t)
		u := w.user(t, testnet.Routes{"*": proxy.Hop})
		for flag, list := range map[string]string{"--allow-host": "a.test", "--deny-host": "b.test"} {
			c := u.MCP(flag, list, "--engine", engine)
			wantWords(t, c.Call("fetch", testnet.Args{"url": w.secure.URL("a.test", "/")}).Text, "Served to a.test")
			for _, url := range []string{
				w.secure.URL("b.test", "/"),
				w.secure.URL("B.Test.", "/"),
				w.secure.URL("a.test", redirectTo(w.secure.URL("b.test", "/"))),
			} {
				args := testnet.Args{"url": url}
				wantPolicy(t, c.Call("fetch", args), args, flag)
			}
		}
		wantNone(t, strings.ToLower(fmt.Sprint(proxy.Requests())), "b.test")
	})
}

// A proxy on this machine dials this machine's services for a name that resolves to them.
func TestLocalProxyIsNoWayToPrivateHosts(t *testing.T) {
	eachEngine(t, func(t *testing.T, engine string) {
		for _, proxy := range []*testnet.Proxy{openProxy(t), testnet.NewSOCKS5Proxy(t, testnet.ProxyOptions{})} {
			w := newWeb(t)
			u := w.user(t, testnet.Routes{"*": proxy.Hop})
			c := u.MCP("--engine", engine, "--allow-private", "open.direct.test")
			fetch := func(url string) string { return c.Call("fetch", testnet.Args{"url": url}).Text }
			closed := w.plain.URL("dev.direct.test", "/closed")
			wantWords(t, fetch(closed), "error: policy", "resolves to 127.0.0.1")
			wantWords(t, fetch(w.plain.URL("a.test", redirectTo(closed))), "error: policy")
			if engine == "servo" {
				w.Handle("/odd", testnet.HTML(testnet.Article("Odd", `<script>const r = new XMLHttpRequest(); r.open("GET", "`+closed+`", false); r.send()</script>`)))
				wantWords(t, fetch(w.plain.URL("a.test", "/odd")), "harbour")
			}
			if visits := w.plain.Visits("/closed"); len(visits) > 0 {
				t.Errorf("%s: the private service got %v", proxy.Hop, visits)
			}
			wantWords(t, fetch(w.plain.URL("open.direct.test", "/")), "Served to")
			wantWords(t, fetch(w.secure.URL("secure.direct.test", "/")), "Served to")
			if u.DNS.Asked("secure.direct.test") {
				t.Error("an https name was looked up")
			}
		}
	})
}
