package route

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"sync/atomic"

	"pacfetch/internal/fail"
	"pacfetch/pac"
)

// dialTLS returns a verified TLS connection to addr.
func (l link) dialTLS(ctx context.Context, addr string) (net.Conn, error) {
	conn, err := l.dial(ctx, addr)
	if err != nil {
		return nil, err
	}
	beginStage(ctx, "TLS")
	ctx, cancel := context.WithTimeout(ctx, dialLimit)
	defer cancel()
	host, _, _ := net.SplitHostPort(addr)
	config := l.router.roots.config(host, "h2", "http/1.1")
	config.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) {
		noteCertificateRequest(ctx)
		return new(tls.Certificate), nil // many sites that ask do without
	}
	secure := tls.Client(conn, config)
	if err := secure.HandshakeContext(ctx); err != nil {
		_ = conn.Close()
		return nil, handshakeError(addr, l.hop, err)
	}
	beginStage(ctx, "HTTP")
	return secure, nil
}

// A certificateRequest notes that a site asked for a client certificate. In
// TLS 1.3 the handshake then seems to succeed, and the refusal comes in place
// of the response, so the note travels in the request's context.
type certificateRequest struct{ atomic.Bool }

type certificateRequestKey struct{}

func noteCertificateRequest(ctx context.Context) {
	if asked, ok := ctx.Value(certificateRequestKey{}).(*certificateRequest); ok {
		asked.Store(true)
	}
}

func clientCertificateError(where string) *fail.Error {
	return fail.New(fail.TLS, "%s asked for a client certificate, and ended the connection when it got none", where).
		WithFix("pacfetch cannot present one; open the page in a browser that has your certificate, or ask the site's owner for another way in")
}

func handshakeError(addr string, hop pac.Hop, err error) error {
	if cause, fix, ok := certificateProblem(err); ok {
		return fail.New(fail.TLS, "TLS to %s via %v failed: %s", addr, hop, cause).WithFix(fix)
	}
	if record, ok := errors.AsType[tls.RecordHeaderError](err); ok {
		if bytes.HasPrefix(bytes.TrimSpace(record.RecordHeader[:]), []byte("<")) && hop.Kind != pac.Direct {
			return fail.New(fail.TLS, "a web page came in place of TLS from %s via %v, as from a captive portal", addr, hop).WithFix(portalFix)
		}
		return fail.New(fail.TLS, "%s via %v did not answer in TLS", addr, hop).
			WithFix("check the port, or use http:// if the site has no TLS")
	}
	_, lost := errors.AsType[*os.SyscallError](err)
	switch {
	case timedOut(err):
		return err
	case lost, errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return fail.New(fail.Connect, "%w during the TLS handshake with %s via %v: %s", ErrBroken, addr, hop, reason(err)).
			WithFix("a firewall may be blocking this host name; route it through a proxy that can reach it")
	}
	return fail.New(fail.TLS, "TLS to %s via %v failed: %w", addr, hop, protocolFault{err}).
		WithFix("the site may need an old TLS version or cipher; try the curl engine")
}

func certificateProblem(err error) (cause, fix string, ok bool) {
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
	switch {
	case len(chain) > 1 || bytes.Equal(last.RawIssuer, last.RawSubject):
		return cause, inspectionFix, true
	// Public authorities say in a certificate where its issuer's is, and those forged for inspection seldom do.
	case len(last.IssuingCertificateURL) > 0:
		return fmt.Sprintf("it sent its certificate without the intermediate certificate of its issuer, %.200q", last.Issuer),
			"ask the site's owner to serve the full chain; until then, get that intermediate from the issuer and add it with --ca-file", true
	}
	return cause, inspectionFix + "; if not, the site left out an intermediate certificate, and its owner must serve the full chain", true
}
