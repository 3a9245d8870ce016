// Package browser drives real browsers, whose every request goes through a
// relay. It offers named sessions for an agent to act in, and the same programs
// as engines for one-shot fetches. It knows them only by package driver's contract,
// and leaves what is done within a page to package act.
package browser

import (
	"cmp"
	"context"
	"log/slog"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"pacfetch/engines"
	"pacfetch/internal/browser/driver"
	"pacfetch/internal/fail"
	"pacfetch/internal/login"
	"pacfetch/internal/route"
)

// Options configure a Manager.
type Options struct {
	Router *route.Router
	// Drivers are the programs to use, best first.
	Drivers []driver.Driver
	// Window is for SignIn.
	Window driver.WindowOpener

	// These are the settings of the same names.
	Engine   string        // sessions use it if it names one of Drivers
	Timeout  time.Duration // of one call, not counting a browser's start; 30s if 0
	MaxBytes int64         // of a page; 50 MB if 0
	FilesDir string        // for downloads and uploads, of which there are none if it is empty

	// RunDir is where each browser gets a private folder, removed when it
	// stops. The temporary folder is used if RunDir is empty, or too long a
	// path to hold Unix sockets.
	RunDir string
	// MaxSessions bounds the sessions that are open at once. It is 4 if 0.
	MaxSessions int
	// Quota, if not nil, bounds these browsers together with other Managers'.
	Quota *Quota
	// IdleTimeout is how long an unused browser keeps running. It is 10m if 0.
	IdleTimeout time.Duration
	// Store keeps saved logins. It must not be nil.
	Store login.Store
	// Sandbox, if not nil, returns the command that runs argv confined, able
	// to write only to the given folders. Every process is started through it.
	// The command must pass on its environment and standard streams, and share
	// loopback. The one that starts a browser runs as long as the browser
	// does, so a sandbox may end all that is in it when its command ends.
	Sandbox func(argv []string, writable []string) []string
	Log     *slog.Logger
}

// A Manager runs the browsers of one user. It starts nothing until one is
// needed, and is safe for concurrent use.
type Manager struct {
	opts    Options
	host    driver.Host
	engines []*engine
	ctx     context.Context // ends every call
	cancel  context.CancelFunc

	saved *login.Saved

	mu       sync.Mutex
	sessions map[string]*session
}

// NewManager returns a Manager, which the caller must close.
func NewManager(opts Options) *Manager {
	opts.Timeout = cmp.Or(opts.Timeout, 30*time.Second)
	opts.MaxBytes = cmp.Or(opts.MaxBytes, 50<<20)
	opts.MaxSessions = cmp.Or(opts.MaxSessions, 4)
	opts.IdleTimeout = cmp.Or(opts.IdleTimeout, 10*time.Minute)
	opts.Log = cmp.Or(opts.Log, slog.New(slog.DiscardHandler))
	if dir, err := filepath.Abs(opts.FilesDir); err == nil && opts.FilesDir != "" {
		opts.FilesDir = dir
	}
	m := &Manager{opts: opts, saved: &login.Saved{Store: opts.Store}, sessions: make(map[string]*session)}
	m.ctx, m.cancel = context.WithCancel(context.Background())
	m.host = driver.Host{
		Router: opts.Router, MaxBytes: opts.MaxBytes, IdleTimeout: opts.IdleTimeout, Sandbox: opts.Sandbox, Log: opts.Log,
		KeepsDownloads: opts.FilesDir != "",
	}
	for _, d := range opts.Drivers {
		m.engines = append(m.engines, &engine{Driver: d, m: m, turns: make(chan struct{}, maxFetchers)})
	}
	return m
}

// Engines returns the fetch engines, in the order to try them.
func (m *Manager) Engines() []engines.Engine {
	list := make([]engines.Engine, len(m.engines))
	for i, e := range m.engines {
		list[i] = e
	}
	return list
}

// Names returns the drivers' names.
func (m *Manager) Names() (names []string) {
	for _, d := range m.opts.Drivers {
		names = append(names, d.Traits().Name)
	}
	return names
}

// Installed returns nil if sessions have an engine to use, and else says how to get one.
func (m *Manager) Installed() error {
	_, err := m.choose("")
	return err
}

// choose returns the named driver or, with no name, the one that sessions use by default.
func (m *Manager) choose(name string) (driver.Driver, error) {
	wanted := cmp.Or(name, m.opts.Engine)
	for _, e := range m.engines {
		if e.Traits().Name == wanted {
			return e.Driver, e.Installed()
		}
	}
	if name != "" || len(m.engines) == 0 {
		return nil, fail.New(fail.Invalid, "there is no browser %.40q", name).
			WithFix("use " + strings.Join(append(m.Names(), "--browsers to allow one"), " or "))
	}
	for _, e := range m.engines {
		if e.Installed() == nil {
			return e.Driver, nil
		}
	}
	return nil, m.engines[0].Installed()
}

// Close ends the calls in progress and stops every browser. Sessions that
// have been saved are saved once more.
func (m *Manager) Close() {
	m.cancel()
	var wg sync.WaitGroup
	for _, s := range m.all() {
		wg.Go(func() {
			s.turn <- struct{}{}
			defer s.release()
			s.end("")
		})
	}
	for _, e := range m.engines {
		wg.Go(e.close)
	}
	wg.Wait()
}

// bind returns a context that also ends when m closes.
func (m *Manager) bind(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	stop := context.AfterFunc(m.ctx, cancel)
	return ctx, func() {
		stop()
		cancel()
	}
}

func (m *Manager) all() []*session {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.SortedFunc(maps.Values(m.sessions), func(a, b *session) int { return strings.Compare(a.name, b.name) })
}

// maxEnded bounds how many sessions are remembered without a browser, to tell their agent why.
const maxEnded = 32

// enter returns the session called name, once no other call is using it. The caller must leave it.
func (m *Manager) enter(ctx context.Context, name string) (*session, error) {
	name, err := login.SessionName(name)
	if err != nil {
		return nil, err
	}
	m.mu.Lock()
	s := m.sessions[name]
	if s == nil {
		m.prune()
		s = &session{m: m, name: name, turn: make(chan struct{}, 1)}
		m.sessions[name] = s
	}
	s.callers++
	m.mu.Unlock()
	select {
	case s.turn <- struct{}{}:
		return s, nil
	case <-ctx.Done():
		s.uncount()
		return nil, fail.New(fail.Timeout, "session %s is busy with another call", name).
			WithFix("wait for it, or use another session")
	}
}

// leave ends a call that enter began.
func (s *session) leave() {
	s.uncount()
	s.release()
}

func (s *session) uncount() {
	s.m.mu.Lock()
	defer s.m.mu.Unlock()
	s.callers--
}

// prune forgets the session that has been unused the longest, if too many have no browser. m.mu is held.
func (m *Manager) prune() {
	var ended []*session
	for _, s := range m.sessions {
		if !s.status.State.live() && s.callers == 0 && len(s.turn) == 0 {
			ended = append(ended, s)
		}
	}
	if len(ended) >= maxEnded {
		delete(m.sessions, slices.MinFunc(ended, func(a, b *session) int { return a.used.Compare(b.used) }).name)
	}
}

// reserve counts s among the open sessions, if there is room.
func (m *Manager) reserve(s *session, engine string) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.ctx.Err() != nil {
		return errClosing()
	}
	var open []string
	for _, other := range m.sessions {
		if other.status.State.live() {
			open = append(open, other.name)
		}
	}
	if len(open) >= m.opts.MaxSessions {
		slices.Sort(open)
		return fail.New(fail.Policy, "the limit of %d open browser sessions is reached (%s)",
			m.opts.MaxSessions, strings.Join(open, ", ")).
			WithFix("use one of them, or close one with browser_session")
	}
	s.status = Status{State: Starting, Engine: engine}
	return nil
}

func errClosing() error { return fail.New(fail.Engine, "the browsers are shutting down") }

// A State is how a session stands.
type State string

// The states.
const (
	Starting State = "starting"
	Ready    State = "ready"
	Busy     State = "busy"    // a call is in progress
	Expired  State = "expired" // it was idle too long, or its saved login was deleted; navigating starts it again
	Broken   State = "broken"  // its browser crashed or hung; navigating starts it again
)

func (s State) live() bool { return s == Starting || s == Ready }

// A Status describes a session.
type Status struct {
	Name   string
	State  State
	Engine string
	URL    string
	// Lease is how long the session stays open unless it is used.
	Lease time.Duration
	// Saved means that it has a saved login.
	Saved bool
}

// Sessions describes the open sessions, and those that ended without being closed.
func (m *Manager) Sessions() []Status {
	sessions := m.all()
	m.mu.Lock()
	defer m.mu.Unlock()
	var list []Status
	for _, s := range sessions {
		status := s.status
		status.Name = s.name
		switch {
		case status.State == "":
			continue
		case status.State == Ready && s.callers > 0:
			status.State, status.Lease = Busy, m.opts.IdleTimeout
		case status.State == Ready:
			status.Lease = max(m.opts.IdleTimeout-time.Since(s.used), 0)
		}
		list = append(list, status)
	}
	return list
}
