// Package toyproxy is a small HTTP and SOCKS proxy for the tests.
//
// It stands for a proxy on a restricted network: it can reach .test names,
// which nothing else resolves. It maps them all to the loopback address, never
// asks DNS and never connects to another machine.
package toyproxy

import (
	"bufio"
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"time"
)

// A Protocol is what a proxy speaks to its clients.
type Protocol int

// The protocols. For an HTTPS proxy, serve HTTP on a TLS listener.
const (
	HTTP   Protocol = iota
	SOCKS4          // with the 4a extension for names
	SOCKS5
)

// Options configure a Proxy. The zero value is an open HTTP proxy.
type Options struct {
	Protocol Protocol

	// Hosts are the names that the proxy resolves. Empty means every .test name.
	Hosts []string

	// Deny lists the hosts that the proxy refuses to connect to.
	Deny []string

	// User and Password, if User is set, are demanded by the HTTP and SOCKS5 proxies.
	User, Password string
}

// A Request is something that a client asked of a proxy.
type Request struct {
	Method         string      // an HTTP method; CONNECT for SOCKS
	Target         string      // host:port
	Header         http.Header // nil for SOCKS
	User, Password string      // as the client sent them
}

// A Proxy serves one listener until it is closed.
type Proxy struct {
	opts   Options
	ln     net.Listener
	cancel context.CancelFunc
	wg     sync.WaitGroup

	mu       sync.Mutex
	requests []Request
}

var (
	errAuth    = errors.New("wrong user or password")
	errDenied  = errors.New("host denied")
	errUnknown = errors.New("unknown host")
)

// Serve starts a proxy on ln.
func Serve(ln net.Listener, opts Options) *Proxy {
	ctx, cancel := context.WithCancel(context.Background())
	p := &Proxy{opts: opts, ln: ln, cancel: cancel}
	p.wg.Go(func() {
		for {
			conn, err := ln.Accept()
			if err != nil {
				return
			}
			p.wg.Go(func() { p.serve(ctx, conn) })
		}
	})
	return p
}

// Close stops the proxy and cuts its connections. It may be called again.
func (p *Proxy) Close() {
	p.ln.Close()
	p.cancel()
	p.wg.Wait()
}

// Requests returns what clients have asked so far, refused requests included.
func (p *Proxy) Requests() []Request {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.requests)
}

// A client is an accepted connection. Reads go through r.
type client struct {
	net.Conn
	r *bufio.Reader
}

func (p *Proxy) serve(ctx context.Context, conn net.Conn) {
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { conn.Close() })()

	c := client{conn, bufio.NewReader(conn)}
	switch p.opts.Protocol {
	case HTTP:
		for p.serveHTTP(ctx, c) {
		}
	case SOCKS4:
		p.serveSOCKS4(ctx, c)
	case SOCKS5:
		p.serveSOCKS5(ctx, c)
	}
}

// admit records req and checks its credentials.
func (p *Proxy) admit(req Request) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.requests = append(p.requests, req)
	if !p.authorized(req) {
		return errAuth
	}
	return nil
}

func (p *Proxy) authorized(req Request) bool {
	return p.opts.User == "" || req.User == p.opts.User && req.Password == p.opts.Password
}

// connect admits req and dials its target.
func (p *Proxy) connect(ctx context.Context, req Request) (net.Conn, error) {
	if err := p.admit(req); err != nil {
		return nil, err
	}
	host, port, err := net.SplitHostPort(req.Target)
	if err != nil {
		return nil, err
	}
	ip, err := p.resolve(host)
	if err != nil {
		return nil, err
	}
	d := net.Dialer{Timeout: 10 * time.Second}
	return d.DialContext(ctx, "tcp", net.JoinHostPort(ip, port))
}

func (p *Proxy) resolve(host string) (string, error) {
	host = strings.TrimSuffix(strings.ToLower(host), ".")
	ip, err := netip.ParseAddr(host)
	switch {
	case slices.Contains(p.opts.Deny, host), err == nil && !ip.IsLoopback():
		return "", errDenied
	case err == nil:
		return host, nil
	case slices.Contains(p.opts.Hosts, host), len(p.opts.Hosts) == 0 && strings.HasSuffix(host, ".test"):
		return "127.0.0.1", nil
	}
	return "", errUnknown
}

// tunnel sends greeting to c, then copies both ways until both have ended.
func tunnel(ctx context.Context, c client, server net.Conn, greeting string) {
	defer server.Close()
	defer context.AfterFunc(ctx, func() { server.Close() })()
	if !c.send(greeting) {
		return
	}
	var wg sync.WaitGroup
	wg.Go(func() { pipe(server, c.r) })
	pipe(c.Conn, server)
	wg.Wait()
}

// pipe copies src to dst and passes on a clean end as a half-close.
func pipe(dst net.Conn, src io.Reader) {
	_, err := io.Copy(dst, src)
	if half, ok := dst.(interface{ CloseWrite() error }); !ok || err != nil || half.CloseWrite() != nil {
		dst.Close()
	}
}

// send reports whether s was written to the client.
func (c client) send(s string) bool {
	_, err := io.WriteString(c.Conn, s)
	return err == nil
}
