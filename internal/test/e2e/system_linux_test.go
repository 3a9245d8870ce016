package e2e

import (
	"path/filepath"
	"testing"

	"pacfetch/internal/test/testnet"
)

func setKDE(u *testnet.User, lines string) {
	u.WriteFile(".config/kioslaverc", "[Proxy Settings]\n"+lines)
}

func TestServerFollowsTheSystemsProxy(t *testing.T) {
	t.Parallel()
	w, first, second := newWeb(t), openProxy(t), testnet.NewSOCKS5Proxy(t, testnet.ProxyOptions{})
	u := w.user(t, nil)
	u.Setenv("PATH", "")
	setKDE(u, "ProxyType=1\nhttpsProxy="+first.Addr+"\nNoProxyFor=direct.test")
	const origin = "the system's settings (KDE)"
	wantPage(t, u.Fetch(w.secure.URL("wiki.direct.test", "/")), "wiki.direct.test", "DIRECT")
	wantWords(t, u.Run("route", "https://a.test/").Stderr, origin)
	wantWords(t, u.Run("route", "--json", "https://a.test/").Stdout, first.Hop, `"source":"system"`, origin)
	wantWords(t, u.Run("config").Stdout, "system-https-proxy", first.Addr, origin)
	wantWords(t, u.Run("health").Stdout, "manual proxy in "+origin, first.Hop+" answers")

	server := u.MCP()
	carries := func(proxy *testnet.Proxy) func() bool {
		return func() bool {
			server.Call("fetch", testnet.Args{"url": w.secure.URL("a.test", "/"), "fresh": true})
			return len(proxy.Requests()) > 0
		}
	}
	testnet.Eventually(t, "a request at the first proxy", carries(first))
	setKDE(u, "ProxyType=1\nsocksProxy="+second.Addr)
	testnet.Eventually(t, "a request at the second proxy", carries(second))
}

func TestVariableHidesTheSystemsPAC(t *testing.T) {
	t.Parallel()
	u, proxy := testnet.NewUser(t), openProxy(t)
	script := testnet.NewSite(t, testnet.Content("text/plain", testnet.Routes{"*": "PROXY pac.test:1"}.PAC())).URL("127.0.0.1", "/a.pac")
	setKDE(u, "ProxyType=2\nProxy Config Script="+script+"?token=s3cr3t")
	wantWords(t, u.Run("health").Stdout, script+", from the system's settings (KDE)")
	wantNone(t, u.Run("config").Stdout, "s3cr3t")
	u.Setenv("all_proxy", proxy.Addr)
	wantRoute(t, u, proxy.Hop)
	wantRoute(t, u, "PROXY pac.test:1", "--pac", "system")
	got := u.Run("health")
	wantExit(t, got, 0)
	wantWords(t, got.Stdout, "note  pac:", "hide the PAC at "+script+",", "--pac system")
}

func TestAutoDetectionFindsNothing(t *testing.T) {
	t.Parallel()
	u := testnet.NewUser(t)
	setKDE(u, "ProxyType=3")
	wantRoute(t, u, "DIRECT")
	testnet.Eventually(t, "a lookup of wpad", func() bool { return u.DNS.Asked("wpad") })
	wantWords(t, u.Run("health").Stdout, "none found by auto-detection", "healthy")
}

func TestRootVariables(t *testing.T) {
	eachEngine(t, func(t *testing.T, engine string) {
		intercepted, public, proxy := newWeb(t), newWeb(t), openProxy(t)
		u := testnet.NewUser(t)
		u.UsePAC(testnet.Routes{"*": proxy.Hop}.PAC())
		u.Setenv("SSL_CERT_FILE", public.ca.File)
		fetch := func(w *web) testnet.Fetched { return u.Fetch(w.secure.URL("a.test", "/"), "--engine", engine) }

		u.Setenv("CURL_CA_BUNDLE", filepath.Join(u.Home, "gone.pem"))
		u.Setenv("REQUESTS_CA_BUNDLE", u.WriteFile("empty.pem", ""))
		got := fetch(public)
		wantPage(t, got, "a.test", proxy.Hop)
		wantWords(t, got.Output.Stderr, "ignoring CURL_CA_BUNDLE")

		u.Setenv("NODE_EXTRA_CA_CERTS", intercepted.ca.File)
		wantPage(t, fetch(intercepted), "a.test", proxy.Hop)
		if engine == "http" {
			wantPage(t, fetch(public), "a.test", proxy.Hop)
			wantWords(t, u.Run("health").Stdout, "ok    roots NODE_EXTRA_CA_CERTS", "note  roots REQUESTS_CA_BUNDLE", "gone.pem is ignored", "healthy")
		}
	})
}
