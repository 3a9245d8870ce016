package source

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"slices"
	"strings"
	"testing"
	"time"
)

func TestWatch(t *testing.T) {
	const before = "192.168.1.9/24 2001:db8::1/64"
	for _, tt := range []struct {
		name, after string
		gap         time.Duration
		want        int
	}{
		{"reordered", "2001:db8::1/64 192.168.1.9/24", 0, 0},
		{"container and temporary address", before + " fe80::1/64 2001:db8::2/64", 0, 0},
		{"VPN up", before + " 10.8.0.2/32", 0, 1},
		{"offline", "127.0.0.1/8", 0, 1},
		{"woke up", before, time.Hour, 1},
	} {
		ctx, cancel := context.WithCancel(t.Context())
		ticks, now := make(chan time.Time), time.Now().Add(tt.gap)
		go func() { ticks <- now; ticks <- now; cancel() }()
		current, got := before, 0
		watchNetwork(ctx, ticks, func() (addrs []net.Addr, _ error) {
			for cidr := range strings.FieldsSeq(current) {
				ip, network, _ := net.ParseCIDR(cidr)
				addrs = append(addrs, &net.IPNet{IP: ip, Mask: network.Mask})
			}
			current = tt.after
			return addrs, nil
		}, func() ([]route, error) { return nil, errors.ErrUnsupported }, func() { got++ })
		if got != tt.want {
			t.Errorf("%s: %d changes, want %d", tt.name, got, tt.want)
		}
	}
}

func TestWatchRoutes(t *testing.T) {
	to := func(prefix string, link int) route { return route{to: netip.MustParsePrefix(prefix), link: link} }
	all, lan := to("0.0.0.0/0", 2), to("192.168.1.0/24", 2)
	for _, tt := range []struct {
		name  string
		after []route
		want  int
	}{
		{"reordered", []route{lan, all}, 0},
		{"container and temporary address", []route{all, lan, to("fe80::/64", 7), to("ff00::/8", 7), to("2001:db8::2/128", 2)}, 0},
		{"split tunnel", []route{all, lan, to("10.0.0.0/8", 3)}, 1},
		{"full tunnel", []route{to("0.0.0.0/0", 3), lan}, 1},
	} {
		ctx, cancel := context.WithCancel(t.Context())
		ticks := make(chan time.Time)
		go func() { ticks <- time.Now(); ticks <- time.Now(); cancel() }()
		next, got := []route{all, lan}, 0
		watchNetwork(ctx, ticks, func() ([]net.Addr, error) { return nil, nil }, func() (routes []route, _ error) {
			routes, next = next, tt.after
			return slices.Clone(routes), nil
		}, func() { got++ })
		if got != tt.want {
			t.Errorf("%s: %d changes, want %d", tt.name, got, tt.want)
		}
	}
}

func TestRouteTable(t *testing.T) {
	routes, err := routeTable()
	if err != nil || len(routes) == 0 {
		t.Skipf("no routing table to read: %v", err)
	}
	for _, r := range routes {
		if !r.to.IsValid() {
			t.Errorf("%+v has no destination", r)
		}
	}
}
