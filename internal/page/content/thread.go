package content

import (
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"pacfetch/internal/page/dom"
)

// looksLikeThread reports whether the markup calls the page a discussion.
func (t *tree) looksLikeThread() bool {
	for i := range t.boxes {
		if r := t.boxes[i].role; r&roleThread != 0 || r&(roleQuestion|roleTopic) != 0 && t.holds(i, t.headline) {
			return true
		}
	}
	return false
}

// A template identifies the elements that one piece of a site's code made.
type template struct{ tag, class string }

func templateOf(n *html.Node) template {
	class, _, _ := strings.Cut(strings.TrimSpace(dom.Attr(n, "class")), " ")
	if class == "" {
		class = dom.Attr(n, "id")
	}
	return template{n.Data, strings.TrimRight(class, "0123456789")}
}

// messages returns the bodies of the posts in root: the elements of the one
// template that holds the most worth in the least text.
func (t *tree) messages(root int) []int {
	type series struct {
		members []int
		measure
	}
	var (
		byTemplate = map[template]*series{}
		all        []*series
	)
	for i := range t.within(root) {
		b := &t.boxes[i]
		key := templateOf(b.node)
		if i == root || b.size == 0 || b.verbatim || key.class == "" || !dom.IsBlock(b.node) || b.node.DataAtom == atom.P {
			continue
		}
		s := byTemplate[key]
		if s == nil {
			s = new(series)
			byTemplate[key], all = s, append(all, s)
		}
		if n := len(s.members); n == 0 || !t.holds(s.members[n-1], i) {
			s.members = append(s.members, i)
			s.add(b.measure)
		}
	}
	var best []int
	bestScore, whole := 0.0, t.boxes[root].signal()
	for _, s := range all {
		score := s.signal() / (whole + float64(s.size))
		if len(s.members) >= 2 && s.signal() > whole*0.4 && score >= bestScore {
			best, bestScore = s.members, score
		}
	}
	return best
}

// signal is the worth beyond what any short label has.
func (m measure) signal() float64 {
	return m.worth - 0.25*float64(m.size-m.links) - 0.1*float64(m.links)
}
