package route

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"pacfetch/internal/config"
	"pacfetch/internal/fail"
	"pacfetch/internal/route/system"
	"pacfetch/internal/test/testnet"
)

// following returns a Router that follows a setting of the test's, and a function that changes it.
func following(t *testing.T, detect func(context.Context) []string) (*Router, func(*system.Setting)) {
	t.Helper()
	r, err := New(Config{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(r.Close)
	var setting atomic.Pointer[system.Setting]
	f := r.origin.system
	f.detect = func(ctx context.Context, _ string) []string { return detect(ctx) }
	f.read = func(context.Context) (system.Setting, error) {
		if s := setting.Load(); s != nil {
			return *s, nil
		}
		return system.Setting{}, errors.New("no answer")
	}
	return r, func(s *system.Setting) {
		setting.Store(s)
		f.mu.Lock()
		defer f.mu.Unlock()
		f.readAt = f.readAt.Add(-settingLife)
	}
}

func routeOf(t *testing.T, c *Client, host string) string {
	t.Helper()
	d, err := c.Decide(t.Context(), &url.URL{Scheme: "http", Host: host, Path: "/"})
	if err != nil {
		return "error " + string(fail.From(err, fail.Engine).Kind)
	}
	return fmt.Sprintf("%v from %s", d, d.Source)
}

func TestSystemSettingIsFollowed(t *testing.T) {
	dir := t.TempDir()
	script := func(name, body string) string {
		return testnet.WriteFile(t, dir, name, "function FindProxyForURL() { "+body+" }")
	}
	named, detected, throws := script("a", `return "PROXY named.test:1"`), script("b", `return "PROXY found.test:1"`), script("c", "throw 1")
	page := testnet.WriteFile(t, dir, "page", "<html>")
	var offered []string
	r, set := following(t, func(context.Context) []string { return offered })
	c := r.Client(Access{}) // it remembers answers, which a change must outdate
	const inline = `function FindProxyForURL() { return "PROXY inline.test:" + 101 % 100 }`
	const manual, byManual = "manual.test:1", "PROXY manual.test:1 from system"
	for _, tt := range []struct {
		setting    *system.Setting
		offered    []string
		host, want string
	}{
		{nil, nil, "a.test", "error pac"},
		{nil, nil, "localhost", "DIRECT from loopback"},
		{&system.Setting{}, nil, "a.test", "DIRECT from default"},
		{&system.Setting{HTTP: manual}, nil, "a.test", byManual},
		{nil, nil, "a.test", byManual},
		{&system.Setting{HTTP: manual}, nil, "localhost", "DIRECT from loopback"},
		{&system.Setting{HTTP: manual, Bypass: "<-loopback>"}, nil, "localhost", byManual},
		{&system.Setting{HTTP: manual, Bypass: "*.test"}, nil, "a.test", "DIRECT from no-proxy"},
		{&system.Setting{HTTPS: manual}, nil, "a.test", "DIRECT from system"},
		{&system.Setting{HTTP: "p.test:port"}, nil, "a.test", "error pac"},
		{&system.Setting{PAC: named, HTTP: manual, Bypass: "*.test"}, nil, "a.test", "PROXY named.test:1 from pac"},
		{&system.Setting{PAC: page, HTTP: manual}, nil, "a.test", byManual},
		{&system.Setting{PAC: page}, nil, "a.test", "error pac"},
		{&system.Setting{PAC: throws, HTTP: manual}, nil, "a.test", "error pac"},
		{&system.Setting{PAC: "data:," + url.PathEscape(inline)}, nil, "a.test", "PROXY inline.test:1 from pac"},
		{&system.Setting{PAC: "data:text/plain;base64," + base64.StdEncoding.EncodeToString([]byte(inline))}, nil, "a.test", "PROXY inline.test:1 from pac"},
		{&system.Setting{PAC: "http://gone.test/"}, nil, "a.test", "DIRECT from default"},
		{&system.Setting{PAC: "http://gone.test/", Mandatory: true}, nil, "a.test", "error pac"},
		{&system.Setting{PAC: "http://gone.test/", HTTP: manual}, nil, "a.test", byManual},
		{&system.Setting{PAC: "http://" + testnet.DeadAddr(t), HTTP: manual}, nil, "a.test", "error pac"},
		{&system.Setting{Detect: true}, nil, "a.test", "DIRECT from default"},
		{&system.Setting{Detect: true, HTTP: manual}, []string{page}, "a.test", byManual},
		{&system.Setting{Detect: true, PAC: named}, []string{page, detected}, "a.test", "PROXY found.test:1 from pac"},
		{&system.Setting{Detect: true, PAC: named}, []string{}, "a.test", "PROXY named.test:1 from pac"},
	} {
		set(tt.setting)
		if offered = tt.offered; offered != nil {
			r.networkChanged()
		}
		if got := routeOf(t, c, tt.host); got != tt.want {
			t.Errorf("%+v, offered %q: %s is %q, want %q", tt.setting, tt.offered, tt.host, got, tt.want)
		}
	}
}

func TestSlowDetectionIsUsedWhenItEnds(t *testing.T) {
	t.Parallel()
	answer := make(chan []string)
	r, set := following(t, func(context.Context) []string { return <-answer })
	set(&system.Setting{Detect: true})
	c := r.Client(Access{})
	if got := routeOf(t, c, "a.test"); got != "DIRECT from default" {
		t.Errorf("before the answer: %s", got)
	}
	answer <- []string{testnet.WriteFile(t, t.TempDir(), "a", `function FindProxyForURL() { return "PROXY p.test:1" }`)}
	for deadline := time.Now().Add(20 * time.Second); routeOf(t, c, "a.test") != "PROXY p.test:1 from pac"; time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("the detected PAC was never used")
		}
	}
}

func TestDetectedProxyGetsOnlyAPasswordThatNamesIt(t *testing.T) {
	site := echo(t).URL("a.test", "/")
	for _, start := range []func(testing.TB, testnet.ProxyOptions) *testnet.Proxy{testnet.NewProxy, testnet.NewSOCKS5Proxy} {
		for _, tt := range []struct{ detected, named, want bool }{{false, false, true}, {true, false, false}, {true, true, true}} {
			proxy := start(t, testnet.ProxyOptions{User: "li", Password: "secret"})
			script := testnet.WriteFile(t, t.TempDir(), "wpad.dat", testnet.Routes{"*": proxy.Hop}.PAC())
			r, set := following(t, func(context.Context) []string { return []string{script} })
			set(&system.Setting{Detect: tt.detected, PAC: script})
			if r.cfg.Credentials = []config.Credential{{User: "li", Password: "secret"}}; tt.named {
				r.cfg.Credentials[0].Proxy = proxy.Addr
			}
			if err := r.collectLogins(); err != nil {
				t.Fatal(err)
			}
			_, _, err := send(t, r.Client(Access{}), "GET", site, nil)
			d, _ := r.Decide(t.Context(), mustParse(t, site))
			_, _ = r.TryProxy(t.Context(), d.Hops[0], d.Detected)
			if sent := strings.Contains(fmt.Sprint(proxy.Requests()), "secret"); sent != tt.want || !sent && !strings.Contains(fmt.Sprint(err), "auto-detection") {
				t.Errorf("%s, %+v: the password was sent: %t; %v", proxy.Hop, tt, sent, err)
			}
		}
	}
}
