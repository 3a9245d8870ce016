package pacsource

import (
	"encoding/binary"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"pacfetch/internal/test/testnet"
)

func TestSystemParsers(t *testing.T) {
	const url = "http://pac.test/a.pac"
	blob := func(flags uint32, fields ...string) []byte {
		b := binary.LittleEndian.AppendUint32(make([]byte, 8), flags)
		for _, field := range fields {
			b = append(binary.LittleEndian.AppendUint32(b, uint32(len(field))), field...)
		}
		return b
	}
	scutil := func(lines string) string {
		return parseScutil("<dictionary> {\n" + lines + "\n  __SCOPED__ : <dictionary> {\n    ProxyAutoConfigEnable : 1\n  }\n}\n")
	}
	const gnome = "org.gnome.system.proxy "
	for i, tt := range []struct{ got, want string }{
		{scutil("  ProxyAutoConfigEnable : 1\n  ProxyAutoConfigURLString : " + url), url},
		{scutil("  ProxyAutoConfigEnable : 0\n  ProxyAutoConfigURLString : " + url), ""},
		{scutil("  ProxyAutoConfigEnable : 1\n  ProxyAutoDiscoveryEnable : 1\n  ProxyAutoConfigURLString : " + wpadURL), "wpad"},
		{parseGSettings(gnome + "autoconfig-url '" + url + "'\n" + gnome + "mode 'auto'\n"), url},
		{parseGSettings(gnome + "autoconfig-url '" + url + "'\n" + gnome + "mode 'none'\n"), ""},
		{parseGSettings(gnome + "autoconfig-url ''\n" + gnome + "mode 'auto'\n"), "wpad"},
		{parseWindows(url, blob(9)), url},
		{parseWindows("", blob(5, "p:1", "", url)), url},
		{parseWindows("", blob(1, "", "", url)), ""},
		{parseWindows("", blob(13, "", "", url)[:26]), "wpad"},
		{parseWindows("", nil), ""},
		{filepath.ToSlash(parseOrigin("file:///C:/a%20b.pac").path), "C:/a b.pac"},
		{filepath.ToSlash(parseOrigin("file://localhost/a.pac").path), "/a.pac"},
	} {
		if tt.got != tt.want {
			t.Errorf("case %d: got %q, want %q", i, tt.got, tt.want)
		}
	}
}

func TestGNOME(t *testing.T) {
	const url = "http://pac.test/it's.pac"
	home := t.TempDir()
	if got, err := gnomeLocation(t.Context(), []string{"HOME=" + home}); got != "" || err != nil {
		t.Errorf("without a desktop: got %q, %v", got, err)
	}
	environ := append(os.Environ(), "GSETTINGS_BACKEND=keyfile", "XDG_CONFIG_HOME="+home)
	for key, value := range map[string]string{"mode": "auto", "autoconfig-url": url} {
		cmd := exec.Command("gsettings", "set", "org.gnome.system.proxy", key, value)
		cmd.Env = environ
		if cmd.Run() != nil {
			testnet.Missing(t, "gsettings with gsettings-desktop-schemas")
		}
	}
	if got, err := gnomeLocation(t.Context(), environ); got != url || err != nil {
		t.Errorf("got %q, %v, want %q", got, err, url)
	}
}
