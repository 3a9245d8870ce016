package route

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"slices"
	"strings"

	"pacfetch/internal/fail"
	"pacfetch/internal/route/mend"
	"pacfetch/internal/route/trust"
	"pacfetch/internal/text"
	"pacfetch/pac"
)

// ErrBroken marks a connection that was made and then lost. Sending an
// idempotent request again may work, as when a proxy has just died.
var ErrBroken = errors.New("the connection broke off")

// errHelloCut is an ErrBroken in the TLS handshake.
var errHelloCut = fmt.Errorf("%w", ErrBroken)

// ErrProtocol marks a fault in how the site speaks HTTP or TLS, which another
// engine might get past. It never marks a refusal by the policy or a proxy, a
// certificate that fails verification, or what browsers refuse for safety.
var ErrProtocol = errors.New("the site breaks the protocol")

// A protocolFault marks an error as an ErrProtocol, and leaves its text as it is.
type protocolFault struct{ error }

func (f protocolFault) Unwrap() []error { return []error{f.error, ErrProtocol} }

// errNextHop marks a failure after which the next hop may be tried: this one
// could not be had. A refusal is the network's policy, and another hop would evade it.
var errNextHop = errors.New("try the next hop")

// errDown marks a failure of the proxy as a whole, and not of one request to it.
var errDown = errors.New("the proxy is down")

func nextHop(e *fail.Error) error { return fmt.Errorf("%w: %w", errNextHop, e) }

const (
	silenceFix = "raise the timeout; if it never answers, a firewall may be dropping this route"
	startFix   = "nothing on this machine listens there, so start the proxy's client, or correct the port"
	directFix  = "if this network needs a proxy for it, set --pac or --proxy, or check the route with `pacfetch route`"
)

// Describe explains an error met while talking to host over hop.
func Describe(err error, host, hop string) *fail.Error {
	if e, ok := errors.AsType[*fail.Error](err); ok {
		return e
	}
	where := host
	if hop != "" {
		where += " via " + hop
	}
	switch {
	case errors.Is(err, context.Canceled):
		return fail.New(fail.Timeout, "the request to %s was %w", where, reworded{err, "cancelled"})
	case timedOut(err):
		return fail.New(fail.Timeout, "timed out waiting for %s", where).WithFix(silenceFix)
	case mentions(err, "certificate required"): // TLS 1.3's alert, as both Go and OpenSSL word it
		return clientCertificateError(where)
	case isHTTP2Fault(err):
		return fail.New(fail.Connect, "%w while talking to %s: %s", protocolFault{ErrBroken}, where, reason(err)).
			WithFix("try again; if it keeps happening, the site's HTTP/2 is at fault")
	}
	return fail.New(fail.Connect, "%w while talking to %s: %s", ErrBroken, where, reason(err)).
		WithFix("try again; if it keeps happening, the site or a firewall is cutting it")
}

// timedOut reports whether err comes from the caller's giving up, and not from the other end.
func timedOut(err error) bool {
	return errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded) ||
		errors.Is(err, os.ErrDeadlineExceeded)
}

func wasReset(err error) bool {
	_, ok := errors.AsType[*os.SyscallError](err)
	return ok
}

func wasClosed(err error) bool { return errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) }

// isUnconnected reports whether err is that of a lookup or of opening a TCP connection.
func isUnconnected(err error) bool {
	op, ok := errors.AsType[*net.OpError](err)
	return ok && op.Op == "dial"
}

const malformedFix = "the fault is the site's, so check the scheme and port, or tell its owner"

func malformedError(host string, hop pac.Hop, err error) error {
	if errors.Is(err, mend.ErrStatus) {
		err = protocolFault{err}
	}
	return fail.New(fail.HTTP, "%s via %v sent response headers that are not valid HTTP: %w",
		host, hop, reworded{err, text.Brief(err.Error(), 200)}).WithFix(malformedFix)
}

// A reworded gives an error another text, which is fit to show.
type reworded struct {
	error
	words string
}

func (e reworded) Error() string { return e.words }
func (e reworded) Unwrap() error { return e.error }

// isHTTP2Fault reports whether either side ended an HTTP/2 stream or connection with an error code.
func isHTTP2Fault(err error) bool {
	return mentions(err, "stream error: ", "connection error: ", "GOAWAY", "http2: frame too large",
		"malformed response from server")
}

// mentions reports whether err's text holds one of phrases. It is for the errors to which a library gives no type.
func mentions(err error, phrases ...string) bool { return text.ContainsAny(err.Error(), phrases...) }

// unparsed reports whether an http.Transport failed on what a response's header
// said, and not on its connection.
func unparsed(err error) bool {
	if _, lost := errors.AsType[net.Error](err); lost || wasClosed(err) {
		return false
	}
	return mentions(err, "HTTP/1.x transport connection broken") ||
		mentions(err, "PROTOCOL_ERROR") && !mentions(err, "received from peer")
}

// reason returns the innermost words of a network error.
func reason(err error) string {
	if dns, ok := errors.AsType[*net.DNSError](err); ok {
		return "DNS lookup failed (" + dnsReason(dns) + ")"
	}
	if call, ok := errors.AsType[*os.SyscallError](err); ok {
		return call.Err.Error()
	}
	switch {
	case wasClosed(err):
		return "it was closed early"
	case errors.Is(err, context.DeadlineExceeded), errors.Is(err, os.ErrDeadlineExceeded):
		return "no answer in time"
	}
	return fmt.Sprintf("%.200s", err)
}

func dnsReason(err *net.DNSError) string {
	if err.IsNotFound {
		return "no such host"
	}
	return "the DNS server gave no answer"
}

func directError(addr string, err error) error {
	if e, ok := errors.AsType[*fail.Error](err); ok {
		return e
	}
	if dns, ok := errors.AsType[*net.DNSError](err); ok {
		return nextHop(fail.New(fail.DNS, "cannot resolve %s for a DIRECT connection: %s", dns.Name, dnsReason(dns)).
			WithFix("check the spelling; " + directFix))
	}
	return nextHop(fail.New(fail.Connect, "cannot connect to %s via DIRECT: %w", addr, reworded{err, reason(err)}).
		WithFix("check that the site is up; " + directFix))
}

func unreachableError(hop pac.Hop, err error) *fail.Error {
	cause, fix := reason(err), "check that the proxy is running and that you are on its network or VPN"
	if c, f, ok := trust.Problem(err); ok {
		cause, fix = c, f
	} else if _, ok := errors.AsType[tls.RecordHeaderError](err); ok {
		cause, fix = "it does not speak TLS", "write it as PROXY or http://, not HTTPS or https://"
	} else if isUnconnected(err) && neverProxied(hostOf(hop.Addr)) {
		fix = startFix
	}
	return fail.New(fail.ProxyUnreachable, "cannot reach %v: %w", hop, reworded{err, cause}).WithFix(fix)
}

// summarise joins the failures of the hops tried on the way to host. When none
// could be had, a dead proxy is the cause to act on: DIRECT after it is
// expected to fail on a restricted network.
func summarise(host string, failures []*fail.Error, exhausted bool) *fail.Error {
	last := failures[len(failures)-1]
	main := last
	i := slices.IndexFunc(failures, func(e *fail.Error) bool { return e.Kind == fail.ProxyUnreachable })
	if i >= 0 && exhausted {
		main = failures[i]
	}
	var before strings.Builder
	if exhausted && main.Kind == fail.ProxyUnreachable {
		before.WriteString("no route to " + host + ": ")
	}
	for _, e := range failures[:len(failures)-1] {
		before.WriteString(e.Cause + "; then ")
	}
	return fail.New(main.Kind, "%s%w", before.String(), last.WithFix("")).WithFix(main.Fix)
}
