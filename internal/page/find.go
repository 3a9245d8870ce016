package page

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"pacfetch/internal/page/dom"
	"pacfetch/internal/text"
)

const (
	maxPassage = 1000 // bytes
	maxAnswer  = 1500 // of a label with what follows it
	maxLabel   = 400  // of a term, without its markup
	maxTerms   = 32
)

// A passage is a block of content, or a part of a long one.
type passage struct {
	start, end int
	heading    string // the line of the heading above it
	header     string // the first two lines of the table in which it starts, if they are not its own
	isLabel    bool   // it ends in a line that what follows explains
	isTerm     bool   // that line stands alone, and does not lead in with a colon
	score      float64
}

// Find returns the passages of content that match query, in order, each under a
// line with its startIndex and section. The result has at most about maxLength
// bytes, unless that is 0, and says how many passages it leaves out.
//
// Case, spacing and Markdown's markup are ignored. Passages that hold the whole
// query are preferred, then those with all of its words, then those with its
// rarer ones. Chinese and Japanese are matched by pairs of characters.
//
// A match comes with what explains it: a heading with its first paragraph, a term
// with its definition, and the rows of a table with its header.
func Find(content, query string, maxLength int) string {
	all := passages(content, query)
	found, exact := match(content, slices.Clone(all), query)
	shown := text.Brief(query, 100)
	if len(found) == 0 {
		return fmt.Sprintf("No passage matches %q in the page's %d bytes. Try other words, or the outline format.", shown, len(content))
	}
	var b strings.Builder
	if !exact {
		fmt.Fprintf(&b, "No passage has all of %q; these have part of it.\n\n", shown)
	}
	const noteLength = 100
	room := math.MaxInt
	if maxLength > 0 {
		room = maxLength - b.Len() - noteLength
	}
	found = withAnswers(found, all)
	slices.SortStableFunc(found, func(a, b passage) int { return cmp.Compare(b.score, a.score) })
	n := 0
	for ; n < len(found); n++ {
		if room -= len(found[n].label()) + len(found[n].header) + found[n].end - found[n].start + 2; room < 0 {
			break
		}
	}
	if n == 0 {
		size := found[0].end - found[0].start + room
		if size < len(found[0].header) {
			size, found[0].header = size+len(found[0].header), ""
		}
		found[0].narrow(content, query, size)
		n = 1
	}
	byStart := func(a, b passage) int { return cmp.Compare(a.start, b.start) }
	slices.SortFunc(found[:n], byStart)
	for _, p := range found[:n] {
		b.WriteString(p.label() + p.text(content) + "\n\n")
	}
	if rest := found[n:]; len(rest) > 0 {
		fmt.Fprintf(&b, "%d more match, from startIndex=%d. Narrow the query or raise maxLength.", len(rest), slices.MinFunc(rest, byStart).start)
	}
	return strings.TrimRight(b.String(), "\n")
}

// A Match is a passage with what explains it, and the heading above it.
type Match struct{ Heading, Text string }

// Matches returns the passages that Find would show, were there room for all.
func Matches(content, query string) (matches []Match) {
	all := passages(content, query)
	found, _ := match(content, slices.Clone(all), query)
	for _, p := range withAnswers(found, all) {
		matches = append(matches, Match{p.title(), p.text(content)})
	}
	return matches
}

func (p passage) title() string { return text.Brief(headingText(p.heading), 200) }

func (p passage) text(content string) string {
	return p.header + strings.TrimRight(content[p.start:p.end], "\n")
}

func (p passage) label() string {
	if p.heading == "" {
		return fmt.Sprintf("[startIndex=%d]\n", p.start)
	}
	return fmt.Sprintf("[startIndex=%d, under %q]\n", p.start, p.title())
}

// narrow shrinks p to about size bytes around the query's first word.
func (p *passage) narrow(content, query string, size int) {
	size = max(size, 80)
	word, _, _ := strings.Cut(strings.ToLower(strings.TrimSpace(query)), " ")
	at := strings.Index(strings.ToLower(content[p.start:p.end]), word)
	p.start = runeStart(content, max(min(p.start+at-size/3, p.end-size), p.start))
	p.end = runeStart(content, min(p.start+size, p.end))
}

// passages splits content at blank lines outside code, and before headings. A
// heading stays with the block below it.
func passages(content, query string) []passage {
	var (
		all     []passage
		current passage
		f       fence
		block   = -1 // where the text of current starts
	)
	end := func() {
		if block >= 0 {
			text := strings.TrimRight(content[block:current.end], "*\n")
			current.isLabel = isLabel(content[block:current.end])
			current.isTerm = current.isLabel && !strings.HasSuffix(text, ":") && !strings.HasSuffix(text, "：") && !strings.Contains(text, "\n")
		}
		first := len(all)
		all = current.split(all, content, query)
		for i := first + 1; i < len(all); i++ {
			all[i].header = tableHeader(content[max(block, 0):max(all[i].start, block)])
		}
		current, block = passage{start: current.end, end: current.end, heading: current.heading}, -1
	}
	for line := range strings.Lines(content) {
		inCode, blank := f.scan(line), strings.TrimSpace(line) == ""
		isHeading := !inCode && headingLevel(line) > 0
		if isHeading && block >= 0 {
			end()
		}
		switch current.end += len(line); {
		case isHeading:
			current.heading = line[:runeStart(line, min(len(line), maxPassage))]
		case !inCode && blank && block >= 0:
			end()
		case !blank && block < 0:
			block = current.end - len(line)
		}
	}
	end()
	return all
}

// isLabel reports whether a block of Markdown says little without the next: it is a
// short line that is not a statement, an underlined heading, or a line that ends in a colon.
func isLabel(block string) bool {
	line, rest, _ := strings.Cut(strings.TrimSpace(block), "\n")
	if rest != "" || len(line) > 10*maxLabel || line == "" || line[0] == '|' || strings.HasPrefix(line, "- ") || strings.HasPrefix(line, "![") {
		return isRule(rest)
	}
	if !endsSentence(line) {
		line = fold(line)
	}
	return strings.HasSuffix(line, ":") || strings.HasSuffix(line, "：") || len(line) <= maxLabel && !endsSentence(line)
}

// endsSentence reports whether line ends as a statement does.
func endsSentence(line string) bool {
	last, _ := utf8.DecodeLastRuneInString(strings.TrimRight(line, `"”’)）`))
	return strings.ContainsRune(".!。！", last) && !strings.HasSuffix(line, "...)")
}

// tableHeader returns the header and the rule of the table that opens block, or "" if it is not a table.
func tableHeader(block string) string {
	header, rest, _ := strings.Cut(block[:min(len(block), maxPassage)], "\n")
	rule, _, whole := strings.Cut(rest, "\n")
	if !whole || !strings.Contains(rule, "|") || !strings.Contains(rule, "-") || strings.Trim(rule, "|-: >") != "" {
		return ""
	}
	return block[:len(header)+len(rule)+2]
}

// withAnswers extends each label in found, which is in order, over the passages of all that
// explain it. Those run to the next term or heading. A match that is so taken in is not repeated.
func withAnswers(found, all []passage) []passage {
	var extended []passage
	for _, p := range found {
		if n := len(extended) - 1; n >= 0 && p.end <= extended[n].end {
			extended[n].score = max(extended[n].score, p.score)
			if p.end < extended[n].end || !p.isLabel {
				continue
			}
			p.start, p.score, extended = extended[n].start, extended[n].score, extended[:n]
		}
		i, _ := slices.BinarySearchFunc(all, p.end, func(p passage, at int) int { return cmp.Compare(p.start, at) })
		for first, explained := i, false; p.isLabel && i < len(all) && all[i].heading == p.heading; i++ {
			next := all[i]
			if explained && next.isTerm || i > first && next.end-p.start > maxAnswer || p.end-p.start > maxAnswer || !explained && i > first+3 {
				break
			}
			p.end, explained = next.end, explained || !next.isLabel
			if explained && !p.isTerm {
				break
			}
		}
		extended = append(extended, p)
	}
	return extended
}

// split appends p to all in parts of about maxPassage bytes, cutting through no
// literal occurrence of query.
func (p passage) split(all []passage, content, query string) []passage {
	for p.end-p.start > maxPassage+len(query) {
		part := passage{start: p.start, heading: p.heading}
		part.end = p.start + boundary(content[p.start:runeStart(content, p.start+maxPassage)], "")
		from := max(part.end-len(query)+1, p.start)
		if around := content[min(from, part.end) : part.end+max(len(query)-1, 0)]; query != "" && len(query) < maxPassage {
			if i := strings.Index(around, query); i >= 0 {
				part.end = from + i + len(query)
			}
		}
		all, p.start = append(all, part), part.end
	}
	if p.end > p.start {
		all = append(all, p)
	}
	return all
}

// match returns the passages that match query, scored, and whether they hold all of it.
func match(content string, all []passage, query string) (found []passage, exact bool) {
	phrase := fold(strings.Trim(strings.TrimSpace(query), `"“”`))
	if strings.Contains(query, "://") || phrase == "" {
		// Folding would hide an address, or a query made of markup.
		return slices.DeleteFunc(all, func(p passage) bool {
			return strings.TrimSpace(query) == "" || !strings.Contains(content[p.start:p.end], strings.TrimSpace(query))
		}), true
	}
	terms := termsOf(phrase)
	has := make([]uint32, len(all)) // a bit for each term
	counts := make([]int, len(terms))
	for i, p := range all {
		text := fold(content[p.start:p.end])
		for j, term := range terms {
			if hasTerm(text, term) {
				has[i] |= 1 << j
				counts[j]++
			}
		}
		switch {
		case strings.Contains(text, phrase):
			if p.score = 2; p.isTerm || strings.HasPrefix(content[p.start:], p.heading) && strings.Contains(fold(p.heading), phrase) {
				p.score = 3 // it is about the query
			}
		case len(terms) > 0 && has[i] == 1<<len(terms)-1:
			p.score = 1
		default:
			continue
		}
		found = append(found, p)
	}
	if len(found) > 0 {
		return found, true
	}
	return partial(all, has, counts), false
}

// partial returns the passages whose terms carry a good share of the query,
// where rarer terms count for more.
func partial(all []passage, has []uint32, counts []int) []passage {
	weights := make([]float64, len(counts))
	total, best := 0.0, 0.0
	for j, n := range counts {
		weights[j] = math.Log(1 + float64(len(all))/float64(max(n, 1)))
		total += weights[j]
	}
	for i := range all {
		for j, w := range weights {
			if has[i]&(1<<j) != 0 {
				all[i].score += w / total
			}
		}
		best = max(best, all[i].score)
	}
	return slices.DeleteFunc(all, func(p passage) bool { return p.score < max(0.34, best*0.6) })
}

// hasTerm reports whether a word of text starts with term. Ideographs may
// stand anywhere.
func hasTerm(text, term string) bool {
	for at := 0; ; at++ {
		i := strings.Index(text[at:], term)
		if i < 0 {
			return false
		}
		if at += i; at == 0 || term[0] > unicode.MaxASCII || text[at-1] < 'a' || text[at-1] > 'z' {
			return true
		}
	}
}

// termsOf returns the words of a folded query, and each pair of its ideographs.
func termsOf(phrase string) []string {
	var terms []string
	for _, word := range strings.FieldsFunc(phrase, func(r rune) bool { return r == ' ' || r > unicode.MaxASCII && unicode.IsPunct(r) }) {
		runes := []rune(strings.Trim(word, `.,;:!?"'()`))
		for len(runes) > 0 && len(terms) < maxTerms {
			han := dom.IsIdeograph(runes[0])
			n := slices.IndexFunc(runes, func(r rune) bool { return dom.IsIdeograph(r) != han })
			if n < 0 {
				n = len(runes)
			}
			if han && n > 2 {
				terms, runes = append(terms, string(runes[:2])), runes[1:]
			} else {
				terms, runes = append(terms, string(runes[:n])), runes[n:]
			}
		}
	}
	return terms
}

// fold returns s as it is compared: in lower case, with single spaces and plain
// quotes, and without link targets, emphasis or escapes.
func fold(s string) string {
	var b strings.Builder
	b.Grow(len(s))
	space, skipTo := false, 0
	for i, r := range s {
		switch {
		case i < skipTo, r == '*', r == '`', r == '\\', r == '[':
			continue
		case r == ']':
			if strings.HasPrefix(s[i:], "](http") {
				skipTo = i + strings.IndexByte(s[i:], ')') + 1
			}
			continue
		case unicode.IsSpace(r):
			space = b.Len() > 0
			continue
		case r == '’':
			r = '\''
		case '！' <= r && r <= '～' && (unicode.IsLetter(r) || unicode.IsDigit(r)): // full width
			r += '!' - '！'
		}
		if space {
			b.WriteByte(' ')
			space = false
		}
		b.WriteRune(unicode.ToLower(r))
	}
	return b.String()
}
