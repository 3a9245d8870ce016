package memory

import (
	"context"
	"math"
	"runtime/debug"
	"testing"
	"testing/synctest"
	"time"

	"pacfetch/internal/fail"
)

func TestSmallWorkPassesLargeWorkThatWaits(t *testing.T) {
	defer debug.SetMemoryLimit(math.MaxInt64)
	synctest.Test(t, func(t *testing.T) {
		Limit(1 << 30)
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		free, err := Work(ctx, 8<<30) // more than there is, so it runs alone
		if err != nil {
			t.Fatal(err)
		}
		second := make(chan error)
		go func() {
			_, err := Work(ctx, 400<<20)
			second <- err
		}()
		synctest.Wait()
		for _, size := range []int64{100, 10 << 20} {
			if _, err := Work(ctx, size); err != nil {
				t.Errorf("work of %d bytes was held up: %v", size, err)
			}
		}
		if free(); <-second != nil {
			t.Error("the second large work was not admitted after the first")
		}
		if _, err := Work(ctx, 400<<20); !fail.Is(err, fail.Timeout) {
			t.Errorf("work with no room gives %v, want a timeout", err)
		}
	})
}
