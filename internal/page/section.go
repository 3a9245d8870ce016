package page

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
	"pacfetch/internal/text"
)

const (
	maxSection = 1000 // bytes of a section's name
	maxID      = 200  // a longer id is not worth showing
	// longPage is the size of content above which a note says how to get less.
	longPage = 4000
)

// A heading is a place at which a section starts, in any kind of document.
type heading struct {
	text, id string
	level    int        // 0 for a term that is defined
	aside    bool       // it is hidden, or in a menu or a sidebar
	at       int        // its offset in text, or a bookmark's page
	node     *html.Node // in HTML
}

func (h heading) String() string {
	if h.id == "" {
		return strconv.Quote(text.Brief(h.text, 80))
	}
	return fmt.Sprintf("%q (#%s)", text.Brief(h.text, 80), h.id)
}

// tidySection returns the name of a section without the spaces around it.
func tidySection(section string) (string, error) {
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
	return id, ok && headingLevel(section) == 0
}

// unescaped returns an id that was copied from an address as the page spells it.
func unescaped(id string) string {
	if s, err := url.PathUnescape(id); err == nil {
		return s
	}
	return id
}

// pageRange reads "2", "12-14", "12-" or "page 2".
func pageRange(section string) (first, last int, ok bool) {
	section = strings.TrimPrefix(strings.ToLower(section), "#")
	for _, unit := range [...]string{"pages", "page=", "page", "slides", "slide"} {
		section = strings.TrimPrefix(section, unit)
	}
	from, to, isRange := strings.Cut(strings.ReplaceAll(section, "–", "-"), "-")
	if to = strings.TrimSpace(to); !isRange {
		to = from
	} else if to == "" {
		to = "999999999"
	}
	a, errFrom := strconv.ParseUint(strings.TrimSpace(from), 10, 30)
	b, errTo := strconv.ParseUint(strings.TrimSpace(to), 10, 30)
	return int(a), int(b), errFrom == nil && errTo == nil
}

// noSuchPages is the error for a range that starts outside a document of count pages or slides.
func noSuchPages(section, unit string, count int) error {
	if first, last, _ := pageRange(section); last < first {
		return fail.New(fail.Invalid, "the range %q runs backwards", section).WithFix(fmt.Sprintf("write %d-%d", last, first))
	}
	return fail.New(fail.Invalid, "the section %q is not in the document, whose last %s is %d", section, unit, count).
		WithFix(fmt.Sprintf("give a %s or a range within 1-%d", unit, count))
}

// wordsOf returns the letters and digits of s in lower case, with a space between words.
func wordsOf(s string) string {
	return strings.Join(strings.FieldsFunc(fold(s), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsNumber(r) }), " ")
}

// lettersOf returns what a heading has in common with the id that any generator makes of it.
func lettersOf(s string) string { return strings.ReplaceAll(wordsOf(s), " ", "") }

// withID returns the index of the heading that id names, or -1. A heading answers
// to its words as a slug too, and its repetitions to "slug-1", "slug-2" and so on.
func withID(headings []heading, id string) int {
	id = unescaped(id)
	if i := slices.IndexFunc(headings, func(h heading) bool { return h.id != "" && strings.EqualFold(h.id, id) }); i >= 0 {
		return i
	}
	nth := func(slug string, n int) int {
		slug = lettersOf(slug)
		return slices.IndexFunc(headings, func(h heading) bool {
			if h.level > 0 && slug != "" && lettersOf(h.text) == slug {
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

// pick returns the index of the heading that section names, or -1. If others
// fit as well as that one, which is the first of them, a note names them.
func pick(headings []heading, section string) (i int, notes []string) {
	if id, ok := sectionID(section); ok {
		return withID(headings, id), nil
	}
	section = section[headingLevel(section):]
	var (
		phrase, words = fold(section), wordsOf(section)
		terms         = termsOf(words)
		best          []int
		bestRank      int
	)
	for i, h := range headings {
		rank := 4 * h.fit(phrase, words, terms)
		if rank == 0 {
			continue
		}
		if !h.aside {
			rank += 2
		}
		if rank += min(h.level, 1); rank > bestRank {
			best, bestRank = best[:0], rank
		}
		if rank == bestRank {
			best = append(best, i)
		}
	}
	if len(best) == 0 {
		return -1, nil
	}
	if len(best) > 1 {
		var others []string
		for _, i := range best[1:min(len(best), 5)] {
			others = append(others, headings[i].String())
		}
		notes = []string{fmt.Sprintf("this is the first of %d sections that match; next come %s", len(best), strings.Join(others, ", "))}
	}
	return best[0], notes
}

// fit says how well h answers to a name, from 0 for not at all. The name comes
// folded, as its words, and as their terms.
func (h heading) fit(phrase, words string, terms []string) int {
	const numbering = "0123456789 "
	own := wordsOf(h.text)
	switch {
	case phrase == strings.TrimRight(fold(h.text), "¶§ "):
		return 6
	case words == "":
		return 0
	case own == words, strings.TrimLeft(own, numbering) == words:
		return 5
	case strings.EqualFold(h.id, phrase):
		return 4
	case strings.HasPrefix(own, words+" "):
		return 3
	case strings.Trim(words, numbering) == "" && strings.Contains(numbering, own[:min(len(own), 1)]):
		return 0 // 2 is not section 1.2
	case strings.Contains(" "+own+" ", " "+words+" "), words[0] >= utf8.RuneSelf && strings.Contains(own, words):
		return 2
	case h.level > 0 && strings.Trim(words, numbering) != "" && !slices.ContainsFunc(terms, func(term string) bool { return !hasTerm(own, term) }):
		return 1
	}
	return 0
}

// noSection returns the error for a section that is not there, with the headings that are most like it.
func noSection(section string, headings []heading) error {
	const few = 8
	type candidate struct {
		heading
		likeness float64
	}
	wanted := pairsOf(unescaped(section))
	var nearest []candidate
	for _, h := range headings {
		c := candidate{h, max(likeness(wanted, pairsOf(h.text)), likeness(wanted, pairsOf(h.id)))}
		if c.likeness < 0.3 { // by chance, so the page's order is of more use
			c.likeness = 0
		}
		if c.likeness > 0 || h.level > 0 && !h.aside {
			nearest = append(nearest, c)
		}
	}
	if len(nearest) == 0 {
		return fail.New(fail.Invalid, "there is no section %q, and the document has no headings", section).WithFix("leave it out, or use find")
	}
	slices.SortStableFunc(nearest, func(a, b candidate) int { return cmp.Compare(b.likeness, a.likeness) })
	var names []string
	for _, c := range nearest[:min(len(nearest), few)] {
		names = append(names, c.String())
	}
	return fail.New(fail.Invalid, "there is no section %q; the nearest headings are %s", section, strings.Join(names, ", ")).
		WithFix("name one of them, or see them all in the outline format")
}

// pairsOf returns the distinct pairs of neighbouring letters in s.
func pairsOf(s string) map[[2]rune]bool {
	pairs := map[[2]rune]bool{}
	var previous rune
	for _, r := range lettersOf(s) {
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

// fragment returns the fragment of the page's address, unless the caller has already chosen a part or a summary.
func fragment(in Input, opts Options) string {
	if in.URL == nil || len(in.URL.Fragment) > maxID || opts.Section+opts.Selector != "" || opts.Format == Outline || opts.Format == Links {
		return ""
	}
	id, _, _ := strings.Cut(in.URL.Fragment, ":~:") // a text directive follows
	return id
}

// fragmentNote tells of the section that the address of a long page names.
func fragmentNote(section, content string) []string {
	if len(content) <= longPage {
		return nil
	}
	return []string{fmt.Sprintf("the address points to one part of this document; to get just that, set section to %q", section)}
}
