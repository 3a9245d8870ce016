package e2e

import (
	"crypto/tls"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"pacfetch/internal/test/testnet"
)

// viaProxy makes one request through the proxy at proxyURL. It returns the status, or 0 and the error.
func viaProxy(t *testing.T, proxyURL, method, target string, trusted ...*testnet.CA) (status int, body string) {
	t.Helper()
	proxy, err := url.Parse(proxyURL)
	if err != nil {
		t.Fatal(err)
	}
	transport := &http.Transport{Proxy: http.ProxyURL(proxy), DisableKeepAlives: true}
	for _, ca := range trusted {
		transport.TLSClientConfig = &tls.Config{RootCAs: ca.Pool}
	}
	req, err := http.NewRequestWithContext(t.Context(), method, target, nil)
	if err != nil {
		t.Fatal(err)
	}
	resp, err := (&http.Client{Transport: transport, Timeout: testnet.Patience}).Do(req)
	if err != nil {
		return 0, err.Error()
	}
	defer resp.Body.Close()
	data, err := io.ReadAll(resp.Body)
	if err != nil {
		return 0, err.Error()
	}
	return resp.StatusCode, string(data)
}

func freeAddr(t *testing.T) string { return fmt.Sprint("127.0.0.1:", testnet.FreePort(t)) }

// startStanding starts pacfetch proxy on addr and returns its URL.
func startStanding(u *testnet.User, addr string) string {
	u.Start("proxy", "--listen", addr).WaitListening(addr)
	return "http://" + addr
}

func TestStandingProxy(t *testing.T) {
	t.Parallel()
	w := newWeb(t)
	squid := w.squid(t, testnet.SquidOptions{User: "user", Password: "pw"})
	socks := testnet.NewSOCKS5Proxy(t, testnet.ProxyOptions{})
	locked := testnet.NewProxy(t, testnet.ProxyOptions{User: "other", Password: "other"})
	u := w.user(t, testnet.Routes{"squid.test": deadHop(t) + "; " + squid.Hop, "socks.test": socks.Hop, "locked.test": locked.Hop})
	u.Setenv("PACFETCH_PROXY_AUTH", "user:pw")
	relay := startStanding(u, freeAddr(t))

	for _, site := range []*testnet.Site{w.plain, w.secure} {
		for _, host := range []string{"squid.test", "socks.test", "direct.test", "127.0.0.1"} {
			_, body := viaProxy(t, relay, "GET", site.URL(host, "/"), w.ca)
			wantWords(t, body, "Served to "+host)
		}
	}
	// An upstream 407 would have the program send the relay's credential again.
	if status, body := viaProxy(t, relay, "GET", w.plain.URL("locked.test", "/")); status < 500 || !strings.Contains(body, locked.Hop) {
		t.Errorf("got %d %q, want a gateway error that names %s", status, body, locked.Hop)
	}
}

func TestSentRequestIsNotReplayed(t *testing.T) {
	t.Parallel()
	w, first, second := newWeb(t), openProxy(t), openProxy(t)
	w.HandleFunc("/order", func(http.ResponseWriter, *http.Request) { first.Close() })
	relay := startStanding(w.user(t, testnet.Routes{"*": first.Hop + "; " + second.Hop}), freeAddr(t))
	if status, body := viaProxy(t, relay, "POST", w.plain.URL("a.test", "/order")); status == http.StatusOK {
		t.Errorf("got %d %q, want a failure", status, body)
	}
	if visits := w.plain.Visits("/order"); len(visits) != 1 {
		t.Errorf("the site got the order %d times, want once", len(visits))
	}
	// One that was never sent does fail over.
	_, body := viaProxy(t, relay, "POST", w.plain.URL("a.test", "/"))
	wantWords(t, body, "Served to a.test")
}

func TestProxyDetectsALoop(t *testing.T) {
	t.Parallel()
	w, addr := newWeb(t), freeAddr(t)
	alias := strings.Replace(addr, "127.0.0.1", "self.direct.test", 1)
	relay := startStanding(w.user(t, testnet.Routes{"a.test": "PROXY " + addr, "b.test": "PROXY " + alias}), addr)
	for _, host := range []string{"a.test", "b.test"} {
		status, body := viaProxy(t, relay, "GET", w.plain.URL(host, "/"))
		if status < 400 || !strings.Contains(body, "loop") && !strings.Contains(body, "itself") {
			t.Errorf("%s: got %d %q, want an error about the loop", host, status, body)
		}
		if status, body := viaProxy(t, relay, "GET", w.secure.URL(host, "/"), w.ca); status != 0 || strings.Contains(body, "Timeout") {
			t.Errorf("%s: got %d %q, want a refused tunnel", host, status, body)
		}
	}
	_, body := viaProxy(t, relay, "GET", w.plain.URL("direct.test", "/"))
	wantWords(t, body, "Served to direct.test")
}

func TestProxyStaysOnLoopbackWithoutCredential(t *testing.T) {
	t.Parallel()
	got := testnet.NewUser(t).Run("proxy", "--listen", fmt.Sprint("0.0.0.0:", testnet.FreePort(t)))
	wantExit(t, got, 2)
	wantWords(t, got.Stderr, "loopback")
}

func TestProxyDemandsItsCredential(t *testing.T) {
	t.Parallel()
	w, addr := newWeb(t), freeAddr(t)
	u := w.user(t, nil)
	u.Setenv("PACFETCH_LISTEN_AUTH", "team:pw")
	startStanding(u, addr)
	for login, want := range map[string]int{"": 407, "team:wrong@": 407, "team:pw@": 200} {
		if status, body := viaProxy(t, "http://"+login+addr, "GET", w.plain.URL("direct.test", "/")); status != want {
			t.Errorf("login %q: got %d %q, want %d", login, status, body, want)
		}
	}
	wantNone(t, fmt.Sprint(w.plain.Visits("/")), "Authorization")
}
