package e2e

import (
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"pacfetch/internal/test/testnet"
)

// busConfig is a session bus that starts no service by itself.
const busConfig = `<busconfig><type>session</type><listen>unix:path=SOCKET</listen><policy context="default">
<allow send_destination="*"/><allow receive_sender="*"/><allow own="*"/></policy></busconfig>`

func startBus(t *testing.T, u *testnet.User) {
	socket := filepath.Join(u.Home, "bus")
	config := u.WriteFile("bus.conf", strings.Replace(busConfig, "SOCKET", socket, 1))
	testnet.Start(t, u.Other(testnet.Program(t, "dbus-daemon"), "--nofork", "--config-file", config))
	testnet.Eventually(t, "the bus", func() bool {
		_, err := os.Stat(socket)
		return err == nil
	})
	u.Setenv("DBUS_SESSION_BUS_ADDRESS", "unix:path="+socket)
}

// startKeychain starts GNOME's Secret Service on the user's bus, unlocked.
func startKeychain(t *testing.T, u *testnet.User) {
	cmd := u.Other(testnet.Program(t, "gnome-keyring-daemon"), "--foreground", "--unlock", "--components=secrets")
	cmd.Stdin = strings.NewReader("login password")
	testnet.Start(t, cmd)
	testnet.Eventually(t, "the keychain", func() bool { return u.Run("password", "clear", "ready.test").Code == 0 })
}

func TestKeychain(t *testing.T) {
	t.Parallel()
	w := newWeb(t)
	squid := w.squid(t, testnet.SquidOptions{NTLM: true, NTLMPassword: awkwardPassword})
	socks := testnet.NewSOCKS5Proxy(t, testnet.ProxyOptions{User: "tunnel", Password: " 密码 "})
	u := w.user(t, testnet.Routes{"squid.test": squid.Hop, "socks.test": socks.Hop})
	page := w.secure.URL("squid.test", "/")
	set := func(host, user, input string) testnet.Output {
		return u.RunInput(input, "password", "set", host, "--user", user)
	}

	startBus(t, u)
	out := set(squid.Addr, "li", "pw")
	wantExit(t, out, 1)
	wantWords(t, out.Stderr, "no keychain", "PACFETCH_PROXY_AUTH", "password-env")

	startKeychain(t, u)
	wantFailure(t, u.Fetch(page), "proxy_auth", "pacfetch password set 127.0.0.1")
	for _, bad := range [][3]string{{"a.test", "li", ""}, {"a.test", "li", "a\nb\n"}, {"a.test", "li:s3cret", "pw"}, {"*", "li", "pw"}, {"li:s3cret@a.test", "li", "pw"}} {
		out := set(bad[0], bad[1], bad[2])
		wantExit(t, out, 2)
		wantNone(t, out.Stderr, "s3cret")
	}
	wantExit(t, set("127.0.0.1", `CORP\clerk`, "wrong\n"), 0)
	wantFailure(t, u.Fetch(page), "proxy_auth", "rejected the password", "pacfetch password set")

	wantExit(t, set("http://"+squid.Addr+"/", `CORP\clerk`, "\ufeff"+awkwardPassword+"\r\n"), 0)
	got := u.Fetch(page, "--log-level", "debug")
	wantPage(t, got, "squid.test", squid.Hop)
	wantNone(t, got.Output.Stdout+got.Output.Stderr, "s3cret")
	wantUser(t, squid, "squid.test", "clerk")

	wantExit(t, set(socks.Addr, "tunnel", " 密码 \n"), 0)
	wantPage(t, u.Fetch(w.secure.URL("socks.test", "/")), "socks.test", socks.Hop)

	// A saved password lists no site by itself.
	intranet := newIntranet(t, "Basic")
	wantExit(t, set("*.direct.test", `CORP\li`, awkwardPassword), 0)
	private := intranet.plain.URL("wiki.direct.test", "/")
	wantFailure(t, u.Fetch(private), "http", "401")
	u.WriteFile(".config/pacfetch/config.toml", "[[site-auth]]\nhost = 'wiki.direct.test'\nuser = 'CORP\\li'\n")
	wantPage(t, u.Fetch(private), "wiki.direct.test", "DIRECT")

	wantExit(t, u.Run("password", "clear", squid.Addr), 0)
	wantExit(t, u.Run("password", "clear", "127.0.0.1"), 0)
	wantFailure(t, u.Fetch(page), "proxy_auth", "none is set")
}

func TestKeychainIsAskedOnlyForALoginAndNotForEver(t *testing.T) {
	t.Parallel()
	w, open, strict := newWeb(t), openProxy(t), testnet.NewProxy(t, testnet.ProxyOptions{User: "u", Password: "p"})
	u := w.user(t, testnet.Routes{"open.test": open.Hop, "strict.test": strict.Hop + "; " + open.Hop})
	silent, err := net.Listen("unix", filepath.Join(u.Home, "bus"))
	if err != nil {
		t.Fatal(err)
	}
	defer silent.Close()
	var calls atomic.Int32
	go func() {
		for conn, err := silent.Accept(); err == nil; conn, err = silent.Accept() {
			calls.Add(1)
			defer conn.Close()
		}
	}()
	u.Setenv("DBUS_SESSION_BUS_ADDRESS", "unix:path="+silent.Addr().String())
	if wantPage(t, u.Fetch(w.secure.URL("open.test", "/")), "open.test", open.Hop); calls.Load() != 0 {
		t.Error("the keychain was asked, though no login was")
	}
	wantFailure(t, u.Fetch(w.secure.URL("strict.test", "/")), "proxy_auth", "keychain does not answer")
}
