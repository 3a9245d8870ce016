// Package weburl reads URLs and host names by the WHATWG URL Standard, so that
// the policy, the PAC and the dial all see the same address.
package weburl

import (
	"net"
	"net/url"
	"strconv"
	"strings"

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

// Resolve returns the canonical form of ref, a link or redirect found at base. base may be nil or empty.
func Resolve(base *url.URL, ref string) (*url.URL, error) {
	if len(ref) > maxURLLength {
		return nil, fail.New(fail.Invalid, "the URL is longer than %d bytes", maxURLLength)
	}
	link := Link(base, ref)
	scheme, rest, _ := strings.Cut(link, "://")
	switch {
	case link == "":
		return nil, fail.New(fail.Invalid, "%.200q is not a URL", Redact(ref)).WithFix(Fix)
	case scheme != "http" && scheme != "https":
		return nil, fail.New(fail.Invalid, "%.200q is not an http or https URL", Redact(ref)).WithFix(Fix)
	}
	// The standard's form leaves no doubt about where each part ends.
	u := &url.URL{Scheme: scheme}
	rest, u.RawFragment, _ = strings.Cut(rest, "#")
	rest, u.RawQuery, u.ForceQuery = strings.Cut(rest, "?")
	u.ForceQuery = u.ForceQuery && u.RawQuery == ""
	slash := strings.IndexByte(rest, '/')
	u.Host, u.RawPath = rest[:slash], rest[slash:]
	u.Path, u.Fragment = unescape(u.RawPath), unescape(u.RawFragment)
	if login, host, ok := strings.Cut(u.Host, "@"); ok {
		name, password, hasPassword := strings.Cut(login, ":")
		u.Host, u.User = host, url.User(unescape(name))
		if hasPassword {
			u.User = url.UserPassword(unescape(name), unescape(password))
		}
	}
	return Canonical(u)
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
