package site

import (
	"cmp"
	"math"
	"slices"
	"strings"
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
	)
	flush := func() {
		if text := strings.TrimSpace(content[start:end]); text != "" {
			doc.total++
			if b := q.measure(doc, text, heading); b.terms != 0 {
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

// weight returns how much the terms in set tell, where the rarer tell more.
func (c *corpus) weight(set termSet) (sum float64) {
	for i, n := range c.counts {
		if set.has(i) {
			sum += math.Log(1 + float64(c.total)/float64(max(n, 1)))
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
	if lines := strings.Count(b.text, "\n") + 1; len(b.text) < 50*lines && !strings.ContainsAny(b.text, "`|:=。：") && !strings.Contains(b.text+" ", ". ") {
		score *= 0.6
	}
	// A long block has any words more easily.
	return score / (1 + 0.1*math.Log(1+float64(len(b.text))/blockBytes))
}

// ranked returns the blocks, the best first, in an order that does not depend on which page came first.
func (c *corpus) ranked() []block {
	for i, b := range c.blocks {
		c.blocks[i].score = c.rate(b)
	}
	slices.SortStableFunc(c.blocks, func(a, b block) int {
		return cmp.Or(cmp.Compare(b.score, a.score), strings.Compare(a.doc.url, b.doc.url))
	})
	return c.blocks
}
