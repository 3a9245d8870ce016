package route

import (
	"context"
	"errors"
	"time"

	"pacfetch/internal/fail"
	"pacfetch/pac"
)

// CheckProxy reports whether a proxy can be reached and answers, asking it for no site.
func (r *Router) CheckProxy(ctx context.Context, hop pac.Hop) error {
	l := link{router: r, hop: hop}
	conn, err := l.dialProxy(ctx)
	if err != nil {
		return Describe(err, hop.Addr, hop.String())
	}
	_ = conn.Close()
	if err := l.alive(ctx); errors.Is(err, errHung) {
		return unreachableError(hop, err)
	}
	return nil
}

const (
	// noSuchHost can never be a site (RFC 6761).
	noSuchHost = "pacfetch-health.invalid"
	// trialLimit leaves time for a login by Kerberos to fail in its own words.
	trialLimit = 2*patience + time.Second
)

// TryProxy asks a proxy for a tunnel to a name that cannot exist, which goes as
// far as a request can without contacting a site: to the proxy, and through its
// login. err is why no request would get further. doubt is an answer that may
// hold for that name alone, such as a refusal. detected is as in Decision.
func (r *Router) TryProxy(ctx context.Context, hop pac.Hop, detected bool) (doubt, err error) {
	if err := r.CheckProxy(ctx, hop); err != nil {
		return nil, err
	}
	limited, cancel := context.WithTimeout(ctx, trialLimit)
	defer cancel()
	conn, err := link{router: r, hop: hop, detected: detected, service: true}.dial(limited, noSuchHost+":443")
	if err == nil {
		_ = conn.Close() // some proxies say yes before they look
		return nil, nil
	}
	failure := Describe(err, noSuchHost, hop.String())
	switch {
	case errors.Is(err, errPortal), errors.Is(err, errNoTunnels):
		return nil, failure
	case failure.Kind == fail.Blocked, errors.Is(err, errDenied), failure.Kind == fail.Timeout:
		return failure, nil
	case failure.Kind == fail.DNS, failure.Kind == fail.Connect, failure.Kind == fail.ProxyRefused,
		errors.Is(err, errNoAnswer):
		return nil, nil // the ways in which proxies say that there is no such site
	}
	return nil, failure
}
