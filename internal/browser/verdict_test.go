//go:build linux

package browser_test

import (
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"pacfetch/internal/browser/camofox"
	"pacfetch/internal/browser/chromium"
	"pacfetch/internal/test/testnet"
)

// addFalsePages serves the answers that could pass for a page.
func addFalsePages(mux *http.ServeMux) {
	status := func(pattern string, code int, body string, header ...string) {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "text/html")
			if len(header) > 0 {
				w.Header().Set(header[0], header[1])
			}
			w.WriteHeader(code)
			fmt.Fprint(w, body)
		})
	}
	article := testnet.Article("An article", "")
	status("/partial", 206, article, "Content-Range", fmt.Sprintf("bytes 0-%d/99999", len(article)-1))
	status("/unchanged", 304, "")
	status("/nowhere", 302, article)
	status("/marked", 200, article, "Proxy-Status", "gate; error=http_request_denied")
	status("/wall", 403, "<title>Just a moment...</title>Checking your browser before accessing the site.", "Cf-Mitigated", "challenge")
	status("/notice", 200, "<title>Web Page Blocked</title><h1>Web Page Blocked</h1>Access is denied by company policy.")
	status("/hollow", 200, `<title>App</title><div id="root"></div><script src="/data.json"></script>`)
	status("/to-games", 200, `<title>Links</title><a href="http://games.test/">Games</a>`)
	status("/loop", 200, "<title>Loop</title><p>Words.<script>for (;;);</script>")
	mux.Handle("/wiki", http.RedirectHandler("/login?next=/wiki", http.StatusFound))
	mux.Handle("/paper.pdf", testnet.Content("application/pdf", "%PDF-1.4\n1 0 obj<</Type/Catalog/Pages 2 0 R>>endobj\n"+
		"2 0 obj<</Type/Pages/Kids[3 0 R]/Count 1>>endobj\n3 0 obj<</Type/Page/Parent 2 0 R/MediaBox[0 0 99 99]>>endobj\ntrailer<</Root 1 0 R>>"))
	mux.HandleFunc("/cut", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/html")
		w.Header().Set("Content-Length", "99999")
		fmt.Fprint(w, "<title>Cut</title><h1>First half</h1>"+strings.Repeat("<p>This sentence did arrive.</p>", 100))
		_ = http.NewResponseController(w).Flush()
		time.Sleep(300 * time.Millisecond) // a reset that comes with the headers is a failure to connect
		panic(http.ErrAbortHandler)
	})
}

// TestVerdicts meets each false page in a session and in a fetch, through Squid.
func TestVerdicts(t *testing.T) {
	eachEngine(t, func(t *testing.T, r *rig) {
		squid := testnet.StartSquid(t, testnet.SquidOptions{DenyInfo: map[string]string{"games.test": "302:" + r.url("/article")}})
		r.UsePAC(testnet.Routes{"games.test": squid.Hop, "cdn.test": r.parts.Hop, "*": r.pages.Hop}.PAC())
		c := r.serve("--ca-file", r.ca.File, "--servo-bin", filepath.Join(r.Home, "none"))
		type row struct{ url, kind, want string }
		rows := []row{
			{"http://games.test/", "blocked", squid.Hop},
			{r.url("/wall"), "blocked", "challenge"},
			{r.url("/partial"), "incomplete", "206"},
			{r.url("/unchanged"), "http", "304"},
			{r.url("/nowhere"), "http", "302"},
		}
		if r.engine != camofox.Name { // camofox takes no root certificate, and shows no headers
			secure := func(path string) string { return r.secure.URL("app.test", path) }
			rows = append(rows, row{r.url("/cut"), "incomplete", "only a part"},
				row{secure("/cut"), "incomplete", "only a part"}, row{secure("/marked"), "blocked", "gate"},
				row{secure("/unchanged"), "http", "304"}, row{secure("/empty"), "http", "status: 404"})
		}
		for _, tt := range rows {
			c.fails(t, "browser_navigate", args{"url": tt.url}, tt.kind, tt.want)
			fetched := c.fails(t, "fetch", args{"url": tt.url}, tt.kind, tt.want)
			if strings.HasSuffix(tt.url, "/cut") {
				c.ok(t, "browser_snapshot", nil, "warning: only a part")
				if !strings.Contains(fetched.Text, "did arrive") {
					t.Errorf("%s: the part that arrived is lost: %v", tt.url, fetched)
				}
			}
		}

		for _, path := range []string{"/article", "/login", "/controls", "/shell", "/guarded", "/to-games"} {
			if reply := c.ok(t, "browser_navigate", args{"url": r.url(path)}); strings.Contains(reply.Text, "warning:") || strings.Contains(reply.Text, "note:") {
				t.Errorf("%s raised a false alarm: %v", path, reply)
			}
		}
		c.fails(t, "browser_click", args{"target": "Games"}, "blocked", squid.Hop)
		c.ok(t, "browser_navigate", args{"url": r.url("/wiki")}, "note: a sign-in page")
		c.ok(t, "browser_navigate", args{"url": r.url("/notice")}, "warning: the page reads like a filter")
		c.ok(t, "browser_navigate", args{"url": r.url("/hollow")}, "warning: ", "script")

		pdf := r.url("/paper.pdf")
		c.ok(t, "browser_navigate", args{"url": pdf}, "note: the PDF")
		c.fails(t, "browser_snapshot", nil, "unsupported", "with fetch")
		c.fails(t, "browser_screenshot", nil, "unsupported", "with fetch")
		c.fails(t, "fetch", args{"url": pdf, "format": "snapshot"}, "unsupported", "fetch it without")

		// The script outlasts a dialog, and then its page.
		const order = `const sent = new XMLHttpRequest(); sent.open("GET", "/echo?order", false); sent.send(); alert("Sent"); ` +
			`location.reload(); await new Promise(() => {})`
		c.ok(t, "browser_navigate", args{"url": r.url("/article")})
		c.fails(t, "browser_evaluate", args{"js": order}, "invalid", "no result")
		c.fails(t, "fetch", args{"url": r.url("/article"), "js": order}, "invalid", "no result")
		if n := len(r.site.Visits("/echo?order")); n != 2 {
			t.Errorf("two calls made %d orders", n)
		}

		if r.engine == camofox.Name { // it waits for the page to be parsed, which Chromium never finishes
			c.fails(t, "fetch", args{"url": r.url("/cut"), "timeout": 6}, "incomplete")
			c.ok(t, "fetch", args{"url": r.url("/article?warm")}) // that cost it its browser
		}
		if reply := c.fails(t, "fetch", args{"url": r.url("/loop"), "timeout": 6}, "timeout", "forever"); strings.Contains(reply.Text, "firewall") {
			t.Errorf("a loop is blamed on the network: %v", reply)
		}
	})
}

func TestLoopInSession(t *testing.T) {
	r := newRig(t, chromium.Name)
	c := r.serve("--timeout", "5s")
	c.fails(t, "browser_navigate", args{"url": r.url("/loop")}, "timeout", "loop forever")
	c.ok(t, "browser_snapshot", nil, "Words.")
	c.fails(t, "browser_evaluate", args{"js": "for (;;);"}, "timeout", "loop forever")
	c.ok(t, "browser_evaluate", args{"js": "document.title"}, "\n\nLoop")
}
