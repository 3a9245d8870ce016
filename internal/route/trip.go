package route

import (
	"context"
	"errors"
	"net/url"
	"slices"
	"time"

	"pacfetch/internal/fail"
	"pacfetch/internal/weburl"
	"pacfetch/pac"
)

// A trip is one request or tunnel on its way along a route.
type trip struct {
	*Client
	url        *url.URL
	event      *Event // the latest attempt's, and in the end the outcome
	repeatable bool   // it may be sent again after it may have arrived

	decision Decision
	down     []pac.Hop // the proxies that it has found dead
}

// A sender sends a request or opens a tunnel over one link.
type sender func(context.Context, link) error

// run calls try for each hop of the route until one is reached, and records every attempt.
func (t *trip) run(ctx context.Context, try sender) (err error) {
	start := time.Now()
	t.event.origin = weburl.Origin(t.url)
	record := func(err error) {
		if err != nil {
			t.event.Failure = fail.From(err, fail.Connect)
		}
		t.event.Elapsed, start = time.Since(start), time.Now()
		if isNew := t.add(*t.event); isNew && t.access.Private { // whose programs get no result to say it in
			t.router.cfg.Log.Warn(t.event.Note, "host", t.url.Host)
		}
		t.router.cfg.Log.DebugContext(ctx, "connection",
			"origin", t.event.origin, "hop", t.event.Hop, "status", t.event.Status, "error", err)
	}
	if t.decision, err = t.route(ctx, t.url); err != nil {
		record(err)
		return t.event.Failure
	}
	var failures []*fail.Error
	for hops := t.router.liveFirst(t.decision.Hops); ; {
		l := link{
			router: t.router, hop: hops[0], detected: t.decision.Detected, last: len(hops) == 1,
			service: t.access.Service, trusted: t.access.trusts(t.url) || t.router.policy.AllowsPrivate(t.url),
		}
		t.event.Hop, t.event.Note, t.event.Failure = l.hop.String(), t.decision.Note(), nil
		if err = l.checkName(ctx, t.url); err == nil {
			err = t.watch(ctx, l, try)
		}
		if err == nil {
			t.learn()
			record(nil)
			return nil
		}
		if errors.Is(err, errDown) {
			t.down = append(t.down, l.hop)
		}
		failures = append(failures, Describe(err, t.url.Host, t.event.Hop))
		failStage(ctx)
		hops = t.next(ctx, hops[1:], err)
		if len(hops) == 0 {
			record(summarise(t.url.Host, failures, errors.Is(err, errNextHop)))
			return t.event.Failure
		}
		record(failures[len(failures)-1])
	}
}

// next returns the hops to try after one has failed with err. left are those that its route still has.
func (t *trip) next(ctx context.Context, left []pac.Hop, err error) []pac.Hop {
	blocked, _ := errors.AsType[firewallError](err)
	mayGoOn := errors.Is(err, errNextHop)
	switch {
	case ctx.Err() != nil:
		return nil
	case blocked.detour != nil:
		t.decision = *blocked.detour
	case mayGoOn && t.decision.allDown(func(hop pac.Hop) bool { return slices.Contains(t.down, hop) }):
		d, ok := t.router.WhileAway(ctx, t.decision, t.url)
		if !ok {
			return left // a DIRECT after the proxies
		}
		t.down, t.decision = append(t.down, t.decision.plan.server()), d
	case mayGoOn:
		return left
	default:
		return nil
	}
	return t.router.liveFirst(t.decision.Hops)
}

// learn keeps what the trip has found, now that a hop has worked. Until then the fault may be this machine's.
func (t *trip) learn() {
	if t.event.Failure != nil {
		return
	}
	t.router.demote(t.down)
	if d := t.decision; d.Source == FromRetry && t.router.detourTo(t.url) == nil {
		t.router.pool.learn(pac.Hop{}, weburl.HostPort(t.url), func(q *quirks) { q.detour = &d })
	}
}

// detourTo returns the route that has lately got past a firewall to u's host, or nil.
func (r *Router) detourTo(u *url.URL) *Decision {
	return r.pool.quirksOf(pac.Hop{}, weburl.HostPort(u)).detour
}

// route returns the route for u, if the policy allows u. It is the script's, unless that is known not to work.
func (c *Client) route(ctx context.Context, u *url.URL) (Decision, error) {
	if err := c.Check(u); err != nil {
		return Decision{}, err
	}
	beginStage(ctx, "PAC")
	r := c.router
	d, err := c.Decide(ctx, u)
	if err != nil {
		return d, err
	}
	isDemoted := func(hop pac.Hop) bool { return r.proxy(hop).isDemoted() }
	if detour := r.detourTo(u); detour != nil && d.Hops[0].Kind == pac.Direct && !r.mayBePrivate(ctx, u) {
		d = *detour
	} else if d.allDown(isDemoted) && isDemoted(d.plan.server()) {
		if next, ok := r.WhileAway(ctx, d, u); ok {
			d = next
		}
	}
	noteRoute(ctx, u, d)
	return d, nil
}
