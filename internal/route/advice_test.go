package route

import (
	"crypto/tls"
	"net/http"
	"strings"
	"testing"

	"pacfetch/internal/fail"
	"pacfetch/internal/test/testnet"
	"pacfetch/pac"
)

func TestSiteThatWantsAClientCertificate(t *testing.T) {
	ca, proxy := testnet.NewCA(t), testnet.NewProxy(t, testnet.ProxyOptions{})
	c := routerFor(t, proxy.Hop, Config{CAFile: ca.File}).Client(Access{})
	for _, version := range []uint16{tls.VersionTLS12, tls.VersionTLS13} {
		for _, protocol := range []string{"h2", "http/1.1"} {
			get := func(auth tls.ClientAuthType) error {
				config := ca.ServerConfig()
				config.ClientAuth, config.MaxVersion, config.NextProtos = auth, version, []string{protocol}
				_, _, err := send(t, c, "GET", testnet.NewTLSSiteWith(t, config, testnet.HTML("page")).URL("a.test", "/"), nil)
				return err
			}
			wantFailure(t, get(tls.RequireAnyClientCert), fail.TLS, "asked for a client certificate", "!firewall", "!curl")
			if err := get(tls.RequestClientCert); err != nil {
				t.Errorf("%s, %s: a site that does without a certificate: %v", tls.VersionName(version), protocol, err)
			}
		}
	}
}

func TestMissingIntermediateIsNotInspection(t *testing.T) {
	ca, proxy := testnet.NewCA(t), testnet.NewProxy(t, testnet.ProxyOptions{})
	middle := ca.Intermediate(t)
	get := func(issuer *testnet.CA, caFile string) error {
		c := routerFor(t, proxy.Hop, Config{CAFile: caFile}).Client(Access{})
		_, _, err := send(t, c, "GET", testnet.NewTLSSite(t, issuer, testnet.HTML("page")).URL("a.test", "/"), nil)
		return err
	}
	wantFailure(t, get(middle, ca.File), fail.TLS, "without the intermediate", middle.Name, "!inspects")
	wantFailure(t, get(ca, ""), fail.TLS, "inspects", ca.Name)
	if err := get(middle, middle.File); err != nil {
		t.Errorf("the advice does not work: %v", err)
	}
}

func TestMalformedHeadersAreTheSites(t *testing.T) {
	for name, response := range map[string]string{
		"NUL":         "HTTP/1.1 200 OK\r\nA: \x00\r\n\r\n",
		"two lengths": "HTTP/1.1 200 OK\r\nContent-Length: 1\r\nContent-Length: 2\r\n\r\nab",
		"bad status":  "HTTP/1.1 2000 OK\r\n\r\n",
		"not HTTP":    "220 mail.test ready\r\n\r\n",
		"endless":     "HTTP/1.1 200 OK\r\n" + strings.Repeat("X-Long: "+strings.Repeat("a", 1000)+"\r\n", 1100),
	} {
		t.Run(name, func(t *testing.T) {
			site, spare := testnet.NewSite(t, testnet.Raw(response)), testnet.NewProxy(t, testnet.ProxyOptions{})
			verbatim := scriptedProxy(t, func(_ int, req *http.Request) string {
				if req.Method == http.MethodOptions {
					return answer(200, "")
				}
				return response
			})
			for _, hop := range []string{verbatim, testnet.NewSOCKS5Proxy(t, testnet.ProxyOptions{}).Hop} {
				r := routerFor(t, hop+"; "+spare.Hop, Config{})
				for _, method := range []string{"GET", "POST"} {
					_, _, err := send(t, r.Client(Access{}), method, site.URL("a.test", "/"), nil)
					wantFailure(t, err, fail.HTTP, "not valid HTTP", hop, "!firewall")
				}
				if hops, _ := pac.ParseResult(hop); r.proxy(hops[0]).isDemoted() || len(spare.Requests()) > 0 {
					t.Errorf("%s was demoted, or passed over", hop)
				}
			}
		})
	}
}

func TestHopThatIsNoHTTPProxyIsPassedOver(t *testing.T) {
	site, spare := echo(t), testnet.NewProxy(t, testnet.ProxyOptions{})
	for _, reply := range []string{"SSH-2.0-x\r\nConnection: close\r\n", "HTTP/1.1 200 OK\r\nConnection: close\r\nhalf a li"} {
		hop := scriptedProxy(t, func(int, *http.Request) string { return reply })
		c := routerFor(t, hop+"; "+spare.Hop, Config{}).Client(Access{})
		if _, event, err := send(t, c, "GET", site.URL("a.test", "/"), nil); err != nil || event.Hop != spare.Hop {
			t.Errorf("after %q: %v via %s, want the next hop", reply, err, event.Hop)
		}
		// On port 80 an answer with no head may be a page, but not from such a hop.
		page := scriptedProxy(t, func(int, *http.Request) string { return answer(200, "page") })
		if got, _, err := send(t, routerFor(t, hop+"; "+page, Config{}).Client(Access{}), "GET", "http://a.test/", nil); got != "page" {
			t.Errorf("after %q: %q, %v, want the next hop's page", reply, got, err)
		}
	}
}

func TestSquidBlamesTheSiteForItsHeaders(t *testing.T) {
	site := testnet.NewSite(t, testnet.Raw("HTTP/1.1 200 OK\r\nContent-Length: 1\r\nContent-Length: 2\r\n\r\nab"))
	squid := testnet.StartSquid(t, testnet.SquidOptions{Hosts: []string{"a.test"}})
	_, event, _ := send(t, routerFor(t, squid.Hop, Config{}).Client(Access{}), "GET", site.URL("a.test", "/"), nil)
	wantFailure(t, event.Failure, fail.HTTP, "not valid HTTP")
}

func TestAnswersToCONNECT(t *testing.T) {
	for _, tt := range []struct {
		reply string
		kind  fail.Kind
		words []string
	}{
		{answer(302, "", "Location: http://portal.test/login"), fail.ProxyRefused, []string{"captive portal", "http://portal.test/login", "!policy"}},
		{answer(511, ""), fail.ProxyRefused, []string{"captive portal", "sign in", "!unable to reach"}},
		{answer(200, "<html>Welcome</html>"), fail.TLS, []string{"captive portal", "!port,"}},
		{answer(501, ""), fail.ProxyRefused, []string{"--pac"}},
	} {
		hop := scriptedProxy(t, func(int, *http.Request) string { return tt.reply })
		_, _, err := send(t, routerFor(t, hop, Config{}).Client(Access{}), "GET", "https://a.test/", nil)
		wantFailure(t, err, tt.kind, tt.words...)
	}
}

func TestPortalAnswersThePACDownload(t *testing.T) {
	away := func(h http.Handler) http.Handler {
		return http.RedirectHandler("http://"+testnet.NewSite(t, h).Addr+"/login?token=secret", http.StatusFound)
	}
	decide := func(h http.Handler) error {
		r, err := New(Config{PAC: "http://" + testnet.NewSite(t, h).Addr + "/proxy.pac"})
		if err != nil {
			t.Fatal(err)
		}
		defer r.Close()
		_, err = r.Decide(t.Context(), mustParse(t, "http://a.test/"))
		return err
	}
	wantFailure(t, decide(away(testnet.HTML("\n<html>Welcome"))), fail.PAC, "captive portal", "/login", "sign in", "!secret", "!VPN")
	wantFailure(t, decide(testnet.Raw(answer(511, ""))), fail.PAC, "captive portal", "sign in", "!VPN")
	if err := decide(away(testnet.HTML(testnet.Routes{}.PAC()))); err != nil {
		t.Errorf("a script that has moved, served as HTML: %v", err)
	}
}

func TestPACGivenAsAProxy(t *testing.T) {
	for address, isPAC := range map[string]bool{
		"http://wpad.test/wpad.dat":             true,
		"http://p.test:8080/Proxy.PAC?k=secret": true,
		"http://127.0.0.1:10811/pac/?t=1":       true,
		"file:///etc/proxy.pac":                 true,
		"proxy.pac":                             true,
		"http://pac":                            false,
		"http://pac.test:3128/":                 false,
		"http://u:a/pac/b@p.test:3128":          false,
	} {
		for name, cfg := range map[string]Config{"--proxy": {Proxy: address}, "https_proxy": {Environ: []string{"https_proxy=" + address}}} {
			r, err := New(cfg)
			if err == nil {
				r.Close()
			}
			if isPAC {
				wantFailure(t, err, fail.Invalid, name, "--pac", "!secret")
			} else if err != nil {
				t.Errorf("%s %s: %v", name, address, err)
			}
		}
	}
}
