package passage

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"pacfetch/internal/page/dom"
	"pacfetch/internal/text"
)

// A Search ranks the passages of one page or of many for a query. Add the pages, and then call Rank.
type Search struct {
	Query
	// Held is the size of the pages that match, which are kept.
	Held int

	hits     []Hit
	passages int           // whether they match or not
	counts   [maxTerms]int // of the passages that have each term

	// Rank sets these.
	weights []float64
	seams   termSet
}

// A Hit is a passage that matches, with what explains it: a heading has its first
// paragraph, a term its definition, and the rows of a table their header.
type Hit struct {
	Source string // as it was given to Add
	Start  int
	// Under is the path of the headings and terms that it stands under, as in "South > Step 2".
	Under string
	// Part is 0 if it is in the main content. Otherwise it counts the texts of Rest, and Start is not a startIndex.
	Part int

	content, header string
	end             int
	// The terms that it has itself, in its nearest label, in all its labels and the page's title, and in that title.
	own, label, above, title termSet
	// score is at first a factor for the passage's form. Rank multiplies it by the weight of its terms.
	score      float64
	cut, trail string // an ellipsis for each end that was cut off
}

const ellipsis = "…"

// Text returns the hit as it stands in the page.
func (h Hit) Text() string {
	return h.header + h.cut + strings.TrimRight(h.content[h.Start:h.end], "\n") + h.trail
}

// Add matches the whole of a page, which source names. Its title may be empty.
func (s *Search) Add(source, title string, t Text) {
	inTitle, _ := s.match(title)
	s.add(Hit{Source: source, title: inTitle}, t)
	for i, rest := range t.Rest {
		s.add(Hit{Source: source, Part: i + 1}, rest)
	}
}

// add matches one text. Each of its hits starts as a copy of page.
func (s *Search) add(page Hit, t Text) {
	t = t.structured()
	all, paths, before := t.passages(s.phrase), s.paths(t), len(s.hits)
	s.passages += len(all)
	for i, p := range all {
		words := t.Content[p.start:p.end]
		h := page
		h.Start, h.content = p.start, t.Content
		var hasPhrase bool
		h.own, hasPhrase = s.match(words)
		switch {
		case hasPhrase && h.own == s.all():
			h.score = 1.4
		case hasPhrase: // inside a longer word
			h.own, h.score = s.all(), 0.7
		case h.own != 0:
			h.score = 1
		default:
			continue
		}
		for term := range s.terms {
			if h.own.has(term) {
				s.counts[term]++
			}
		}
		path := paths(p.block)
		h.Under, h.label, h.above = path.names, path.last, path.terms|h.title
		h.header, h.end = t.header(p.block, p.start), t.explanationEnd(p, all[i+1:])
		if last := t.blockAt(h.end - 1); h.end < t.end(last) && t.Blocks[last].Kind != Table {
			h.trail = ellipsis
		}
		if h.end > p.end && t.roleOf(p) == names {
			h.label |= h.own
		}
		// A table of contents or an index has the words and not the answer.
		if h.end == p.end && t.Blocks[p.block].Kind == Prose && isListOfNames(words) {
			h.score *= 0.6
		}
		if h.Part > 0 { // the main content comes first
			h.score *= 0.7
		}
		// A long passage has any words more easily.
		h.score /= 1 + 0.1*math.Log(1+float64(len(words))/maxPassage)
		s.hits = append(s.hits, h)
	}
	if len(s.hits) > before {
		s.Held += len(t.Content)
	}
}

func isListOfNames(s string) bool {
	s = strings.TrimSpace(s)
	isShort := len(s) < 50*(strings.Count(s, "\n")+1)
	return isShort && !strings.ContainsAny(s, "`:=。：") && !strings.Contains(s+" ", ". ")
}

// A path is the labels from the top of a page down to a block, with the query's terms in all of them and in the last.
type path struct {
	names       string
	terms, last termSet
}

// paths returns a function that gives the path of each of t's blocks. It works out each label's once.
func (s *Search) paths(t Text) (of func(block int) path) {
	known := map[int]path{-1: {}}
	tops := 0
	for _, b := range t.Blocks {
		if b.parent < 0 && b.IsLabel() {
			tops++
		}
	}
	of = func(i int) path {
		if p, ok := known[i]; ok {
			return p
		}
		b := t.Blocks[i]
		p := of(b.parent)
		if !b.IsLabel() {
			return p
		}
		// A headline that the whole page stands under tells no passage from another.
		if b.parent < 0 || tops == 1 && t.Blocks[b.parent].depth() == 1 {
			p.names = text.Brief(b.Title, 100)
		} else {
			p.names += " > " + text.Brief(b.Title, 100)
		}
		p.last, _ = s.match(b.Title)
		p.terms |= p.last
		known[i] = p
		return p
	}
	return of
}

// Rank returns the hits that are worth showing, the best first, in an order that does not depend on which page was
// added first. Those are all that have every term, and the others if they come near the best. A hit that lies in
// another's explanation is not repeated, nor is a text that several pages share.
func (s *Search) Rank() (ranked []Hit) {
	const weakShare = 0.6
	s.weigh()
	best := 0.0
	for i, h := range s.hits {
		s.hits[i].score *= s.weight(h.own) + 0.6*s.weight(h.above&^h.own) + 0.3*s.weight(h.label) + 0.15*s.weight(h.title)
		best = max(best, s.hits[i].score)
	}
	for _, h := range s.hits {
		if h.own != s.all() && h.score < weakShare*best {
			continue
		}
		n := len(ranked) - 1
		isInSameText := n >= 0 && ranked[n].Source == h.Source && ranked[n].Part == h.Part
		if !isInSameText || h.Start >= ranked[n].end || h.end-ranked[n].Start > 2*maxAnswer {
			ranked = append(ranked, h)
			continue
		}
		outer := &ranked[n]
		if h.end > outer.end {
			outer.trail = h.trail
		}
		outer.end, outer.own, outer.score = max(outer.end, h.end), outer.own|h.own, max(outer.score, h.score)
	}
	slices.SortStableFunc(ranked, func(a, b Hit) int {
		return cmp.Or(cmp.Compare(b.score, a.score), strings.Compare(a.Source, b.Source))
	})
	sources := make(map[string]string) // of each text's first hit
	return slices.DeleteFunc(ranked, func(h Hit) bool {
		words := h.Text()
		sources[words] = cmp.Or(sources[words], h.Source)
		return sources[words] != h.Source
	})
}

// weigh lets the rarer terms count for more, except for seams. A seam is a pair of
// ideographs that joins two words, such as 改时 in 修改时区. It is known by being rarer
// than the pairs that overlap it, and it is rare only by chance.
func (s *Search) weigh() {
	overlapsNext := func(i int) bool {
		if i < 0 || i+1 == len(s.terms) {
			return false
		}
		pair := []rune(s.terms[i].written)
		return len(pair) == 2 && dom.IsIdeograph(pair[1]) && strings.HasPrefix(s.terms[i+1].written, string(pair[1]))
	}
	for i := range s.terms {
		weight := math.Log(1 + float64(s.passages)/float64(max(s.counts[i], 1)))
		if overlapsNext(i-1) && overlapsNext(i) && s.counts[i]*s.counts[i] <= s.counts[i-1]*s.counts[i+1] {
			s.seams, weight = s.seams|1<<i, weight/8
		}
		s.weights = append(s.weights, weight)
	}
}

func (s *Search) weight(set termSet) (sum float64) {
	for i, weight := range s.weights {
		if set.has(i) {
			sum += weight
		}
	}
	return sum
}

// Lacks returns the words of the query that are neither in h nor above it.
func (s *Search) Lacks(h Hit) (words []string) {
	for i, t := range s.terms {
		if !(h.own | h.above | s.seams).has(i) {
			words = append(words, t.written)
		}
	}
	return words
}

// Fit returns how many of the ranked hits fit in room bytes, each with its label and a blank
// line. That is at least one: if the best is too long, Fit cuts it down to the part that matters.
func (s *Search) Fit(ranked []Hit, room int, label func(Hit) string) int {
	for i, h := range ranked {
		room -= len(label(h)) + len("\n\n")
		if size := len(h.Text()); size <= room {
			room -= size
			continue
		}
		if i == 0 {
			s.narrow(&ranked[0], room)
		}
		return max(i, 1)
	}
	return len(ranked)
}

// narrow cuts h to about size bytes, around the rarest of its terms.
func (s *Search) narrow(h *Hit, size int) {
	const shortest = 80
	if size < 2*len(h.header) {
		h.header = ""
	}
	size = max(size-len(h.header), shortest) - 2*len(ellipsis) - utf8.UTFMax
	lower := strings.Map(func(r rune) rune { // with the same offsets
		if l := unicode.ToLower(r); utf8.RuneLen(l) == utf8.RuneLen(r) {
			return l
		}
		return r
	}, h.content[h.Start:h.end])
	at, most := 0, 0.0
	for i, t := range s.terms {
		if found := max(t.index(lower), strings.Index(lower, s.phrase)); found >= 0 && s.weights[i] > most {
			at, most = found, s.weights[i]
		}
	}
	if start := min(h.Start+at-size/3, h.end-size); start > h.Start {
		h.Start, h.cut = runeStart(h.content, start), ellipsis
	}
	if end := h.Start + size; end < h.end {
		h.end, h.trail = runeStart(h.content, end), ellipsis
	}
}
