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

// javaClient prints a property, and then each URL's page by both of Java's clients.
const javaClient = `import java.net.*;
import java.net.http.*;

class Get {
	public static void main(String[] urls) throws Exception {
		System.out.println(System.getProperty("greeting"));
		var client = HttpClient.newHttpClient();
		for (var url : urls) {
			System.out.write(URI.create(url).toURL().openStream().readAllBytes());
			var request = HttpRequest.newBuilder(URI.create(url)).build();
			System.out.println(client.send(request, HttpResponse.BodyHandlers.ofString()).body());
		}
	}
}`

// Only the proxy resolves a.test, so a page from there shows that the program was routed.
func TestExecGivesRoutesAndRoots(t *testing.T) {
	t.Parallel()
	w := newWeb(t)
	w.Handle("/npm/tides", testnet.Content("application/json",
		`{"name":"tides","dist-tags":{"latest":"1.2.3"},"versions":{"1.2.3":{"name":"tides","version":"1.2.3"}}}`))
	w.Handle("/conda/", http.NotFoundHandler())
	w.Handle("/conda/noarch/repodata.json", testnet.Content("application/json", `{"info":{"subdir":"noarch"},
		"packages":{"tides-1.2.3-0.tar.bz2":{"name":"tides","version":"1.2.3","build":"0","build_number":0}}}`))
	routes := testnet.Routes{"*": openProxy(t).Hop}
	// The user's own settings trust this other site.
	ownCA := testnet.NewCA(t)
	own := testnet.NewTLSSite(t, ownCA, w)
	run := func(name string, f func(*testing.T, *testnet.User)) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			u := w.user(t, routes)
			u.Setenv("TMPDIR", filepath.Dir(u.WriteFile("my files/keep", "")))
			f(t, u)
			if left, _ := filepath.Glob(filepath.Join(u.Home, "my files", "pacfetch*")); left != nil {
				t.Errorf("exec left %q behind", left)
			}
		})
	}

	run("java", func(t *testing.T, u *testnet.User) {
		u.Setenv("JAVA_TOOL_OPTIONS", "-Dgreeting=hello -XX:TieredStopAtLevel=1 -Djavax.net.ssl.trustStorePassword=changeit "+
			"-Dhttps.proxyHost=127.0.0.2 -Dhttp.nonProxyHosts=*.test")
		got := u.Run("exec", "--", "sh", "-c", `echo "$http_proxy"; exec "$@"`, "sh", testnet.Program(t, "java"),
			u.WriteFile("Get.java", javaClient), w.plain.URL("a.test", "/"), w.secure.URL("a.test", "/"))
		wantExit(t, got, 0)
		if strings.Count(got.Stdout, "Served to a.test") != 4 || !strings.Contains(got.Stdout, "\nhello\n") {
			t.Errorf("want the user's property and four pages, got %v", got)
		}
		login, _, _ := strings.Cut(got.Stdout, "@")
		wantWords(t, got.Stderr, "Picked up JAVA_TOOL_OPTIONS")
		wantNone(t, got.Stderr, strings.TrimPrefix(login, "http://pacfetch:"))
	})
	run("wget", func(t *testing.T, u *testnet.User) {
		u.WriteFile(".wgetrc", "output_document = -\nca_certificate = "+ownCA.File)
		got := u.Run("exec", "--", testnet.Program(t, "wget"), w.secure.URL("a.test", "/"), own.URL("own.test", "/"))
		wantExit(t, got, 0)
		wantWords(t, got.Stdout, "Served to a.test", "Served to own.test")
	})
	search := func(t *testing.T, u *testnet.User, site *testnet.Site) {
		got := u.Run("exec", "--", testnet.Program(t, "micromamba"), "search", "tides",
			"--override-channels", "--channel", site.URL("a.test", "/conda"))
		wantExit(t, got, 0)
		wantWords(t, got.Stdout, "1.2.3")
	}
	run("micromamba", func(t *testing.T, u *testnet.User) { search(t, u, w.secure) })
	for _, rc := range []string{"channels: []\n# ssl_verify: false\n", "ssl_verify: true\n"} {
		run("micromamba with no root in its file", func(t *testing.T, u *testnet.User) {
			u.WriteFile(".condarc", rc)
			search(t, u, w.secure)
		})
	}
	run("micromamba with its own root", func(t *testing.T, u *testnet.User) {
		u.WriteFile(".condarc", "ssl_verify: "+ownCA.File)
		search(t, u, own)
	})
	view := func(t *testing.T, u *testnet.User, site *testnet.Site) {
		got := u.Run("exec", "--", testnet.Program(t, "npm"), "view", "tides", "version",
			"--registry", site.URL("a.test", "/npm/"), "--no-update-notifier", "--fetch-retries=0")
		wantExit(t, got, 0)
		wantWords(t, got.Stdout, "1.2.3")
	}
	run("npm with a root of the system's", func(t *testing.T, u *testnet.User) {
		u.Setenv("PACFETCH_CA_FILE", "")
		u.Setenv("SSL_CERT_FILE", w.ca.File)
		// Some builds of Node would read that variable by themselves.
		u.Setenv("NODE_OPTIONS", "--use-bundled-ca")
		view(t, u, w.secure)
	})
	run("npm with its own root", func(t *testing.T, u *testnet.User) {
		u.Setenv("NODE_EXTRA_CA_CERTS", ownCA.File)
		view(t, u, own)
	})
	run("git", func(t *testing.T, u *testnet.User) {
		git := testnet.Program(t, "git")
		wantExit(t, testnet.Run(t, u.Other(git, "init", "--bare", "empty.git")), 0)
		u.WriteFile("empty.git/info/refs", "")
		w.Handle("/empty.git/", http.FileServer(http.Dir(u.Home)))
		wantExit(t, u.Run("exec", "--", git, "ls-remote", w.secure.URL("a.test", "/empty.git")), 0)
		u.Setenv("GIT_SSL_CAINFO", ownCA.File)
		wantExit(t, u.Run("exec", "--", git, "ls-remote", own.URL("a.test", "/empty.git")), 0)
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
