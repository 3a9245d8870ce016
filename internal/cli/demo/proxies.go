package demo

import (
	"io"
	"net"
	"net/http"
	"time"
)

// The proxies know only as much of their protocols as the demo's fetches use,
// and connect to nothing but the demo's site.

// httpProxy forwards plain requests for two of the site's names, and refuses any other as Squid does.
func httpProxy(forward http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if host := r.URL.Hostname(); host == "wiki.test" || host == "docs.test" {
			forward.ServeHTTP(w, r)
			return
		}
		w.Header().Set("X-Squid-Error", "ERR_ACCESS_DENIED 0")
		http.Error(w, "host denied", http.StatusForbidden)
	})
}

// A socksListener gives out each SOCKS5 client whose tunnel it has granted. What the client sends next is for the site.
type socksListener struct{ net.Listener }

func (l socksListener) Accept() (net.Conn, error) {
	for {
		client, err := l.Listener.Accept()
		if err != nil || grantTunnel(client) {
			return client, err
		}
		client.Close()
	}
}

// grantTunnel answers a SOCKS5 client, which must ask for news.test by name. See RFC 1928.
func grantTunnel(client net.Conn) bool {
	_ = client.SetReadDeadline(time.Now().Add(timeout))
	// A failed read gives zeros, which fail the check of the name.
	read := func(size byte) []byte {
		data := make([]byte, size)
		_, _ = io.ReadFull(client, data)
		return data
	}
	read(read(2)[1])                  // the version, and a count of login methods
	_, _ = client.Write([]byte{5, 0}) // no login is needed
	host := string(read(read(5)[4]))  // the version, command, reserved byte, address type and length
	read(2)                           // the port
	if host != "news.test" {
		return false
	}
	_, err := client.Write([]byte{5, 0, 0, 1, 0, 0, 0, 0, 0, 0}) // connected, from 0.0.0.0:0
	return err == nil
}
