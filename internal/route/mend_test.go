package route

import (
	"errors"
	"strings"
	"sync/atomic"
	"testing"

	"pacfetch/internal/fail"
	"pacfetch/internal/test/testnet"
)

func TestMendedConnectionsAreReused(t *testing.T) {
	responses := map[string]string{
		"/sized":   "HTTP/1.1 200 OK\noops\nContent-Length: 2\n\nhi\r\n",
		"/chunked": "HTTP/1.1 200 OK\noops\nTransfer-Encoding: chunked\n\n2\nhi\n0\nA: 1\n\n",
		"/head":    "HTTP/1.1 200 OK\noops\nContent-Length: 2\n\n",
		"/surplus": "HTTP/1.1 200 OK\nContent-Length: 2\n\nhi" + answer(200, "smuggled"),
	}
	for _, proxied := range []bool{false, true} {
		var conn atomic.Int32
		ln := testnet.Listen(t)
		testnet.ServeWire(t, ln, func(r testnet.WireRequest) (string, bool) {
			conn.Store(int32(r.Conn))
			return responses[strings.TrimPrefix(r.Target, "http://a.test")], true
		})
		origin := "http://" + ln.Addr().String()
		if proxied {
			origin = "http://a.test"
		}
		c := routerFor(t, "PROXY "+ln.Addr().String(), Config{}).Client(Access{Host: "127.0.0.1"})
		for _, tt := range []struct {
			method, path, want string
			conn               int32
		}{
			{"GET", "/sized", "hi", 0}, {"HEAD", "/head", "", 0}, {"GET", "/chunked", "hi", 0}, {"GET", "/surplus", "hi", 0}, {"GET", "/sized", "hi", 1},
		} {
			if got, _, err := send(t, c, tt.method, origin+tt.path, nil); got != tt.want || err != nil || conn.Load() != tt.conn {
				t.Errorf("%s = %q, %v on connection %d, want %q on %d", origin+tt.path, got, err, conn.Load(), tt.want, tt.conn)
			}
		}
	}
}

func TestWhichHeadsAreProtocolFaults(t *testing.T) {
	for response, fault := range map[string]bool{
		"HTTP/1.1 2000 OK\r\n\r\n":                        true,
		"HTTP/1.1 200 OK\r\nContent-Length: 1, 2\r\n\r\n": false,
		"220 mail.test ready\r\n":                         false,
	} {
		c := routerFor(t, "DIRECT", Config{}).Client(Access{Host: "127.0.0.1"})
		_, _, err := send(t, c, "GET", "http://"+testnet.NewSite(t, testnet.Raw(response)).Addr, nil)
		if !fail.Is(err, fail.HTTP) || errors.Is(err, ErrProtocol) != fault {
			t.Errorf("%q: %v, want ErrProtocol %t", response, err, fault)
		}
	}
}
