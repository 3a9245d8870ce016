package browser

import (
	"slices"
	"sync"

	"pacfetch/internal/fail"
)

// A Quota bounds the browsers of all the Managers that share it. A nil Quota has no bound.
type Quota struct {
	limit int

	mu      sync.Mutex
	running int
	spares  []*spare // the longest unused first
}

// NewQuota returns a Quota of limit browsers.
func NewQuota(limit int) *Quota { return &Quota{limit: limit} }

// take counts one more browser, stopping one that is only kept warm if that makes room.
func (q *Quota) take() (free func(), err error) {
	if q == nil {
		return func() {}, nil
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	for q.running >= q.limit {
		if len(q.spares) == 0 {
			return nil, fail.New(fail.Policy, "the limit of %d browsers for all users together is reached", q.limit).
				WithFix("close a session with browser_session, try again later, or ask the operator to raise --max-browsers")
		}
		s := q.spares[0]
		q.spares = q.spares[1:]
		q.mu.Unlock()
		s.expire()
		q.mu.Lock()
	}
	q.running++
	return sync.OnceFunc(func() {
		q.mu.Lock()
		defer q.mu.Unlock()
		q.running--
	}), nil
}

// setSpare notes whether s is idle, and so may be stopped to make room.
func (q *Quota) setSpare(s *spare, idle bool) {
	if q == nil {
		return
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	q.spares = slices.DeleteFunc(q.spares, func(other *spare) bool { return other == s })
	if idle {
		q.spares = append(q.spares, s)
	}
}
