package pac

import (
	"fmt"
	"net/netip"
	"net/url"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/idna"
)

// ScriptURL returns u as Chromium shows it to a script: with a lower-case ASCII
// host, and without credentials, fragment or default port. An https URL also
// loses its path and query, which a proxy would never see.
func ScriptURL(u *url.URL) string {
	scheme := strings.ToLower(u.Scheme)
	secure := scheme == "https" || scheme == "wss"
	host := canonicalHost(u.Hostname())
	if strings.Contains(host, ":") {
		host = "[" + host + "]"
	}
	defaultPort := "80"
	if secure {
		defaultPort = "443"
	}
	if port := strings.TrimLeft(u.Port(), "0"); port != "" && port != defaultPort {
		host += ":" + port
	}
	if secure {
		return scheme + "://" + host + "/"
	}
	// Resolving removes dot segments.
	return scheme + "://" + host + escapeUnprintable(u.ResolveReference(u).RequestURI())
}

func canonicalHost(host string) string {
	if ip, err := netip.ParseAddr(host); err == nil {
		return ip.String()
	}
	if !isASCII(host) {
		if ascii, err := idna.Lookup.ToASCII(host); err == nil {
			return ascii
		}
	}
	return strings.ToLower(host)
}

func isASCII(s string) bool {
	return !strings.ContainsFunc(s, func(r rune) bool { return r >= utf8.RuneSelf })
}

// escapeUnprintable percent-encodes what net/url leaves raw in a query.
func escapeUnprintable(s string) string {
	var b strings.Builder
	b.Grow(len(s))
	for _, c := range []byte(s) {
		if c <= ' ' || c > '~' || c == '"' || c == '<' || c == '>' {
			fmt.Fprintf(&b, "%%%02X", c)
		} else {
			b.WriteByte(c)
		}
	}
	return b.String()
}
