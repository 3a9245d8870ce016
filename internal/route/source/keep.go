package source

import (
	"bytes"
	"context"
	"sync"
	"time"

	"pacfetch/internal/fail"
	"pacfetch/pac"
)

const (
	// A command holding a stale script waits this long for a newer one.
	staleWait = 3 * time.Second
	// The wait after a failure doubles between these.
	firstRetry = time.Second
	lastRetry  = 2 * time.Minute
	// However small MaxAge is, a server is asked no more often than this.
	minInterval = 250 * time.Millisecond
)

// keep loads the script and keeps it current until ctx ends. No other goroutine replaces it.
func (s *Source) keep(ctx context.Context) {
	ready := sync.OnceFunc(func() { close(s.ready) })
	defer ready()
	if err := ctx.Err(); err != nil {
		s.finishAttempt(ctx, fail.New(fail.PAC, "the PAC at %s was not loaded: %w", s.origin.name, err))
		return
	}
	if s.origin.path != "" {
		stamp := stampFile(s.origin.path)
		s.wg.Go(func() { s.watch(ctx, stamp) })
	}
	wait := s.adoptCache(ctx)
	if s.held() != nil {
		if wait > 0 || s.opts.Background {
			ready()
		} else {
			defer time.AfterFunc(staleWait, ready).Stop()
		}
	}
	retry := firstRetry
	for {
		changed, ok := s.sleep(ctx, wait)
		if !ok {
			return
		}
		if changed {
			retry = firstRetry
			s.restart(ctx)
		} else if wait > 0 {
			// Another process may have refreshed it meanwhile.
			wait = s.adoptCache(ctx)
			if wait > 0 {
				s.finishAttempt(ctx, nil)
				ready()
				continue
			}
		}
		err := s.refresh(ctx)
		s.finishAttempt(ctx, err)
		ready()
		if err == nil {
			wait, retry = max(s.opts.MaxAge, minInterval), firstRetry
		} else {
			wait, retry = retry, min(2*retry, lastRetry)
		}
	}
}

// sleep waits for d or for a reason to refresh sooner. It reports whether the
// reason is a change of network, and whether to go on.
func (s *Source) sleep(ctx context.Context, d time.Duration) (changed, ok bool) {
	if d <= 0 {
		return false, true
	}
	select {
	case <-ctx.Done():
		return false, false
	case <-s.reload:
		return true, true
	case <-s.poke:
	case <-time.After(d):
	}
	return false, true
}

// freshFor returns how long doc may be used without a refresh.
func (s *Source) freshFor(doc document) time.Duration {
	age := time.Since(doc.Fetched.Round(0))
	if age < -time.Minute {
		return 0 // the clock has been set back
	}
	return s.opts.MaxAge - age
}

// adoptCache puts the cached script in force if it is newer than the one held.
// It returns how long that script stays fresh, and 0 if it adopted none.
func (s *Source) adoptCache(ctx context.Context) time.Duration {
	doc, err := readCache(s.cachePath())
	if err != nil {
		s.opts.Log.Debug("no cached PAC", "error", err)
		return 0
	}
	if held := s.held(); held != nil && !doc.Fetched.After(held.doc.Fetched) {
		return 0
	}
	if err := s.install(ctx, doc); err != nil {
		s.opts.Log.Debug("the cached PAC does not load", "error", err)
		return 0
	}
	return s.freshFor(doc)
}

// refresh reads or downloads the script, and puts it in force if it loads.
func (s *Source) refresh(ctx context.Context) error {
	var old document
	if held := s.held(); held != nil {
		old = held.doc
	}
	doc, err := s.origin.get(ctx, s.opts.Client, old)
	if err != nil {
		return err
	}
	if err := s.install(ctx, doc); err != nil {
		return err
	}
	if path := s.cachePath(); path != "" {
		if err := writeCache(path, doc); err != nil {
			s.opts.Log.Warn("cannot cache the PAC", "error", err)
		}
	}
	return nil
}

// install puts doc in force. An unchanged script keeps running, with its state.
func (s *Source) install(ctx context.Context, doc document) error {
	old := s.held()
	if old != nil && bytes.Equal(old.doc.body, doc.body) {
		s.swap(&loaded{old.script, doc})
		return nil
	}
	script, err := pac.Load(ctx, doc.body, s.opts.Script)
	if err != nil {
		return fail.New(fail.PAC, "the PAC at %s does not load: %w", s.origin.name, err).WithFix(s.origin.loadFix())
	}
	s.swap(&loaded{script, doc})
	if old != nil {
		s.opts.Log.Info("the PAC changed", "location", s.origin.name)
		if s.opts.OnChange != nil {
			s.opts.OnChange()
		}
	}
	return nil
}

// restart runs the held script afresh, since its variables and cached lookups describe the old network.
func (s *Source) restart(ctx context.Context) {
	if old := s.held(); old != nil {
		if script, err := pac.Load(ctx, old.doc.body, s.opts.Script); err == nil {
			s.swap(&loaded{script, old.doc})
		}
	}
}

func (s *Source) swap(next *loaded) {
	s.mu.Lock()
	old := s.current
	s.current = next
	s.mu.Unlock()
	if old != nil && old.script != next.script {
		old.script.Close()
	}
}

// finishAttempt records an attempt's outcome and releases those waiting for it.
func (s *Source) finishAttempt(ctx context.Context, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	// Without a script, callers get the error itself.
	if err != nil && s.err == nil && s.current != nil && ctx.Err() == nil {
		s.opts.Log.Warn("keeping the last good PAC", "error", err)
	}
	s.err, s.attempted = err, time.Now()
	close(s.next)
	s.next = make(chan struct{})
}
