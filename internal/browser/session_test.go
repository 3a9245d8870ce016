//go:build linux

package browser_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"image/png"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"pacfetch/internal/browser/camofox"
	"pacfetch/internal/browser/chromium"
	"pacfetch/internal/test/testnet"
)

// TestSessions shares one browser of each engine among its cases, and ends by restarting pacfetch.
func TestSessions(t *testing.T) {
	eachEngine(t, func(t *testing.T, r *rig) {
		c := r.serve("--log-level", "debug", "--files-dir", "files", "--max-bytes", "2MB")
		c.fails(t, "browser_snapshot", nil, "invalid", "browser_navigate first")
		if left := r.leftovers(); len(left) > 0 {
			t.Errorf("before the first use there is %q", left)
		}
		for _, tt := range []struct {
			name string
			test func(*testing.T, *rig, client)
		}{
			{"targets", testTargets}, {"refs", testRefs}, {"forms", testForms}, {"navigation", testNavigation},
			{"failures", testFailures}, {"scripts", testScripts}, {"paging", testPaging}, {"fields", testFields},
			{"files", testFiles}, {"widgets", testWidgets}, {"doors", testDoors}, {"login", testLogin},
		} {
			t.Run(tt.name, func(t *testing.T) { tt.test(t, r, c) })
		}
	})
}

func testLogin(t *testing.T, r *rig, c client) {
	c.ok(t, "browser_navigate", args{"url": r.url("/login")}, "status: 200", "engine: "+r.engine, "route: "+r.pages.Hop)
	c.ok(t, "browser_fill", args{"target": "Name", "text": "ada"})
	c.ok(t, "browser_fill", args{"target": "Password", "text": password})
	if tree := c.ok(t, "browser_snapshot", nil, `button "Sign in"`); strings.Contains(tree.Text, "hunter2") {
		t.Errorf("the snapshot shows the password:\n%v", tree)
	}
	c.ok(t, "browser_click", args{"target": "Sign in"}, "url: "+r.url("/home"), "Hello ada, dark")
	if r.parts.Asked("cdn.test") == 0 || r.pages.Asked("cdn.test") > 0 {
		t.Error("the script did not take its own route")
	}
	c.ok(t, "browser_click", args{"target": "Report"}, "url: "+r.url("/article"), "now in the new tab")
	_, tabs, _ := strings.Cut(c.ok(t, "browser_tabs", nil, r.url("/home"), "(active) "+r.url("/article")).Text, "\n\n")
	first, _, _ := strings.Cut(tabs, " ")
	if shot := c.ok(t, "browser_screenshot", nil); len(shot.Images) != 1 {
		t.Errorf("the screenshot has %d images", len(shot.Images))
	} else if _, err := png.Decode(bytes.NewReader(shot.Images[0].Data)); err != nil {
		t.Error(err)
	}
	c.ok(t, "browser_tabs", args{"action": "close"}, "url: "+r.url("/home"))
	c.fails(t, "browser_tabs", args{"action": "close"}, "invalid", "last tab")
	c.ok(t, "browser_tabs", args{"action": "new", "url": r.site.URL("other.test", "/home")}, "Hello stranger")
	testSharing(t, r, c)
	c.ok(t, "browser_session", args{"action": "save"}, "storage: 1")
	c.ok(t, "browser_session", nil, "default: ready, "+r.engine+", lease ", "saved")
	c.ok(t, "browser_tabs", args{"action": "select", "tab": first}, "Hello ada")
	c.ok(t, "browser_evaluate", args{"js": `localStorage.theme = "changed since"`})

	c.quit(t)
	if left := r.leftovers(); len(left) > 0 {
		t.Errorf("pacfetch left %q", left)
	}
	if log := c.Server.Stderr.String(); strings.Contains(log, "hunter2") {
		t.Errorf("the log holds typed text:\n%s", log)
	}
	if info, err := os.Stat(filepath.Join(r.Home, ".config/pacfetch/state/logins/session-default.json")); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the saved login is %v, %v; want mode 0600", info, err)
	}
	c = r.serve("--max-sessions", "1")
	c.ok(t, "browser_navigate", args{"url": r.url("/home")}, "Hello ada, changed since", "the saved login was restored")
	c.fails(t, "browser_navigate", args{"url": r.url("/home"), "session": "second"}, "policy", "limit of 1", "default")
	c.fails(t, "browser_navigate", args{"action": "back"}, "invalid")
	c.fails(t, "browser_navigate", args{"url": r.url("/data.zip")}, "unsupported", "--files-dir", "fetch")
	c.ok(t, "browser_navigate", args{"url": r.url("/fields")})
	c.fails(t, "browser_click", args{"target": "Export"}, "unsupported", "报告.csv", "--files-dir")
	c.fails(t, "browser_fill", args{"target": "Cover", "text": "a.txt"}, "unsupported", "--files-dir")
	c.ok(t, "browser_session", args{"action": "forget"}, "no saved login")
	if saved, _ := filepath.Glob(filepath.Join(r.Home, ".config/pacfetch/state/logins/*")); len(saved) > 0 {
		t.Errorf("forget left %q", saved)
	}
}

// testSharing has fetches use the login of an open session, which is not yet saved.
func testSharing(t *testing.T, r *rig, c client) {
	fetch := func(path string, more args, want string) {
		t.Helper()
		more["url"], more["fresh"] = r.url(path), true
		c.ok(t, "fetch", more, want)
	}
	fetch("/home", args{"session": "default"}, "Hello ada, dark")
	// The page's own script renews the storage. The caller's may not, and where it could write it has no login.
	fetch("/renew?as=eve&theme=light", args{"session": "default"}, "Renewed")
	fetch("/home", args{"session": "default", "js": `localStorage.theme = "spoilt"; document.title`},
		map[bool]string{true: "\n\nHello eve, light", false: "it ran with no login"}[r.engine != camofox.Name])
	fetch("/home", args{}, "Hello stranger, undefined")
	fetch("/home", args{"session": "default"}, "Hello eve, light")
	fetch("/renew?age=-1", args{"session": "default", "engine": "http"}, "Renewed")
	c.ok(t, "browser_navigate", args{"url": r.url("/home")}, "Hello stranger")
	fetch("/renew?as=ada", args{"session": "default", "engine": "http"}, "Renewed")
	c.ok(t, "browser_navigate", args{"url": r.url("/home")}, map[bool]string{true: "Hello ada, light", false: "Hello ada, dark"}[r.engine != camofox.Name])
}

func testTargets(t *testing.T, r *rig, c client) {
	c.ok(t, "browser_navigate", args{"url": r.url("/controls")})
	for _, tt := range []struct{ target, title string }{
		{"save", "saved"}, // not the heading, nor Save draft
		{`link "Open"`, "link"},
		{`role=button[name="Open"]`, "button"},
		{"Plain words", "div"},
		{".icon", "css"},
		{"提交", "中文"},
		{`button "Note: read"`, "colon"},
		{"Shaded", "shadow"},
		{"draft", "draft"},
		{"Framed", "framed"},
	} {
		c.ok(t, "browser_click", args{"target": tt.target}, "title: "+tt.title+"\n")
	}
	reply := c.fails(t, "browser_click", args{"target": "Remove"}, "invalid", "ambiguous", `after "Apples"`, `after "Pears"`)
	if m := regexp.MustCompile(`(e\d+) \([^)]*Pears`).FindStringSubmatch(reply.Text); m != nil {
		c.ok(t, "browser_click", args{"target": m[1]}, "title: pears")
	}
	c.fails(t, "browser_click", args{"target": "form"}, "invalid", "ambiguous", "body>form:nth-of-type(2)")
	c.ok(t, "browser_click", args{"target": "Summon"})
	c.ok(t, "browser_click", args{"target": "Latecomer"}, "title: late")
	c.ok(t, "browser_click", args{"target": "Veil"})
	c.ok(t, "browser_click", args{"target": "Save"}, "title: saved")
	if r.engine != camofox.Name { // these wait in vain, whichever the engine
		c.fails(t, "browser_click", args{"target": "Locked"}, "invalid", "disabled")
		c.fails(t, "browser_click", args{"target": "Unseen"}, "invalid", "hidden")
	}

	c.ok(t, "browser_click", args{"target": "Greet"}, "title: alerted", `alert dialog was accepted: "Hello"`)
	c.ok(t, "browser_click", args{"target": "Delete"}, "title: confirm false", `dismissed: "Really?"`)
	c.ok(t, "browser_click", args{"target": "Delete", "accept": true}, "title: confirm true")
	c.ok(t, "browser_navigate", args{"url": r.url("/asks")}, "title: asked false")
}

func testRefs(t *testing.T, r *rig, c client) {
	c.ok(t, "browser_navigate", args{"url": r.url("/controls")})
	tree := c.ok(t, "browser_snapshot", nil).Text
	c.ok(t, "browser_click", args{"target": refOf(t, tree, "Insert", 0)})
	// camofox has now renumbered all that follows.
	c.ok(t, "browser_click", args{"target": "@" + refOf(t, tree, "Shaded", 0)}, "title: shadow")
	c.fails(t, "browser_fill", args{"target": refOf(t, tree, "Save draft", 0), "text": "x"}, "invalid", "is not a field")
	c.fails(t, "browser_click", args{"target": "e999"}, "invalid", "new browser_snapshot")
	c.ok(t, "browser_navigate", args{"action": "reload"}, "title: Controls")
	c.fails(t, "browser_click", args{"target": refOf(t, tree, "Save draft", 0)}, "invalid", "new browser_snapshot")
}

func testForms(t *testing.T, r *rig, c client) {
	c.ok(t, "browser_navigate", args{"url": r.url("/controls")})
	c.ok(t, "browser_fill", args{"target": "City", "text": "--help"})
	c.ok(t, "browser_fill", args{"target": "Memo", "text": "a\n\"b\""})
	c.fails(t, "browser_fill", args{"target": "Size", "text": "Huge"}, "invalid", `"Small", "Large"`)
	c.ok(t, "browser_fill", args{"target": "Size", "text": "large"})
	c.ok(t, "browser_fill", args{"target": "Gift", "text": "true"})
	c.ok(t, "browser_fill", args{"target": "input[name=gift]", "text": "true"})
	c.ok(t, "browser_fill", args{"target": "Search here", "text": "--json", "submit": true},
		"title: Echo", "city=--help&q=--json&size=l&gift=on&memo=a%0D%0A%22b%22")

	c.ok(t, "browser_navigate", args{"url": r.url("/odd")})
	for target, text := range map[string]string{"Day": "2030-01-02", "Count": "7", "Story": "new"} {
		c.ok(t, "browser_fill", args{"target": target, "text": text})
	}
	c.ok(t, "browser_evaluate", args{"js": `[day.value, count.value, story.textContent].join()`}, "\n\n2030-01-02,7,new")
	c.fails(t, "browser_fill", args{"target": "Day", "text": "soon"}, "invalid")
	if r.engine != camofox.Name { // camofox gives it no ref
		c.ok(t, "browser_fill", args{"target": refOf(t, c.ok(t, "browser_snapshot", nil).Text, "Story", 0), "text": "by ref"})
	}
}

func testNavigation(t *testing.T, r *rig, c client) {
	c.ok(t, "browser_navigate", args{"url": r.url("/controls")})
	c.ok(t, "browser_click", args{"target": "Call and go"}, "title: An article")
	c.ok(t, "browser_snapshot", args{"format": "markdown"}, "# An article")
	c.ok(t, "browser_navigate", args{"action": "back"}, "title: Controls")
	c.ok(t, "browser_click", args{"target": "Pop up"}, "title: Closer", "new tab")
	c.ok(t, "browser_click", args{"target": "Done"}, "title: Controls", "closed")
	c.ok(t, "browser_evaluate", args{"js": "document.cookie"}, "popup=seen")
	c.ok(t, "browser_click", args{"target": "Summon"})
	c.ok(t, "browser_wait", args{"text": "latecomer"})
	c.ok(t, "browser_wait", args{"selector": "button[disabled]"})
	c.ok(t, "browser_wait", nil, "load")
	c.fails(t, "browser_wait", args{"text": "Unseen", "timeout": 0.2}, "timeout", "title: Controls")
	c.fails(t, "browser_wait", args{"selector": "a[["}, "invalid", "CSS")
	c.ok(t, "browser_click", args{"target": "Order"}, "title: Ordered")
	if n := len(r.site.Visits("/slow-order")); n != 1 {
		t.Errorf("one click made %d orders", n)
	}
	c.ok(t, "browser_navigate", args{"url": r.url("/stuck-image")}, "title: Stuck", "still loading")
	c.ok(t, "browser_navigate", args{"url": r.url("/blocked-part")}, "a part of the page did not load", "denied.test")
}

func testFailures(t *testing.T, r *rig, c client) {
	for _, tt := range []struct{ url, kind, want string }{
		{"file:///etc/hostname", "invalid", "http"},
		{"javascript:alert(1)", "invalid", "http"},
		{r.site.URL("127.0.0.1", "/private"), "policy", "--allow-private"},
		{r.url("/away?to=" + r.site.URL("127.0.0.1", "/private")), "policy", "--allow-private"},
		{r.url("/missing"), "http", "status: 404"},
		{r.url("/empty"), "http", "status: 404"},
		{r.url("/locked"), "http", "status: 401"},
		{r.url("/down"), "http", "status: 503"},
		// camofox would destroy the session at the third of these.
		{"https://denied.test/", "proxy_refused", r.pages.Hop},
		{"https://dead.test/", "proxy_unreachable", "dead.test"},
		{r.url("/away?to=https://denied.test/"), "proxy_refused", "denied.test"},
		{r.secure.URL("app.test", "/"), "tls", r.ca.Name},
		{"http://dead.test/", "proxy_unreachable", "dead.test"},
	} {
		reply := c.fails(t, "browser_navigate", args{"url": tt.url}, tt.kind, tt.want)
		if strings.Contains(reply.Text, "google") || strings.Contains(reply.Text, "new browser") {
			t.Errorf("%s: %v", tt.url, reply)
		}
	}
	if len(r.site.Visits("/private")) > 0 {
		t.Error("the browser reached loopback past the relay")
	}
	for _, visit := range r.site.Visits("/locked") {
		if visit.Header.Get("Authorization") != "" && r.engine != camofox.Name {
			t.Fatal("a site that asked for a login was given the relay's")
		}
	}
	c.ok(t, "browser_navigate", args{"url": r.url("/controls")})
	c.ok(t, "browser_click", args{"target": "Local"}, "url: "+r.url("/controls"))
	c.fails(t, "browser_click", args{"target": "Missing"}, "http", "status: 404")
	c.ok(t, "browser_snapshot", nil, "No such page")
	c.ok(t, "browser_navigate", args{"action": "back"})
	c.fails(t, "browser_click", args{"target": "Denied"}, "proxy_refused", "denied.test")
	c.fails(t, "browser_snapshot", nil, "proxy_refused")
	c.fails(t, "browser_navigate", args{"url": r.url("/"), "session": "../up"}, "invalid", "session name")
}

func testScripts(t *testing.T, r *rig, c client) {
	c.ok(t, "browser_navigate", args{"url": r.url("/controls")})
	for js, want := range map[string]string{
		"{a: [1, null]}":                    `{"a":[1,null]}`,
		"let n = 2; n * 3;":                 "6",
		"const v = await 7; return v":       "7",
		"() => document.title":              "Controls",
		"fetch('/data.json').then(r=>r.ok)": "true",
		"void 0":                            "undefined",
	} {
		c.ok(t, "browser_evaluate", args{"js": js}, "\n\n"+want)
	}
	c.fails(t, "browser_evaluate", args{"js": "nothing.here"}, "invalid", "ReferenceError")
	c.ok(t, "browser_evaluate", args{"js": "location = '/article'"}, "title: An article")
}

func testPaging(t *testing.T, r *rig, c client) {
	c.ok(t, "browser_navigate", args{"url": r.url("/long")})
	var whole strings.Builder
	for start := 0; ; {
		header, part, _ := strings.Cut(c.ok(t, "browser_snapshot", args{"startIndex": start, "maxLength": 100000}).Text, "\n\n")
		whole.WriteString(part)
		_, next, more := strings.Cut(header, "startIndex=")
		if _, err := fmt.Sscan(next, &start); !more || err != nil {
			break
		}
	}
	tree := whole.String()
	// camofox cuts between UTF-16 units, which may spoil a character at each cut.
	if n := strings.Count(tree, "长文"); n != 450*50 || strings.Count(tree, `button "Last"`) != 1 || strings.Contains(tree, "truncated") {
		t.Errorf("the parts join to %d bytes with %d words, want %d words and one button; it ends %q", len(tree), n, 450*50, tree[max(len(tree)-100, 0):])
	}
}

func TestToolList(t *testing.T) {
	r := newRig(t, chromium.Name)
	unused := "http://" + testnet.DeadAddr(t)
	c := r.serve("--searxng-url", unused, "--llm-url", unused, "--llm-model", "m")
	list, err := c.ListTools(t.Context(), nil)
	if err != nil {
		t.Fatal(err)
	}
	data, _ := json.Marshal(list)
	if t.Logf("tools/list is %d bytes", len(data)); len(data) >= 10000 || c.Tools()["browser_click"] == nil || c.Tools()["search"] == nil {
		t.Errorf("want every group, in under 10000 bytes: %s", data)
	}
	data, _ = json.Marshal(slices.DeleteFunc(list.Tools, func(tool *mcp.Tool) bool { return !strings.HasPrefix(tool.Name, "browser_") }))
	if t.Logf("the browser tools are %d bytes", len(data)); len(data) >= 4800 {
		t.Errorf("want the browser tools in under 4800 bytes: %s", data)
	}
	for name, tool := range c.Tools() {
		reads := slices.Contains([]string{"browser_snapshot", "browser_screenshot", "browser_wait"}, name)
		if hints := tool.Annotations; strings.HasPrefix(name, "browser_") && reads != (hints != nil && hints.ReadOnlyHint) {
			t.Errorf("%s has the annotations %+v", name, hints)
		}
	}
	if r.MCP("--chromium-bin", filepath.Join(r.Home, "none")).Tools()["browser_click"] != nil {
		t.Error("the browser tools are listed without a browser")
	}
}
