package pac

import "sync"

// memoBytes bounds a memo's size.
const memoBytes = 512 << 10

// A memo remembers a stateless script's answers.
type memo struct {
	mu      sync.Mutex
	answers map[string]string
	size    int
}

func (m *memo) get(key string) (raw string, ok bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	raw, ok = m.answers[key]
	return raw, ok
}

func (m *memo) put(key, raw string) {
	const entryOverhead = 64
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.answers == nil || m.size > memoBytes {
		m.answers, m.size = map[string]string{}, 0
	}
	m.answers[key] = raw
	m.size += len(key) + len(raw) + entryOverhead
}
