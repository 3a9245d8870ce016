package route

import (
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"pacfetch/internal/fail"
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
			c := routerFor(t, hop, Config{Credentials: []Credential{{User: "u", Password: "p"}}}).Client(Access{})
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
