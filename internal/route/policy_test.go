package route

import (
	"testing"

	"pacfetch/internal/fail"
)

// These tests call the policy as a pure function. Nothing is dialled.

func TestPolicyOnNames(t *testing.T) {
	private := Config{AllowPrivate: []string{"10.1.0.0/16", "*.corp.test", "192.168.1.5:8080", "127.0.0.1"}}
	only := Config{AllowHost: []string{"*.docs.test", "中文.test", "10.0.0.1"}, DenyHost: []string{"old.docs.test"}}
	for _, tt := range []struct {
		cfg     Config
		access  Access
		allowed bool
		hosts   []string
	}{
		{allowed: true, hosts: []string{"wiki.test", "intranet", "192.0.2.1", "172.32.0.1", "100.128.0.1", "[2001:db8::1]"}},
		{hosts: []string{
			"localhost", "LOCALHOST.", "a.localhost", "127.9.9.9", "0.0.0.0", "0", "[::]", "[::1]", "10.0.0.1", "172.16.0.1", "192.168.0.1",
			"100.64.0.1", "169.254.1.1", "0xa9fe0101", "[fe80::1]", "[fd00::1]", "[fec0::1]", "[::ffff:10.0.0.1]", "[::10.0.0.1]",
			"[64:ff9b::a00:1]", "[2002:a00:1::]", "198.18.0.1", "224.0.0.1", "255.255.255.255",
		}},
		{cfg: private, allowed: true, hosts: []string{"10.1.2.3", "0xa.1.2.3", "192.168.1.5:8080", "localhost"}},
		{cfg: private, hosts: []string{"10.2.0.1", "192.168.1.5", "127.0.0.2"}},
		{access: Access{Host: "10.0.0.1"}, allowed: true, hosts: []string{"10.0.0.1", "10.0.0.1:81"}},
		{access: Access{Host: "10.0.0.1"}, hosts: []string{"10.0.0.2", "localhost"}},
		{cfg: only, allowed: true, hosts: []string{"a.docs.test", "a.b.docs.test.", "xn--fiq228c.test"}},
		{cfg: only, hosts: []string{"docs.test", "baddocs.test", "old.docs.test", "OLD.docs.test.", "10.0.0.1"}},
		{cfg: only, access: Access{Private: true, Host: "old.docs.test"}, hosts: []string{"old.docs.test", "wiki.test"}},
		{cfg: only, access: Access{Service: true}, allowed: true, hosts: []string{"old.docs.test", "10.9.9.9"}},
	} {
		c := routerFor(t, "DIRECT", tt.cfg).Client(tt.access)
		for _, host := range tt.hosts {
			err := c.Check(mustParse(t, "http://"+host))
			if tt.allowed != (err == nil) || err != nil && !fail.Is(err, fail.Policy) {
				t.Errorf("Check(%s) with %+v: %v, want allowed = %t", host, tt.access, err, tt.allowed)
			}
		}
	}
}

func TestBadSettingsAreRefused(t *testing.T) {
	for _, cfg := range []Config{
		{AllowPrivate: []string{"http://wiki.test/"}},
		{DenyHost: []string{"10.0.0.0/33"}},
		{AllowHost: []string{"a*.test"}},
		{PACFallback: "__PROXY__"},
		{Proxy: "ftp://proxy.test"},
		{CAFile: "policy_test.go"},
		{Environ: []string{"https_proxy=ftp://proxy.test"}},
	} {
		if _, err := New(cfg); !fail.Is(err, fail.Invalid) {
			t.Errorf("New(%+v) = %v, want an invalid error", cfg, err)
		}
	}
}
