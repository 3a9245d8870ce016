//go:build linux

package browser_test

import (
	"net"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"pacfetch/internal/browser/agent"
	"pacfetch/internal/browser/camofox"
	"pacfetch/internal/browser/chromium"
	"pacfetch/internal/test/testnet"
)

func TestFetch(t *testing.T) {
	eachEngine(t, func(t *testing.T, r *rig) {
		c := r.serve("--ca-file", r.ca.File, "--servo-bin", filepath.Join(r.Home, "none"))
		fetch := func(url string, more args, want ...string) {
			t.Helper()
			more["url"], more["fresh"] = url, true
			c.ok(t, "fetch", more, want...)
		}
		fetch(r.url("/shell"), args{}, "status: 200", "engine: "+r.engine, "route: "+r.pages.Hop, "# Filled")
		fetch(r.url("/shell"), args{"format": "snapshot"}, `button "More" [ref=e`)
		fetch(r.url("/data.json"), args{}, `"answer"`, "not an HTML page")
		fetch(r.url("/data.zip"), args{}, "not an HTML page")
		fetch(r.url("/home"), args{"js": `document.cookie = "user=left"; localStorage.theme = "left"; Promise.resolve(document.cookie)`}, "user=left")
		fetch(r.url("/home"), args{}, "Hello stranger, undefined")
		if reply := c.ok(t, "fetch", args{"url": r.url("/article"), "screenshot": true}); len(reply.Images) != 1 {
			t.Errorf("no picture: %v", reply)
		}
		c.fails(t, "fetch", args{"url": r.url("/down")}, "http", "status: 503", "Back soon")
		c.fails(t, "fetch", args{"url": r.url("/empty")}, "http", "status: 404")
		c.fails(t, "fetch", args{"url": "https://denied.test/"}, "proxy_refused")
		c.fails(t, "fetch", args{"url": "http://dead.test/"}, "proxy_unreachable")
		c.fails(t, "fetch", args{"url": r.secure.URL("expired.test", "/")}, "tls")

		headers := map[string]string{"Authorization": "Bearer secret"}
		fetch(r.url("/away?to="+r.site.URL("other.test", "/echo")), args{"headers": headers}, "title: Echo")
		if from, to := r.site.Visits("/away")[0], r.site.Visits("/echo")[0]; from.Header.Get("Authorization") == "" || to.Header.Get("Authorization") != "" {
			t.Errorf("the origin got %v, and the host that it redirected to %v", from.Header, to.Header)
		}
		if r.engine == camofox.Name {
			c.fails(t, "fetch", args{"url": r.secure.URL("app.test", "/"), "headers": headers}, "unsupported", "chromium")
			fetch(r.url("/guarded"), args{"engine": "auto"}, "camofox ran because", "status: 200", "Past the guard")
			return
		}
		fetch(r.secure.URL("app.test", "/article?tls"), args{"headers": headers, "userAgent": "Tester/1"}, "status: 200", "route: "+r.pages.Hop)
		if got := r.secure.Visits("/article?tls")[0].Header; got.Get("Authorization") == "" || got.Get("User-Agent") != "Tester/1" {
			t.Errorf("over TLS the site got %v", got)
		}
		fetch(r.url("/shell"), args{"engine": "auto"}, "chromium ran because", "# Filled")
		for _, asked := range r.pages.Requests() {
			if !strings.Contains(asked.Target, ".test:") {
				t.Errorf("the browser's own traffic reached the proxy: %v", asked)
			}
		}
		c.fails(t, "fetch", args{"url": r.url("/silent"), "timeout": 3}, "timeout", "app.test")
	})
}

// A host that the person typed may be private, for that one fetch.
func TestFetchCommand(t *testing.T) {
	r := newRig(t, chromium.Name)
	if got := r.Fetch(r.site.URL("127.0.0.1", "/article"), r.flags...); !got.OK || got.Route != "DIRECT" || got.Title != "An article" {
		t.Errorf("got %v", got)
	}
	if left := r.leftovers(); len(left) > 0 {
		t.Errorf("the command left %q", left)
	}
}

func TestAttachedCamofox(t *testing.T) {
	t.Parallel()
	r := newRig(t, camofox.Name)
	argv, port := camofoxArgv(t), strconv.Itoa(testnet.FreePort(t))
	_, proxyPort, _ := net.SplitHostPort(r.pages.Addr)
	cmd := r.Other(argv[0], argv[1:]...)
	cmd.Env = append(cmd.Env, "CAMOFOX_BIND_HOST=127.0.0.1", "CAMOFOX_PORT="+port, "CAMOFOX_ACCESS_KEY=key",
		"CAMOFOX_CRASH_REPORT_ENABLED=false", "PROXY_HOST=127.0.0.1", "PROXY_PORT="+proxyPort)
	testnet.Start(t, cmd).WaitListening("127.0.0.1:" + port)
	r.flags = append(r.flags, "--camofox-url", "http://127.0.0.1:"+port)
	if got := r.Fetch(r.url("/article"), r.flags...); got.Error.Kind != "engine" || !strings.Contains(got.Error.Message, "CAMOFOX_ACCESS_KEY") {
		t.Errorf("without the key: %v", got)
	}

	r.Setenv("CAMOFOX_ACCESS_KEY", "key")
	r.RunInput("app.test\tFALSE\t/\tFALSE\t0\tuser\timported\n", "cookies", "import", "-")
	c := r.serve()
	const warning = "does not route or police"
	c.ok(t, "fetch", args{"url": r.url("/article")}, "An article", warning)
	c.ok(t, "browser_navigate", args{"url": r.url("/home")}, "Hello imported", warning)
	c.fails(t, "browser_session", args{"action": "save"}, "unsupported")
	if reply := c.Call("health", nil); !strings.Contains(reply.Text, warning) {
		t.Errorf("health: %v", reply)
	}
	c.quit(t)
	if kept, _ := filepath.Glob(filepath.Join(r.Home, ".camofox/profiles/*/storage-state.json")); len(kept) > 0 {
		t.Errorf("the server still has our cookies: %q", kept)
	}
}

func TestStartFailures(t *testing.T) {
	t.Parallel()
	r := newRig(t, chromium.Name)
	broken := testnet.Program(t, "false")
	for _, tt := range []struct{ engine, flag, value, want string }{
		{chromium.Name, "--chromium-bin", broken, "--chromium-bin"},
		{agent.Name, "--chromium-bin", broken, "--chromium-bin"},
		{agent.Name, "--chromium-bin", "/no/such/file", "install Chrome"},
		{camofox.Name, "--camofox-cmd", broken, "ended as it started"},
		{camofox.Name, "--camofox-url", testnet.DeadAddr(t), "cannot reach camofox"},
	} {
		got := r.Fetch(r.url("/article"), "--engine", tt.engine, tt.flag, tt.value)
		if got.Error.Kind != "engine" || !strings.Contains(got.Error.Message, tt.want) {
			t.Errorf("%s %s: want %q in %v", tt.flag, tt.value, tt.want, got)
		}
	}
	// This server runs, and says that it is well.
	argv := camofoxArgv(t)
	browserless := `"` + strings.Join(append(argv[:len(argv)-1], broken), `" "`) + `"`
	if out := r.Run("health", "--engine", camofox.Name, "--camofox-cmd", browserless, "--timeout", "50s"); out.Code != 1 ||
		!strings.Contains(out.Stdout, "could not start its browser") {
		t.Errorf("health without camofox's browser: %v", out)
	}
	if left := r.leftovers(); len(left) > 0 {
		t.Errorf("the failures left %q", left)
	}
}
