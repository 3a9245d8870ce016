package ask

import (
	"slices"
	"strings"
	"sync"

	"pacfetch/internal/fetch"
	"pacfetch/internal/text"
)

// Sources are the pages that were really loaded, whatever the model or a page
// claims. The zero value is empty. It is safe for concurrent use.
type Sources struct {
	mu   sync.Mutex
	urls []string
}

// AddFetch records a fetch, if it succeeded.
func (s *Sources) AddFetch(r fetch.Result) {
	if r.OK {
		s.add(r.FinalURL)
	}
}

// AddBrowsed records the page that a browser tool's result names in its header.
func (s *Sources) AddBrowsed(tool, text string) {
	if !strings.HasPrefix(tool, "browser_") {
		return
	}
	header, _, _ := strings.Cut(text, "\n\n")
	for line := range strings.Lines(header) {
		if url, ok := strings.CutPrefix(line, "url: "); ok && strings.HasPrefix(url, "http") {
			s.add(url)
			return
		}
	}
}

func (s *Sources) add(url string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if url = text.OneLine(url); !slices.Contains(s.urls, url) {
		s.urls = append(s.urls, url)
	}
}

// URLs returns the pages' final addresses, in the order that they were first loaded.
func (s *Sources) URLs() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return append([]string{}, s.urls...)
}
