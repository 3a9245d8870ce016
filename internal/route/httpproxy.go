package route

import (
	"bufio"
	"context"
	"errors"
	"io"
	"maps"
	"net"
	"net/http"
	"net/url"
	"sync"
	"time"

	"golang.org/x/net/http/httpguts"

	"pacfetch/internal/fail"
	"pacfetch/internal/route/auth"
	"pacfetch/internal/route/mend"
	"pacfetch/internal/weburl"
)

// A proxyConn is a connection to an HTTP proxy. net/http's Transport does not
// hold these, because NTLM and Negotiate log in a connection, not a request,
// and it offers no way to keep several requests on one.
type proxyConn struct {
	net.Conn
	mender *mend.Conn
	reader *bufio.Reader // of mender
	writer *bufio.Writer // spares net/http making one for each request

	reused   bool        // has served a request, so the proxy may have closed it since
	loggedIn bool        // by NTLM or Negotiate
	expiry   *time.Timer // runs while idle
}

func newProxyConn(conn net.Conn) *proxyConn {
	m := mend.NewConn(conn)
	m.ToProxy = true
	return &proxyConn{Conn: conn, mender: m, reader: bufio.NewReader(m), writer: bufio.NewWriter(conn)}
}

func (c *proxyConn) discard() {
	c.expiry.Stop()
	_ = c.Close()
}

// roundTrip writes req and reads the header of its final response.
func (c *proxyConn) roundTrip(req *http.Request) (*http.Response, error) {
	c.mender.Expect(req)
	// A proxy may answer and close before it has read the whole body.
	writeErr := req.WriteProxy(c.writer)
	if writeErr == nil {
		writeErr = c.writer.Flush()
	}
	if _, ok := errors.AsType[*net.OpError](writeErr); writeErr != nil && !ok {
		return nil, writeErr
	}
	resp, err := http.ReadResponse(c.reader, req)
	if err != nil {
		return nil, err
	}
	resp.Close = closes(resp) || writeErr != nil
	return resp, nil
}

// closes reports whether the proxy ends the connection after resp. Old ones say so in Proxy-Connection.
func closes(resp *http.Response) bool {
	says := func(name, token string) bool { return httpguts.HeaderValuesContainsToken(resp.Header[name], token) }
	if says("Proxy-Connection", "keep-alive") && !resp.ProtoAtLeast(1, 1) {
		return says("Connection", "close") || resp.ContentLength < 0 && resp.Body != http.NoBody
	}
	return resp.Close || says("Proxy-Connection", "close")
}

// A proxyRequest is one request to an HTTP proxy, with the login it may take.
type proxyRequest struct {
	link
	req  *http.Request
	conn *proxyConn // nil when the next message needs a new one
	sent bool
}

// send sends the request once. After a challenge it leaves the connection
// ready for the answer, or nil if the proxy would not keep it.
func (c *proxyRequest) send(ctx context.Context, authorization string) (*http.Response, error) {
	if c.sent && streamsBody(c.req) {
		return nil, fail.New(fail.ProxyAuth, "%v asked for a login in the middle of an upload", c.hop).WithFix("try again")
	}
	if c.conn == nil {
		if err := c.userConn.mayDial(); err != nil {
			return nil, err
		}
		conn, err := c.dialProxy(ctx)
		if err != nil {
			return nil, err
		}
		c.conn = newProxyConn(conn)
	}
	req, err := rewound(c.req)
	if err != nil {
		return nil, err
	}
	req.URL = weburl.Wire(req.URL, true)
	req.Header = make(http.Header, len(c.req.Header)+2)
	maps.Copy(req.Header, c.req.Header)
	req.Header.Set("Proxy-Connection", "keep-alive") // without it, some close in the middle of a login
	switch {
	case authorization != "":
		beginStage(ctx, "authentication")
		req.Header.Set("Proxy-Authorization", authorization)
	case req.Method == http.MethodConnect:
		beginStage(ctx, "tunnel")
	default:
		beginStage(ctx, "HTTP")
	}
	c.sent = true
	var resp *http.Response
	err = c.await(ctx, c.conn, func() (err error) {
		resp, err = c.conn.roundTrip(req)
		if err == nil && isChallenge(resp) {
			c.skipBody(resp)
		}
		return err
	})
	if err == nil && c.conn != nil && c.conn.mender.Headless && !c.answersInHTTP(ctx) {
		err = errors.New("it does not speak HTTP")
	}
	if err == nil {
		return resp, nil
	}
	bad, _ := errors.AsType[mend.HeadError](err)
	stale := c.conn != nil && c.conn.reused && !errors.Is(err, errHung) && !bad.BeganAsHTTP
	c.closeConn()
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case stale && replayable(c.req):
		return c.send(ctx, authorization)
	case c.passedOn(ctx, err):
		return nil, malformedError(req.URL.Host, c.hop, err)
	case !replayable(c.req):
		return nil, fail.New(fail.ProxyUnreachable, "lost %v after sending it a %s for %s: %w",
			c.hop, req.Method, req.URL.Host, reworded{errNoAnswer, reason(err)}).
			WithFix("the request may have arrived, so it was not sent again")
	}
	return nil, c.lost(ctx, err)
}

// passedOn reports whether err is about a site's header that the proxy only
// passed on. The other possibility is that the hop is no HTTP proxy.
func (c *proxyRequest) passedOn(ctx context.Context, err error) bool {
	bad, ok := errors.AsType[mend.HeadError](err)
	if !ok || c.req.Method == http.MethodConnect {
		return false
	}
	return bad.BeganAsHTTP || c.answersInHTTP(ctx)
}

func (l link) answersInHTTP(ctx context.Context) bool {
	first, _ := l.probe(ctx)
	return first == 'H'
}

const maxChallengeBytes = 256 << 10

// skipBody reads past a challenge's body, or closes the connection if it cannot be used again.
func (c *proxyRequest) skipBody(resp *http.Response) {
	if !resp.Close {
		if _, err := io.CopyN(io.Discard, resp.Body, maxChallengeBytes); errors.Is(err, io.EOF) && !c.conn.mender.Spent() {
			c.conn.reused = true
			return
		}
	}
	c.closeConn()
}

func (c *proxyRequest) closeConn() {
	if c.conn != nil {
		_ = c.conn.Close()
		c.conn = nil
	}
}

// connect opens a tunnel to addr with CONNECT.
func (l link) connect(ctx context.Context, addr string) (net.Conn, error) {
	c := proxyRequest{link: l, req: &http.Request{
		Method: http.MethodConnect,
		URL:    &url.URL{Host: addr},
		Host:   addr,
		Header: http.Header{"User-Agent": {"pacfetch"}},
	}}
	resp, err := c.run(ctx)
	if err != nil {
		return nil, err
	}
	failure := ProxyFailure(l.hop.String(), addr, resp)
	if failure == nil && resp.StatusCode/100 != 2 {
		failure = tunnelRefusal(l.hop, addr, resp)
	}
	if failure != nil {
		c.closeConn()
		return nil, failure
	}
	return Rejoin(c.conn.Conn, c.conn.mender.Raw), nil
}

// forward sends a plain HTTP request to the proxy.
func (l link) forward(req *http.Request) (*http.Response, error) {
	ctx := req.Context()
	c := proxyRequest{link: l, req: req}
	// An idle connection may be dead, which is harmless only if req can be sent again.
	if replayable(req) && stopwatchOf(ctx) == nil || l.userConn.mayDial() != nil {
		c.conn = l.conns().take(l.hop)
	}
	if streamsBody(req) {
		if err := c.logInAhead(ctx); err != nil {
			return nil, err
		}
	}
	resp, err := c.run(ctx)
	if err != nil {
		return nil, err
	}
	beginStage(ctx, "HTTP")
	conn := c.conn
	body := &releasingBody{Reader: resp.Body, ctx: ctx}
	keep := context.AfterFunc(ctx, func() { _ = conn.Close() })
	body.release = func(whole bool) {
		if keep() && whole && !resp.Close && !conn.mender.Spent() {
			l.conns().put(l.hop, conn)
		} else {
			_ = conn.Close()
		}
	}
	if resp.Body == http.NoBody {
		body.release(true)
	} else {
		resp.Body = body
	}
	return resp, nil
}

// logInAhead gets the login done with a HEAD, as the request's own body could
// not be sent again after a challenge.
func (c *proxyRequest) logInAhead(ctx context.Context) error {
	if known := c.router.proxy(c.hop).login.Load(); known == noLogin || known != nil && known.scheme == auth.Basic {
		return nil
	}
	head := proxyRequest{link: c.link, req: &http.Request{
		Method: http.MethodHead,
		URL:    c.req.URL,
		Header: http.Header{"User-Agent": c.req.Header["User-Agent"]},
	}}
	resp, err := head.run(ctx)
	if err != nil {
		return err
	}
	if resp.Close {
		head.closeConn()
	}
	c.conn = head.conn
	return nil
}

// A releasingBody gives its connection back once it has been read to the end.
type releasingBody struct {
	io.Reader
	ctx     context.Context
	once    sync.Once
	release func(whole bool)
}

func (b *releasingBody) Read(p []byte) (int, error) {
	n, err := b.Reader.Read(p)
	switch {
	case errors.Is(err, io.EOF):
		b.once.Do(func() { b.release(true) })
	case err != nil && b.ctx.Err() != nil:
		err = b.ctx.Err()
	}
	return n, err
}

func (b *releasingBody) Close() error {
	b.once.Do(func() { b.release(false) })
	return nil
}
