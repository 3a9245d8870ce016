package relay

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"io"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"pacfetch/internal/fail"
	"pacfetch/internal/route"
	"pacfetch/internal/weburl"
)

const (
	established = "HTTP/1.1 200 Connection established\r\n\r\n"
	// sniffTimeout is how long a client may take to speak first. In protocols
	// such as SMTP it never does.
	sniffTimeout = 300 * time.Millisecond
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
	var upstream net.Conn
	var err error
	port := target.Port() // empty for 443
	dialFirst := !r.opts.Sniff && port != "80"
	if dialFirst {
		upstream, err = r.client.Dial(r.ctx, target)
		if err != nil && (port == "" || !fail.Is(err, fail.ProxyRefused) && !fail.Is(err, fail.Blocked)) {
			r.failed(err)
			refuse(conn, err)
			return false
		}
	}
	if upstream != nil {
		defer upstream.Close()
	}
	if _, err := io.WriteString(conn, established); err != nil {
		return false
	}
	if (port != "" || r.opts.Sniff) && r.carriesHTTP(conn, reader) {
		return true
	}
	if !dialFirst {
		upstream, err = r.client.Dial(r.ctx, target)
	}
	r.failed(err)
	if err == nil {
		r.splice(route.Rejoin(conn, reader), upstream)
	}
	return false
}

// carriesHTTP reports whether the client opens with an HTTP/1 request.
func (r *Relay) carriesHTTP(conn net.Conn, reader *bufio.Reader) bool {
	limit := sniffTimeout
	if r.opts.Sniff {
		limit = headerTimeout // a browser always speaks first
	}
	_ = conn.SetReadDeadline(time.Now().Add(limit))
	defer func() { _ = conn.SetReadDeadline(time.Time{}) }()
	const tlsHandshake = 0x16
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
	upstream, err := r.client.Dial(req.Context(), target)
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
