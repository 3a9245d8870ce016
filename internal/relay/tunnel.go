package relay

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"io"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"pacfetch/internal/fail"
	"pacfetch/internal/route"
	"pacfetch/internal/weburl"
)

const (
	established = "HTTP/1.1 200 Connection established\r\n\r\n"
	// sniffTimeout is how long a client may take to speak first. In protocols
	// such as SMTP it never does.
	sniffTimeout = time.Second
)

// connect serves a CONNECT for target, an https origin.
//
// Some clients tunnel http:// requests too. The PAC must see those as http,
// and a stock Squid refuses a tunnel to any port but 443, so the relay serves
// them itself. Looking inside means saying 200 before the route is known to
// work, so where a tunnel is likely TLS it is dialled first.
func (r *Relay) connect(w http.ResponseWriter, target *url.URL) {
	conn, reader, ok := hijack(w)
	if !ok {
		return
	}
	keep := context.AfterFunc(r.ctx, func() { _ = conn.Close() })
	if plain := r.tunnel(conn, reader, target); keep() && plain {
		addr := net.JoinHostPort(target.Hostname(), cmp.Or(target.Port(), "443"))
		r.inner.add(&tunnelConn{Conn: route.Rejoin(conn, reader), addr: addr})
		return
	}
	_ = conn.Close()
}

// tunnel carries conn's bytes to target, unless it finds and reports that they are plain HTTP.
func (r *Relay) tunnel(conn net.Conn, reader *bufio.Reader, target *url.URL) (plain bool) {
	port := target.Port() // empty for 443
	accepted := false
	accept := sync.OnceValue(func() (hello []byte) {
		accepted = true
		_, _ = io.WriteString(conn, established)
		limit := sniffTimeout
		if r.opts.Sniff {
			limit = headerTimeout // a browser always speaks first
		}
		_ = conn.SetReadDeadline(time.Now().Add(limit))
		defer func() { _ = conn.SetReadDeadline(time.Time{}) }()
		plain = (port != "" || r.opts.Sniff) && r.carriesHTTP(reader)
		return takeHello(reader)
	})
	if r.opts.Sniff || port == "80" {
		accept()
	}
	if plain {
		return true
	}
	upstream, err := r.client.Dial(r.ctx, target, accept)
	if err == nil {
		defer upstream.Close()
	} else if !accepted && (port == "" || !fail.Is(err, fail.ProxyRefused) && !fail.Is(err, fail.Blocked)) {
		r.failed(err)
		refuse(conn, err)
		return false
	}
	accept()
	if plain {
		return true
	}
	r.failed(err)
	if err == nil {
		defer r.client.Keep(r.ctx, target, upstream)()
		r.splice(route.Rejoin(conn, reader), upstream)
	}
	return false
}

const tlsHandshake = 0x16

// takeHello reads a TLS hello, if that is what comes and it is whole in one record. Otherwise it takes nothing.
func takeHello(reader *bufio.Reader) []byte {
	const recordHead, messageHead = 5, 4
	if first, _ := reader.Peek(1); len(first) == 0 || first[0] != tlsHandshake {
		return nil
	}
	head, err := reader.Peek(recordHead + messageHead)
	if err != nil {
		return nil
	}
	size := int(binary.BigEndian.Uint16(head[3:]))
	if size != messageHead+int(binary.BigEndian.Uint16(head[7:])) {
		return nil
	}
	hello, err := reader.Peek(recordHead + size)
	if err != nil {
		return nil
	}
	_, _ = reader.Discard(len(hello))
	return bytes.Clone(hello)
}

// carriesHTTP reports whether the client opens with an HTTP/1 request.
func (r *Relay) carriesHTTP(reader *bufio.Reader) bool {
	first, err := reader.Peek(1)
	switch {
	case err != nil:
		return false
	case r.opts.Sniff: // a browser speaks nothing else, and a script may name any method
		return first[0] != tlsHandshake
	case first[0] < 'A' || first[0] > 'Z':
		return false
	}
	head, _ := reader.Peek(len("OPTIONS /"))
	method, _, ok := bytes.Cut(head, []byte(" /"))
	return ok && slices.Contains([]string{"GET", "HEAD", "POST", "PUT", "DELETE", "OPTIONS", "PATCH"}, string(method))
}

// upgrade carries a plain WebSocket, which needs a tunnel: proxies drop the Upgrade field.
func (r *Relay) upgrade(w http.ResponseWriter, req *http.Request, target *url.URL) {
	upstream, err := r.client.Dial(req.Context(), target, nil)
	if err != nil {
		r.failed(err)
		writeFailure(w, err)
		return
	}
	defer upstream.Close()
	out := r.outbound(req, target)
	out.URL, out.Body, out.ContentLength = weburl.Wire(target, false), nil, 0
	out.Header.Set("Connection", "Upgrade")
	out.Header.Set("Upgrade", "websocket")
	if err := out.Write(upstream); err != nil {
		writeFailure(w, err)
		return
	}
	if conn, reader, ok := hijack(w); ok {
		r.splice(route.Rejoin(conn, reader), upstream)
	}
}

// hijack takes over w's connection. The reader holds what the client has already sent.
func hijack(w http.ResponseWriter) (net.Conn, *bufio.Reader, bool) {
	conn, buffered, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return nil, nil, false
	}
	if c, ok := conn.(*lenientConn); ok {
		conn = route.Rejoin(route.Rejoin(c.Conn, c.src), buffered.Reader)
		return conn, bufio.NewReader(conn), true
	}
	return conn, buffered.Reader, true
}

func refuse(conn net.Conn, err error) {
	status, header, body := failureResponse(err)
	resp := http.Response{
		StatusCode: status, ProtoMajor: 1, ProtoMinor: 1, Header: header, Close: true,
		Body: io.NopCloser(strings.NewReader(body)), ContentLength: int64(len(body)),
	}
	_ = resp.Write(conn)
}

// splice copies both ways until both sides have finished, then closes them.
// One side's end of output is passed on, and leaves the other free to answer.
func (r *Relay) splice(a, b net.Conn) {
	abort := func() {
		_ = a.Close()
		_ = b.Close()
	}
	defer abort()
	defer context.AfterFunc(r.tunnels, abort)()
	pipe := func(dst, src net.Conn) {
		if _, err := io.Copy(dst, src); err != nil || route.CloseWrite(dst) != nil {
			abort()
		}
	}
	done := make(chan struct{})
	go func() {
		defer close(done)
		pipe(a, b)
	}()
	pipe(b, a)
	<-done
}

// A tunnelConn is the client's end of a tunnel that carries plain HTTP to addr.
type tunnelConn struct {
	net.Conn
	addr string
}

func (c *tunnelConn) CloseWrite() error { return route.CloseWrite(c.Conn) }

type tunnelKey struct{}

func withTunnel(ctx context.Context, conn net.Conn) context.Context {
	if c, ok := conn.(*lenientConn); ok {
		conn = c.Conn
	}
	if c, ok := conn.(*tunnelConn); ok {
		return context.WithValue(ctx, tunnelKey{}, c.addr)
	}
	return ctx
}

// tunnelOf returns the address of the tunnel that a request came through, or "".
func tunnelOf(ctx context.Context) string {
	addr, _ := ctx.Value(tunnelKey{}).(string)
	return addr
}

// A tunnelListener feeds tunnelConns back to the HTTP server.
type tunnelListener struct {
	net.Listener // for its Addr
	conns        chan net.Conn
	done         <-chan struct{}
}

func (l *tunnelListener) add(conn net.Conn) {
	select {
	case l.conns <- conn:
	case <-l.done:
		_ = conn.Close()
	}
}

func (l *tunnelListener) Accept() (net.Conn, error) {
	select {
	case conn := <-l.conns:
		return conn, nil
	case <-l.done:
		return nil, net.ErrClosed
	}
}

func (*tunnelListener) Close() error { return nil }
