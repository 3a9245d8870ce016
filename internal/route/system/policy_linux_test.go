package system

import (
	"strings"
	"testing"

	"pacfetch/internal/test/testnet"
)

func TestBrowsersPolicy(t *testing.T) {
	defer func(was []browser) { browsers = was }(browsers)
	const fixed = `{"ProxyMode": "fixed_servers", "ProxyServer": "socks5://p.test:1", "ProxyBypassList": "wiki.test"}`
	for _, tt := range []struct{ first, second, want string }{
		{fixed, "", "[socks5://p.test:1] bypass"},
		{"\ufeff// ours\r\n" + `{"ProxyMode": "pac_script", "ProxyPacUrl": "http://a.test/a.pac",}`, "{", "http://a.test/a.pac"},
		{`{"ProxySettings": {"ProxyMode": "auto_detect"}}`, fixed, "detect"},
		{fixed, `{"ProxyMode": "direct"}`, ""},
		{strings.Replace(fixed, `"ProxyMode": "fixed_servers"`, `"ProxyServerMode": 2`, 1), "", "[socks5://p.test:1] bypass"},
		{`{"ProxySettings": {"ProxyServerMode": 2, "ProxyPacUrl": "http://a.test/a.pac"}}`, "", "http://a.test/a.pac"},
		{`{"ProxyServerMode": 0}`, "", ""},
		{`{"ProxyServerMode": 3}`, "", "http://desktop.test/"},
		{`{"ProxyMode": "system", "ProxyServer": "p.test:1"}`, "", "http://desktop.test/"},
		{`{"HomepageLocation": "http://a.test/"}`, "", "http://desktop.test/"},
	} {
		dir := t.TempDir()
		browsers = []browser{{name: "Chrome", folder: dir}}
		testnet.WriteFile(t, dir, "policies/managed/a.json", tt.first)
		testnet.WriteFile(t, dir, "policies/managed/b.json", tt.second)
		testnet.WriteFile(t, dir, ".config/kioslaverc", "[Proxy Settings]\nProxyType=2\nProxy Config Script=http://desktop.test/")
		s, err := (&Reader{Environ: []string{"HOME=" + dir, "XDG_CURRENT_DESKTOP=KDE"}}).Read(t.Context())
		if got := describe(t, s, "https://a.test/", "http://wiki.test/"); got != tt.want || err != nil {
			t.Errorf("%s and %s give %q, %v, want %q", tt.first, tt.second, got, err, tt.want)
		}
	}
}
