package e2e

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"pacfetch/internal/test/testnet"
)

func TestFetchCommand(t *testing.T) {
	t.Parallel()
	w := newWeb(t)
	u := w.user(t, testnet.Routes{"*": openProxy(t).Hop, "dead.test": deadHop(t)})
	w.Handle("/long", testnet.HTML(testnet.Article("Long", strings.Repeat("<p>One more wave reaches the shore.</p>", 2000)+"<p>The last wave.</p>")))

	got := u.Run("fetch", w.secure.URL("a.test", "/long"))
	wantExit(t, got, 0)
	wantWords(t, got.Stdout, "The last wave.")

	got = u.Run("fetch", w.secure.URL("a.test", "/"), "--format", "text", "-o", "page.txt")
	saved, err := os.ReadFile(filepath.Join(u.Home, "page.txt"))
	if got.Code != 0 || got.Stdout != "" || !strings.Contains(string(saved), "Served to a.test with care.") {
		t.Errorf("want the text in the file alone, got %q, %v and %v", saved, err, got)
	}

	got = u.Run("fetch", w.secure.URL("dead.test", "/"), "-o", "page.txt")
	wantExit(t, got, 1)
	wantWords(t, got.Stderr, "dead.test")
	if kept, _ := os.ReadFile(filepath.Join(u.Home, "page.txt")); got.Stdout != "" || !slices.Equal(kept, saved) {
		t.Errorf("a failure left %q in the file, and %v", kept, got)
	}
}

func TestRouteCommand(t *testing.T) {
	t.Parallel()
	u := testnet.NewUser(t)
	const raw = "proxy p.test:3128;SOCKS5 s.test; DIRECT"
	u.UsePAC(allBy(raw))
	got := u.RunInput("\ufeffhttps://a.test/x\r\n\r\n  http://localhost/ \r\n", "route", "-")
	if want := "https://a.test/x\tPROXY p.test:3128; SOCKS5 s.test:1080; DIRECT\nhttp://localhost/\tDIRECT\n"; got.Stdout != want {
		t.Errorf("want %q, got %v", want, got)
	}

	got = u.Run("route", "--json", "https://BÜCHER.test:443/path?q=1#top")
	var decision struct {
		URL, ScriptURL, Raw, Source string
		Hops                        []string
	}
	if err := json.Unmarshal([]byte(got.Stdout), &decision); err != nil || decision.ScriptURL != "https://xn--bcher-kva.test/" ||
		decision.Raw != raw || len(decision.Hops) != 3 || decision.URL == "" || decision.Source == "" {
		t.Errorf("want the script's URL, its answer and three hops, got %v, %v", err, got)
	}
	if u.DNS.Asked("p.test") || u.DNS.Asked("a.test") {
		t.Error("route looked up a host or a proxy")
	}
}

func TestSettingsPrecedence(t *testing.T) {
	t.Parallel()
	u := testnet.NewUser(t)
	u.Setenv("PACFETCH_CONFIG", u.WriteFile("config.toml", "\ufeffproxy = 'file.test:1'\r\n"))
	u.Setenv("http_proxy", "http://variable.test:1")
	wantRoute(t, u, "PROXY file.test:1")
	u.Setenv("PACFETCH_PROXY", "env.test:1")
	wantRoute(t, u, "PROXY env.test:1")
	wantWords(t, u.Run("config").Stdout, "env.test:1", "PACFETCH_PROXY", "pac-max-age", "30m")
	wantRoute(t, u, "PROXY flag.test:1", "--proxy", "flag.test:1")
	u.UsePAC(allBy("PROXY pac.test:1"))
	wantRoute(t, u, "PROXY pac.test:1")
}

func TestBadUsage(t *testing.T) {
	t.Parallel()
	u := testnet.NewUser(t)
	for _, tt := range []struct {
		args []string
		word string
	}{
		{[]string{"fetch"}, "URL"},
		{[]string{"fetsh"}, "fetsh"},
		{[]string{"fetch", "--colour", "http://a.test/"}, "--colour"},
		{[]string{"fetch", "--timeout", "soon", "http://a.test/"}, "timeout"},
		{[]string{"fetch", "--engine", "steam", "http://a.test/"}, "steam"},
		{[]string{"fetch", "--format", "sonnet", "http://a.test/"}, "sonnet"},
		{[]string{"fetch", "--ca-file", "absent.pem", "http://a.test/"}, "absent.pem"},
		{[]string{"route", "--proxy", "gopher://p.test", "http://a.test/"}, "proxy"},
		{[]string{"route", "--pac-fallback", "sideways", "http://a.test/"}, "sideways"},
		{[]string{"config", "--config", u.WriteFile("bad.toml", "\npack = 'x'")}, "pack"},
	} {
		got := u.Run(tt.args...)
		wantExit(t, got, 2)
		wantWords(t, got.Stderr, tt.word)
		if got.Stdout != "" {
			t.Errorf("want nothing on stdout, got %v", got)
		}
	}
	wantWords(t, u.Run("--version").Stdout, "pacfetch")
}

type healthReport struct {
	OK     bool
	Checks []struct {
		Name, Detail, Fix string
		OK                bool
	}
	testnet.Output `json:"-"`
}

// runHealth runs health --json, and checks that every failure has a fix and sets the exit code.
func runHealth(t *testing.T, u *testnet.User, args ...string) healthReport {
	t.Helper()
	r := healthReport{Output: u.Run(append([]string{"health", "--json"}, args...)...)}
	if err := json.Unmarshal([]byte(r.Stdout), &r); err != nil {
		t.Fatalf("%v: %v", err, r)
	}
	allOK := true
	for _, check := range r.Checks {
		allOK = allOK && check.OK
		if !check.OK && check.Fix == "" {
			t.Errorf("a failed check has no fix: %+v", check)
		}
	}
	if r.OK != allOK || r.Code != map[bool]int{true: 0, false: 1}[r.OK] {
		t.Errorf("the checks, ok and the exit code disagree: %v", r)
	}
	return r
}

func TestHealthWithoutURL(t *testing.T) {
	t.Parallel()
	proxy, u := openProxy(t), testnet.NewUser(t)
	host := newPACHost(t, proxy.Hop)
	got := runHealth(t, u, "--pac", host.url, "--servo-bin", "", "--curl-bin", testnet.Program(t, "curl"))
	if !got.OK || !regexp.MustCompile(`curl.*\d+\.\d+`).MatchString(strings.ReplaceAll(got.Stdout, "\n", "")) {
		t.Errorf("want success and curl's version, got %v", got)
	}
	wantWords(t, got.Stdout, host.url, proxy.Addr)
	for _, r := range proxy.Requests() {
		if !strings.HasPrefix(r.Target, ":") && !strings.HasSuffix(r.Target, ".invalid:443") { // neither names a site
			t.Errorf("health asked the proxy for another host: %v", r)
		}
	}

	u.Setenv("PATH", u.Home)
	if got := runHealth(t, u); !got.OK {
		t.Errorf("missing engines failed the check: %v", got)
	}
	for _, flags := range [][]string{{"--proxy", testnet.DeadAddr(t)}, {"--pac", "http://" + testnet.DeadAddr(t) + "/"}} {
		if got := runHealth(t, u, flags...); got.OK {
			t.Errorf("want a failure, got %v", got)
		}
	}
}

func TestHealthStages(t *testing.T) {
	t.Parallel()
	w := newWeb(t)
	proxy := testnet.NewProxy(t, testnet.ProxyOptions{User: "user", Password: "pw"})
	u := w.user(t, testnet.Routes{"*": proxy.Hop, "direct.test": "DIRECT", "nowhere.test": "DIRECT"})
	if got := runHealth(t, u, w.secure.URL("a.test", "/")); got.OK || !strings.Contains(got.Stdout, "PACFETCH_PROXY_AUTH") {
		t.Errorf("want a failure to authenticate, got %v", got)
	}
	u.Setenv("PACFETCH_PROXY_AUTH", "user:pw")

	got := u.Run("health", w.secure.URL("a.test", "/checked"), w.secure.URL("direct.test", "/checked"))
	wantExit(t, got, 0)
	for _, stage := range []string{"PAC", "DNS", "connect", "auth", "TLS", "HTTP"} {
		if !regexp.MustCompile(`(?i)` + stage + `.*\d ?(µs|ms|s)\b`).MatchString(got.Stdout) {
			t.Errorf("want the stage %s with its time, got %v", stage, got)
		}
	}
	wantNone(t, got.Stdout, "\x1b")
	if visits := w.secure.Visits("/checked"); len(visits) != 2 {
		t.Errorf("want a real fetch of each URL, got %v", visits)
	}
	for url, word := range map[string]string{
		w.secure.URL("nowhere.test", "/"):     "nowhere.test",
		w.secure.URL("expired.test", "/"):     "expired",
		w.secure.URL("a.test", "/status/500"): "500",
	} {
		if got := runHealth(t, u, url); got.OK || !strings.Contains(got.Stdout, word) {
			t.Errorf("want a failure that says %q, got %v", word, got)
		}
	}
}
