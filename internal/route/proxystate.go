package route

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"pacfetch/pac"
)

const (
	// demotion is how long a dead proxy stays at the end of its list, at most, as in Chromium.
	demotion = 5 * time.Minute
	// recheck is how often it is asked meanwhile whether it is back.
	recheck = 2 * time.Second
	// maxProxies bounds what is remembered when a script makes up proxy names.
	maxProxies = 4096
)

// A proxyState is what has been learnt about one proxy.
type proxyState struct {
	mu       sync.Mutex
	demotion context.Context // lasts while it is at the end of its list; nil if it never was
	pardon   context.CancelFunc
	heard    time.Time // when it last answered anything
	scheme   string    // the login that last worked
	socks5   bool      // it is written SOCKS, and speaks only version 5

	wantsLogin atomic.Bool // it is a SOCKS proxy that has turned away a greeting with no password
}

func (r *Router) proxy(hop pac.Hop) *proxyState {
	r.mu.Lock()
	defer r.mu.Unlock()
	p := r.proxies[hop]
	if p == nil {
		if len(r.proxies) >= maxProxies {
			clear(r.proxies)
		}
		p = new(proxyState)
		r.proxies[hop] = p
	}
	return p
}

// liveFirst returns hops without repeats and with the dead proxies at the end.
func (r *Router) liveFirst(hops []pac.Hop) []pac.Hop {
	if len(hops) == 1 {
		return hops
	}
	var live, dead []pac.Hop
	for i, hop := range hops {
		switch {
		case slices.Contains(hops[:i], hop):
		case hop.Kind != pac.Direct && r.proxy(hop).isDead():
			dead = append(dead, hop)
		default:
			live = append(live, hop)
		}
	}
	return append(live, dead...)
}

// demote sends proxies to the end of their lists, each until it answers a probe.
func (r *Router) demote(hops []pac.Hop) {
	for _, hop := range hops {
		state := r.proxy(hop)
		if ctx, ok := state.demote(r.pool.currentEra()); ok {
			r.recheck(ctx, hop, state)
		}
	}
}

// recheck probes a proxy again and again, for as long as its demotion lasts.
func (r *Router) recheck(demotion context.Context, hop pac.Hop, state *proxyState) {
	time.AfterFunc(recheck, func() {
		switch {
		case demotion.Err() != nil:
		case (link{router: r, hop: hop}).alive(demotion) == nil:
			state.revive()
		default:
			r.recheck(demotion, hop, state)
		}
	})
}

func (p *proxyState) isDead() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.demotion != nil && p.demotion.Err() == nil
}

// demote returns the new demotion, unless one is in force.
func (p *proxyState) demote(era context.Context) (context.Context, bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.demotion != nil && p.demotion.Err() == nil {
		return nil, false
	}
	p.demotion, p.pardon = context.WithTimeout(era, demotion)
	return p.demotion, true
}

func (p *proxyState) revive() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.pardon != nil {
		p.pardon()
	}
}

func (p *proxyState) answered() {
	p.revive()
	p.mu.Lock()
	defer p.mu.Unlock()
	p.heard = time.Now()
}

func (p *proxyState) heardSince(t time.Time) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.heard.After(t)
}

func (p *proxyState) knownScheme() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.scheme
}

func (p *proxyState) learnScheme(scheme string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.scheme = scheme
}

func (p *proxyState) onlySOCKS5() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.socks5
}

func (p *proxyState) learnSOCKS5() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.socks5 = true
}
