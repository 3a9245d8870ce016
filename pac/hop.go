package pac

import (
	"fmt"
	"net"
	"net/netip"
	"strconv"
	"strings"

	"pacfetch/internal/weburl"
)

// A Kind is the protocol spoken to a hop.
type Kind uint8

// The kinds of hop.
const (
	Direct Kind = iota
	HTTP
	HTTPS
	SOCKS4
	SOCKS5
	// SOCKS is the bare keyword. It means version 4, but generated scripts often
	// use it for a server that speaks only version 5, so a client should try both.
	SOCKS
)

// A Hop is one way to reach a URL.
type Hop struct {
	Kind Kind
	// Addr is the proxy's host:port in lower case. It is empty for Direct.
	Addr string
}

// String returns the hop as a script would write it.
func (h Hop) String() string {
	switch h.Kind {
	case HTTP:
		return "PROXY " + h.Addr
	case HTTPS:
		return "HTTPS " + h.Addr
	case SOCKS4, SOCKS:
		return "SOCKS4 " + h.Addr
	case SOCKS5:
		return "SOCKS5 " + h.Addr
	}
	return "DIRECT"
}

// ParseResult returns the hops in a script's answer, in order. Invalid entries
// are dropped, and a blank answer means DIRECT. An answer without a valid entry
// is an error: browsers go direct, but it is usually an unfilled template.
func ParseResult(raw string) ([]Hop, error) {
	if strings.TrimSpace(raw) == "" {
		return []Hop{{Kind: Direct}}, nil
	}
	var hops []Hop
	for entry := range strings.SplitSeq(raw, ";") {
		if hop, ok := parseHop(strings.Fields(entry)); ok {
			hops = append(hops, hop)
		}
	}
	if len(hops) > 0 {
		return hops, nil
	}
	if _, login, rest := weburl.CutLogin(raw); login != "" {
		return nil, fmt.Errorf("%.100q is not a route: an entry cannot hold credentials", "...@"+rest)
	}
	return nil, fmt.Errorf("%.100q is not a route: want DIRECT, or PROXY, HTTPS, SOCKS4 or SOCKS5 and host:port", raw)
}

func parseHop(words []string) (Hop, bool) {
	if len(words) == 1 && strings.EqualFold(words[0], "DIRECT") {
		return Hop{Kind: Direct}, true
	}
	if len(words) != 2 {
		return Hop{}, false
	}
	kind, port := keyword(words[0])
	addr := words[1]
	// Firefox takes a URL after the keyword.
	if scheme, rest, ok := strings.Cut(addr, "://"); ok {
		addr = strings.TrimSuffix(rest, "/")
		if kind == HTTP {
			kind, port = keyword(scheme)
		}
	}
	addr, ok := proxyAddr(addr, port)
	return Hop{kind, addr}, ok && kind != Direct
}

// keyword returns the kind of proxy that word names and its default port, or Direct if it names none.
func keyword(word string) (kind Kind, port string) {
	switch strings.ToUpper(word) {
	case "PROXY", "HTTP":
		return HTTP, "80"
	case "HTTPS":
		return HTTPS, "443"
	case "SOCKS":
		return SOCKS, "1080"
	case "SOCKS4":
		return SOCKS4, "1080"
	case "SOCKS5":
		return SOCKS5, "1080"
	}
	return Direct, ""
}

// proxyAddr returns the canonical form of host[:port].
func proxyAddr(addr, defaultPort string) (string, bool) {
	host, port, err := net.SplitHostPort(addr)
	if err != nil {
		host, port, err = net.SplitHostPort(addr + ":" + defaultPort)
	}
	n, portErr := strconv.ParseUint(port, 10, 16)
	if err != nil || portErr != nil || n == 0 {
		return "", false
	}
	host = weburl.Fold(host)
	if ip, err := netip.ParseAddr(host); (err != nil || ip.Zone() != "") && !isHostName(host) {
		return "", false
	}
	return net.JoinHostPort(host, strconv.FormatUint(n, 10)), true
}

func isHostName(s string) bool {
	return s != "" && len(s) <= 254 && s[0] != '.' && s[0] != '-' &&
		strings.Trim(s, "abcdefghijklmnopqrstuvwxyz0123456789.-_") == ""
}
