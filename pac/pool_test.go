package pac

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"pacfetch/internal/test/testnet"
)

func TestRunaways(t *testing.T) {
	t.Parallel()
	for _, tt := range []struct {
		code, want string
		timeout    time.Duration
	}{
		{`for (;;) {}`, "stopped after", 2 * time.Second},
		{`for (;;) try { for (;;) {} } catch (e) {}`, "stopped after", 2 * time.Second},
		{`/^(a+)+$/.test("a".repeat(60) + "!")`, "stopped after", 2 * time.Second},
		{`for (var a = [];;) a.push(new ArrayBuffer(1e8))`, "memory limit", 0},
		{`(function f() { f() + 1 })()`, "stack overflow", 0},
		{`(function f() { [1].map(f) })()`, "stack overflow", 0},
		{`JSON.parse("[".repeat(1e6))`, "stack overflow", 0},
	} {
		t.Run(tt.code, func(t *testing.T) {
			t.Parallel()
			opts := Options{Timeout: tt.timeout}
			if _, err := Load(t.Context(), []byte(tt.code), offline(opts)); !strings.Contains(fmt.Sprint(err), tt.want) {
				t.Errorf("at load: got %v, want %q", err, tt.want)
			}
			s := load(t, entry(`if (host == "bad.test") {`+tt.code+`} return "ok"`), opts)
			bad := make(chan string)
			go func() { bad <- find(s, "http://bad.test/") }()
			during, got := find(s, "http://during.test/"), <-bad
			if after := find(s, "http://after.test/"); !strings.Contains(got, tt.want) || during != "ok" || after != "ok" {
				t.Errorf("got %q, with %q during and %q after; want %q and ok", got, during, after, tt.want)
			}
		})
	}
}

func TestHugeRunawayGetsNoMoreTime(t *testing.T) {
	t.Parallel()
	source := "for (;;) {} //" + strings.Repeat(" ", 4<<20)
	if _, err := Load(t.Context(), []byte(source), offline(Options{Timeout: 100 * time.Millisecond})); !regexp.MustCompile(`running for \d00ms`).MatchString(fmt.Sprint(err)) {
		t.Errorf("got %v, want it stopped within a second", err)
	}
}

func TestSlowLookupBlocksNoOtherCall(t *testing.T) {
	t.Parallel()
	var lookups atomic.Int32
	release := make(chan struct{})
	s := load(t, entry(`return host == "slow.test" ? dnsResolve(host) : "ok"`), Options{
		Resolve: func(context.Context, string) ([]netip.Addr, error) {
			lookups.Add(1)
			<-release
			return addrs("10.0.0.1"), nil
		}})
	count := func() (inUse, idle int) {
		s.pool.mu.Lock()
		defer s.pool.mu.Unlock()
		return s.pool.inUse, len(s.pool.idle)
	}
	var wg sync.WaitGroup
	for range 10 {
		wg.Go(func() {
			if got := find(s, "http://slow.test/"); got != "10.0.0.1" {
				t.Errorf("slow call = %q", got)
			}
		})
	}
	testnet.Eventually(t, "all calls to wait", func() bool { n, _ := count(); return n == 10 })
	if got := find(s, "http://quick.test/"); got != "ok" {
		t.Errorf("quick call = %q", got)
	}
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	if _, err := s.FindProxy(ctx, mustParse("http://slow.test/")); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("call past its deadline = %v", err)
	}
	close(release)
	wg.Wait()
	if lookups.Load() != 1 {
		t.Errorf("made %d lookups, want 1", lookups.Load())
	}
	testnet.Eventually(t, "the pool to shrink", func() bool { _, n := count(); return n == 1 })
}

func TestEachCallSeesTheCurrentAddress(t *testing.T) {
	t.Parallel()
	var lookups atomic.Int32
	s := load(t, entry(`return "" + isInNet(host, "10.0.0.1", "255.255.255.255")`), Options{
		Resolve: func(context.Context, string) ([]netip.Addr, error) {
			return addrs(fmt.Sprint("10.0.0.", lookups.Add(1))), nil
		}})
	before := find(s, "http://a.test/")
	s.pool.world.lookups.Clear()
	if after := find(s, "http://a.test/"); before != "true" || after != "false" {
		t.Errorf("got %s and then %s, want true and then false", before, after)
	}
}

func TestDeadResolverLeavesTimeToAnswer(t *testing.T) {
	t.Parallel()
	s := load(t, entry(`for (var i = 0; i < 9; i++) if (isResolvable(i + host)) return "no"; return "ok"`), Options{
		Timeout: 4 * time.Second,
		Resolve: func(ctx context.Context, _ string) ([]netip.Addr, error) { <-ctx.Done(); return nil, ctx.Err() },
	})
	if got := find(s, "http://a.test/"); got != "ok" {
		t.Errorf("got %q, want ok", got)
	}
}

func TestConcurrentCallsShareState(t *testing.T) {
	s := load(t, "var n = 0;"+entry(`return host + ++n`), Options{})
	s.pool.patience = time.Minute
	var wg sync.WaitGroup
	for i := range 100 {
		wg.Go(func() {
			if host := fmt.Sprintf("h%d.test", i); !strings.HasPrefix(find(s, "http://"+host), host) {
				t.Errorf("%s got another's answer", host)
			}
		})
	}
	wg.Wait()
	if got := find(s, "http://last"); got != "last101" {
		t.Errorf("got %q, want last101", got)
	}
}
