package system

import (
	"cmp"
	"strings"
	"unicode"
)

// windowsSetting reads Windows' strings. server is one proxy for every scheme,
// or a list such as "http=a:80;https=b:80;socks=c:1080".
func windowsSetting(detect bool, pac, server, bypass string) Setting {
	s := Setting{System: "Windows", Detect: detect, PAC: strings.TrimSpace(pac), Bypass: bypass}
	var all string
	for entry := range strings.FieldsFuncSeq(server, func(r rune) bool { return r == ';' || unicode.IsSpace(r) }) {
		switch scheme, proxy, ok := strings.Cut(strings.ToLower(entry), "="); {
		case !ok:
			all = cmp.Or(all, entry)
		case scheme == "http":
			s.HTTP = proxy
		case scheme == "https":
			s.HTTPS = proxy
		case scheme == "socks" && proxy != "" && !strings.Contains(proxy, "://"):
			s.SOCKS = "socks://" + proxy
		case scheme == "socks":
			s.SOCKS = proxy
		}
	}
	s.HTTP, s.HTTPS = cmp.Or(s.HTTP, all), cmp.Or(s.HTTPS, all)
	return s
}
