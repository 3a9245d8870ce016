// Package fetch is the one pipeline behind the tools and the commands: it
// checks a request, applies robots.txt and pacing, consults the cache, chooses
// an engine, escalates to a browser, and reads the page.
package fetch

import (
	"cmp"
	"log/slog"
	"time"

	"pacfetch/engines"
	"pacfetch/internal/fetch/pace"
	"pacfetch/internal/route"
)

// Auto names the choice of the cheapest engine that can read the page.
const Auto = "auto"

// Options configure a Fetcher.
type Options struct {
	// Engines are all that may be named, the built-in one first, and browsers in the order to try them.
	Engines []engines.Engine
	// Engine and Timeout are for requests that give none.
	Engine  string
	Timeout time.Duration
	// MaxBytes bounds a body after decompression.
	MaxBytes int64
	// PerHost and Rate bound the requests to each host, at once and per second. A Rate of 0 is none.
	PerHost int
	Rate    float64
	// EnforceRobots refuses what robots.txt disallows, and obeys its delay.
	EnforceRobots bool
	// CacheBytes bounds the page cache. With 0 there is none.
	CacheBytes int
	CacheDir   string
	Log        *slog.Logger
}

// A Fetcher fetches pages. It is safe for concurrent use.
type Fetcher struct {
	opts   Options
	router *route.Router
	pacer  *pace.Pacer
	robots *robotsCache
	cache  *cache
	logins Logins // may be nil
	remote bool   // it serves a gateway's user
	// anonymous fetches what all users share, such as robots.txt.
	anonymous engines.Engine
}

// New returns a Fetcher that connects through router.
func New(router *route.Router, opts Options) *Fetcher {
	opts.Log = cmp.Or(opts.Log, slog.New(slog.DiscardHandler))
	return &Fetcher{
		opts:   opts,
		router: router,
		pacer:  pace.New(opts.PerHost, opts.Rate),
		robots: newRobotsCache(),
		cache:  newCache(opts.CacheBytes),

		anonymous: opts.Engines[0],
	}
}

// ForUser returns a Fetcher that shares f's routing and pacing, and has a
// cache of its own and no logins. If list is not nil, it replaces Options.Engines.
func (f *Fetcher) ForUser(cacheBytes int, list []engines.Engine) *Fetcher {
	user := *f
	user.logins, user.remote = nil, true
	user.cache = newCache(cacheBytes)
	if list != nil {
		user.opts.Engines = list
	}
	return &user
}

// Forget empties the page cache.
func (f *Fetcher) Forget() { f.cache.clear() }

// Pace is [pace.Pacer.Pace], for callers that would rather wait outside a call's timeout.
func (f *Fetcher) Pace(host string) (gap time.Duration, paused time.Time) { return f.pacer.Pace(host) }

// Router returns the Router that f connects through.
func (f *Fetcher) Router() *route.Router { return f.router }

// Options returns what f was made with.
func (f *Fetcher) Options() Options { return f.opts }

// Engine returns the engine of the given name, or nil.
func (f *Fetcher) Engine(name string) engines.Engine {
	for _, e := range f.opts.Engines {
		if e.Traits().Name == name {
			return e
		}
	}
	return nil
}

// EngineNames returns all that a request's Engine may be.
func (f *Fetcher) EngineNames() []string {
	names := []string{Auto}
	for _, e := range f.opts.Engines {
		names = append(names, e.Traits().Name)
	}
	return names
}
