package route

import (
	"crypto/x509"
	"time"

	"pacfetch/pac"
)

const (
	maxQuirks = 4096
	quirkLife = 10 * time.Minute
)

// quirks are what one site has been found to need, over one hop.
type quirks struct {
	http1         bool // it turns HTTP/2 requests away
	smallHello    bool // a post-quantum hello does not reach it
	asksForCert   bool // it asks for a client certificate, which a resumed session does not show
	intermediates []*x509.Certificate
	detour        *Decision // the route that got past a firewall; may be nil
	expires       time.Time
}

type quirksKey struct {
	hop  pac.Hop
	addr string
}

func (p *pool) quirksOf(hop pac.Hop, addr string) quirks {
	p.mu.Lock()
	defer p.mu.Unlock()
	if q, ok := p.quirks[quirksKey{hop, addr}]; ok && time.Now().Before(q.expires) {
		return q
	}
	return quirks{}
}

// learn has change add to what is known of a site.
func (p *pool) learn(hop pac.Hop, addr string, change func(*quirks)) {
	q := p.quirksOf(hop, addr)
	change(&q)
	q.expires = time.Now().Add(quirkLife)
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.quirks) >= maxQuirks {
		clear(p.quirks)
	}
	p.quirks[quirksKey{hop, addr}] = q
}
