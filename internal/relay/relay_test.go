package relay

import (
	"bufio"
	"encoding/base64"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"pacfetch/internal/fail"
	"pacfetch/internal/route"
	"pacfetch/internal/test/testnet"
	"pacfetch/internal/weburl"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func start(t *testing.T, cfg route.Config, access route.Access, opts Options) (*Relay, *route.Client) {
	t.Helper()
	if cfg.Proxy == "" {
		cfg.Proxy = testnet.DeadAddr(t) // only loopback, which is never proxied, can be reached
	}
	router, err := route.New(cfg)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(router.Close)
	client := router.Client(access)
	r, err := Start(client, opts)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(r.Close)
	return r, client
}

// talk sends text, with AUTH replaced by the relay's credential, and returns the connection.
func talk(t *testing.T, r *Relay, text string) (*net.TCPConn, *bufio.Reader) {
	t.Helper()
	conn, err := net.Dial("tcp", r.URL().Host)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { conn.Close() })
	_ = conn.SetDeadline(time.Now().Add(testnet.Patience))
	auth := "Proxy-Authorization: Basic " + base64.StdEncoding.EncodeToString([]byte(r.URL().User.String()))
	if _, err := io.WriteString(conn, strings.ReplaceAll(text, "AUTH", auth)); err != nil {
		t.Fatal(err)
	}
	return conn.(*net.TCPConn), bufio.NewReader(conn)
}

func response(t *testing.T, reader *bufio.Reader, method string) (int, string) {
	t.Helper()
	resp, err := http.ReadResponse(reader, &http.Request{Method: method})
	if err != nil {
		t.Fatal(err)
	}
	if method == http.MethodConnect && resp.StatusCode == http.StatusOK {
		return resp.StatusCode, ""
	}
	body, err := io.ReadAll(resp.Body)
	if err != nil {
		return 0, err.Error()
	}
	return resp.StatusCode, string(body)
}

func TestAnswers(t *testing.T) {
	site := testnet.NewSite(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/407":
			w.WriteHeader(http.StatusProxyAuthRequired)
		case "/cut":
			fmt.Fprint(w, "half")
			w.(http.Flusher).Flush()
			panic(http.ErrAbortHandler)
		}
		fmt.Fprintf(w, "[%s|%s|%s]", r.Header.Get("Proxy-Authorization"), r.Header.Get("X-Hop"), r.Header.Get("User-Agent"))
	}))
	r, _ := start(t, route.Config{}, route.Access{Host: "127.0.0.1"}, Options{})
	get := "GET http://" + site.Addr
	for _, tt := range []struct {
		request string
		status  int
		body    string
	}{
		{get + "/ HTTP/1.1\r\nAUTH\r\nConnection: X-Hop\r\nX-Hop: 1", 200, "[||]"},
		{get + "/ HTTP/1.1", 407, "credential"},
		{get + "/ HTTP/1.1\r\nProxy-Authorization: Basic cGFjZmV0Y2g6", 407, "credential"},
		{get + "/407 HTTP/1.1\r\nAUTH", 502, "proxy_auth"},
		{get + "/cut HTTP/1.1\r\nAUTH", 0, "unexpected EOF"},
		{"GET / HTTP/1.1\r\nAUTH", 400, "not a site"},
		{"GET file://a.test/etc/passwd HTTP/1.1\r\nAUTH", 400, "invalid"},
		{"GET http://0x7f.2/ HTTP/1.1\r\nAUTH", 403, "127.0.0.2 is a loopback address"},
		{"CONNECT 127.0.0.2:443 HTTP/1.1\r\nAUTH", 403, "policy"},
		{"CONNECT a.test:443 HTTP/1.1\r\nAUTH", 502, "proxy_unreachable"},
	} {
		_, reader := talk(t, r, tt.request+"\r\nHost: x\r\n\r\n")
		if status, body := response(t, reader, strings.Fields(tt.request)[0]); status != tt.status || !strings.Contains(body, tt.body) {
			t.Errorf("%q: got %d %q, want %d with %q", tt.request, status, body, tt.status, tt.body)
		}
	}
}

func TestTunnelKeepsEarlyBytesAndHalfClose(t *testing.T) {
	server := testnet.Listen(t)
	go func() {
		for {
			conn, err := server.Accept()
			if err != nil {
				return
			}
			all, _ := io.ReadAll(conn)
			fmt.Fprintf(conn, "got %s", all)
			conn.Close()
		}
	}()
	for _, sniff := range []bool{false, true} {
		r, _ := start(t, route.Config{}, route.Access{Private: true}, Options{Sniff: sniff})
		conn, reader := talk(t, r, "CONNECT "+server.Addr().String()+" HTTP/1.1\r\nHost: x\r\nAUTH\r\n\r\n\x16early") // it opens as TLS does
		if status, body := response(t, reader, "CONNECT"); status != 200 {
			t.Fatalf("CONNECT: %d %s", status, body)
		}
		fmt.Fprint(conn, " late")
		_ = conn.CloseWrite()
		if got, err := io.ReadAll(reader); string(got) != "got \x16early late" {
			t.Errorf("sniff %t: read %q, %v", sniff, got, err)
		}
	}
}

func TestPlainHTTPInATunnelGoesToTheTunnelsHostAsARequest(t *testing.T) {
	site := testnet.NewSite(t, http.NotFoundHandler())
	upstream := testnet.NewProxy(t, testnet.ProxyOptions{})
	target := fmt.Sprintf("a.test:%d", site.Port)
	r, client := start(t, route.Config{Proxy: upstream.Addr}, route.Access{},
		Options{Sniff: true, Origin: "http://" + target, Header: http.Header{"X-Key": {"k"}}})
	_, reader := talk(t, r, "CONNECT "+target+" HTTP/1.1\r\nHost: x\r\nAUTH\r\n\r\nGET /p HTTP/1.1\r\nHost: other.test\r\n\r\n")
	response(t, reader, "CONNECT")
	if status, _ := response(t, reader, "GET"); status != 404 {
		t.Errorf("status = %d, want the site's 404", status)
	}
	if events := client.Events(); len(events) != 1 || events[0].Tunnel || events[0].Status != 404 {
		t.Errorf("trace = %+v, want one request with its status", events)
	}
	if v := site.Visits("/p"); len(v) != 1 || v[0].Host != "a.test" || v[0].Header.Get("X-Key") != "k" {
		t.Errorf("the site saw %+v, want a.test with the added header", v)
	}
}

func TestHeaderOfAQuietStreamIsPassedOn(t *testing.T) {
	site := testnet.NewSite(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.(http.Flusher).Flush()
		<-r.Context().Done()
	}))
	r, _ := start(t, route.Config{}, route.Access{Private: true}, Options{})
	_, reader := talk(t, r, "GET http://"+site.Addr+"/ HTTP/1.1\r\nHost: x\r\nAUTH\r\n\r\n")
	if line, err := reader.ReadString('\n'); !strings.Contains(line, "200") {
		t.Errorf("read %q, %v, want the status before any event", line, err)
	}
}

func TestCloseEndsOpenTunnels(t *testing.T) {
	r, _ := start(t, route.Config{}, route.Access{Private: true}, Options{})
	_, reader := talk(t, r, "CONNECT "+testnet.NewHanger(t).Addr+" HTTP/1.1\r\nHost: x\r\nAUTH\r\n\r\n")
	response(t, reader, "CONNECT")
	r.Close()
	if _, err := reader.ReadByte(); err != io.EOF {
		t.Errorf("reading after Close: %v, want EOF", err)
	}
}

func FuzzParseTarget(f *testing.F) {
	for _, line := range []string{
		"CONNECT a.test:443", "CONNECT [::1]:80", "CONNECT u:p@a.test:1", "GET http://A.test:80/x?y", "GET /x", "GET //b.test/", "OPTIONS *",
		"GET http://0x7f.1/", "GET @b.test/", "GET mailto:x",
	} {
		f.Add(line+" HTTP/1.1\r\nHost: h.test\r\n\r\n", false)
		f.Add(line+" HTTP/1.1\r\nHost: h.test\r\n\r\n", true)
	}
	f.Fuzz(func(t *testing.T, text string, inTunnel bool) {
		req, err := http.ReadRequest(bufio.NewReader(strings.NewReader(text)))
		if err != nil {
			return
		}
		tunnel := ""
		if inTunnel {
			tunnel = "t.test:81"
		}
		u, err := parseTarget(req, tunnel)
		if err != nil {
			return
		}
		again, err := weburl.Parse(u.String())
		if err != nil || weburl.Origin(again) != weburl.Origin(u) || inTunnel && u.Host != tunnel || strings.ContainsAny(u.String(), " \r\n") {
			t.Errorf("%q gives %q, which reads back as %v, %v", text, u, again, err)
		}
	})
}

func TestCutBodyIsInTheTrace(t *testing.T) {
	site := testnet.NewSite(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, "half")
		w.(http.Flusher).Flush()
		panic(http.ErrAbortHandler)
	}))
	r, client := start(t, route.Config{}, route.Access{Private: true}, Options{})
	u, _ := weburl.Parse("http://" + site.Addr + "/")
	_, reader := talk(t, r, "GET "+u.String()+" HTTP/1.1\r\nHost: x\r\nAccept: text/html\r\nAUTH\r\n\r\n")
	response(t, reader, "GET")
	if _, event := client.Follow(u); event.Failure == nil || event.Failure.Kind != fail.Incomplete {
		t.Errorf("outcome = %+v, want incomplete", event)
	}
}
