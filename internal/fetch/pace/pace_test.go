package pace

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"pacfetch/internal/fail"
)

// starts returns when each of n requests to host began, if each takes a second.
func starts(t *testing.T, p *Pacer, host string, n int, gap time.Duration) string {
	var mu sync.Mutex
	var times []time.Duration
	var wg sync.WaitGroup
	begin := time.Now()
	for range n {
		wg.Go(func() {
			done, err := p.Admit(t.Context(), host, gap)
			if err != nil {
				t.Error(err)
				return
			}
			defer done()
			mu.Lock()
			times = append(times, time.Since(begin))
			mu.Unlock()
			time.Sleep(time.Second)
		})
	}
	wg.Wait()
	slices.Sort(times)
	return fmt.Sprint(times)
}

func TestAdmit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		paused := New(8, 0)
		paused.Pause("a.test", 7*time.Second)
		for _, tt := range []struct{ name, got, want string }{
			{"another host's pause", starts(t, paused, "b.test", 2, 0), "[0s 0s]"},
			{"pause", starts(t, paused, "a.test", 2, 0), "[6s 6s]"},
			{"cap", starts(t, New(2, 0), "a.test", 5, 0), "[0s 0s 1s 1s 2s]"},
			{"rate", starts(t, New(8, 4), "a.test", 3, 0), "[0s 250ms 500ms]"},
			{"crawl delay", starts(t, New(8, 4), "a.test", 3, 3*time.Second), "[0s 3s 6s]"},
		} {
			if tt.got != tt.want {
				t.Errorf("%s: requests began at %s, want %s", tt.name, tt.got, tt.want)
			}
		}
	})
}

func TestPauseBeyondTheDeadlineFailsAtOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p, begin := New(1, 0), time.Now()
		p.Pause("a.test", time.Minute)
		for i := range 5 * sweepAt { // none of which may push the pause out, or stay
			done, _ := p.Admit(t.Context(), fmt.Sprint(i), 0)
			done()
			time.Sleep(time.Nanosecond)
		}
		ctx, cancel := context.WithTimeout(t.Context(), 30*time.Second)
		defer cancel()
		if _, err := p.Admit(ctx, "a.test", 0); !fail.Is(err, fail.HTTP) || time.Since(begin) > time.Second || len(p.hosts) > sweepAt {
			t.Errorf("Admit = %v after %v, with %d hosts held", err, time.Since(begin), len(p.hosts))
		}
	})
}
