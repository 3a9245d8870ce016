package route

import (
	"context"
	"net"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"time"

	"pacfetch/internal/fail"
	"pacfetch/internal/route/policy"
	"pacfetch/internal/weburl"
	"pacfetch/pac"
)

const (
	lookupLife = 30 * time.Second
	maxLookups = 4096
)

// checkName applies the policy to what a plain HTTP host resolves to here, if
// the hop is a proxy on this machine. Such a proxy dials this machine's own
// services for a name that resolves to them, and has no policy of its own.
//
// An https name is never looked up: a censor sees and poisons those lookups, and a local
// service has no certificate for an outsider's name. A name that does not resolve here is the proxy's to judge.
func (l link) checkName(ctx context.Context, u *url.URL) error {
	unbounded := l.service || l.trusted && !l.router.policy.DeniesSome()
	if u.Scheme != "http" || l.hop.Kind == pac.Direct || unbounded || !l.router.isLocal(ctx, l.hop) {
		return ctx.Err()
	}
	_, port, _ := net.SplitHostPort(weburl.HostPort(u))
	number, _ := strconv.ParseUint(port, 10, 16)
	for _, ip := range l.router.lookUp(ctx, u.Hostname()) {
		if err := l.checkAddr(u.Hostname(), netip.AddrPortFrom(ip, uint16(number))); err != nil {
			refusal := fail.From(err, fail.Policy)
			return refusal.WithFix("if this network's DNS gives false answers, ask for it by https; if not, " + refusal.Fix)
		}
	}
	return ctx.Err()
}

// isLocal reports whether a proxy is on this machine.
func (r *Router) isLocal(ctx context.Context, hop pac.Hop) bool {
	// No host has the empty name, under which this machine's own addresses are kept.
	own, _ := r.lookups.Get(ctx, "", func() (own []netip.Addr, life time.Duration, err error) {
		addrs, _ := net.InterfaceAddrs() // without them, only loopback is known
		for _, addr := range addrs {
			if prefix, err := netip.ParsePrefix(addr.String()); err == nil {
				own = append(own, prefix.Addr())
			}
		}
		return own, lookupLife, nil
	})
	return slices.ContainsFunc(r.lookUp(ctx, hostOf(dialAddr(hop.Addr))), func(ip netip.Addr) bool {
		return policy.IsLoopback(ip) || slices.Contains(own, ip.Unmap().WithZone(""))
	})
}

// lookUp returns host's addresses, or none if the resolver does not give them in good time.
func (r *Router) lookUp(ctx context.Context, host string) []netip.Addr {
	ips, _ := r.lookups.Get(ctx, host, func() ([]netip.Addr, time.Duration, error) {
		limited, cancel := context.WithTimeout(ctx, patience)
		defer cancel()
		ips, _ := net.DefaultResolver.LookupNetIP(limited, "ip", host)
		return ips, lookupLife, ctx.Err()
	})
	return ips
}
