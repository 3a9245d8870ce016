package memo

import (
	"io"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

func TestCache(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := Cache[string, int]{Limit: 100, Cost: func(n int) int { return n }}
		var loads atomic.Int32
		get := func(key string, value int, err error) {
			got, _ := c.Get(t.Context(), key, func() (int, time.Duration, error) {
				loads.Add(1)
				time.Sleep(time.Second)
				return value, time.Minute, err
			})
			if got != value {
				t.Errorf("Get(%q) = %d, want %d", key, got, value)
			}
		}
		want := func(when string, n int32) {
			t.Helper()
			if got := loads.Swap(0); got != n {
				t.Errorf("%s: %d loads, want %d", when, got, n)
			}
		}
		var wg sync.WaitGroup
		for range 5 {
			wg.Go(func() { get("a", 1, nil) })
		}
		wg.Wait()
		want("five callers at once", 1)
		time.Sleep(time.Minute)
		get("a", 2, nil)
		want("after its life", 1)
		get("b", 0, io.EOF)
		get("b", 200, nil)
		want("after an error", 2)
		get("a", 3, nil)
		want("past the limit", 1)
		c.Clear()
		get("a", 4, nil)
		want("after Clear", 1)
	})
}

func TestStartedLoadOutlivesItsCaller(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var c Cache[string, int32]
		var loads atomic.Int32
		for i, tt := range []struct {
			after, limit time.Duration
			want         int32 // 0 for a wait that is given up
		}{
			{0, time.Second, 0},
			{0, -time.Second, 0},
			{0, time.Hour, 1},
			{0, -time.Second, 1},
			{time.Minute, time.Hour, 2},
		} {
			time.Sleep(tt.after)
			got, ok := c.Start("a", func() (int32, time.Duration) {
				time.Sleep(3 * time.Second)
				return loads.Add(1), time.Minute
			}).Wait(t.Context(), tt.limit)
			if got != tt.want || ok != (tt.want != 0) {
				t.Errorf("call %d: Wait(%v) = %d, %t, want %d", i, tt.limit, got, ok, tt.want)
			}
		}
	})
}
