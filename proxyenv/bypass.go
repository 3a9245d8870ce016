package proxyenv

import (
	"net/url"
	"strings"
	"unicode"

	"pacfetch/internal/hostmatch"
	"pacfetch/internal/weburl"
)

// A Bypass is a parsed no_proxy list. The zero value matches nothing.
type Bypass struct {
	patterns []hostmatch.Pattern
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
		b.patterns = append(b.patterns, parseEntry(entry))
	}
	return b
}

func parseEntry(entry string) hostmatch.Pattern {
	p, name := hostmatch.SplitEntry(entry)
	p.Scheme = "" // one that was pasted with the host limits nothing
	name = weburl.Fold(strings.Trim(name, "."))
	if name == hostmatch.Local || strings.Contains(name, "*") {
		p.Glob = name
		// 10.* means addresses, not 10.example.com.
		p.AddrsOnly = strings.Trim(name, "0123456789.*") == "" && strings.Trim(name, ".*") != ""
	} else {
		p.Domain = name
	}
	return p
}

// Match reports whether u should skip the proxy. It never looks a name up, so
// addresses and ranges match only URLs that are written with an address.
func (b Bypass) Match(u *url.URL) bool {
	return len(b.patterns) > 0 && hostmatch.Any(b.patterns, hostmatch.TargetOf(u))
}
