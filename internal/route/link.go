package route

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/netip"
	"net/url"
	"syscall"
	"time"

	"pacfetch/internal/fail"
	"pacfetch/internal/hostmatch"
	"pacfetch/pac"
)

const (
	// patience is how long a proxy may be silent before it is probed, and then
	// how long the probe may take. The last hop gets lastPatience, as there is
	// nothing to fail over to.
	patience     = 2 * time.Second
	lastPatience = 6 * time.Second
	// dialLimit bounds each step of opening a connection, whatever the call's own deadline.
	dialLimit = 2 * time.Minute
)

// A link is one hop as one caller may use it. Equal links share connections.
type link struct {
	router   *Router
	hop      pac.Hop
	detected bool      // a script that was only detected has named the hop
	last     bool      // no hop follows
	trusted  bool      // the host may resolve to a private address
	service  bool      // the policy does not apply
	http1    bool      // HTTP/2 is not offered
	userConn *userConn // set if the connections are the user's own
}

func (l link) patience() time.Duration {
	if l.last {
		return lastPatience
	}
	return patience
}

func (l link) speaksHTTP() bool { return l.hop.Kind == pac.HTTP || l.hop.Kind == pac.HTTPS }

// forwards reports whether u is sent to the proxy as a request, not through a tunnel.
func (l link) forwards(u *url.URL) bool { return u.Scheme == "http" && l.speaksHTTP() }

// dial returns a stream to addr.
func (l link) dial(ctx context.Context, addr string) (net.Conn, error) {
	if err := l.userConn.mayDial(); err != nil {
		return nil, err
	}
	limit := dialLimit
	if !l.last {
		limit = 5 * patience
	}
	if !l.last && l.hop.Kind == pac.Direct {
		limit = 2 * patience
	}
	limited, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	conn, err := l.open(limited, addr)
	if err != nil && limited.Err() != nil && ctx.Err() == nil {
		return nil, nextHop(fail.New(fail.Timeout, "no connection to %s via %v within %v", addr, l.hop, limit).
			WithFix(silenceFix))
	}
	return conn, err
}

func (l link) open(ctx context.Context, addr string) (net.Conn, error) {
	switch {
	case l.hop.Kind == pac.Direct:
		return l.dialDirect(ctx, addr)
	case l.speaksHTTP():
		return l.connect(ctx, addr)
	}
	return l.dialSOCKSAsUser(ctx, addr)
}

func (l link) checkAddr(host string, addr netip.AddrPort) error {
	if l.service {
		return nil
	}
	return l.router.policy.CheckAddr(host, addr, l.trusted)
}

// dialDirect applies the policy to the very address that is dialled, so that a
// name cannot resolve one way for the check and another for the connection.
func (l link) dialDirect(ctx context.Context, addr string) (net.Conn, error) {
	conn, err := dialTCP(ctx, addr, "connect", func(ip netip.AddrPort) error { return l.checkAddr(hostOf(addr), ip) })
	if err != nil && ctx.Err() == nil {
		return nil, directError(addr, err)
	}
	return conn, err
}

func dialTCP(ctx context.Context, addr, stage string, check func(netip.AddrPort) error) (net.Conn, error) {
	if _, err := netip.ParseAddrPort(addr); err != nil {
		beginStage(ctx, "DNS")
	}
	d := net.Dialer{Control: func(_, resolved string, _ syscall.RawConn) error {
		beginStage(ctx, stage)
		ip, err := netip.ParseAddrPort(resolved)
		if err != nil {
			return err
		}
		return check(ip)
	}}
	return d.DialContext(ctx, "tcp", dialAddr(addr))
}

// hostOf returns the host of a host:port.
func hostOf(addr string) string {
	host, _, _ := net.SplitHostPort(addr)
	return host
}

// dialAddr sends *.localhost to this machine without asking DNS (RFC 6761).
func dialAddr(addr string) string {
	if host, port, _ := net.SplitHostPort(addr); hostmatch.IsLocalhost(host) {
		return net.JoinHostPort("localhost", port)
	}
	return addr
}

// dialProxy connects to the proxy itself.
func (l link) dialProxy(ctx context.Context) (net.Conn, error) {
	limited, cancel := context.WithTimeout(ctx, 2*l.patience())
	defer cancel()
	conn, err := dialTCP(limited, l.hop.Addr, "proxy connect", func(netip.AddrPort) error { return nil })
	if err != nil {
		return nil, l.unreachable(ctx, err)
	}
	if l.router.isSelf(conn) {
		_ = conn.Close()
		return nil, nextHop(fail.New(fail.ProxyUnreachable,
			"the route points back at this pacfetch (%v), which would loop", l.hop).
			WithFix("give pacfetch the network's own PAC or proxy, with --pac or --proxy"))
	}
	if l.hop.Kind != pac.HTTPS {
		return conn, nil
	}
	secure := tls.Client(conn, l.router.TLSConfig(hostOf(l.hop.Addr), "http/1.1"))
	if err := secure.HandshakeContext(limited); err != nil {
		_ = conn.Close()
		return nil, l.unreachable(ctx, err)
	}
	return secure, nil
}

// isSelf reports whether conn leads to the proxy that this process serves.
func (r *Router) isSelf(conn net.Conn) bool {
	r.mu.Lock()
	self := r.self
	r.mu.Unlock()
	local, _ := netip.ParseAddrPort(conn.LocalAddr().String())
	remote, _ := netip.ParseAddrPort(conn.RemoteAddr().String())
	if self.Addr().IsUnspecified() {
		return remote.Port() == self.Port() && (remote.Addr().IsLoopback() || remote.Addr() == local.Addr())
	}
	return remote == self
}

// unreachable reports that the proxy is down, unless it was the caller who gave up.
func (l link) unreachable(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return fmt.Errorf("%w: %w", errDown, nextHop(unreachableError(l.hop, err)))
}

// lost explains a connection that failed once the proxy had a request. Some
// proxies hang up on a site that they cannot reach, so one that still answers a
// probe is not demoted: that would send every other site to the next hop too.
func (l link) lost(ctx context.Context, err error) error {
	if !errors.Is(err, errHung) && ctx.Err() == nil && l.alive(ctx) == nil {
		return nextHop(fail.New(fail.ProxyUnreachable, "%v %w: %s", l.hop, errNoAnswer, reason(err)).
			WithFix("check the address, and that the proxy may reach it"))
	}
	return l.unreachable(ctx, err)
}

var (
	errHung     = errors.New("it accepts connections and answers nothing")
	errNoAnswer = errors.New("is up, but gave this request no answer")
)

// await runs talk, which waits for the proxy on conn. It closes conn when ctx
// ends or the proxy proves hung, and then returns the reason.
//
// A silent proxy may only be waiting for a slow site, so silence alone is not
// held against it: it is hung when it also ignores a probe that it can answer
// by itself.
func (l link) await(ctx context.Context, conn net.Conn, talk func() error) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	keep := context.AfterFunc(ctx, func() { _ = conn.Close() })
	state := l.router.proxy(l.hop)
	since := time.Now()
	watchdog := time.AfterFunc(l.patience(), func() {
		// The proxy may answer another request while it is probed, so that is asked twice.
		for state.heardSince(since) || !errors.Is(l.alive(ctx), errHung) || state.heardSince(since) {
			since = time.Now()
			select {
			case <-ctx.Done():
				return
			case <-time.After(l.patience()):
			}
		}
		cancel(errHung)
	})
	defer watchdog.Stop()
	err := talk()
	if !keep() {
		return context.Cause(ctx)
	}
	if err == nil {
		state.answered()
	}
	return err
}

// alive returns nil if the proxy answers a probe.
func (l link) alive(ctx context.Context) error {
	_, err := l.probe(ctx)
	return err
}

// probe returns the first byte that the proxy answers on a new connection, and errHung if it
// neither answers nor closes it. The request names no site, so it goes no further than the proxy.
func (l link) probe(ctx context.Context) (byte, error) {
	var first [1]byte
	ctx, cancel := context.WithTimeout(withoutStopwatch(ctx), l.patience())
	defer cancel()
	conn, err := l.dialProxy(ctx)
	if err == nil {
		defer conn.Close()
		defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
		request := "OPTIONS / HTTP/1.0\r\nMax-Forwards: 0\r\n\r\n"
		if !l.speaksHTTP() {
			request = "\x05\x07\x00\x02\x00\x00\x00\x00\x00" // a greeting in version 5, and a whole bad request in version 4
		}
		if _, err = io.WriteString(conn, request); err == nil {
			_, err = conn.Read(first[:])
		}
	}
	if ctx.Err() != nil {
		return 0, errHung
	}
	return first[0], err
}
