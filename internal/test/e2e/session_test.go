package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"pacfetch/internal/test/testnet"
)

// addMembers gives w pages that want the cookie sid, and returns its present value, which /renew changes.
func addMembers(w *web) *atomic.Int64 {
	sid := new(atomic.Int64)
	members := func(h http.Handler) http.HandlerFunc {
		return func(rw http.ResponseWriter, r *http.Request) {
			if c, err := r.Cookie("sid"); err != nil || c.Value != fmt.Sprint(sid.Load()) {
				http.Redirect(rw, r, "/login", http.StatusFound)
				return
			}
			if strings.HasSuffix(r.URL.Path, "renew") {
				http.SetCookie(rw, &http.Cookie{Name: "sid", Value: fmt.Sprint(sid.Add(1)), Path: "/"})
			}
			rw.Header().Set("Cache-Control", "max-age=600")
			h.ServeHTTP(rw, r)
		}
	}
	w.Handle("/login", testnet.HTML(signInPage))
	w.Handle("/members/", members(testnet.HTML(testnet.Article("Minutes", "<p>For members.</p>"))))
	w.Handle("/app/", members(appPage("<p>For members, by script.</p>", 0)))
	return sid
}

func importSID(t *testing.T, u *testnet.User, session string, sid int64) {
	t.Helper()
	wantExit(t, u.RunInput(fmt.Sprintf("a.test\tFALSE\t/\tFALSE\t0\tsid\t%d\n", sid), "cookies", "import", "-", "--session", session), 0)
}

func TestSessionOnTheCheapestEngine(t *testing.T) {
	t.Parallel()
	w, u := reader(t)
	sid := addMembers(w)
	c, page := u.MCP(), w.secure.URL("a.test", "/members/1")
	fetch := func(url, session string) string {
		return c.Call("fetch", testnet.Args{"url": url, "session": session}).Text
	}

	wantWords(t, fetch(page, "work"), "error: login", "pacfetch login "+page+" --session work")
	importSID(t, u, "work", 0) // while the server runs
	importSID(t, u, "other", 7)
	wantWords(t, fetch(page, "work"), "engine: http", "For members")
	wantWords(t, fetch(page, "work"), "(cached)")
	wantWords(t, fetch(page, ""), "error: login", "--session default")
	wantWords(t, fetch(page, "other"), "error: login", "has expired", "--session other")

	wantWords(t, fetch(w.secure.URL("a.test", "/members/renew"), "work"), "For members")
	wantWords(t, u.Fetch(page, "--session", "work").Content, "For members") // another process, with the renewed cookie
	wantWords(t, c.Call("fetch_many", testnet.Args{"urls": []string{page}, "session": "work"}).Text, "For members")
	wantWords(t, c.Call("extract", testnet.Args{"url": page, "selectors": map[string]string{"h": "h1"}, "session": "work"}).Text, "Minutes")

	fetch(w.secure.URL("a.test", redirectTo(w.secure.URL("b.test", "/elsewhere"))), "work")
	if visits := w.secure.Visits("/elsewhere"); len(visits) != 1 || visits[0].Header.Get("Cookie") != "" {
		t.Errorf("another host got %+v, want one visit with no cookie", visits)
	}
	sid.Add(1)
	wantWords(t, fetch(w.secure.URL("a.test", "/members/2"), "work"), "error: login", "has expired")
}

func TestSessionInCurlAndServo(t *testing.T) {
	t.Parallel()
	testnet.Program(t, "curl")
	testnet.Program(t, "servo-fetch")
	w, u := reader(t)
	addMembers(w)
	importSID(t, u, "work", 0)
	wantWords(t, u.Fetch(w.secure.URL("a.test", "/members/renew"), "--session", "work", "--engine", "curl").Content, "For members")
	for _, site := range []*testnet.Site{w.plain, w.secure} {
		if got := u.Fetch(site.URL("a.test", "/app/renew"), "--session", "work", "--browsers", "servo"); got.Engine != "servo" || !strings.Contains(got.Content, "by script") {
			t.Errorf("want the page from servo, got %v", got)
		}
	}
	wantWords(t, u.Fetch(w.secure.URL("a.test", "/members/1"), "--session", "work").Content, "For members")
}

func TestSpareServoSharesNothing(t *testing.T) {
	t.Parallel()
	testnet.Program(t, "servo-fetch")
	w, u := reader(t)
	c := u.MCP("--engine", "servo")
	const script = `(() => { const had = [document.cookie, localStorage.seen]; document.cookie = "a=1"; localStorage.seen = 1; return JSON.stringify(had) })()`
	for i := range 3 {
		got := c.Call("fetch", testnet.Args{"url": w.secure.URL("a.test", fmt.Sprint("/", i)), "js": script, "userAgent": fmt.Sprint("agent", i)})
		wantWords(t, got.Text, "cannot tell this page's status", `["",null]`)
		for _, visit := range w.secure.Visits(fmt.Sprint("/", i)) {
			wantWords(t, visit.Header.Get("User-Agent"), fmt.Sprint("agent", i))
		}
	}
	wantWords(t, c.Call("fetch", testnet.Args{"url": w.plain.URL("a.test", redirectTo("http://127.0.0.1:9999/"))}).Text, "error: policy")
}

func TestSitesOwnMarkdown(t *testing.T) {
	t.Parallel()
	w, u := reader(t)
	w.HandleFunc("/doc", func(rw http.ResponseWriter, r *http.Request) {
		rw.Header().Set("Cache-Control", "max-age=600")
		if rw.Header().Set("Vary", "Accept"); strings.HasPrefix(r.Header.Get("Accept"), "text/markdown") {
			testnet.Content("text/markdown", "# Tides\n\nAs its author wrote it.\n").ServeHTTP(rw, r)
			return
		}
		writeArticle(rw, http.StatusOK, `<p id="made">Made into a page.</p>`)
	})
	c, url := u.MCP(), w.plain.URL("a.test", "/doc")
	wantWords(t, c.Call("fetch", testnet.Args{"url": url}).Text, "As its author wrote it")
	wantWords(t, c.Call("fetch", testnet.Args{"url": url, "section": "#made"}).Text, "Made into a page")
	wantWords(t, c.Call("fetch", testnet.Args{"url": url, "format": "html"}).Text, `<p id="made">`)
	wantWords(t, c.Call("fetch", testnet.Args{"url": url, "selector": "#made"}).Text, "Made into a page")
	wantWords(t, c.Call("extract", testnet.Args{"url": url, "selectors": map[string]string{"p": "#made"}}).Text, "Made into a page")
	wantWords(t, c.Call("fetch", testnet.Args{"url": url}).Text, "As its author wrote it", "(cached)")
}

func TestLongLocationStaysOutOfTheResult(t *testing.T) {
	t.Parallel()
	w, u := reader(t)
	c, padding := u.MCP(), strings.Repeat("x", 60<<10)
	for i, target := range []string{"/?" + padding, "/status/404?" + padding, "ftp://a.test/" + padding} {
		path := fmt.Sprint("/far", i)
		w.Handle(path, http.RedirectHandler(target, http.StatusFound))
		if got := c.Call("fetch", testnet.Args{"url": w.secure.URL("a.test", path), "maxLength": 500}); len(got.Text) > 3000 {
			t.Errorf("a redirect to %.20s… gives %d bytes", target, len(got.Text))
		}
	}
}
