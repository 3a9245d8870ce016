package e2e

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pacfetch/internal/test/testnet"
)

func savedLogin(u *testnet.User, session string) string {
	data, _ := os.ReadFile(filepath.Join(u.Home, ".config/pacfetch/state/logins/session-"+session+".json"))
	return string(data)
}

// setting returns a handler that sets a cookie and then serves h.
func setting(cookie string, h http.Handler) http.HandlerFunc {
	return func(rw http.ResponseWriter, r *http.Request) {
		rw.Header().Add("Set-Cookie", cookie)
		h.ServeHTTP(rw, r)
	}
}

func TestAnotherHostCannotChangeALogin(t *testing.T) {
	eachTrip(t, func(t *testing.T, tr trip) {
		u := tr.user(t, testnet.Routes{"*": openProxy(t).Hop})
		importSID(t, u, "work", 1)
		tr.Handle("/other", setting("sid=stranger; Path=/", testnet.HTML(testnet.Article("Other", ""))))
		tr.fetch(u, "a.test", redirectTo(tr.site.URL("b.test", "/other")), "--session", "work")
		wantWords(t, savedLogin(u, "work"), `"value":"1","domain":"a.test"`)
		wantNone(t, savedLogin(u, "work"), `"value":"stranger","domain":"a.test"`)
	})
}

func TestServoSaysWhenItLeavesTheLoginBehind(t *testing.T) {
	t.Parallel()
	flags := append(engineFlags(t, "servo"), "--session", "work")
	w, u := reader(t)
	importSID(t, u, "work", 1)
	w.Handle("/guest", setting("sid=guest; Path=/", testnet.HTML(testnet.Article("Guest", ""))))
	got := u.Fetch(w.secure.URL("b.test", redirectTo(w.secure.URL("a.test", "/guest"))), flags...)
	wantWords(t, got.Output.Stdout, "the guest's page")
	wantNone(t, savedLogin(u, "work"), "guest")
}

func TestKillLeavesNoCookies(t *testing.T) {
	t.Parallel()
	flags := append(engineFlags(t, "servo"), "--session", "work")
	w, u := reader(t)
	importSID(t, u, "work", 1)
	files := func() []string {
		found, _ := filepath.Glob(filepath.Join(u.Home, "tmp", "pacfetch-*", "*"))
		return found
	}
	p := u.Start(append([]string{"fetch", w.plain.URL("a.test", "/hang")}, flags...)...)
	testnet.Eventually(t, "servo to ask", func() bool { return len(w.plain.Visits("/hang")) > 0 })
	if len(files()) == 0 {
		t.Fatal("the cookies are not where this test looks")
	}
	p.Signal(os.Kill)
	testnet.Eventually(t, "the cookies to go", func() bool { return len(files()) == 0 })
}

func TestStrictCookieDoesNotFollowAnotherSitesRefresh(t *testing.T) {
	t.Parallel()
	w, u := reader(t)
	importSID(t, u, "work", 1)
	w.Handle("/set", setting("strict=1; SameSite=Strict", testnet.HTML(testnet.Article("Set", ""))))
	w.Handle("/refresh", testnet.HTML(`<meta http-equiv=refresh content="0;url=`+w.secure.URL("a.test", redirectTo("/end"))+`">`))
	u.Fetch(w.secure.URL("a.test", "/set"), "--session", "work")
	for i, tt := range []struct{ host, want string }{{"b.test", "sid=1"}, {"a.test", "sid=1; strict=1"}} {
		u.Fetch(w.secure.URL(tt.host, "/refresh"), "--session", "work")
		if got := w.secure.Visits("/end")[i].Header.Get("Cookie"); got != tt.want {
			t.Errorf("after a refresh by %s the cookies are %q, want %q", tt.host, got, tt.want)
		}
	}
}

func TestNobodyGetsAnothersPage(t *testing.T) {
	t.Parallel()
	w, u := reader(t)
	w.HandleFunc("/mine/", func(rw http.ResponseWriter, r *http.Request) {
		rw.Header().Set("Cache-Control", "max-age=600")
		rw.Header().Set("Vary", "Cookie")
		if strings.HasSuffix(r.URL.Path, "/first") {
			rw.Header().Set("Set-Cookie", "seen=1; Path=/")
		}
		writeArticle(rw, http.StatusOK, strings.Repeat("<p>For ["+r.Header.Get("Cookie")+"].</p>", 200))
	})
	importSID(t, u, "work", 1)
	c := u.MCP()
	fetch := func(path string, start int) string {
		return c.Call("fetch", testnet.Args{"url": w.plain.URL("a.test", path), "session": "work", "maxLength": 500, "startIndex": start}).Text
	}
	wantWords(t, fetch("/mine/long", 0), "sid=1")
	importSID(t, u, "work", 2)
	wantWords(t, fetch("/mine/long", 500), "sid=2", "downloaded anew")

	wantNone(t, fetch("/mine/first", 0), "seen=1")
	wantWords(t, fetch("/mine/first", 500), "(cached)") // the rest of the same answer
	wantWords(t, fetch("/mine/first", 0), "seen=1")
}

func TestCrawlDeletesNoLogin(t *testing.T) {
	t.Parallel()
	w, u := reader(t)
	importSID(t, u, "work", 1)
	w.Handle("/docs/{$}", testnet.HTML(testnet.Article("Docs", `<a href=a>One</a> <a href=b>Two</a>`)))
	w.Handle("/docs/a", setting("sid=x; Path=/; Max-Age=0", testnet.HTML(testnet.Article("A", ""))))
	w.Handle("/docs/b", setting("sid=; Path=/", testnet.HTML(testnet.Article("B", ""))))
	wantWords(t, u.Run("site", w.plain.URL("a.test", "/docs/"), "--session", "work").Stdout, "/docs/a", "/docs/b")
	wantWords(t, savedLogin(u, "work"), `"name":"sid","value":"1"`)
}

func TestCrawlGivesServoNoLogin(t *testing.T) {
	t.Parallel()
	testnet.Program(t, "servo-fetch")
	w, u := reader(t)
	importSID(t, u, "work", 1)
	w.Handle("/docs/{$}", testnet.HTML(testnet.Article("Docs", `<a href=app>More</a>`)))
	w.Handle("/docs/app", testnet.HTML(`<div id=app></div><script>location = "/logout"</script>`))
	out := u.Run("site", w.secure.URL("a.test", "/docs/"), "--session", "work", "--browsers", "servo")
	if wantWords(t, out.Stderr, "1 page could not be read"); len(w.secure.Visits("/logout")) > 0 {
		t.Errorf("the crawl signed out: %v", out)
	}
}

func TestServosScriptHasNoLoginOverMCP(t *testing.T) {
	t.Parallel()
	flags := engineFlags(t, "servo")
	n := newIntranet(t, "Basic")
	w, u := reader(t)
	importSID(t, u, "work", 1)
	listSites(u, awkwardPassword, "wiki.test")
	c := u.MCP(flags...)
	got := c.Call("fetch", testnet.Args{"url": w.plain.URL("a.test", "/page"), "js": "6 * 7", "session": "work", "headers": map[string]string{"X-Pin": "1"}})
	wantWords(t, got.Text, "42", "with no login", "browser_evaluate")
	wantNone(t, fmt.Sprint(w.plain.Visits("/page")), "sid=", "X-Pin")
	wantWords(t, c.Call("fetch", testnet.Args{"url": n.plain.URL("wiki.test", "/"), "js": "1"}).Text, "401", "with no login")
	if n.passwordTries() > 0 {
		t.Error("the site's password was sent")
	}
}
