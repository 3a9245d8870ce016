package route

import (
	"bufio"
	"crypto/tls"
	"encoding/pem"
	"errors"
	"io"
	"net"
	"net/http"
	"os/exec"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"

	"pacfetch/internal/fail"
	"pacfetch/internal/test/testnet"
)

func TestMissingIntermediateIsFetched(t *testing.T) {
	root, proxy, files := testnet.NewCA(t), testnet.NewProxy(t, testnet.ProxyOptions{}), http.NewServeMux()
	publisher := testnet.NewSite(t, files)
	get := func(c *Client, ca *testnet.CA, host string) error {
		_, _, err := send(t, c, "GET", testnet.NewTLSSite(t, ca, testnet.HTML("page")).URL(host, "/"), nil)
		return err
	}
	under := func(parent *testnet.CA, host, path string, encode func(*testnet.CA) []byte) *testnet.CA {
		ca := parent.IntermediateAt(t, publisher.URL(host, path))
		files.Handle(path, testnet.Content("application/pkix-cert", string(encode(ca))))
		return ca
	}
	der := (*testnet.CA).DER
	c := routerFor(t, proxy.Hop, Config{CAFile: root.File, DenyHost: []string{"denied.test"}}).Client(Access{})

	middle := under(root, "ca.test", "/der", der)
	inPEM := under(middle, "ca.test", "/pem", func(ca *testnet.CA) []byte {
		return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: ca.DER()})
	})
	if err := errors.Join(get(c, middle, "a.test"), get(c, middle, "b.test"), get(c, inPEM, "a.test")); err != nil || proxy.Asked("ca.test") != 2 {
		t.Errorf("%v after %d fetches through the proxy, want one for each certificate", err, proxy.Asked("ca.test"))
	}
	wantFailure(t, get(c, middle, "expired.test"), fail.TLS, "expired")
	wantFailure(t, get(c, middle, "wrong-name.test"), fail.TLS, "other.test")

	stranger := testnet.NewCA(t)
	long := root
	for _, path := range []string{"/1", "/2", "/3", "/4", "/5", "/6"} {
		long = under(long, "ca.test", path, der)
	}
	for ca, words := range map[*testnet.CA]string{
		under(stranger, "ca.test", "/stranger", func(ca *testnet.CA) []byte { return append(ca.DER()[:len(ca.DER()):len(ca.DER())], stranger.DER()...) }): "not trusted",
		under(root, "ca.test", "/huge", func(*testnet.CA) []byte { return make([]byte, 64<<10+1) }):                                                       "longer than",
		under(root, "denied.test", "/denied", der): "denied.test",
		under(root, "127.0.0.1", "/private", der):  "allow-private",
		long: "not trusted",
	} {
		err := get(c, ca, "a.test")
		if wantFailure(t, err, fail.TLS, words); errors.Is(err, ErrProtocol) {
			t.Errorf("%v would be tried on another engine", err)
		}
	}
	// The verifiers of Windows and macOS fetch intermediates by themselves.
	if n := len(publisher.Visits("/denied")) + len(publisher.Visits("/private")); n > 0 && runtime.GOOS == "linux" {
		t.Errorf("%d fetches went past the policy", n)
	}

	t.Run("PKCS 7", func(t *testing.T) {
		bundled := under(root, "ca.test", "/p7c", func(ca *testnet.CA) []byte {
			return []byte(testnet.Run(t, exec.Command(testnet.Program(t, "openssl"), "crl2pkcs7", "-nocrl", "-certfile", ca.File, "-outform", "DER")).Stdout)
		})
		if err := get(c, bundled, "a.test"); err != nil {
			t.Error(err)
		}
	})
}

// What was fetched for a site must not let the next certificate there pass unchecked.
func TestLearntIntermediateRelaxesNothing(t *testing.T) {
	root, files := testnet.NewCA(t), http.NewServeMux()
	middle := root.IntermediateAt(t, testnet.NewSite(t, files).URL("ca.test", "/"))
	files.Handle("/", testnet.Content("application/pkix-cert", string(middle.DER())))
	var issuer atomic.Pointer[testnet.CA]
	site := testnet.NewTLSSiteWith(t, &tls.Config{NextProtos: []string{"http/1.1"}, GetCertificate: func(hello *tls.ClientHelloInfo) (*tls.Certificate, error) {
		return issuer.Load().ServerConfig().GetCertificate(hello)
	}}, testnet.Raw(answer(200, "page", "Connection: close")))
	c := routerFor(t, testnet.NewProxy(t, testnet.ProxyOptions{}).Hop, Config{CAFile: root.File}).Client(Access{})
	issuer.Store(middle)
	if _, _, err := send(t, c, "GET", site.URL("a.test", "/"), nil); err != nil {
		t.Fatal(err)
	}
	issuer.Store(testnet.NewCA(t))
	_, _, err := send(t, c, "GET", site.URL("a.test", "/"), nil)
	wantFailure(t, err, fail.TLS, "not trusted")
}

// A middlebox passes on only the connections that open with a small record.
type middlebox struct {
	net.Listener
	drop    func(net.Conn)
	dropped atomic.Int32
}

func (m *middlebox) Accept() (net.Conn, error) {
	for {
		conn, err := m.Listener.Accept()
		if err != nil {
			return nil, err
		}
		reader := bufio.NewReader(conn)
		if record, _ := reader.Peek(5); len(record) == 5 && int(record[3])<<8|int(record[4]) < 1400 {
			return Rejoin(conn, reader), nil
		}
		m.dropped.Add(1)
		m.drop(conn)
		conn.Close()
	}
}

func TestSmallHelloGetsPastAMiddlebox(t *testing.T) {
	t.Parallel()
	ca := testnet.NewCA(t)
	for name, drop := range map[string]func(net.Conn){"ignores": func(c net.Conn) { _, _ = io.Copy(io.Discard, c) }, "resets": func(net.Conn) {}} {
		box := &middlebox{Listener: testnet.Listen(t), drop: drop}
		testnet.ServeWire(t, tls.NewListener(box, ca.ServerConfig()), func(testnet.WireRequest) (string, bool) {
			return answer(200, "page", "Connection: close"), false
		})
		c := routerFor(t, "DIRECT", Config{CAFile: ca.File}).Client(Access{Host: "127.0.0.1"})
		for range 2 {
			if got, _, err := send(t, c, "GET", "https://"+box.Addr().String(), nil); got != "page" || box.dropped.Load() != 1 {
				t.Errorf("a box that %s: %q, %v after %d large hellos, want the page after one", name, got, err, box.dropped.Load())
			}
		}
	}
}

func TestWhichTLSFailuresAreProtocolFaults(t *testing.T) {
	ca, proxy := testnet.NewCA(t), testnet.NewProxy(t, testnet.ProxyOptions{Deny: []string{"denied.test"}})
	c := routerFor(t, proxy.Hop, Config{CAFile: ca.File}).Client(Access{})
	site := func(host string, change func(*tls.Config)) string {
		config := ca.ServerConfig()
		change(config)
		return testnet.NewTLSSiteWith(t, config, http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })).URL(host, "/")
	}
	usual := func(*tls.Config) {}
	for _, tt := range []struct {
		name, url string
		fault     bool
	}{
		{"HTTP/2 reset", site("a.test", usual), true},
		{"no common cipher", site("a.test", func(c *tls.Config) {
			c.MaxVersion, c.CipherSuites = tls.VersionTLS12, []uint16{tls.TLS_ECDHE_ECDSA_WITH_AES_128_CBC_SHA256}
		}), true},
		{"no TLS", strings.Replace(echo(t).URL("a.test", "/"), "http", "https", 1), true},
		{"TLS 1.1", site("a.test", func(c *tls.Config) { c.MinVersion, c.MaxVersion = tls.VersionTLS10, tls.VersionTLS11 }), false},
		{"client certificate", site("a.test", func(c *tls.Config) { c.ClientAuth, c.MaxVersion = tls.RequireAnyClientCert, tls.VersionTLS12 }), false},
		{"expired", site("expired.test", usual), false},
		{"refused by the proxy", site("denied.test", usual), false},
	} {
		if _, _, err := send(t, c, "GET", tt.url, nil); err == nil || errors.Is(err, ErrProtocol) != tt.fault {
			t.Errorf("%s: %v, want ErrProtocol %t", tt.name, err, tt.fault)
		}
	}
}
