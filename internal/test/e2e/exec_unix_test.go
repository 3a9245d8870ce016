//go:build unix

package e2e

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"pacfetch/internal/test/testnet"
)

func TestExecRoutesRealPrograms(t *testing.T) {
	t.Parallel()
	w := newWeb(t)
	squid := w.squid(t, testnet.SquidOptions{NTLM: true})
	socks := testnet.StartMicrosocks(t, testnet.DaemonOptions{Hosts: []string{"socks.test"}})
	newUser := func(t *testing.T) *testnet.User {
		u := w.user(t, testnet.Routes{"squid.test": deadHop(t) + "; " + squid.Hop, "socks.test": socks.Hop})
		u.Setenv("PACFETCH_PROXY_AUTH", `CORP\clerk:pw`)
		u.Setenv("NO_PROXY", "unrelated.test")
		for _, name := range proxyVariables {
			u.Setenv(name, "http://"+testnet.DeadAddr(t))
		}
		return u
	}

	t.Run("curl", func(t *testing.T) {
		got := newUser(t).Run("exec", "--", testnet.Program(t, "curl"), "-sS", "--cacert", w.ca.File,
			w.secure.URL("squid.test", "/"), w.plain.URL("socks.test", "/"), w.plain.URL("127.0.0.1", "/"))
		wantExit(t, got, 0)
		wantWords(t, got.Stdout, "Served to squid.test", "Served to socks.test", "Served to 127.0.0.1")
	})
	t.Run("git", func(t *testing.T) {
		git, u := testnet.Program(t, "git"), newUser(t)
		u.WriteFile("origin/tides.txt", "High at noon")
		for _, command := range []string{"init", "add .", "-c user.name=test -c user.email=test@a.test commit -m Tides", "update-server-info"} {
			wantExit(t, testnet.Run(t, u.Other(git, strings.Fields("-C origin "+command)...)), 0)
		}
		w.Handle("/origin/", http.FileServer(http.Dir(u.Home)))
		wantExit(t, u.Run("exec", "--", git, "-c", "http.sslCAInfo="+w.ca.File, "clone", w.secure.URL("squid.test", "/origin/.git"), "copy"), 0)
		if got, err := os.ReadFile(filepath.Join(u.Home, "copy", "tides.txt")); string(got) != "High at noon" {
			t.Errorf("the clone holds %q, %v", got, err)
		}
	})
	t.Run("npm", func(t *testing.T) {
		w.Handle("/npm/tides", testnet.Content("application/json",
			`{"name":"tides","dist-tags":{"latest":"1.2.3"},"versions":{"1.2.3":{"name":"tides","version":"1.2.3"}}}`))
		got := newUser(t).Run("exec", "--", testnet.Program(t, "npm"), "view", "tides", "version",
			"--registry", w.secure.URL("socks.test", "/npm/"), "--cafile", w.ca.File, "--no-update-notifier", "--fetch-retries=0")
		wantExit(t, got, 0)
		wantWords(t, got.Stdout, "1.2.3")
	})
}

func TestExecIsTransparent(t *testing.T) {
	t.Parallel()
	u := testnet.NewUser(t)
	u.Setenv("GREETING", "hello")
	got := u.RunInput("input", "exec", "--", "sh", "-c", `cat; echo " $GREETING $1"; echo warning >&2; exit 7`, "sh", "--pac")
	if got.Code != 7 || got.Stdout != "input hello --pac\n" || got.Stderr != "warning\n" {
		t.Errorf("want the program's streams and exit code alone, got %v", got)
	}
	wantExit(t, u.Run("exec", "--", "sh", "-c", "kill -TERM $$"), 128+int(syscall.SIGTERM))

	got = u.Run("exec", "--", "no-such-program")
	if got.Code == 0 || !strings.Contains(got.Stderr, "no-such-program") {
		t.Errorf("want a failure that names the program, got %v", got)
	}
}

func TestExecPassesOnSignals(t *testing.T) {
	t.Parallel()
	w := newWeb(t)
	u := w.user(t, testnet.Routes{"*": openProxy(t).Hop})
	for name, signal := range map[string]syscall.Signal{"TERM": syscall.SIGTERM, "INT": syscall.SIGINT, "HUP": syscall.SIGHUP} {
		// The program still has its route while it cleans up.
		p := u.Start("exec", "--", "sh", "-c", `trap '"$1" -s "$2"; exit 9' `+name+`; echo ready; while :; do sleep 0.05; done`,
			"sh", testnet.Program(t, "curl"), w.plain.URL("a.test", "/"))
		testnet.Eventually(t, "the program to start", func() bool { return p.Stdout.String() != "" })
		p.Signal(signal)
		if code := p.Wait(); code != 9 || !strings.Contains(p.Stdout.String(), "Served to a.test") {
			t.Errorf("SIG%s: exit %d with %q, want 9 and the page", name, code, &p.Stdout)
		}
	}
}
