package ask

import (
	"slices"
	"strings"
	"sync"

	"pacfetch/internal/text"
)

// Sources are the pages that were really loaded, whatever the model or a page
// claims. The zero value is empty. It is safe for concurrent use.
type Sources struct {
	mu   sync.Mutex
	urls []string
}

// Add records the address of a page that loaded, if it is on the web.
func (s *Sources) Add(url string) {
	url = text.OneLine(url)
	if !strings.HasPrefix(url, "http") {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if !slices.Contains(s.urls, url) {
		s.urls = append(s.urls, url)
	}
}

// URLs returns the pages' final addresses, in the order that they were first loaded.
func (s *Sources) URLs() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return append([]string{}, s.urls...)
}
