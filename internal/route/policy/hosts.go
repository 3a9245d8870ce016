package policy

import (
	"net"
	"net/netip"
	"net/url"
	"strings"

	"pacfetch/internal/fail"
	"pacfetch/internal/hostmatch"
	"pacfetch/internal/weburl"
)

// Hosts are the hosts that one of pacfetch's own settings names, each as ParseHost returns it.
type Hosts []hostmatch.Pattern

// Contains reports whether u's host and port are among h. An address stands for
// every way to write it: 127.0.0.1 for localhost, and an IPv4 address for the
// IPv6 addresses that lead to it.
func (h Hosts) Contains(u *url.URL) bool {
	if len(h) == 0 {
		return false
	}
	target := hostmatch.TargetOf(u)
	alias := target
	if target.Addr.IsValid() {
		alias.Addr = embeddedIPv4(target.Addr)
	} else if hostmatch.IsLocalhost(target.Host) {
		alias.Addr = netip.AddrFrom4([4]byte{127, 0, 0, 1})
	}
	return hostmatch.Any(h, target) || hostmatch.Any(h, alias)
}

func parseFlag(flag string, entries []string) (hosts Hosts, _ error) {
	for _, entry := range entries {
		p, ok := ParseHost(strings.TrimSpace(entry))
		if !ok {
			return nil, fail.New(fail.Invalid, "--%s: %q is not a host", flag, weburl.Redact(entry)).
				WithFix("list hosts, *.suffixes and CIDRs, as in wiki.corp.example,*.corp.example,10.0.0.0/8")
		}
		hosts = append(hosts, p)
	}
	return hosts, nil
}

// ParseHost reads a CIDR, or else a name, an address, *.suffix, .suffix or *, with or without a port.
// The pattern has a Network, or a Glob that is a name, *.suffix or *.
func ParseHost(s string) (p hostmatch.Pattern, ok bool) {
	if prefix, err := netip.ParsePrefix(s); err == nil {
		p.Network = prefix.Masked()
		return p, true
	}
	if host, port, err := net.SplitHostPort(s); err == nil {
		if port == "" || strings.Trim(port, "0123456789") != "" {
			return p, false
		}
		s, p.Port = host, port
	}
	if s == "*" {
		p.Glob = s
		return p, true
	}
	if strings.HasPrefix(s, "*.") || strings.HasPrefix(s, ".") {
		p.Glob = "*."
		_, s, _ = strings.Cut(s, ".")
	}
	host, err := weburl.Host(strings.Trim(s, "[]"))
	if err != nil {
		return p, false
	}
	if ip, err := netip.ParseAddr(host); err == nil {
		p.Network = netip.PrefixFrom(ip, ip.BitLen())
		return p, p.Glob == ""
	}
	p.Glob += hostmatch.Bare(host)
	return p, true
}
