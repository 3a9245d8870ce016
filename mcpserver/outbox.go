package mcpserver

import (
	"context"
	"fmt"
	"io"
	"slices"
	"sync"
	"time"
)

const (
	// maxUnreadBytes is how far a client may fall behind before it is given up.
	maxUnreadBytes = 256 << 20
	// writeBytes is the step in which a slow reader is seen to make progress.
	writeBytes = 32 << 10
)

var errUnread = fmt.Errorf("the client has left more than %d MB of replies unread", maxUnreadBytes>>20)

// An outbox writes lines in order without making its callers wait. A write to a
// full pipe cannot be interrupted, so nothing that has to end may be the one that makes it.
type outbox struct {
	out    io.Writer
	broken func()        // called when err is set
	moved  chan struct{} // signalled after each write

	mu     sync.Mutex
	lines  [][]byte
	unread int // bytes; a goroutine is writing while there are any
	err    error
}

func (o *outbox) send(line []byte) error {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.err == nil && o.unread > maxUnreadBytes {
		o.failLocked(errUnread)
	}
	if o.err != nil {
		return o.err
	}
	if o.unread == 0 {
		go o.write()
	}
	o.lines = append(o.lines, append(line, '\n'))
	o.unread += len(line) + 1
	return nil
}

func (o *outbox) write() {
	o.mu.Lock()
	defer o.mu.Unlock()
	for len(o.lines) > 0 {
		line := o.lines[0]
		o.lines[0], o.lines = nil, o.lines[1:]
		for part := range slices.Chunk(line, writeBytes) {
			o.mu.Unlock()
			_, err := o.out.Write(part)
			o.mu.Lock()
			o.unread -= len(part)
			select {
			case o.moved <- struct{}{}:
			default: // it has been signalled already
			}
			if err != nil {
				o.failLocked(err)
				return
			}
		}
	}
}

func (o *outbox) failLocked(err error) {
	o.err, o.lines = err, nil
	o.broken()
}

// flush waits until all is written, ctx ends, or the client has read nothing for patience.
func (o *outbox) flush(ctx context.Context, patience time.Duration) error {
	for {
		o.mu.Lock()
		unread, err := o.unread, o.err
		o.mu.Unlock()
		if unread == 0 || err != nil {
			return err
		}
		select {
		case <-o.moved:
		case <-time.After(patience):
			return nil
		case <-ctx.Done():
			return nil
		}
	}
}
