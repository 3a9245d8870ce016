package gateway

import (
	"context"
	"net/http"
	"slices"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"golang.org/x/sync/semaphore"

	"pacfetch/internal/fail"
	"pacfetch/internal/toolresult"
)

const (
	// A client that takes longer than writeTimeout over writeBytes of a reply is hung up on.
	writeBytes   = 64 << 10
	writeTimeout = 15 * time.Second

	// maxUnreadBytes bounds one user's replies that are on their way. A larger one goes alone.
	maxUnreadBytes = 32 << 20
	// Replies of up to smallReplyBytes are not counted, as the limit on open requests bounds their sum.
	smallReplyBytes = 64 << 10
	// roomTimeout is how long a reply waits for the user's earlier ones to be read.
	roomTimeout = 3 * time.Second
)

// A replyWriter has a deadline while it writes, and none while a call is at work.
type replyWriter struct {
	http.ResponseWriter
	timeout time.Duration
}

func (w replyWriter) Write(p []byte) (n int, err error) {
	for part := range slices.Chunk(p, writeBytes) {
		err = w.timed(func() error {
			written, err := w.ResponseWriter.Write(part)
			n += written
			return err
		})
		if err != nil {
			break
		}
	}
	return n, err
}

func (w replyWriter) Flush() {
	_ = w.timed(http.NewResponseController(w.ResponseWriter).Flush) // the next write fails too
}

func (w replyWriter) timed(write func() error) error {
	w.setDeadline(time.Now().Add(w.timeout))
	defer w.setDeadline(time.Time{})
	return write()
}

func (w replyWriter) setDeadline(t time.Time) {
	_ = http.NewResponseController(w.ResponseWriter).SetWriteDeadline(t) // fails only if the connection has gone
}

// finish sets the deadline for what the server writes after the handler has returned.
func (w replyWriter) finish() { w.setDeadline(time.Now().Add(w.timeout)) }

// reserve counts result against a user's unread replies until its request has been
// answered. If there is no room for it, it returns an error result in its place.
func reserve(ctx context.Context, unread *semaphore.Weighted, result *mcp.CallToolResult) *mcp.CallToolResult {
	var size int64
	for _, content := range result.Content {
		switch content := content.(type) {
		case *mcp.TextContent:
			size += int64(len(content.Text))
		case *mcp.ImageContent:
			size += int64(len(content.Data))
		}
	}
	if size <= smallReplyBytes {
		return result
	}
	size = min(size, maxUnreadBytes)
	wait, cancel := context.WithTimeout(ctx, roomTimeout)
	defer cancel()
	if unread.Acquire(wait, size) != nil {
		return toolresult.Error(fail.New(limited,
			"the reply was dropped, as your unread ones would pass this gateway's limit of %d MB", maxUnreadBytes>>20).
			WithFix("read them and call again, or ask for less with maxLength"))
	}
	context.AfterFunc(requestOf(ctx).answered, func() { unread.Release(size) })
	return result
}
