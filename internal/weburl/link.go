package weburl

import (
	"fmt"
	"net/url"
	"strconv"
	"strings"
	"unicode/utf8"

	whatwg "github.com/nlnwa/whatwg-url/url"
	"golang.org/x/text/encoding"
)

// Link returns the absolute address of any scheme that a browser makes of ref
// on the page at base, or "" if it makes none. base may be nil or empty.
func Link(base *url.URL, ref string) string {
	if link, ok := plainLink(base, ref); ok {
		return link
	}
	return standardLink(base, ref)
}

func standardLink(base *url.URL, ref string) string {
	var from string
	if base != nil && base.Host != "" {
		from = String(base)
	}
	// Browsers escape a Location's bytes as they are, and the library would replace those that are not UTF-8.
	if !utf8.ValidString(ref) {
		ref = escape(ref, func(c byte) bool { return c >= utf8.RuneSelf })
	}
	u, err := whatwg.ParseRef(from, ref)
	if err != nil {
		return ""
	}
	link := u.Href(false)
	if u.IsSpecialScheme() && strings.ContainsAny(u.Pathname(), "^|") {
		// Chromium escapes both in a path. The standard has come to escape '^', and the library neither.
		end := strings.IndexAny(link+"?", "?#")
		start := end - len(u.Pathname())
		link = link[:start] + escape(link[start:end], func(c byte) bool { return c == '^' || c == '|' }) + link[end:]
	}
	return link
}

// plainLink resolves the references that the standard would leave as they are,
// which are most of a page's, for a fiftieth of the library's work.
func plainLink(base *url.URL, ref string) (link string, ok bool) {
	var origin, rest string
	if scheme, after, _ := strings.Cut(ref, "://"); scheme == "http" || scheme == "https" {
		authority, _, found := strings.Cut(after, "/")
		host, port, hasPort := strings.Cut(authority, ":")
		n, _ := strconv.ParseUint(port, 10, 16)
		if hasPort && (strconv.FormatUint(n, 10) != port || port == DefaultPort(scheme)) {
			return "", false
		}
		top := host[strings.LastIndexByte(host, '.')+1:]
		if !found || top == "" || top[0] < 'a' || strings.Trim(host, nameBytes+".") != "" || strings.Contains(host, "xn--") {
			return "", false
		}
		rest = after[len(authority):]
	} else if base != nil && base.Host != "" && base.User == nil && strings.HasPrefix(ref, "/") &&
		!strings.HasPrefix(ref, "//") {
		origin, rest = Origin(base), ref
	} else {
		return "", false
	}
	for i := range len(rest) {
		c := rest[i]
		if c <= '"' || c >= '{' && c != '~' || c == '\'' || c == '<' || c == '>' || c == '\\' || c == '^' || c == '`' {
			return "", false
		}
	}
	if strings.Contains(rest, "/.") || strings.Contains(rest, "/%2") {
		return "", false
	}
	return origin + ref, true
}

// InEncoding returns ref, a link on a page in a legacy encoding, with its
// query escaped in that encoding, which is how a browser sends it.
func InEncoding(ref string, enc encoding.Encoding) string {
	address, _, _ := strings.Cut(ref, "#")
	before, query, _ := strings.Cut(address, "?")
	if !strings.ContainsFunc(query, func(r rune) bool { return r >= utf8.RuneSelf }) {
		return ref
	}
	var b strings.Builder
	for _, r := range query {
		encoded, err := enc.NewEncoder().String(string(r))
		if err != nil || strings.HasPrefix(encoded, "&#") {
			encoded = url.QueryEscape(fmt.Sprintf("&#%d;", r))
		}
		b.WriteString(escape(encoded, func(c byte) bool { return c >= utf8.RuneSelf || r >= utf8.RuneSelf && c == '#' }))
	}
	return before + "?" + b.String() + ref[len(address):]
}

// EscapeQuery percent-encodes what net/url leaves raw in a query and a browser does not.
func EscapeQuery(query string) string {
	return escape(query, func(c byte) bool { return c <= ' ' || c > '~' || c == '"' || c == '<' || c == '>' })
}

func escape(s string, must func(byte) bool) string {
	clean := 0
	for clean < len(s) && !must(s[clean]) {
		clean++
	}
	if clean == len(s) {
		return s
	}
	var b strings.Builder
	for i := range len(s) {
		if must(s[i]) {
			fmt.Fprintf(&b, "%%%02X", s[i])
		} else {
			b.WriteByte(s[i])
		}
	}
	return b.String()
}
