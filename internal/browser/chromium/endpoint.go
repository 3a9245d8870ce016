package chromium

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/subtle"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"sync"
	"sync/atomic"

	"pacfetch/internal/browser/driver"

	"github.com/coder/websocket"
)

// An Endpoint is how another program reaches Chromium: a WebSocket on loopback that
// demands a secret, admits one client, and then stops listening. The client shares
// the pipe, in a browser session of its own, which looks to it like a whole connection.
type Endpoint struct {
	URL, Authorization string
	// Close stops listening.
	Close func()

	devtools   *devtools
	root       string // the client's browser session
	conn       atomic.Pointer[websocket.Conn]
	sessions   map[string]bool // the client's; only devtools' reader uses it
	unanswered sync.Map        // the session of each of the client's commands, by id
}

// Lend returns an Endpoint for c. When its client leaves, c ends.
func (c *Browser) Lend(ctx context.Context) (*Endpoint, error) {
	d := c.devtools
	root, err := d.call(ctx, "", "Target.attachToBrowserTarget", nil)
	if err != nil {
		return nil, err
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	e := &Endpoint{
		URL: "ws://" + listener.Addr().String() + "/devtools/browser", Authorization: "Bearer " + rand.Text(),
		devtools: d, root: root.SessionID, sessions: map[string]bool{root.SessionID: true},
	}
	d.endpoint.Store(e)
	e.Close = driver.Serve(listener, e)
	return e, nil
}

func (e *Endpoint) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	if subtle.ConstantTimeCompare([]byte(req.Header.Get("Authorization")), []byte(e.Authorization)) != 1 {
		http.Error(w, "pacfetch: this endpoint needs its secret", http.StatusUnauthorized)
		return
	}
	conn, err := websocket.Accept(w, req, nil)
	if err != nil {
		return
	}
	defer func() { _ = conn.CloseNow() }()
	if !e.conn.CompareAndSwap(nil, conn) {
		return
	}
	e.Close()
	// Another daemon would know neither the tabs nor their refs.
	defer e.devtools.hangUp()
	conn.SetReadLimit(maxMessage)
	for {
		var msg message
		if _, data, err := conn.Read(e.devtools.alive); err != nil || json.Unmarshal(data, &msg) != nil {
			return
		}
		msg.SessionID = cmp.Or(msg.SessionID, e.root)
		e.unanswered.Store(msg.ID, msg.SessionID)
		if e.devtools.write(msg) != nil {
			return
		}
	}
}

// take passes msg, which data encodes, to the client if it is the client's, and reports whether it was.
func (e *Endpoint) take(msg message, data []byte) bool {
	// Answers are told apart by id, since the refusal of a command for a session that has ended names no session.
	ownAnswer := msg.Method == "" && msg.ID >= firstOwnID
	ownEvent := msg.Method != "" && !e.sessions[msg.SessionID]
	if ownAnswer || ownEvent {
		return false
	}
	if attached := msg.Method == "Target.attachedToTarget"; attached || msg.Method == "Target.detachedFromTarget" {
		var child struct{ SessionID string }
		_ = json.Unmarshal(msg.Params, &child)
		if attached {
			e.sessions[child.SessionID] = true
		} else {
			e.abandon(child.SessionID)
		}
	}
	if msg.SessionID == e.root {
		msg.SessionID = ""
		data, _ = json.Marshal(msg) // it has just been decoded
	}
	e.unanswered.Delete(msg.ID)
	e.send(data)
	return true
}

// abandon fails the commands of a session that has ended, as when its tab closes.
// Chromium never answers them, and agent-browser would wait for 30 seconds.
func (e *Endpoint) abandon(session string) {
	delete(e.sessions, session)
	for id, in := range e.unanswered.Range {
		if in == session {
			e.unanswered.Delete(id)
			const notFound = `{"code":-32001,"message":"Session with given id not found."}`
			e.send(fmt.Appendf(nil, `{"id":%d,"sessionId":%q,"error":%s}`, id, session, notFound))
		}
	}
}

func (e *Endpoint) send(data []byte) {
	if conn := e.conn.Load(); conn != nil {
		ctx, cancel := context.WithTimeout(e.devtools.alive, writeTimeout)
		defer cancel()
		_ = conn.Write(ctx, websocket.MessageText, data) // a failure ends the connection
	}
}
