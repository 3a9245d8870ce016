// Package relay is an HTTP proxy that hands every connection to a
// route.Client. A program that is pointed at it gets the PAC, SOCKS, failover,
// proxy logins and the destination policy, and pacfetch learns what happened.
// It is not a sandbox, and it never decrypts TLS.
package relay

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/subtle"
	"encoding/base64"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/url"
	"os"
	"strings"
	"sync"
	"time"

	"pacfetch/internal/fail"
	"pacfetch/internal/route"
	"pacfetch/internal/weburl"
)

const (
	headerTimeout  = 30 * time.Second
	idleTimeout    = 2 * time.Minute
	maxHeaderBytes = 256 << 10
)

// Options configure a Relay. The zero value suits one run of an engine.
type Options struct {
	// Listen is the address to serve. The default is a free port on loopback.
	Listen string
	// User is the credential to demand. If it is nil a random one is made, unless Open is set.
	User *url.Userinfo
	Open bool
	// AdmitOwner also serves, with no credential, the programs of the user who runs
	// pacfetch, where the system tells whose a connection is. Listen must be empty.
	AdmitOwner bool
	// Sniff looks inside every tunnel before routing it, for a client that
	// sends CONNECT for http:// URLs too. Failures then show only in the trace.
	Sniff bool
	// Header is added to plain HTTP requests to Origin.
	Origin string
	Header http.Header
	// OnFailure, if not nil, is told of each request or tunnel that found no route.
	OnFailure func(*fail.Error)
}

// A Relay is a running proxy.
type Relay struct {
	client   *route.Client
	opts     Options
	listener net.Listener
	inner    *tunnelListener // tunnels that turned out to carry plain HTTP
	server   *http.Server
	ctx      context.Context // ends every request and tunnel
	cancel   context.CancelFunc

	tunnels context.Context // ends with ctx, or sooner
	// EndTunnels ends the tunnels and refuses new ones. Plain requests go on being served.
	EndTunnels context.CancelFunc

	mu      sync.Mutex // orders running.Add before Close's Wait
	running sync.WaitGroup
}

// Start serves until Close is called.
func Start(client *route.Client, opts Options) (*Relay, error) {
	ctx, cancel := context.WithCancel(context.Background())
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", cmp.Or(opts.Listen, "127.0.0.1:0"))
	if err != nil {
		cancel()
		return nil, fail.New(fail.Engine, "cannot start the relay: %w", err).WithFix("choose an address that is free")
	}
	if opts.User == nil && !opts.Open {
		opts.User = url.UserPassword("pacfetch", rand.Text())
	}
	r := &Relay{client: client, opts: opts, listener: listener, ctx: ctx, cancel: cancel}
	r.tunnels, r.EndTunnels = context.WithCancel(ctx)
	r.inner = &tunnelListener{Listener: listener, conns: make(chan net.Conn), done: ctx.Done()}
	r.server = &http.Server{
		Handler:           http.HandlerFunc(r.serve),
		BaseContext:       func(net.Listener) context.Context { return ctx },
		ConnContext:       withTunnel,
		ReadHeaderTimeout: headerTimeout,
		IdleTimeout:       idleTimeout,
		MaxHeaderBytes:    maxHeaderBytes,
		ErrorLog:          log.New(io.Discard, "", 0),
	}
	r.running.Go(func() { _ = r.server.Serve(lenientListener{listener}) })
	r.running.Go(func() { _ = r.server.Serve(lenientListener{r.inner}) })
	return r, nil
}

// URL returns the relay's address with its credential. Pass it to a child by
// environment or stdin, never in its arguments.
func (r *Relay) URL() *url.URL {
	return &url.URL{Scheme: "http", User: r.opts.User, Host: r.listener.Addr().String()}
}

// Close ends every connection, and returns once their outcomes are in the trace.
func (r *Relay) Close() {
	r.mu.Lock()
	r.cancel()
	r.mu.Unlock()
	_ = r.server.Close()
	r.running.Wait()
}

func (r *Relay) enter() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.ctx.Err() != nil {
		return false
	}
	r.running.Add(1)
	return true
}

func (r *Relay) serve(w http.ResponseWriter, req *http.Request) {
	if !r.enter() {
		panic(http.ErrAbortHandler)
	}
	defer r.running.Done()
	if len(req.TransferEncoding) > 0 {
		w.Header().Set("Connection", "close") // a lenientConn cannot find the next request
	}
	tunnel := tunnelOf(req.Context())
	if tunnel == "" && !r.admits(req.Header.Get("Proxy-Authorization")) && !r.admitsOwner(req) {
		w.Header().Set("Proxy-Authenticate", `Basic realm="pacfetch"`)
		http.Error(w, "pacfetch: this proxy needs its credential", http.StatusProxyAuthRequired)
		return
	}
	target, err := parseTarget(req, tunnel)
	switch {
	case err != nil:
		writeFailure(w, err)
	case req.Method == http.MethodConnect && r.tunnels.Err() != nil:
		writeFailure(w, fail.New(fail.Policy, "no more tunnels are opened"))
	case req.Method == http.MethodConnect:
		r.connect(w, target)
	case target.Scheme == "http" && strings.EqualFold(req.Header.Get("Upgrade"), "websocket"):
		r.upgrade(w, req, target)
	default:
		r.forward(w, req, target)
	}
}

func (r *Relay) admits(authorization string) bool {
	if r.opts.User == nil {
		return true
	}
	scheme, token, _ := strings.Cut(authorization, " ")
	got, _ := base64.StdEncoding.DecodeString(strings.TrimSpace(token))
	password, _ := r.opts.User.Password()
	return strings.EqualFold(scheme, "Basic") &&
		subtle.ConstantTimeCompare(got, []byte(r.opts.User.Username()+":"+password)) == 1
}

// admitsOwner applies AdmitOwner, and tells the user why Java was refused.
func (r *Relay) admitsOwner(req *http.Request) bool {
	if !r.opts.AdmitOwner {
		return false
	}
	owned := ownedBy(os.Geteuid(), req.RemoteAddr, r.URL().Host)
	// Other programs, such as git, answer the refusal with the credential.
	if !owned && strings.Contains(req.UserAgent(), "Java") {
		r.failed(fail.New(fail.ProxyAuth, "Java sends no proxy login, and its connection is not known to be yours").
			WithFix("run `pacfetch proxy`, and give Java its address as https.proxyHost, https.proxyPort and the same for http"))
	}
	return owned
}

// parseTarget returns the canonical URL that req asks for. A request inside a
// tunnel goes to the tunnel's host, whatever it names itself.
func parseTarget(req *http.Request, tunnel string) (*url.URL, error) {
	switch {
	case req.Method == http.MethodConnect:
		if tunnel != "" || req.URL.Port() == "" || req.URL.Path != "" {
			return nil, fail.New(fail.Invalid, "CONNECT needs a host and a port")
		}
		return weburl.Resolve(&url.URL{}, "https://"+req.URL.Host)
	case tunnel != "":
		if !strings.HasPrefix(req.URL.RequestURI(), "/") {
			return nil, fail.New(fail.Invalid, "the request names no path")
		}
		// servo asks for port 443 whenever a URL names none, even an http one.
		if host, ok := strings.CutSuffix(tunnel, ":443"); ok && strings.EqualFold(req.Host, host) {
			tunnel = host
		}
		return weburl.Resolve(&url.URL{}, "http://"+tunnel+asSent(weburl.Target(req.URL)))
	case !req.URL.IsAbs():
		return nil, fail.New(fail.Invalid, "this is a proxy, not a site").WithFix("name it in a program's proxy setting")
	}
	return weburl.Resolve(nil, asSent(req.RequestURI))
}

// failed passes on err, if there is one, unless the relay's own closing caused it.
func (r *Relay) failed(err error) {
	if err != nil && r.opts.OnFailure != nil && r.ctx.Err() == nil {
		r.opts.OnFailure(fail.From(err, fail.Connect))
	}
}

// failureResponse describes err to the client, with its RFC 9209 error type.
func failureResponse(err error) (status int, header http.Header, body string) {
	e := fail.From(err, fail.Connect)
	status, code := http.StatusBadGateway, "proxy_internal_error"
	switch e.Kind {
	case fail.Invalid:
		status, code = http.StatusBadRequest, "http_request_error"
	case fail.Policy, fail.ProxyRefused, fail.Blocked:
		status, code = http.StatusForbidden, "http_request_denied"
	case fail.Timeout:
		status, code = http.StatusGatewayTimeout, "connection_timeout"
	case fail.HTTP:
		code = "http_protocol_error"
	case fail.DNS:
		code = "dns_error"
	case fail.Connect:
		code = "destination_unavailable"
	}
	return status, http.Header{
		"Content-Type":           {"text/plain; charset=utf-8"},
		"X-Content-Type-Options": {"nosniff"},
		"Cache-Control":          {"no-store"},
		"Proxy-Status":           {"pacfetch; error=" + code},
	}, fmt.Sprintf("pacfetch: %s: %v\n", e.Kind, e)
}

func writeFailure(w http.ResponseWriter, err error) {
	status, header, body := failureResponse(err)
	copyHeader(w.Header(), header)
	w.WriteHeader(status)
	_, _ = io.WriteString(w, body)
}
