//go:build !windows

package system

import (
	"context"
	"net"
	"os"
	"path/filepath"
	"runtime"

	"github.com/tailscale/hujson"

	"pacfetch/internal/textfile"
)

func (r *Reader) read(ctx context.Context) (Setting, error) {
	if runtime.GOOS == "darwin" {
		out, err := output(ctx, r.Environ, "/usr/sbin/scutil", "--proxy")
		return parseScutil(out), err
	}
	return r.readDesktop(ctx)
}

// policyOf reads b's managed preferences on macOS, the machine's and then the user's, and its JSON files elsewhere.
func (r *Reader) policyOf(ctx context.Context, b browser) (p policy) {
	if runtime.GOOS == "darwin" {
		for _, user := range []string{"", filepath.Base(home(r.Environ))} {
			plist := filepath.Join("/Library/Managed Preferences", user, b.domain+".plist")
			if _, err := os.Stat(plist); err == nil {
				out, _ := output(ctx, r.Environ, "/usr/bin/plutil", "-convert", "json", "-o", "-", plist)
				p.merge([]byte(out))
			}
		}
		return p
	}
	files, _ := filepath.Glob(b.folder + "/policies/managed/*")
	for _, file := range files {
		text, _ := textfile.Read(file, maxSettingSize)
		text, _ = hujson.Standardize(text) // comments and trailing commas are allowed
		p.merge(text)
	}
	return p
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
