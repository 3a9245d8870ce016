// Package section finds the one part of a document that a caller names: by an id,
// by a heading's words or a path of them, or by a range of pages.
package section

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/net/html"

	"pacfetch/internal/fail"
	"pacfetch/internal/page/passage"
	"pacfetch/internal/text"
)

const maxSection = 1000 // bytes of a section's name

// A Heading is a place at which a section starts, in any kind of document. A term has the Level 0.
type Heading struct {
	Title, ID string
	Level     int

	aside bool       // it is hidden, or in a menu or a sidebar
	node  *html.Node // in HTML
}

// HeadingsOf returns the headings of blocks.
func HeadingsOf(blocks []passage.Block) (headings []Heading) {
	for _, b := range blocks {
		headings = append(headings, Heading{Title: b.Title, ID: b.ID, Level: b.Level})
	}
	return headings
}

func (h Heading) String() string {
	if h.ID == "" {
		return strconv.Quote(text.Brief(h.Title, 80))
	}
	return fmt.Sprintf("%q (#%s)", text.Brief(h.Title, 80), h.ID)
}

// Tidy returns the name of a section without the spaces around it.
func Tidy(section string) (string, error) {
	if len(section) > maxSection {
		return "", fail.New(fail.Invalid, "the section %q is over %d bytes long", text.Brief(section, 40), maxSection).
			WithFix("give an #id, or a few words of its heading")
	}
	return strings.TrimSpace(section), nil
}

// sectionID returns the id that section names, if it is of the form "#id" or,
// as an outline writes it, "{#id}".
func sectionID(section string) (id string, ok bool) {
	if strings.HasPrefix(section, "{#") {
		section = strings.TrimSuffix(section[1:], "}")
	}
	id, ok = strings.CutPrefix(section, "#")
	return id, ok && passage.HeadingLevel(section) == 0
}

// unescaped returns an id that was copied from an address as the page spells it.
func unescaped(id string) string {
	if s, err := url.PathUnescape(id); err == nil {
		return s
	}
	return id
}

// Range reads "2", "12-14", "12-" or "page 2".
func Range(section string) (first, last int, ok bool) {
	section = strings.TrimPrefix(strings.ToLower(section), "#")
	for _, unit := range [...]string{"pages", "page=", "page", "slides", "slide"} {
		section = strings.TrimPrefix(section, unit)
	}
	from, to, isRange := strings.Cut(strings.ReplaceAll(section, "–", "-"), "-")
	to = strings.TrimSpace(to)
	if !isRange {
		to = from
	} else if to == "" {
		to = "999999999"
	}
	a, errFrom := strconv.ParseUint(strings.TrimSpace(from), 10, 30)
	b, errTo := strconv.ParseUint(strings.TrimSpace(to), 10, 30)
	return int(a), int(b), errFrom == nil && errTo == nil
}

// OutOfRange is the error for a range that starts outside a document of count pages or slides.
func OutOfRange(section, unit string, count int) error {
	if first, last, _ := Range(section); last < first {
		return fail.New(fail.Invalid, "the range %q runs backwards", section).WithFix(fmt.Sprintf("write %d-%d", last, first))
	}
	return fail.New(fail.Invalid, "the section %q is not in the document, whose last %s is %d", section, unit, count).
		WithFix(fmt.Sprintf("give a %s or a range within 1-%d", unit, count))
}

// wordsOf returns the letters and digits of s in lower case, with a space between words.
func wordsOf(s string) string {
	return strings.Join(strings.FieldsFunc(passage.Fold(s), func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsNumber(r)
	}), " ")
}

// Letters returns what a heading has in common with the id that any generator makes of it.
func Letters(s string) string { return strings.ReplaceAll(wordsOf(s), " ", "") }

// withID returns the index of the heading that id names, or -1. A heading answers
// to its words as a slug too, and its repetitions to "slug-1", "slug-2" and so on.
func withID(headings []Heading, id string) int {
	id = unescaped(id)
	if i := slices.IndexFunc(headings, func(h Heading) bool { return h.ID != "" && strings.EqualFold(h.ID, id) }); i >= 0 {
		return i
	}
	nth := func(slug string, n int) int {
		slug = Letters(slug)
		return slices.IndexFunc(headings, func(h Heading) bool {
			if h.Level > 0 && slug != "" && Letters(h.Title) == slug {
				n--
			}
			return n < 0
		})
	}
	i := nth(id, 0)
	if dash := strings.LastIndexByte(id, '-'); i < 0 && dash > 0 {
		if n, err := strconv.Atoi(id[dash+1:]); err == nil {
			return nth(id[:dash], n)
		}
	}
	return i
}

// Pick returns the index of the heading that section names. If others fit as well as that one,
// which is the first of them, a note names them. A name such as "South > Step 2" is a path.
func Pick(headings []Heading, section string) (i int, notes []string, err error) {
	var best []int
	if id, ok := sectionID(section); !ok {
		name := section[passage.HeadingLevel(section):]
		best = bestFits(headings, strings.Split(name, " > "))
		if best == nil { // the sign may be a heading's own
			best = bestFits(headings, []string{name})
		}
	} else if i := withID(headings, id); i >= 0 {
		best = []int{i}
	}
	if best == nil {
		return 0, nil, noSection(section, headings)
	}
	var others []string
	for _, i := range best[1:min(len(best), 5)] {
		others = append(others, headings[i].String())
	}
	if others != nil {
		notes = []string{fmt.Sprintf("this is the first of %d sections that match; next come %s",
			len(best), strings.Join(others, ", "))}
	}
	return best[0], notes, nil
}

// bestFits returns the indexes of the headings that best fit the last
// name of path, and stand under the names before it.
func bestFits(headings []Heading, path []string) (best []int) {
	var names []name
	for _, s := range path {
		names = append(names, name{passage.Fold(s), wordsOf(s), passage.ParseQuery(wordsOf(s))})
	}
	// passed[level] is how many names the open headings down to that level have answered to. Terms are the deepest.
	var passed [8]int
	bestRank := 0
	for i, h := range headings {
		level := min(cmp.Or(h.Level, 7), 7)
		n := passed[level-1]
		rank := 4 * h.fit(names[n])
		if rank > 0 && n+1 < len(names) {
			n, rank = n+1, 0
		}
		for ; level < len(passed); level++ {
			passed[level] = n
		}
		if rank == 0 {
			continue
		}
		rank += min(h.Level, 1)
		if !h.aside {
			rank += 2
		}
		if rank > bestRank {
			best, bestRank = nil, rank
		}
		if rank == bestRank {
			best = append(best, i)
		}
	}
	return best
}

// A name is what a heading is asked for by: folded, as its words alone, and as their terms.
type name struct {
	phrase, words string
	query         passage.Query
}

// fit says how well h answers to n, from 0 for not at all.
func (h Heading) fit(n name) int {
	const numbering = "0123456789 "
	own, phrase, words := wordsOf(h.Title), n.phrase, n.words
	isNumber := strings.Trim(words, numbering) == ""
	switch {
	case phrase == strings.TrimRight(passage.Fold(h.Title), "¶§ "):
		return 6
	case words == "":
		return 0
	case own == words, strings.TrimLeft(own, numbering) == words:
		return 5
	case strings.EqualFold(h.ID, phrase):
		return 4
	case strings.HasPrefix(own, words+" "):
		return 3
	case isNumber && strings.Contains(numbering, own[:min(len(own), 1)]):
		return 0 // 2 is not section 1.2
	case strings.Contains(" "+own+" ", " "+words+" "), words[0] >= utf8.RuneSelf && strings.Contains(own, words):
		return 2
	}
	if found, all := n.query.Count(own); found == all && h.Level > 0 && !isNumber {
		return 1
	}
	return 0
}

// noSection returns the error for a section that is not there, with the headings that are most like it.
func noSection(section string, headings []Heading) error {
	const few = 8
	type candidate struct {
		Heading
		likeness float64
	}
	wanted := pairsOf(unescaped(section))
	var nearest []candidate
	for _, h := range headings {
		c := candidate{h, max(likeness(wanted, pairsOf(h.Title)), likeness(wanted, pairsOf(h.ID)))}
		if c.likeness < 0.3 { // by chance, so the page's order is of more use
			c.likeness = 0
		}
		if c.likeness > 0 || h.Level > 0 && !h.aside {
			nearest = append(nearest, c)
		}
	}
	if len(nearest) == 0 {
		return fail.New(fail.Invalid, "there is no section %q, and the document has no headings", section).
			WithFix("leave it out, or use find")
	}
	slices.SortStableFunc(nearest, func(a, b candidate) int { return cmp.Compare(b.likeness, a.likeness) })
	var names []string
	for _, c := range nearest[:min(len(nearest), few)] {
		names = append(names, c.String())
	}
	return fail.New(fail.Invalid, "there is no section %q; the nearest headings are %s",
		section, strings.Join(names, ", ")).
		WithFix("name one of them, or see them all in the outline format")
}

// pairsOf returns the distinct pairs of neighbouring letters in s.
func pairsOf(s string) map[[2]rune]bool {
	pairs := map[[2]rune]bool{}
	var previous rune
	for _, r := range Letters(s) {
		pairs[[2]rune{previous, r}], previous = true, r
	}
	return pairs
}

// likeness returns the Dice coefficient of two sets.
func likeness(a, b map[[2]rune]bool) float64 {
	shared := 0
	for pair := range b {
		if a[pair] {
			shared++
		}
	}
	return 2 * float64(shared) / float64(max(len(a)+len(b), 1))
}
