package weburl

import (
	"net/url"
	"strings"
)

// A browser sends some paths as they are, such as /50%off, which
// net/url would escape again. A URL from this package keeps the browser's
// spelling in RawPath, and these functions use it.

// Path returns u's path as a browser sends it.
func Path(u *url.URL) string {
	if u.RawPath != "" && unescape(u.RawPath) == u.Path && EscapeQuery(u.RawPath) == u.RawPath {
		return u.RawPath
	}
	return u.EscapedPath()
}

// Target returns u's path and query as a browser sends them.
func Target(u *url.URL) string {
	if u.RawQuery == "" && !u.ForceQuery {
		return Path(u)
	}
	return Path(u) + "?" + u.RawQuery
}

// String returns u as a browser writes it.
func String(u *url.URL) string {
	s := (&url.URL{Scheme: u.Scheme, User: u.User, Host: u.Host}).String() + Target(u)
	switch {
	case u.Fragment == "":
		return s
	case unescape(u.RawFragment) == u.Fragment:
		return s + "#" + u.RawFragment
	}
	return s + "#" + u.EscapedFragment()
}

// Wire returns u in a form that net/http sends with the browser's spelling: to
// a proxy as a whole URL, or to the site as a path. It is good for nothing else.
func Wire(u *url.URL, toProxy bool) *url.URL {
	path := Path(u)
	if path == u.EscapedPath() {
		return u
	}
	c := *u
	c.Opaque = path
	if toProxy || strings.HasPrefix(path, "//") {
		c.Opaque = "//" + u.Host + path
	}
	return &c
}

// unescape decodes the escapes in s, and leaves a '%' that starts none.
func unescape(s string) string {
	if !strings.Contains(s, "%") {
		return s
	}
	var b strings.Builder
	for i := 0; i < len(s); i++ {
		if s[i] == '%' {
			if c, err := url.PathUnescape(s[i:min(i+3, len(s))]); err == nil {
				b.WriteString(c)
				i += 2
				continue
			}
		}
		b.WriteByte(s[i])
	}
	return b.String()
}
