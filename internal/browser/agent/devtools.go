package agent

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"sync"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"

	"pacfetch/engines"
	"pacfetch/internal/browser/driver"
	"pacfetch/internal/weburl"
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
type devtools struct {
	conn  *websocket.Conn
	alive context.Context // ends when the browser has hung up

	mu      sync.Mutex
	lastID  int
	waiting map[int]chan devtoolsMessage
	filters map[string]filter // by DevTools session
	notes   []string
}

type devtoolsMessage struct {
	ID        int                       `json:"id,omitempty"`
	SessionID string                    `json:"sessionId,omitempty"`
	Method    string                    `json:"method,omitempty"`
	Params    json.RawMessage           `json:"params,omitempty"`
	Result    json.RawMessage           `json:"result,omitempty"`
	Error     *struct{ Message string } `json:"error,omitempty"`
}

// A devtoolsResult has the fields that are read from any command's result.
type devtoolsResult struct {
	TargetID, SessionID, BrowserContextID, ErrorText string
}

// A filter says what to do with a tab's requests.
type filter struct {
	proxyUser *url.Userinfo // for a proxy that asks
	origin    string        // gets header
	header    http.Header
	blank     bool // answer every request with an empty page
}

// maxDevtoolsMessage has room for a request with a large body.
const maxDevtoolsMessage = 64 << 20

func dialDevtools(ctx context.Context, address string) (*devtools, error) {
	u, err := url.Parse(address)
	if err != nil || u.Hostname() != "127.0.0.1" {
		return nil, fmt.Errorf("its DevTools address %.80q is not on loopback", address)
	}
	// The default client would obey proxy variables.
	conn, _, err := websocket.Dial(ctx, address, &websocket.DialOptions{HTTPClient: &http.Client{Transport: new(http.Transport)}})
	if err != nil {
		return nil, err
	}
	conn.SetReadLimit(maxDevtoolsMessage)
	alive, hungUp := context.WithCancel(context.Background())
	d := &devtools{conn: conn, alive: alive, waiting: make(map[int]chan devtoolsMessage), filters: make(map[string]filter)}
	go func() {
		defer hungUp()
		d.read()
	}()
	return d, nil
}

func (d *devtools) close() {
	_ = d.conn.CloseNow()
	<-d.alive.Done()
}

func (d *devtools) read() {
	for {
		var msg devtoolsMessage
		if err := wsjson.Read(d.alive, d.conn, &msg); err != nil {
			return
		}
		d.mu.Lock()
		reply, f := d.waiting[msg.ID], d.filters[msg.SessionID]
		d.mu.Unlock()
		if reply != nil {
			reply <- msg
		} else if method, params := f.answer(msg); method != "" {
			_, _ = d.send(msg.SessionID, method, params, nil)
		} else {
			d.mindTabs(msg)
		}
	}
}

// mindTabs listens to each new tab, closes each dialog as it opens, and hangs up if a tab crashes.
func (d *devtools) mindTabs(event devtoolsMessage) {
	var params struct {
		SessionID, Type, Message string
		TargetInfo               struct{ TargetID string }
	}
	_ = json.Unmarshal(event.Params, &params) // a reply has none
	switch event.Method {
	case "Target.targetCreated":
		_, _ = d.send("", "Target.attachToTarget", driver.Object{"targetId": params.TargetInfo.TargetID, "flatten": true}, nil)
	case "Target.attachedToTarget":
		_, _ = d.send(params.SessionID, "Page.enable", nil, nil)
	case "Target.targetCrashed":
		_ = d.conn.CloseNow()
	case "Page.javascriptDialogOpening":
		accept := params.Type == "alert" || params.Type == "beforeunload"
		d.note(driver.DialogNote(params.Type, params.Message, accept))
		_, _ = d.send(event.SessionID, "Page.handleJavaScriptDialog", driver.Object{"accept": accept}, nil)
	}
}

func (d *devtools) note(text string) {
	const maxNotes = 3
	d.mu.Lock()
	defer d.mu.Unlock()
	if len(d.notes) < maxNotes && !slices.Contains(d.notes, text) {
		d.notes = append(d.notes, text)
	}
}

func (d *devtools) takeNotes() []string {
	d.mu.Lock()
	defer d.mu.Unlock()
	notes := d.notes
	d.notes = nil
	return notes
}

// answer returns the command that lets a held request go on.
func (f filter) answer(event devtoolsMessage) (method string, params driver.Object) {
	var held struct {
		RequestID string
		Request   struct {
			URL     string
			Headers map[string]string
		}
		AuthChallenge struct{ Source string }
	}
	if json.Unmarshal(event.Params, &held) != nil {
		return "", nil
	}
	params = driver.Object{"requestId": held.RequestID}
	switch {
	case event.Method == "Fetch.authRequired":
		response := driver.Object{"response": "CancelAuth"}
		if password, _ := f.proxyUser.Password(); held.AuthChallenge.Source == "Proxy" {
			response = driver.Object{"response": "ProvideCredentials", "username": f.proxyUser.Username(), "password": password}
		}
		params["authChallengeResponse"] = response
		return "Fetch.continueWithAuth", params
	case event.Method != "Fetch.requestPaused":
		return "", nil
	case f.blank:
		params["responseCode"], params["body"] = http.StatusOK, []byte("<!doctype html>")
		params["responseHeaders"] = []driver.Object{{"name": "Content-Type", "value": "text/html"}}
		return "Fetch.fulfillRequest", params
	}
	if u, err := weburl.Parse(held.Request.URL); err == nil && len(f.header) > 0 {
		params["headers"] = f.headersFor(u, held.Request.Headers)
	}
	return "Fetch.continueRequest", params
}

// headersFor returns a request's own fields, with those of f that may go to u.
func (f filter) headersFor(u *url.URL, own map[string]string) (fields []driver.Object) {
	added := f.header
	if weburl.Origin(u) != f.origin {
		added = engines.Portable(added)
	}
	for name, value := range own {
		if added.Get(name) == "" {
			fields = append(fields, driver.Object{"name": name, "value": value})
		}
	}
	for name := range added {
		fields = append(fields, driver.Object{"name": name, "value": added.Get(name)})
	}
	return fields
}

func (d *devtools) send(session, method string, params driver.Object, reply chan devtoolsMessage) (id int, err error) {
	msg := devtoolsMessage{SessionID: session, Method: method}
	if params != nil {
		if msg.Params, err = json.Marshal(params); err != nil {
			return 0, err
		}
	}
	d.mu.Lock()
	d.lastID++
	if msg.ID = d.lastID; reply != nil {
		d.waiting[msg.ID] = reply
	}
	d.mu.Unlock()
	ctx, cancel := context.WithTimeout(d.alive, 10*time.Second)
	defer cancel()
	return msg.ID, wsjson.Write(ctx, d.conn, msg)
}

// call sends a command to a session, or with none to the browser, and waits for its result.
func (d *devtools) call(ctx context.Context, session, method string, params driver.Object) (result devtoolsResult, err error) {
	reply := make(chan devtoolsMessage, 1)
	id, err := d.send(session, method, params, reply)
	defer func() {
		d.mu.Lock()
		defer d.mu.Unlock()
		delete(d.waiting, id)
	}()
	if err != nil {
		return result, driver.ErrLost
	}
	select {
	case msg := <-reply:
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

// attach opens a session on a tab. If f is not nil it filters the tab's requests until detach is called.
func (d *devtools) attach(ctx context.Context, target string, f *filter) (session string, detach func(), err error) {
	result, err := d.call(ctx, "", "Target.attachToTarget", driver.Object{"targetId": target, "flatten": true})
	if err != nil {
		return "", nil, err
	}
	session = result.SessionID
	detach = func() {
		_, _ = d.send("", "Target.detachFromTarget", driver.Object{"sessionId": session}, nil)
		d.mu.Lock()
		defer d.mu.Unlock()
		delete(d.filters, session)
	}
	if f == nil {
		return session, detach, nil
	}
	d.mu.Lock()
	d.filters[session] = *f
	d.mu.Unlock()
	if _, err := d.call(ctx, session, "Fetch.enable", driver.Object{"handleAuthRequests": true}); err != nil {
		detach()
		return "", nil, err
	}
	return session, detach, nil
}
