//go:build linux

package browser_test

import (
	"bytes"
	"fmt"
	"html"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"pacfetch/internal/browser/agent"
	"pacfetch/internal/browser/camofox"
	"pacfetch/internal/browser/chromium"
	"pacfetch/internal/route"
	"pacfetch/internal/test/testnet"
)

type args = testnet.Args

// A rig is a user on a network where a site's pages and its scripts need
// different proxies. Neither proxy knows any name outside the test.
type rig struct {
	*testnet.User
	engine       string
	site, secure *testnet.Site
	pages, parts *testnet.Proxy
	ca           *testnet.CA
	flags        []string
	router       *route.Router // once there is a manager
}

// eachEngine runs test over Chromium: by itself, behind the real agent-browser, and behind the real camofox server.
func eachEngine(t *testing.T, test func(*testing.T, *rig)) {
	t.Parallel() // much of each test is waiting
	for _, engine := range []string{chromium.Name, agent.Name, camofox.Name} {
		t.Run(engine, func(t *testing.T) {
			t.Parallel()
			test(t, newRig(t, engine))
		})
	}
}

func newRig(t testing.TB, engine string) *rig {
	r := &rig{User: testnet.NewUser(t), engine: engine, ca: testnet.NewCA(t)}
	r.flags = []string{"--engine", engine, "--timeout", "50s", "--chromium-bin", testnet.Program(t, "chromium")}
	if engine == camofox.Name {
		r.flags = append(r.flags, "--camofox-cmd", `"`+strings.Join(camofoxArgv(t), `" "`)+`"`)
	} else if engine == agent.Name {
		testnet.Program(t, "agent-browser")
	}
	handler := newSite(t)
	r.site, r.secure = testnet.NewSite(t, handler), testnet.NewTLSSite(t, r.ca, handler)
	r.pages = testnet.NewProxy(t, testnet.ProxyOptions{Hosts: []string{"app.test", "other.test", "expired.test"}, Deny: []string{"denied.test"}})
	r.parts = testnet.NewSOCKS5Proxy(t, testnet.ProxyOptions{Hosts: []string{"cdn.test"}})
	r.UsePAC(testnet.Routes{"cdn.test": r.parts.Hop, "dead.test": "PROXY " + testnet.DeadAddr(t), "*": r.pages.Hop}.PAC())
	// Either program would obey these, if it were given them.
	r.Setenv("NO_PROXY", "*")
	r.Setenv("AGENT_BROWSER_PROXY_BYPASS", "*")
	return r
}

func camofoxArgv(t testing.TB) []string {
	hook, err := filepath.Abs("../../testdata/over-chromium.mjs")
	if err != nil {
		t.Fatal(err)
	}
	server := filepath.Join(testnet.NodeModule(t, "@askjo/camofox-browser"), "server.js")
	return []string{testnet.Program(t, "node"), "--import", hook, server, testnet.Program(t, "chromium")}
}

func (r *rig) url(path string) string { return r.site.URL("app.test", path) }

func (r *rig) serve(flags ...string) client { return client{r.MCP(append(r.flags, flags...)...)} }

// processes returns the command lines of the user's browser processes, by id.
func (r *rig) processes() map[int]string {
	found := make(map[int]string)
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		environ, _ := os.ReadFile("/proc/" + entry.Name() + "/environ")
		cmdline, _ := os.ReadFile("/proc/" + entry.Name() + "/cmdline")
		if pid, err := strconv.Atoi(entry.Name()); err == nil && bytes.Contains(environ, []byte("PACFETCH_BROWSER_DIR=")) &&
			bytes.Contains(environ, []byte(r.Home)) || bytes.Contains(cmdline, []byte("--user-data-dir="+r.Home)) {
			found[pid] = string(bytes.ReplaceAll(cmdline, []byte{0}, []byte{' '}))
		}
	}
	return found
}

// leftovers returns the user's browser processes and folders.
func (r *rig) leftovers() []string {
	left, _ := filepath.Glob(filepath.Join(r.Home, "tmp", "pacfetch-*"))
	for _, cmdline := range r.processes() {
		left = append(left, fmt.Sprintf("%.80s", cmdline))
	}
	return left
}

type client struct{ *testnet.Client }

// ok calls a tool, and checks that it succeeds and says all of want.
func (c client) ok(t testing.TB, tool string, a args, want ...string) testnet.Reply {
	t.Helper()
	return c.expect(t, false, tool, a, want)
}

// fails calls a tool, and checks that it fails with the given kind and says all of want.
func (c client) fails(t testing.TB, tool string, a args, kind string, want ...string) testnet.Reply {
	t.Helper()
	return c.expect(t, true, tool, a, append(want, "error: "+kind+": "))
}

func (c client) expect(t testing.TB, isError bool, tool string, a args, want []string) testnet.Reply {
	t.Helper()
	start := time.Now()
	reply, err := c.Try(t.Context(), tool, a)
	if err != nil {
		t.Fatalf("%s %v: %v", tool, a, err)
	}
	t.Logf("%5d ms %s %.100s", time.Since(start).Milliseconds(), tool, fmt.Sprint(a))
	for _, text := range want {
		if !strings.Contains(reply.Text, text) {
			t.Errorf("%s %v does not say %q:\n%.3000v", tool, a, text, reply)
			return reply
		}
	}
	if reply.IsError != isError {
		t.Errorf("%s %v: isError is %v:\n%.3000v", tool, a, reply.IsError, reply)
	}
	return reply
}

func (c client) quit(t testing.TB) {
	t.Helper()
	_ = c.Close()
	if code := c.Server.Wait(); code != 0 {
		t.Errorf("pacfetch exited with %d: %s", code, c.Server.Stderr.String())
	}
}

// refOf returns the ref on the nth line of tree that holds text, counting from 0.
func refOf(t *testing.T, tree, text string, nth int) string {
	t.Helper()
	for line := range strings.Lines(tree) {
		if _, ref, ok := strings.Cut(line, "ref="); ok && strings.Contains(line, text) {
			if nth--; nth < 0 {
				return ref[:strings.IndexAny(ref, "],")]
			}
		}
	}
	t.Fatalf("no ref for %q in:\n%s", text, tree)
	return ""
}

const password = "--proxy=hunter2 密码"

func newSite(t testing.TB) http.Handler {
	controls, err := os.ReadFile("testdata/controls.html")
	if err != nil {
		t.Fatal(err)
	}
	mux := http.NewServeMux()
	serve := func(pattern string, status int, body func(*http.Request) string) {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, req *http.Request) {
			text := body(req)
			w.Header().Set("Content-Type", "text/html; charset=utf-8")
			w.Header().Set("WWW-Authenticate", `Basic realm="site"`)
			w.WriteHeader(status)
			fmt.Fprint(w, text)
		})
	}
	fixed := func(pattern string, status int, body string) {
		serve(pattern, status, func(req *http.Request) string {
			_, port, _ := strings.Cut(req.Host, ":")
			return strings.ReplaceAll(body, "PORT", port)
		})
	}
	after := func(d time.Duration, body string) func(*http.Request) string {
		return func(req *http.Request) string {
			select {
			case <-time.After(d):
			case <-req.Context().Done():
			}
			return body
		}
	}
	fixed("/controls", 200, string(controls))
	fixed("/article", 200, testnet.Article("An article", ""))
	fixed("/closer", 200, `<title>Closer</title><button onclick="document.cookie = 'popup=seen'; window.close()">Done</button>`)
	fixed("/frame", 200, `<button onclick="parent.document.title = 'framed'">Framed</button>`)
	fixed("/odd", 200, `<script>Array.prototype.toJSON = () => "spoilt"</script><meta http-equiv="Content-Security-Policy" content="script-src 'none'">`+
		`<title>Odd</title><label>Day <input id="day" type="date"></label><label>Count <input id="count" type="number"></label>`+
		`<div id="story" contenteditable aria-label="Story">old</div>`)
	fixed("/asks", 200, `<script>document.title = "asked " + confirm("Stay?")</script><p>Asked.`)
	fixed("/stuck-image", 200, `<title>Stuck</title><p>Readable.<img src="/silent">`)
	fixed("/blocked-part", 200, `<title>Part</title><p>Words.<script src="http://denied.test/a.js"></script>`)
	fixed("/long", 200, "<title>Long</title>"+strings.Repeat("<p>"+strings.Repeat("长文😀 ", 50)+"</p>", 450)+"<button>Last</button>")
	fixed("/missing", 404, "<title>Gone</title>No such page.")
	fixed("/empty", 404, "")
	fixed("/locked", 401, "Who are you?")
	fixed("/down", 503, "<title>Down</title>Back soon.")
	fixed("/shell", 200, `<title>Shell</title><div id="root"></div><script src="http://cdn.test:PORT/shell.js"></script>`)
	fixed("GET /login", 200, `<title>Log in</title><div id="root"></div><script src="http://cdn.test:PORT/login.js"></script>`)
	serve("/slow", 200, after(700*time.Millisecond, "done"))
	serve("POST /slow-order", 200, after(4*time.Second, "<title>Ordered</title>Thanks."))
	serve("/silent", 200, after(testnet.Patience, ""))
	serve("/echo", 200, func(req *http.Request) string {
		return "<title>Echo</title>" + html.EscapeString(fmt.Sprint(req.URL.Query()))
	})
	serve("/home", 200, func(req *http.Request) string {
		name := "stranger"
		if c, err := req.Cookie("user"); err == nil {
			name = c.Value
		}
		return "<title>Hello " + name + `</title><a href="/article" target="_blank">Report</a><script>document.title += ", " + localStorage.theme</script>`
	})
	mux.HandleFunc("POST /login", func(w http.ResponseWriter, req *http.Request) {
		if req.FormValue("password") == password {
			http.SetCookie(w, &http.Cookie{Name: "user", Value: req.FormValue("name"), HttpOnly: true})
		}
		http.Redirect(w, req, "/home", http.StatusSeeOther)
	})
	mux.HandleFunc("/renew", func(w http.ResponseWriter, req *http.Request) {
		age, _ := strconv.Atoi(req.FormValue("age"))
		http.SetCookie(w, &http.Cookie{Name: "user", Value: req.FormValue("as"), MaxAge: age, HttpOnly: true})
		const store = `<script>for (const [name, value] of new URLSearchParams(location.search)) if (name == "theme") localStorage[name] = value</script>`
		testnet.HTML(testnet.Article("Renewed", store)).ServeHTTP(w, req)
	})
	mux.HandleFunc("/guarded", func(w http.ResponseWriter, req *http.Request) {
		w.Header().Set("Content-Type", "text/html")
		if _, err := req.Cookie("cleared"); err == nil {
			fmt.Fprint(w, testnet.Article("Past the guard", ""))
			return
		}
		w.Header().Set("Cf-Mitigated", "challenge")
		w.WriteHeader(http.StatusForbidden)
		fmt.Fprint(w, `<title>Just a moment...</title>Checking your browser before accessing the site.`+
			`<script>setTimeout(() => { document.cookie = "cleared=1"; location.reload() }, 300)</script>`)
	})
	mux.HandleFunc("/away", func(w http.ResponseWriter, req *http.Request) {
		http.Redirect(w, req, req.FormValue("to"), http.StatusFound)
	})
	mux.Handle("/login.js", testnet.Content("text/javascript", `root.innerHTML = '<form method=post onsubmit="localStorage.theme = \'dark\'">`+
		`<label>Name <input name=name></label><label>Password <input type=password name=password></label><button>Sign in</button></form>'`))
	mux.Handle("/shell.js", testnet.Content("text/javascript",
		`setTimeout(() => root.innerHTML = "<h1>Filled</h1><p>" + "A script wrote this sentence. ".repeat(30) + "<button>More</button>", 200)`))
	mux.Handle("/data.zip", testnet.Content("application/zip", "PK\x03\x04"))
	mux.Handle("/data.json", testnet.Content("application/json", `{"answer":42}`))
	addFalsePages(mux)
	addFilePages(mux)
	return mux
}
