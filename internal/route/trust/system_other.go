//go:build !windows

package trust

import (
	"pacfetch/internal/child"
	"pacfetch/internal/textfile"
)

// systemRoots returns the system's trusted certificates as PEM, or nil.
func systemRoots(environ []string) []byte {
	for _, path := range []string{
		child.Getenv(environ, "SSL_CERT_FILE"),
		"/etc/ssl/certs/ca-certificates.crt", // Debian, Arch, Alpine
		"/etc/pki/tls/certs/ca-bundle.crt",   // Fedora
		"/etc/ssl/ca-bundle.pem",             // SUSE
		"/etc/ssl/cert.pem",                  // macOS, BSD
	} {
		if bundle, err := textfile.ReadRaw(path, maxBundleBytes); err == nil {
			return bundle
		}
	}
	return nil
}
