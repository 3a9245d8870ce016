package gateway

import (
	"bytes"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
)

const (
	maxRequestBytes = 1 << 20
	sessionHeader   = "Mcp-Session-Id"
	// spareRequests is how many requests a user may have open beyond their
	// calls, for listing tools, cancelling and being refused.
	spareRequests = 64
	maxBatch      = 100
)

// A request is one HTTP request to /mcp.
type request struct {
	user *user
	// ctx ends when the client hangs up or cancels. The SDK gives handlers its values, but not its end.
	ctx context.Context
	// answered ends when nothing more is being written to the client.
	answered context.Context
}

type requestKey struct{}

func requestOf(ctx context.Context) request {
	r, _ := ctx.Value(requestKey{}).(request)
	return r
}

func (g *Gateway) serveMCP(w http.ResponseWriter, r *http.Request) {
	reply := replyWriter{w, writeTimeout}
	defer reply.finish()
	u := g.authenticate(w, r)
	if u == nil {
		return
	}
	defer u.requests.Done()
	if !u.open.TryAcquire(1) {
		g.opts.Log.Warn("refused", "user", u.Name, "reason", "too many open requests")
		w.Header().Set("Retry-After", "1")
		why := fmt.Sprintf("you have %d requests open, which is the limit; wait for one to end", u.maxCalls+spareRequests)
		http.Error(w, why, http.StatusTooManyRequests)
		return
	}
	defer u.open.Release(1)
	session := r.Header.Get(sessionHeader)
	if session != "" && session != u.sessionID(session) {
		http.Error(w, "session not found", http.StatusNotFound)
		return
	}
	messages, ok := peek(w, r)
	if !ok {
		return
	}
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	for _, msg := range messages {
		switch {
		case msg.Method == "initialize":
			w.Header().Set(sessionHeader, u.sessionID(rand.Text()))
		case msg.Method == "notifications/cancelled":
			u.cancelCall(callID{session, string(msg.Params.RequestID)})
		case msg.Method == "tools/call" && session != "" && len(messages) == 1: // in a batch, cancel would end the others too
			defer u.trackCall(callID{session, string(msg.ID)}, cancel)()
		}
	}
	answered, done := context.WithCancel(context.WithoutCancel(ctx))
	defer done()
	g.mcp.ServeHTTP(reply, r.WithContext(context.WithValue(r.Context(), requestKey{}, request{u, ctx, answered})))
}

// authenticate admits the request's user, or answers it and returns nil.
func (g *Gateway) authenticate(w http.ResponseWriter, r *http.Request) *user {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		w.Header().Set("WWW-Authenticate", `Bearer realm="pacfetch"`)
		http.Error(w, "send the header `Authorization: Bearer TOKEN`; "+howToGetToken, http.StatusUnauthorized)
		return nil
	}
	u, err := g.admit(r.Context(), strings.TrimSpace(token))
	if errors.Is(err, errUnknownToken) {
		g.opts.Log.Info("refused", "from", r.RemoteAddr, "reason", "unknown token")
		w.Header().Set("WWW-Authenticate", `Bearer realm="pacfetch", error="invalid_token"`)
		http.Error(w, err.Error(), http.StatusUnauthorized)
	} else if err != nil {
		http.Error(w, err.Error(), http.StatusServiceUnavailable)
	}
	return u
}

// A message is what the gateway needs of a JSON-RPC message.
type message struct {
	ID     json.RawMessage `json:"id"`
	Method string          `json:"method"`
	Params struct {
		RequestID json.RawMessage `json:"requestId"`
	} `json:"params"`
}

// peek reads r's message, or batch of them, and puts the body back. If it cannot, it answers r.
func peek(w http.ResponseWriter, r *http.Request) (messages []message, ok bool) {
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxRequestBytes))
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		http.Error(w, fmt.Sprintf("the request is larger than the limit of %d bytes", maxRequestBytes),
			http.StatusRequestEntityTooLarge)
		return nil, false
	}
	if err != nil {
		http.Error(w, "the request's body did not arrive", http.StatusBadRequest)
		return nil, false
	}
	r.Body = io.NopCloser(bytes.NewReader(body))
	if !bytes.HasPrefix(bytes.TrimSpace(body), []byte("[")) {
		body = slices.Concat([]byte("["), body, []byte("]"))
	}
	_ = json.Unmarshal(body, &messages) // the SDK judges them
	if len(messages) > maxBatch {
		http.Error(w, fmt.Sprintf("the batch has more than the limit of %d messages", maxBatch),
			http.StatusRequestEntityTooLarge)
		return nil, false
	}
	return messages, true
}

// sessionID returns u's session ID for a nonce, or for the nonce of a session ID.
//
// Nothing is stored for a session. Before version 2026-07-28 a client cancels a
// call by its number in another request, and the ID tells a user's clients apart.
func (u *user) sessionID(nonce string) string {
	nonce, _, _ = strings.Cut(nonce, ".")
	sum := sha256.Sum256([]byte(u.ID + nonce))
	return fmt.Sprintf("%s.%x", nonce, sum[:8])
}

type callID struct{ session, id string }

// trackCall makes a call cancellable, until the returned function is called.
func (u *user) trackCall(id callID, cancel context.CancelFunc) (untrack func()) {
	u.mu.Lock()
	defer u.mu.Unlock()
	u.cancels[id] = cancel
	return func() {
		u.mu.Lock()
		defer u.mu.Unlock()
		delete(u.cancels, id)
	}
}

func (u *user) cancelCall(id callID) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if cancel := u.cancels[id]; cancel != nil {
		cancel()
	}
}
