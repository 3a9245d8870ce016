// Package trust decides which servers' certificates are accepted, as a browser
// does. It holds the roots, fetches the intermediates that a site left out, and
// explains a failed check.
package trust

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"io/fs"
	"log/slog"
	"os"
	"slices"
	"strings"
	"sync"

	"pacfetch/internal/child"
	"pacfetch/internal/fail"
	"pacfetch/internal/memo"
	"pacfetch/internal/textfile"
)

const (
	maxBundleBytes = 8 << 20
	caFix          = "give a PEM, DER or .p7b file that holds the network's root certificate"
)

// rootVariables name the files of roots that Node, Python and curl have been told to trust.
var rootVariables = []string{"NODE_EXTRA_CA_CERTS", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"}

// A RootFile is the file that one of rootVariables names.
type RootFile struct {
	Variable, Path string
	Certificates   int
	// Err is why the file is not used.
	Err error
}

// Roots are the system's trusted certificates, and those of --ca-file and rootVariables.
// They are safe for concurrent use.
type Roots struct {
	// A variable often names a whole bundle. That and the system's roots are
	// slow to read, and many runs need neither.
	added    func() (pem []byte, files []RootFile)
	pool     func() *x509.CertPool
	environ  []string
	sessions tls.ClientSessionCache
	issuers  memo.Cache[string, issuer] // by address
}

// Load reads caFile, which may be empty, and looks for the files that environ's variables name.
// A fault in caFile is an error. A fault in one of the others is only logged.
func Load(caFile string, environ []string, log *slog.Logger) (*Roots, error) {
	var certs []*x509.Certificate
	if caFile != "" {
		data, err := textfile.ReadRaw(caFile, maxBundleBytes)
		if err != nil {
			return nil, fail.New(fail.Invalid, "--ca-file: %w", err).WithFix(caFix)
		}
		if certs, err = parseCertificates(data); err != nil {
			return nil, fail.New(fail.Invalid, "--ca-file %s: %w", caFile, err).WithFix(caFix)
		}
	}
	files := findRootFiles(environ, log)
	r := &Roots{environ: environ, sessions: tls.NewLRUClientSessionCache(0)}
	r.issuers.Limit = maxIssuers
	r.added = sync.OnceValues(func() ([]byte, []RootFile) {
		for i := range files {
			certs = append(certs, files[i].read(log)...)
		}
		return encodeCertificates(certs), files
	})
	r.pool = sync.OnceValue(func() *x509.CertPool {
		extra, _ := r.added()
		if len(extra) == 0 {
			return nil
		}
		pool, err := x509.SystemCertPool()
		if err != nil {
			pool = x509.NewCertPool()
		}
		pool.AppendCertsFromPEM(extra)
		return pool
	})
	return r, nil
}

func findRootFiles(environ []string, log *slog.Logger) (files []RootFile) {
	for _, name := range rootVariables {
		f := RootFile{Variable: name, Path: strings.Trim(child.Getenv(environ, name), ` "'`)}
		if f.Path == "" {
			continue
		}
		if info, err := os.Stat(f.Path); err != nil {
			f.ignore(log, errors.Unwrap(err))
		} else if !info.Mode().IsRegular() { // opening a pipe could block for ever
			f.ignore(log, errors.New("it is not a regular file"))
		}
		files = append(files, f)
	}
	return files
}

func (f *RootFile) read(log *slog.Logger) (certs []*x509.Certificate) {
	if f.Err != nil {
		return nil
	}
	data, err := textfile.ReadRaw(f.Path, maxBundleBytes)
	if err == nil {
		certs, err = parseCertificates(data)
	}
	if certs == nil {
		f.ignore(log, err)
	} else if err != nil {
		log.Warn("ignoring a part of "+f.Variable, "file", f.Path, "error", err)
	}
	f.Certificates = len(certs)
	return certs
}

// ignore does not fail, since the variable was set for another program, perhaps long ago.
func (f *RootFile) ignore(log *slog.Logger, err error) {
	f.Err = err
	log.Warn("ignoring "+f.Variable, "file", f.Path, "error", err)
}

// cipherSuites are Go's own, and after them the four with RSA key exchange that Chromium still offers.
var cipherSuites = func() (ids []uint16) {
	for _, suite := range tls.CipherSuites() {
		ids = append(ids, suite.ID)
	}
	return append(ids, tls.TLS_RSA_WITH_AES_128_GCM_SHA256, tls.TLS_RSA_WITH_AES_256_GCM_SHA384,
		tls.TLS_RSA_WITH_AES_128_CBC_SHA, tls.TLS_RSA_WITH_AES_256_CBC_SHA)
}()

// TLSConfig returns a new configuration that accepts of host what a browser accepts.
func (r *Roots) TLSConfig(host string, protocols ...string) *tls.Config {
	return &tls.Config{
		ServerName: host, RootCAs: r.pool(), NextProtos: protocols, ClientSessionCache: r.sessions,
		CipherSuites: cipherSuites, Renegotiation: tls.RenegotiateFreelyAsClient,
	}
}

// RootFiles returns what became of each of rootVariables that is set.
func (r *Roots) RootFiles() []RootFile {
	_, files := r.added()
	return files
}

// ExtraRoots returns the certificates of --ca-file and rootVariables as PEM, or nil.
func (r *Roots) ExtraRoots() []byte {
	extra, _ := r.added()
	return extra
}

// SystemRoots returns the system's roots as PEM, or nil.
func (r *Roots) SystemRoots() []byte { return slices.Concat(keychainRoots(), systemRoots(r.environ)) }

// AllRoots returns the system's roots and the extra ones as PEM, for programs
// whose CA setting replaces the system's. It is nil if they need no such setting.
func (r *Roots) AllRoots() []byte {
	extra, files := r.added()
	// curl would inherit the variable, and refuse every https URL.
	stale := slices.ContainsFunc(files, func(f RootFile) bool {
		return f.Variable == "CURL_CA_BUNDLE" && errors.Is(f.Err, fs.ErrNotExist)
	})
	if extra == nil && !stale {
		return nil
	}
	return slices.Concat(extra, r.SystemRoots())
}
