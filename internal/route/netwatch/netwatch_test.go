package netwatch

import (
	"context"
	"net"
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
		watch(ctx, ticks, func() (addrs []net.Addr, _ error) {
			for cidr := range strings.FieldsSeq(current) {
				ip, network, _ := net.ParseCIDR(cidr)
				addrs = append(addrs, &net.IPNet{IP: ip, Mask: network.Mask})
			}
			current = tt.after
			return addrs, nil
		}, func() { got++ })
		if got != tt.want {
			t.Errorf("%s: %d changes, want %d", tt.name, got, tt.want)
		}
	}
}
