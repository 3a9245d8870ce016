package route

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"sync"

	"pacfetch/internal/child"
	"pacfetch/internal/fail"
	"pacfetch/internal/textfile"
)

const (
	maxBundleBytes = 8 << 20
	caFix          = "give a PEM or DER file that holds the network's root certificate"
)

// roots are the system's trusted certificates and those of --ca-file.
type roots struct {
	extra    []byte // PEM; empty without --ca-file
	pool     func() *x509.CertPool
	sessions tls.ClientSessionCache
}

func loadRoots(path string) (*roots, error) {
	r := &roots{sessions: tls.NewLRUClientSessionCache(0)}
	// Reading the system's roots is slow, and many runs need none.
	r.pool = sync.OnceValue(func() *x509.CertPool {
		if len(r.extra) == 0 {
			return nil
		}
		pool, err := x509.SystemCertPool()
		if err != nil {
			pool = x509.NewCertPool()
		}
		pool.AppendCertsFromPEM(r.extra)
		return pool
	})
	if path == "" {
		return r, nil
	}
	data, err := textfile.ReadRaw(path, maxBundleBytes)
	if err != nil {
		return nil, fail.New(fail.Invalid, "--ca-file: %w", err).WithFix(caFix)
	}
	certs, err := parseCertificates(data)
	if err != nil {
		return nil, fail.New(fail.Invalid, "--ca-file %s: %w", path, err).WithFix(caFix)
	}
	for _, cert := range certs {
		r.extra = append(r.extra, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: cert.Raw})...)
	}
	return r, nil
}

// parseCertificates reads DER, or PEM however it was saved or pasted.
func parseCertificates(data []byte) ([]*x509.Certificate, error) {
	if certs, err := x509.ParseCertificates(data); err == nil && len(certs) > 0 {
		return certs, nil
	}
	var text []byte
	for _, line := range bytes.FieldsFunc(textfile.Decode(data), func(r rune) bool { return r == '\r' || r == '\n' }) {
		text = append(append(text, bytes.Trim(line, " \t\u00a0\ufeff")...), '\n')
	}
	var certs []*x509.Certificate
	reason := fmt.Errorf("no certificate in its %d bytes", len(data))
	for block, rest := pem.Decode(text); block != nil; block, rest = pem.Decode(rest) {
		if block.Type != "CERTIFICATE" {
			continue
		}
		// Exported system stores hold a few certificates that Go cannot read.
		if cert, err := x509.ParseCertificate(block.Bytes); err != nil {
			reason = err
		} else {
			certs = append(certs, cert)
		}
	}
	if len(certs) == 0 {
		return nil, reason
	}
	return certs, nil
}

func (r *roots) config(host string, protocols ...string) *tls.Config {
	return &tls.Config{ServerName: host, RootCAs: r.pool(), NextProtos: protocols, ClientSessionCache: r.sessions}
}

// ExtraRoots returns the certificates of --ca-file as PEM, or nil.
func (r *Router) ExtraRoots() []byte { return r.roots.extra }

// AllRoots returns the system's roots and those of --ca-file as PEM, for
// programs whose CA setting replaces the system's. It is nil without
// --ca-file. Windows keeps its roots in no file, so there they are left out.
func (r *Router) AllRoots() []byte {
	if len(r.roots.extra) == 0 {
		return nil
	}
	for _, path := range []string{
		child.Getenv(r.cfg.Environ, "SSL_CERT_FILE"),
		"/etc/ssl/certs/ca-certificates.crt", // Debian, Arch, Alpine
		"/etc/pki/tls/certs/ca-bundle.crt",   // Fedora
		"/etc/ssl/ca-bundle.pem",             // SUSE
		"/etc/ssl/cert.pem",                  // macOS, BSD
	} {
		if system, err := textfile.ReadRaw(path, maxBundleBytes); err == nil {
			return append(append(system, '\n'), r.roots.extra...)
		}
	}
	return r.roots.extra
}
