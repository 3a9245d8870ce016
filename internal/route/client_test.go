package route

import (
	"bufio"
	"context"
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"pacfetch/internal/config"
	"pacfetch/internal/fail"
	"pacfetch/internal/test/testnet"
	"pacfetch/internal/weburl"
	"pacfetch/pac"
)

// routerFor returns a Router whose PAC always gives answer.
func routerFor(t *testing.T, answer string, cfg Config) *Router {
	t.Helper()
	cfg.PAC = testnet.WriteFile(t, t.TempDir(), "proxy.pac", testnet.Routes{"*": answer}.PAC())
	r, err := New(cfg)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(r.Close)
	return r
}

func send(t *testing.T, c *Client, method, url string, body io.Reader) (string, Event, error) {
	t.Helper()
	req, err := http.NewRequestWithContext(t.Context(), method, url, body)
	if err != nil {
		return "", Event{}, err
	}
	resp, event, err := c.Do(req)
	if err != nil {
		return "", event, err
	}
	defer resp.Body.Close()
	text, err := io.ReadAll(resp.Body)
	return string(text), event, err
}

// scriptedProxy answers each request with what reply returns, and hangs up if that is empty.
func scriptedProxy(t *testing.T, reply func(conn int, req *http.Request) string) (hop string) {
	listener := testnet.Listen(t)
	go func() {
		for n := 0; ; n++ {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			go func() {
				defer conn.Close()
				for reader := bufio.NewReader(conn); ; {
					req, err := http.ReadRequest(reader)
					if err != nil {
						return
					}
					answer := reply(n, req)
					_, _ = io.Copy(io.Discard, req.Body)
					_, _ = io.WriteString(conn, answer)
					if answer == "" || strings.Contains(answer, "Connection: close") {
						return
					}
				}
			}()
		}
	}()
	return "PROXY " + listener.Addr().String()
}

func answer(status int, body string, header ...string) string {
	return fmt.Sprintf("HTTP/1.1 %d X\r\n%sContent-Length: %d\r\n\r\n%s", status, strings.Join(append(header, ""), "\r\n"), len(body), body)
}

func echo(t *testing.T) *testnet.Site {
	return testnet.NewSite(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		fmt.Fprintf(w, "%s %d", r.Method, len(body))
	}))
}

func TestDeadProxyIsDemotedUntilTheNetworkChanges(t *testing.T) {
	site, live, dead := echo(t), testnet.NewProxy(t, testnet.ProxyOptions{}), "PROXY "+testnet.DeadAddr(t)
	r := routerFor(t, dead+"; "+live.Hop, Config{})
	tried := func() string {
		c := r.Client(Access{})
		if _, _, err := send(t, c, "GET", site.URL("a.test", "/"), nil); err != nil {
			t.Fatal(err)
		}
		var hops []string
		for _, e := range c.Events() {
			hops = append(hops, e.Hop)
		}
		return strings.Join(hops, "; ")
	}
	first, second := tried(), tried()
	r.networkChanged()
	if third, both := tried(), dead+"; "+live.Hop; first != both || second != live.Hop || third != both {
		t.Errorf("tried %q, then %q, then %q after a network change", first, second, third)
	}
}

func TestOnlyIdempotentRequestsAreSentAgain(t *testing.T) {
	site, live := echo(t), testnet.NewProxy(t, testnet.ProxyOptions{})
	drops := scriptedProxy(t, func(int, *http.Request) string { return "" })
	dead := "PROXY " + testnet.DeadAddr(t)
	stream := func() io.Reader { return io.LimitReader(strings.NewReader("12345"), 5) }
	for _, tt := range []struct {
		first, method string
		body          io.Reader
		want          string
	}{
		{drops, "GET", nil, "GET 0"},
		{drops, "POST", strings.NewReader("123"), ""},
		{drops, "POST", nil, ""},
		{dead, "POST", strings.NewReader("123"), "POST 3"},
		{dead, "PUT", stream(), "PUT 5"},
	} {
		c := routerFor(t, tt.first+"; "+live.Hop, Config{}).Client(Access{})
		got, _, err := send(t, c, tt.method, site.URL("a.test", "/"), tt.body)
		if got != tt.want || tt.want == "" && !fail.Is(err, fail.ProxyUnreachable) {
			t.Errorf("%s after %s = %q, %v, want %q", tt.method, tt.first, got, err, tt.want)
		}
	}
}

func TestSlowSiteIsNotAHungProxy(t *testing.T) {
	t.Parallel()
	slow := scriptedProxy(t, func(_ int, req *http.Request) string {
		if req.Method == http.MethodGet {
			time.Sleep(2*patience + time.Second)
		}
		return answer(200, "slow")
	})
	spare := testnet.NewProxy(t, testnet.ProxyOptions{})
	got, event, err := send(t, routerFor(t, slow+"; "+spare.Hop, Config{}).Client(Access{}), "GET", "http://a.test/", nil)
	if got != "slow" || event.Hop != slow {
		t.Errorf("got %q via %s, %v, want the slow answer via %s", got, event.Hop, err, slow)
	}
}

func TestIdleConnectionClosedByTheProxyIsReplaced(t *testing.T) {
	var served sync.Map
	hop := scriptedProxy(t, func(conn int, _ *http.Request) string {
		if _, again := served.LoadOrStore(conn, true); again {
			return ""
		}
		return answer(200, "page")
	})
	c := routerFor(t, hop, Config{}).Client(Access{})
	for range 3 {
		if got, _, err := send(t, c, "GET", "http://a.test/", nil); got != "page" {
			t.Fatalf("got %q, %v", got, err)
		}
	}
}

func TestTrustedConnectionIsNotLentToOthers(t *testing.T) {
	r := routerFor(t, "DIRECT", Config{})
	linkOf := func(access Access) (used link) {
		trip := trip{Client: r.Client(access), url: mustParse(t, "http://wiki.test/"), event: new(Event)}
		_ = trip.run(t.Context(), func(_ context.Context, l link) error {
			used = l
			return nil
		})
		return used
	}
	if linkOf(Access{Host: "wiki.test"}) == linkOf(Access{}) {
		t.Error("a typed host and a model's share a pool, so the second would skip the address check")
	}
}

func TestWrongPasswordIsTriedOnceByManyCallers(t *testing.T) {
	var tries atomic.Int32
	hop := scriptedProxy(t, func(_ int, req *http.Request) string {
		if req.Header.Get("Proxy-Authorization") != "" {
			tries.Add(1)
		}
		return answer(407, "who?", `Proxy-Authenticate: Basic realm="a, NTLM b"`)
	})
	r := routerFor(t, hop, Config{Credentials: []config.Credential{{User: "u", Password: "hunter2"}}})
	var wg sync.WaitGroup
	for range 20 {
		wg.Go(func() {
			_, _, err := send(t, r.Client(Access{}), "GET", "http://a.test/", nil)
			if !fail.Is(err, fail.ProxyAuth) || strings.Contains(err.Error(), "hunter2") {
				t.Errorf("error = %v, want proxy_auth without the password", err)
			}
		})
	}
	wg.Wait()
	if tries.Load() != 1 {
		t.Errorf("the password was tried %d times, want 1", tries.Load())
	}
}

// The proxy offers two schemes, closes after its first challenge and once in
// mid-handshake, and logs in only the connection that it challenged.
func TestNTLMKeepsItsHandshakeOnOneConnection(t *testing.T) {
	challenge := append([]byte("NTLMSSP\x00\x02\x00\x00\x00"), make([]byte, 36)...)
	binary.LittleEndian.PutUint32(challenge[20:], 0x201)
	offer := "Proxy-Authenticate: NTLM " + base64.StdEncoding.EncodeToString(challenge)
	var mu sync.Mutex
	challenged, loggedIn := -1, map[int]bool{}
	hop := scriptedProxy(t, func(conn int, req *http.Request) string {
		mu.Lock()
		defer mu.Unlock()
		scheme, text, _ := strings.Cut(req.Header.Get("Proxy-Authorization"), " ")
		token, _ := base64.StdEncoding.DecodeString(text)
		switch {
		case scheme == "NTLM" && token[8] == 1 && conn == 1:
			return answer(407, "", offer, "Connection: close")
		case scheme == "NTLM" && token[8] == 1:
			challenged = conn
			return answer(407, "", offer)
		case scheme == "NTLM" && conn == challenged, loggedIn[conn]:
			loggedIn[conn] = true
			if req.Method == http.MethodHead {
				return answer(200, "")
			}
			body, _ := io.ReadAll(req.Body)
			return answer(200, "got "+string(body))
		case scheme != "":
			t.Errorf("connection %d sent %s out of turn", conn, scheme)
		}
		return answer(407, "", `Proxy-Authenticate: Basic realm="x", NTLM`, "Connection: close")
	})
	c := routerFor(t, hop, Config{Credentials: []config.Credential{{User: `CORP\u`, Password: "p"}}}).Client(Access{})
	for _, body := range []io.Reader{strings.NewReader("data"), io.LimitReader(strings.NewReader("data"), 4)} {
		if got, _, err := send(t, c, "POST", "http://a.test/", body); got != "got data" {
			t.Errorf("POST of a %T = %q, %v", body, got, err)
		}
	}
}

func TestCredentialsGoOnlyToTheProxiesThatTheyName(t *testing.T) {
	r := routerFor(t, "DIRECT", Config{
		Credentials: []config.Credential{{Proxy: "a.test:3128", User: "exact"}, {Proxy: "*.corp.test", User: "suffix"}},
		Environ:     []string{"HTTPS_PROXY=http://env:p@b.test:8080"},
	})
	for addr, want := range map[string]string{"a.test:3128": "exact", "a.test:80": "", "p.corp.test:1": "suffix", "b.test:8080": "env", "c.test:8080": ""} {
		if got := (link{router: r, hop: pac.Hop{Kind: pac.HTTP, Addr: addr}}).account().user; got != want {
			t.Errorf("the login for %s is %q, want %q", addr, got, want)
		}
	}
}

func TestTunnelKeepsBytesSentWithTheProxysAnswer(t *testing.T) {
	hop := scriptedProxy(t, func(int, *http.Request) string { return "HTTP/1.1 200 OK\r\nConnection: close\r\n\r\nSSH-2.0" })
	conn, err := routerFor(t, hop, Config{}).Client(Access{}).Dial(t.Context(), mustParse(t, "https://a.test:22"), nil)
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	if got, _ := io.ReadAll(conn); string(got) != "SSH-2.0" {
		t.Errorf("read %q, want the server's greeting", got)
	}
}

func TestTraceKeepsThePageAmongManyParts(t *testing.T) {
	var trace Trace
	trace.add(Event{URL: "http://a.test/", Status: 302, Location: "/b", document: true})
	trace.add(Event{URL: "http://a.test/b", Status: 404, document: true})
	for i := range 5000 {
		trace.add(Event{URL: fmt.Sprintf("https://%d.test", i), Tunnel: true})
	}
	u, event := trace.Follow(mustParse(t, "http://a.test/#top"))
	if u.Path != "/b" || event.Status != 404 || len(trace.Events()) != maxEvents || trace.Last().URL != "https://4999.test" {
		t.Errorf("Follow = %v, %+v, with %d events, the last %+v", u, event, len(trace.Events()), trace.Last())
	}
}

// ssh -D and Clash hang up on a site that they cannot or will not reach.
func TestProxyThatHangsUpOnOneSiteKeepsTheOthers(t *testing.T) {
	site, spare := echo(t), testnet.NewProxy(t, testnet.ProxyOptions{})
	picky := scriptedProxy(t, func(_ int, req *http.Request) string {
		if strings.HasPrefix(req.Host, "bad.test") {
			return ""
		}
		return answer(200, "page")
	})
	for _, hop := range []string{picky, mutedSOCKS(t)} {
		for _, method := range []string{"GET", "POST"} {
			r := routerFor(t, hop+"; "+spare.Hop, Config{})
			_, _, _ = send(t, r.Client(Access{}), method, site.URL("bad.test", "/"), nil)
			hops, _ := pac.ParseResult(hop)
			if r.proxy(hops[0]).isDemoted() {
				t.Errorf("one %s demoted %s, so every site would take the next hop", method, hop)
			}
		}
	}
}

// mutedSOCKS greets in version 5, and hangs up on the request.
func mutedSOCKS(t *testing.T) (hop string) {
	listener := testnet.Listen(t)
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			buf := make([]byte, 512)
			_, _ = conn.Read(buf)
			_, _ = conn.Write([]byte{5, 0})
			_, _ = conn.Read(buf)
			conn.Close()
		}
	}()
	return "SOCKS5 " + listener.Addr().String()
}

// Squid challenges again when a rule that ends in a user's name denies a site.
func TestSiteThatIsAlwaysChallengedLocksOutNoOther(t *testing.T) {
	var refusals atomic.Int32
	hop := scriptedProxy(t, func(_ int, req *http.Request) string {
		if req.Header.Get("Proxy-Authorization") != "" {
			if req.Host == "good.test" {
				return answer(200, "page")
			}
			refusals.Add(1)
		}
		return answer(407, "", "Proxy-Authenticate: Basic")
	})
	c := routerFor(t, hop, Config{Credentials: []config.Credential{{User: "u", Password: "p"}}}).Client(Access{})
	for i, tt := range []struct {
		host     string
		ok       bool
		refusals int32
	}{
		{"good", true, 0}, {"a", false, 1}, {"a", false, 1}, {"a", false, 1}, {"good", true, 1},
		{"b", false, 2}, {"c", false, 3}, {"d", false, 3}, {"good", false, 3}, // as when the password has changed
	} {
		_, _, err := send(t, c, "GET", "http://"+tt.host+".test/", nil)
		if (err == nil) != tt.ok || refusals.Load() != tt.refusals {
			t.Fatalf("request %d, for %s: %v after %d refusals, want success %t after %d", i, tt.host, err, refusals.Load(), tt.ok, tt.refusals)
		}
	}
}

func TestPasswordInAPACsAnswerIsNotQuoted(t *testing.T) {
	_, _, err := send(t, routerFor(t, "PROXY li:hunter2@p.test:3128", Config{}).Client(Access{}), "GET", "http://a.test/", nil)
	if !fail.Is(err, fail.PAC) || strings.Contains(err.Error(), "hunter2") || !strings.Contains(err.Error(), "credentials") {
		t.Errorf("error = %v, want one that blames the credentials without quoting them", err)
	}
}

func mustParse(t *testing.T, s string) *url.URL {
	t.Helper()
	u, err := weburl.Parse(s)
	if err != nil {
		t.Fatalf("Parse(%q): %v", s, err)
	}
	return u
}
