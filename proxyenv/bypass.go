package proxyenv

import (
	"cmp"
	"net"
	"net/netip"
	"net/url"
	"path"
	"slices"
	"strings"
	"unicode"

	"pacfetch/internal/weburl"
)

// A Bypass is a parsed no_proxy list. The zero value matches nothing.
type Bypass struct {
	rules []bypassRule
}

type bypassRule struct {
	network netip.Prefix // if not valid, name applies
	name    string       // a domain, a pattern with *, or <local>
	port    string       // empty for any
}

// ParseBypass parses a list separated by commas, semicolons or spaces, of:
//
//   - example.com or .example.com: that domain and all below it
//   - a pattern such as *, *.example.com or 192.168.*
//   - an IPv4 or IPv6 address, or a range such as 10.0.0.0/8
//   - <local>: any name without a dot
//
// A name or address may end in :port, with IPv6 then in brackets. The list is
// shared with programs of other dialects, so an entry of no known form is not an
// error: it matches nothing.
func ParseBypass(list string) Bypass {
	var b Bypass
	for entry := range strings.FieldsFuncSeq(list, func(r rune) bool {
		return unicode.IsSpace(r) || strings.ContainsRune(`,;|"'`, r)
	}) {
		b.rules = append(b.rules, parseBypassRule(entry))
	}
	return b
}

func parseBypassRule(entry string) bypassRule {
	if _, rest, ok := strings.Cut(entry, "://"); ok {
		entry = strings.TrimSuffix(rest, "/")
	}
	var rule bypassRule
	if host, port, err := net.SplitHostPort(entry); err == nil {
		entry, rule.port = host, strings.TrimLeft(port, "*")
	}
	entry = strings.NewReplacer("[", "", "]", "").Replace(entry)
	if ip, err := netip.ParseAddr(entry); err == nil {
		ip = ip.Unmap()
		rule.network = netip.PrefixFrom(ip, ip.BitLen())
	} else if network, err := netip.ParsePrefix(entry); err == nil {
		rule.network = network
	} else {
		rule.name = weburl.Fold(strings.Trim(entry, "."))
	}
	return rule
}

// Match reports whether u should skip the proxy. It never looks a name up, so
// addresses and ranges match only URLs that are written with an address.
func (b Bypass) Match(u *url.URL) bool {
	if len(b.rules) == 0 {
		return false
	}
	host := weburl.Fold(strings.TrimSuffix(u.Hostname(), "."))
	port := cmp.Or(u.Port(), weburl.DefaultPort(u.Scheme))
	ip, _ := netip.ParseAddr(host)
	ip = ip.Unmap().WithZone("")
	return slices.ContainsFunc(b.rules, func(r bypassRule) bool {
		return (r.port == "" || r.port == port) && r.matchHost(host, ip)
	})
}

func (r bypassRule) matchHost(host string, ip netip.Addr) bool {
	switch {
	case r.network.IsValid():
		return r.network.Contains(ip)
	case r.name == "<local>":
		return !strings.ContainsAny(host, ".:")
	case strings.Contains(r.name, "*"):
		// 10.* means addresses, not 10.example.com.
		if !ip.IsValid() && strings.Trim(r.name, "0123456789.*") == "" && strings.Trim(r.name, ".*") != "" {
			return false
		}
		ok, _ := path.Match(r.name, host)
		return ok
	}
	return r.name != "" && !ip.IsValid() && (host == r.name || strings.HasSuffix(host, "."+r.name))
}
