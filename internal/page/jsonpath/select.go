package jsonpath

import (
	"bytes"
	"context"
	"encoding/json"

	"pacfetch/internal/fail"
	"pacfetch/internal/page/dom"
)

const (
	maxSteps  = 100_000_000 // each is a look at a value, or at 16 bytes of one
	maxResult = 50 << 20    // bytes
)

// Select returns what p selects as compact JSON, or "" if that is nothing. A path
// of only names and indexes gives its value, and any other an array of its matches.
func (p *Path) Select(ctx context.Context, d *Data) (string, error) {
	s := &search{Data: d, ctx: ctx, absolute: map[*Path][]ref{}}
	found := s.query(p, 0)
	if s.err != nil || len(found) == 0 {
		return "", s.err
	}
	var b bytes.Buffer
	for i, v := range found {
		if i > 0 {
			b.WriteByte(',')
		}
		_ = json.Compact(&b, []byte(d.source(v))) // it is valid
		if !s.spend(1 + len(d.source(v))/16) {
			return "", s.err
		}
		if b.Len() > maxResult {
			return "", fail.New(fail.TooLarge, "the JSONPath selects over %d MB", maxResult>>20).WithFix("narrow it")
		}
	}
	if p.isSingular() {
		return b.String(), nil
	}
	return "[" + b.String() + "]", nil
}

// A search is one evaluation. Once it has an error, all of its loops end.
type search struct {
	*Data
	ctx      context.Context
	steps    int
	err      error
	absolute map[*Path][]ref // the results that are the same for every value that is filtered
	pattern  pattern         // the latest
}

// spend counts n steps, and reports whether the search may go on.
func (s *search) spend(n int) bool {
	before := s.steps
	s.steps += n
	switch {
	case s.err != nil:
	case s.steps > maxSteps:
		s.err = fail.New(fail.TooLarge, "the JSONPath takes over %d million steps on this data", maxSteps/1_000_000).
			WithFix(`use fewer ".." and nested filters`)
	case (before == 0 || before>>12 != s.steps>>12) && s.ctx.Err() != nil: // at first, and every 4096 steps
		s.err = dom.Interrupted(s.ctx)
	}
	return s.err == nil
}

// query returns the values that p selects, where @ stands for current.
func (s *search) query(p *Path, current ref) []ref {
	if !p.relative {
		if found, ok := s.absolute[p]; ok {
			return found
		}
		current = 0
	}
	found := []ref{current}
	for _, seg := range p.segments {
		var next []ref
		for _, v := range found {
			end := v + 1
			if seg.descend {
				end = s.values[v].next
			}
			for ; v < end && s.spend(len(seg.selectors)); v++ {
				for i := 0; i < len(seg.selectors) && len(next) <= maxValues; i++ {
					next = s.apply(next, &seg.selectors[i], v)
				}
				if len(next) > maxValues {
					s.err = fail.New(fail.TooLarge, "the JSONPath selects over %d million values", maxValues/1_000_000).
						WithFix("narrow it")
				}
			}
		}
		found = next
	}
	if !p.relative {
		s.absolute[p] = found
	}
	return found
}

// apply appends the children of v that sel selects.
func (s *search) apply(found []ref, sel *selector, v ref) []ref {
	switch {
	case sel.kind == byName && s.typeOf(v) != "object":
	case sel.kind == byName:
		if member, ok := s.member(v, sel.name); ok {
			found = append(found, member)
		}
	case sel.kind == wildcard, sel.kind == byFilter:
		for c := range s.children(v) {
			if s.spend(1) && (sel.kind == wildcard || s.holds(sel.filter, c)) {
				found = append(found, c)
			}
		}
	case s.typeOf(v) == "array":
		elements := s.list(v)
		for i, end, step := sel.bounds(int64(len(elements))); step > 0 && i < end || step < 0 && i > end; i += step {
			found = append(found, elements[i])
		}
	}
	return found
}

// member returns the member of an object that has the given name. Of two, it is the later, as in JavaScript.
func (s *search) member(object ref, name string) (member ref, ok bool) {
	for c := range s.children(object) {
		if s.spend(1+int(s.values[c].nameEnd-s.values[c].name)/16) && s.name(c) == name {
			member, ok = c, true
		}
	}
	return member, ok
}

// bounds returns the first index that sel selects of n, the one at which to stop, and the step.
func (sel *selector) bounds(n int64) (first, end, step int64) {
	fromStart := func(i int64) int64 {
		if i < 0 {
			return n + i
		}
		return i
	}
	first, end = fromStart(sel.start), fromStart(sel.end)
	if sel.kind == byIndex {
		return max(first, 0), min(first+1, n), 1
	}
	low, high, from, to := int64(0), n, int64(0), n
	if sel.step < 0 {
		low, high, from, to = -1, n-1, n-1, -1
	}
	if sel.hasStart {
		from = min(max(first, low), high)
	}
	if sel.hasEnd {
		to = min(max(end, low), high)
	}
	return from, to, sel.step
}
