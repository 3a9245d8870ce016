// Package source keeps a PAC script loaded: it reads or downloads it, caches it
// on disk, and replaces it when a newer one loads. It also notices a change of
// network, after which the script must be loaded again.
package source

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"pacfetch/internal/fail"
	"pacfetch/internal/weburl"
	"pacfetch/pac"
)

// Options say where a script is and how to keep it.
type Options struct {
	// Location is an http, https, file or data URL, a path, or "wpad".
	Location string
	// MaxAge is how long a download is used before it is refreshed. Zero means 30 minutes.
	MaxAge time.Duration
	// CacheDir keeps downloads between runs, in its folder "pac". If empty, none is kept.
	CacheDir string
	// Client downloads the script. It must not use a proxy, and must not be nil for a URL.
	Client *http.Client
	// Background is for servers: a stale cached script answers while it is
	// refreshed. Otherwise the first use waits briefly for that refresh.
	Background bool
	// OnChange is called when a different script replaces the one in force. It may be nil.
	OnChange func()
	// Log receives the script's alerts and failed refreshes. It may be nil.
	Log *slog.Logger
	// Script is passed to pac.Load, with Alert set to write to Log.
	Script pac.Options
}

// Status describes the script in force.
type Status struct {
	// Location has no credentials or query.
	Location string
	Loaded   bool
	// Fetched is when the script was last read, or confirmed by its server.
	Fetched time.Time
	Size    int
	// Stale means that a script is in force but is overdue for a refresh, or failed its last.
	Stale bool
	// Err is why the last attempt to load failed, as a *fail.Error. It may be set along with Loaded.
	Err error
}

// A Source is a script that stays current. It is safe for concurrent use.
type Source struct {
	opts   Options
	origin origin
	start  func() // starts keep, once
	stop   context.CancelFunc
	wg     sync.WaitGroup
	warned atomic.Bool // of an invalid entry

	reload chan struct{} // the network changed
	poke   chan struct{} // the file changed, or a caller wants another attempt
	ready  chan struct{} // closed once callers need not wait for the first load

	mu        sync.Mutex
	current   *loaded       // nil until a script has loaded
	err       error         // of the last attempt
	attempted time.Time     // when the last attempt ended
	next      chan struct{} // closed when the next attempt ends
}

// A loaded is a script and the document that it came from.
type loaded struct {
	script *pac.Script
	doc    document
}

// Open returns a Source, which loads its script on first use and then keeps it
// current. What goes wrong is reported by its methods.
func Open(opts Options) *Source {
	opts.MaxAge = cmp.Or(opts.MaxAge, 30*time.Minute)
	opts.Log = cmp.Or(opts.Log, slog.New(slog.DiscardHandler))
	// The level is that of the default log, since an alert is there to be seen.
	opts.Script.Alert = func(message string) { opts.Log.Warn("PAC alert", "message", message) }
	ctx, stop := context.WithCancel(context.Background())
	s := &Source{
		opts:   opts,
		origin: parseOrigin(opts.Location),
		stop:   stop,
		reload: make(chan struct{}, 1),
		poke:   make(chan struct{}, 1),
		ready:  make(chan struct{}),
		next:   make(chan struct{}),
	}
	s.start = sync.OnceFunc(func() { s.wg.Go(func() { s.keep(ctx) }) })
	return s
}

// FindProxy returns the script's answer for u. The error is a *fail.Error of kind pac, or ctx's.
func (s *Source) FindProxy(ctx context.Context, u *url.URL) (raw string, err error) {
	for {
		current, err := s.await(ctx)
		if current == nil {
			return "", err
		}
		raw, err := current.script.FindProxy(ctx, u)
		switch {
		case err == nil:
			s.warnOfDropped(raw)
			return raw, nil
		case errors.Is(err, pac.ErrClosed):
			continue // it was replaced just now
		case ctx.Err() != nil:
			return "", ctx.Err()
		}
		return "", fail.New(fail.PAC, "the PAC at %s failed for %s: %w", s.origin.name, u.Hostname(), err).
			WithFix("correct the script, or name a route for such failures with --pac-fallback")
	}
}

// warnOfDropped logs, once, an invalid entry beside valid ones. A template such
// as "PROXY ${GATEWAY}:80; DIRECT" would otherwise go direct without a word.
func (s *Source) warnOfDropped(raw string) {
	if s.warned.Load() || !strings.Contains(raw, ";") {
		return
	}
	for entry := range strings.SplitSeq(raw, ";") {
		if _, err := pac.ParseResult(entry); err != nil && !s.warned.Swap(true) {
			if strings.Contains(raw, "@") { // a password may hold a semicolon
				err = errors.New("an entry cannot hold credentials")
			}
			s.opts.Log.Warn("skipping an entry in the PAC's answer", "error", err)
		}
	}
}

// Status waits for the first load, and describes the outcome.
func (s *Source) Status(ctx context.Context) Status {
	current, err := s.await(ctx)
	status := Status{Location: s.origin.name, Err: err}
	if current != nil {
		status.Loaded, status.Fetched, status.Size = true, current.doc.Fetched, len(current.doc.body)
		status.Stale = err != nil || s.origin.url != "" && s.freshFor(current.doc) <= 0
	}
	return status
}

// Loaded reports whether a script is in force.
func (s *Source) Loaded() bool { return s.held() != nil }

// Server returns the host:port that the script is downloaded from, or "" if it is not.
func (s *Source) Server() string {
	u, err := weburl.Parse(s.origin.url)
	if err != nil {
		return ""
	}
	return weburl.HostPort(u)
}

// Reload restarts the script and refreshes it, as a change of network requires. It does not block.
func (s *Source) Reload() { signal(s.reload) }

// Close stops refreshing and frees the script.
func (s *Source) Close() {
	s.stop()
	s.start() // so that waiting callers are released, and no later call starts it
	s.wg.Wait()
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.current != nil {
		s.current.script.Close()
	}
	s.current, s.err = nil, fail.New(fail.PAC, "the PAC at %s is no longer in use", s.origin.name)
}

// await returns the script in force, if any, and the last attempt's error. With
// no script it waits for the first attempt, or briefly for another.
func (s *Source) await(ctx context.Context) (*loaded, error) {
	s.start()
	if err := s.awaitReady(ctx); err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.current == nil && time.Since(s.attempted) >= firstRetry {
		next := s.next
		s.attempted = time.Now() // callers behind this one fail at once
		s.mu.Unlock()
		signal(s.poke)
		select {
		case <-next:
		case <-time.After(firstRetry):
		case <-ctx.Done():
		}
		s.mu.Lock()
	}
	return s.current, s.err
}

// awaitReady waits for the first load. It gives up before ctx does, so that the
// caller learns that the PAC is at fault and has time left for a fallback route.
func (s *Source) awaitReady(ctx context.Context) error {
	select {
	case <-s.ready:
		return nil
	default:
	}
	var giveUp <-chan time.Time
	if deadline, ok := ctx.Deadline(); ok {
		giveUp = time.After(time.Until(deadline) * 2 / 3)
	}
	select {
	case <-s.ready:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	case <-giveUp:
	}
	if s.held() != nil {
		return nil
	}
	return fail.New(fail.PAC, "the PAC at %s did not load in time", s.origin.name).
		WithFix("check the network or VPN, raise --timeout, or name a route with --pac-fallback")
}

func (s *Source) held() *loaded {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.current
}

func signal(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}
