package driver

import (
	"crypto/rand"
	"io"
	"log"
	"net"
	"net/http"
	"net/url"
	"sync"
	"time"

	"pacfetch/internal/fail"
	"pacfetch/internal/relay"
	"pacfetch/internal/route"
)

// A Gate is the proxy address that one browser keeps for life. Open, it is a
// relay. Shut, it refuses every request. It is shut while the browser starts,
// which is when browsers contact their makers.
type Gate struct {
	Addr   string
	User   *url.Userinfo
	Client *route.Client // of the latest relay
	Relay  *relay.Relay  // nil while it is shut
	Close  func()
}

// NewGate returns a shut Gate. client may be nil.
func NewGate(client *route.Client) (*Gate, error) {
	g := &Gate{Addr: "127.0.0.1:0", User: url.UserPassword("pacfetch", rand.Text()), Client: client, Close: func() {}}
	return g, g.Shut()
}

// Open ends the browser's connections and routes its later ones through g.Client.
func (g *Gate) Open() error { return g.OpenFor(g.Client, relay.Options{}) }

// OpenFor is Open with another client, and with options for the relay.
func (g *Gate) OpenFor(client *route.Client, opts relay.Options) error {
	g.Close()
	opts.Listen, opts.User = g.Addr, g.User
	r, err := relay.Start(client, opts)
	if err != nil {
		return err
	}
	g.Client, g.Relay, g.Close = client, r, r.Close
	return nil
}

// Shut ends the browser's connections and refuses its later ones.
func (g *Gate) Shut() error {
	g.Close()
	g.Relay = nil
	listener, err := net.Listen("tcp", g.Addr)
	if err != nil {
		return fail.New(fail.Engine, "cannot start the browser's relay: %w", err)
	}
	g.Addr, g.Close = listener.Addr().String(), Serve(listener, http.HandlerFunc(refuse))
	return nil
}

// Serve serves a browser's requests until stop is called. stop does not wait for handlers, so one may call it.
func Serve(listener net.Listener, handler http.Handler) (stop func()) {
	server := &http.Server{Handler: handler, ReadHeaderTimeout: 10 * time.Second, ErrorLog: log.New(io.Discard, "", 0)}
	var serving sync.WaitGroup
	serving.Go(func() { _ = server.Serve(listener) })
	return func() {
		_ = server.Close()
		serving.Wait()
	}
}

// refuse first asks for the relay's credential, so that a browser can learn it without any traffic.
func refuse(w http.ResponseWriter, req *http.Request) {
	status := http.StatusForbidden
	if req.Header.Get("Proxy-Authorization") == "" {
		w.Header().Set("Proxy-Authenticate", `Basic realm="pacfetch"`)
		status = http.StatusProxyAuthRequired
	}
	http.Error(w, "pacfetch: the request was not sent", status)
}
