package e2e

import (
	"crypto/tls"
	"encoding/base64"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"testing"

	"pacfetch/internal/test/testnet"
)

// A visit is a URL for both clients, and the text that both must show. Visits are made in order.
type visit struct {
	URL   string `json:"url"`
	Login bool   `json:"login"`
	// Chromium asks with fetch(), which reads the wire as a navigation does, and costs far less.
	Fetch bool `json:"fetch"`

	name, want string
}

// A parity is the network of TestParity, with the visits to make on it.
type parity struct {
	t      *testing.T
	ca     *testnet.CA
	routes testnet.Routes
	visits []visit
}

// TestParity serves each case to Chromium, and to auto with no other engine to turn to.
func TestParity(t *testing.T) {
	t.Parallel()
	if runtime.GOOS != "linux" {
		t.Skip("only on Linux can a test give Chromium a root")
	}
	p := &parity{t: t, ca: testnet.NewCA(t), routes: testnet.Routes{"direct.test": "DIRECT", "tunnel.test": openProxy(t).Hop}}
	p.addWire()
	p.addTLS()
	p.addNTLM()
	restart := p.addFailover()

	browser := p.browse()
	restart()
	ours := p.fetch()
	if len(browser) != len(p.visits) || len(ours) != len(p.visits) {
		t.Fatalf("of %d visits, Chromium made %d and pacfetch %d", len(p.visits), len(browser), len(ours))
	}
	for i, v := range p.visits {
		agrees := func(ok bool, text string) bool {
			return ok == (v.want != refused) && strings.Contains(text, v.want) && !strings.Contains(text, "SURPLUS")
		}
		if got := browser[i]; !agrees(got.OK, got.Text) {
			t.Errorf("%s, at %s: Chromium shows %+.300v, want %q", v.name, v.URL, got, v.want)
		}
		if got := ours[i]; !agrees(got.OK, got.Content) || got.OK && got.Engine != "http" {
			t.Errorf("%s, at %s: engine %s gives %.300q, %v, want %q", v.name, v.URL, got.Engine, got.Content, got.Error, v.want)
		} else if strings.HasPrefix(got.Error.Kind, "proxy") && !strings.HasPrefix(v.name, "proxy") {
			t.Errorf("%s, at %s: the proxy is blamed: %v", v.name, v.URL, got.Error)
		}
	}
}

func (p *parity) add(name, url, want string) {
	p.visits = append(p.visits, visit{name: name, URL: url, want: want})
}

// addWire serves the sloppy responses directly, through a proxy and inside TLS,
// and the others through the proxy, each on a host of its own.
func (p *parity) addWire() {
	sloppy := sloppyCases()
	cases := append(append(sloppy, urlCases()...), cookieCases()...)
	reply := func(r testnet.WireRequest) (string, bool) {
		host := r.Header.Get("Host")
		target := strings.TrimPrefix(r.Target, "http://"+host)
		if n, err := strconv.Atoi(strings.TrimPrefix(target, "/case")); err == nil {
			return strings.ReplaceAll(cases[n].response, "HOST", host), false
		}
		if r.Method == http.MethodConnect { // Chromium's own traffic
			return "HTTP/1.1 403 Forbidden\r\n\r\n", false
		}
		return fmt.Sprintf("%sContent-Type: text/plain; charset=utf-8\r\n\r\nasked<%s> sent<%s>", okLine, target, r.Header.Get("Cookie")), false
	}
	plain, secure := testnet.Listen(p.t), tls.NewListener(testnet.Listen(p.t), p.ca.ServerConfig())
	testnet.ServeWire(p.t, plain, reply)
	testnet.ServeWire(p.t, secure, reply)
	p.routes["*"] = "PROXY " + plain.Addr().String()
	for i := len(sloppy); i < len(cases); i++ {
		host := fmt.Sprintf("case%d.test", i)
		p.add(cases[i].name, fmt.Sprint("http://", host, "/case", i), strings.ReplaceAll(cases[i].want, "HOST", host))
	}
	for _, origin := range []string{"http://a.test:8080", "http://direct.test:" + portOf(plain), "https://tunnel.test:" + portOf(secure)} {
		p.add("sound response", origin+"/", "asked</>")
		for i, c := range sloppy {
			p.visits = append(p.visits, visit{name: c.name, URL: fmt.Sprint(origin, "/case", i), want: c.want, Fetch: true})
		}
	}
	p.add("typed", "http://a.test/files/a%2Fb c.txt", "asked</files/a%2Fb%20c.txt>")
	p.add("typed", "http://a.test/wiki/输入%2F", "asked</wiki/%E8%BE%93%E5%85%A5%2F>")
	p.add("typed", "https:///tunnel.test:"+portOf(secure)+"/50%off", "asked</50%off>")
}

func portOf(ln net.Listener) string { return strconv.Itoa(ln.Addr().(*net.TCPAddr).Port) }

func (p *parity) addTLS() {
	t, u := p.t, testnet.NewUser(p.t)
	cert, key := p.ca.RSAPEM(t, "tunnel.test")
	servers := testnet.Start(t, u.Other(testnet.Program(t, "node"), parityScript(t, "servers"), u.WriteFile("cert.pem", cert), u.WriteFile("key.pem", key)))
	var ports map[string]int
	testnet.Eventually(t, "the servers' ports", func() bool { return json.Unmarshal([]byte(servers.Stdout.String()), &ports) == nil })
	for name, want := range map[string]string{
		"rsaGCM": wholePage, "rsaCBC": wholePage, "renegotiates": wholePage, "asksLater": wholePage,
		"wantsHTTP1": wholePage, "http2": wholePage, "tls11": refused,
	} {
		p.add(name, fmt.Sprintf("https://tunnel.test:%d/", ports[name]), want)
	}

	files := http.NewServeMux()
	publisher := testnet.NewSite(t, files)
	p.routes["ca.test"], p.routes["expired.test"], p.routes["wrong-name.test"] = p.routes["tunnel.test"], p.routes["tunnel.test"], p.routes["tunnel.test"]
	under := func(parent *testnet.CA, path string) *testnet.CA {
		ca := parent.IntermediateAt(t, publisher.URL("ca.test", path))
		files.Handle(path, testnet.Content("application/pkix-cert", string(ca.DER())))
		return ca
	}
	site := func(ca *testnet.CA, host string) string {
		return testnet.NewTLSSite(t, ca, testnet.Content("text/plain", wholePage)).URL(host, "/")
	}
	middle := under(p.ca, "/middle")
	p.add("missing intermediate", site(middle, "tunnel.test"), wholePage)
	p.add("two missing intermediates", site(under(under(p.ca, "/upper"), "/lower"), "tunnel.test"), wholePage)
	p.add("missing intermediate, expired", site(middle, "expired.test"), refused)
	p.add("missing intermediate, wrong name", site(middle, "wrong-name.test"), refused)
	p.add("unpublished intermediate", site(p.ca.IntermediateAt(t, publisher.URL("ca.test", "/absent")), "tunnel.test"), refused)
	p.add("intermediate of an unknown root", site(under(testnet.NewCA(t), "/stranger"), "tunnel.test"), refused)
}

// addNTLM adds two proxies that go through the handshake, and take any password.
func (p *parity) addNTLM() {
	challenge := append([]byte("NTLMSSP\x00\x02\x00\x00\x00"), make([]byte, 40)...)
	binary.LittleEndian.PutUint32(challenge[20:], 0x888201) // Unicode, NTLM 2, and a list about the target
	copy(challenge[40:], "\x04\x00\x04\x00\x30")            // that list, which is empty
	for host, version := range map[string]string{"old-proxy.test": "1.0", "picky-proxy.test": "1.1"} {
		var challenged sync.Map
		ln := testnet.Listen(p.t)
		testnet.ServeWire(p.t, ln, func(r testnet.WireRequest) (string, bool) {
			offer := "NTLM"
			token, _ := base64.StdEncoding.DecodeString(strings.TrimPrefix(r.Header.Get("Proxy-Authorization"), "NTLM "))
			if _, ok := challenged.Load(r.Conn); ok && len(token) > 8 && token[8] == 3 {
				return okHead + "Connection: close\r\n" + sizedBody, false
			} else if len(token) > 8 && token[8] == 1 {
				challenged.Store(r.Conn, true)
				offer += " " + base64.StdEncoding.EncodeToString(challenge)
			}
			return "HTTP/" + version + " 407 Who\r\nProxy-Authenticate: " + offer + "\r\nProxy-Connection: Keep-Alive\r\nContent-Length: 2\r\n\r\nno",
				version == "1.0" || strings.EqualFold(r.Header.Get("Proxy-Connection"), "keep-alive")
		})
		p.routes[host] = "PROXY " + ln.Addr().String()
		p.visits = append(p.visits, visit{name: "proxy with NTLM", URL: "http://" + host + "/", want: wholePage, Login: true})
	}
}

// addFailover adds a proxy that is down until the one after it has refused a request. restart takes it down again.
func (p *parity) addFailover() (restart func()) {
	addr, second := fmt.Sprint("127.0.0.1:", testnet.FreePort(p.t)), testnet.Listen(p.t)
	var mu sync.Mutex
	var first net.Listener
	testnet.ServeWire(p.t, second, func(testnet.WireRequest) (string, bool) {
		mu.Lock()
		defer mu.Unlock()
		if ln, err := net.Listen("tcp", addr); err == nil {
			first = ln
			testnet.ServeWire(p.t, ln, func(testnet.WireRequest) (string, bool) { return okHead + sizedBody, false })
		}
		return "HTTP/1.1 403 Forbidden\r\nContent-Length: 0\r\n\r\n", false
	})
	p.routes["failover.test"] = "PROXY " + addr + "; PROXY " + second.Addr().String()
	p.add("proxy down, and the next refuses", "https://failover.test/", refused)
	p.add("proxy back", "http://failover.test/", wholePage)
	return func() {
		mu.Lock()
		defer mu.Unlock()
		if first != nil {
			first.Close()
		}
	}
}

type shown struct {
	OK   bool
	Text string
}

func (p *parity) browse() (results []shown) {
	t, u := p.t, testnet.NewUser(p.t)
	store := filepath.Join(u.Home, ".pki", "nssdb")
	if err := os.MkdirAll(store, 0o700); err != nil {
		t.Fatal(err)
	}
	wantExit(t, testnet.Run(t, u.Other(testnet.Program(t, "certutil"), "-d", "sql:"+store, "-A", "-t", "C,,", "-n", "root", "-i", p.ca.File)), 0)
	pac := testnet.NewSite(t, testnet.Content("application/x-ns-proxy-autoconfig", p.routes.PAC()))
	list, _ := json.Marshal(p.visits)
	out := testnet.Run(t, u.Other(testnet.Program(t, "node"), parityScript(t, "browser"), testnet.NodeModule(t, "playwright-core"),
		testnet.Program(t, "chromium"), "http://"+pac.Addr+"/proxy.pac", u.WriteFile("visits.json", string(list))))
	if err := json.Unmarshal([]byte(out.Stdout), &results); err != nil {
		t.Fatal(out)
	}
	return results
}

func (p *parity) fetch() (results []testnet.Fetched) {
	u := testnet.NewUser(p.t)
	u.UsePAC(p.routes.PAC())
	u.Setenv("PATH", u.Home)
	u.Setenv("PACFETCH_CHROMIUM_BIN", "~/absent")
	u.Setenv("PACFETCH_PROXY_AUTH", "u:p")
	var list strings.Builder
	for _, v := range p.visits {
		fmt.Fprintln(&list, v.URL)
	}
	out := u.RunInput(list.String(), "batch", "-", "--engine", "auto", "--concurrency", "1", "--retries", "0", "--ca-file", p.ca.File)
	for line := range strings.Lines(out.Stdout) {
		var result testnet.Fetched
		if err := json.Unmarshal([]byte(line), &result); err != nil {
			p.t.Fatal(out)
		}
		results = append(results, result)
	}
	return results
}

func parityScript(t *testing.T, name string) string {
	return filepath.Join(testnet.Root(t), "internal", "test", "e2e", "testdata", "parity-"+name+".mjs")
}
