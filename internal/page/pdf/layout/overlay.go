package layout

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"pacfetch/internal/page/passage"
	"pacfetch/internal/text"
)

// distance returns how far apart b and c are, across and down. It is negative where they overlap.
func (b Box) distance(c Box) (across, down float64) {
	return max(b.Left-c.Right, c.Left-b.Right), max(b.Top-c.Bottom, c.Top-b.Bottom)
}

// Covers reports whether b lies over w, or over a good part of it.
func (b Box) Covers(w Word) bool {
	across, down := b.distance(w.Box)
	return max(across, down) < -min(w.Width(), w.Height(), b.Height())/2
}

// nearest returns the index of the word that b belongs with, of which there is at least one.
// Words on its line are much nearer than others.
func nearest(words []Word, b Box) (best int) {
	least := math.Inf(1)
	for i, w := range words {
		across, down := b.distance(w.Box)
		if d := max(across, 0) + 30*max(down+3, 0); d < least {
			best, least = i, d
		}
	}
	return best
}

// withoutRepeats drops each word that is drawn over itself, as is done for bold type or a shadow.
func withoutRepeats(words []Word) []Word {
	const strip = 8 // in points; a word is compared only with those that start in about the same strip of the page
	kept, seen := make([]Word, 0, len(words)), map[int][]*Word{}
	for i := range words {
		w := &words[i]
		at, near := int(w.Left/strip), min(w.Width(), w.Height()/2)/3
		isSame := func(v *Word) bool {
			return math.Abs(v.Top-w.Top) < near && math.Abs(v.Left-w.Left) < near && v.Text == w.Text
		}
		if !slices.ContainsFunc(seen[int(w.Left/strip+0.5)], isSame) {
			kept = append(kept, *w)
			seen[at], seen[at+1] = append(seen[at], w), append(seen[at+1], w)
		}
	}
	return kept
}

// withFields returns words with each field's value among them, as if it had been drawn with its label.
func withFields(words, fields []Word) []Word {
	const lineHeight = 12
	for _, f := range fields {
		if f.Height() > 2.5*lineHeight { // its text starts at the top
			f.Bottom = f.Top + lineHeight
		}
		margin := max(f.Height()-lineHeight, 0) / 2
		f.Box = Box{f.Left, f.Top + margin, min(f.Right, f.Left+lineHeight/2*float64(len(f.Text))), f.Bottom - margin}
		i := nearest(words, f.Box)
		if i < len(words) && words[i].level(f.Box) && words[i].Left > f.centre() {
			words[i].Space = " "
		} else {
			i = min(i+1, len(words))
		}
		words = slices.Insert(words, i, f)
	}
	return words
}

// link makes a Markdown link of the words under each of p.Links. It returns the addresses that have none.
func (p Page) link() (bare []passage.Text) {
	for _, l := range p.Links {
		first := slices.IndexFunc(p.Words, l.Covers)
		if first < 0 {
			bare = append(bare, passage.One(passage.Block{}, "<"+l.Text+">"))
			continue
		}
		last := first
		for last+1 < len(p.Words) && l.Covers(p.Words[last+1]) {
			last++
		}
		before, target := &p.Words[max(first-1, 0)].Text, "]("+l.Text+")"
		switch {
		case strings.Contains(p.Words[first].Text, strings.TrimSuffix(l.Text, "/")):
			continue
		case strings.HasSuffix(*before, target): // it goes on from the line above
			*before = strings.TrimSuffix(*before, target)
		default:
			p.Words[first].Text = "[" + p.Words[first].Text
		}
		p.Words[last].Text += target
	}
	return bare
}

// notes returns p.Notes, each with the words that it is on or beside.
func (p Page) notes() (notes []passage.Text) {
	for _, n := range p.Notes {
		about := slices.DeleteFunc(slices.Clone(p.Words), func(w Word) bool { return !n.Covers(w) })
		if len(about) == 0 {
			about = slices.DeleteFunc(slices.Clone(p.Words), func(w Word) bool { return !n.level(w.Box) })
		}
		at := strings.TrimSuffix(fmt.Sprintf(" at %q", text.Brief(lineText(about), 80)), ` at ""`)
		notes = append(notes, passage.One(passage.Block{}, "(Note"+at+": "+n.Text+")"))
	}
	return notes
}
