package pac

import (
	"fmt"
	"slices"
	"strings"
)

// Generated scripts are mostly long runs of rules such as
//
//	if (dnsDomainIs(host, ".a.test") || shExpMatch(url, "*/b/*")) return proxy;
//
// Compiling and interpreting thousands of those is slow, so indexRules replaces
// each run with one lookup in a ruleSet. All other code runs as written.

const (
	// minIndexed is the number of tests from which a lookup pays.
	minIndexed = 8
	// maxNesting bounds the brackets around a test, each of which may be parsed again.
	maxNesting = 3
)

// indexRules returns src with its runs of rules, and its long chains of tests
// joined by ||, replaced by calls of __pacMatch, and the sets that those calls
// name. Every line keeps its number.
func indexRules(src string, ts tokens) (string, []*ruleSet) {
	if mayRedefineHelpers(ts) {
		return src, nil
	}
	p := ruleParser{ts: ts, plainStrings: !mentions(ts, "prototype", "__proto__", "getPrototypeOf")}
	var out strings.Builder
	var sets []*ruleSet
	copied := 0
	for i := 0; i < len(ts); i++ {
		p.follow(i)
		tests, end := p.run(i)
		if ts.at(i-1).is("(", "||", "return") {
			tests, end = p.chain(i)
		}
		if len(tests) < minIndexed {
			continue
		}
		from, to := int(ts[i].pos), ts[end-1].end()
		set := newRuleSet(tests)
		out.WriteString(src[copied:from] + set.source(len(sets)) + strings.Repeat("\n", strings.Count(src[from:to], "\n")))
		sets, copied, i = append(sets, set), to, end-1
	}
	return out.String() + src[copied:], sets
}

// source returns the code that stands for the set with the given number.
func (set *ruleSet) source(number int) string {
	call := fmt.Sprintf("__pacMatch(%d, %s)", number, strings.Join(set.subjects, ", "))
	if set.results[0] == "" {
		return "!!" + call
	}
	var b strings.Builder
	fmt.Fprintf(&b, "if (%s) switch (__pacMatch.result) {", call)
	for n, result := range set.results {
		fmt.Fprintf(&b, "case %d: return %s;", n+1, result)
	}
	return b.String() + "}"
}

// mayRedefineHelpers reports whether the script does anything with the helpers but call them.
func mayRedefineHelpers(ts tokens) bool {
	for i, t := range ts {
		switch t.unquoted() {
		case "shExpMatch", "dnsDomainIs", "localHostOrDomainIs", "isInNet":
			if !ts.at(i+1).is("(") || ts.at(i-1).is("function") {
				return true
			}
		case "eval", "with", "Function", "RegExp": // the last may read what a rule's regular expression matched
			if t.kind == wordToken && (!t.is("RegExp") || !ts.at(i+1).is("(")) {
				return true
			}
		}
	}
	return false
}

// A ruleParser finds the rules and tests that can be indexed.
type ruleParser struct {
	ts tokens
	// plainStrings means that the script leaves the methods of strings alone.
	plainStrings bool
	// params holds, for each open brace, the parameters that are surely in scope.
	params []tokens
}

// follow keeps p.params up to date with the token at i.
func (p *ruleParser) follow(i int) {
	switch t := p.ts[i]; {
	case t.is("}") && len(p.params) > 0:
		p.params = p.params[:len(p.params)-1]
	case t.is("{"):
		params, start := p.inScope(), i-2
		for p.ts.at(i-1).is(")") && (p.ts.at(start).kind == wordToken || p.ts.at(start).is(",")) {
			start--
		}
		if p.ts.at(start).is("(") && (p.ts.at(start-1).is("function") || p.ts.at(start-2).is("function")) {
			params = p.ts[start+1 : i-1]
		}
		p.params = append(p.params, params)
	}
}

func (p *ruleParser) inScope() tokens {
	if len(p.params) == 0 {
		return nil
	}
	return p.params[len(p.params)-1]
}

// joins reports whether more may share a lookup with tests. A lookup reads all
// its subjects at once, so only the first may be one that can fail or take time:
// a misspelt variable must fail only the URLs that reach it.
func (p *ruleParser) joins(tests, more []test) bool {
	if len(tests) == 0 {
		tests = more
	}
	return more != nil && !slices.ContainsFunc(more, func(t test) bool {
		return t.subject != tests[0].subject && !mentions(p.inScope(), strings.TrimSuffix(t.subject, lowered))
	})
}

// run returns the tests of the rules that start at i, and the index after them.
func (p *ruleParser) run(i int) (tests []test, end int) {
	// A rule that is the body of something else can be joined only by its own else.
	inList := p.ts.at(i-1).is("{", "}", ";") || p.ts.at(i).newline && p.ts.at(i-1).kind == stringToken
	for {
		rule, next := p.rule(i)
		if !p.joins(tests, rule) {
			return tests, end
		}
		tests, end, i = append(tests, rule...), next, next
		if p.ts.at(i).is("else") {
			i++
		} else if !inList {
			return tests, end
		}
	}
}

// rule parses "if (test || ...) return result", with or without braces.
func (p *ruleParser) rule(i int) (tests []test, end int) {
	c := cursor{p.ts, i}
	if !c.peek(0).is("if") || !c.accept("if", "(") {
		return nil, 0
	}
	if tests = p.group(&c, maxNesting); tests == nil {
		return nil, 0
	}
	braced := c.accept("{")
	result := c.returned()
	ended := c.accept(";") || c.peek(0).is("}") || c.peek(0).newline && c.peek(0).is("if", "else", "return")
	if result == "" || !ended || braced && !c.accept("}") {
		return nil, 0
	}
	for n := range tests {
		tests[n].result = result
	}
	return tests, c.i
}

// returned parses "return a + b + ...", and returns the source of the sum or "".
func (c *cursor) returned() string {
	if !c.accept("return") || c.peek(0).newline {
		return ""
	}
	var terms []string
	for terms == nil || c.accept("+") {
		t := c.peek(0)
		if t.kind == punctToken || strings.Contains(t.text, "\n") {
			return ""
		}
		terms, c.i = append(terms, t.text), c.i+1
	}
	return strings.Join(terms, "+")
}

// chain returns the tests joined by || that start at i, and the index after them.
func (p *ruleParser) chain(i int) (tests []test, end int) {
	for c := (cursor{p.ts, i}); tests == nil || c.accept("||"); end = c.i {
		more := p.operand(&c, maxNesting)
		if !p.joins(tests, more) || !c.peek(0).is("||", ")", ";") {
			break
		}
		tests = append(tests, more...)
	}
	return tests, end
}

// group parses "test || ...)".
func (p *ruleParser) group(c *cursor, nesting int) (tests []test) {
	for tests == nil || c.accept("||") {
		more := p.operand(c, nesting)
		if more == nil {
			return nil
		}
		tests = append(tests, more...)
	}
	if !c.accept(")") {
		return nil
	}
	return tests
}

// operand parses a test, or a group of them in brackets.
func (p *ruleParser) operand(c *cursor, nesting int) []test {
	if nesting > 0 && c.accept("(") {
		return p.group(c, nesting-1)
	}
	return c.test(p.plainStrings)
}
