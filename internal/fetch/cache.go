package fetch

import (
	"container/list"
	"crypto/sha256"
	"fmt"
	"sync"
	"time"

	"pacfetch/internal/page"
	"pacfetch/internal/weburl"
)

// cacheLife is how long an unused page is kept, fresh or not.
const cacheLife = 15 * time.Minute

// cacheKey covers all that changes what an engine returns. The format and
// selector are not part of it, since a page is kept as it was received.
// A site's own Markdown is kept apart from its HTML. The key is empty for a call that is not cached.
func (c *call) cacheKey(markdown bool) string {
	if c.cache.limit == 0 || c.Screenshot {
		return ""
	}
	// Raw pages are neither refreshed nor escalated, and fmt prints maps in order.
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %q %q %q %q %q %q %v %t %t %t %t",
		weburl.String(c.url), c.Request.Engine, c.header, c.UserAgent, c.JS, c.Charset, c.Session, c.Settle,
		markdown, c.Typed, c.format == page.Raw, c.format == page.Snapshot))
	return string(sum[:])
}

// A cache holds the most recently used pages, up to a total size. The newest
// stays even if it alone exceeds that, so that any page can be paged through.
type cache struct {
	limit int

	mu    sync.Mutex
	size  int
	order list.List // of *slot, the most recently used first
	slots map[string]*list.Element
}

type slot struct {
	key    string
	entry  *entry
	size   int
	expiry *time.Timer
}

func newCache(limit int) *cache {
	return &cache{limit: limit, slots: make(map[string]*list.Element)}
}

func (c *cache) get(key string) *entry {
	c.mu.Lock()
	defer c.mu.Unlock()
	element := c.slots[key]
	if element == nil {
		return nil
	}
	c.order.MoveToFront(element)
	s := slotOf(element)
	s.expiry.Reset(cacheLife)
	return s.entry
}

func (c *cache) put(key string, e *entry) {
	if key == "" {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.drop(key)
	s := &slot{key: key, entry: e, size: e.size(), expiry: time.AfterFunc(cacheLife, func() { c.remove(key) })}
	c.slots[key] = c.order.PushFront(s)
	for c.size += s.size; c.size > c.limit && c.order.Len() > 1; {
		c.drop(slotOf(c.order.Back()).key)
	}
}

func (c *cache) remove(key string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.drop(key)
}

func (c *cache) clear() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for key := range c.slots {
		c.drop(key)
	}
}

func (c *cache) drop(key string) {
	if element := c.slots[key]; element != nil {
		s := slotOf(element)
		s.expiry.Stop()
		c.size -= s.size
		c.order.Remove(element)
		delete(c.slots, key)
	}
}

func slotOf(element *list.Element) *slot {
	s, _ := element.Value.(*slot)
	return s
}
