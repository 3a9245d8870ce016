package gateway_test

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"pacfetch/internal/test/testnet"
)

// newLoginSite returns a site whose /login?as=NAME sets a cookie, and whose pages say whose it is.
func newLoginSite(t *testing.T) func(path string) args {
	testnet.Program(t, "agent-browser")
	testnet.Program(t, "chromium")
	site := testnet.NewSite(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		who := "nobody"
		if name := r.FormValue("as"); name != "" {
			who = name
			http.SetCookie(w, &http.Cookie{Name: "who", Value: name, MaxAge: 3600})
		} else if cookie, err := r.Cookie("who"); err == nil {
			who = cookie.Value
		}
		if r.URL.Path == "/pay.csv" {
			w.Header().Set("Content-Disposition", "attachment")
		}
		fmt.Fprint(w, testnet.Article("Hello "+who, "")+`<input type="file" aria-label="File">`)
	}))
	return func(path string) args { return args{"url": site.URL("wiki.test", path), "session": "work"} }
}

// profiles returns the folders of the running browsers.
func (r *rig) profiles() []string {
	dir, err := os.ReadFile(filepath.Join(r.stateDir, "run-dir"))
	check(r.t, err)
	found, err := filepath.Glob(string(dir) + "/pacfetch-*")
	check(r.t, err)
	return found
}

// processesIn returns the processes whose arguments name dir.
func processesIn(dir string) (found []string) {
	all, _ := filepath.Glob("/proc/[0-9]*")
	for _, process := range all {
		if argv, _ := os.ReadFile(process + "/cmdline"); strings.Contains(string(argv), dir) {
			found = append(found, process)
		}
	}
	return found
}

func TestBrowsersAreEachUsersOwn(t *testing.T) {
	t.Parallel()
	page, r := newLoginSite(t), newRig(t)
	r.serve("--max-sessions", "1", "--max-browsers", "2", "--files-dir", "files", "--timeout", "60")
	alice, bob, work := r.join("alice"), r.join("bob"), args{"session": "work"}
	alice.call("browser_navigate", page("/login?as=alices-secret"), "Hello alices-secret")
	alice.call("browser_session", args{"action": "save", "session": "work"}, "saved")
	alice.call("browser_session", nil, "work", "ready")
	alice.call("browser_session", args{"action": "prepare", "session": "second"}, "(isError)", "limit of 1")
	hers := r.profiles()

	lacks(t, "another user's status", bob.call("browser_session", nil), "work")
	bob.call("browser_snapshot", work, "has no page open")
	bob.call("browser_session", args{"action": "forget", "session": "work"}, "was not open")
	alice.call("fetch", page("/"), "engine: http", "Hello alices-secret")
	bob.call("fetch", page("/"), "(isError) error: login:", "has no login")

	// A browser that is only kept warm gives way to another user's, and one in use does not.
	rendered := page("/")
	rendered["engine"], rendered["fresh"] = "agent-browser", true
	alice.call("fetch", rendered, "Hello alices-secret")
	bob.call("browser_navigate", page("/"), "Hello nobody")
	bob.call("fetch", page("/"), "Hello nobody")
	r.join("carol").call("browser_navigate", page("/"), "(isError) error: policy:", "limit of 2 browsers", "--max-browsers")

	saved := match(t, `downloaded (\S+/files/alice-\w+/pay.csv)`, alice.call("browser_navigate", page("/pay.csv")))
	for _, path := range []string{saved, "pay.csv", filepath.Join("..", filepath.Base(filepath.Dir(saved)), "pay.csv")} {
		bob.call("browser_fill", args{"target": "File", "text": path, "session": "work"}, "(isError)", "cannot upload", "/files/bob-")
	}
	alice.call("browser_fill", args{"target": "File", "text": "pay.csv", "session": "work"}, "with pay.csv")
	alice.call("browser_snapshot", work, "Hello alices-secret")
	if len(hers) != 1 || len(r.profiles()) != 2 || len(processesIn(hers[0])) == 0 {
		t.Fatalf("one user's browser is in %q, and two users' are in %q", hers, r.profiles())
	}
	r.assertNotKept("alices-secret")

	if out := r.Run("serve", "rotate-key"); out.Code != 2 || !strings.Contains(out.Stderr, "another pacfetch serve is using") {
		t.Errorf("rotating the key of a running gateway: %v", out)
	}

	r.token("revoke", "bob")
	testnet.Eventually(t, "a revoked user's browser to stop", func() bool { return len(r.profiles()) == 1 })

	// A crash ends the browsers, and loses no saved login. Nor does a new key.
	r.server.Signal(os.Kill)
	r.server.Wait()
	testnet.Eventually(t, "the browsers to die with the gateway", func() bool { return len(processesIn(hers[0])) == 0 })
	keyFile := filepath.Join(r.Home, "moved.key")
	check(t, os.Rename(filepath.Join(r.stateDir, "gateway.key"), keyFile))
	contains(t, "rotate-key", r.Run("serve", "rotate-key", "--state-key-file", keyFile).String(), "exit 0", "the key in "+keyFile)
	r.serve("--state-key-file", keyFile, "--browser-idle", "1s", "--timeout", "60")
	if _, err := os.Stat(filepath.Dir(hers[0])); err == nil {
		t.Error("the killed gateway's profiles are still there")
	}
	alice.call("browser_navigate", page("/"), "Hello alices-secret")
	testnet.Eventually(t, "the idle session to expire", func() bool {
		time.Sleep(200 * time.Millisecond) // within the rate limit
		return strings.Contains(alice.call("browser_session", nil), "expired") && len(r.profiles()) == 0
	})
}

func needBubblewrap(t *testing.T) {
	if out, err := exec.Command(testnet.Program(t, "bwrap"), "--unshare-pid", "--ro-bind", "/", "/", "--proc", "/proc", "true").CombinedOutput(); err != nil {
		t.Skipf("bubblewrap does not run here: %s", out)
	}
}

// The browser is started through a script that first lists what it can read.
func TestSandboxHidesStateAndOtherUsers(t *testing.T) {
	t.Parallel()
	needBubblewrap(t)
	page := newLoginSite(t)
	for mode, want := range map[string]string{"require": "", "off": "state files config profile gateway"} {
		r := newRig(t)
		r.configure("# hush")
		chromium := r.WriteFile("chromium", fmt.Sprintf(`#!/bin/sh
			{
				test -s %q && echo state
				test -e %q && echo files
				grep -q hush %q && echo config
				for file in "$TMPDIR"/../*/profile; do test "$file" -ef "$TMPDIR/profile" || { test -r "$file" && echo profile; }; done
				grep -aqs 'pacfetch.serv[e].--sandbox' /proc/[0-9]*/cmdline && echo gateway
			} >"$TMPDIR/seen"
			exec %q "$@"`, filepath.Join(r.stateDir, "gateway.key"), r.WriteFile("files/another/file", ""), filepath.Join(r.Home, "config.toml"), testnet.Program(t, "chromium")))
		check(t, os.Chmod(chromium, 0o755))
		r.serve("--sandbox", mode, "--files-dir", "files", "--chromium-bin", chromium, "--timeout", "60")
		alice, bob := r.join("alice"), r.join("bob")
		alice.call("browser_navigate", page("/"), "Hello")
		first := r.profiles()[0]
		bob.call("browser_navigate", page("/"), "Hello")
		for _, dir := range r.profiles() {
			seen, err := os.ReadFile(filepath.Join(dir, "seen"))
			check(t, err)
			if got := strings.Join(strings.Fields(string(seen)), " "); dir != first && got != want {
				t.Errorf("with --sandbox %s the second user's browser can read %q, want %q", mode, got, want)
			}
		}
		bob.call("health", nil, map[string]string{"require": "run inside bubblewrap", "off": "no sandbox, as --sandbox is off"}[mode])
	}
}

// Each program is started through a script that fails if it can see the key.
func TestEveryEngineWorksInTheSandbox(t *testing.T) {
	t.Parallel()
	needBubblewrap(t)
	r, ca := newRig(t), testnet.NewCA(t)
	guarded := func(name string) string {
		path := r.WriteFile(name, fmt.Sprintf("#!/bin/sh\ntest -e %q && exit 9\nexec %q \"$@\"", filepath.Join(r.stateDir, "gateway.key"), testnet.Program(t, name)))
		check(t, os.Chmod(path, 0o755))
		return path
	}
	testnet.Program(t, "agent-browser")
	camofox := fmt.Sprintf("%q --import %q %q %q", guarded("node"), script(t, "../../../testdata/over-chromium.mjs"),
		filepath.Join(testnet.NodeModule(t, "@askjo/camofox-browser"), "server.js"), testnet.Program(t, "chromium"))
	r.serve("--servo-bin", guarded("servo-fetch"), "--chromium-bin", guarded("chromium"), "--camofox-cmd", camofox, "--ca-file", ca.File, "--timeout", "60")
	page, alice := testnet.HTML(testnet.Article("Minutes", "")), r.join("alice")
	secure, plain := testnet.NewTLSSite(t, ca, page), testnet.NewSite(t, page)
	for engine, site := range map[string]*testnet.Site{"servo": secure, "agent-browser": secure, "camofox": plain} {
		alice.call("fetch", args{"url": site.URL("wiki.test", "/"), "engine": engine, "js": "document.title + 6*7", "screenshot": true}, "Minutes42")
	}
}

func TestHealthAdmitsWhatIsNotIsolated(t *testing.T) {
	r := newRig(t)
	check(t, os.Chmod(r.WriteFile("bin/bwrap", "#!/bin/sh\necho 'bwrap: No permissions to create new namespace' >&2\nexit 1"), 0o755))
	r.Setenv("PATH", filepath.Join(r.Home, "bin"))
	if out := r.Run("serve", "--sandbox", "require"); out.Code != 2 || !strings.Contains(out.Stderr, "No permissions") {
		t.Errorf("want exit 2 and bubblewrap's complaint, got %v", out)
	}
	r.serve("--allow-private", "127.0.0.0/8")
	r.join("alice").call("health", nil, "you are alice", "no sandbox, as bubblewrap is installed but does not run here", "every port on loopback")
}
