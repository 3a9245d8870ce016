package agent

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"pacfetch/internal/browser/driver"
	"pacfetch/internal/cookie"
)

// A devtools is the connection to Chromium. It carries agent-browser's commands, and
// pacfetch's own for the few things that agent-browser 0.41 gets wrong or lacks:
//
//   - Given a proxy's credential, it offers it to any site that answers 401,
//     and hangs on a link that opens a new tab. So it is given none.
//   - Its open waits for the load event, and while one image is stuck behind
//     a firewall no other command is served.
//   - A dialog that opens during one of its commands, or a tab that crashes, holds it for 30 seconds.
//   - It has no disposable context with a proxy of its own, for one fetch.
//   - It does not say how a document arrived: its status, its headers, or that it broke off.
type devtools struct {
	pipe     *pipe
	alive    context.Context // ends when either side has hung up
	hangUp   context.CancelFunc
	reading  sync.WaitGroup
	endpoint atomic.Pointer[endpoint]
	writes   atomic.Pointer[writeGuard] // nil unless a fetch is ReadOnly
	watcher  watcher

	mu      sync.Mutex
	lastID  int
	waiting map[int]chan message
	filters map[string]filter // by DevTools session
}

type message struct {
	ID        int             `json:"id,omitempty"`
	SessionID string          `json:"sessionId,omitempty"`
	Method    string          `json:"method,omitempty"`
	Params    json.RawMessage `json:"params,omitempty"`
	Result    json.RawMessage `json:"result,omitempty"`
	Error     json.RawMessage `json:"error,omitempty"`
}

// A reply has the fields that are read from any command's result.
type reply struct {
	TargetID, SessionID, BrowserContextID, ErrorText string
	BufferedData                                     []byte
	Cookies                                          []struct {
		cookie.Cookie
		PartitionKey struct{ HasCrossSiteAncestor bool }
	}
}

const (
	// firstOwnID is above the id of any command of agent-browser's.
	firstOwnID   = 1 << 30
	writeTimeout = 10 * time.Second
)

func newDevtools(p *pipe) *devtools {
	d := &devtools{pipe: p, lastID: firstOwnID, waiting: make(map[int]chan message), filters: make(map[string]filter)}
	d.alive, d.hangUp = context.WithCancel(context.Background())
	context.AfterFunc(d.alive, p.close)
	d.watcher.tabs = make(map[string]*tab)
	d.reading.Go(d.read)
	return d
}

func (d *devtools) close() {
	d.hangUp()
	d.reading.Wait()
}

// read hands each message to the endpoint's client, the call that waits for it, a filter or the watcher.
// None of those may wait for an answer from Chromium, since this is the only reader.
func (d *devtools) read() {
	defer d.hangUp()
	for {
		var msg message
		data := d.pipe.read()
		if json.Unmarshal(data, &msg) != nil {
			return
		}
		if e := d.endpoint.Load(); e != nil && e.take(msg, data) {
			continue
		}
		d.mu.Lock()
		waiter, f := d.waiting[msg.ID], d.filters[msg.SessionID]
		d.mu.Unlock()
		switch {
		case waiter != nil:
			waiter <- msg
		case strings.HasPrefix(msg.Method, "Fetch."):
			if method, params := f.answer(msg, d.writes.Load()); method != "" {
				d.post(msg.SessionID, method, params)
			}
		default:
			d.watcher.handle(d, msg)
		}
	}
}

// post sends a command whose result nobody needs.
func (d *devtools) post(session, method string, params driver.Object) {
	_, _ = d.send(session, method, params, nil)
}

func (d *devtools) send(session, method string, params driver.Object, waiter chan message) (id int, err error) {
	msg := message{SessionID: session, Method: method}
	if params != nil {
		if msg.Params, err = json.Marshal(params); err != nil {
			return 0, err
		}
	}
	d.mu.Lock()
	d.lastID++
	msg.ID = d.lastID
	if waiter != nil {
		d.waiting[msg.ID] = waiter
	}
	d.mu.Unlock()
	return msg.ID, d.write(msg)
}

func (d *devtools) write(msg message) error {
	data, _ := json.Marshal(msg) // its parts have been encoded
	defer time.AfterFunc(writeTimeout, d.hangUp).Stop()
	return d.pipe.write(data)
}

// call sends a command to a session, or with none to the browser, and waits for its result.
func (d *devtools) call(ctx context.Context, session, method string, params driver.Object) (result reply, err error) {
	waiter := make(chan message, 1)
	id, err := d.send(session, method, params, waiter)
	defer func() {
		d.mu.Lock()
		defer d.mu.Unlock()
		delete(d.waiting, id)
	}()
	if err != nil {
		return result, driver.ErrLost
	}
	select {
	case msg := <-waiter:
		if msg.Error != nil {
			return result, fmt.Errorf("%w (%s: %.200s)", driver.ErrLost, method, msg.Error)
		}
		return result, json.Unmarshal(msg.Result, &result)
	case <-d.alive.Done():
		return result, driver.ErrLost
	case <-ctx.Done():
		return result, ctx.Err()
	}
}

// attach opens a session on a tab, which filters the tab's requests until detach is called.
func (d *devtools) attach(ctx context.Context, target string, f filter) (session string, detach func(), err error) {
	result, err := d.call(ctx, "", "Target.attachToTarget", driver.Object{"targetId": target, "flatten": true})
	if err != nil {
		return "", nil, err
	}
	session = result.SessionID
	detach = func() {
		d.post("", "Target.detachFromTarget", driver.Object{"sessionId": session})
		d.mu.Lock()
		defer d.mu.Unlock()
		delete(d.filters, session)
	}
	d.mu.Lock()
	d.filters[session] = f
	d.mu.Unlock()
	if _, err := d.call(ctx, session, "Fetch.enable", driver.Object{"handleAuthRequests": true}); err != nil {
		detach()
		return "", nil, err
	}
	return session, detach, nil
}
