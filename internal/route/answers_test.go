package route

import (
	"log/slog"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"pacfetch/internal/test/testnet"
)

// An alertCounter counts the script's alerts in a log.
type alertCounter struct{ atomic.Int32 }

func (c *alertCounter) Write(line []byte) (int, error) {
	c.Add(int32(strings.Count(string(line), "PAC alert")))
	return len(line), nil
}

func TestScriptIsAskedOnceForEachRequest(t *testing.T) {
	var asked alertCounter
	script := `function FindProxyForURL(url) { alert(url); return "PROXY ` + testnet.DeadAddr(t) + `"; }`
	r, err := New(Config{PAC: testnet.WriteFile(t, t.TempDir(), "proxy.pac", script), Log: slog.New(slog.NewTextHandler(&asked, nil))})
	if err != nil {
		t.Fatal(err)
	}
	defer r.Close()
	want := func(n int32, what string, c *Client, urls ...string) {
		t.Helper()
		var wg sync.WaitGroup
		for _, u := range urls {
			wg.Go(func() { _, _, _ = send(t, c, "GET", u, nil) })
		}
		wg.Wait()
		if got := asked.Swap(0); got != n {
			t.Errorf("%s: the script was asked %d times, want %d", what, got, n)
		}
	}
	const page = "https://a.test/"
	c := r.Client(Access{})
	want(1, "one https origin", c, page, page+"a", page+"b", page+"c")
	want(0, "a sibling", c.Sibling(), page)
	want(2, "two http paths", c, "http://a.test/a", "http://a.test/a", "http://a.test/b")
	want(1, "another call", r.Client(Access{}), page)
	c.Reset(t.Context())
	want(1, "after Reset", c, page)
	r.routesChanged()
	want(1, "after a new script", c, page)
	want(2, "a standing relay", r.Client(Access{Private: true}), page, page)
}
