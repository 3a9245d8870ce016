// Package pace keeps requests to each host polite: few at once, spaced out if
// asked, and none while the host has said to wait.
package pace

import (
	"context"
	"sync"
	"time"

	"pacfetch/internal/fail"
)

const (
	// maxPause bounds a Retry-After, so that one answer cannot shut a host out for good.
	maxPause = time.Hour
	// sweepAt is how many hosts are remembered before the idle ones are dropped.
	sweepAt = 1024
)

// A Pacer admits requests. It is safe for concurrent use.
type Pacer struct {
	perHost  int
	interval time.Duration

	mu    sync.Mutex
	hosts map[string]*host
	sweep int // the size of hosts at which to sweep next
}

type host struct {
	slots chan struct{}
	turn  chan struct{} // held by the one request that is waiting for its start time

	// Guarded by Pacer.mu.
	users   int
	started time.Time // of the latest request
	gap     time.Duration
	paused  time.Time // until then
}

// New returns a Pacer that allows each host perHost requests at once and, if
// rate is positive, that many a second.
func New(perHost int, rate float64) *Pacer {
	p := &Pacer{perHost: max(perHost, 1), hosts: make(map[string]*host), sweep: sweepAt}
	if rate > 0 {
		p.interval = time.Duration(float64(time.Second) / rate)
	}
	return p
}

// Admit waits until a request to name may start, at least gap after the one
// before. Call done when it has ended. A wait that would outlast ctx fails at once.
func (p *Pacer) Admit(ctx context.Context, name string, gap time.Duration) (done func(), err error) {
	h := p.enter(name)
	leave := func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		h.users--
	}
	select {
	case h.slots <- struct{}{}:
	case <-ctx.Done():
		leave()
		return nil, fail.New(fail.Timeout, "timed out behind %d other requests to %s", p.perHost, name).
			WithFix("make fewer at once, or raise --per-host")
	}
	done = sync.OnceFunc(func() {
		<-h.slots
		leave()
	})
	if err := p.awaitStart(ctx, name, h, max(gap, p.interval)); err != nil {
		done()
		return nil, err
	}
	return done, nil
}

func (p *Pacer) awaitStart(ctx context.Context, name string, h *host, gap time.Duration) error {
	tooSlow := func() error {
		return fail.New(fail.Timeout, "%s takes one request every %v, and this one's turn comes too late", name, gap).
			WithFix("make fewer at once, or raise the timeout")
	}
	select {
	case h.turn <- struct{}{}:
		defer func() { <-h.turn }()
	case <-ctx.Done():
		return tooSlow()
	}
	for {
		start, paused := p.claim(h, gap)
		if start.IsZero() {
			return nil
		}
		if deadline, ok := ctx.Deadline(); ok && start.After(deadline) {
			if paused {
				return fail.New(fail.HTTP, "%s has asked for no requests for another %v (Retry-After)",
					name, time.Until(start).Round(time.Second)).
					WithFix("try again after that")
			}
			return tooSlow()
		}
		select {
		case <-time.After(time.Until(start)):
		case <-ctx.Done():
			return tooSlow()
		}
	}
}

// claim starts a request now and returns the zero time, or returns when one may start.
func (p *Pacer) claim(h *host, gap time.Duration) (start time.Time, paused bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	now := time.Now()
	if h.paused.After(now) {
		return h.paused, true
	}
	start = h.started.Add(gap)
	if start.After(now) {
		return start, false
	}
	h.started, h.gap = now, gap
	return time.Time{}, false
}

func (p *Pacer) enter(name string) *host {
	p.mu.Lock()
	defer p.mu.Unlock()
	h := p.lookUp(name)
	h.users++
	return h
}

func (p *Pacer) lookUp(name string) *host {
	if h := p.hosts[name]; h != nil {
		return h
	}
	if len(p.hosts) >= p.sweep {
		now := time.Now()
		for name, h := range p.hosts {
			if h.users == 0 && now.After(h.paused) && now.After(h.started.Add(h.gap)) {
				delete(p.hosts, name)
			}
		}
		p.sweep = max(sweepAt, 2*len(p.hosts))
	}
	h := &host{slots: make(chan struct{}, p.perHost), turn: make(chan struct{}, 1)}
	p.hosts[name] = h
	return h
}

// Pace returns the least time between requests to name, as far as it is known,
// and until when name has asked for none.
func (p *Pacer) Pace(name string) (gap time.Duration, paused time.Time) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if h := p.hosts[name]; h != nil {
		return max(h.gap, p.interval), h.paused
	}
	return p.interval, time.Time{}
}

// Pause holds back requests to name for d.
func (p *Pacer) Pause(name string, d time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if h, until := p.lookUp(name), time.Now().Add(min(d, maxPause)); until.After(h.paused) {
		h.paused = until
	}
}
