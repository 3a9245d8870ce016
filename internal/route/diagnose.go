package route

import (
	"context"
	"errors"
	"net/http/httptrace"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"pacfetch/internal/fail"
	"pacfetch/internal/route/policy"
	"pacfetch/internal/route/trust"
	"pacfetch/pac"
)

const (
	// stall is how long a site may go unreached before the cause is looked for.
	stall = 2 * patience
	// diagnosisLimit bounds each search for a cause, which goes on when the call's own time has run out.
	diagnosisLimit = time.Second
)

// watch makes one attempt, and names the cause if it fails. One that stalls goes on, but its likely cause is put in
// the trace, for a browser that does not wait for it. It is cut short only if there is a detour to take.
func (t *trip) watch(ctx context.Context, l link, try sender) (err error) {
	ctx, cut := context.WithCancelCause(ctx)
	defer func() {
		if err != nil || t.event.Tunnel { // a response's body lives on with its context
			cut(nil)
		}
	}()
	// The site is reached once it has a connection, and has answered the hello on it if there is one.
	var reached bool
	var mu sync.Mutex // also keeps a stall from being recorded after the outcome
	d, event, pending := t.decision, *t.event, t.event.Tunnel || !l.forwards(t.url)
	stalled := time.AfterFunc(stall, func() {
		mu.Lock()
		defer mu.Unlock()
		if !pending || reached {
			return
		}
		cause := t.diagnose(ctx, l, d, context.DeadlineExceeded, false)
		// A connection that comes just now may still carry the request, so only one that may be repeated is cut.
		if blocked, ok := errors.AsType[firewallError](cause); ok && (t.repeatable || event.Tunnel) {
			cut(blocked)
		} else if fail.IsExplained(cause) {
			event.Failure, event.Elapsed = fail.From(cause, fail.Timeout), stall
			t.add(event)
		}
	})
	defer stalled.Stop()
	err = try(httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) {
		mu.Lock()
		defer mu.Unlock()
		reached = true
	}}), l)
	mu.Lock()
	defer mu.Unlock()
	pending = false
	if err == nil {
		return nil
	}
	if blocked, ok := errors.AsType[firewallError](context.Cause(ctx)); ok {
		return blocked
	}
	if event.Failure != nil && errors.Is(err, context.Canceled) && !reached {
		return event.Failure // which is why the engine gave up
	}
	return t.diagnose(ctx, l, d, err, reached)
}

// diagnose returns err, or an error that names what is likely behind it. d is the route that l is a hop of.
func (t *trip) diagnose(ctx context.Context, l link, d Decision, err error, reached bool) error {
	if errors.Is(err, context.Canceled) {
		return err
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(withoutStopwatch(ctx)), diagnosisLimit)
	defer cancel()
	failure := Describe(err, t.url.Host, l.hop.String())
	isPlain := t.url.Scheme == "http" && !fail.IsExplained(err)
	unanswered := errors.Is(err, errHelloCut) || failure.Kind == fail.Timeout && !reached && !l.forwards(t.url)
	switch {
	case l.hop.Kind == pac.Direct:
		unconnected := isUnconnected(err) || errors.Is(err, policy.ErrResolves)
		if unanswered || unconnected || isPlain && wasReset(err) {
			return t.blameFirewall(ctx, d, err, failure, !reached || t.repeatable)
		}
	case failure.Kind == fail.ProxyUnreachable:
		return l.blameScheme(ctx, err)
	case (unanswered || isPlain && (wasReset(err) || wasClosed(err) || timedOut(err))) && l.hasNode(ctx):
		return nodeError(failure.Kind, l.hop, t.url.Host)
	}
	return err
}

// A firewallError is a failure of a direct connection that is to be tried again through a proxy.
type firewallError struct {
	error
	detour *Decision // the route to try instead
}

func (e firewallError) Unwrap() error { return e.error }

// blameFirewall explains err if the host is public, and d's script sends it direct as it does all that it does not
// list. A script that singles a host out for DIRECT has not missed it. failure is err as it would be shown.
func (t *trip) blameFirewall(ctx context.Context, d Decision, err error, failure *fail.Error, mayRepeat bool) error {
	r, script := t.router, d.plan.script
	if script == nil || d.Failure != nil || !isOnlyDirect(d) || t.access.Service || t.Identifies(t.url) ||
		r.mayBePrivate(ctx, t.url) {
		return err
	}
	unlisted, _ := r.askScript(ctx, script, &url.URL{Scheme: "https", Host: noSuchHost, Path: "/"})
	proxies := script.Proxies()
	if !isOnlyDirect(unlisted) || proxies == nil {
		return err
	}
	failure = fail.New(failure.Kind, "%w; a firewall is the likely cause", failure.WithFix(""))
	detour := Decision{Hops: proxies, Source: FromRetry, Origin: d.Origin, Detected: d.Detected, Failure: failure}
	if r.cfg.RetryViaProxy && mayRepeat {
		return firewallError{failure, &detour}
	}
	return failure.WithFix("the PAC does not list this host, so add it there, or have the user set " +
		"--retry-via-proxy, which tries such hosts through the PAC's own " + proxies[0].String())
}

func (r *Router) mayBePrivate(ctx context.Context, u *url.URL) bool {
	return r.policy.MayBePrivate(u, r.lookUp(ctx, u.Hostname()))
}

func isOnlyDirect(d Decision) bool { return slices.Equal(d.Hops, []pac.Hop{{Kind: pac.Direct}}) }

// hasNode reports whether l's proxy is a client on this machine, such as Clash, that hands connections on to a
// node. Those agree to any tunnel before they try it, even to a host that cannot exist, so their yes means nothing.
func (l link) hasNode(ctx context.Context) bool {
	if !l.router.isLocal(ctx, l.hop) {
		return false
	}
	ctx, cancel := context.WithTimeout(withoutStopwatch(ctx), diagnosisLimit)
	defer cancel()
	conn, err := l.dial(ctx, noSuchHost+":443")
	if err == nil {
		_ = conn.Close()
	}
	return err == nil
}

func nodeError(kind fail.Kind, hop pac.Hop, host string) *fail.Error {
	return fail.New(kind, "the proxy on this machine, %v, accepts connections, but its node does not carry them to %s",
		hop, host).WithFix("choose another node in its client; if other sites load, check the address")
}

// blameScheme explains err, a failure to talk to l's proxy, if its port speaks another protocol than l names.
func (l link) blameScheme(ctx context.Context, err error) error {
	if _, _, speaksTLS := trust.Problem(err); speaksTLS || isUnconnected(err) {
		return err
	}
	speaks := func(kind pac.Kind, first byte) bool {
		ctx, cancel := context.WithTimeout(ctx, diagnosisLimit/2)
		defer cancel()
		got, _ := link{router: l.router, hop: pac.Hop{Kind: kind, Addr: l.hop.Addr}}.probe(ctx)
		return got == first
	}
	http, socks := speaks(pac.HTTP, 'H'), speaks(pac.SOCKS5, 5)
	isSOCKS := strings.HasPrefix(l.hop.String(), "SOCKS")
	if !http && !socks || http && l.hop.Kind == pac.HTTP || socks && isSOCKS && l.hop.Kind != pac.SOCKS4 {
		return err
	}
	scheme, keyword := "socks5", "SOCKS5"
	if http {
		scheme, keyword = "http", "PROXY"
	}
	failure := fail.New(fail.ProxyUnreachable, "cannot reach %v: that port speaks %s", l.hop, strings.ToUpper(scheme)).
		WithFix("write it as " + scheme + "://" + l.hop.Addr + ", or in a PAC as " + keyword + " " + l.hop.Addr)
	return errors.Join(errDown, nextHop(failure))
}
