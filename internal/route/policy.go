package route

import (
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"pacfetch/internal/fail"
	"pacfetch/internal/weburl"
)

// Access says how far one caller is trusted. The zero value suits a URL chosen
// by a model or a page.
type Access struct {
	// Host is a host that the person typed. It may be private.
	Host string
	// Private allows every private host, for the person's own programs.
	// --allow-host and --deny-host still hold.
	Private bool
	// Service lifts the whole policy, for an endpoint named in the settings.
	Service bool
}

// A policy decides which destinations may be reached.
type policy struct {
	allowPrivate, allow, deny hostList
}

// check judges a canonical URL by its host's spelling alone, since a restricted
// network's DNS is often absent or poisoned. checkAddr judges what is looked up.
func (p *policy) check(u *url.URL, access Access) error {
	host := bareHost(u.Hostname())
	switch {
	case access.Service:
		return nil
	case p.deny.matches(host, u):
		return deniedError(host)
	case len(p.allow) > 0 && !p.allow.matches(host, u):
		return fail.New(fail.Policy, "%s is not among the hosts of --allow-host", host).
			WithFix("add it to that list to fetch it")
	case p.trusts(u, access):
		return nil
	}
	if class := hostClass(host); class != "" {
		return fail.New(fail.Policy, "%s is a %s address", host, class).WithFix(privateFix(host))
	}
	return nil
}

// trusts reports whether u's host may be, or resolve to, any private address.
func (p *policy) trusts(u *url.URL, access Access) bool {
	host := bareHost(u.Hostname())
	return access.Private || access.Service || host == bareHost(access.Host) || p.allowPrivate.matches(host, u)
}

// checkAddr judges the address that host resolved to, just before it is dialled.
func (p *policy) checkAddr(host string, addr netip.AddrPort, trusted bool) error {
	ip := addr.Addr().Unmap().WithZone("")
	u := &url.URL{Host: addr.String()}
	if p.deny.matches(ip.String(), u) {
		return deniedError(fmt.Sprintf("%s, the address of %s,", ip, host))
	}
	class := addrClass(ip)
	// Clash and Surge answer every name with an address from the benchmarking range.
	if trusted || class == "" || class == benchmarking || p.allowPrivate.matches(ip.String(), u) {
		return nil
	}
	return fail.New(fail.Policy, "%s resolves to %s, a %s address", host, ip, class).WithFix(privateFix(host))
}

func deniedError(what string) error {
	return fail.New(fail.Policy, "%s is blocked by --deny-host", what).WithFix("take it off that list to fetch it")
}

func privateFix(host string) string {
	return "to reach it, the user can start pacfetch with --allow-private " + host
}

func bareHost(host string) string { return strings.TrimSuffix(host, ".") }

const (
	loopback     = "loopback"
	linkLocal    = "link-local"
	benchmarking = "benchmarking"
)

// hostClass names the non-public range that a canonical host is in by its
// spelling, or returns "".
func hostClass(host string) string {
	if ip, err := netip.ParseAddr(host); err == nil {
		return addrClass(ip)
	}
	switch {
	case isLocalhost(host), host == "localhost.localdomain", host == "ip6-localhost", host == "ip6-loopback":
		return loopback
	case host == "metadata.google.internal":
		return linkLocal
	}
	return ""
}

func isLocalhost(host string) bool {
	return host == "localhost" || strings.HasSuffix(host, ".localhost")
}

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
		return "reserved"
	}
	return ""
}

// embeddedIPv4 returns the IPv4 address that ip leads to when it is mapped,
// IPv4-compatible, NAT64 or 6to4, and else ip.
func embeddedIPv4(ip netip.Addr) netip.Addr {
	if ip = ip.Unmap(); ip.Is4() || ip.IsLoopback() {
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

// A hostList holds host names, *.suffixes, addresses and CIDRs.
type hostList []hostPattern

type hostPattern struct {
	name   string // a host, or ".suffix", or "*"
	prefix netip.Prefix
	port   string // empty for any
}

func parseHostList(flag string, entries []string) (hostList, error) {
	var list hostList
	for _, entry := range entries {
		p, ok := parseHostPattern(strings.TrimSpace(entry))
		if !ok {
			return nil, fail.New(fail.Invalid, "--%s: %q is not a host", flag, weburl.Redact(entry)).
				WithFix("list hosts, *.suffixes and CIDRs, as in wiki.corp.example,*.corp.example,10.0.0.0/8")
		}
		list = append(list, p)
	}
	return list, nil
}

func parseHostPattern(s string) (p hostPattern, ok bool) {
	if prefix, err := netip.ParsePrefix(s); err == nil {
		return hostPattern{prefix: prefix.Masked()}, true
	}
	if host, port, err := net.SplitHostPort(s); err == nil {
		if port == "" || strings.Trim(port, "0123456789") != "" {
			return p, false
		}
		s, p.port = host, port
	}
	if s == "*" {
		p.name = s
		return p, true
	}
	if strings.HasPrefix(s, "*.") || strings.HasPrefix(s, ".") {
		p.name = "."
		_, s, _ = strings.Cut(s, ".")
	}
	host, err := weburl.Host(strings.Trim(s, "[]"))
	if err != nil {
		return p, false
	}
	if ip, err := netip.ParseAddr(host); err == nil {
		return hostPattern{prefix: netip.PrefixFrom(ip, ip.BitLen()), port: p.port}, p.name == ""
	}
	p.name += bareHost(host)
	return p, true
}

// matches reports whether the list holds host, reached at u's port.
func (l hostList) matches(host string, u *url.URL) bool {
	if len(l) == 0 {
		return false
	}
	_, port, _ := net.SplitHostPort(weburl.HostPort(u))
	ip, _ := netip.ParseAddr(host)
	if isLocalhost(host) {
		ip = netip.AddrFrom4([4]byte{127, 0, 0, 1})
	}
	return slices.ContainsFunc(l, func(p hostPattern) bool {
		switch {
		case p.port != "" && p.port != port:
			return false
		case p.prefix.IsValid():
			return ip.IsValid() && (p.prefix.Contains(ip) || p.prefix.Contains(embeddedIPv4(ip)))
		case strings.HasPrefix(p.name, "."):
			return strings.HasSuffix(host, p.name)
		}
		return p.name == "*" || p.name == host
	})
}
