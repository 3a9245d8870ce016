package route

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"pacfetch/internal/config"
	"pacfetch/internal/fail"
	"pacfetch/internal/test/testnet"
)

func TestHangUpOnAPasswordCountsTowardsTheLockout(t *testing.T) {
	type step struct {
		host  string
		want  fail.Kind // empty for success
		tries int32
	}
	for name, steps := range map[string][]step{
		"a wrong password": {{"a", fail.ProxyAuth, 1}, {"a", fail.ProxyAuth, 1}, {"b", fail.ProxyAuth, 2}, {"c", fail.ProxyAuth, 2}},
		"sites that are down": {
			{"a", fail.ProxyAuth, 1}, {"good", "", 2}, {"a", fail.ProxyUnreachable, 3}, {"b", fail.ProxyUnreachable, 4}, {"good", "", 5},
		},
		"a password that has changed": {
			{"good", "", 1}, {"a", fail.ProxyUnreachable, 2}, {"b", fail.ProxyUnreachable, 3}, {"c", fail.ProxyUnreachable, 4}, {"d", fail.ProxyAuth, 4},
		},
	} {
		for _, method := range []string{"GET", "POST"} {
			var tries atomic.Int32
			hop := scriptedProxy(t, func(_ int, req *http.Request) string {
				if req.Header.Get("Proxy-Authorization") == "" {
					return answer(407, "", "Proxy-Authenticate: Basic")
				}
				if tries.Add(1); req.Host == "good.test" {
					return answer(200, "page", "Connection: close")
				}
				return ""
			})
			c := routerFor(t, hop, Config{Credentials: []config.Credential{{User: "u", Password: "p"}}}).Client(Access{})
			for i, s := range steps {
				_, _, err := send(t, c, method, "http://"+s.host+".test/", nil)
				if (err != nil || s.want != "") && !fail.Is(err, s.want) || tries.Load() != s.tries ||
					s.want == fail.ProxyAuth && !strings.Contains(err.Error(), "hung up on the password") {
					t.Fatalf("%s, %s %d: %v after %d tries, want %+v", name, method, i, err, tries.Load(), s)
				}
			}
		}
	}
}

// A directory stands behind two proxies and the sites, and all of them take one password by Basic.
func TestChangedPasswordCostsTwoLogons(t *testing.T) {
	for name, hosts := range map[string][]string{
		"one proxy": {"a.test"}, "two proxies": {"a.test", "b.test"}, "sites": {"wiki.corp.test"}, "all": {"a.test", "b.test", "wiki.corp.test"},
	} {
		var changed atomic.Bool
		var failed atomic.Int32
		checker := func(status int, field, challenge string) string {
			return scriptedProxy(t, func(_ int, req *http.Request) string {
				if req.Header.Get(field) != "" && !changed.Load() {
					return answer(200, "page")
				} else if req.Header.Get(field) != "" {
					failed.Add(1)
					time.Sleep(20 * time.Millisecond) // so that careless callers overlap
				}
				return answer(status, "", challenge+": Basic")
			})
		}
		routes := testnet.Routes{
			"a.test": checker(407, "Proxy-Authorization", "Proxy-Authenticate"), "b.test": checker(407, "Proxy-Authorization", "Proxy-Authenticate"),
			"*": checker(401, "Authorization", "WWW-Authenticate"),
		}
		cfg := siteLogin("p")
		cfg.PAC, cfg.Credentials = testnet.WriteFile(t, t.TempDir(), "a.pac", routes.PAC()), []config.Credential{{User: `CORP\li`, Password: "p"}}
		r, err := New(cfg)
		if err != nil {
			t.Fatal(err)
		}
		for _, want := range []string{"page", ""} {
			var wg sync.WaitGroup
			for i := range 12 {
				wg.Go(func() {
					if got, _, err := send(t, r.Client(Access{}), "GET", fmt.Sprintf("http://%s/%d", hosts[i%len(hosts)], i), nil); got != want {
						t.Errorf("%s: got %q, %v, want %q", name, got, err, want)
					}
				})
			}
			wg.Wait()
			changed.Store(true)
		}
		if r.Close(); failed.Load() > 2 {
			t.Errorf("%s: the change cost %d failed logons", name, failed.Load())
		}
	}
}

func TestGuardsTiming(t *testing.T) {
	for _, tt := range []struct {
		name    string
		outcome error
		slow    time.Duration // the first try; the others take a second and a half
		tries   int32
		took    time.Duration
	}{
		{"a success lets the rest go together", nil, 500 * time.Millisecond, 10, 2 * time.Second},
		{"a site that hangs holds no other for long", nil, time.Hour, 10, 4 * time.Second},
		{"a slow directory sees two failures", errRejected, 3 * time.Second, 2, 3 * time.Second},
	} {
		synctest.Test(t, func(t *testing.T) {
			g := newGuard()
			var tries atomic.Int32
			use := func(ctx context.Context, target string, try attempt) {
				_ = g.use(ctx, "proxy", target, try, func(cause error, _ string) error { return cause })
			}
			use(t.Context(), "first", func(context.Context, bool) error { return nil })
			time.Sleep(time.Millisecond)
			start, done := time.Now(), make(chan struct{}, 10)
			for i := range 10 {
				go func() {
					use(t.Context(), fmt.Sprint(i), func(context.Context, bool) error {
						if tries.Add(1) == 1 {
							time.Sleep(tt.slow)
						} else {
							time.Sleep(1500 * time.Millisecond)
						}
						return tt.outcome
					})
					done <- struct{}{}
				}()
			}
			for range 9 {
				<-done
			}
			took := time.Since(start)
			if <-done; tries.Load() != tt.tries || took != tt.took {
				t.Errorf("%s: %d tries, and nine callers took %v; want %d and %v", tt.name, tries.Load(), took, tt.tries, tt.took)
			}
		})
	}
}

func TestSlowSitesDoNotQueueUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := newGuard()
		use := func(slow time.Duration) {
			_ = g.use(t.Context(), "proxy", "a", func(context.Context, bool) error { time.Sleep(slow); return nil }, nil)
		}
		use(time.Millisecond)
		start := time.Now()
		var wg sync.WaitGroup
		for range 8 {
			wg.Go(func() { use(16 * time.Second) })
		}
		if wg.Wait(); time.Since(start) != 16*time.Second+shortHold+longHold {
			t.Errorf("eight pages of 16 s took %v", time.Since(start))
		}
	})
}

func TestOnePasswordForAProxyAndTheSiteBehindIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g, start := newGuard(), time.Now()
		err := g.use(t.Context(), "site", "a", func(ctx context.Context, _ bool) error {
			return g.use(ctx, "proxy", "a", func(context.Context, bool) error { return nil }, nil)
		}, nil)
		if err != nil || time.Since(start) > 0 {
			t.Errorf("the logins took %v: %v", time.Since(start), err)
		}
	})
}

func TestKeychainNames(t *testing.T) {
	for _, tt := range []struct {
		addr, pattern string
		want          []string
	}{
		{"p.corp.test.:3128", ".Corp.test", []string{"p.corp.test:3128", "p.corp.test", "*.corp.test", "*.test"}},
		{"10.1.2.3:80", "10.0.0.0/8", []string{"10.1.2.3:80", "10.1.2.3", "10.0.0.0/8"}},
		{"[::1]:80", "", []string{"[::1]:80", "::1"}},
	} {
		if got := keychainNames(tt.addr, tt.pattern); !slices.Equal(got, tt.want) {
			t.Errorf("keychainNames(%q, %q) = %q, want %q", tt.addr, tt.pattern, got, tt.want)
		}
	}
}
