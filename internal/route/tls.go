package route

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"net"
	"net/url"
	"strings"
	"time"

	"pacfetch/internal/fail"
	"pacfetch/internal/route/trust"
	"pacfetch/internal/weburl"
	"pacfetch/pac"
)

// helloPatience is how long a site may ignore a post-quantum hello before it is sent a small one.
const helloPatience = 3 * time.Second

// dialTLS returns a verified TLS connection to addr. It connects once more for
// each quirk that a failed handshake reveals.
func (l link) dialTLS(ctx context.Context, addr string) (*tls.Conn, error) {
	host := hostOf(addr)
	q := l.router.pool.quirksOf(l.hop, addr)
	var shrunk, completed bool // this call has made the hello small, or has completed the chain
	for {
		conn, err := l.dial(ctx, addr)
		if err != nil {
			return nil, err
		}
		beginStage(ctx, "TLS")
		secure, heard, err := l.handshake(ctx, conn, addr, q)
		if err == nil {
			if shrunk || completed {
				l.router.pool.learn(l.hop, addr, func(known *quirks) {
					known.smallHello, known.intermediates = q.smallHello, q.intermediates
				})
			}
			if l.userConn != nil {
				l.userConn.siteCert.Store(secure.ConnectionState().PeerCertificates[0])
			}
			beginStage(ctx, "HTTP")
			return secure, nil
		}
		_ = conn.Close()
		if !heard && !q.smallHello && ctx.Err() == nil {
			q.smallHello, shrunk = true, true
			continue
		}
		failed, unverified := errors.AsType[*tls.CertificateVerificationError](err)
		if unverified && !completed && trust.LacksIssuer(err) {
			if q.intermediates, err = l.router.CompleteChain(ctx, l.router.Client(Access{}), host, failed); err == nil {
				completed = true
				continue
			}
		}
		return nil, handshakeError(addr, l.hop, err)
	}
}

// handshake starts TLS on conn with the quirks q. heard reports whether the site answered the hello at all.
func (l link) handshake(
	ctx context.Context, conn net.Conn, addr string, q quirks,
) (secure *tls.Conn, heard bool, err error) {
	host := hostOf(addr)
	config := l.router.TLSConfig(host, "h2", "http/1.1")
	if l.http1 {
		config.NextProtos = []string{"http/1.1"}
	}
	config.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) {
		l.router.pool.learn(l.hop, addr, func(q *quirks) { q.asksForCert = true })
		if l.userConn != nil && l.userConn.cert != nil {
			return l.userConn.cert, nil
		}
		return new(tls.Certificate), nil // many sites that ask do without
	}
	if l.userConn != nil {
		config.ClientSessionCache = nil // whoever resumed the session would be taken for the user
	}
	if q.intermediates != nil {
		// crypto/tls takes no intermediates, so its check is replaced by the same check with them.
		config.InsecureSkipVerify, config.ClientSessionCache = true, nil
		config.VerifyConnection = func(state tls.ConnectionState) error {
			return l.router.Verify(host, state.PeerCertificates, q.intermediates)
		}
	}
	if q.smallHello {
		config.CurvePreferences = []tls.CurveID{tls.X25519, tls.CurveP256, tls.CurveP384, tls.CurveP521}
	} else {
		_ = conn.SetReadDeadline(time.Now().Add(helloPatience))
	}
	limited, cancel := context.WithTimeout(ctx, dialLimit)
	defer cancel()
	watched := &helloConn{Conn: conn}
	secure = tls.Client(watched, config)
	err = secure.HandshakeContext(limited)
	return secure, watched.heard, err
}

// A helloConn lifts its deadline once the other end has said anything.
type helloConn struct {
	net.Conn
	heard bool
}

func (c *helloConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	if n > 0 && !c.heard {
		c.heard = true
		_ = c.SetReadDeadline(time.Time{})
	}
	return n, err
}

func (l link) wasAskedForCert(u *url.URL) bool {
	return l.router.pool.quirksOf(l.hop, weburl.HostPort(u)).asksForCert
}

const clientCertificateFix = "name yours for this host in a [[client-cert]] entry of the config file; " +
	"`pacfetch serve` never presents one"

func clientCertificateError(where string) *fail.Error {
	return fail.New(fail.TLS, "%s asked for a client certificate, and ended the connection when it got none", where).
		WithFix(clientCertificateFix)
}

func handshakeError(addr string, hop pac.Hop, err error) error {
	if cause, fix, ok := trust.Problem(err); ok {
		return fail.New(fail.TLS, "TLS to %s via %v failed: %s", addr, hop, cause).WithFix(fix)
	}
	if record, ok := errors.AsType[tls.RecordHeaderError](err); ok {
		if bytes.HasPrefix(bytes.TrimSpace(record.RecordHeader[:]), []byte("<")) && hop.Kind != pac.Direct {
			return fail.New(fail.TLS, "a web page came in place of TLS from %s via %v, as from a captive portal", addr, hop).
				WithFix(portalFix)
		}
		if string(record.RecordHeader[:]) == "HTTP/" && hop.Kind != pac.Direct && strings.HasSuffix(addr, ":443") {
			return fail.New(fail.TLS, "plain HTTP came in place of TLS from %s via %v, "+
				"as it does from a filter that blocks a site or cannot reach it", addr, hop).
				WithFix("check the address; over http:// the filter's own page may say why")
		}
		return fail.New(fail.TLS, "%s via %v %w", addr, hop, protocolFault{errors.New("did not answer in TLS")}).
			WithFix("check the port, or use http:// if the site has no TLS")
	}
	switch {
	case timedOut(err):
		return err
	case wasReset(err), wasClosed(err):
		return fail.New(fail.Connect, "%w during the TLS handshake with %s via %v: %s",
			protocolFault{errHelloCut}, addr, hop, reason(err)).
			WithFix("a firewall may be blocking this host name; route it through a proxy that can reach it")
	case mentions(err, "protocol version"):
		return fail.New(fail.TLS, "%s via %v has only a TLS version before 1.2, which browsers refuse too", addr, hop).
			WithFix("ask the site's owner to turn on TLS 1.2 or later")
	}
	return fail.New(fail.TLS, "TLS to %s via %v failed: %w", addr, hop, protocolFault{err}).
		WithFix("the site may need a cipher that the built-in engine lacks; try the curl engine")
}
