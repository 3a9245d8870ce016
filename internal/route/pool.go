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

	"pacfetch/internal/route/mend"
	"pacfetch/internal/weburl"
	"pacfetch/pac"
)

const (
	maxIdle     = 64
	idleTimeout = 60 * time.Second
	idleCheck   = 2 * time.Second
)

// A pool keeps connections for reuse. Each link has its own, because an
// http.Transport cannot see routing done inside its dial function.
type pool struct {
	mu         sync.Mutex
	transports map[link]*http.Transport
	idle       map[pac.Hop][]*proxyConn // to HTTP proxies, for plain requests
	userConns  []*userConn              // idle, the oldest first
	quirks     map[quirksKey]quirks
}

func newPool() *pool {
	return &pool{
		transports: make(map[link]*http.Transport),
		idle:       make(map[pac.Hop][]*proxyConn),
		quirks:     make(map[quirksKey]quirks),
	}
}

// roundTrip sends req over l, and again by HTTP/1.1 if the site turns HTTP/2 away.
func (p *pool) roundTrip(l link, req *http.Request) (*http.Response, error) {
	if l.forwards(req.URL) {
		return l.forward(req)
	}
	addr := weburl.HostPort(req.URL)
	l.http1 = l.http1 || p.quirksOf(l.hop, addr).http1
	resp, err := p.send(l, req)
	// The site has not acted on such a request, whatever its method.
	if err != nil && !l.http1 && mentions(err, "HTTP_1_1_REQUIRED") {
		l.http1 = true
		p.learn(l.hop, addr, func(q *quirks) { q.http1 = true })
		if !streamsBody(req) {
			return p.send(l, req)
		}
	}
	return resp, err
}

// send sends req to the site itself, through a tunnel if l is a proxy.
func (p *pool) send(l link, req *http.Request) (*http.Response, error) {
	out, err := rewound(req)
	if err != nil {
		return nil, err
	}
	out.URL = weburl.Wire(out.URL, false)
	t := p.transport(l)
	if stopwatchOf(req.Context()) != nil && l.userConn == nil {
		t = newTransport(l)
		t.DisableKeepAlives = true
	}
	resp, err := t.RoundTrip(out.WithContext(mend.WithRequest(req.Context(), req)))
	if err == nil || req.Context().Err() != nil {
		return resp, err
	}
	if bad, ok := errors.AsType[mend.HeadError](err); ok {
		return nil, malformedError(req.URL.Host, l.hop, bad)
	}
	switch {
	case unparsed(err):
		return nil, malformedError(req.URL.Host, l.hop, protocolFault{cmp.Or(errors.Unwrap(err), err)})
	// In TLS 1.3 the handshake seems to succeed, and the refusal comes in place of the response.
	case l.wasAskedForCert(req.URL) && !timedOut(err) && !isHTTP2Fault(err) && !errors.Is(err, errNextHop):
		where := req.URL.Host + " via " + l.hop.String()
		if l.userConn != nil && l.userConn.cert != nil {
			return nil, refusedCertificateError(where, l.userConn.cert)
		}
		return nil, clientCertificateError(where)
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
			if err != nil {
				return nil, err
			}
			beginStage(ctx, "HTTP")
			return mend.NewConn(conn), nil
		},
		DialTLSContext: func(ctx context.Context, _, addr string) (net.Conn, error) {
			conn, err := l.dialTLS(ctx, addr)
			switch {
			case err != nil:
				return nil, err
			case conn.ConnectionState().NegotiatedProtocol == "h2":
				return conn, nil
			}
			return mend.NewConn(conn), nil
		},
		ForceAttemptHTTP2:      true,
		HTTP2:                  &http.HTTP2Config{SendPingTimeout: 10 * time.Second, PingTimeout: 5 * time.Second},
		DisableCompression:     true, // bodies pass as they are; the engines decode them
		MaxIdleConns:           maxIdle,
		MaxIdleConnsPerHost:    maxIdle,
		IdleConnTimeout:        idleTimeout,
		MaxResponseHeaderBytes: mend.MaxHeadBytes,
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
	stillOpen := errors.Is(err, os.ErrDeadlineExceeded)
	if !stillOpen || time.Since(since) >= idleTimeout || conn.SetReadDeadline(time.Time{}) != nil {
		_ = conn.Close()
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	conn.expiry.Reset(idleCheck)
}

// closeIdle also forgets the sites' quirks, which may be those of the old routes.
func (p *pool) closeIdle() {
	p.mu.Lock()
	defer p.mu.Unlock()
	clear(p.quirks)
	for _, t := range p.transports {
		t.CloseIdleConnections()
	}
	for _, conns := range p.idle {
		for _, conn := range conns {
			conn.discard()
		}
	}
	clear(p.idle)
	for _, conn := range p.userConns {
		conn.pool.closeIdle()
	}
	p.userConns = nil
}
