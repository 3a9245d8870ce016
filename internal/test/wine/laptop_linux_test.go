package wine

import (
	"encoding/binary"
	"encoding/hex"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pacfetch/internal/test/testnet"
)

// A laptop is a Windows installation of its own, with one account.
type laptop struct {
	wine, exe string
	prefix    string
	env       []string
}

// newLaptop starts Wine in a copy of the prefix that .ci/install made.
func newLaptop(t *testing.T) *laptop {
	l := &laptop{wine: testnet.Program(t, "wine"), prefix: t.TempDir()}
	server, template := testnet.Program(t, "wineserver"), filepath.Join(testnet.Tools(), "wine")
	for _, name := range []string{"system.reg", "user.reg", "userdef.reg"} {
		data, err := os.ReadFile(filepath.Join(template, name))
		if err != nil {
			testnet.Missing(t, "the Wine prefix")
		}
		testnet.WriteFile(t, l.prefix, name, string(data))
	}
	testnet.WriteFile(t, l.prefix, ".update-timestamp", "disable\n")
	for link, target := range map[string]string{
		"dosdevices/c:": "../drive_c", "dosdevices/z:": "/", "drive_c/windows": filepath.Join(template, "drive_c", "windows"),
	} {
		link = filepath.Join(l.prefix, link)
		check(t, os.MkdirAll(filepath.Dir(link), 0o755))
		check(t, os.Symlink(target, link))
	}
	check(t, os.CopyFS(filepath.Join(l.prefix, "drive_c", "users"), os.DirFS(filepath.Join(template, "drive_c", "users"))))
	l.exe = testnet.WindowsBinary(t)
	l.env = []string{
		"WINEPREFIX=" + l.prefix, "WINEDEBUG=-all", "WINEDLLOVERRIDES=mscoree=;mshtml=;winemenubuilder.exe=",
		"TMPDIR=" + t.TempDir(), // where Wine's programs find their server
	}

	// Wine's services outlive the program that starts them, so they get no pipe to hold open.
	owner := l.user(t)
	t.Cleanup(func() { _, _ = owner.Other(server, "--kill").Run(), owner.Other(server, "--wait").Run() })
	check(t, owner.Other(server, "--persistent=120").Run())
	check(t, owner.Other(l.wine, "cmd", "/c", "exit").Run())
	l.setProxy(t, proxySetting{}) // Wine begins with auto-detect on, which would ask the network
	return l
}

// user returns the laptop's user, in a new working folder.
func (l *laptop) user(t *testing.T) *testnet.User {
	u := testnet.NewUser(t)
	u.Env, u.Launch = append(u.Env, l.env...), []string{l.wine, l.exe}
	return u
}

// run runs one of Windows' programs, which must succeed.
func (l *laptop) run(t *testing.T, args ...string) string {
	t.Helper()
	out := testnet.Run(t, l.user(t).Other(l.wine, args...))
	if out.Code != 0 {
		t.Fatal(out)
	}
	return out.Stdout
}

// A proxySetting is what Windows' proxy page holds.
type proxySetting struct{ server, bypass, pac string }

// setProxy saves s as Windows does, in the value that WinHTTP reads.
func (l *laptop) setProxy(t *testing.T, s proxySetting) {
	t.Helper()
	const version, direct, manual, script = 0x46, 1, 2, 4
	flags := uint32(direct)
	if s.server != "" {
		flags |= manual
	}
	if s.pac != "" {
		flags |= script
	}
	value, _ := binary.Append(nil, binary.LittleEndian, []uint32{version, 1, flags})
	for _, field := range []string{s.server, s.bypass, s.pac} {
		value = append(binary.LittleEndian.AppendUint32(value, uint32(len(field))), field...)
	}
	l.run(t, "reg", "add", `HKCU\Software\Microsoft\Windows\CurrentVersion\Internet Settings\Connections`, "/f",
		"/v", "DefaultConnectionSettings", "/t", "REG_BINARY", "/d", hex.EncodeToString(append(value, make([]byte, 32)...)))
}

// windowsPath returns the name under Wine of one of this machine's files.
func windowsPath(path string) string { return "Z:" + strings.ReplaceAll(path, "/", `\`) }

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
