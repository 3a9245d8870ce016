package passage

import (
	"iter"
	"math/bits"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/width"

	"pacfetch/internal/page/dom"
)

// A Query is a question, as the terms that it is matched by.
type Query struct {
	phrase string // the whole question, folded
	terms  []term
	// verbatim means that the question is an address or has no words, so that folding a text would hide it.
	verbatim bool
}

// A term is a word, a pair of ideographs, or a name with signs in it, such as max_tries or C++.
type term struct {
	written string
	// stem is what a word has in common with its other forms. It is empty for a term that may stand anywhere.
	stem string
}

// maxTerms is how many terms a termSet can hold.
const maxTerms = 64

// A termSet has a bit for each of a query's terms.
type termSet uint64

func (s termSet) has(i int) bool { return s&(1<<i) != 0 }

// Questions are put in words that manuals seldom use, so those would pass for the rare ones that matter most.
var (
	questionWords = strings.Fields("a an the i me my we you your it its is are was be do does did can could should " +
		"would how what which when where who why to of in on at for with by from and or this that s " +
		"about between into as if than so any have has there please")
	// The longer comes before the shorter that is in it.
	chineseQuestionWords = strings.Fields("为什么 是什么 什么 怎么样 怎么办 怎么 怎样 如何 是多少 多少 哪里 哪些 哪个 请问 吗 呢 的")
)

// ParseQuery reads a question, which may be a phrase, some words or a sentence.
func ParseQuery(question string) Query {
	question = strings.TrimSpace(question)
	q := Query{phrase: Fold(strings.Trim(question, `"“”?？`))}
	asked := q.phrase
	for _, word := range chineseQuestionWords {
		asked = strings.ReplaceAll(asked, word, " ")
	}
	q.terms = termsOf(asked, questionWords)
	if q.terms == nil {
		q.terms = termsOf(q.phrase, nil)
	}
	if question != "" && (q.terms == nil || strings.Contains(question, "://")) {
		return Query{phrase: question, terms: []term{{written: question}}, verbatim: true}
	}
	return q
}

// termsOf returns the distinct terms of a folded phrase, except for the words in dropped.
func termsOf(phrase string, dropped []string) (terms []term) {
	add := func(t term) {
		if len(terms) < maxTerms && !slices.Contains(terms, t) && !slices.Contains(dropped, t.written) {
			terms = append(terms, t)
		}
	}
	for field := range strings.FieldsSeq(phrase) {
		if strings.ContainsFunc(field, dom.IsIdeograph) {
			for word := range words(field) {
				add(wordTerm(word))
			}
			continue
		}
		name, parts := strings.Trim(field, `.,;:!?"'()`), 0
		for word := range words(field) {
			add(wordTerm(word))
			parts++
		}
		if parts > 0 && strings.ContainsFunc(name, func(r rune) bool { return !inWord(r) && r != '\'' }) {
			add(term{written: name})
		}
	}
	return terms
}

func wordTerm(word string) term {
	if strings.ContainsFunc(word, dom.IsIdeograph) {
		return term{written: word}
	}
	return term{word, stem(word)}
}

func inWord(r rune) bool {
	return (unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r)) && !dom.IsIdeograph(r)
}

// wordAt returns the run of letters and digits that s starts with.
func wordAt(s string) string { return s[:len(s)-len(strings.TrimLeftFunc(s, inWord))] }

// words yields the runs of letters and digits in s. Chinese has no spaces, so
// it yields each pair of ideographs, and an ideograph that stands alone.
func words(s string) iter.Seq[string] {
	return func(yield func(string) bool) {
		var previous rune
		for i, r := range s {
			next, _ := utf8.DecodeRuneInString(s[i+utf8.RuneLen(r):])
			var word string
			switch {
			case dom.IsIdeograph(r) && dom.IsIdeograph(next):
				word = string([]rune{r, next})
			case dom.IsIdeograph(r) && !dom.IsIdeograph(previous):
				word = string(r)
			case !inWord(previous):
				word = wordAt(s[i:])
			}
			if word != "" && !yield(word) {
				return
			}
			previous = r
		}
	}
}

// endings are those of English words, the longer first.
var endings = strings.Fields("ations ation ating ated ates ate ies ied ings ing es ed s e y")

// stem strips an English ending, so that retry, retries and retried are one term. It returns a prefix of word.
func stem(word string) string {
	const shortest = 3
	for _, ending := range endings {
		if rest, ok := strings.CutSuffix(word, ending); ok && len(rest) >= shortest && !strings.HasSuffix(word, "ss") {
			word = rest
			break
		}
	}
	if n := len(word); n > shortest && word[n-1] == word[n-2] && 'a' <= word[n-1] && word[n-1] <= 'z' { // as in logging
		return word[:n-1]
	}
	return word
}

// index returns the offset of t in folded text, or -1. A word is found in any of
// its forms and, unless it is short or a number, as the start of a longer word.
func (t term) index(folded string) int {
	if t.stem == "" {
		return strings.Index(folded, t.written)
	}
	mayGoOn := len(t.written) > 3 && t.written[len(t.written)-1] > '9'
	for at := 0; ; {
		i := strings.Index(folded[at:], t.stem)
		if i < 0 {
			return -1
		}
		at += i
		before, _ := utf8.DecodeLastRuneInString(folded[:at])
		word := wordAt(folded[at:])
		if !inWord(before) && (stem(word) == t.stem || mayGoOn && strings.HasPrefix(word, t.written)) {
			return at
		}
		at += max(len(word), 1)
	}
}

func (q Query) all() termSet { return 1<<len(q.terms) - 1 }

// match returns the terms that s has, and whether it has the whole phrase.
func (q Query) match(s string) (set termSet, phrase bool) {
	if !q.verbatim {
		s = Fold(s)
	}
	for i, t := range q.terms {
		if t.index(s) >= 0 {
			set |= 1 << i
		}
	}
	return set, q.terms != nil && strings.Contains(s, q.phrase)
}

// Count returns how many of q's terms s has, and how many there are.
func (q Query) Count(s string) (found, all int) {
	set, _ := q.match(s)
	return bits.OnesCount64(uint64(set)), len(q.terms)
}

// Fold returns s as it is compared: in lower case, at the usual width, with single
// spaces and plain quotes, and without Markdown's link targets, emphasis or escapes.
func Fold(s string) string {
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
		case r >= '！' && width.LookupRune(r).Folded() != 0:
			r = width.LookupRune(r).Folded()
		}
		if space {
			b.WriteByte(' ')
			space = false
		}
		b.WriteRune(unicode.ToLower(r))
	}
	return b.String()
}
