package trust

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
)

const chainFix = "ask the site's owner to serve the full chain; " +
	"until then, get that intermediate from the issuer and add it with --ca-file"

// Problem says why a certificate was not accepted, and what to do. ok is false if err is about something else.
func Problem(err error) (cause, fix string, ok bool) {
	failed, ok := errors.AsType[*tls.CertificateVerificationError](err)
	if !ok {
		return "", "", false
	}
	if _, ok := errors.AsType[x509.HostnameError](err); ok {
		return failed.Err.Error(), "check the host name; a captive portal or poisoned DNS can also cause this", true
	}
	if invalid, ok := errors.AsType[x509.CertificateInvalidError](err); ok && invalid.Reason == x509.Expired {
		return failed.Err.Error(), "check this machine's clock, or tell the site's owner", true
	}
	// macOS reports an unknown issuer in its own words, so every other problem is treated as one.
	const inspectionFix = "if this network inspects TLS, pass its root certificate with --ca-file"
	chain := failed.UnverifiedCertificates
	last := chain[len(chain)-1]
	cause = fmt.Sprintf("its certificate comes from %.200q, an issuer that is not trusted (%v)", last.Issuer, failed.Err)
	missing := fmt.Sprintf("it sent its certificate without the intermediate certificate of its issuer, %.200q",
		last.Issuer)
	if lost, ok := errors.AsType[issuerError](err); ok {
		return missing + ", and " + lost.cause, chainFix, true
	}
	switch {
	case len(chain) > 1 || bytes.Equal(last.RawIssuer, last.RawSubject):
		return cause, inspectionFix, true
	// Public authorities say in a certificate where its issuer's is, and those forged for inspection seldom do.
	case len(last.IssuingCertificateURL) > 0:
		return missing, chainFix, true
	}
	return cause, inspectionFix +
		"; if not, the site left out an intermediate certificate, and its owner must serve the full chain", true
}
