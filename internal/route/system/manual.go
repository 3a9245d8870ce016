package system

import (
	"cmp"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"path"
	"slices"
	"strings"
	"unicode"

	"pacfetch/internal/weburl"
	"pacfetch/proxyenv"
)

// Manual is a Setting's proxies and bypass list, parsed.
type Manual struct {
	// HTTP and HTTPS are the proxies to try for URLs of each scheme. None means a direct connection.
	HTTP, HTTPS []*url.URL

	rules    []rule
	reversed bool
}

// Manual returns s's manual proxies, or nil if it has none.
func (s Setting) Manual() (m *Manual, err error) {
	if !s.hasProxy() {
		return nil, nil
	}
	m = &Manual{reversed: s.Reversed}
	if m.HTTP, err = parseProxies(cmp.Or(s.HTTP, s.SOCKS)); err != nil {
		return nil, fmt.Errorf("the proxy for http: %w", err)
	}
	if m.HTTPS, err = parseProxies(cmp.Or(s.HTTPS, s.SOCKS)); err != nil {
		return nil, fmt.Errorf("the proxy for https: %w", err)
	}
	for _, entry := range entries(s.Bypass) {
		m.rules = append(m.rules, parseRule(entry))
	}
	return m, nil
}

func parseProxies(list string) (proxies []*url.URL, _ error) {
	for _, entry := range entries(list) {
		u, err := proxyenv.ParseProxy(entry)
		if err != nil {
			return nil, err
		}
		proxies = append(proxies, u)
	}
	return proxies, nil
}

func entries(list string) []string {
	return strings.FieldsFunc(list, func(r rune) bool { return r == ',' || r == ';' || unicode.IsSpace(r) })
}

// Bypasses reports whether u skips the proxies. own says that its host is a
// loopback or link-local one, which does unless the list has <-loopback>. The
// last entry that matches decides, and no name is looked up.
func (m *Manual) Bypasses(u *url.URL, own bool) bool {
	host := weburl.Fold(strings.TrimSuffix(u.Hostname(), "."))
	port := cmp.Or(u.Port(), weburl.DefaultPort(u.Scheme))
	if own && m.reversed {
		return true
	}
	for _, r := range slices.Backward(m.rules) {
		if r.pattern == "<-loopback>" && own {
			return false
		}
		if (r.scheme == "" || r.scheme == u.Scheme) && (r.port == "" || r.port == port) && r.matchHost(host) {
			return !m.reversed
		}
	}
	return own || m.reversed
}

// A rule is an entry of a bypass list. Unlike in no_proxy, a name matches only itself.
type rule struct {
	scheme, port string       // empty for any
	network      netip.Prefix // if not valid, pattern applies
	pattern      string
}

func parseRule(entry string) (r rule) {
	if scheme, rest, ok := strings.Cut(entry, "://"); ok {
		r.scheme, entry = strings.ToLower(scheme), strings.TrimSuffix(rest, "/")
	}
	if host, port, err := net.SplitHostPort(entry); err == nil {
		entry, r.port = host, strings.TrimLeft(port, "*")
	}
	entry = strings.NewReplacer("[", "", "]", "").Replace(entry)
	address, bits, isRange := strings.Cut(entry, "/")
	if dots := strings.Count(address, "."); isRange && dots < 3 && !strings.Contains(address, ":") {
		address += strings.Repeat(".0", 3-dots) // macOS writes 169.254/16
	}
	if network, err := netip.ParsePrefix(address + "/" + bits); err == nil {
		r.network = network
	} else if ip, err := netip.ParseAddr(entry); err == nil {
		r.network = netip.PrefixFrom(ip.Unmap(), ip.Unmap().BitLen())
	} else if r.pattern = weburl.Fold(strings.TrimSuffix(entry, ".")); strings.HasPrefix(r.pattern, ".") {
		r.pattern = "*" + r.pattern
	}
	return r
}

func (r rule) matchHost(host string) bool {
	switch {
	case r.network.IsValid():
		ip, _ := netip.ParseAddr(host)
		return r.network.Contains(ip.Unmap())
	case r.pattern == "<local>":
		return !strings.ContainsAny(host, ".:")
	}
	ok, _ := path.Match(r.pattern, host)
	return ok
}
