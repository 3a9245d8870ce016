package chromium

import (
	"cmp"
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

// A devtools is the connection to Chromium. It carries pacfetch's commands, and those of an Endpoint's client.
type devtools struct {
	pipe     *pipe
	alive    context.Context // ends when either side has hung up
	hangUp   context.CancelFunc
	reading  sync.WaitGroup
	endpoint atomic.Pointer[Endpoint]
	writes   atomic.Pointer[writeGuard] // nil unless a fetch is ReadOnly
	watcher  watcher

	mu      sync.Mutex
	lastID  int
	waiting map[int]waiter
	filters map[string]*filter // by DevTools session
}

// A waiter is a call that has had no answer.
type waiter struct {
	session string
	answer  chan message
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
	BufferedData, Data                               []byte
	Result, Object                                   struct{ Value, ObjectID, Description string }
	ExceptionDetails                                 *struct{}
	TargetInfos                                      []struct {
		TargetID, Type, Subtype, URL, Title, BrowserContextID string
	}
	Node struct {
		FrameID       string
		BackendNodeID int
	}
	Cookies []struct {
		cookie.Cookie
		PartitionKey struct{ HasCrossSiteAncestor bool }
	}
}

const (
	// firstOwnID is above the id of any command of an Endpoint's client.
	firstOwnID   = 1 << 30
	writeTimeout = 10 * time.Second
)

func newDevtools(p *pipe) *devtools {
	d := &devtools{pipe: p, lastID: firstOwnID, waiting: make(map[int]waiter), filters: make(map[string]*filter)}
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
		w, f := d.waiting[msg.ID], d.filters[msg.SessionID]
		delete(d.waiting, msg.ID)
		d.mu.Unlock()
		switch {
		case w.answer != nil:
			w.answer <- msg
		case strings.HasPrefix(msg.Method, "Fetch."):
			if method, params := cmp.Or(f, new(filter)).answer(msg, d.writes.Load()); method != "" {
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

func (d *devtools) send(session, method string, params driver.Object, answer chan message) (id int, err error) {
	msg := message{SessionID: session, Method: method}
	if params != nil {
		if msg.Params, err = json.Marshal(params); err != nil {
			return 0, err
		}
	}
	d.mu.Lock()
	d.lastID++
	msg.ID = d.lastID
	if answer != nil {
		d.waiting[msg.ID] = waiter{session, answer}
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
	err = d.callFor(ctx, session, method, params, &result)
	return result, err
}

// callFor is call with a result of the caller's own. A session's refusal may only mean that its page
// was being replaced. Any other failure is driver.ErrLost.
func (d *devtools) callFor(ctx context.Context, session, method string, params driver.Object, result any) error {
	answer := make(chan message, 1)
	id, err := d.send(session, method, params, answer)
	defer func() {
		d.mu.Lock()
		defer d.mu.Unlock()
		delete(d.waiting, id)
	}()
	if err != nil {
		return driver.ErrLost
	}
	select {
	case msg := <-answer:
		switch {
		case msg.Result != nil:
			return json.Unmarshal(msg.Result, result)
		case msg.SessionID != "":
			return fmt.Errorf("%s: %.200s", method, msg.Error)
		}
		return fmt.Errorf("%w (%s: %.200s)", driver.ErrLost, method, msg.Error)
	case <-d.alive.Done():
		return driver.ErrLost
	case <-ctx.Done():
		return ctx.Err()
	}
}

// abandon fails the calls of a session that has ended, which Chromium never answers.
func (d *devtools) abandon(session string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	delete(d.filters, session)
	for id, w := range d.waiting {
		if w.session == session {
			delete(d.waiting, id)
			w.answer <- message{}
		}
	}
}

// attach opens a session on a tab.
func (d *devtools) attach(ctx context.Context, target string) (session string, err error) {
	result, err := d.call(ctx, "", "Target.attachToTarget", driver.Object{"targetId": target, "flatten": true})
	return result.SessionID, err
}

// filter has f see the requests of a session's tab, in place of any earlier filter.
func (d *devtools) filter(ctx context.Context, session string, f filter) error {
	d.mu.Lock()
	d.filters[session] = &f
	d.mu.Unlock()
	_, err := d.call(ctx, session, "Fetch.enable", driver.Object{"handleAuthRequests": true})
	return err
}
