package agent

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"sync"
	"time"

	"pacfetch/internal/browser/driver"
	"pacfetch/internal/cookie"
)

// A devtools is a side channel to agent-browser's Chromium, for the few things
// that agent-browser 0.41 gets wrong or lacks:
//
//   - Given a proxy's credential, it offers it to any site that answers 401,
//     and hangs on a link that opens a new tab. So it is given none.
//   - Its open waits for the load event, and while one image is stuck behind
//     a firewall no other command is served.
//   - A dialog that opens during one of its commands, or a tab that crashes, holds it for 30 seconds.
//   - It has no disposable context with a proxy of its own, for one fetch.
//   - It does not say how a document arrived: its status, its headers, or that it broke off.
type devtools struct {
	conn    socket
	alive   context.Context // ends when the browser has hung up
	watcher watcher

	mu      sync.Mutex
	lastID  int
	waiting map[int]chan message
	filters map[string]filter // by DevTools session
}

type message struct {
	ID        int                       `json:"id,omitempty"`
	SessionID string                    `json:"sessionId,omitempty"`
	Method    string                    `json:"method,omitempty"`
	Params    json.RawMessage           `json:"params,omitempty"`
	Result    json.RawMessage           `json:"result,omitempty"`
	Error     *struct{ Message string } `json:"error,omitempty"`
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

func newDevtools(conn socket) *devtools {
	alive, hungUp := context.WithCancel(context.Background())
	d := &devtools{conn: conn, alive: alive, waiting: make(map[int]chan message), filters: make(map[string]filter)}
	d.watcher.tabs = make(map[string]*tab)
	go func() {
		defer hungUp()
		d.read()
	}()
	return d
}

func (d *devtools) close() {
	d.conn.close()
	<-d.alive.Done()
}

func (d *devtools) read() {
	for {
		var msg message
		if data, err := d.conn.read(d.alive); err != nil || json.Unmarshal(data, &msg) != nil {
			return
		}
		d.mu.Lock()
		waiter, f := d.waiting[msg.ID], d.filters[msg.SessionID]
		d.mu.Unlock()
		switch {
		case waiter != nil:
			waiter <- msg
		case strings.HasPrefix(msg.Method, "Fetch."):
			if method, params := f.answer(msg); method != "" {
				d.post(msg.SessionID, method, params)
			}
		default:
			d.watcher.mind(d, msg)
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
	if msg.ID = d.lastID; waiter != nil {
		d.waiting[msg.ID] = waiter
	}
	d.mu.Unlock()
	data, _ := json.Marshal(msg) // its parts have been encoded
	ctx, cancel := context.WithTimeout(d.alive, 10*time.Second)
	defer cancel()
	return msg.ID, d.conn.write(ctx, data)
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
			return result, fmt.Errorf("%w (%s: %.200s)", driver.ErrLost, method, msg.Error.Message)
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
