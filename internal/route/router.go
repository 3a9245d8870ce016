// Package route opens every connection that pacfetch makes. For each it asks
// the PAC or the proxy settings for a list of hops, applies the destination
// policy, tries the hops in order, logs in to proxies, and records what happened.
package route

import (
	"context"
	"log/slog"
	"net/netip"
	"sync"
	"time"

	"pacfetch/internal/config"
	"pacfetch/internal/fail"
	"pacfetch/internal/memo"
	"pacfetch/internal/route/auth"
	"pacfetch/internal/route/policy"
	"pacfetch/internal/route/source"
	"pacfetch/internal/route/trust"
	"pacfetch/internal/weburl"
	"pacfetch/pac"
	"pacfetch/proxyenv"
)

// Config holds the settings that bear on routing, under their flags' names.
type Config struct {
	PAC           string
	PACMaxAge     time.Duration
	PACFallback   string
	RetryViaProxy bool
	Proxy         string
	NoProxy       string
	CAFile        string
	CacheDir      string

	AllowPrivate, AllowHost, DenyHost []string

	// Credentials are tried in order; the first that names a proxy is used for it.
	Credentials []config.Credential
	// Sites says which sites get a login or a client certificate.
	Sites Sites
	// Keychain holds more passwords, for proxies and for Sites. It may be nil.
	Keychain *auth.Keychain
	// Environ supplies the proxy and root variables, and the places of the desktop's and Kerberos's files.
	Environ []string
	// Background suits a process that lives long: it watches the PAC and the
	// network, and refreshes without holding up requests.
	Background bool
	// Log may be nil.
	Log *slog.Logger
}

// A Router routes connections. It is safe for concurrent use.
type Router struct {
	// Roots are the certificates that every connection trusts, and that engines are given.
	*trust.Roots

	cfg      Config
	policy   policy.Policy
	bypass   proxyenv.Bypass
	fallback []pac.Hop
	identity identity
	pool     *pool
	origin   origin
	lookups  memo.Cache[string, []netip.Addr]

	ctx      context.Context // ends at Close
	stop     context.CancelFunc
	watchers sync.WaitGroup

	mu      sync.Mutex
	proxies map[pac.Hop]*proxyState
	self    netip.AddrPort // where this process serves as a proxy
	// An epoch lasts until the script, the system's setting or the network changes.
	// The script's answers and the proxies' demotions hold for one epoch.
	epoch    context.Context
	endEpoch context.CancelFunc
}

// warmUpDelay lets a server greet its client first. Compiling a large PAC takes
// a core and sets off the garbage collector, which takes another. A call that
// comes sooner starts the work itself.
const warmUpDelay = 50 * time.Millisecond

// New checks cfg and returns a Router. It waits for no network: a PAC that
// cannot be had is reported by the calls that need it.
func New(cfg Config) (*Router, error) {
	if cfg.Log == nil {
		cfg.Log = slog.New(slog.DiscardHandler)
	}
	r := &Router{
		cfg:     cfg,
		bypass:  proxyenv.ParseBypass(cfg.NoProxy),
		pool:    newPool(),
		proxies: make(map[pac.Hop]*proxyState),
	}
	r.lookups.Limit = maxLookups
	if err := r.configure(); err != nil {
		return nil, err
	}
	r.ctx, r.stop = context.WithCancel(context.Background())
	r.epoch, r.endEpoch = context.WithCancel(r.ctx)
	if cfg.Background {
		r.watchers.Go(r.warmUp)
	}
	return r, nil
}

// warmUp starts to watch the network, and loads the PAC so that the first call finds it ready.
func (r *Router) warmUp() {
	select {
	case <-r.ctx.Done():
		return
	case <-time.After(warmUpDelay):
	}
	r.watchers.Go(func() { source.WatchNetwork(r.ctx, r.networkChanged) })
	if p, _ := r.plan(r.ctx); p.script != nil {
		p.script.Status(r.ctx)
	}
}

func (r *Router) configure() (err error) {
	if r.policy, err = policy.New(r.cfg.AllowPrivate, r.cfg.AllowHost, r.cfg.DenyHost); err != nil {
		return err
	}
	if r.cfg.PACFallback != "" {
		if r.fallback, err = pac.ParseResult(r.cfg.PACFallback); err != nil {
			return fail.New(fail.Invalid, "--pac-fallback %q names no route", weburl.Redact(r.cfg.PACFallback)).
				WithFix(`write it as a PAC would: "DIRECT" or "PROXY host:port"`)
		}
	}
	if r.Roots, err = trust.Load(r.cfg.CAFile, r.cfg.Environ, r.cfg.Log); err != nil {
		return err
	}
	if err := r.chooseOrigin(); err != nil {
		return err
	}
	return r.collectLogins()
}

// Close stops the Router's background work and closes its idle connections.
func (r *Router) Close() {
	r.stop()
	r.watchers.Wait()
	r.origin.close()
	r.pool.closeIdle()
}

// ServesAt tells r that this process listens as a proxy at addr, so that a
// route pointing back there fails instead of looping.
func (r *Router) ServesAt(addr netip.AddrPort) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.self = addr
}

// networkChanged forgets what was learnt about the previous network.
func (r *Router) networkChanged() {
	r.cfg.Log.Info("the network changed; reloading the PAC and forgiving dead proxies")
	r.origin.reload()
	r.routesChanged()
}

func (r *Router) currentEpoch() context.Context {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.epoch
}

// routesChanged starts a new epoch, and drops what rests on the answers given so far.
func (r *Router) routesChanged() {
	r.mu.Lock()
	r.endEpoch()
	r.epoch, r.endEpoch = context.WithCancel(r.ctx)
	r.mu.Unlock()
	r.lookups.Clear()
	r.pool.closeIdle()
}
