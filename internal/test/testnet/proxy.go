package testnet

import (
	"crypto/tls"
	"net"
	"testing"

	"pacfetch/internal/test/testnet/toyproxy"
)

// ProxyOptions configure an in-process proxy. The zero value is an open proxy
// that resolves every .test name.
type ProxyOptions struct {
	Hosts          []string // if not empty, the only names that it resolves
	Deny           []string // hosts that it refuses
	User, Password string   // demanded if User is set
}

// A Proxy is an in-process proxy that records what it is asked.
type Proxy struct {
	*toyproxy.Proxy
	Addr string
	Hop  string // as a PAC names it: "PROXY 127.0.0.1:3128"
}

// NewProxy starts an HTTP proxy.
func NewProxy(t testing.TB, opts ProxyOptions) *Proxy {
	t.Helper()
	return newProxy(t, "PROXY", toyproxy.HTTP, Listen(t), opts)
}

// NewHTTPSProxy starts an HTTP proxy behind TLS.
func NewHTTPSProxy(t testing.TB, ca *CA, opts ProxyOptions) *Proxy {
	t.Helper()
	return newProxy(t, "HTTPS", toyproxy.HTTP, tls.NewListener(Listen(t), ca.ServerConfig()), opts)
}

// NewSOCKS4Proxy starts a proxy that speaks only SOCKS4 and 4a.
func NewSOCKS4Proxy(t testing.TB, opts ProxyOptions) *Proxy {
	t.Helper()
	return newProxy(t, "SOCKS4", toyproxy.SOCKS4, Listen(t), opts)
}

// NewSOCKS5Proxy starts a proxy that speaks only SOCKS5.
func NewSOCKS5Proxy(t testing.TB, opts ProxyOptions) *Proxy {
	t.Helper()
	return newProxy(t, "SOCKS5", toyproxy.SOCKS5, Listen(t), opts)
}

func newProxy(t testing.TB, keyword string, protocol toyproxy.Protocol, ln net.Listener, opts ProxyOptions) *Proxy {
	p := toyproxy.Serve(ln, toyproxy.Options{
		Protocol: protocol, Hosts: opts.Hosts, Deny: opts.Deny, User: opts.User, Password: opts.Password,
	})
	t.Cleanup(p.Close)
	addr := ln.Addr().String()
	return &Proxy{Proxy: p, Addr: addr, Hop: keyword + " " + addr}
}

// Asked returns how many requests for host the proxy has had.
func (p *Proxy) Asked(host string) int {
	n := 0
	for _, r := range p.Requests() {
		if h, _, err := net.SplitHostPort(r.Target); err == nil && h == host {
			n++
		}
	}
	return n
}

// A Request is something that a client asked of a Proxy.
type Request = toyproxy.Request
