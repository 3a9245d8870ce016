// Package demo builds a small restricted network on loopback and fetches through it.
package demo

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"time"
)

// timeout bounds each wait within the network.
const timeout = 10 * time.Second

// A network is a site, two proxies and a PAC. The site goes by several names,
// and each name resolves only at the proxy that is meant to reach it.
type network struct {
	site, office, socks, dead string // addresses
	closers                   []io.Closer
}

// start serves on loopback. Call close afterwards, even if it fails.
func (n *network) start() error {
	var listeners [3]net.Listener
	for i := range listeners {
		ln, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return err
		}
		listeners[i] = ln
		n.closers = append(n.closers, ln)
	}
	site, office, socks := listeners[0], listeners[1], listeners[2]
	n.site, n.office, n.socks = site.Addr().String(), office.Addr().String(), socks.Addr().String()

	// The near end of a connection holds a port on which nothing can listen.
	conn, err := net.DialTimeout("tcp", n.site, timeout)
	if err != nil {
		return err
	}
	n.dead = conn.LocalAddr().String()
	n.closers = append(n.closers, conn)

	forward := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: n.site})
	forward.Transport = &http.Transport{DisableKeepAlives: true} // the default one would follow http_proxy
	n.serve(site, n.handler())
	n.serve(office, httpProxy(forward))
	n.serve(socksListener{socks}, forward)
	return nil
}

func (n *network) serve(ln net.Listener, handler http.Handler) {
	server := &http.Server{Handler: handler, ReadHeaderTimeout: timeout}
	n.closers = append(n.closers, server)
	go func() { _ = server.Serve(ln) }() // closing the server ends it, and waits for that
}

func (n *network) close() {
	for _, c := range n.closers {
		c.Close()
	}
}

// url returns the address of path on the site, under the name host.
func (n *network) url(host, path string) string {
	_, port, _ := net.SplitHostPort(n.site)
	return "http://" + net.JoinHostPort(host, port) + path
}

func (n *network) pac() string {
	return fmt.Sprintf(`function FindProxyForURL(url, host) {
  if (host == "news.test") return "SOCKS5 %[2]s";
  if (host == "docs.test") return "PROXY %[3]s; PROXY %[1]s";
  if (dnsDomainIs(host, ".test")) return "PROXY %[1]s; SOCKS5 %[2]s";
  return "DIRECT";
}
`, n.office, n.socks, n.dead)
}

const article = `<!doctype html><title>Ferry times</title>
<nav><a href="/">Home</a> <a href="/about">About</a></nav>
<main><h1>Ferry times</h1>
<p>The ferry leaves the <strong>north pier</strong> on the hour.</p>
<ul><li>First boat: 07:00</li><li>Last boat: 21:00</li></ul></main>
<footer>Cookie settings</footer>`

func (n *network) handler() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("/proxy.pac", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, n.pac()) })
	mux.HandleFunc("/{$}", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, article) })
	mux.Handle("/moved", http.RedirectHandler(n.url("news.test", "/"), http.StatusFound))
	return mux
}
