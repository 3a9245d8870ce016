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
	intermediates []*x509.Certificate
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

func (p *pool) learn(hop pac.Hop, addr string, q quirks) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.quirks) >= maxQuirks {
		clear(p.quirks)
	}
	q.expires = time.Now().Add(quirkLife)
	p.quirks[quirksKey{hop, addr}] = q
}
