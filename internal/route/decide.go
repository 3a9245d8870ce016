package route

import (
	"cmp"
	"context"
	"fmt"
	"net/netip"
	"net/url"
	"strings"

	"pacfetch/internal/fail"
	"pacfetch/internal/hostmatch"
	"pacfetch/internal/route/source"
	"pacfetch/internal/route/system"
	"pacfetch/pac"
)

// A Decision is the route for one URL.
type Decision struct {
	// Hops are in the order given. Callers must not change them.
	Hops   []pac.Hop
	Source Source
	// Origin names the system whose setting gave the route or the PAC, if one did.
	Origin string
	// Detected means that the script was found by auto-detection, so anyone on the network may have written it.
	Detected bool
	// Raw is the script's own answer, if it gave one.
	Raw string
	// Failure is why the script's own route is not used.
	Failure error

	plan plan // whose script gave the route, if one did
}

// Note says why d is not the script's route, or is empty if it is.
func (d Decision) Note() string {
	if d.Failure == nil {
		return ""
	}
	by := map[Source]string{
		FromFallback: "--pac-fallback", FromRetry: "--retry-via-proxy", FromDefault: "default, as in a browser",
	}
	return fmt.Sprintf("%s, so the route is %v, by %s",
		fail.From(d.Failure, fail.PAC).Cause, d, cmp.Or(by[d.Source], d.Origin))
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

func direct(from Source) Decision {
	return Decision{Hops: []pac.Hop{{Kind: pac.Direct}}, Source: from}
}

// A plan is what decides routes at one moment, unless the proxies are fixed.
type plan struct {
	setting  system.Setting // zero unless the system's is followed
	script   *source.Source // may be nil
	detected bool           // script was found by auto-detection
	manual   *system.Manual // for when no script loads; may be nil
}

func (r *Router) plan(ctx context.Context) (plan, error) {
	if r.origin.system != nil {
		return r.origin.system.plan(ctx)
	}
	return plan{script: r.origin.script}, nil
}

func (p plan) origin() string {
	if !p.setting.IsSet() {
		return ""
	}
	return p.setting.Name()
}

// Decide returns the route for a canonical URL, without connecting to it.
func (r *Router) Decide(ctx context.Context, u *url.URL) (Decision, error) {
	switch {
	case neverProxied(u.Hostname()):
		return r.decideOwn(ctx, u), nil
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
	p, err := r.plan(ctx)
	var d Decision
	if err == nil {
		d, err = r.followPlan(ctx, p, u)
	}
	if err == nil || ctx.Err() != nil {
		return d, err
	}
	if r.fallback == nil {
		return d, fail.From(err, fail.PAC)
	}
	r.cfg.Log.Info("using --pac-fallback", "host", u.Host, "reason", err)
	return Decision{Hops: r.fallback, Source: FromFallback, Raw: d.Raw, Failure: err}, nil
}

// decideOwn routes a loopback or link-local host, which only <-loopback> in the system's bypass list sends to a proxy.
func (r *Router) decideOwn(ctx context.Context, u *url.URL) Decision {
	if f := r.origin.system; f != nil && !r.bypass.Match(u) {
		if p, _ := f.current(ctx); p.manual != nil && !p.manual.Bypasses(u, true) {
			p, _ = f.plan(ctx)
			if p.manual != nil && p.script == nil {
				return p.byManual(u)
			}
		}
	}
	return direct(FromLoopback)
}

func (r *Router) followPlan(ctx context.Context, p plan, u *url.URL) (Decision, error) {
	switch {
	case p.script == nil && p.manual == nil:
		return direct(FromDefault), nil
	case p.script == nil:
		return p.byManual(u), nil
	}
	d, err := r.askScript(ctx, p.script, u)
	d.Origin, d.Detected, d.plan = p.origin(), p.detected, p
	if err == nil || ctx.Err() != nil || p.script.Loaded() {
		return d, err
	}
	if now, _ := r.plan(ctx); now.script != p.script && (p.detected || !now.detected) {
		return r.Decide(ctx, u) // the setting changed just now
	}
	if r.fallback != nil || r.isBinding(ctx, p) || p.manual == nil && !r.isAway(ctx, p) {
		return d, err
	}
	if p.manual == nil {
		r.demote([]pac.Hop{p.server()}) // so that the next request need not wait for it
	}
	return r.giveWay(ctx, p, u, err)
}

func (p plan) byManual(u *url.URL) Decision {
	d, proxies := direct(FromSystem), p.manual.HTTP
	if u.Scheme == "https" {
		proxies = p.manual.HTTPS
	}
	if p.manual.Bypasses(u, neverProxied(u.Hostname())) {
		d.Source = FromNoProxy
	} else if len(proxies) > 0 {
		d.Hops = hopsOf(proxies...)
	}
	d.Origin = p.origin()
	return d
}

func (r *Router) askScript(ctx context.Context, script *source.Source, u *url.URL) (d Decision, err error) {
	d.Source = FromPAC
	if d.Raw, err = script.FindProxy(ctx, u); err != nil {
		if ctx.Err() != nil {
			err = fail.New(fail.PAC, "time ran out before the PAC gave a route for %s", u.Host).
				WithFix("run `pacfetch health` to check the PAC, or raise the timeout")
		}
		return d, r.advise(ctx, script, err)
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
	return hostmatch.IsLocalhost(host)
}
