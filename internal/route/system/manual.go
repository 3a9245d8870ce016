package system

import (
	"cmp"
	"fmt"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"unicode"

	"pacfetch/internal/hostmatch"
	"pacfetch/internal/weburl"
	"pacfetch/proxyenv"
)

// Manual is a Setting's proxies and bypass list, parsed.
type Manual struct {
	// HTTP and HTTPS are the proxies to try for URLs of each scheme. None means a direct connection.
	HTTP, HTTPS []*url.URL

	bypass   []hostmatch.Pattern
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
		m.bypass = append(m.bypass, parseEntry(entry))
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
	if own && m.reversed {
		return true
	}
	target := hostmatch.TargetOf(u)
	for _, p := range slices.Backward(m.bypass) {
		if p.Glob == "<-loopback>" && own {
			return false
		}
		if p.Match(target) {
			return !m.reversed
		}
	}
	return own || m.reversed
}

// parseEntry reads an entry of a bypass list. Unlike in no_proxy, a name matches only itself.
func parseEntry(entry string) hostmatch.Pattern {
	p, name := hostmatch.SplitEntry(entry)
	// macOS writes 169.254/16 for 169.254.0.0/16.
	address, bits, _ := strings.Cut(name, "/")
	address += strings.Repeat(".0", max(0, 3-strings.Count(address, ".")))
	if network, err := netip.ParsePrefix(address + "/" + bits); err == nil && network.Addr().Is4() {
		p.Network = network
		return p
	}
	p.Glob = weburl.Fold(hostmatch.Bare(name))
	if strings.HasPrefix(p.Glob, ".") {
		p.Glob = "*" + p.Glob
	}
	return p
}
