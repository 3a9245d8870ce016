package route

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
	// maxJunkBytes is how much Chromium skips before a status line.
	maxJunkBytes = 4
	// untilClose is the length of a body that gives none.
	untilClose = math.MaxInt64
)

// A mender is an HTTP/1 connection whose responses are read as Chromium reads
// them, and handed on in the strict form that net/http demands. It rewrites
// heads and the lines between chunks, and never a body's own bytes.
type mender struct {
	net.Conn
	src     *bufio.Reader
	toProxy bool
	asked   atomic.Pointer[http.Request] // whose response comes next

	pending  bytes.Buffer // mended, and not yet read
	left     int64        // of the body or the chunk
	chunked  bool         // a chunk's size comes after that
	inChunk  bool         // and before it, the end of the last chunk
	headless bool         // the response was HTTP/0.9
	served   bool         // a response has been read
	budget   int          // for the lines being read
	line     []byte
	err      error
}

func newMender(conn net.Conn) *mender {
	return &mender{Conn: conn, src: bufio.NewReaderSize(conn, 16<<10)}
}

// expect must be called before req is sent.
func (m *mender) expect(req *http.Request) { m.asked.Store(req) }

// withMending returns the context in which an http.Transport must send req, if its connections are menders.
func withMending(ctx context.Context, req *http.Request) context.Context {
	return httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(got httptrace.GotConnInfo) {
		if m, ok := got.Conn.(*mender); ok {
			m.expect(req)
		}
	}})
}

func (m *mender) Read(p []byte) (n int, err error) {
	if m.pending.Len() == 0 && m.left == 0 && m.err == nil {
		m.budget, m.line = maxHeaderBytes, m.line[:0]
		if m.chunked {
			m.err = m.nextChunk()
		} else {
			m.err = m.nextResponse()
		}
	}
	switch {
	case m.pending.Len() > 0:
		n, _ = m.pending.Read(p)
	case m.err != nil:
		return 0, m.err
	default:
		n, err = m.src.Read(p[:min(int64(len(p)), m.left)])
		m.left -= int64(n)
	}
	if m.left == 0 && !m.chunked && m.err == nil && m.src.Buffered() > 0 {
		m.err = m.dropSurplus()
	}
	return n, err
}

// dropSurplus deals with bytes after the end of a response, which must not be
// taken for the next. A stray line end does no harm, and more ends the connection.
func (m *mender) dropSurplus() error {
	surplus, _ := m.src.Peek(m.src.Buffered())
	if len(bytes.Trim(surplus, "\r\n")) > 0 {
		return io.EOF
	}
	_, err := m.src.Discard(len(surplus))
	return err
}

// spent reports whether the connection can serve no further request.
func (m *mender) spent() bool { return m.err != nil }

func (m *mender) nextResponse() error {
	if _, err := m.src.Peek(1); err != nil {
		return err
	}
	req := m.asked.Swap(nil)
	if req == nil {
		return io.EOF
	}
	h, err := m.readHead(req)
	for err == nil && h.status < http.StatusOK && (h.status != http.StatusSwitchingProtocols || m.toProxy) {
		h, err = m.readHead(req)
	}
	if err != nil {
		// net/http would ask again if it saw nothing at all.
		m.pending.WriteString("HTTP/1.1 502 Bad Gateway\r\n")
		return err
	}
	h.write(&m.pending)
	switch {
	case req.Method == http.MethodConnect && h.status/100 == 2, h.status == http.StatusSwitchingProtocols:
		m.left = untilClose
	case req.Method == http.MethodHead, h.status == http.StatusNoContent, h.status == http.StatusNotModified:
	case h.chunked:
		m.chunked, m.inChunk = true, false
	case h.length >= 0:
		m.left = h.length
	default:
		m.left = untilClose
	}
	return nil
}

func (m *mender) readHead(req *http.Request) (*head, error) {
	first := !m.served
	m.served = true
	start, err := m.src.Peek(maxJunkBytes + len("http"))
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
		m.headless = true
		return &head{old: true, status: http.StatusOK, length: -1}, nil
	default:
		start, _ = m.src.Peek(min(m.src.Buffered(), 40))
		return nil, headError{fmt.Errorf("they begin with %q", start), false}
	}
	_, _ = m.src.Discard(junk)
	m.line = m.line[:0]
	if err = m.readBlock(); err == nil {
		return parseHead(string(m.line))
	}
	// Small devices hang up on a redirect without its blank line. Inside TLS, an attacker could have cut it short.
	if errors.Is(err, io.ErrUnexpectedEOF) && req.URL.Scheme == "http" && bytes.HasSuffix(m.line, []byte("\n")) {
		if h, bad := parseHead(string(m.line)); bad == nil && h.status/100 == 3 && h.values("Location") != nil {
			return h, nil
		}
	}
	return nil, err
}

// readBlock adds lines to m.line, as far as an empty one.
func (m *mender) readBlock() error {
	for {
		if line, err := m.readLine(); err != nil || len(line) == 0 {
			return err
		}
	}
}

// readLine adds a line to m.line, and returns it without its end.
func (m *mender) readLine() ([]byte, error) {
	for start := len(m.line); ; {
		part, err := m.src.ReadSlice('\n')
		m.line = append(m.line, part...)
		switch m.budget -= len(part); {
		case m.budget < 0:
			return nil, unsafeHead("they are longer than %d bytes", maxHeaderBytes)
		case err == nil:
			return bytes.TrimSuffix(m.line[start:len(m.line)-1], []byte("\r")), nil
		case errors.Is(err, io.EOF):
			return nil, io.ErrUnexpectedEOF
		case !errors.Is(err, bufio.ErrBufferFull):
			return nil, err
		}
	}
}

var errBadChunk = errors.New("its chunked encoding is damaged")

func (m *mender) nextChunk() error {
	if m.inChunk {
		if end, err := m.readLine(); err != nil {
			return err
		} else if len(end) > 0 {
			return errBadChunk
		}
	}
	line, err := m.readLine()
	if err != nil {
		return err
	}
	hex, _, _ := strings.Cut(string(line), ";")
	size, err := strconv.ParseUint(strings.TrimRight(hex, blanks), 16, 63)
	if err != nil {
		return errBadChunk
	}
	if m.inChunk {
		m.pending.WriteString("\r\n")
	}
	fmt.Fprintf(&m.pending, "%x\r\n", size)
	if m.left, m.inChunk = int64(size), true; size > 0 {
		return nil
	}
	m.chunked = false
	m.pending.WriteString("\r\n")
	return m.readBlock() // the trailers; the body is whole without them
}
