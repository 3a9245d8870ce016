package route

import (
	"net/http"
	"sync/atomic"
	"testing"

	"pacfetch/internal/test/testnet"
	"pacfetch/pac"
)

func TestDemotionNeedsABetterHopAndEndsWhenTheProxyAnswers(t *testing.T) {
	t.Parallel()
	var up atomic.Bool
	first := scriptedProxy(t, func(int, *http.Request) string {
		if !up.Load() {
			return ""
		}
		return answer(200, "first")
	})
	second := scriptedProxy(t, func(_ int, req *http.Request) string {
		if req.URL.Hostname() == "denied.test" {
			return answer(403, "", "X-Squid-Error: ERR_ACCESS_DENIED 0")
		}
		return answer(200, "second")
	})
	r := routerFor(t, first+"; "+second, Config{})
	hops, _ := pac.ParseResult(first)
	state := r.proxy(hops[0])
	for _, url := range []string{"http://denied.test/", "https://denied.test/"} {
		if _, _, _ = send(t, r.Client(Access{}), "GET", url, nil); state.isDemoted() {
			t.Fatalf("demoted for a hop that refused %s", url)
		}
	}
	if got, _, err := send(t, r.Client(Access{}), "GET", "http://a.test/", nil); got != "second" || !state.isDemoted() {
		t.Fatalf("got %q, %v, and demoted = %t", got, err, state.isDemoted())
	}
	up.Store(true)
	testnet.Eventually(t, "the proxy to get its place back", func() bool { return !state.isDemoted() })
	if got, _, err := send(t, r.Client(Access{}), "GET", "http://a.test/", nil); got != "first" {
		t.Errorf("got %q, %v, want the first proxy's answer", got, err)
	}
}
