package e2e

import (
	"crypto/tls"
	"fmt"
	"net"
	"net/http"
	"strings"
	"testing"

	"pacfetch/internal/test/testnet"
)

func TestDeadNode(t *testing.T) {
	t.Parallel()
	w := newWeb(t)
	closes := testnet.StartV2Ray(t, testnet.Node(testnet.DeadAddr(t)))
	silent := testnet.StartV2Ray(t, testnet.Node(testnet.NewHanger(t).Addr))
	const cause = "accepts connections, but its node does not carry them"
	for _, tt := range []struct{ hop, url, engine, kind string }{
		{closes.Hop, "https://a.test/", "auto", "connect"},
		{closes.Hop, "http://a.test/", "auto", "connect"},
		{closes.Hop, "https://a.test/", "curl", "connect"},
		{closes.Hop, "https://a.test/", "chromium", "connect"},
		{"PROXY " + closes.HTTP, "https://a.test/", "auto", "connect"},
		{"PROXY " + closes.HTTP, "http://a.test/", "auto", "connect"},
		{silent.Hop, "https://a.test/", "auto", "timeout"},
		{silent.Hop, "https://a.test/", "curl", "timeout"},
	} {
		t.Run(tt.engine, func(t *testing.T) {
			t.Parallel()
			if tt.engine != "auto" {
				testnet.Program(t, tt.engine)
			}
			flags := []string{"--engine", tt.engine}
			if tt.kind == "timeout" {
				flags = append(flags, "--timeout", "8")
			}
			got := w.user(t, testnet.Routes{"*": tt.hop}).Fetch(tt.url, flags...)
			wantFailure(t, got, tt.kind, tt.hop, cause)
			wantNone(t, got.Error.Message, "did no better", "route it through")
		})
	}

	routed := w.user(t, testnet.Routes{"*": "PROXY " + closes.HTTP})
	wantWords(t, routed.Run("exec", "--", testnet.Program(t, "curl"), "-s", "http://a.test/").Stderr, cause)

	// The script sends the sample host direct, as one made from a list of blocked sites does.
	for hop, code := range map[string]int{closes.Hop: 1, testnet.StartV2Ray(t, testnet.NodeTo(w.secure.Addr)).Hop: 0} {
		got := withoutEngines(w.user(t, testnet.Routes{"*": "DIRECT", "listed.test": hop})).Run("health")
		if got.Code != code || strings.Contains(got.Stdout, cause) != (code == 1) {
			t.Errorf("want exit %d, got %v", code, got)
		}
	}
}

// firewall returns the port of a server that resets each connection once it has been sent something.
func firewall(t *testing.T) string {
	ln := testnet.Listen(t)
	go func() {
		for {
			conn, err := ln.Accept()
			if err != nil {
				return
			}
			go func() {
				_, _ = conn.Read(make([]byte, 4096))
				_ = conn.(*net.TCPConn).SetLinger(0)
				conn.Close()
			}()
		}
	}()
	return portIn(ln.Addr().String())
}

func portIn(addr string) string { return addr[strings.LastIndexByte(addr, ':')+1:] }

// behindFirewall returns a user whose script lists one host for a v2ray that reaches site, and that proxy.
func behindFirewall(t *testing.T, w *web, site *testnet.Site) (*testnet.User, string) {
	hop := testnet.StartV2Ray(t, testnet.NodeTo(site.Addr)).Hop
	return w.user(t, testnet.Routes{"*": "DIRECT", "listed.test": hop}), hop
}

func TestScriptMissesABlockedHost(t *testing.T) {
	t.Parallel()
	const host = "blocked.direct.test"
	w, resets, hangs := newWeb(t), firewall(t), portIn(testnet.NewHanger(t).Addr)
	for _, tt := range []struct{ name, scheme, port, engine, kind string }{
		{"reset", "https", resets, "http", "connect"},
		{"reset in plain HTTP", "http", resets, "http", "connect"},
		{"reset in a tunnel", "https", resets, "curl", "connect"},
		{"hang", "https", hangs, "http", "timeout"},
		{"hang in a tunnel", "https", hangs, "curl", "timeout"},
		{"dead address", "https", portIn(testnet.DeadAddr(t)), "http", "connect"},
	} {
		t.Run(tt.name, func(t *testing.T) {
			t.Parallel()
			if tt.engine == "curl" {
				testnet.Program(t, "curl")
			}
			u, hop := behindFirewall(t, w, map[string]*testnet.Site{"http": w.plain, "https": w.secure}[tt.scheme])
			url := fmt.Sprintf("%s://%s:%s/", tt.scheme, host, tt.port)
			got := u.Fetch(url, "--engine", tt.engine, "--timeout", "8")
			wantFailure(t, got, tt.kind, "a firewall is the likely cause", hop, "--retry-via-proxy")
			wantNone(t, got.Error.Message, "raise the timeout")

			got = u.Fetch(url, "--engine", tt.engine, "--retry-via-proxy")
			wantPage(t, got, host, hop)
			wantWords(t, fmt.Sprint(got.Notes), host, "--retry-via-proxy")
		})
	}
}

func TestPoisonedAddress(t *testing.T) {
	t.Parallel()
	w := newWeb(t)
	u, hop := behindFirewall(t, w, w.secure)
	args := testnet.Args{"url": "https://blocked.direct.test/", "fresh": true}
	got := u.MCP().Call("fetch", args).Text
	wantWords(t, got, "resolves to 127.0.0.1", "a firewall is the likely cause", hop)
	wantNone(t, got, "--allow-private")

	u.WriteFile(".config/pacfetch/config.toml", "retry-via-proxy = true\n")
	server := u.MCP()
	for range 2 {
		wantWords(t, server.Call("fetch", args).Text, "Served to blocked.direct.test", hop, "--retry-via-proxy")
	}
	// A proxy on this machine may dial this machine's own services, which speak plain HTTP.
	wantWords(t, server.Call("fetch", testnet.Args{"url": w.plain.URL("own.direct.test", "/")}).Text, "error: policy")
}

func TestPrivateHostIsNeverRetried(t *testing.T) {
	t.Parallel()
	w, proxy, port := newWeb(t), openProxy(t), firewall(t)
	for _, tt := range []struct{ host, others, allowed string }{
		{"wiki", "DIRECT", ""},
		{"wiki.corp", "DIRECT", ""},
		{"wiki.direct.test", "DIRECT", "*.direct.test"},
		{"wiki.direct.test", proxy.Hop, ""}, // the script singles it out
	} {
		u := w.user(t, testnet.Routes{"*": tt.others, tt.host: "DIRECT", "listed.test": proxy.Hop})
		u.DNS.Offer(tt.host)
		u.Setenv("PACFETCH_ALLOW_PRIVATE", tt.allowed)
		got := u.Fetch("https://"+tt.host+":"+port+"/", "--engine", "http", "--retry-via-proxy")
		wantFailure(t, got, "connect")
		wantNone(t, got.Error.Message, "--retry-via-proxy")
	}
	if asked := proxy.Requests(); len(asked) > 0 {
		t.Errorf("the proxy was asked for %v", asked)
	}
}

func TestBlockedScriptIsNamed(t *testing.T) {
	t.Parallel()
	testnet.Program(t, "chromium")
	for name, port := range map[string]string{"reset": firewall(t), "hang": portIn(testnet.NewHanger(t).Addr)} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWeb(t)
			w.Handle("/shell", testnet.HTML(`<div id=root></div><script src="https://cdn.direct.test:`+port+`/app.js"></script>`))
			w.Handle("/app.js", testnet.Content("text/javascript", `root.innerHTML = "<p>" + "Drawn by the script. ".repeat(30)`))
			u, hop := behindFirewall(t, w, w.secure)
			u.Setenv("PACFETCH_BROWSERS", "chromium")
			got := u.Fetch("https://listed.test/shell", "--timeout", "60")
			wantFailure(t, got, "unrendered", "cdn.direct.test", hop, "--retry-via-proxy")
			wantNone(t, got.Error.Message, "settle")
			got = u.Fetch("https://listed.test/shell", "--timeout", "60", "--retry-via-proxy")
			wantWords(t, got.Content+fmt.Sprint(got.Notes), "Drawn by the script", "cdn.direct.test")
		})
	}
}

func TestWrongSchemeIsNamed(t *testing.T) {
	t.Parallel()
	v, squid := testnet.StartV2Ray(t, testnet.Node(testnet.DeadAddr(t))), testnet.StartSquid(t, testnet.SquidOptions{})
	for given, want := range map[string]string{
		"http://" + v.Addr:       "socks5://" + v.Addr,
		"https://" + v.Addr:      "socks5://" + v.Addr,
		"https://" + v.HTTP:      "http://" + v.HTTP,
		"socks5://" + v.HTTP:     "http://" + v.HTTP,
		"socks5://" + squid.Addr: "http://" + squid.Addr,
	} {
		t.Run(given, func(t *testing.T) {
			t.Parallel()
			u := withoutEngines(testnet.NewUser(t))
			wantFailure(t, u.Fetch("https://a.test/", "--proxy", given), "proxy_unreachable", "write it as "+want)
			wantWords(t, u.Run("health", "--proxy", given).Stdout, "FAIL  proxy", "write it as "+want)
		})
	}
}

func TestFiltersOwnPages(t *testing.T) {
	t.Parallel()
	w := newWeb(t)
	u := withoutEngines(w.user(t, testnet.Routes{"*": testnet.StartE2Guardian(t, "a.test").Hop}))
	if got := u.Fetch(w.plain.URL("a.test", "/")); !got.OK || got.Warnings != nil {
		t.Errorf("want a clean page, got %v", got)
	}
	const gone, warning = "http://gone.test/report", "could not be loaded"
	wantWords(t, fmt.Sprint(u.Fetch(gone).Warnings), warning)
	wantWords(t, u.Run("health", gone).Stdout, "note  "+gone, warning)
	wantExit(t, u.Run("batch", "--strict", u.WriteFile("list.txt", gone)), 1)
	wantFailure(t, u.Fetch("https://gone.test/"), "tls", "a filter")

	privoxy := testnet.StartPrivoxy(t, "ads.test", "")
	u = w.user(t, testnet.Routes{"*": privoxy.Hop})
	got := u.Fetch("http://ads.test/")
	wantFailure(t, got, "proxy_refused", privoxy.Hop)
	wantNone(t, got.String(), "challenge")
	// No name server is asked for a name with so long a label.
	for _, scheme := range []string{"http://", "https://"} {
		wantFailure(t, u.Fetch(scheme+strings.Repeat("a", 64)+".test/"), "dns", privoxy.Hop, "cannot resolve")
	}
}

func TestProxyInFrontOfAClient(t *testing.T) {
	t.Parallel()
	health := func(client string) string {
		privoxy := testnet.StartPrivoxy(t, "ads.test", "forward-socks5 / "+client+" .")
		return withoutEngines(testnet.NewUser(t)).Run("health", "--proxy", privoxy.Addr).Stdout
	}
	quit := health(testnet.DeadAddr(t))
	wantWords(t, quit, "refused www.example.com", "503")
	wantNone(t, quit, "accepts requests")
	wantWords(t, health(testnet.StartV2Ray(t, testnet.Node(testnet.DeadAddr(t))).Addr), "its node does not carry them")
}

// The site stands in for a Squid that inspects TLS, since Debian's usual build of it cannot.
func TestProxysMarkInsideTLS(t *testing.T) {
	t.Parallel()
	w := newWeb(t)
	w.HandleFunc("/marked/{code}", func(rw http.ResponseWriter, r *http.Request) {
		rw.Header().Set("X-Squid-Error", r.PathValue("code")+" 0")
		writeArticle(rw, http.StatusForbidden, "<p>The requested URL could not be retrieved.</p>")
	})
	u := w.user(t, testnet.Routes{"*": openProxy(t).Hop})
	for code, kind := range map[string]string{"ERR_ACCESS_DENIED": "proxy_refused", "ERR_DNS_FAIL": "dns", "ERR_SECURE_CONNECT_FAIL": "tls"} {
		wantFailure(t, u.Fetch(w.secure.URL("a.test", "/marked/"+code)), kind, "Squid")
	}
}

func TestSiteWantsAClientCertificate(t *testing.T) {
	t.Parallel()
	w := newWeb(t)
	config := w.ca.ServerConfig()
	config.ClientAuth = tls.RequestClientCert
	site := testnet.NewTLSSiteWith(t, config, http.HandlerFunc(func(rw http.ResponseWriter, _ *http.Request) {
		rw.Header().Set("Connection", "close")
		http.Error(rw, "No required SSL certificate was sent", http.StatusBadRequest)
	}))
	u := w.user(t, testnet.Routes{"*": openProxy(t).Hop})
	server := u.MCP()
	for range 2 { // the second resumes the session, and is not asked again
		got := server.Call("fetch", testnet.Args{"url": site.URL("a.test", "/")})
		wantWords(t, got.Text, "[[client-cert]]", "No required SSL certificate")
	}
	wantNone(t, server.Call("fetch", testnet.Args{"url": w.secure.URL("a.test", "/status/400")}).Text, "client-cert")

	cert, key := w.ca.PEM(t, "li.test")
	u.WriteFile(".config/pacfetch/config.toml", "[[client-cert]]\nhost = 'a.test'\ncert = '"+u.WriteFile("li.pem", cert+key)+"'\n")
	wantFailure(t, u.Fetch(site.URL("a.test", "/")), "http", "names the right certificate", "inspects TLS")
	testnet.Program(t, "curl")
	wantFailure(t, u.Fetch(site.URL("a.test", "/"), "--engine", "curl"), "unsupported", "use the http engine")
}

func TestUnknownKerberosService(t *testing.T) {
	t.Parallel()
	w, kdc := newWeb(t), testnet.StartKDC(t)
	squid := w.squid(t, testnet.SquidOptions{KDC: kdc})
	u := w.user(t, testnet.Routes{"*": "PROXY alias.direct.test:" + portIn(squid.Addr)})
	u.Env = append(u.Env, kdc.Login(t)...)
	got := u.Fetch(w.plain.URL("squid.test", "/"))
	wantFailure(t, got, "proxy_auth", "HTTP/alias.direct.test", "ticket is valid")
	wantNone(t, got.Error.Message, "kinit")

	// This Squid has the key of another KDC.
	stale := w.squid(t, testnet.SquidOptions{KDC: testnet.StartKDC(t)})
	u.UsePAC(testnet.Routes{"*": stale.Hop}.PAC())
	got = u.Fetch(w.plain.URL("squid.test", "/"))
	wantFailure(t, got, "proxy_auth", "the KDC gave you a ticket")
	wantNone(t, got.Error.Message, "kinit")
}
