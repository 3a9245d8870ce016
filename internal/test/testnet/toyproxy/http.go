package toyproxy

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
)

// serveHTTP answers one request, and reports whether another may follow.
func (p *Proxy) serveHTTP(ctx context.Context, c client) bool {
	// A client of another protocol would otherwise wait here for a line's end.
	if first, err := c.r.Peek(1); err != nil || first[0] < 'A' {
		return false
	}
	r, err := http.ReadRequest(c.r)
	if err != nil {
		return false
	}
	req := Request{
		Method: r.Method,
		Target: net.JoinHostPort(r.URL.Hostname(), cmp.Or(r.URL.Port(), "80")),
		Header: r.Header.Clone(),
	}
	auth := http.Request{Header: http.Header{"Authorization": r.Header["Proxy-Authorization"]}}
	req.User, req.Password, _ = auth.BasicAuth()

	server, err := p.connect(ctx, req)
	switch {
	case err != nil && ctx.Err() != nil:
		return false // a proxy that has died says nothing
	case err != nil:
		_, readErr := io.Copy(io.Discard, r.Body)
		return readErr == nil && c.send(httpError(err)) && !r.Close
	case r.Method == http.MethodConnect:
		tunnel(ctx, c, server, "HTTP/1.1 200 Connection established\r\n\r\n")
		return false
	}
	return forward(ctx, c, server, r)
}

// forward passes r to server and the response to c.
func forward(ctx context.Context, c client, server net.Conn, r *http.Request) (more bool) {
	defer server.Close()
	defer context.AfterFunc(ctx, func() { server.Close() })()
	r.Header.Del("Proxy-Authorization")
	r.Header.Del("Proxy-Connection")
	if r.Write(server) != nil {
		return false
	}
	resp, err := http.ReadResponse(bufio.NewReader(server), r)
	if err != nil {
		return ctx.Err() == nil && c.send(httpError(err))
	}
	defer resp.Body.Close()
	return resp.Write(c.Conn) == nil && !resp.Close && !r.Close
}

// httpError returns the response for err, marked as Squid marks its own.
func httpError(err error) string {
	status, header := http.StatusServiceUnavailable, "X-Squid-Error: ERR_CONNECT_FAIL 111"
	switch {
	case errors.Is(err, errAuth):
		status, header = http.StatusProxyAuthRequired, `Proxy-Authenticate: Basic realm="toyproxy"`
	case errors.Is(err, errDenied):
		status, header = http.StatusForbidden, "X-Squid-Error: ERR_ACCESS_DENIED 0"
	case errors.Is(err, errUnknown):
		header = "X-Squid-Error: ERR_DNS_FAIL 0"
	}
	body := err.Error() + "\n"
	return fmt.Sprintf("HTTP/1.1 %d %s\r\n%s\r\nContent-Type: text/plain\r\nContent-Length: %d\r\n\r\n%s",
		status, http.StatusText(status), header, len(body), body)
}
