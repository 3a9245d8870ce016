// Package gateway serves pacfetch's tools to a team over Streamable HTTP. Each
// user has a bearer token, and a cache, browsers and OAuth connections that no
// other user can reach.
package gateway

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"pacfetch/internal/browser"
	"pacfetch/internal/config"
	"pacfetch/internal/gateway/oauth"
	"pacfetch/internal/gateway/roster"
	"pacfetch/internal/gateway/vault"
	"pacfetch/mcpserver"
)

// rosterPoll is how soon a revoked user's running calls end. New requests are refused at once.
const rosterPoll = 250 * time.Millisecond

// Options configure a Gateway.
type Options struct {
	config.Gateway
	// Tools are what each user's server is made from.
	Tools     mcpserver.Options
	Providers []config.Provider
	// Browser is what each user's browsers are made from.
	Browser browser.Options
	// Secrets are further files to hide from browsers, and Programs the paths that browsers may need in order to run.
	Secrets, Programs []string

	StateDir string
	// StateKey is the secret that encrypts the state. If it is empty, a key file is used.
	StateKey string
	Log      *slog.Logger
}

// A Gateway is a server that is listening.
type Gateway struct {
	opts     Options
	listener net.Listener
	local    *url.URL // where it listens
	public   *url.URL // where people reach it
	roster   *roster.Live
	vault    *vault.Vault
	broker   *oauth.Broker
	browsers *browsers
	mcp      http.Handler

	// draining ends when shutdown begins.
	draining context.Context
	drain    context.CancelFunc
	retiring sync.WaitGroup

	mu     sync.Mutex
	users  map[string]*user // by ID; those who have made a request
	closed bool
}

// Listen checks opts, opens the state and starts listening. Call Serve next.
func Listen(opts Options) (_ *Gateway, err error) {
	g := &Gateway{opts: opts, roster: roster.Follow(opts.StateDir), users: make(map[string]*user)}
	// A mistake in the tools' settings must show now, not at a user's first request.
	if _, err := mcpserver.New(opts.Tools); err != nil {
		return nil, err
	}
	view, err := g.roster.Current()
	if err != nil {
		return nil, err
	}
	if err := g.listen(); err != nil {
		return nil, err
	}
	if g.vault, err = vault.Open(opts.StateDir, vault.Key{Text: opts.StateKey, File: opts.StateKeyFile}); err != nil {
		g.listener.Close()
		return nil, err
	}
	if g.browsers, err = newBrowsers(opts); err != nil {
		return nil, errors.Join(err, g.listener.Close(), g.vault.Close())
	}
	if view.Len() == 0 {
		opts.Log.Warn("nobody has a token yet; run `pacfetch token add NAME`", "state-dir", opts.StateDir)
	}
	g.draining, g.drain = context.WithCancel(context.Background())
	g.broker = oauth.NewBroker(opts.Providers, opts.Tools.Fetcher.Router(), g.public, opts.Log)
	// Only the stateless mode serves every version of the protocol, and it lets clients outlive a restart.
	g.mcp = mcp.NewStreamableHTTPHandler(func(r *http.Request) *mcp.Server { return requestOf(r.Context()).user.server },
		&mcp.StreamableHTTPOptions{Stateless: true, DisableLocalhostProtection: true}) // sameOrigin has its own
	return g, nil
}

// URL returns the address of the MCP endpoint on the listener.
func (g *Gateway) URL() string { return g.local.String() + "/mcp" }

// Serve serves until ctx ends, lets the running calls finish, and closes g.
func (g *Gateway) Serve(ctx context.Context) error {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /healthz", g.serveHealthz)
	mux.HandleFunc("/mcp", g.serveMCP)
	mux.HandleFunc("/mcp/{$}", g.serveMCP)
	g.broker.Handle(mux)
	server := &http.Server{
		Handler:           g.sameOrigin(mux),
		ReadHeaderTimeout: 10 * time.Second,
		ReadTimeout:       time.Minute,      // a request, not the wait for its answer
		WriteTimeout:      65 * time.Minute, // a call may ask for an hour
		IdleTimeout:       2 * time.Minute,
		MaxHeaderBytes:    64 << 10,
		ErrorLog:          slog.NewLogLogger(g.opts.Log.Handler(), slog.LevelDebug),
	}
	var background sync.WaitGroup
	var err error
	ctx, stop := context.WithCancel(ctx)
	background.Go(func() {
		defer stop()
		err = server.Serve(g.listener)
		if errors.Is(err, http.ErrServerClosed) {
			err = nil
		}
	})
	g.followRoster(ctx)
	g.shutDown(server)
	background.Wait()
	g.browsers.close()
	return errors.Join(err, g.vault.Close())
}

func (g *Gateway) shutDown(server *http.Server) {
	grace := g.opts.Tools.Fetcher.Options().Timeout
	g.opts.Log.Info("shutting down", "grace", grace)
	g.drain()
	wait := func(d time.Duration) {
		ctx, cancel := context.WithTimeout(context.Background(), d)
		defer cancel()
		_ = server.Shutdown(ctx) // what outlasts it is ended below
	}
	wait(grace)
	g.mu.Lock()
	g.closed = true
	for _, u := range g.users {
		g.retireLocked(u, errShutdown)
	}
	g.mu.Unlock()
	wait(time.Second) // for the cancelled calls to say so
	_ = server.Close()
	g.retiring.Wait()
}

// followRoster applies revocations and purges until ctx ends.
func (g *Gateway) followRoster(ctx context.Context) {
	ticks := time.Tick(rosterPoll)
	var applied *roster.View
	for broken := false; ctx.Err() == nil; {
		view, err := g.roster.Current()
		if err != nil && !broken {
			g.opts.Log.Error("every request is refused until the tokens can be read", "error", err)
		}
		broken = err != nil
		if !broken && view != applied {
			applied = view
			g.applyRoster(view.Purged)
		}
		select {
		case <-ticks:
		case <-ctx.Done():
		}
	}
}

// applyRoster retires the users whose tokens are gone, and then deletes the state of the purged.
func (g *Gateway) applyRoster(purged []string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	// Read under the lock, the roster is at least as new as any that admitted a user.
	view, err := g.roster.Current()
	for _, u := range g.users {
		if err == nil && !view.Holds(u.User) {
			g.retireLocked(u, errRevoked)
		}
	}
	var leaving []*user
	for _, id := range purged {
		if u := g.users[id]; u != nil {
			leaving = append(leaving, u)
		}
	}
	g.retiring.Go(func() {
		for _, u := range leaving {
			<-u.gone
		}
		if err := g.vault.Purge(purged); err != nil {
			g.opts.Log.Error("cannot delete a purged user's state", "error", err)
		}
	})
}

// retireLocked cancels u's calls, and frees what u holds once they have ended.
func (g *Gateway) retireLocked(u *user, why error) {
	if u.alive.Err() != nil {
		return
	}
	u.end(why)
	g.retiring.Go(func() {
		u.close()
		g.mu.Lock()
		defer g.mu.Unlock()
		delete(g.users, u.ID)
		close(u.gone)
	})
}

const howToGetToken = "the gateway's operator makes one with `pacfetch token add NAME`"

var errUnknownToken = errors.New("the bearer token is wrong or was revoked; " + howToGetToken)

// admit returns the user whose token this is. Call their requests.Done when the request has ended.
func (g *Gateway) admit(ctx context.Context, token string) (*user, error) {
	for {
		u, current, err := g.lookUp(token)
		if err != nil || current {
			return u, err
		}
		// The user's earlier token is being retired, and two must not refresh one connection.
		select {
		case <-u.gone:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

// lookUp returns the user of a token, setting them up at their first request. If current is false,
// u is that person under an earlier token: wait for u.gone, and look again.
func (g *Gateway) lookUp(token string) (u *user, current bool, err error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	view, err := g.roster.Current()
	if err != nil {
		return nil, false, errNoRoster
	}
	entry, ok := view.Lookup(token)
	u = g.users[entry.ID]
	switch {
	case !ok:
		return nil, false, errUnknownToken
	case g.closed:
		return nil, false, errShutdown
	case u == nil:
		if u, err = g.newUser(entry); err != nil {
			g.opts.Log.Error("cannot set up a user", "user", entry.Name, "error", err)
			return nil, false, errors.New("the gateway cannot load your state; its log says why")
		}
		g.users[entry.ID] = u
	case u.Hash != entry.Hash || u.alive.Err() != nil:
		g.retireLocked(u, errRevoked)
		return u, false, nil
	}
	u.requests.Add(1)
	return u, true, nil
}

var errNoRoster = errors.New("the gateway cannot read its tokens; its log says why")

func (g *Gateway) serveHealthz(w http.ResponseWriter, _ *http.Request) {
	if _, err := g.roster.Current(); err != nil {
		http.Error(w, errNoRoster.Error(), http.StatusServiceUnavailable)
		return
	}
	fmt.Fprintln(w, "ok")
}
