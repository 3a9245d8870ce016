package pac

import (
	"math"
	"slices"
	"strings"
)

// A ruleSet finds the first of many tests to match.
type ruleSet struct {
	subjects []string // the variables tested
	indexes  []index  // one for each subject
	results  []string // the distinct results
	outcomes []int    // for each test, its place in results, from 1
}

// An index holds one variable's tests, each with its number.
type index struct {
	exact, suffix map[string]int
	longestSuffix int
	others        []pattern
	needsValue    int // the first test that throws on null, or math.MaxInt
}

type pattern struct {
	number int
	parts  []string
	pairs  pairSet
}

// A pairSet is a small Bloom filter of a text's adjacent bytes. A text that
// lacks one of a pattern's pairs cannot match it.
type pairSet [4]uint64

func pairsOf(texts ...string) (set pairSet) {
	for _, s := range texts {
		for i := 1; i < len(s); i++ {
			bit := s[i-1]*31 + s[i]
			set[bit/64] |= 1 << (bit % 64)
		}
	}
	return set
}

func (s *pairSet) covers(t *pairSet) bool {
	return t[0]&^s[0]|t[1]&^s[1]|t[2]&^s[2]|t[3]&^s[3] == 0
}

func newRuleSet(tests []test) *ruleSet {
	set := &ruleSet{}
	outcomes := map[string]int{}
	for number, t := range tests {
		if !slices.Contains(set.subjects, t.subject) {
			set.subjects = append(set.subjects, t.subject)
			set.indexes = append(set.indexes, index{exact: map[string]int{}, suffix: map[string]int{}, needsValue: math.MaxInt})
		}
		if outcomes[t.result] == 0 {
			set.results = append(set.results, t.result)
			outcomes[t.result] = len(set.results)
		}
		set.outcomes = append(set.outcomes, outcomes[t.result])
		set.indexes[slices.Index(set.subjects, t.subject)].add(number, t)
	}
	return set
}

func (x *index) add(number int, t test) {
	if t.needsValue {
		x.needsValue = min(x.needsValue, number)
	}
	parts := t.parts
	table, key := x.exact, parts[len(parts)-1]
	switch {
	case len(parts) == 2 && parts[0] == "":
		table, x.longestSuffix = x.suffix, max(x.longestSuffix, len(key))
	case len(parts) > 1:
		x.others = append(x.others, pattern{number, parts, pairsOf(parts...)})
		return
	}
	if _, taken := table[key]; !taken {
		table[key] = number
	}
}

// match returns the outcome of the first test that the subjects' values pass, or 0.
// A value is a string, null or undefined. If a test would throw on it first,
// the outcome is instead the text of the error.
func (set *ruleSet) match(values []any) any {
	first, throws, culprit := len(set.outcomes), math.MaxInt, ""
	for i := range min(len(values), len(set.indexes)) {
		x := &set.indexes[i]
		text, ok := values[i].(string)
		if !ok {
			if text = "undefined"; values[i] == nil {
				text = "null"
			}
			if x.needsValue < throws {
				throws, culprit = x.needsValue, set.subjects[i]+" is "+text
			}
		}
		first = x.first(text, first)
	}
	switch {
	case throws <= first:
		return culprit
	case first == len(set.outcomes):
		return 0
	}
	return set.outcomes[first]
}

// first returns the number of the first test that s passes, if that is below limit, and else limit.
func (x *index) first(s string, limit int) int {
	if n, ok := x.exact[s]; ok {
		limit = min(limit, n)
	}
	for i := max(0, len(s)-x.longestSuffix); i <= len(s); i++ {
		if n, ok := x.suffix[s[i:]]; ok {
			limit = min(limit, n)
		}
	}
	pairs := pairsOf(s)
	for i := 0; i < len(x.others) && x.others[i].number < limit; i++ {
		if p := &x.others[i]; pairs.covers(&p.pairs) && matchParts(s, p.parts) {
			return p.number
		}
	}
	return limit
}

// matchParts reports whether s is two or more parts with any text between them.
func matchParts(s string, parts []string) bool {
	s, ok := strings.CutPrefix(s, parts[0])
	for i := 1; ok && i < len(parts)-1; i++ {
		_, s, ok = strings.Cut(s, parts[i])
	}
	return ok && strings.HasSuffix(s, parts[len(parts)-1])
}
