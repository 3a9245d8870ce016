package route

import (
	"bufio"
	"bytes"
	"io"
	"net"
)

// Rejoin returns conn with the bytes that reader has already taken from it put
// back in front. With none it returns conn itself, which the kernel can splice.
func Rejoin(conn net.Conn, reader *bufio.Reader) net.Conn {
	if reader.Buffered() == 0 {
		return conn
	}
	head, _ := reader.Peek(reader.Buffered())
	return &rejoined{Conn: conn, head: bytes.NewReader(bytes.Clone(head))}
}

type rejoined struct {
	net.Conn
	head *bytes.Reader
}

func (c *rejoined) Read(p []byte) (int, error) {
	if c.head.Len() > 0 {
		return c.head.Read(p)
	}
	return c.Conn.Read(p)
}

// WriteTo and ReadFrom let io.Copy reach the socket underneath.
func (c *rejoined) WriteTo(w io.Writer) (int64, error) {
	n, err := c.head.WriteTo(w)
	if err != nil {
		return n, err
	}
	m, err := io.Copy(bare(w), c.Conn)
	return n + m, err
}

func (c *rejoined) ReadFrom(r io.Reader) (int64, error) { return io.Copy(c.Conn, r) }

func bare(w io.Writer) io.Writer {
	if c, ok := w.(*rejoined); ok {
		return c.Conn
	}
	return w
}

func (c *rejoined) CloseWrite() error { return CloseWrite(c.Conn) }

// CloseWrite tells conn's peer that no more is coming, and leaves it free to answer.
func CloseWrite(conn net.Conn) error {
	if c, ok := conn.(interface{ CloseWrite() error }); ok {
		return c.CloseWrite()
	}
	return conn.Close()
}
