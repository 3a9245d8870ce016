package route

import (
	"context"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"pacfetch/internal/fail"
	"pacfetch/internal/route/pacsource"
	"pacfetch/pac"
)

// A Decision is the route for one URL.
type Decision struct {
	// Hops are in the order given. Callers must not change them.
	Hops   []pac.Hop
	Source Source
	// Raw is the script's own answer, if it gave one.
	Raw string
	// Failure is why the fallback was used.
	Failure error
}

// String returns the hops as a PAC would write them.
func (d Decision) String() string { return strings.Join(d.HopNames(), "; ") }

// HopNames returns each hop as a PAC would write it.
func (d Decision) HopNames() []string {
	names := make([]string, len(d.Hops))
	for i, hop := range d.Hops {
		names[i] = hop.String()
	}
	return names
}

func direct(source Source) Decision {
	return Decision{Hops: []pac.Hop{{Kind: pac.Direct}}, Source: source}
}

// Decide returns the route for a canonical URL, without connecting to it.
func (r *Router) Decide(ctx context.Context, u *url.URL) (Decision, error) {
	switch {
	case neverProxied(u.Hostname()):
		return direct(FromLoopback), nil
	case r.bypass.Match(u), r.origin.bypass.Match(u):
		return direct(FromNoProxy), nil
	case r.origin.fixed != "":
		proxy := r.origin.http
		if u.Scheme == "https" {
			proxy = r.origin.https
		}
		if proxy == nil {
			return direct(r.origin.fixed), nil
		}
		return Decision{Hops: []pac.Hop{hopOf(proxy)}, Source: r.origin.fixed}, nil
	}
	d, err := r.askScript(ctx, u)
	if err == nil || ctx.Err() != nil {
		return d, err
	}
	if r.fallback == nil {
		return d, fail.From(err, fail.PAC)
	}
	r.cfg.Log.Info("using --pac-fallback", "host", u.Host, "reason", err)
	return Decision{Hops: r.fallback, Source: FromFallback, Raw: d.Raw, Failure: err}, nil
}

func (r *Router) askScript(ctx context.Context, u *url.URL) (d Decision, err error) {
	script, err := r.script(ctx)
	if err != nil {
		return d, err
	}
	if script == nil {
		return direct(FromDefault), nil
	}
	d.Source = FromPAC
	if d.Raw, err = script.FindProxy(ctx, u); err != nil {
		if ctx.Err() != nil {
			err = fail.New(fail.PAC, "time ran out before the PAC gave a route for %s", u.Host).
				WithFix("run `pacfetch health` to check the PAC, or raise the timeout")
		}
		return d, withPortalFix(err)
	}
	if d.Hops, err = pac.ParseResult(d.Raw); err != nil {
		return d, fail.New(fail.PAC, "the PAC's answer for %s is unusable: %w", u.Host, err).
			WithFix("correct the script (is it a template that was never filled in?), or set --pac-fallback")
	}
	return d, nil
}

// neverProxied reports whether host means something else at a proxy than it
// does here. Chromium has the same list.
func neverProxied(host string) bool {
	if ip, err := netip.ParseAddr(host); err == nil {
		return ip.IsLoopback() || ip.IsLinkLocalUnicast()
	}
	return isLocalhost(bareHost(host))
}

// Setup describes where routes come from.
type Setup struct {
	// Source is FromPAC, FromProxy, FromEnvironment or FromDefault.
	Source Source
	// PAC is set when Source is FromPAC.
	PAC pacsource.Status
	// Fallback is the route of --pac-fallback, if any.
	Fallback []pac.Hop
	// Proxies are the fixed proxies, or those that the PAC is known to name.
	Proxies []pac.Hop
}

// Setup loads the PAC if there is one, and describes the routing in force.
func (r *Router) Setup(ctx context.Context) Setup {
	s := Setup{Source: r.origin.fixed, Fallback: r.fallback}
	for _, proxy := range []*url.URL{r.origin.http, r.origin.https} {
		if proxy != nil && !slices.Contains(s.Proxies, hopOf(proxy)) {
			s.Proxies = append(s.Proxies, hopOf(proxy))
		}
	}
	script, err := r.script(ctx)
	switch {
	case err != nil:
		s.Source, s.PAC = FromPAC, pacsource.Status{Location: systemPAC, Err: err}
	case script != nil:
		s.Source, s.PAC = FromPAC, script.Status(ctx)
		s.Proxies, s.PAC.Err = script.Proxies(), withPortalFix(s.PAC.Err)
	case s.Source == "":
		s.Source = FromDefault
	}
	return s
}
