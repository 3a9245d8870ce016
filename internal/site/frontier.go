package site

import (
	"net/url"
	"slices"
	"sort"
	"strings"
)

// A candidate is a page that has been heard of.
type candidate struct {
	url *url.URL
	// promise is how likely it looks to hold the answer.
	promise float64
	// optional marks a page that no list names, and so need not exist.
	optional bool
}

// A frontier hands out candidates once each, the most promising first, and otherwise in the order they came.
type frontier struct {
	waiting  []candidate
	known    map[string]bool // by identity
	overflow bool            // some were dropped
}

func (f *frontier) add(c candidate) {
	if f.known == nil {
		f.known = make(map[string]bool)
	}
	id := identity(c.url)
	if f.known[id] {
		return
	}
	if len(f.known) > maxPages {
		f.overflow = true
		return
	}
	f.known[id] = true
	f.waiting = slices.Insert(f.waiting, sort.Search(len(f.waiting), func(i int) bool {
		return f.waiting[i].promise < c.promise
	}), c)
}

// passOverTwins is for when the candidates are those of llms.txt, which names a page by its Markdown twin.
// It keeps another list from adding the same page again.
func (f *frontier) passOverTwins() {
	for _, c := range f.waiting {
		twin := *c.url
		twin.Path, twin.RawPath = strings.TrimSuffix(twin.Path, ".md"), strings.TrimSuffix(twin.RawPath, ".md")
		f.known[identity(&twin)] = true
	}
}

func (f *frontier) len() int { return len(f.waiting) }

func (f *frontier) next() candidate {
	c := f.waiting[0]
	f.waiting = f.waiting[1:]
	return c
}
