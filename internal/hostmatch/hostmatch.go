// Package hostmatch decides whether a URL is among some hosts. Every list of
// hosts, such as no_proxy or --allow-host, has a syntax of its own, which its
// reader turns into Patterns. No name is ever looked up.
package hostmatch

import (
	"cmp"
	"net"
	"net/netip"
	"net/url"
	"path"
	"slices"
	"strings"

	"pacfetch/internal/weburl"
)

// A Target is what patterns are compared with.
type Target struct {
	Scheme string
	Host   string     // in lower-case ASCII, without a final dot
	Port   string     // the scheme's default, if the URL has none
	Addr   netip.Addr // valid if Host is an address; never IPv4-mapped, and without a zone
}

// TargetOf returns the Target that u leads to.
func TargetOf(u *url.URL) Target {
	host := weburl.Fold(Bare(u.Hostname()))
	ip, _ := netip.ParseAddr(host)
	return Target{u.Scheme, host, cmp.Or(u.Port(), weburl.DefaultPort(u.Scheme)), ip.Unmap().WithZone("")}
}

// Bare returns host without its final dot.
func Bare(host string) string { return strings.TrimSuffix(host, ".") }

// IsLocalhost reports whether a lower-case name stands for this machine (RFC 6761).
func IsLocalhost(host string) bool { return strings.HasSuffix("."+Bare(host), ".localhost") }

// Local is the Glob of every name that has no dot.
const Local = "<local>"

// A Pattern is a set of targets. At most one of Network, Domain and Glob is set; with none, it matches nothing.
type Pattern struct {
	// Scheme and Port are empty for any.
	Scheme, Port string
	// Network matches the addresses in it.
	Network netip.Prefix
	// Domain matches that name and all below it, and no address.
	Domain string
	// Glob is Local, or matches a name or an address as path.Match does. So a plain
	// name matches only itself, and *.suffix only the names below that suffix.
	Glob string
	// AddrsOnly keeps Glob from matching names.
	AddrsOnly bool
}

// Match reports whether t is in p.
func (p Pattern) Match(t Target) bool {
	switch {
	case p.Scheme != "" && p.Scheme != t.Scheme, p.Port != "" && p.Port != t.Port:
		return false
	case p.Network.IsValid():
		return p.Network.Contains(t.Addr)
	case p.Domain != "":
		return !t.Addr.IsValid() && strings.HasSuffix("."+t.Host, "."+p.Domain)
	case p.Glob == Local:
		return !strings.ContainsAny(t.Host, ".:")
	case p.Glob == "", p.AddrsOnly && !t.Addr.IsValid():
		return false
	}
	ok, _ := path.Match(p.Glob, t.Host) // a malformed glob matches nothing
	return ok
}

// Any reports whether t is in one of patterns.
func Any(patterns []Pattern, t Target) bool {
	return slices.ContainsFunc(patterns, func(p Pattern) bool { return p.Match(t) })
}

// SplitEntry reads the syntax that all bypass lists share: [scheme://]host[:port].
// If the host is an address or a range, it becomes p.Network. Otherwise it is
// returned as name, for the caller to give it the meaning that its list has.
func SplitEntry(entry string) (p Pattern, name string) {
	if scheme, rest, ok := strings.Cut(entry, "://"); ok {
		p.Scheme, entry = strings.ToLower(scheme), strings.TrimSuffix(rest, "/")
	}
	if host, port, err := net.SplitHostPort(entry); err == nil {
		entry, p.Port = host, strings.TrimLeft(port, "*")
	}
	entry = strings.NewReplacer("[", "", "]", "").Replace(entry)
	if ip, err := netip.ParseAddr(entry); err == nil {
		p.Network = netip.PrefixFrom(ip.Unmap(), ip.Unmap().BitLen())
	} else if p.Network, err = netip.ParsePrefix(entry); err != nil {
		name = entry
	}
	return p, name
}
