package page

import (
	"cmp"
	"slices"
	"strings"

	"golang.org/x/net/html"

	"pacfetch/internal/page/content"
	"pacfetch/internal/page/css"
	"pacfetch/internal/page/dom"
	"pacfetch/internal/page/markdown"
	"pacfetch/internal/page/passage"
	"pacfetch/internal/text"
)

// omissions names the largest of the parts that are not furniture. The index is of the page before it was stripped.
// If they are too many to name, or one has no short selector, the last
// entry is the whole body, and stands for all the others.
func omissions(parts []content.Part, index *css.Document) (named []passage.Omission) {
	const most, longestSelector, opening = 3, 80, 32
	type sized struct {
		node  *html.Node
		words int
		// series, if not empty, selects all the parts that one template made, such as the signatures in a thread.
		series string
	}
	var left []sized
	places := map[string]int{} // in left, by css.Like
	for _, p := range parts {
		if p.Furniture {
			continue
		}
		like := css.Like(p.Node)
		if i, ok := places[like]; ok && like != "" {
			left[i].words, left[i].series = left[i].words+countWords(p.Node), like
		} else {
			places[like], left = len(left), append(left, sized{node: p.Node, words: countWords(p.Node)})
		}
	}
	slices.SortStableFunc(left, func(a, b sized) int { return cmp.Compare(b.words, a.words) })
	for i, p := range left {
		words := markdown.Style{Plain: true}.Render(p.node).Content
		o := passage.Omission{Selector: cmp.Or(p.series, index.Locate(p.node)), Words: p.words,
			Begins: text.Brief(words, opening)}
		o.Begins = strings.ReplaceAll(o.Begins, "=", " ") // or it could pass for the cue to read on
		if o.Selector != "" && len(o.Selector) <= longestSelector && (i+1 < most || len(left) == most) {
			named = append(named, o)
			continue
		}
		o.Selector = "body"
		for _, other := range left[i+1:] {
			o.Words += other.words
		}
		return append(named, o)
	}
	return named
}

// countWords counts the words in root, and each ideograph as one.
func countWords(root *html.Node) (count int) {
	for n := root; n != nil; n = dom.Next(n, root) {
		inWord := false
		for _, r := range n.Data {
			if n.Type != html.TextNode {
				break
			}
			if isIdeograph := dom.IsIdeograph(r); isIdeograph || r > ' ' && !inWord {
				count++
			}
			inWord = r > ' '
		}
	}
	return count
}
