package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"pacfetch/internal/test/testnet"
)

func TestHealthFollowsTheRouteToTheInternet(t *testing.T) {
	t.Parallel()
	dead, open := deadHop(t), openProxy(t)
	answering := func(status string) string {
		return "PROXY " + testnet.NewSite(t, testnet.Raw("HTTP/1.1 "+status+"\r\nContent-Length: 0\r\n\r\n")).Addr
	}
	all := func(route string) string { return testnet.Routes{"*": route, "wiki.test": open.Hop}.PAC() }
	for _, tt := range []struct{ name, script, mark, word string }{
		{"open proxy", all(open.Hop), "ok  ", "accepts requests"},
		{"SOCKS", all(testnet.NewSOCKS5Proxy(t, testnet.ProxyOptions{}).Hop), "ok  ", "accepts requests"},
		{"direct", all("DIRECT"), "ok  ", "DIRECT"},
		{"spare proxy", all(dead + "; " + open.Hop), "note", dead},
		{"list of allowed sites", all(answering("403 Forbidden")), "note", "403"},
		{"script throws", `function FindProxyForURL() { throw new Error("oops"); }`, "FAIL", "oops"},
		{"dead proxy", all(dead), "FAIL", dead},
		{"dead proxy, then direct", all(dead + "; DIRECT"), "FAIL", dead},
		{"407", all(answering("407 Who\r\nProxy-Authenticate: Basic") + "; " + open.Hop), "FAIL", "PACFETCH_PROXY_AUTH"},
		{"portal", all(answering("511 Sign in")), "FAIL", "captive portal"},
		{"web server", all(answering("501 No")), "FAIL", "--pac"},
	} {
		t.Run(tt.name, func(t *testing.T) {
			u := withoutEngines(testnet.NewUser(t))
			u.UsePAC(tt.script)
			got := u.Run("health")
			_, rest, found := strings.Cut(got.Stdout, tt.mark+"  internet: ")
			if !found || !strings.Contains(rest, tt.word) || (got.Code == 1) != (tt.mark == "FAIL") {
				t.Errorf("want %q with %q, got %v", tt.mark, tt.word, got)
			}
		})
	}
	for _, r := range open.Requests() {
		if !strings.HasPrefix(r.Target, ":") && !strings.HasSuffix(r.Target, ".invalid:443") {
			t.Errorf("health asked the proxy for a site: %v", r)
		}
	}
}

// withoutEngines spares health the time that it takes to start each engine.
func withoutEngines(u *testnet.User) *testnet.User {
	u.Setenv("PATH", u.Home)
	return u
}

func TestHealthLogsInToSquid(t *testing.T) {
	t.Parallel()
	squid := testnet.StartSquid(t, testnet.SquidOptions{User: "li", Password: "right"})
	for login, code := range map[string]int{"": 1, "li:wrong": 1, "li:right": 0} {
		u := withoutEngines(testnet.NewUser(t))
		u.Setenv("PACFETCH_PROXY_AUTH", login)
		wantExit(t, u.Run("health", "--proxy", squid.Addr), code)
	}
}

func TestHealthJudgesThePage(t *testing.T) {
	t.Parallel()
	w := newWeb(t)
	w.Handle("/wiki", http.RedirectHandler("/login?next=/wiki", http.StatusFound))
	w.Handle("/login", testnet.HTML(`<title>Sign in</title><form method=post><input name=user><input type=password name=p></form>`))
	w.Handle("/cut", testnet.Raw("HTTP/1.1 200 OK\r\nContent-Length: 999\r\n\r\nhalf"))
	w.Handle("/empty", testnet.HTML(""))
	squid := w.squid(t, testnet.SquidOptions{
		Hosts: []string{"a.test"}, DenyInfo: map[string]string{"games.test": "302:http://filter.test/notice"},
	})
	u := withoutEngines(w.user(t, testnet.Routes{"*": squid.Hop}))
	for url, kind := range map[string]string{
		w.plain.URL("a.test", "/wiki"): "login", w.plain.URL("games.test", "/"): "blocked", w.plain.URL("a.test", "/cut"): "incomplete",
	} {
		got := u.Run("health", url)
		wantExit(t, got, 1)
		wantWords(t, got.Stdout, kind+": ")
	}
	empty := w.plain.URL("a.test", "/empty")
	got := u.Run("health", empty)
	wantExit(t, got, 0)
	wantWords(t, got.Stdout, "note  "+empty, "warning: ")
}

func TestScriptIsAskedOnce(t *testing.T) {
	eachTrip(t, func(t *testing.T, tr trip) {
		u, url := tr.user(t, nil), tr.site.URL("a.test", "/")
		u.UsePAC(fmt.Sprintf(`function FindProxyForURL(url) { alert("<" + url + ">"); return %q; }`, openProxy(t).Hop))
		commands := [][]string{{"fetch", url, "--engine", tr.engine}}
		if tr.engine == "http" {
			commands = append(commands, []string{"health", url})
		}
		for _, args := range commands {
			if got := u.Run(args...); got.Code != 0 || strings.Count(got.Stderr, "<"+url+">") != 1 {
				t.Errorf("want one question about the page, got %v", got)
			}
		}
	})
}
