package site

import (
	"iter"
	"net/url"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/width"

	"pacfetch/internal/page/dom"
)

// maxTerms is how many terms a termSet can hold.
const maxTerms = 64

// A termSet has a bit for each of a query's terms.
type termSet uint64

func (s termSet) has(i int) bool { return s&(1<<i) != 0 }

// A query is a question as the terms that it is matched by: the stems of its
// words, and each pair of its ideographs, since Chinese has no spaces.
type query struct {
	terms  []string
	words  []string // the terms as they were written
	phrase string   // the whole question, folded
}

// Questions are put in words that manuals seldom use, so those would pass for the rare ones that matter most.
var (
	questionWords = strings.Fields("a an the i me my we you your it its is are was be do does did can could should would " +
		"how what which when where who why to of in on at for with by from and or this that s " +
		"about between into as if than so any have has there please")
	chineseQuestionWords = strings.NewReplacer("为什么", " ", "是什么", " ", "什么", " ", "怎么样", " ", "怎么办", " ", "怎么", " ", "怎样", " ",
		"如何", " ", "是多少", " ", "多少", " ", "哪里", " ", "哪些", " ", "哪个", " ", "请问", " ", "吗", " ", "呢", " ", "的", " ")
)

func parseQuery(question string) query {
	q := query{phrase: strings.Join(strings.Fields(fold(strings.Trim(question, `"“”?？`))), " ")}
	add := func(word string) {
		if term := stem(word); !slices.Contains(q.terms, term) && len(q.terms) < maxTerms {
			q.terms, q.words = append(q.terms, term), append(q.words, word)
		}
	}
	for word := range words(chineseQuestionWords.Replace(q.phrase), false) {
		if !slices.Contains(questionWords, word) {
			add(word)
		}
	}
	if len(q.terms) == 0 {
		for word := range words(q.phrase, false) {
			add(word)
		}
	}
	return q
}

func fold(s string) string { return strings.ToLower(width.Fold.String(s)) }

// words yields the runs of letters and digits in s, and each pair of ideographs. An
// ideograph is yielded by itself if it stands alone, or if singles is set.
func words(s string, singles bool) iter.Seq[string] {
	inWord := func(r rune) bool {
		return (unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r)) && !dom.IsIdeograph(r)
	}
	return func(yield func(string) bool) {
		for rest, paired := s, false; rest != ""; {
			r, n := utf8.DecodeRuneInString(rest)
			afterPair := paired
			switch paired = false; {
			case dom.IsIdeograph(r):
				next, m := utf8.DecodeRuneInString(rest[n:])
				paired = dom.IsIdeograph(next)
				if paired && !yield(rest[:n+m]) || (singles || !paired && !afterPair) && !yield(rest[:n]) {
					return
				}
			case inWord(r):
				if n = strings.IndexFunc(rest, func(r rune) bool { return !inWord(r) }); n < 0 {
					n = len(rest)
				}
				if !yield(rest[:n]) {
					return
				}
			}
			rest = rest[n:]
		}
	}
}

// stem strips English endings, so that retry, retries and retried are one term. It returns a prefix of word.
func stem(word string) string {
	const shortest = 3
	for _, ending := range []string{"ations", "ation", "ating", "ated", "ates", "ate", "ies", "ied", "ings", "ing", "es", "ed", "s", "e", "y"} {
		if rest, ok := strings.CutSuffix(word, ending); ok && len(rest) >= shortest && (ending != "s" || !strings.HasSuffix(rest, "s")) {
			word = rest
			break
		}
	}
	if n := len(word); n > shortest && word[n-1] == word[n-2] && 'a' <= word[n-1] && word[n-1] <= 'z' { // as in logging
		return word[:n-1]
	}
	return word
}

// matches yields the number of the term, and the word, for each word of folded text that is one of q's.
func (q query) matches(folded string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		for word := range words(folded, true) {
			for i, term := range q.terms {
				if strings.HasPrefix(word, term) && stem(word) == term && !yield(i, word) {
					return
				}
			}
		}
	}
}

func (q query) termsIn(folded string) (set termSet) {
	for i := range q.matches(folded) {
		set |= 1 << i
	}
	return set
}

// promise rates an unread page by its link. One with a query is more often a view of another page.
func (q query) promise(label string, u *url.URL) (promise float64) {
	parameters, _ := url.QueryUnescape(u.RawQuery)
	set := q.termsIn(fold(label + " " + u.Path + " " + parameters))
	for i := range q.terms {
		if set.has(i) {
			promise++
		}
	}
	if u.RawQuery != "" {
		promise -= 0.5
	}
	return promise
}
