package source

import (
	"testing"

	"pacfetch/internal/test/testnet"
)

func TestNameServerIsReplacedAtOnce(t *testing.T) {
	dir := t.TempDir()
	n := &NameServers{File: testnet.WriteFile(t, dir, "resolv.conf", "nameserver 192.0.2.1\nnameserver 192.0.2.2\n")}
	want := func(asked, given string) {
		t.Helper()
		if got := n.successor(asked); got != given {
			t.Errorf("for %s got %s, want %s", asked, got, given)
		}
	}
	want("192.0.2.2", "192.0.2.2")
	testnet.WriteFile(t, dir, "resolv.conf", "# nameserver 192.0.2.8\nnameserver\t192.0.2.9\n")
	want("192.0.2.1", "192.0.2.9")
	want("192.0.2.2", "192.0.2.9")
	want("192.0.2.9", "192.0.2.9")
	n.changed = n.changed.Add(-resolverLag)
	want("192.0.2.1", "192.0.2.1")
}
