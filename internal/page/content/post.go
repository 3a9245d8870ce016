package content

import (
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"pacfetch/internal/page/dom"
)

// trimPosts sets aside what stands around the messages of a thread and is not about
// them: each member's card, of which the name stays, signatures, and remarks on an answer.
func (t *tree) trimPosts() {
	answer, said := -1, 0 // the current answer, or a question that has answers, and the size of its text so far
	for i := range t.within(0) {
		switch b := &t.boxes[i]; {
		case b.role&roleSignature != 0 && b.size < 2*littleProse && t.closes(i) && !t.isDated(i):
			b.fate = aside
		case b.role&roleMember != 0 && b.prose == 0 && b.size < littleProse && !t.holds(i, t.headline):
			t.shortenCard(i)
		case b.role&(roleComments|roleAnswer) == roleComments && t.holds(answer, i) && said >= 20 && t.isDated(i):
			b.fate = aside
		case b.role&(roleAnswer|roleQuestion) != 0 && t.boxes[0].inner&roleAnswer != 0 &&
			(b.prose > 0 || !t.holds(answer, i)):
			answer, said = i, 0
		case b.node.DataAtom == atom.P, b.verbatim:
			said += b.own.size
		}
	}
	t.dropActions()
	t.shortenQuotes()
	t.sum()
}

// dropActions drops the links that each post has for quoting it, sharing it and the like. They
// have the same words and stand by themselves, but unlike an author's name they lead to different places, or nowhere.
func (t *tree) dropActions() {
	links := map[string][]int{} // by their words
	for i := range t.within(0) {
		b := &t.boxes[i]
		if b.node.DataAtom == atom.A && b.size > 0 && t.boxes[b.parent].own.size == 0 && !b.verbatim &&
			b.node.Parent.DataAtom != atom.P && b.role&roleMember == 0 && !t.isDated(i) {
			if words := dom.Text(b.node); !strings.Contains(words, ".") { // else it may be a file
				links[words] = append(links[words], i)
			}
		}
	}
	for _, same := range links {
		targets := map[string]bool{}
		for _, i := range same {
			targets[dom.Attr(t.boxes[i].node, "href")] = true
		}
		for _, i := range same {
			if len(same) >= 3 && (len(targets) == len(same) || targets["#"]) {
				t.boxes[i].fate = furniture
			}
		}
	}
}

// closes reports whether text comes before i in its parent, and no prose after.
func (t *tree) closes(i int) bool {
	b := &t.boxes[i]
	after := t.boxes[b.end:min(t.boxes[b.parent].end, b.end+100)]
	return t.boxes[b.parent].size > b.size && !slices.ContainsFunc(after, func(b box) bool { return b.own.prose > 0 })
}

// shortenCard sets i aside if it is a member's card, with a rank, counters and the
// like. The member's name takes its place, and so do the card's dates, unless the post has its own.
func (t *tree) shortenCard(i int) {
	var names, dates []string
	labels, counters := 0, 0
	for j := range t.within(i) {
		b := &t.boxes[j]
		if b.own.size == 0 {
			continue
		}
		switch words := dom.Text(b.node); {
		case isDate(words) || b.node.DataAtom == atom.Time:
			dates = append(dates, words)
		case b.links == b.size && b.size > 1 && strings.Trim(words, "#0123456789") != "":
			names = append(names, words)
		case strings.ContainsAny(words, "0123456789"):
			counters++
		default:
			labels++
		}
	}
	if len(names) == 0 || len(names) > 3 || counters == 0 && labels < 3 {
		return
	}
	card := &t.boxes[i]
	card.fate = aside
	if parent := &t.boxes[card.parent]; parent.prose > 0 && parent.dates > card.dates {
		dates = nil
	}
	card.standIn = dom.NewElement(atom.P, strings.Join(append(names, slices.Compact(dates)...), " "))
}

// shortenQuotes cuts to its opening words each long passage that a post quotes
// from an earlier one.
func (t *tree) shortenQuotes() {
	const long, opening = 100, 40 // bytes
	said := map[string]bool{}
	quoteEnd := 0
	for i := range t.within(0) {
		b := &t.boxes[i]
		if b.node.DataAtom == atom.Blockquote {
			quoteEnd = max(quoteEnd, b.end)
		}
		for c := b.node.FirstChild; c != nil && !b.verbatim; c = c.NextSibling {
			text := strings.TrimSpace(c.Data)
			if c.Type != html.TextNode || len(text) < long {
				continue
			}
			if i < quoteEnd && said[text] {
				c.Data = " " + strings.ToValidUTF8(text[:opening], "") + "… "
			}
			said[text] = true
		}
	}
}
