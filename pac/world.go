package pac

import (
	"context"
	"net"
	"net/netip"
	"slices"
	"time"

	"pacfetch/internal/memo"
	"pacfetch/internal/weburl"
)

const (
	lookupTimeout = 10 * time.Second
	// Scripts tell networks apart by what resolves, so an answer is kept only briefly. A slow one is kept
	// longer, which bounds the share of time that calls spend waiting for a resolver in trouble.
	minTTL     = time.Second
	maxTTL     = 10 * time.Second
	maxLookups = 4096
)

// A world is what all copies of a script see outside themselves, with caches.
type world struct {
	Options
	ctx    context.Context // bounds lookups
	cancel context.CancelFunc

	lookups memo.Cache[string, []netip.Addr]
	local   memo.Cache[struct{}, []netip.Addr]
}

func newWorld(opts Options) *world {
	w := &world{Options: opts}
	w.ctx, w.cancel = context.WithCancel(context.Background())
	w.lookups.Limit = maxLookups
	return w
}

// lookUp asks the resolver for host's addresses, and says how long they may be cached.
func (w *world) lookUp(host string) (found []netip.Addr, ttl time.Duration) {
	ctx, cancel := context.WithTimeout(w.ctx, lookupTimeout)
	defer cancel()
	start := time.Now()
	addrs, _ := w.Resolve(ctx, host)
	for _, addr := range addrs {
		found = append(found, addr.Unmap())
	}
	return found, min(max(10*time.Since(start), minTTL), maxTTL)
}

// resolve returns host's addresses, or none if they take too long. A name gets
// half of the call's time and all names three quarters, which leaves the script
// time to answer when DNS is down.
func (v *vm) resolve(host string) []netip.Addr {
	host = weburl.Fold(host)
	if ip, err := netip.ParseAddr(host); err == nil {
		return []netip.Addr{ip}
	}
	if !isHostName(host) {
		return nil
	}
	w := v.world
	left := w.Timeout*3/4 - time.Since(v.started)
	if left <= 0 {
		return nil
	}
	lookup := w.lookups.Start(host, func() ([]netip.Addr, time.Duration) { return w.lookUp(host) })
	addrs, ok := lookup.Wait(w.ctx, min(left, dnsPatience))
	if !ok {
		v.yield()
		addrs, _ = lookup.Wait(w.ctx, min(left, w.Timeout/2-time.Since(lookup.Started)))
	}
	return addrs
}

func (w *world) localAddrs() []netip.Addr {
	addrs, _ := w.local.Get(w.ctx, struct{}{}, func() ([]netip.Addr, time.Duration, error) {
		return w.LocalAddrs(), minTTL, nil
	})
	return addrs
}

// localAddrs returns the source addresses of the default routes or, as Chromium
// does on a network without one, of the routes to private ranges. Its last resort
// is the interfaces' addresses.
func localAddrs() []netip.Addr {
	if addrs := sourceAddrs("198.51.100.1", "2001:db8::1"); len(addrs) > 0 {
		return addrs
	}
	if addrs := sourceAddrs("10.0.0.1", "172.16.0.1", "192.168.0.1", "fc00::1"); len(addrs) > 0 {
		return addrs
	}
	var addrs []netip.Addr
	all, _ := net.InterfaceAddrs()
	for _, a := range all {
		if p, err := netip.ParsePrefix(a.String()); err == nil && p.Addr().IsGlobalUnicast() {
			addrs = append(addrs, p.Addr())
		}
	}
	return addrs
}

// sourceAddrs asks the routing table which addresses would be used to reach the
// targets. Connecting a UDP socket sends nothing.
func sourceAddrs(targets ...string) []netip.Addr {
	var addrs []netip.Addr
	for _, target := range targets {
		conn, err := net.DialUDP("udp", nil, &net.UDPAddr{IP: net.ParseIP(target), Port: 9})
		if err != nil {
			continue
		}
		local, err := netip.ParseAddrPort(conn.LocalAddr().String())
		_ = conn.Close()
		if ip := local.Addr(); err == nil && ip.IsGlobalUnicast() && !slices.Contains(addrs, ip) {
			addrs = append(addrs, ip)
		}
	}
	return addrs
}
