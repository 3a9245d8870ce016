package system

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"pacfetch/internal/test/testnet"
)

func TestGNOME(t *testing.T) {
	home := t.TempDir()
	r := Reader{Environ: []string{"HOME=" + home}} // as an MCP client leaves it
	session, gsettings := testnet.Program(t, "dbus-run-session"), testnet.Program(t, "gsettings")
	for _, tt := range []struct{ set, want string }{
		{" mode auto", "detect"},
		{" autoconfig-url http://pac.test/it's.pac", "http://pac.test/it's.pac"},
		{" mode manual;.socks host 127.0.0.1;.socks port 7891; ignore-hosts []", "[socks5://127.0.0.1:7891] [socks5://127.0.0.1:7891]"},
		{".http host http://p.test/; ignore-hosts ['10.0.0.0/8','*.corp.test']", "[http://p.test:8080] bypass"},
		{" mode none", ""},
	} {
		for change := range strings.SplitSeq(tt.set, ";") {
			cmd := exec.Command(session, append([]string{gsettings, "set"}, strings.Fields("org.gnome.system.proxy"+change)...)...)
			cmd.Env = []string{"HOME=" + home, "PATH=" + os.Getenv("PATH")}
			err := cmd.Run()
			if _, statErr := os.Stat(home + "/.config/dconf/user"); err != nil || statErr != nil {
				testnet.Missing(t, "gsettings with dconf and gsettings-desktop-schemas")
			}
		}
		s, err := r.Read(t.Context())
		if got := describe(t, s, "http://a.test/", "https://a.corp.test/"); got != tt.want || err != nil {
			t.Errorf("after %q: got %q, %v, want %q", tt.set, got, err, tt.want)
		}
	}
}

func TestKDE(t *testing.T) {
	const manual = "ProxyType=1\r\nhttpProxy=http://p.test 3128\r\nhttpsProxy=//:0\r\nsocksProxy = socks://s.test:1081\r\nNoProxyFor[$e]=corp.test, 10.0.0.0/8\r\n"
	for _, tt := range []struct{ admin, user, desktop, want string }{
		{"", manual, "", "[http://p.test:3128] [socks5://s.test:1081] bypass"},
		{"", manual + "ReversedException=true", "KDE", "bypass bypass [http://p.test:3128]"},
		{"", manual, "ubuntu:GNOME", ""},
		{manual, "ProxyType=0", "KDE", ""},
		{"ProxyType[$i]=3", "ProxyType=0", "KDE", "detect"},
		{"Proxy Config Script=file:///a.pac", "ProxyType=2\n[Other]\nProxyType=1", "", "file:///a.pac"},
		{"", "ProxyType=4\nhttpsProxy=MY_PROXY", "KDE", "[] [http://e.test:8] []"},
	} {
		home, admin := t.TempDir(), t.TempDir()
		testnet.WriteFile(t, home, ".config/kioslaverc", "\ufeff[Proxy Settings]\n"+tt.user)
		testnet.WriteFile(t, admin, "kioslaverc", "[Proxy Settings]\n"+tt.admin)
		r := Reader{Environ: []string{"HOME=" + home, "XDG_CONFIG_DIRS=" + admin, "XDG_CURRENT_DESKTOP=" + tt.desktop, "MY_PROXY=e.test:8"}}
		s, err := r.Read(t.Context())
		if got := describe(t, s, "http://a.test/", "https://a.test/", "http://wiki.corp.test/"); got != tt.want || err != nil {
			t.Errorf("%+v: got %q, %v", tt, got, err)
		}
	}
}
