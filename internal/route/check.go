package route

import (
	"cmp"
	"context"
	"errors"
	"net/url"
	"time"

	"pacfetch/internal/fail"
	"pacfetch/pac"
)

// SampleHost stands for any public site.
const SampleHost = "www.example.com"

// CheckProxy reports whether a proxy can be reached and answers. It is asked for no site, unless it is a client that
// agrees to anything: only a TLS handshake with SampleHost shows that its node works. doubt is a denial of that host.
// detected is as in Decision.
func (r *Router) CheckProxy(ctx context.Context, hop pac.Hop, detected bool) (doubt, err error) {
	l := link{router: r, hop: hop, detected: detected}
	conn, err := l.dialProxy(ctx)
	if err == nil {
		_ = conn.Close()
		first, silence := l.probe(ctx)
		if errors.Is(silence, errHung) {
			err = unreachableError(hop, silence)
		} else if first == 0 || l.speaksHTTP() != (first == 'H') {
			err = errOdd
		}
	}
	if err != nil {
		if err = l.blameScheme(ctx, err); err != errOdd { //nolint:errorlint // it is returned as it is
			return nil, Describe(err, hop.Addr, hop.String())
		}
	}
	if !l.hasNode(ctx) {
		return nil, nil
	}
	return l.checkNode(ctx)
}

// errOdd is an answer to a probe that is no fault by itself, as some proxies hang up on what they do not know.
var errOdd = errors.New("it gave an odd answer")

func (l link) checkNode(ctx context.Context) (doubt, err error) {
	if err := l.router.policy.Check(&url.URL{Scheme: "https", Host: SampleHost}, false); err != nil {
		return err, nil
	}
	ctx, cancel := context.WithTimeout(ctx, 2*lastPatience)
	defer cancel()
	conn, err := l.dialTLS(ctx, SampleHost+":443")
	switch {
	case err == nil:
		_ = conn.Close()
		return nil, nil
	case errors.Is(err, errHelloCut), timedOut(err), fail.Is(err, fail.Timeout):
		return nil, nodeError(fail.Connect, l.hop, SampleHost).WithFix("choose another node in its client")
	case fail.Is(err, fail.ProxyRefused), fail.Is(err, fail.Blocked):
		return err, nil
	}
	return nil, Describe(err, SampleHost, l.hop.String())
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
	if doubt, err = r.CheckProxy(ctx, hop, detected); doubt != nil || err != nil {
		return doubt, err
	}
	limited, cancel := context.WithTimeout(ctx, trialLimit)
	defer cancel()
	l := link{router: r, hop: hop, detected: detected, service: true}
	conn, err := l.dial(limited, noSuchHost+":443")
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
	case failure.Kind == fail.ProxyRefused && l.speaksHTTP() && r.isLocal(ctx, hop):
		// One that hands connections on to a client says the same when that client has quit.
		return cmp.Or(l.checkNode(ctx)), nil
	case failure.Kind == fail.DNS, failure.Kind == fail.Connect, failure.Kind == fail.ProxyRefused,
		errors.Is(err, errNoAnswer):
		return nil, nil // the ways in which proxies say that there is no such site
	}
	return nil, failure
}
