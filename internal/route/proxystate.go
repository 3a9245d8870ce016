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
	login      atomic.Pointer[loginMethod] // the one that last worked, or noLogin; nil if not known
	onlySOCKS5 atomic.Bool                 // it is written SOCKS, and speaks only version 5
	wantsLogin atomic.Bool                 // it is a SOCKS proxy that has turned away a greeting with no password

	mu          sync.Mutex
	demotion    context.Context // lasts while it is at the end of its list; nil if it never was
	endDemotion context.CancelFunc
	heard       time.Time // when it last answered anything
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
		case hop.Kind != pac.Direct && r.proxy(hop).isDemoted():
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
		if ctx, ok := state.demote(r.currentEpoch()); ok {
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
			state.answered()
		default:
			r.recheck(demotion, hop, state)
		}
	})
}

func (p *proxyState) isDemoted() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.demotion != nil && p.demotion.Err() == nil
}

// demote returns the new demotion, unless one is in force.
func (p *proxyState) demote(epoch context.Context) (context.Context, bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.demotion != nil && p.demotion.Err() == nil {
		return nil, false
	}
	p.demotion, p.endDemotion = context.WithTimeout(epoch, demotion)
	return p.demotion, true
}

// answered notes that the proxy has just answered, which ends its demotion.
func (p *proxyState) answered() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.heard = time.Now()
	if p.endDemotion != nil {
		p.endDemotion()
	}
}

func (p *proxyState) heardSince(t time.Time) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.heard.After(t)
}
