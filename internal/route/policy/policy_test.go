package policy

import (
	"net/netip"
	"testing"
)

// The policy is called as a pure function, and nothing is dialled. Package route tests Check, with each kind of Access.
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
