package pac

import (
	"context"
	"net"
	"net/netip"
	"slices"
	"sync"
	"time"

	"pacfetch/internal/weburl"
)

const (
	lookupTimeout = 10 * time.Second
	foundTTL      = time.Minute
	notFoundTTL   = 10 * time.Second
	localTTL      = 2 * time.Second
	maxLookups    = 4096
)

// A world is what all copies of a script see outside themselves, with caches.
type world struct {
	Options
	ctx    context.Context // bounds lookups
	cancel context.CancelFunc

	mu           sync.Mutex
	lookups      map[string]*lookup
	local        []netip.Addr
	localExpires time.Time
}

// A lookup is shared by the calls that want one name. It outlives a call that
// tires of waiting, so that a late answer serves the next.
type lookup struct {
	started time.Time
	done    chan struct{}
	addrs   []netip.Addr // set before done is closed
	expires time.Time    // zero while under way; guarded by world.mu
}

func newWorld(opts Options) *world {
	ctx, cancel := context.WithCancel(context.Background())
	return &world{Options: opts, ctx: ctx, cancel: cancel, lookups: map[string]*lookup{}}
}

// lookup returns the cached or running lookup of host, or starts one.
func (w *world) lookup(host string) *lookup {
	w.mu.Lock()
	defer w.mu.Unlock()
	if l := w.lookups[host]; l != nil && (l.expires.IsZero() || time.Now().Before(l.expires)) {
		return l
	}
	if len(w.lookups) >= maxLookups {
		clear(w.lookups)
	}
	l := &lookup{started: time.Now(), done: make(chan struct{})}
	w.lookups[host] = l
	go func() {
		defer close(l.done)
		ctx, cancel := context.WithTimeout(w.ctx, lookupTimeout)
		defer cancel()
		ttl := notFoundTTL
		if addrs, err := w.Resolve(ctx, host); err == nil {
			for _, addr := range addrs {
				l.addrs, ttl = append(l.addrs, addr.Unmap()), foundTTL
			}
		}
		w.mu.Lock()
		defer w.mu.Unlock()
		l.expires = time.Now().Add(ttl)
	}()
	return l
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
	timeout := v.world.Timeout
	left := timeout*3/4 - time.Since(v.started)
	if left <= 0 {
		return nil
	}
	l := v.world.lookup(host)
	if l.wait(min(left, dnsPatience)) {
		return l.addrs
	}
	v.yield()
	if l.wait(min(left, timeout/2-time.Since(l.started))) {
		return l.addrs
	}
	return nil
}

// wait reports whether the lookup ended within d. One that is overdue is not waited for.
func (l *lookup) wait(d time.Duration) bool {
	select {
	case <-l.done:
		return true
	default:
	}
	select {
	case <-l.done:
		return true
	case <-time.After(d):
		return false
	}
}

func (w *world) localAddrs() []netip.Addr {
	w.mu.Lock()
	defer w.mu.Unlock()
	if time.Now().After(w.localExpires) {
		w.local, w.localExpires = w.LocalAddrs(), time.Now().Add(localTTL)
	}
	return w.local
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
