package browser

import (
	"crypto/rand"
	"io"
	"log"
	"net"
	"net/http"
	"net/url"
	"time"

	"pacfetch/internal/fail"
	"pacfetch/internal/route"
	"pacfetch/internal/route/relay"
)

// A gate is the proxy address that one browser keeps for life. Open, it is a
// relay. Shut, it carries nothing: so it is while the browser starts, which is
// when browsers call home.
type gate struct {
	addr   string
	user   *url.Userinfo
	client *route.Client // of the latest relay
	isOpen bool
	close  func()
}

func newGate(client *route.Client) (*gate, error) {
	g := &gate{addr: "127.0.0.1:0", user: url.UserPassword("pacfetch", rand.Text()), client: client, close: func() {}}
	return g, g.shut()
}

// open ends the browser's connections and routes its later ones through client.
func (g *gate) open(client *route.Client, opts relay.Options) error {
	g.close()
	opts.Listen, opts.User = g.addr, g.user
	r, err := relay.Start(client, opts)
	if err != nil {
		return err
	}
	g.client, g.isOpen, g.close = client, true, r.Close
	return nil
}

// shut ends the browser's connections and refuses its later ones.
func (g *gate) shut() error {
	g.close()
	g.isOpen = false
	listener, err := net.Listen("tcp", g.addr)
	if err != nil {
		return fail.New(fail.Engine, "cannot start the browser's relay: %w", err)
	}
	server := &http.Server{Handler: http.HandlerFunc(refuse), ReadHeaderTimeout: 10 * time.Second, ErrorLog: log.New(io.Discard, "", 0)}
	done := make(chan struct{})
	go func() {
		defer close(done)
		_ = server.Serve(listener)
	}()
	g.addr = listener.Addr().String()
	g.close = func() {
		_ = server.Close()
		<-done
	}
	return nil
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
