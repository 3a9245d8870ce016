package wine

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"pacfetch/internal/test/testnet"
)

// An office is a laptop behind Squid, which alone can reach the wiki.
type office struct {
	*laptop
	squid         *testnet.Squid
	ca            *testnet.CA
	plain, secure string // the wiki's URLs
	port          int    // of secure
	pac           string // its URL
}

// The cases share one Wine, and its registry, so they run in turn.
func TestWindows(t *testing.T) {
	o := office{laptop: newLaptop(t), ca: testnet.NewCA(t)}
	page := testnet.HTML(testnet.Article("潮汐", "<p>High water is at noon.</p>"))
	secure := testnet.NewTLSSite(t, o.ca, page)
	o.plain, o.secure, o.port = testnet.NewSite(t, page).URL("wiki.test", "/"), secure.URL("wiki.test", "/"), secure.Port
	o.squid = testnet.StartSquid(t, testnet.SquidOptions{Hosts: []string{"wiki.test"}, SSLPorts: []int{o.port}})
	script := testnet.Routes{"*": "PROXY " + testnet.DeadAddr(t) + "; " + o.squid.Hop}.PAC()
	o.pac = testnet.NewSite(t, testnet.Content("application/x-ns-proxy-autoconfig", script)).URL("127.0.0.1", "/proxy.pac")

	t.Run("fetch", o.testFetch)
	t.Run("mcp", o.testMCP)
	t.Run("batch", o.testBatch)
	t.Run("install", o.testInstall)
	t.Run("children", o.testChildren)
	t.Run("system proxy", o.testSystemProxy)
	t.Run("single sign-on", o.testSingleSignOn)
}

func (o office) testFetch(t *testing.T) {
	user := o.user(t)
	for _, url := range []string{o.plain, o.secure} {
		if got := user.Fetch(url, "--pac", o.pac, "--ca-file", windowsPath(o.ca.File)); !got.OK || got.Route != o.squid.Hop || got.Title != "潮汐" {
			t.Errorf("want the page by %s: %v", o.squid.Hop, got)
		}
	}
	if got := user.Fetch(o.secure, "--pac", o.pac); got.Error.Kind != "tls" {
		t.Errorf("want an unknown root refused: %v", got)
	}
	if got := user.Fetch(o.plain, "--proxy", testnet.DeadAddr(t)); got.Error.Kind != "proxy_unreachable" || strings.Contains(got.Error.Message, ".;") {
		t.Errorf("want a dead proxy named in one sentence: %v", got)
	}
}

func (o office) testMCP(t *testing.T) {
	client := o.user(t).MCP("--pac", o.pac)
	if got := client.Call("fetch", testnet.Args{"url": o.plain}); got.IsError || !strings.Contains(got.Text, "潮汐") {
		t.Errorf("want the page, got %v", got)
	}
}

func (o office) testBatch(t *testing.T) {
	user := o.user(t)
	user.WriteFile("网址.txt", "\ufeff"+o.plain+"a\r\n"+o.plain+"b?c=d\r\n")
	for range 2 {
		if out := user.Run("batch", "网址.txt", "--out", `out\pages`, "--pac", o.pac); out.Code != 0 {
			t.Fatal(out)
		}
	}
	o.squid.WaitLog(t, "200", "/b?c=d")
	fetched := strings.Count(fmt.Sprint(o.squid.Log()), "/b?c=d")
	if saved, _ := filepath.Glob(filepath.Join(user.Home, "out/pages/*.md")); len(saved) != 2 || fetched != 1 {
		t.Errorf("two runs saved %q and fetched a page %d times, want two files and once", saved, fetched)
	}
}

func (o office) testInstall(t *testing.T) {
	user := o.user(t)
	o.useProxy(t, proxySetting{pac: o.pac})
	user.Setenv("PACFETCH_CACHE_DIR", windowsPath(user.WriteFile("not a folder", ""))) // to compile no PDF reader
	out := user.Run("install", "claude-code")
	if out.Code != 0 || !strings.Contains(out.Stdout, o.squid.Addr) || !strings.Contains(out.Stdout, "The server starts") {
		t.Errorf("want the entry to find the system's PAC: %v", out)
	}
	if files, _ := filepath.Glob(filepath.Join(o.prefix, "drive_c/users/*/.claude.json")); len(files) != 1 {
		t.Errorf("want .claude.json in the user's folder: %v", out)
	}
}

// A child gets back the folders that an MCP host strips, where Edge is looked for, and a bundle of all the roots.
func (o office) testChildren(t *testing.T) {
	user := o.user(t)
	user.WriteFile("child.cmd", "@echo edge is in %ProgramFiles(x86)%\r\n@type \"%CURL_CA_BUNDLE%\"\r\n")
	user.WriteFile("host.cmd", fmt.Sprintf("@set \"ProgramFiles(x86)=\"\r\n@\"%s\" exec --pac %s --ca-file \"%s\" -- .\\child.cmd\r\n",
		windowsPath(o.exe), o.pac, windowsPath(o.ca.File)))
	out := testnet.Run(t, user.Other(o.wine, "cmd", "/c", "host.cmd"))
	ours, err := os.ReadFile(o.ca.File)
	check(t, err)
	if bundle := strings.ReplaceAll(out.Stdout, "\r", ""); !strings.Contains(bundle, string(ours)) || strings.Count(bundle, "BEGIN") < 2 {
		t.Errorf("want the system's roots and ours: %v", out)
	}
	if !strings.Contains(out.Stdout, `edge is in C:\Program Files (x86)`) {
		t.Errorf("want ProgramFiles(x86) restored: %v", out)
	}
}

func (o office) testSystemProxy(t *testing.T) {
	user := o.user(t)
	o.useProxy(t, proxySetting{server: "http=" + o.squid.Addr, bypass: "*.corp.test;<local>"})
	for url, want := range map[string]string{o.plain: o.squid.Hop, "http://hr.corp.test/": "DIRECT", o.secure: "DIRECT"} {
		if out := user.Run("route", url); out.Stdout != url+"\t"+want+"\n" {
			t.Errorf("want the route %s: %v", want, out)
		}
	}
	client := user.MCP()
	if got := client.Call("fetch", testnet.Args{"url": o.plain}); got.IsError {
		t.Errorf("want the page by the system's proxy, got %v", got)
	}
	clash := testnet.NewProxy(t, testnet.ProxyOptions{})
	o.setProxy(t, proxySetting{server: clash.Addr})
	n := 0
	testnet.Eventually(t, "the running server to follow the setting", func() bool {
		n++
		time.Sleep(200 * time.Millisecond)
		return !client.Call("fetch", testnet.Args{"url": fmt.Sprint(o.plain, n)}).IsError && clash.Asked("wiki.test") > 0
	})
}

func (o office) testSingleSignOn(t *testing.T) {
	testnet.Program(t, "ntlm_auth") // Wine's NTLM runs it
	logon := filepath.Join(t.TempDir(), "logon.exe")
	build := exec.Command("go", "build", "-buildvcs=false", "-o", logon, "./testdata/logon")
	build.Env = append(os.Environ(), "GOOS=windows", "GOARCH=amd64", "CGO_ENABLED=0")
	if out := testnet.Run(t, build); out.Code != 0 {
		t.Fatal(out)
	}
	for _, opts := range []testnet.SquidOptions{{NTLM: true}, {NegotiateNTLM: true}} {
		opts.Hosts, opts.SSLPorts, opts.NTLMPassword = []string{"wiki.test"}, []int{o.port}, "secret"
		squid, user := testnet.StartSquid(t, opts), o.user(t)
		o.useProxy(t, proxySetting{server: squid.Addr})
		o.run(t, logon, "127.0.0.1", `CORP\li`, "outdated")
		if got := user.Fetch(o.plain); got.Error.Kind != "proxy_auth" {
			t.Errorf("%+v: want the wrong password refused: %v", opts, got)
		}
		o.run(t, logon, "127.0.0.1", `CORP\li`, "secret")
		for _, url := range []string{o.plain, o.secure} {
			if got := user.Fetch(url, "--ca-file", windowsPath(o.ca.File)); !got.OK {
				t.Fatalf("%+v: want the page, with no password given: %v", opts, got)
			}
		}
		if got := squid.WaitLog(t, "200", o.plain); !strings.HasSuffix(strings.ToLower(got.User), "li") {
			t.Errorf("%+v: Squid logged %+v, want the user li", opts, got)
		}
	}
}

// useProxy changes the system's setting until t ends.
func (o office) useProxy(t *testing.T, s proxySetting) {
	t.Cleanup(func() { o.setProxy(t, proxySetting{}) })
	o.setProxy(t, s)
}
