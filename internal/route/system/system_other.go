//go:build !windows

package system

import (
	"context"
	"net"
	"runtime"
)

func (r *Reader) read(ctx context.Context) (Setting, error) {
	if runtime.GOOS == "darwin" {
		out, err := output(ctx, r.Environ, "/usr/sbin/scutil", "--proxy")
		return parseScutil(out), err
	}
	return r.readDesktop(ctx)
}

// detectors look the name wpad up, under the resolver's search domains. Parent
// domains, which strangers may own, are never tried.
func detectors() []detector {
	return []detector{func(ctx context.Context) string {
		if _, err := net.DefaultResolver.LookupNetIP(ctx, "ip", "wpad"); err != nil {
			return ""
		}
		return wpadURL
	}}
}
