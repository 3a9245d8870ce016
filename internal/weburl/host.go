package weburl

import (
	"fmt"
	"net/netip"
	"strings"
	"unicode/utf8"

	whatwg "github.com/nlnwa/whatwg-url/url"
	"golang.org/x/net/idna"
)

// Host returns a lower-case ASCII name, or an address in its usual spelling.
// It refuses the names that the standard allows and no name server could hold.
func Host(host string) (string, error) {
	if strings.Contains(host, ":") {
		addr, err := netip.ParseAddr(host)
		if err != nil || addr.Zone() != "" {
			return "", fmt.Errorf("bad IPv6 address %q", host)
		}
		return addr.Unmap().String(), nil
	}
	host = Fold(host)
	var last string
	for last = range strings.SplitSeq(strings.TrimSuffix(host, "."), ".") {
		if last == "" || len(host) > 254 || strings.Trim(last, nameBytes) != "" {
			return "", fmt.Errorf("bad host name %q", host)
		}
	}
	if addr, _ := netip.ParseAddr(host); addr.IsValid() || last[0] < '0' || last[0] > '9' {
		return host, nil
	}
	u, err := whatwg.Parse("http://" + host) // for spellings such as 0x7f.1 and 2130706433
	if err != nil {
		return "", fmt.Errorf("bad IPv4 address %q", host)
	}
	return u.Hostname(), nil
}

const nameBytes = "abcdefghijklmnopqrstuvwxyz0123456789-_"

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
