package demo

import (
	"io"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"sync"
)

// The proxies know only as much of their protocols as the demo's fetches use,
// and connect to nothing but the demo's site.

// httpProxy forwards plain requests for two of the site's names, and refuses any other as Squid does.
func (n *network) httpProxy() http.Handler {
	forward := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: n.site})
	forward.Transport = &http.Transport{DisableKeepAlives: true} // the default one would follow http_proxy
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if host := r.URL.Hostname(); host == "wiki.test" || host == "docs.test" {
			forward.ServeHTTP(w, r)
			return
		}
		w.Header().Set("X-Squid-Error", "ERR_ACCESS_DENIED 0")
		http.Error(w, "host denied", http.StatusForbidden)
	})
}

// serveSOCKS5 tunnels each client of ln to the site. It returns when ln and the clients have closed.
func (n *network) serveSOCKS5(ln net.Listener) {
	var clients sync.WaitGroup
	defer clients.Wait()
	for {
		client, err := ln.Accept()
		if err != nil {
			return
		}
		clients.Go(func() { n.tunnel(client) })
	}
}

// tunnel serves one SOCKS5 client, which must ask for news.test by name. See RFC 1928.
func (n *network) tunnel(client net.Conn) {
	defer client.Close()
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
		return
	}
	site, err := net.DialTimeout("tcp", n.site, timeout)
	if err != nil {
		return
	}
	_, _ = client.Write([]byte{5, 0, 0, 1, 0, 0, 0, 0, 0, 0}) // connected, from 0.0.0.0:0
	var upload sync.WaitGroup
	upload.Go(func() {
		defer site.Close()
		_, _ = io.Copy(site, client)
	})
	_, _ = io.Copy(client, site)
	client.Close()
	upload.Wait()
}
