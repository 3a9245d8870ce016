// Package memory admits heavy work against one budget. Like the runtime's own
// limit, which it also sets, the budget belongs to the whole process.
//
// Bodies and the work on them have separate shares. A call takes room for a
// body before room for work, and never the other way round, so no two calls
// can wait for each other.
package memory

import (
	"context"
	"os"
	"runtime/debug"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/semaphore"

	"pacfetch/internal/fail"
)

// Light is the size up to which a body needs no admission.
const Light = 1 << 20

// A lane admits its callers in the order that they came.
type lane struct {
	size int64
	room *semaphore.Weighted
}

// A share has a lane for large takers and one for modest ones, which so never wait behind the large.
type share struct {
	free          int64 // a taker of this much or less is not counted
	modest, large lane
}

type budget struct{ bodies, work share }

var current atomic.Pointer[budget]

// Limit sets the peak that the process aims to stay under. Until it is called, everything is admitted.
func Limit(peak int64) {
	laneOf := func(percent int64) lane {
		size := max(peak/100*percent, 1)
		return lane{size, semaphore.NewWeighted(size)}
	}
	// The rest is for the cache, light work, the program itself, and garbage.
	current.Store(&budget{
		bodies: share{free: Light, modest: laneOf(4), large: laneOf(12)},
		work:   share{free: 4 * Light, modest: laneOf(8), large: laneOf(40)},
	})
	if os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(peak / 100 * 75)
	}
}

// Body waits for room to hold a body of the given size. Call free when it is no longer held.
func Body(ctx context.Context, size int64) (free func(), err error) {
	if b := current.Load(); b != nil {
		return b.bodies.take(ctx, size)
	}
	return func() {}, nil
}

// Work waits for room to do something that takes about size bytes at its peak.
// Work that is larger than the budget runs alone. Call free when it is done,
// and do not call Work or Body again before that.
func Work(ctx context.Context, size int64) (free func(), err error) {
	if b := current.Load(); b != nil {
		return b.work.take(ctx, size)
	}
	return func() {}, nil
}

func (s share) take(ctx context.Context, size int64) (free func(), err error) {
	if size <= s.free {
		return func() {}, nil
	}
	l := s.large
	if size <= s.modest.size/4 {
		l = s.modest
	}
	size = min(size, l.size)
	// With room to spare, a call that is out of time is not told that it waited for memory.
	if !l.room.TryAcquire(size) && l.room.Acquire(ctx, size) != nil {
		return nil, fail.New(fail.Timeout, "timed out waiting for memory, which other large pages are using").
			WithFix("make fewer such calls at once, or raise --timeout or --max-memory")
	}
	return sync.OnceFunc(func() { l.room.Release(size) }), nil
}
