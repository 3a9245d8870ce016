// Package policy decides which destinations may be reached: those that the
// user's lists allow, and a private address only if someone vouches for it.
package policy

import (
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"pacfetch/internal/fail"
	"pacfetch/internal/hostmatch"
)

// A Policy decides which destinations may be reached.
type Policy struct {
	allowPrivate, allow, deny Hosts
}

// New returns the Policy of --allow-private, --allow-host and --deny-host.
func New(allowPrivate, allow, deny []string) (p Policy, err error) {
	if p.allowPrivate, err = parseFlag("allow-private", allowPrivate); err != nil {
		return p, err
	}
	if p.allow, err = parseFlag("allow-host", allow); err != nil {
		return p, err
	}
	p.deny, err = parseFlag("deny-host", deny)
	return p, err
}

// AllowsPrivate reports whether --allow-private lists u's host, which may then be or resolve to any private address.
func (p Policy) AllowsPrivate(u *url.URL) bool { return p.allowPrivate.Contains(u) }

// DeniesSome reports whether --deny-host lists anything. If not, CheckAddr passes every address of a trusted host.
func (p Policy) DeniesSome() bool { return len(p.deny) > 0 }

// Check judges a canonical URL by its host's spelling alone, since a restricted
// network's DNS is often absent or poisoned. CheckAddr judges what is looked up.
// trusted means that the caller vouches for the host, which may then be private.
func (p Policy) Check(u *url.URL, trusted bool) error {
	host := hostmatch.Bare(u.Hostname())
	switch {
	case p.deny.Contains(u):
		return deniedError(host)
	case len(p.allow) > 0 && !p.allow.Contains(u):
		return fail.New(fail.Policy, "%s is not among the hosts of --allow-host", host).
			WithFix("add it to that list to fetch it")
	case trusted, p.AllowsPrivate(u):
		return nil
	}
	if class := hostClass(host); class != "" {
		return fail.New(fail.Policy, "%s is a %s address", host, class).WithFix(privateFix(host))
	}
	return nil
}

// CheckAddr judges the address that host resolved to, just before it is dialled.
// trusted means that the caller vouches for host, or that AllowsPrivate does.
func (p Policy) CheckAddr(host string, addr netip.AddrPort, trusted bool) error {
	ip := addr.Addr().Unmap().WithZone("")
	u := &url.URL{Host: netip.AddrPortFrom(ip, addr.Port()).String()}
	if p.deny.Contains(u) {
		return deniedError(fmt.Sprintf("%s, the address of %s,", ip, host))
	}
	class := addrClass(ip)
	// Clash and Surge answer every name with an address from the benchmarking range.
	if trusted || class == "" || class == benchmarking || p.allowPrivate.Contains(u) {
		return nil
	}
	return fail.New(fail.Policy, "%s %w %s, a %s address", host, ErrResolves, ip, class).WithFix(privateFix(host))
}

// ErrResolves marks the refusal of a name for the address that it has.
var ErrResolves = errors.New("resolves to")

// MayBePrivate reports whether u's host, which resolves to ips, may be one of an intranet. An address of
// this machine or a reserved one does not count against a public name, since false DNS answers are those.
func (p Policy) MayBePrivate(u *url.URL, ips []netip.Addr) bool {
	host := hostmatch.Bare(u.Hostname())
	top := host[strings.LastIndexByte(host, '.')+1:]
	// These endings are in wide private use. Any other that is not public has an address that tells.
	hasPrivateName := !strings.ContainsAny(host, ".:") ||
		slices.Contains([]string{"local", "internal", "intranet", "private", "corp", "home", "lan", "arpa"}, top)
	return hasPrivateName || hostClass(host) != "" || p.AllowsPrivate(u) || ips == nil ||
		slices.ContainsFunc(ips, func(ip netip.Addr) bool {
			return !slices.Contains([]string{"", loopback, benchmarking, reserved}, addrClass(ip))
		})
}

func deniedError(what string) error {
	return fail.New(fail.Policy, "%s is blocked by --deny-host", what).WithFix("take it off that list to fetch it")
}

func privateFix(host string) string {
	return "to reach it, the user can start pacfetch with --allow-private " + host
}

const (
	loopback     = "loopback"
	linkLocal    = "link-local"
	benchmarking = "benchmarking"
	reserved     = "reserved"
)

// hostClass names the non-public range that a canonical host is in by its
// spelling, or returns "".
func hostClass(host string) string {
	if ip, err := netip.ParseAddr(host); err == nil {
		return addrClass(ip)
	}
	switch {
	case hostmatch.IsLocalhost(host), host == "localhost.localdomain", host == "ip6-localhost", host == "ip6-loopback":
		return loopback
	case host == "metadata.google.internal":
		return linkLocal
	}
	return ""
}

// IsLoopback reports whether ip leads to this machine, in whichever way it is written.
func IsLoopback(ip netip.Addr) bool { return addrClass(ip) == loopback }

// addrClass names the non-public range that ip is in, or returns "".
func addrClass(ip netip.Addr) string {
	ip = embeddedIPv4(ip)
	b := ip.AsSlice()
	switch {
	case ip.IsLoopback(), ip.IsUnspecified(), ip.Is4() && b[0] == 0:
		return loopback
	case ip.IsPrivate(), ip.Is6() && b[0] == 0xfe && b[1] >= 0xc0:
		return "private"
	case ip.IsLinkLocalUnicast():
		return linkLocal
	case ip.Is4() && b[0] == 100 && b[1]&0xc0 == 64:
		return "carrier-grade NAT"
	case ip.Is4() && b[0] == 198 && b[1]&0xfe == 18:
		return benchmarking
	case ip.IsMulticast(), ip.Is4() && (b[0] >= 240 || b[0] == 192 && b[1] == 0 && b[2] == 0):
		return reserved
	}
	return ""
}

// embeddedIPv4 returns the IPv4 address that ip leads to when it is mapped,
// IPv4-compatible, NAT64 or 6to4, and else ip.
func embeddedIPv4(ip netip.Addr) netip.Addr {
	ip = ip.Unmap()
	if ip.Is4() || ip.IsLoopback() {
		return ip
	}
	b := ip.As16()
	switch {
	case [12]byte(b[:]) == [12]byte{}, [4]byte(b[:]) == [4]byte{0, 0x64, 0xff, 0x9b}:
		return netip.AddrFrom4([4]byte(b[12:]))
	case b[0] == 0x20 && b[1] == 0x02:
		return netip.AddrFrom4([4]byte(b[2:]))
	}
	return ip
}
