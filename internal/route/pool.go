package route

import (
	"cmp"
	"context"
	"errors"
	"net"
	"net/http"
	"os"
	"sync"
	"time"

	"pacfetch/internal/weburl"
	"pacfetch/pac"
)

const (
	maxHeaderBytes = 1 << 20
	maxIdle        = 64
	idleTimeout    = 60 * time.Second
	idleCheck      = 2 * time.Second
)

// A pool keeps connections for reuse. Each link has its own, because an
// http.Transport cannot see routing done inside its dial function.
type pool struct {
	mu         sync.Mutex
	transports map[link]*http.Transport
	idle       map[pac.Hop][]*proxyConn // to HTTP proxies, for plain requests
}

func newPool() *pool {
	return &pool{transports: make(map[link]*http.Transport), idle: make(map[pac.Hop][]*proxyConn)}
}

func (p *pool) roundTrip(l link, req *http.Request) (*http.Response, error) {
	if l.forwards(req.URL) {
		return l.forward(req)
	}
	out, err := rewound(req)
	if err != nil {
		return nil, err
	}
	out.URL = weburl.Wire(out.URL, false)
	t := p.transport(l)
	if stopwatchOf(req.Context()) != nil {
		t = newTransport(l)
		t.DisableKeepAlives = true
	}
	asked := new(certificateRequest)
	resp, err := t.RoundTrip(out.WithContext(context.WithValue(req.Context(), certificateRequestKey{}, asked)))
	switch {
	case err == nil || req.Context().Err() != nil:
		return resp, err
	case unparsed(err):
		return nil, malformedError(req.URL.Host, l.hop, cmp.Or(errors.Unwrap(err), err))
	case asked.Load() && !timedOut(err):
		return nil, clientCertificateError(req.URL.Host + " via " + l.hop.String())
	}
	return nil, err
}

func (p *pool) transport(l link) *http.Transport {
	p.mu.Lock()
	defer p.mu.Unlock()
	t := p.transports[l]
	if t == nil {
		if len(p.transports) >= maxProxies {
			clear(p.transports) // their idle connections time out by themselves
		}
		t = newTransport(l)
		p.transports[l] = t
	}
	return t
}

func newTransport(l link) *http.Transport {
	return &http.Transport{
		DialContext: func(ctx context.Context, _, addr string) (net.Conn, error) {
			conn, err := l.dial(ctx, addr)
			if err == nil {
				beginStage(ctx, "HTTP")
			}
			return conn, err
		},
		DialTLSContext: func(ctx context.Context, _, addr string) (net.Conn, error) {
			return l.dialTLS(ctx, addr)
		},
		ForceAttemptHTTP2:      true,
		HTTP2:                  &http.HTTP2Config{SendPingTimeout: 10 * time.Second, PingTimeout: 5 * time.Second},
		DisableCompression:     true, // bodies pass as they are; the engines decode them
		MaxIdleConns:           maxIdle,
		MaxIdleConnsPerHost:    maxIdle,
		IdleConnTimeout:        idleTimeout,
		MaxResponseHeaderBytes: maxHeaderBytes,
	}
}

// take returns an idle connection to an HTTP proxy, or nil.
func (p *pool) take(hop pac.Hop) *proxyConn {
	p.mu.Lock()
	defer p.mu.Unlock()
	for conns := p.idle[hop]; len(conns) > 0; {
		conn := conns[len(conns)-1]
		conns = conns[:len(conns)-1]
		p.idle[hop] = conns
		if conn.expiry.Stop() {
			return conn
		}
	}
	return nil
}

func (p *pool) put(hop pac.Hop, conn *proxyConn) {
	p.mu.Lock()
	defer p.mu.Unlock()
	conns := p.idle[hop]
	if len(conns) >= maxIdle {
		conns[0].discard()
		conns = conns[1:]
	}
	conn.reused = true
	since := time.Now()
	conn.expiry = time.AfterFunc(idleCheck, func() { p.checkIdle(conn, since) })
	p.idle[hop] = append(conns, conn)
}

// checkIdle closes conn if it has been idle too long or the proxy has closed
// its end, and else looks again later. While it runs, take passes conn over.
func (p *pool) checkIdle(conn *proxyConn, since time.Time) {
	_ = conn.SetReadDeadline(time.Now().Add(time.Millisecond))
	_, err := conn.Read(make([]byte, 1))
	if !errors.Is(err, os.ErrDeadlineExceeded) || time.Since(since) >= idleTimeout || conn.SetReadDeadline(time.Time{}) != nil {
		_ = conn.Close()
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	conn.expiry.Reset(idleCheck)
}

func (p *pool) closeIdle() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, t := range p.transports {
		t.CloseIdleConnections()
	}
	for _, conns := range p.idle {
		for _, conn := range conns {
			conn.discard()
		}
	}
	clear(p.idle)
}
