package route

import (
	"context"
	"net/url"

	"pacfetch/internal/fail"
	"pacfetch/pac"
)

// A script belongs to a network. Away from it, as a company's laptop is at home, neither the script's
// server nor its proxies can be reached, and another route takes the place of the script's.

// server returns the script's server as a hop, so that it is demoted and probed as a dead proxy is.
func (p plan) server() pac.Hop { return pac.Hop{Kind: pac.HTTP, Addr: p.script.Server()} }

// isBinding reports whether only --pac-fallback may replace p's script: the user named it,
// a policy makes it mandatory, or a program on this machine serves it.
func (r *Router) isBinding(ctx context.Context, p plan) bool {
	return r.origin.system == nil || p.setting.Mandatory || p.server().Addr != "" && r.isLocal(ctx, p.server())
}

// isAway reports whether p's script has a server that cannot be reached, and may give way for that.
func (r *Router) isAway(ctx context.Context, p plan) bool {
	if p.script == nil || p.server().Addr == "" || r.fallback == nil && r.isBinding(ctx, p) {
		return false
	}
	if r.proxy(p.server()).isDemoted() {
		return true
	}
	conn, err := link{router: r, hop: p.server()}.dialProxy(withoutStopwatch(ctx))
	if err == nil {
		_ = conn.Close()
	}
	return err != nil && ctx.Err() == nil
}

// giveWay returns the route that stands in for that of p's script, which is not used because of why.
func (r *Router) giveWay(ctx context.Context, p plan, u *url.URL, why error) (d Decision, err error) {
	switch {
	case r.fallback != nil:
		d = Decision{Hops: r.fallback, Source: FromFallback}
	case p.detected:
		p, _ = r.origin.system.current(ctx)
		d, err = r.followPlan(ctx, p, u)
	default:
		d, err = r.followPlan(ctx, plan{setting: p.setting, manual: p.manual}, u)
	}
	d.Failure = why
	return d, err
}

// WhileAway returns the route that stands in for d if its script is away. The caller has found all of d's proxies down.
func (r *Router) WhileAway(ctx context.Context, d Decision, u *url.URL) (Decision, bool) {
	if d.Failure != nil || !r.isAway(ctx, d.plan) {
		return d, false
	}
	why := fail.New(fail.PAC, "neither the PAC's server %s nor its route %v can be reached", d.plan.server().Addr, d)
	next, err := r.giveWay(ctx, d.plan, u, why)
	return next, err == nil
}

// allDown reports whether d is a script's own route through proxies, and each of them is down.
func (d Decision) allDown(isDown func(pac.Hop) bool) (down bool) {
	for _, hop := range d.Hops {
		if hop.Kind != pac.Direct {
			if !isDown(hop) {
				return false
			}
			down = true
		}
	}
	return down && d.plan.script != nil
}
