//go:build linux

package browser_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/coder/websocket"

	"pacfetch/internal/browser/camofox"
	"pacfetch/internal/browser/chromium"
	"pacfetch/internal/child"
	"pacfetch/internal/test/testnet"
)

func TestFetchsScriptCannotWrite(t *testing.T) {
	t.Parallel()
	r := newRig(t, chromium.Name)
	var messages atomic.Int32
	mux := http.NewServeMux()
	// The page posts and talks as it loads, which is its own business.
	mux.Handle("/", testnet.HTML(testnet.Article("Shop", `<form method=post action=/write/form></form><script>
		const address = location.origin.replace("http", "ws") + "/socket";
		const socket = new WebSocket(address);
		socket.onmessage = (e) => document.title = e.data;
		fetch("/query", {method: "POST"})</script>`)))
	mux.Handle("/worker.js", testnet.Content("text/javascript", `onmessage = () => fetch("/write/service", {method: "POST"})`))
	mux.HandleFunc("/socket", func(w http.ResponseWriter, req *http.Request) {
		conn, err := websocket.Accept(w, req, nil)
		if err != nil {
			return
		}
		defer func() { _ = conn.CloseNow() }()
		_ = conn.Write(req.Context(), websocket.MessageText, []byte("By socket"))
		if _, _, err := conn.Read(req.Context()); err == nil {
			messages.Add(1)
		}
	})
	const writes = `
		const talk = "const s = new WebSocket('" + address + "'); s.onopen = () => s.send('x');";
		const post = "fetch('" + location.origin + "/write/worker', {method: 'POST'});";
		fetch("/write/fetch", {method: "PUT"}).catch(() => {});
		navigator.sendBeacon("/write/beacon", "x");
		addEventListener("pagehide", () => navigator.sendBeacon("/write/leaving", "x"));
		socket.send("x");
		eval(talk);
		new Worker(URL.createObjectURL(new Blob([post + talk])));
		const popup = open("about:blank");
		popup.eval(post + talk);
		navigator.serviceWorker?.register("/worker.js").then(() => navigator.serviceWorker.ready).then((r) => r.active.postMessage(1));
		document.forms[0].submit();
		await new Promise((done) => setTimeout(done, 1500));
		popup.close();
		return document.title + " " + (await fetch("/read")).status`
	c := r.serve("--ca-file", r.ca.File)
	for _, site := range []*testnet.Site{testnet.NewSite(t, mux), testnet.NewTLSSite(t, r.ca, mux)} {
		url := site.URL("app.test", "/")
		c.ok(t, "fetch", args{"url": url, "js": writes, "settle": 1500}, "\n\nBy socket 200", "warning: fetch only reads", "browser_evaluate")
		c.fails(t, "fetch", args{"url": url, "js": `fetch("/write/awaited", {method: "DELETE"})`}, "policy", "browser_evaluate")
		c.ok(t, "fetch", args{"url": url}, "Shop") // the next fetch is not held to it
		if wrote := site.Visits("/write"); len(wrote) > 0 || messages.Load() > 0 || len(site.Visits("/query")) < 2 {
			t.Errorf("%s got the writes %v, %d messages and %d queries", url, wrote, messages.Load(), len(site.Visits("/query")))
		}
	}
	site := testnet.NewSite(t, mux)
	r.Fetch(site.URL("app.test", "/"), append(r.flags, "--js", `fetch("/write/typed", {method: "POST"})`)...)
	if len(site.Visits("/write/typed")) != 1 {
		t.Error("the command's script could not write")
	}
}

func TestFetchsScriptKeepsOnlyWhatTheSiteRenews(t *testing.T) {
	t.Parallel()
	r := newRig(t, chromium.Name)
	mux := http.NewServeMux()
	mux.Handle("/", testnet.HTML(testnet.Article("Shop", "")))
	mux.HandleFunc("/rotate", func(w http.ResponseWriter, _ *http.Request) { w.Header().Set("Set-Cookie", "token=renewed") })
	url := testnet.NewSite(t, mux).URL("app.test", "/")
	r.RunInput("#HttpOnly_app.test\tFALSE\t/\tFALSE\t0\tsid\tkept\n", "cookies", "import", "-")
	const script = `for (let i = 0; i < 400; i++) document.cookie = "flood" + i + "=1"; return (await fetch("/rotate")).status`
	r.serve().ok(t, "fetch", args{"url": url, "session": "default", "js": script}, "\n\n200")
	data, _ := os.ReadFile(filepath.Join(r.Home, ".config/pacfetch/state/logins/session-default.json"))
	if saved := string(data); !strings.Contains(saved, "kept") || !strings.Contains(saved, "renewed") || strings.Contains(saved, "flood") {
		t.Errorf("the saved login is %.500s", saved)
	}
}

// manage gives the rig's Chromium a policy, in a mount namespace of its own.
func (r *rig) manage(t *testing.T, policy string) {
	folder := filepath.Dir(filepath.Dir(filepath.Dir(r.WriteFile("etc/policies/managed/test.json", policy))))
	wrapper := r.WriteFile("managed-chromium", fmt.Sprintf("#!/bin/sh\nexport KRB5_CONFIG=%q\nexec %q --dev-bind / / --bind %q /etc/chromium %q \"$@\"\n",
		filepath.Join(r.Home, "krb5.conf"), testnet.Program(t, "bwrap"), folder, testnet.Program(t, "chromium")))
	if err := os.Chmod(wrapper, 0o755); err != nil {
		t.Fatal(err)
	}
	r.flags = append(r.flags, "--chromium-bin", wrapper)
}

func TestManagedProxyPolicyIsNoWayRoundTheRelay(t *testing.T) {
	t.Parallel()
	r := newRig(t, chromium.Name)
	company := testnet.NewProxy(t, testnet.ProxyOptions{})
	r.manage(t, fmt.Sprintf(`{"ProxySettings":{"ProxyMode":"fixed_servers","ProxyServer":%q}}`, company.Addr))
	private := testnet.NewSite(t, http.NotFoundHandler())
	page := testnet.NewSite(t, testnet.HTML(testnet.Article("Managed", fmt.Sprintf(`<img src=%q><img src=%q><a href=/next target=_blank>Next</a>`,
		private.URL("127.0.0.1", "/"), private.URL("other.test", "/"))))).URL("app.test", "/")
	c := r.serve("--deny-host", "other.test")
	route := "route: " + r.pages.Hop
	c.ok(t, "fetch", args{"url": page}, route)
	c.ok(t, "browser_navigate", args{"url": page}, route)
	c.ok(t, "browser_click", args{"target": "Next"}, route, "new tab")
	c.ok(t, "browser_tabs", args{"url": page + "?tab"}, route)
	if len(private.Visits("/")) > 0 || company.Asked("app.test") > 0 {
		t.Errorf("the private site got %v, and the policy's proxy %v", private.Visits("/"), company.Requests())
	}
}

func TestPageThatWentRoundTheRelayIsAFailure(t *testing.T) {
	t.Parallel()
	r := newRig(t, camofox.Name)
	// The server is told of another proxy than the relay.
	_, port, _ := strings.Cut(r.pages.Addr, ":")
	command := fmt.Sprintf(`%s PROXY_PORT=%s "%s"`, testnet.Program(t, "env"), port, strings.Join(camofoxArgv(t), `" "`))
	r.serve("--camofox-cmd", command).fails(t, "fetch", args{"url": r.url("/article")}, "engine", "without going through pacfetch")
}

func TestBrowserShowsNoKerberosTicket(t *testing.T) {
	t.Parallel()
	r := newRig(t, chromium.Name)
	kdc := testnet.StartKDC(t)
	// Chromium finds the ticket in the default place, as on a company's machine.
	config, err := os.ReadFile(kdc.ConfigFile)
	if err != nil {
		t.Fatal(err)
	}
	cache := child.Getenv(kdc.Login(t), "KRB5CCNAME")
	r.WriteFile("krb5.conf", "[libdefaults]\ndefault_ccache_name = "+cache+"\n"+string(config))
	r.UsePAC(testnet.Routes{"*": "DIRECT"}.PAC())
	site := testnet.NewSite(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("WWW-Authenticate", "Negotiate")
		http.Error(w, "Who are you?", http.StatusUnauthorized)
	}))
	host := testnet.KerberosProxyHost // the one service that the KDC knows
	for _, schemes := range []string{"", `,"AuthSchemes":"basic,negotiate"`} {
		r.manage(t, `{"AuthServerAllowlist":"*","DisableAuthNegotiateCnameLookup":true`+schemes+`}`)
		r.serve("--allow-private", host).fails(t, "browser_navigate", args{"url": site.URL(host, "/")}, "http", "401")
		if visits := fmt.Sprint(site.Visits("/")); strings.Contains(visits, "Authorization") {
			t.Fatalf("with the policy %q, the site got %.300s", schemes, visits)
		}
	}
}

func TestSavedLoginIsKeptUpToDate(t *testing.T) {
	eachEngine(t, func(t *testing.T, r *rig) {
		saved := func(want string) bool {
			data, _ := os.ReadFile(filepath.Join(r.Home, ".config/pacfetch/state/logins/session-default.json"))
			return strings.Contains(string(data), want)
		}
		r.RunInput("app.test\tFALSE\t/\tFALSE\t0\tuser\tada\n", "cookies", "import", "-")
		one, two := r.serve(), r.serve()
		two.ok(t, "browser_navigate", args{"url": r.url("/home")}, "Hello ada")
		if one.ok(t, "browser_navigate", args{"url": r.url("/renew?as=eve")}); !saved(`"eve"`) {
			t.Error("the cookie that a call renewed is not saved")
		}
		one.ok(t, "browser_evaluate", args{"js": `localStorage.one = 1; setTimeout(() => fetch("/renew?as=late"), 1000)`})
		two.ok(t, "browser_evaluate", args{"js": `localStorage.two = 2`})
		testnet.Eventually(t, "the cookie that an idle page renewed to be saved", func() bool { return saved(`"late"`) })
		two.quit(t)
		if !saved(`"one"`) || !saved(`"two"`) || !saved(`"late"`) {
			t.Error("one process has undone the other's work")
		}

		r.Run("cookies", "clear")
		one.fails(t, "fetch", args{"url": r.url("/home"), "session": "default", "engine": "http"}, "login", "has no login")
		one.ok(t, "browser_navigate", args{"url": r.url("/home")}, "Hello stranger", "its saved login was deleted")
		if one.quit(t); saved("user") {
			t.Error("the deleted login is back")
		}
	})
}

func TestCrawlsBrowserFollowsNoRedirectToAnAction(t *testing.T) {
	t.Parallel()
	r := newRig(t, chromium.Name)
	mux := http.NewServeMux()
	mux.Handle("/{$}", testnet.HTML(testnet.Article("Home", `<a href=/bye>More</a>`)))
	mux.Handle("/bye", http.RedirectHandler("/logout", http.StatusFound))
	site := testnet.NewSite(t, mux)
	out := r.Run(append([]string{"site", site.URL("app.test", "/"), "-H", "X-Pin: 1"}, r.flags...)...)
	if len(site.Visits("/logout")) > 0 || !strings.Contains(out.Stderr, "passed over 1 link") {
		t.Errorf("the site got %v: %v", site.Visits("/logout"), out)
	}
}
