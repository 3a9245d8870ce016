package content

import (
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"pacfetch/internal/page/dom"
	"pacfetch/internal/text"
)

// trimPosts reduces what surrounds each message to who wrote it, when, and how
// it was received. Ranks, counters, buttons and signatures go.
func (t *tree) trimPosts(root int) {
	t.dropAsides(root)
	messages := t.messages(root)
	seen := map[string]bool{}
	for k, message := range messages {
		// The post is the largest element that holds no other message.
		post := message
		for p := t.boxes[post].parent; p != root && !t.holds(p, t.headline); p = t.boxes[p].parent {
			if k > 0 && t.holds(p, messages[k-1]) || k+1 < len(messages) && t.holds(p, messages[k+1]) {
				break
			}
			post = p
		}
		if t.isDated(post) { // else it may be a section of some other kind of page
			t.trimPost(post, message, seen)
		}
	}
	t.shortenQuotes(root)
	t.sum()
}

// dropAsides drops signatures, and the comments that follow the text of an answer,
// or of a question that has answers.
func (t *tree) dropAsides(root int) {
	answered := slices.ContainsFunc(t.boxes, func(b box) bool { return b.role&roleAnswer != 0 && b.prose > 0 })
	answer, prose := -1, 0 // the current answer, and its text so far
	for i := range t.within(root) {
		b := &t.boxes[i]
		switch {
		case b.role&roleSignature != 0 && b.size < 1000 && !t.namesAuthor(i) && t.endsPost(i):
			b.dropped = true
		case b.role&roleComments != 0 && t.holds(answer, i) && prose >= 20 && b.role&roleAnswer == 0 && t.isDated(i):
			b.dropped = true
		case (b.role&roleAnswer != 0 || b.role&roleQuestion != 0 && answered) &&
			b.size >= 20 && (b.prose > 0 || !t.holds(answer, i)):
			answer, prose = i, 0
		case b.node.DataAtom == atom.P, b.verbatim:
			prose += b.own.size
		}
	}
	t.sum()
}

// endsPost reports whether i closes a dated post: text comes before it, and no prose after.
func (t *tree) endsPost(i int) bool {
	const longest = 500 // elements in a post
	for post := t.boxes[i].parent; post > 0 && t.boxes[post].end-post < longest; post = t.boxes[post].parent {
		if t.isDated(post) {
			after := t.boxes[t.boxes[i].end:t.boxes[post].end]
			return t.boxes[post].size > t.boxes[i].size &&
				!slices.ContainsFunc(after, func(b box) bool { return b.own.prose > 0 })
		}
	}
	return false
}

// namesAuthor reports whether microdata in i says who wrote the post.
func (t *tree) namesAuthor(i int) bool {
	return slices.ContainsFunc(t.boxes[i:t.boxes[i].end], func(b box) bool {
		return dom.Attr(b.node, "itemprop") == "author"
	})
}

// markAccepted says in words which answer was accepted. Sites show it by an icon.
func (t *tree) markAccepted(root int) {
	for i := range t.within(root) {
		b := &t.boxes[i]
		if b.role&roleAnswer != 0 && b.size > 0 &&
			strings.Contains(dom.Attr(b.node, "itemprop"), "acceptedAnswer") && t.thread {
			b.node.InsertBefore(dom.NewElement(atom.P, "Accepted answer:"), b.node.FirstChild)
		}
	}
}

// shortenQuotes cuts to its opening words each long passage that a post quotes
// from an earlier one.
func (t *tree) shortenQuotes(root int) {
	const long, opening = 100, 40 // bytes
	said := map[string]bool{}
	quoteEnd := 0
	for i := range t.within(root) {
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

// trimPost trims one post. Seen holds the longer remarks around earlier messages.
func (t *tree) trimPost(post, message int, seen map[string]bool) {
	var author, date int
	for _, i := range t.lines(post, message) {
		b := &t.boxes[i]
		switch text := dom.Text(b.node); {
		case b.size == 0:
			b.dropped = text != "✓" && text != "✔"
		case b.signal() > 0.3*float64(b.size) && b.size > 30: // a sentence: a comment, or else a signature
			b.dropped, seen[text] = seen[text], true
		case t.isVerdict(i) && text != "0", b.node.DataAtom == atom.H1, b.node.DataAtom == atom.H2:
		case isDate(text):
			// The one nearest the message is its own; an earlier one is the author's.
			b.dropped = true
			if date == 0 || i < message {
				date = i
			}
		default:
			b.dropped = true
			if b.size > 1 && strings.Trim(text, "#0123456789") != "" &&
				(author == 0 && i < message || t.isName(i) && !t.isName(author)) {
				author = i
			}
		}
	}
	for _, i := range [...]int{author, date} {
		if i > 0 {
			t.boxes[i].dropped = false
			t.unlink(i)
		}
	}
}

// lines returns the pieces of a post outside its message and any code.
func (t *tree) lines(post, message int) []int {
	var lines []int
	for i := post; i < t.boxes[post].end; i++ {
		b := &t.boxes[i]
		switch {
		case b.role&roleData != 0 && b.size < 60 && b.end <= message: // a member's counters
			b.dropped = true
		case i == message, b.dropped, b.verbatim:
		case t.holds(i, message), b.size > 0 && !t.isLine(i):
			continue
		default:
			lines = append(lines, i)
		}
		i = b.end - 1
	}
	return lines
}

// isName reports whether i is marked as a member's name.
func (t *tree) isName(i int) bool {
	n := t.boxes[i].node
	return i > 0 && text.ContainsAny(strings.ToLower(
		dom.Attr(n, "class")+dom.Attr(n.Parent, "class")+dom.Attr(n, "itemprop")+dom.Attr(n.Parent, "itemprop"),
	), "name", "author")
}

// unlink takes the target from the link that i is or lies directly in. The
// addresses of profiles and posts can outweigh a thread's text.
func (t *tree) unlink(i int) {
	for _, n := range [...]*html.Node{t.boxes[i].node, t.boxes[i].node.Parent} {
		if n.DataAtom == atom.A {
			n.Attr = nil
		}
	}
}

// isLine reports whether i holds text of its own, and so is not just a wrapper.
func (t *tree) isLine(i int) bool {
	b := &t.boxes[i]
	if b.own.size == 0 {
		return false
	}
	for child := range t.children(i) {
		if c := &t.boxes[child]; dom.IsBlock(c.node) && c.size > b.own.size {
			return false
		}
	}
	return true
}

// isVerdict reports whether i gives an answer's score, or says it was accepted.
func (t *tree) isVerdict(i int) bool {
	n := t.boxes[i].node
	return t.boxes[i].size < 30 && !strings.Contains(dom.Attr(n, "class"), "reputation") &&
		text.ContainsAny(strings.ToLower(dom.Attr(n, "class")+dom.Attr(n, "itemprop")),
			"vote-count", "votecount", "score", "accepted", "solution", "votes")
}

// isDated reports whether i has a date that stands apart from a writer's text.
func (t *tree) isDated(i int) bool {
	for j := range t.within(i) {
		b := &t.boxes[j]
		if !b.verbatim && t.boxes[b.parent].own.size < 40 &&
			(b.node.DataAtom == atom.Time || b.own.size > 0 && b.size < 60 && !isTextBlock(b.node) && isDate(dom.Text(b.node))) {
			return true
		}
	}
	return false
}

// isDate reports whether text, a short line, tells a time.
func isDate(words string) bool {
	if !strings.ContainsAny(words, "0123456789") || text.ContainsAny(words, "Joined", "注册") {
		return false
	}
	return text.ContainsAny(words, " ago", "前", ", 20", " 201", " 202", "/20") ||
		strings.Contains(words, "20") && (strings.Count(words, "-") == 2 || strings.Contains(words, "年"))
}
