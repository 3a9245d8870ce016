package mcpserver

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

const (
	maxLineBytes = 16 << 20
	// drainTimeout is how long running calls may go on after the input has
	// ended. A client that closes it wants us gone; a pipe wants its answers.
	drainTimeout = 3 * time.Second
)

// ServeStdio serves one client over in and out, until in or ctx ends.
//
// The SDK's own transport ends the session at a malformed line, and drops
// unsent replies when the input ends. This one answers the line with an error,
// and waits for the replies.
func ServeStdio(ctx context.Context, server *mcp.Server, in io.Reader, out io.Writer) error {
	conn := &lineConn{
		out:      out,
		messages: make(chan jsonrpc.Message),
		closed:   make(chan struct{}),
		answered: make(chan struct{}, 1),
		pending:  make(map[jsonrpc.ID]bool),
	}
	session, err := server.Connect(ctx, conn, nil)
	if err != nil {
		return err
	}
	// Ending the input, unlike closing the session, cancels the running calls.
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	go conn.readLines(in) // cannot be interrupted, and so ends with in or with the process
	if err := session.Wait(); err != nil && ctx.Err() == nil && !errors.Is(err, io.EOF) {
		return err
	}
	return nil
}

// A lineConn carries one JSON-RPC message a line.
type lineConn struct {
	messages  chan jsonrpc.Message
	closed    chan struct{}
	closeOnce sync.Once
	answered  chan struct{} // signalled after each reply

	writeMu sync.Mutex
	out     io.Writer

	mu      sync.Mutex
	pending map[jsonrpc.ID]bool // calls not yet answered
}

func (c *lineConn) Connect(context.Context) (mcp.Connection, error) { return c, nil }

func (*lineConn) SessionID() string { return "" }

func (c *lineConn) Close() error {
	c.closeOnce.Do(func() { close(c.closed) })
	return nil
}

func (c *lineConn) Read(ctx context.Context) (jsonrpc.Message, error) {
	select {
	case msg := <-c.messages:
		return msg, nil
	case <-c.closed:
		return nil, io.EOF
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (c *lineConn) Write(_ context.Context, msg jsonrpc.Message) error {
	data, err := jsonrpc.EncodeMessage(msg)
	if err != nil {
		return err
	}
	err = c.writeLine(data)
	if reply, ok := msg.(*jsonrpc.Response); ok {
		c.track(reply.ID, false)
		select {
		case c.answered <- struct{}{}:
		default:
		}
	}
	return err
}

func (c *lineConn) writeLine(data []byte) error {
	c.writeMu.Lock()
	defer c.writeMu.Unlock()
	_, err := c.out.Write(append(data, '\n'))
	return err
}

func (c *lineConn) track(id jsonrpc.ID, pending bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if pending {
		c.pending[id] = true
	} else {
		delete(c.pending, id)
	}
}

func (c *lineConn) readLines(in io.Reader) {
	defer c.Close()
	defer c.drain()
	reader := bufio.NewReaderSize(in, 64<<10)
	for {
		line, tooLong, err := readLine(reader)
		line = bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\ufeff")))
		if tooLong {
			c.reject(nil, jsonrpc.CodeInvalidRequest, fmt.Sprintf("the line is longer than %d bytes", maxLineBytes))
		} else if len(line) > 0 && !c.deliver(line) {
			return
		}
		if err != nil {
			return
		}
	}
}

// readLine returns the next line, or skips it if it is too long.
func readLine(reader *bufio.Reader) (line []byte, tooLong bool, err error) {
	for {
		part, err := reader.ReadSlice('\n')
		if tooLong = tooLong || len(line)+len(part) > maxLineBytes; tooLong {
			line = nil
		} else {
			line = append(line, part...)
		}
		if !errors.Is(err, bufio.ErrBufferFull) {
			return line, tooLong, err
		}
	}
}

// deliver hands a line to the server or rejects it, and reports whether to read on.
func (c *lineConn) deliver(line []byte) bool {
	if !json.Valid(line) {
		c.reject(nil, jsonrpc.CodeParseError, "the line is not JSON; send one JSON-RPC message a line")
		return true
	}
	msg, err := jsonrpc.DecodeMessage(line)
	if err != nil {
		c.reject(line, jsonrpc.CodeInvalidRequest, "the line is not one JSON-RPC 2.0 message")
		return true
	}
	if call, ok := msg.(*jsonrpc.Request); ok && call.IsCall() {
		c.track(call.ID, true)
	}
	select {
	case c.messages <- msg:
		return true
	case <-c.closed:
		return false
	}
}

// reject answers a line that is no message, under its id if it has one.
func (c *lineConn) reject(line []byte, code int, message string) {
	var head struct {
		ID json.RawMessage `json:"id"`
	}
	if json.Unmarshal(line, &head) != nil || len(head.ID) == 0 || bytes.ContainsAny(head.ID[:1], "{[tf") {
		head.ID = json.RawMessage("null")
	}
	_ = c.writeLine(fmt.Appendf(nil, `{"jsonrpc":"2.0","id":%s,"error":{"code":%d,"message":%q}}`, head.ID, code, message))
}

func (c *lineConn) drain() {
	deadline := time.After(drainTimeout)
	for {
		c.mu.Lock()
		waiting := len(c.pending)
		c.mu.Unlock()
		if waiting == 0 {
			return
		}
		select {
		case <-c.answered:
		case <-c.closed:
			return
		case <-deadline:
			return
		}
	}
}
