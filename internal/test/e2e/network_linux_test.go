package e2e

import (
	"fmt"
	"strings"
	"testing"

	"pacfetch/internal/test/testnet"
)

// An office is a network whose PAC and proxy have names that resolve only there.
type office struct {
	*web
	user          *testnet.User
	pacURL, proxy string
}

func newOffice(t *testing.T, opts testnet.ProxyOptions) office {
	o := office{web: newWeb(t)}
	o.user = withoutEngines(o.web.user(t, nil))
	o.proxy = strings.Replace(testnet.NewProxy(t, opts).Hop, "127.0.0.1", "proxy.office.test", 1)
	script := testnet.NewSite(t, testnet.Content("text/plain", testnet.Routes{"*": o.proxy}.PAC()))
	o.pacURL = script.URL("pac.office.test", "/proxy.pac")
	setKDE(o.user, "ProxyType=2\nProxy Config Script="+o.pacURL)
	o.arrive()
	return o
}

func (o office) arrive() { o.user.DNS.Offer("pac.office.test", "proxy.office.test") }
func (o office) leave()  { o.user.DNS.Offer() }

func TestLaptopAtHome(t *testing.T) {
	t.Parallel()
	o, spare := newOffice(t, testnet.ProxyOptions{}), openProxy(t)
	u, page := o.user, o.secure.URL("news.direct.test", "/")
	const host = "news.direct.test"
	wantPage(t, u.Fetch(page), host, o.proxy)

	o.leave()
	for _, cache := range [][]string{nil, {"--cache-dir", t.TempDir()}} {
		got := u.Fetch(page, cache...)
		wantPage(t, got, host, "DIRECT")
		wantWords(t, fmt.Sprint(got.Notes), "pac.office.test", "so the route is DIRECT")
		health := u.Run(append(cache, "health")...)
		wantExit(t, health, 0)
		wantWords(t, health.Stdout, "as in a browser")

		named := append([]string{"--pac", o.pacURL}, cache...)
		if got := u.Fetch(page, named...); got.OK {
			t.Errorf("a script that --pac names gave way: %v", got)
		}
		for _, flags := range [][]string{cache, named} {
			got = u.Fetch(page, append(flags, "--pac-fallback", spare.Hop)...)
			wantPage(t, got, host, spare.Hop)
			wantWords(t, fmt.Sprint(got.Notes), "--pac-fallback")
		}
	}

	// With its server in reach, the script is on its network, and its proxy is simply down.
	u.DNS.Offer("pac.office.test")
	wantFailure(t, u.Fetch(page, "--pac-fallback", spare.Hop), "proxy_unreachable", o.proxy)
}

func TestEveryResultSaysThatTheScriptGaveWay(t *testing.T) {
	t.Parallel()
	o := newOffice(t, testnet.ProxyOptions{})
	o.leave()
	const said = "so the route is DIRECT"
	u, page := o.user, o.secure.URL("news.direct.test", "/")
	for _, args := range [][]string{{"route"}, {"route", "--json"}, {"site"}, {"site", "--find", "served"}} {
		got := u.Run(append(args, page)...)
		wantWords(t, got.Stdout+got.Stderr, said)
	}
	got := u.MCP("--allow-private", "*.direct.test").Call("extract", testnet.Args{"url": page, "selectors": testnet.Args{"a": "h1"}})
	wantWords(t, got.Text, said)
}

func TestFallbackComesBeforeAnAbsentScriptsDirect(t *testing.T) {
	t.Parallel()
	const host = "news.direct.test"
	o, spare := newOffice(t, testnet.ProxyOptions{}), openProxy(t)
	script := testnet.NewSite(t, testnet.Content("text/plain", testnet.Routes{"*": o.proxy + "; DIRECT"}.PAC()))
	fetch := func() testnet.Fetched {
		return o.user.Fetch(o.secure.URL(host, "/"), "--pac", script.URL("pac.office.test", "/"), "--pac-fallback", spare.Hop)
	}
	o.user.DNS.Offer("pac.office.test") // at the office, with the proxy down
	wantPage(t, fetch(), host, "DIRECT")
	o.leave()
	wantPage(t, fetch(), host, spare.Hop)
}

func TestServerLeavesTheOfficeAndReturns(t *testing.T) {
	t.Parallel()
	o := newOffice(t, testnet.ProxyOptions{})
	server := o.user.MCP("--allow-private", "*.direct.test")
	n := 0
	fetch := func() string {
		n++ // a new host needs a new connection
		return server.Call("fetch", testnet.Args{"url": o.secure.URL(fmt.Sprintf("h%d.direct.test", n), "/")}).Text
	}
	wantWords(t, fetch(), o.proxy)
	o.leave()
	for range 2 {
		wantWords(t, fetch(), "Served to", "so the route is DIRECT")
	}
	o.arrive()
	testnet.Eventually(t, "the script's route", func() bool { return !strings.Contains(fetch(), "DIRECT") })
}

func TestScriptThatNeverGivesWay(t *testing.T) {
	t.Parallel()
	o := newOffice(t, testnet.ProxyOptions{Deny: []string{"games.direct.test"}})
	wantPage(t, o.user.Fetch(o.secure.URL("a.direct.test", "/")), "a.direct.test", o.proxy)
	o.user.DNS.Offer("proxy.office.test")
	wantFailure(t, o.user.Fetch(o.secure.URL("games.direct.test", "/")), "proxy_refused")

	local := testnet.NewSite(t, testnet.Content("text/plain", testnet.Routes{"*": deadHop(t)}.PAC()))
	setKDE(o.user, "ProxyType=2\nProxy Config Script="+local.URL("127.0.0.1", "/pac"))
	page := o.secure.URL("a.direct.test", "/")
	wantFailure(t, o.user.Fetch(page), "proxy_unreachable", "start the proxy's client")
	local.Close()
	wantFailure(t, o.user.Fetch(page), "proxy_unreachable")
	wantFailure(t, o.user.Fetch(page, "--cache-dir", t.TempDir()), "pac", "start the proxy's client")
}

func TestScriptFollowsTheVPN(t *testing.T) {
	t.Parallel()
	w, inside, outside := newWeb(t), openProxy(t), openProxy(t)
	u := w.user(t, nil)
	u.UsePAC(fmt.Sprintf(`function FindProxyForURL() { return isResolvable("vpn.test") ? %q : %q }`, inside.Hop, outside.Hop))
	server := u.MCP()
	for _, step := range []struct{ name, want string }{{"", outside.Hop}, {"vpn.test", inside.Hop}, {"", outside.Hop}} {
		u.DNS.Offer(step.name)
		testnet.Eventually(t, "the route "+step.want, func() bool {
			got := server.Call("fetch", testnet.Args{"url": w.plain.URL("a.test", "/"), "fresh": true})
			return strings.Contains(got.Text, step.want)
		})
	}
}

func TestSessionFollowsTheSystemsProxy(t *testing.T) {
	t.Parallel()
	testnet.Program(t, "chromium")
	w, first, second := newWeb(t), openProxy(t), openProxy(t)
	u := w.user(t, nil)
	server := u.MCP()
	for _, proxy := range []*testnet.Proxy{first, second} {
		setKDE(u, "ProxyType=1\nhttpsProxy="+proxy.Addr)
		testnet.Eventually(t, "a page through "+proxy.Hop, func() bool {
			got := server.Call("browser_navigate", testnet.Args{"url": w.secure.URL("a.test", "/")})
			wantWords(t, got.Text, "Tides")
			return proxy.Asked("a.test") > 0 && strings.Contains(got.Text, proxy.Hop)
		})
	}
}

func TestWSLsScriptOutranksItsVariable(t *testing.T) {
	t.Parallel()
	u := testnet.NewUser(t)
	script := testnet.NewSite(t, testnet.Content("text/plain", testnet.Routes{"*": "PROXY pac.test:1"}.PAC()))
	for _, name := range []string{"http_proxy", "https_proxy"} {
		u.Setenv(name, "http://flat.test:1")
	}
	u.Setenv("WSL_PAC_URL", script.URL("127.0.0.1", "/a.pac"))
	wantRoute(t, u, "PROXY pac.test:1")
	u.Setenv("WSL_PAC_URL", "http://gone.test/a.pac")
	wantRoute(t, u, "PROXY flat.test:1")
	wantNone(t, u.Run("exec", "--", "/usr/bin/env").Stdout, "WSL_PAC_URL") // it would outrank the relay's variables
}
