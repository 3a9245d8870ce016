package trust

import (
	"context"
	"crypto/x509"
	"os"
	"runtime"
	"slices"
	"sync"
	"time"

	"pacfetch/internal/child"
)

// keychainRoots returns as PEM the roots that the user or the company has added
// to the keychains of macOS. The system's file has only the public ones.
var keychainRoots = sync.OnceValue(func() []byte {
	if runtime.GOOS != "darwin" {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
	defer cancel()
	list := child.Command(ctx, os.Environ(), "/usr/bin/security", "find-certificate", "-a", "-p")
	out, _ := child.Run(list, maxBundleBytes) // a root that is missed fails the program's own check, which says so
	return trustedAuthorities(out.Stdout)
})

// trustedAuthorities returns those of a list of certificates that may sign others, and
// that the system trusts. A keychain also holds those that are merely known, or distrusted.
func trustedAuthorities(list []byte) []byte {
	certs, _ := parseCertificates(list)
	return encodeCertificates(slices.DeleteFunc(certs, func(cert *x509.Certificate) bool {
		_, err := cert.Verify(x509.VerifyOptions{})
		return err != nil || !cert.IsCA
	}))
}
