package relay

import (
	"bufio"
	"bytes"
	"errors"
	"math"
	"net"
	"net/url"
	"strconv"
	"strings"

	"pacfetch/internal/route"
)

// hiddenPercent stands for '%' on the way through net/http's server. No client sends a '#'.
const hiddenPercent = "#25"

// A lenientConn is a client's connection. Browsers send a path such as /50%off
// as it is, which net/http's server would answer with 400, so it hides the
// percent signs of such a request. It follows Content-Length to find the next
// request, and stops looking at a tunnel or a chunked upload.
type lenientConn struct {
	net.Conn
	src *bufio.Reader

	line    []byte // as much of one as has come
	pending []byte
	inHead  bool
	length  int64 // of the body after this head
	left    int64 // bytes to pass untouched
}

type lenientListener struct{ net.Listener }

func (l lenientListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	return &lenientConn{Conn: conn, src: bufio.NewReader(conn)}, nil
}

func (c *lenientConn) Read(p []byte) (int, error) {
	for len(c.pending) == 0 {
		if c.left > 0 {
			n, err := c.src.Read(p[:min(int64(len(p)), c.left)])
			c.left -= int64(n)
			return n, err
		}
		part, err := c.src.ReadSlice('\n')
		c.line = append(c.line, part...)
		switch {
		case err == nil:
			c.pending, c.line = c.pass(c.line), c.line[:0]
		case len(c.line) > maxHeaderBytes:
			c.pending, c.left = c.line, math.MaxInt64 // for the server to refuse
		case !errors.Is(err, bufio.ErrBufferFull):
			return 0, err
		}
	}
	n := copy(p, c.pending)
	c.pending = c.pending[n:]
	return n, nil
}

// pass returns a line of a request's head as the server is to see it.
func (c *lenientConn) pass(line []byte) []byte {
	text := strings.TrimRight(string(line), "\r\n")
	name, value, _ := strings.Cut(text, ":")
	switch {
	case text == "":
		c.left, c.length, c.inHead = c.length, 0, false
	case !c.inHead:
		c.inHead = true
		method, rest, _ := strings.Cut(text, " ")
		target, _, _ := strings.Cut(rest, " ")
		if method == "CONNECT" {
			c.length = math.MaxInt64
		} else if _, err := url.ParseRequestURI(target); err != nil {
			return bytes.ReplaceAll(line, []byte("%"), []byte(hiddenPercent))
		}
	case strings.EqualFold(name, "Content-Length"):
		n, _ := strconv.ParseInt(strings.TrimSpace(value), 10, 64)
		c.length = max(c.length, n)
	case strings.EqualFold(name, "Transfer-Encoding"),
		strings.EqualFold(name, "Upgrade") && strings.EqualFold(strings.TrimSpace(value), "websocket"):
		c.length = math.MaxInt64
	}
	return line
}

func (c *lenientConn) CloseWrite() error { return route.CloseWrite(c.Conn) }

// asSent returns a request's target as the client wrote it.
func asSent(target string) string { return strings.ReplaceAll(target, hiddenPercent, "%") }
