package mcpserver

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

const (
	maxLineBytes = 16 << 20
	maxBatch     = 1000
	// drainTimeout is how long running calls may go on after the input has
	// ended. A client that closes it wants us gone; a pipe wants its answers.
	drainTimeout = 3 * time.Second
)

// ServeStdio serves one client over in and out, until in or ctx ends.
//
// The SDK's own transport ends the session at a malformed line, and drops
// unsent replies when the input ends. This one answers the line with an error,
// and waits for the replies, for as long as the client goes on reading them.
func ServeStdio(ctx context.Context, server *mcp.Server, in io.Reader, out io.Writer) error {
	// Ending the input, unlike closing the session, cancels the running calls.
	open, hangUp := context.WithCancel(ctx)
	defer hangUp()
	conn := &lineConn{
		messages: make(chan jsonrpc.Message), closed: open.Done(), hangUp: hangUp,
		out:     outbox{out: out, broken: hangUp, moved: make(chan struct{}, 1)},
		pending: make(map[jsonrpc.ID]*exchange),
	}
	server.AddReceivingMiddleware(discoverAside(server))
	session, err := server.Connect(ctx, conn, nil)
	if err != nil {
		return err
	}
	go conn.readLines(in) // cannot be interrupted, and so ends with in or with the process
	if err = session.Wait(); errors.Is(err, io.EOF) {
		err = nil
	}
	err = cmp.Or(conn.out.flush(ctx, drainTimeout), err)
	if ctx.Err() != nil {
		return nil
	}
	return err
}

// discoverAside answers server/discover in a session of its own. The SDK takes that
// call for a handshake, and would refuse the initialize of a client that gave up waiting for it.
func discoverAside(server *mcp.Server) mcp.Middleware {
	return func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
			if discover, ok := req.(*mcp.ServerRequest[*mcp.DiscoverParams]); ok {
				transport, _ := mcp.NewInMemoryTransports()
				aside, err := server.Connect(ctx, transport, nil)
				if err != nil {
					return nil, err
				}
				defer aside.Close()
				discover.Session = aside
			}
			return next(ctx, method, req)
		}
	}
}

// A lineConn carries one JSON-RPC message, or one batch of them, a line.
type lineConn struct {
	messages chan jsonrpc.Message
	closed   <-chan struct{}
	hangUp   func() // closes closed
	out      outbox
	batches  bool // the client's version of the protocol has them; only readLines uses it

	mu      sync.Mutex
	pending map[jsonrpc.ID]*exchange // calls not yet answered
	ended   bool                     // the input has, so the last answer ends the session
}

// An exchange gathers the replies to one line, which go back as one line.
type exchange struct {
	isBatch bool
	waiting int
	replies [][]byte
}

func (c *lineConn) Connect(context.Context) (mcp.Connection, error) { return c, nil }

func (*lineConn) SessionID() string { return "" }

func (c *lineConn) Close() error {
	c.hangUp()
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
	reply, ok := msg.(*jsonrpc.Response)
	c.mu.Lock()
	defer c.mu.Unlock()
	if !ok || c.pending[reply.ID] == nil {
		return c.out.send(data)
	}
	e := c.pending[reply.ID]
	delete(c.pending, reply.ID)
	defer c.hangUpIfDone()
	e.replies, e.waiting = append(e.replies, data), e.waiting-1
	return c.settle(e)
}

// settle sends e's replies if none is still to come.
func (c *lineConn) settle(e *exchange) error {
	switch {
	case e.waiting > 0 || len(e.replies) == 0:
		return nil
	case e.isBatch:
		return c.out.send(slices.Concat([]byte("["), bytes.Join(e.replies, []byte(",")), []byte("]")))
	}
	return c.out.send(e.replies[0])
}

func (c *lineConn) readLines(in io.Reader) {
	defer c.drain()
	reader := bufio.NewReaderSize(in, 64<<10)
	for {
		line, tooLong, err := readLine(reader)
		line = bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\ufeff")))
		if tooLong {
			c.reject(jsonrpc.CodeInvalidRequest, fmt.Sprintf("the line is longer than %d bytes", maxLineBytes))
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
		tooLong = tooLong || len(line)+len(part) > maxLineBytes
		if tooLong {
			line = nil
		} else {
			line = append(line, part...)
		}
		if !errors.Is(err, bufio.ErrBufferFull) {
			return line, tooLong, err
		}
	}
}

// deliver hands a line's messages to the server or rejects them, and reports whether to read on.
func (c *lineConn) deliver(line []byte) bool {
	parts, isBatch := []json.RawMessage{line}, line[0] == '['
	if isBatch {
		parts = nil
		_ = json.Unmarshal(line, &parts) // an array, if it is JSON at all
	}
	switch {
	case !json.Valid(line):
		c.reject(jsonrpc.CodeParseError, "the line is not JSON; send one JSON-RPC message a line")
	case isBatch && !c.batches:
		c.reject(jsonrpc.CodeInvalidRequest,
			"batches need a session of protocol version 2025-03-26 or older; send one JSON-RPC message a line")
	case len(parts) == 0 || len(parts) > maxBatch:
		c.reject(jsonrpc.CodeInvalidRequest, fmt.Sprintf("a batch holds 1 to %d messages", maxBatch))
	default:
		for _, msg := range c.accept(parts, &exchange{isBatch: isBatch}) {
			select {
			case c.messages <- msg:
			case <-c.closed:
				return false
			}
		}
	}
	return true
}

// accept returns the messages among parts, and has e answer the rest and wait for the calls.
func (c *lineConn) accept(parts []json.RawMessage, e *exchange) (messages []jsonrpc.Message) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, part := range parts {
		msg, err := jsonrpc.DecodeMessage(part)
		if err != nil {
			e.replies = append(e.replies, errorReply(part, jsonrpc.CodeInvalidRequest, "this is not a JSON-RPC 2.0 message"))
			continue
		}
		if call, ok := msg.(*jsonrpc.Request); ok && call.IsCall() {
			if c.pending[call.ID] != nil {
				e.replies = append(e.replies,
					errorReply(nil, jsonrpc.CodeInvalidRequest, "a call with the same id is still running"))
				continue
			}
			c.pending[call.ID] = e
			e.waiting++
			if call.Method == "initialize" {
				c.batches = allowsBatches(call.Params)
			}
		}
		messages = append(messages, msg)
	}
	_ = c.settle(e) // a failure closes c
	return messages
}

// allowsBatches reports whether initialize asks for a version that has batches. The server grants any that it knows.
func allowsBatches(params json.RawMessage) bool {
	var asked struct{ ProtocolVersion string }
	_ = json.Unmarshal(params, &asked) // the server judges them
	return asked.ProtocolVersion == "2025-03-26" || asked.ProtocolVersion == "2024-11-05"
}

// reject answers a line that holds no message.
func (c *lineConn) reject(code int, message string) {
	_ = c.out.send(errorReply(nil, code, message)) // a failure closes c
}

// errorReply returns the answer to what is no message, under its id if it has one.
func errorReply(sent []byte, code int, message string) []byte {
	var head struct {
		ID json.RawMessage `json:"id"`
	}
	if json.Unmarshal(sent, &head) != nil || len(head.ID) == 0 || bytes.ContainsAny(head.ID[:1], "{[tf") {
		head.ID = json.RawMessage("null")
	}
	return fmt.Appendf(nil, `{"jsonrpc":"2.0","id":%s,"error":{"code":%d,"message":%q}}`, head.ID, code, message)
}

// drain ends the session once the running calls are answered, or after drainTimeout.
func (c *lineConn) drain() {
	time.AfterFunc(drainTimeout, c.hangUp)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.ended = true
	c.hangUpIfDone()
}

// hangUpIfDone needs c.mu to be held.
func (c *lineConn) hangUpIfDone() {
	if c.ended && len(c.pending) == 0 {
		c.hangUp()
	}
}
