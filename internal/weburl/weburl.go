// Package weburl reads URLs and host names as a browser does, so that the
// policy, the PAC and the dial all see the same address.
package weburl

import (
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/idna"

	"pacfetch/internal/fail"
)

const maxURLLength = 64 << 10

// Fix is the advice for an address that is not a web URL.
const Fix = "give a full http or https URL, such as https://example.com/page"

// Parse reads a URL as a person or a model writes it and returns it in
// canonical form. A bare host such as example.com/page is taken as https.
func Parse(s string) (*url.URL, error) {
	s = strings.TrimSpace(s)
	if s == "" {
		return nil, fail.New(fail.Invalid, "the URL is empty").WithFix(Fix)
	}
	if isBareHost(s) {
		s = "https://" + s
	}
	return Resolve(&url.URL{}, s)
}

// Resolve returns the canonical form of ref, a link or redirect found at base.
func Resolve(base *url.URL, ref string) (*url.URL, error) {
	if len(ref) > maxURLLength {
		return nil, fail.New(fail.Invalid, "the URL is longer than %d bytes", maxURLLength)
	}
	u, err := base.Parse(escapeStrayPercents(strings.TrimSpace(ref)))
	if err != nil {
		// The parser's own message can quote a part of a password.
		return nil, fail.New(fail.Invalid, "%.200q is not a URL", Redact(ref)).WithFix(Fix)
	}
	if u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" {
		return nil, fail.New(fail.Invalid, "%.200q is not an http or https URL", Redact(ref)).WithFix(Fix)
	}
	return Canonical(u)
}

// Redact returns a URL, valid or not, without its user name and password.
func Redact(s string) string {
	scheme, rest, ok := strings.Cut(s, "://")
	if ok {
		scheme += "://"
	} else {
		scheme, rest = "", s
	}
	end := strings.IndexAny(rest, "/?#")
	if _, err := url.Parse("//" + rest); end < 0 || err != nil && strings.Contains(rest[:end], ":") {
		end = len(rest) // what broke the URL may be a raw '/' or '#' in the password
	}
	return scheme + rest[strings.LastIndex(rest[:end], "@")+1:]
}

// Origin returns u's scheme, host and port.
func Origin(u *url.URL) string { return u.Scheme + "://" + u.Host }

// HostPort returns u's host and port, the scheme's default if it has none.
func HostPort(u *url.URL) string {
	port := u.Port()
	if port == "" {
		port = DefaultPort(u.Scheme)
	}
	return net.JoinHostPort(u.Hostname(), port)
}

// DefaultPort returns the port that a URL of the given scheme leaves out, or "" for an unknown scheme.
func DefaultPort(scheme string) string {
	switch scheme {
	case "http", "ws":
		return "80"
	case "https", "wss":
		return "443"
	case "socks", "socks4", "socks4a", "socks5", "socks5h":
		return "1080"
	}
	return ""
}

func isBareHost(s string) bool {
	authority, _, _ := strings.Cut(s, "/")
	authority, _, _ = strings.Cut(authority, "?")
	if host, port, err := net.SplitHostPort(authority); err == nil {
		_, err := strconv.ParseUint(port, 10, 16)
		return err == nil && host != ""
	}
	if strings.ContainsAny(authority, ":@ ") || strings.HasPrefix(authority, ".") || strings.HasPrefix(authority, "-") {
		return false
	}
	return authority == "localhost" || strings.Contains(authority, ".")
}

// escapeStrayPercents escapes each '%' before the query that starts no escape.
// Browsers accept those, and net/url does not.
func escapeStrayPercents(s string) string {
	if !strings.Contains(s, "%") {
		return s
	}
	var b strings.Builder
	inQuery := false
	for i := range len(s) {
		b.WriteByte(s[i])
		switch s[i] {
		case '?':
			inQuery = true
		case '#':
			inQuery = false
		case '%':
			if _, err := url.PathUnescape(s[i:min(i+3, len(s))]); err != nil && !inQuery {
				b.WriteString("25")
			}
		}
	}
	return b.String()
}

// Canonical returns a copy of u as a browser would send it, so that the
// policy, the PAC and every engine agree on which host it names.
func Canonical(u *url.URL) (*url.URL, error) {
	c := *u
	host, err := Host(u.Hostname())
	if err != nil {
		return nil, fail.New(fail.Invalid, "%.200q is not a host name or address", u.Hostname()).WithFix(Fix)
	}
	if strings.Contains(host, ":") {
		host = "[" + host + "]"
	}
	if u.Port() != "" {
		n, err := strconv.ParseUint(u.Port(), 10, 16)
		if err != nil || n == 0 {
			return nil, fail.New(fail.Invalid, "%.20s is not a port", u.Port()).WithFix("use one from 1 to 65535")
		}
		if port := strconv.FormatUint(n, 10); port != DefaultPort(u.Scheme) {
			host += ":" + port
		}
	}
	c.Host = host
	if c.Path == "" {
		c.Path = "/"
	}
	c.RawQuery = EscapeQuery(c.RawQuery)
	return &c, nil
}

// EscapeQuery percent-encodes what net/url leaves raw in a query and a browser does not.
func EscapeQuery(query string) string {
	var b strings.Builder
	for _, c := range []byte(query) {
		if c <= ' ' || c > '~' || c == '"' || c == '<' || c == '>' {
			fmt.Fprintf(&b, "%%%02X", c)
		} else {
			b.WriteByte(c)
		}
	}
	return b.String()
}

// Host returns a lower-case ASCII name, or an address in its usual spelling.
func Host(host string) (string, error) {
	if strings.Contains(host, ":") {
		addr, err := netip.ParseAddr(host)
		if err != nil || addr.Zone() != "" {
			return "", fmt.Errorf("bad IPv6 address %q", host)
		}
		return addr.Unmap().String(), nil
	}
	host = Fold(host)
	labels := strings.Split(strings.TrimSuffix(host, "."), ".")
	for _, label := range labels {
		if label == "" || len(host) > 254 || strings.Trim(label, "abcdefghijklmnopqrstuvwxyz0123456789-_") != "" {
			return "", fmt.Errorf("bad host name %q", host)
		}
	}
	if last := labels[len(labels)-1]; strings.Trim(last, "0123456789") == "" || isIPv4Number(last) {
		return parseIPv4(labels)
	}
	return host, nil
}

// Fold is the part of [Host] that refuses nothing, for text that need not name a
// site, such as a pattern or a proxy's address. It returns a name in lower-case
// ASCII where it has such a form, and an address in its shortest spelling.
func Fold(host string) string {
	if addr, err := netip.ParseAddr(host); err == nil {
		return addr.String()
	}
	if !strings.ContainsFunc(host, func(r rune) bool { return r >= utf8.RuneSelf }) {
		return strings.ToLower(host)
	}
	profile := idna.New(idna.MapForLookup(), idna.StrictDomainName(false), idna.CheckHyphens(false))
	if ascii, err := profile.ToASCII(host); err == nil {
		return ascii
	}
	return host
}

// parseIPv4 reads the spellings of the WHATWG URL standard, such as 0x7f.1,
// 0177.0.0.1 and 2130706433.
func parseIPv4(labels []string) (string, error) {
	var ip uint64
	for i, label := range labels {
		n, err := ipv4Number(label)
		bits := 8
		if i == len(labels)-1 {
			bits = 32 - 8*i
		}
		if err != nil || len(labels) > 4 || n >= 1<<bits {
			return "", fmt.Errorf("bad IPv4 address %q", strings.Join(labels, "."))
		}
		ip = ip<<bits | n
	}
	return netip.AddrFrom4([4]byte{byte(ip >> 24), byte(ip >> 16), byte(ip >> 8), byte(ip)}).String(), nil
}

func isIPv4Number(label string) bool {
	_, err := ipv4Number(label)
	return err == nil
}

func ipv4Number(label string) (uint64, error) {
	if hex, ok := strings.CutPrefix(label, "0x"); ok {
		return strconv.ParseUint("0"+hex, 16, 64)
	}
	if strings.HasPrefix(label, "0") {
		return strconv.ParseUint(label, 8, 64)
	}
	return strconv.ParseUint(label, 10, 64)
}
