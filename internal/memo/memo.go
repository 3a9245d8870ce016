// Package memo keeps values that are costly to get. Each is got once, however many callers want it at the same time.
package memo

import (
	"context"
	"sync"
	"time"
)

// A Cache holds values for as long as their loaders say. It is safe for concurrent use.
type Cache[K comparable, V any] struct {
	// Limit bounds the sum of the values' costs. A cache that passes it starts afresh.
	Limit int
	// Cost returns what a value costs besides its entry, which costs 1. It may be nil.
	Cost func(V) int

	mu      sync.Mutex
	entries map[K]*entry[V]
	cost    int
}

type entry[V any] struct {
	turn    chan struct{} // guards the rest, and is held during a load
	value   V
	expires time.Time
}

// Get returns the value for key, calling load if there is none or its life is over. An error is
// not kept, so the next caller loads again. If ctx ends during another caller's load, Get returns ctx's error.
func (c *Cache[K, V]) Get(ctx context.Context, key K, load func() (value V, life time.Duration, err error)) (V, error) {
	e := c.entry(key)
	select {
	case e.turn <- struct{}{}:
		defer func() { <-e.turn }()
	case <-ctx.Done():
		return *new(V), ctx.Err()
	}
	if time.Now().Before(e.expires) {
		return e.value, nil
	}
	value, life, err := load()
	if err != nil {
		return value, err
	}
	e.value, e.expires = value, time.Now().Add(life)
	if c.Cost != nil {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.cost += c.Cost(value)
	}
	return value, nil
}

func (c *Cache[K, V]) entry(key K) *entry[V] {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.entries == nil || c.cost > c.Limit {
		c.entries, c.cost = make(map[K]*entry[V]), 0
	}
	if c.entries[key] == nil {
		c.entries[key] = &entry[V]{turn: make(chan struct{}, 1)}
		c.cost++
	}
	return c.entries[key]
}

// Clear forgets every value.
func (c *Cache[K, V]) Clear() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.entries = nil
}
