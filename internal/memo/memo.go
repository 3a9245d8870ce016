// Package memo keeps values that are costly to get. Each is got once, however many callers want it at the same time.
package memo

import (
	"cmp"
	"context"
	"sync"
	"time"
)

// A Cache holds values for as long as their loaders say. It is safe for concurrent use.
type Cache[K comparable, V any] struct {
	// Limit bounds the sum of the values' costs. A cache that passes it starts afresh. Zero means 1024.
	Limit int
	// Cost returns what a value costs besides its entry, which costs 1. It may be nil.
	Cost func(V) int

	mu      sync.Mutex
	entries map[K]*Entry[V]
	cost    int
}

// An Entry is one load of a value, which may still be under way.
type Entry[V any] struct {
	// Started is when the load began.
	Started time.Time

	done    chan struct{} // closed once the rest is set
	value   V
	expires time.Time // zero if the load failed
}

// Get returns the value for key, calling load if there is none or its life is over. An error is
// not kept, so the next caller loads again. If ctx ends during another caller's load, Get returns ctx's error.
func (c *Cache[K, V]) Get(
	ctx context.Context, key K, load func() (value V, life time.Duration, err error),
) (V, error) {
	e, isNew := c.entry(key)
	for !isNew {
		select {
		case <-e.done:
		case <-ctx.Done():
			return *new(V), ctx.Err()
		}
		if !e.stale() {
			return e.value, nil
		}
		e, isNew = c.entry(key)
	}
	defer close(e.done)
	value, life, err := load()
	if err == nil {
		c.fill(e, value, life)
	}
	return value, err
}

// Start is like Get, but calls load on a goroutine of its own and does not wait. The load goes on
// after its callers have given up, so that a late answer serves the next. It must end by itself.
func (c *Cache[K, V]) Start(key K, load func() (value V, life time.Duration)) *Entry[V] {
	e, isNew := c.entry(key)
	if isNew {
		go func() {
			defer close(e.done)
			value, life := load()
			c.fill(e, value, life)
		}()
	}
	return e
}

// Wait returns the value if it has been loaded already, or is loaded before limit passes and ctx ends.
func (e *Entry[V]) Wait(ctx context.Context, limit time.Duration) (value V, ok bool) {
	select {
	case <-e.done:
	case <-ctx.Done():
	case <-time.After(limit):
	}
	if !e.ended() {
		return value, false
	}
	return e.value, true
}

func (e *Entry[V]) ended() bool {
	select {
	case <-e.done:
		return true
	default:
		return false
	}
}

func (e *Entry[V]) stale() bool { return e.ended() && !time.Now().Before(e.expires) }

// entry returns key's entry. If it is new, the caller must load it and close its done.
func (c *Cache[K, V]) entry(key K) (e *Entry[V], isNew bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.entries == nil || c.cost > cmp.Or(c.Limit, 1024) {
		c.entries, c.cost = make(map[K]*Entry[V]), 0
	}
	e = c.entries[key]
	if e == nil {
		c.cost++
	} else if !e.stale() {
		return e, false
	}
	e = &Entry[V]{Started: time.Now(), done: make(chan struct{})}
	c.entries[key] = e
	return e, true
}

func (c *Cache[K, V]) fill(e *Entry[V], value V, life time.Duration) {
	e.value, e.expires = value, time.Now().Add(life)
	if c.Cost != nil {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.cost += c.Cost(value)
	}
}

// Clear forgets every value.
func (c *Cache[K, V]) Clear() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.entries = nil
}
