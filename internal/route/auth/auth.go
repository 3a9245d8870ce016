// Package auth holds the ways to prove who the user is: the schemes of HTTP,
// Kerberos tickets, the system's own sign-on, the keychain and client
// certificates. It makes tokens; package route decides who gets them.
package auth

import (
	"cmp"
	"context"
	"crypto/md5"
	"crypto/sha256"
	"crypto/sha512"
	"crypto/x509"
	"encoding/binary"
	"net"
	"net/netip"
	"strings"
	"time"
)

// A Password is a user's name and secret.
type Password struct{ User, Secret string }

// A Server is a proxy or site that asks for a login.
type Server struct {
	Host string // without a port
	// Cert is what it showed in TLS, or nil. Tokens are bound to it, so that a
	// server with extended protection knows that nobody passed them on.
	Cert *x509.Certificate
}

// binding returns the tls-server-end-point channel binding of RFC 5929, or nil.
func (s Server) binding() []byte {
	if s.Cert == nil {
		return nil
	}
	hash := sha256.New()
	switch s.Cert.SignatureAlgorithm {
	case x509.SHA384WithRSA, x509.SHA384WithRSAPSS, x509.ECDSAWithSHA384:
		hash = sha512.New384()
	case x509.SHA512WithRSA, x509.SHA512WithRSAPSS, x509.ECDSAWithSHA512:
		hash = sha512.New()
	}
	hash.Write(s.Cert.Raw)
	return hash.Sum([]byte("tls-server-end-point:"))
}

// bindingHash returns the binding as Kerberos and NTLM carry it (RFC 4121, 4.1.1.2): zeros if there is none.
func (s Server) bindingHash() (sum [md5.Size]byte) {
	if data := s.binding(); data != nil {
		noAddresses := make([]byte, 16)
		sum = md5.Sum(append(binary.LittleEndian.AppendUint32(noAddresses, uint32(len(data))), data...))
	}
	return sum
}

// canonicalName returns the name that the server's is an alias of, or else its
// own. Browsers ask for a ticket to that name, so it is the one often registered.
func (s Server) canonicalName(ctx context.Context) string {
	if _, err := netip.ParseAddr(s.Host); err == nil {
		return s.Host
	}
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	name, _ := net.DefaultResolver.LookupCNAME(ctx, s.Host)
	return cmp.Or(strings.TrimSuffix(name, "."), s.Host)
}

// within returns what call does, unless ctx ends first. It is for libraries
// that take no context, and whose own deadlines end the call.
func within[T any](ctx context.Context, call func() (T, error)) (T, error) {
	var result, none T
	done := make(chan error, 1)
	go func() {
		var err error
		result, err = call()
		done <- err
	}()
	select {
	case err := <-done:
		return result, err
	case <-ctx.Done():
		return none, context.Cause(ctx)
	}
}
