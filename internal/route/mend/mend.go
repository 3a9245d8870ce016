// Package mend reads HTTP/1 responses as Chromium does, and hands them on in
// the strict form that net/http demands.
package mend

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"net"
	"net/http"
	"net/http/httptrace"
	"strconv"
	"strings"
	"sync/atomic"
)

const (
	// MaxHeadBytes is the size of the largest head that is read.
	MaxHeadBytes = 1 << 20
	// maxJunkBytes is how much Chromium skips before a status line.
	maxJunkBytes = 4
	// untilClose is the length of a body that gives none.
	untilClose = math.MaxInt64
)

// A Conn is an HTTP/1 connection whose responses are mended. It rewrites heads
// and the lines between chunks, and never a body's own bytes.
type Conn struct {
	net.Conn
	// Raw reads what has not been mended yet, such as the start of a tunnel after CONNECT.
	Raw *bufio.Reader
	// ToProxy makes status 101 an interim response like the others. Set it before the first Read.
	ToProxy bool
	// Headless is set once a response has been taken for HTTP/0.9, which has no head.
	Headless bool

	asked   atomic.Pointer[http.Request] // whose response comes next
	pending bytes.Buffer                 // mended, and not yet read
	left    int64                        // bytes of the body or the chunk, which pass as they are
	chunked bool                         // a chunk's size comes after those bytes
	inChunk bool                         // and before that size, the line end of the last chunk
	served  bool                         // a response has been read
	budget  int                          // bytes that the lines being read may still take
	line    []byte
	err     error
}

// NewConn returns a Conn that reads from conn.
func NewConn(conn net.Conn) *Conn {
	return &Conn{Conn: conn, Raw: bufio.NewReaderSize(conn, 16<<10)}
}

// Expect must be called before req is sent.
func (c *Conn) Expect(req *http.Request) { c.asked.Store(req) }

// WithRequest returns the context in which an http.Transport must send req, if its connections are Conns.
func WithRequest(ctx context.Context, req *http.Request) context.Context {
	return httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(got httptrace.GotConnInfo) {
		if c, ok := got.Conn.(*Conn); ok {
			c.Expect(req)
		}
	}})
}

// Read returns the next part of the mended stream. Its error is a [HeadError] if a head cannot be
// mended, and io.EOF if bytes arrive that no request asked for.
func (c *Conn) Read(p []byte) (n int, err error) {
	if c.pending.Len() == 0 && c.left == 0 && c.err == nil {
		c.budget, c.line = MaxHeadBytes, c.line[:0]
		if c.chunked {
			c.err = c.nextChunk()
		} else {
			c.err = c.nextResponse()
		}
	}
	switch {
	case c.pending.Len() > 0:
		n, _ = c.pending.Read(p)
	case c.err != nil:
		return 0, c.err
	default:
		n, err = c.Raw.Read(p[:min(int64(len(p)), c.left)])
		c.left -= int64(n)
	}
	if c.left == 0 && !c.chunked && c.err == nil && c.Raw.Buffered() > 0 {
		c.err = c.dropSurplus()
	}
	return n, err
}

// dropSurplus deals with bytes after the end of a response, which must not be
// taken for the next. A stray line end does no harm, and more ends the connection.
func (c *Conn) dropSurplus() error {
	surplus, _ := c.Raw.Peek(c.Raw.Buffered())
	if len(bytes.Trim(surplus, "\r\n")) > 0 {
		return io.EOF
	}
	_, err := c.Raw.Discard(len(surplus))
	return err
}

// Spent reports whether the connection can serve no further request.
func (c *Conn) Spent() bool { return c.err != nil }

// nextResponse puts the next final head in c.pending, and notes how its body is framed.
func (c *Conn) nextResponse() error {
	if _, err := c.Raw.Peek(1); err != nil {
		return err
	}
	req := c.asked.Swap(nil)
	if req == nil {
		return io.EOF
	}
	h, err := c.readHead(req)
	for err == nil && h.status < http.StatusOK && (h.status != http.StatusSwitchingProtocols || c.ToProxy) {
		h, err = c.readHead(req)
	}
	if err != nil {
		// net/http would ask again if it saw nothing at all.
		c.pending.WriteString("HTTP/1.1 502 Bad Gateway\r\n")
		return err
	}
	h.write(&c.pending)
	switch {
	case req.Method == http.MethodConnect && h.status/100 == 2, h.status == http.StatusSwitchingProtocols:
		c.left = untilClose
	case req.Method == http.MethodHead, h.status == http.StatusNoContent, h.status == http.StatusNotModified:
	case h.chunked:
		c.chunked, c.inChunk = true, false
	case h.length >= 0:
		c.left = h.length
	default:
		c.left = untilClose
	}
	return nil
}

func (c *Conn) readHead(req *http.Request) (*head, error) {
	first := !c.served
	c.served = true
	start, err := c.Raw.Peek(maxJunkBytes + len("http"))
	junk := 0
	for junk+4 <= len(start) && !bytes.EqualFold(start[junk:junk+4], []byte("http")) {
		junk++
	}
	switch {
	case junk+4 <= len(start):
	case err != nil:
		return nil, err
	// HTTP/0.9 has no head. On another port it is more likely a service that no page should be able to read.
	case first && req.URL.Port() == "":
		c.Headless = true
		return &head{old: true, status: http.StatusOK, length: -1}, nil
	default:
		start, _ = c.Raw.Peek(min(c.Raw.Buffered(), 40))
		return nil, HeadError{fmt.Errorf("they begin with %q", start), false}
	}
	_, _ = c.Raw.Discard(junk)
	c.line = c.line[:0]
	if err = c.readBlock(); err == nil {
		return parseHead(string(c.line))
	}
	// Small devices hang up on a redirect without its blank line. Inside TLS, an attacker could have cut it short.
	if errors.Is(err, io.ErrUnexpectedEOF) && req.URL.Scheme == "http" && bytes.HasSuffix(c.line, []byte("\n")) {
		if h, bad := parseHead(string(c.line)); bad == nil && h.status/100 == 3 && h.values("Location") != nil {
			return h, nil
		}
	}
	return nil, err
}

// readBlock adds lines to c.line, as far as an empty one.
func (c *Conn) readBlock() error {
	for {
		if line, err := c.readLine(); err != nil || len(line) == 0 {
			return err
		}
	}
}

// readLine adds a line to c.line, and returns it without its end.
func (c *Conn) readLine() ([]byte, error) {
	start := len(c.line)
	for {
		part, err := c.Raw.ReadSlice('\n')
		c.line = append(c.line, part...)
		c.budget -= len(part)
		switch {
		case c.budget < 0:
			return nil, unsafeHead("they are longer than %d bytes", MaxHeadBytes)
		case err == nil:
			return bytes.TrimSuffix(c.line[start:len(c.line)-1], []byte("\r")), nil
		case errors.Is(err, io.EOF):
			return nil, io.ErrUnexpectedEOF
		case !errors.Is(err, bufio.ErrBufferFull):
			return nil, err
		}
	}
}

var errBadChunk = errors.New("its chunked encoding is damaged")

// nextChunk puts the next chunk's size line in c.pending, or the end of the body.
func (c *Conn) nextChunk() error {
	if c.inChunk {
		if end, err := c.readLine(); err != nil {
			return err
		} else if len(end) > 0 {
			return errBadChunk
		}
	}
	line, err := c.readLine()
	if err != nil {
		return err
	}
	hex, _, _ := strings.Cut(string(line), ";")
	size, err := strconv.ParseUint(strings.TrimRight(hex, blanks), 16, 63)
	if err != nil {
		return errBadChunk
	}
	if c.inChunk {
		c.pending.WriteString("\r\n")
	}
	fmt.Fprintf(&c.pending, "%x\r\n", size)
	c.left, c.inChunk = int64(size), true
	if size > 0 {
		return nil
	}
	c.chunked = false
	c.pending.WriteString("\r\n")
	return c.readBlock() // the trailers; the body is whole without them
}
