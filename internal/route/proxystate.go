package route

import (
	"slices"
	"sync"
	"time"

	"pacfetch/pac"
)

const (
	// demotion is how long a dead proxy stays at the end of its list, as in Chromium.
	demotion = 5 * time.Minute
	// maxProxies bounds what is remembered when a script makes up proxy names.
	maxProxies = 4096
)

// A proxyState is what has been learnt about one proxy.
type proxyState struct {
	account *account

	mu        sync.Mutex
	deadUntil time.Time
	heard     time.Time // when it last answered anything
	scheme    string    // the login that last worked
	socks5    bool      // it is written SOCKS, and speaks only version 5
}

func (r *Router) proxy(hop pac.Hop) *proxyState {
	r.mu.Lock()
	defer r.mu.Unlock()
	p := r.proxies[hop]
	if p == nil {
		if len(r.proxies) >= maxProxies {
			clear(r.proxies)
		}
		p = &proxyState{account: r.newAccount(hop)}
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

func (p *proxyState) isDead() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return time.Now().Before(p.deadUntil)
}

func (p *proxyState) demote() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.deadUntil = time.Now().Add(demotion)
}

func (p *proxyState) revive() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.deadUntil = time.Time{}
}

func (p *proxyState) answered() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.heard, p.deadUntil = time.Now(), time.Time{}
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
