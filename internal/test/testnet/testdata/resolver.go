package main

import (
	"context"
	"net"
	"os"
)

// The tests' build of pacfetch gets this file by an overlay, so that its
// lookups go to the test's name server and never leave the machine.
func init() {
	addr := os.Getenv("TESTNET_DNS")
	if addr == "" {
		return
	}
	net.DefaultResolver.PreferGo = true
	net.DefaultResolver.Dial = func(ctx context.Context, _, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "udp", addr)
	}
}
