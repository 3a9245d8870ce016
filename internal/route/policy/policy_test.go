package policy

import (
	"net/netip"
	"net/url"
	"testing"
)

// The policy is called as a pure function, and nothing is dialled. Package route tests Check, with each kind of Access.
func TestMayBePrivate(t *testing.T) {
	for _, tt := range []struct {
		host, ip string
		want     bool
	}{
		{"news.test", "203.0.113.7", false},
		{"news.test", "127.0.0.1", false},
		{"news.test", "0.0.0.0", false},
		{"news.test", "243.185.187.39", false},
		{"203.0.113.7", "203.0.113.7", false},
		{"news.test", "10.1.2.3", true},
		{"news.test", "100.64.0.1", true},
		{"news.test", "fd00::1", true},
		{"news.test", "", true},
		{"192.168.1.1", "192.168.1.1", true},
		{"wiki", "203.0.113.7", true},
		{"nas.local", "203.0.113.7", true},
	} {
		var ips []netip.Addr
		if tt.ip != "" {
			ips = append(ips, netip.MustParseAddr(tt.ip))
		}
		if got := (Policy{}).MayBePrivate(&url.URL{Scheme: "https", Host: tt.host}, ips); got != tt.want {
			t.Errorf("%s at %q: got %t, want %t", tt.host, tt.ip, got, tt.want)
		}
	}
}

func TestPolicyOnResolvedAddresses(t *testing.T) {
	p, err := New([]string{"10.1.0.0/16"}, nil, []string{"203.0.113.0/24"})
	if err != nil {
		t.Fatal(err)
	}
	for _, tt := range []struct {
		addr             string
		trusted, allowed bool
	}{
		{"192.0.2.1:80", false, true},
		{"198.18.0.7:443", false, true},
		{"10.1.0.1:80", false, true},
		{"10.2.0.1:80", false, false},
		{"[::ffff:127.0.0.1]:80", false, false},
		{"[fe80::1%eth0]:80", false, false},
		{"10.2.0.1:80", true, true},
		{"203.0.113.9:80", true, false},
	} {
		if err := p.CheckAddr("wiki.test", netip.MustParseAddrPort(tt.addr), tt.trusted); tt.allowed != (err == nil) {
			t.Errorf("CheckAddr(%s, trusted %t) = %v, want allowed = %t", tt.addr, tt.trusted, err, tt.allowed)
		}
	}
}
