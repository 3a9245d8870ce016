package route

import (
	"context"
	"net/url"
	"slices"
	"sync"
	"time"

	"pacfetch/pac"
)

// A Stage is one timed step of a request, such as "DNS" or "TLS".
type Stage struct {
	Name    string
	Elapsed time.Duration
	Failed  bool
}

// A Stopwatch times the stages of the requests made under its context.
type Stopwatch struct {
	mu      sync.Mutex
	stages  []Stage
	started time.Time           // of the last stage; zero once that has ended
	routes  map[string]Decision // by the URL as the script sees it
}

type stopwatchKey struct{}

// WithStopwatch returns a context whose requests are timed. Each of them opens
// a new connection, so that every stage is seen.
func WithStopwatch(ctx context.Context) (context.Context, *Stopwatch) {
	s := &Stopwatch{routes: make(map[string]Decision)}
	return context.WithValue(ctx, stopwatchKey{}, s), s
}

// withoutStopwatch returns a context for work that is no stage of the request.
func withoutStopwatch(ctx context.Context) context.Context {
	return context.WithValue(ctx, stopwatchKey{}, (*Stopwatch)(nil))
}

func stopwatchOf(ctx context.Context) *Stopwatch {
	s, _ := ctx.Value(stopwatchKey{}).(*Stopwatch)
	return s
}

// Stop ends the running stage, as failed if failed is set, and returns all stages.
func (s *Stopwatch) Stop(failed bool) []Stage {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.end(failed)
	return slices.Clone(s.stages)
}

// Route returns the route that a timed request for u was given, if one got that far.
func (s *Stopwatch) Route(u *url.URL) (Decision, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	d, ok := s.routes[pac.ScriptURL(u)]
	return d, ok
}

func noteRoute(ctx context.Context, u *url.URL, d Decision) {
	if s := stopwatchOf(ctx); s != nil {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.routes[pac.ScriptURL(u)] = d
	}
}

func (s *Stopwatch) end(failed bool) {
	if !s.started.IsZero() {
		last := &s.stages[len(s.stages)-1]
		last.Elapsed, last.Failed = time.Since(s.started), failed
		s.started = time.Time{}
	}
}

// beginStage ends the running stage and starts another, unless it has that name.
func beginStage(ctx context.Context, name string) {
	s := stopwatchOf(ctx)
	if s == nil {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.started.IsZero() && s.stages[len(s.stages)-1].Name == name {
		return
	}
	s.end(false)
	s.stages, s.started = append(s.stages, Stage{Name: name}), time.Now()
}

func failStage(ctx context.Context) {
	if s := stopwatchOf(ctx); s != nil {
		s.Stop(true)
	}
}
