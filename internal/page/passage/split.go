package passage

import (
	"strings"
	"unicode/utf8"
)

// Sizes in bytes.
const (
	maxPassage = 1000 // words further apart do not count as together
	maxAnswer  = 1500 // of a term with what explains it
	maxTerm    = 400  // without its markup
)

// A passage is what a query is matched against: a block with the headings just above it, or a part of a long one.
type passage struct {
	start, end int
	block      int  // the index of its last block
	titled     bool // it opens with a heading
}

// passages divides t. It cuts through no literal occurrence of phrase.
func (t Text) passages(phrase string) (all []passage) {
	first := 0
	for i, b := range t.Blocks {
		if b.Kind == Heading && i+1 < len(t.Blocks) && t.Blocks[i+1].parent == i {
			continue
		}
		p := passage{start: t.Blocks[first].Start, block: i, titled: t.Blocks[first].Kind == Heading}
		for end := t.end(i); p.start < end; p = (passage{start: p.end, block: i}) {
			p.end = end
			if end-p.start > maxPassage+len(phrase) {
				p.end = p.start + pause(t.Content[p.start:runeStart(t.Content, p.start+maxPassage)])
				from := max(p.end-len(phrase), p.start)
				if at := strings.Index(t.Content[from:p.end+len(phrase)], phrase); at >= 0 {
					p.end = max(p.end, from+at+len(phrase))
				}
			}
			all = append(all, p)
		}
		first = i + 1
	}
	return all
}

// A role is what a passage does for those that follow it.
type role uint8

const (
	states     role = iota // it stands by itself
	introduces             // it leads into the next, as "Run this:" does
	names                  // it is a term, or a short line that is no sentence
)

func (t Text) roleOf(p passage) role {
	b := t.Blocks[p.block]
	if b.Kind == Term {
		return names
	}
	if b.Kind != Prose || p.end < t.end(p.block) {
		return states
	}
	line := strings.TrimSpace(t.source(p.block))
	isLine := !strings.Contains(line, "\n") && !strings.HasPrefix(line, "- ") && !strings.HasPrefix(line, "![")
	if isLine && !endsSentence(line) {
		line = Fold(line)
		switch {
		case strings.HasSuffix(line, ":"):
			return introduces
		case len(line) <= maxTerm && !endsSentence(line):
			return names
		}
	}
	if p.block+1 < len(t.Blocks) && t.Blocks[p.block+1].Kind == Code {
		return introduces
	}
	return states
}

// endsSentence reports whether line ends as a statement does.
func endsSentence(line string) bool {
	last, _ := utf8.DecodeLastRuneInString(strings.TrimRight(line, `"”’)）`))
	return strings.ContainsRune(".!。！", last) && !strings.HasSuffix(line, "...)")
}

// explanationEnd returns where the passages end that explain p, of those that follow it.
// An introduction is explained by the next statement, and a term by its whole definition.
func (t Text) explanationEnd(p passage, following []passage) (end int) {
	const maxNames = 4 // that may share one explanation
	own, b, explained := t.roleOf(p), t.Blocks[p.block], false
	end = p.end
	for i := 0; own != states && i < len(following); i++ {
		next := following[i]
		role, inDefinition := t.roleOf(next), t.Blocks[next.block].depth() > b.depth()
		isOver := own == introduces || !inDefinition && (b.Kind == Term || role == names)
		if next.titled || explained && isOver || !explained && i == maxNames || i > 0 && next.end-p.start > maxAnswer {
			break
		}
		end, explained = next.end, explained || inDefinition || role == states
	}
	return end
}
