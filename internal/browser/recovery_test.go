//go:build linux

package browser_test

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"pacfetch/engines"
	"pacfetch/internal/browser"
	"pacfetch/internal/browser/agent"
	"pacfetch/internal/browser/chromium"
	"pacfetch/internal/browser/driver"
	"pacfetch/internal/login"
	"pacfetch/internal/route"
	"pacfetch/internal/test/testnet"
	"pacfetch/internal/verdict"
	"pacfetch/internal/weburl"
)

// signalChromium sends sig to the user's Chromium, and not to the program that drives it.
func (r *rig) signalChromium(t *testing.T, sig syscall.Signal) {
	t.Helper()
	for pid, cmdline := range r.processes() {
		if strings.Contains(cmdline, "--user-data-dir=") && !strings.Contains(cmdline, "--type=") && !strings.Contains(cmdline, "pacfetch-keeper") {
			_ = syscall.Kill(pid, sig)
			return
		}
	}
	t.Fatal("Chromium is not running")
}

func TestRecovery(t *testing.T) {
	eachEngine(t, func(t *testing.T, r *rig) {
		r.WriteFile("cookies.txt", "#HttpOnly_.app.test\tTRUE\t/\tFALSE\t0\tuser\timported\n")
		if out := r.Run("cookies", "import", "cookies.txt"); out.Code != 0 {
			t.Fatal(out)
		}
		c := r.serve()
		c.ok(t, "browser_session", args{"action": "prepare"}, "ready")
		c.ok(t, "browser_navigate", args{"url": r.url("/home")}, "Hello imported")

		// A call that is given up on costs the session nothing.
		ctx, cancel := context.WithCancel(t.Context())
		abandoned := make(chan struct{})
		go func() {
			defer close(abandoned)
			_, _ = c.Try(ctx, "browser_navigate", args{"url": r.url("/silent")})
		}()
		testnet.Eventually(t, "the request", func() bool { return len(r.site.Visits("/silent")) > 0 })
		c.ok(t, "browser_session", nil, "default: busy")
		cancel()
		<-abandoned
		if reply := c.ok(t, "browser_navigate", args{"url": r.url("/home")}, "Hello imported"); strings.Contains(reply.Text, "new browser") {
			t.Errorf("the browser was restarted: %v", reply)
		}

		r.signalChromium(t, syscall.SIGKILL)
		c.fails(t, "browser_snapshot", nil, "engine", "lost its page")
		c.fails(t, "browser_click", args{"target": "Report"}, "engine", "lost its page")
		c.ok(t, "browser_session", nil, "default: broken")
		c.ok(t, "browser_navigate", args{"url": r.url("/home")}, "Hello imported", "new browser")

		c.Server.Signal(syscall.SIGKILL)
		testnet.Eventually(t, "the browser's end after kill -9", func() bool { return len(r.leftovers()) == 0 })
	})
}

// manager returns a Manager on r's network, in this process.
func (r *rig) manager(t testing.TB, opts browser.Options) *browser.Manager {
	router, err := route.New(route.Config{PAC: filepath.Join(r.Home, "proxy.pac"), CacheDir: r.Home})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(router.Close)
	r.router = router
	opts.Router, opts.RunDir, opts.Store = router, filepath.Join(r.Home, "tmp"), login.InStateDir(r.Home)
	own := chromium.Config{Environ: r.Env}
	opts.Drivers = []driver.Driver{own}
	if r.engine == agent.Name {
		opts.Drivers[0] = agent.Config{Config: own, AgentBin: testnet.Program(t, "agent-browser")}
	}
	opts.Timeout = testnet.Patience
	m := browser.NewManager(opts)
	t.Cleanup(m.Close)
	return m
}

func wantPage(t *testing.T, title string) func(verdict.Result) {
	return func(page verdict.Result) {
		t.Helper()
		if !page.OK || page.Title != title {
			t.Fatalf("got %+v, %v; want the page %q", page, page.Error, title)
		}
	}
}

func TestWedgedBrowser(t *testing.T) {
	t.Parallel()
	r := newRig(t, agent.Name)
	m := r.manager(t, browser.Options{})
	wantPage(t, "An article")(m.Navigate(t.Context(), "", browser.Navigation{URL: r.url("/article")}))
	for pid, cmdline := range r.processes() {
		if strings.Contains(cmdline, "--type=renderer") {
			_ = syscall.Kill(pid, syscall.SIGKILL)
		}
	}
	if page := m.Read(t.Context(), "", browser.Part{}); page.OK || !strings.Contains(page.Error.Message, "lost its page") {
		t.Errorf("a crashed tab gave %+v, %v", page, page.Error)
	}
	wantPage(t, "An article")(m.Navigate(t.Context(), "", browser.Navigation{URL: r.url("/article")}))

	for pid, cmdline := range r.processes() {
		if program, arguments, _ := strings.Cut(cmdline, " "); strings.Contains(program, "agent-browser") && arguments == "" {
			_ = syscall.Kill(pid, syscall.SIGKILL)
			testnet.Eventually(t, "the daemon's end", func() bool { return !testnet.Running(pid) })
		}
	}
	if page := m.Read(t.Context(), "", browser.Part{}); page.OK || !strings.Contains(page.Error.Message, "lost its page") {
		t.Errorf("without its daemon the session gave %+v, %v", page, page.Error)
	}
	wantPage(t, "An article")(m.Navigate(t.Context(), "", browser.Navigation{URL: r.url("/article")}))

	r.signalChromium(t, syscall.SIGSTOP)
	ctx, cancel := context.WithTimeout(t.Context(), time.Second)
	defer cancel()
	if page := m.Read(ctx, "", browser.Part{}); page.OK {
		t.Errorf("a stopped browser gave %+v", page)
	}
	page := m.Navigate(t.Context(), "", browser.Navigation{URL: r.url("/article")})
	if wantPage(t, "An article")(page); !strings.Contains(strings.Join(page.Notes, " "), "stopped answering") {
		t.Errorf("the notes are %q", page.Notes)
	}
}

// This also has two sessions keep their cookies apart, and one open a login of the first format.
func TestSandboxAndExpiry(t *testing.T) {
	r := newRig(t, chromium.Name)
	bwrap := testnet.Program(t, "bwrap")
	if out := testnet.Run(t, r.Other(bwrap, "--ro-bind", "/", "/", "--unshare-pid", "--proc", "/proc", "true")); out.Code != 0 {
		t.Skipf("bubblewrap cannot run here: %s", out.Stderr)
	}
	fixture, err := os.ReadFile("../login/testdata/login-v1.json")
	if err != nil {
		t.Fatal(err)
	}
	r.WriteFile("logins/session-old.json", strings.ReplaceAll(string(fixture), "http://app.test", r.url("")))
	var wrapped atomic.Int32
	m := r.manager(t, browser.Options{IdleTimeout: 2 * time.Second, Sandbox: func(argv, writable []string) []string {
		wrapped.Add(1)
		return append([]string{
			bwrap, "--ro-bind", "/", "/", "--bind", writable[0], writable[0], "--dev", "/dev", "--proc", "/proc", "--unshare-pid", "--die-with-parent", "--",
		}, argv...)
	}})
	wantPage(t, "Hello fixture, dark")(m.Navigate(t.Context(), "old", browser.Navigation{URL: r.url("/home")}))
	wantPage(t, "Hello stranger, undefined")(m.Navigate(t.Context(), "new", browser.Navigation{URL: r.url("/home")}))
	article, _ := weburl.Parse(r.url("/article"))
	if _, err := m.Engines()[0].Fetch(t.Context(), r.router.Client(route.Access{}), engines.Request{URL: article, MaxBytes: 1 << 20}); err != nil {
		t.Error(err)
	}
	if wrapped.Load() == 0 {
		t.Error("nothing ran in the sandbox")
	}
	testnet.Eventually(t, "the sessions' expiry", func() bool {
		list := m.Sessions()
		return list[0].State == browser.Expired && list[1].State == browser.Expired
	})
	testnet.Eventually(t, "the end of every idle browser", func() bool { return len(r.leftovers()) == 0 })
	if page := m.Read(t.Context(), "new", browser.Part{}); page.OK || !strings.Contains(page.Error.Message, "without use") {
		t.Errorf("reading an expired session: %+v", page.Error)
	}
}
