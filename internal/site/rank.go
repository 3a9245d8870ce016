package site

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"pacfetch/internal/page/dom"
)

// blockBytes is about where a long list or table is split, so that words far apart do not count as together.
const blockBytes = 1000

// A document is a page, with the blocks of it that hold any of a query's terms.
type document struct {
	url, content string
	title        termSet
	blocks       []block
	total        int // of all its blocks
}

// A block is a paragraph or the like, and what it has of a query.
type block struct {
	doc            *document
	text           string
	sequel         string // the next block, if this one leads into it
	terms, heading termSet
	phrase         bool
	score          float64
}

func (q query) index(title, content string) *document {
	doc := &document{content: content, title: q.termsIn(fold(title))}
	var (
		heading    termSet
		start, end int
		inCode     bool
		matched    bool // the last block did
	)
	flush := func() {
		if text := strings.TrimSpace(content[start:end]); text != "" {
			if doc.total++; matched {
				doc.blocks[len(doc.blocks)-1].leadInto(text)
			}
			b := q.measure(doc, text, heading)
			if matched = b.terms != 0; matched {
				doc.blocks = append(doc.blocks, b)
			}
		}
		start = end
	}
	bodyless := false // the block so far is a heading, which stays with what follows
	for line := range strings.Lines(content) {
		trimmed := strings.TrimSpace(line)
		inCode = inCode != strings.HasPrefix(trimmed, "```")
		isHeading := !inCode && line[0] == '#' && strings.HasPrefix(strings.TrimLeft(line, "#"), " ")
		if isHeading && !bodyless {
			flush()
		}
		end += len(line)
		switch {
		case isHeading:
			heading, bodyless = q.termsIn(fold(line)), true
		case trimmed != "" && end-start < blockBytes:
			bodyless = false
		case trimmed != "" || !bodyless && !inCode:
			flush()
			bodyless = false
		}
	}
	flush()
	return doc
}

// leadInto keeps next if b only introduces it, as "Run this:" does a command.
func (b *block) leadInto(next string) {
	if next[0] != '#' && len(next) < blockBytes && !strings.HasSuffix(b.text, "```") &&
		(strings.HasSuffix(b.text, ":") || strings.HasSuffix(b.text, "：") || strings.HasPrefix(next, "```")) {
		b.sequel = next
	}
}

func (q query) measure(doc *document, text string, heading termSet) block {
	folded := fold(text)
	b := block{doc: doc, text: text, terms: q.termsIn(folded), heading: heading}
	b.phrase = b.terms != 0 && strings.Contains(folded, q.phrase)
	return b
}

// A corpus holds the pages that match, and how common each term is on the site.
type corpus struct {
	blocks []block
	bytes  int
	total  int           // blocks, whether they match or not
	counts [maxTerms]int // blocks with each term

	// ranked sets these.
	weights []float64 // how much each term tells
	seams   termSet
}

func (c *corpus) add(doc *document) {
	if c.total += doc.total; len(doc.blocks) > 0 {
		c.bytes += len(doc.content)
	}
	for _, b := range doc.blocks {
		for i := range c.counts {
			if b.terms.has(i) {
				c.counts[i]++
			}
		}
	}
	c.blocks, doc.blocks = append(c.blocks, doc.blocks...), nil
}

// weigh lets the rarer of q's terms tell more, except for seams. A seam is a pair
// of ideographs that joins two words, such as 改时 in 修改时区. It is known by being rarer
// on the site than the pairs that overlap it, and it is rare only by chance.
func (c *corpus) weigh(q query) {
	overlaps := func(a, b string) bool {
		last, n := utf8.DecodeLastRuneInString(a)
		return dom.IsIdeograph(last) && n < len(a) && strings.HasPrefix(b, string(last))
	}
	for i, term := range q.terms {
		weight := math.Log(1 + float64(c.total)/float64(max(c.counts[i], 1)))
		if i > 0 && i+1 < len(q.terms) && overlaps(q.terms[i-1], term) && overlaps(term, q.terms[i+1]) &&
			c.counts[i]*c.counts[i] <= c.counts[i-1]*c.counts[i+1] {
			c.seams, weight = c.seams|1<<i, weight/8
		}
		c.weights = append(c.weights, weight)
	}
}

func (c *corpus) weight(set termSet) (sum float64) {
	for i, weight := range c.weights {
		if set.has(i) {
			sum += weight
		}
	}
	return sum
}

// rate scores b by the terms that it has, and that its heading and its page's title have.
func (c *corpus) rate(b block) float64 {
	above := b.heading | b.doc.title
	score := c.weight(b.terms) + 0.6*c.weight(above&^b.terms) + 0.3*c.weight(b.heading) + 0.15*c.weight(b.doc.title)
	if b.phrase {
		score *= 1.4
	}
	// A table of contents or an index has the words and not the answer.
	if lines := strings.Count(b.text, "\n") + 1; b.sequel == "" && len(b.text) < 50*lines && !strings.ContainsAny(b.text, "`|:=。：") && !strings.Contains(b.text+" ", ". ") {
		score *= 0.6
	}
	// A long block has any words more easily.
	return score / (1 + 0.1*math.Log(1+float64(len(b.text))/blockBytes))
}

// ranked returns the blocks, the best first, in an order that does not depend on which page came first.
func (c *corpus) ranked(q query) []block {
	c.weigh(q)
	for i, b := range c.blocks {
		c.blocks[i].score = c.rate(b)
	}
	slices.SortStableFunc(c.blocks, func(a, b block) int {
		return cmp.Or(cmp.Compare(b.score, a.score), strings.Compare(a.doc.url, b.doc.url))
	})
	return c.blocks
}
