package hostmatch

import (
	"net/netip"
	"net/url"
	"strings"
	"testing"
)

func TestMatch(t *testing.T) {
	for _, tt := range []struct {
		pattern     Pattern
		match, miss string
	}{
		{Pattern{}, "", "a.test 10.0.0.1 :80"},
		{Pattern{Glob: "a.test"}, "a.test A.test.:81", "b.a.test ba.test"},
		{Pattern{Glob: "*.a.test"}, "b.a.test c.b.a.test", "a.test ba.test b.a.test.other.test"},
		{Pattern{Glob: "*", Port: "80"}, "a.test [::1] a.test:80", "a.test:81"},
		{Pattern{Glob: "*", Scheme: "https"}, "", "a.test a.test:443"},
		{Pattern{Glob: "10.*"}, "10.0.0.1 10.a.test", "110.0.0.1"},
		{Pattern{Glob: "10.*", AddrsOnly: true}, "10.0.0.1", "10.a.test"},
		{Pattern{Glob: Local}, "wiki wiki.", "a.test [::1]"},
		{Pattern{Domain: "xn--fsqu00a.test"}, "例子.test a.例子.test", "axn--fsqu00a.test"},
		{Pattern{Domain: "0.1"}, "", "10.0.0.1"},
		{Pattern{Network: netip.MustParsePrefix("10.0.0.0/8")}, "10.1.2.3 [::ffff:10.0.0.1]", "11.0.0.1 10.test"},
		{Pattern{Network: netip.MustParsePrefix("fe80::/10")}, "[fe80::1%eth0]", "[::1]"},
	} {
		for want, hosts := range map[bool]string{true: tt.match, false: tt.miss} {
			for host := range strings.FieldsSeq(hosts) {
				if got := tt.pattern.Match(TargetOf(&url.URL{Scheme: "http", Host: host})); got != want {
					t.Errorf("%+v.Match(http://%s) = %t, want %t", tt.pattern, host, got, want)
				}
			}
		}
	}
}

func TestIsLocalhost(t *testing.T) {
	for host, want := range map[string]bool{
		"localhost": true, "a.localhost.": true, "mylocalhost": false, "localhost.test": false,
	} {
		if got := IsLocalhost(host); got != want {
			t.Errorf("IsLocalhost(%q) = %t, want %t", host, got, want)
		}
	}
}
