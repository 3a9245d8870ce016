package route

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"slices"
	"strings"

	"pacfetch/internal/fail"
	"pacfetch/pac"
)

// ErrBroken marks a connection that was made and then lost. Sending an
// idempotent request again may work, as when a proxy has just died.
var ErrBroken = errors.New("the connection broke off")

// errNextHop marks a failure after which the next hop may be tried: this one
// could not be had. A refusal is the network's policy, and another hop would evade it.
var errNextHop = errors.New("try the next hop")

func nextHop(e *fail.Error) error { return fmt.Errorf("%w: %w", errNextHop, e) }

const (
	silenceFix = "raise the timeout; if it never answers, a firewall may be dropping this route"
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
		return fail.New(fail.Timeout, "the request to %s was cancelled", where)
	case errors.Is(err, context.DeadlineExceeded), errors.Is(err, os.ErrDeadlineExceeded):
		return fail.New(fail.Timeout, "timed out waiting for %s", where).WithFix(silenceFix)
	}
	return fail.New(fail.Connect, "%w while talking to %s: %s", ErrBroken, where, reason(err)).
		WithFix("try again; if it keeps happening, the site or a firewall is cutting it")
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
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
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
	return nextHop(fail.New(fail.Connect, "cannot connect to %s via DIRECT: %s", addr, reason(err)).
		WithFix("check that the site is up; " + directFix))
}

func unreachableError(hop pac.Hop, err error) *fail.Error {
	cause, fix := reason(err), "check that the proxy is running and that you are on its network or VPN"
	if c, f, ok := certificateProblem(err); ok {
		cause, fix = c, f
	} else if _, ok := errors.AsType[tls.RecordHeaderError](err); ok {
		cause, fix = "it does not speak TLS", "write it as PROXY or http://, not HTTPS or https://"
	}
	return fail.New(fail.ProxyUnreachable, "cannot reach %v: %s", hop, cause).WithFix(fix)
}

func handshakeError(addr string, hop pac.Hop, err error) error {
	if cause, fix, ok := certificateProblem(err); ok {
		return fail.New(fail.TLS, "TLS to %s via %v failed: %s", addr, hop, cause).WithFix(fix)
	}
	if _, ok := errors.AsType[tls.RecordHeaderError](err); ok {
		return fail.New(fail.TLS, "%s via %v did not answer in TLS", addr, hop).
			WithFix("check the port, or use http:// if the site has no TLS")
	}
	_, lost := errors.AsType[*os.SyscallError](err)
	switch {
	case errors.Is(err, context.Canceled), errors.Is(err, context.DeadlineExceeded):
		return err
	case lost, errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return fail.New(fail.Connect, "%w during the TLS handshake with %s via %v: %s", ErrBroken, addr, hop, reason(err)).
			WithFix("a firewall may be blocking this host name; route it through a proxy that can reach it")
	}
	return fail.New(fail.TLS, "TLS to %s via %v failed: %w", addr, hop, err).
		WithFix("the site may need a client certificate or an old TLS version; try the curl engine")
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
	chain := failed.UnverifiedCertificates
	return fmt.Sprintf("its certificate comes from %.200q, an issuer that is not trusted (%v)", chain[len(chain)-1].Issuer, failed.Err),
		"if this network inspects TLS, pass its root certificate with --ca-file", true
}

// summarise joins the failures of the hops tried on the way to host. When none
// could be had, a dead proxy is the cause to act on: DIRECT after it is
// expected to fail on a restricted network.
func summarise(host string, failures []*fail.Error, exhausted bool) *fail.Error {
	last := failures[len(failures)-1]
	main := last
	if i := slices.IndexFunc(failures, func(e *fail.Error) bool { return e.Kind == fail.ProxyUnreachable }); i >= 0 && exhausted {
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
