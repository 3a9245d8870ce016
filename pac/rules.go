package pac

import (
	"encoding/binary"
	"fmt"
	"net/netip"
	"slices"
	"strings"
)

// Generated scripts are mostly long runs of rules such as
//
//	if (dnsDomainIs(host, ".a.test") || shExpMatch(url, "*/b/*")) return proxy;
//
// Compiling and interpreting thousands of those is slow, so indexRules replaces
// each run with one lookup in a ruleSet. All other code runs as written.

// minIndexed is the number of tests from which a lookup pays.
const minIndexed = 8

// A test compares a variable with a pattern: parts, with any text between them.
type test struct {
	subject string
	parts   []string
	result  string // the source of what its rule returns
}

// indexRules returns src with its runs of rules replaced by calls of __pacMatch,
// and the sets that those calls name. Every line keeps its number.
func indexRules(src string, ts tokens) (string, []*ruleSet) {
	if mayRedefineHelpers(ts) {
		return src, nil
	}
	var out strings.Builder
	var sets []*ruleSet
	copied := 0
	for i := 0; i < len(ts); i++ {
		tests, end := parseRun(ts, i)
		if len(tests) < minIndexed {
			continue
		}
		from, to := int(ts[i].pos), int(ts[end-1].pos)+len(ts[end-1].text)
		set := newRuleSet(tests)
		out.WriteString(src[copied:from])
		fmt.Fprintf(&out, "if (__pacMatch(%d, %s)) switch (__pacMatch.result) {", len(sets), strings.Join(set.subjects, ", "))
		for n, result := range set.results {
			fmt.Fprintf(&out, "case %d: return %s;", n+1, result)
		}
		out.WriteString("}" + strings.Repeat("\n", strings.Count(src[from:to], "\n")))
		sets, copied, i = append(sets, set), to, end-1
	}
	return out.String() + src[copied:], sets
}

// mayRedefineHelpers reports whether the script does anything with the helpers but call them.
func mayRedefineHelpers(ts tokens) bool {
	for i, t := range ts {
		switch strings.Trim(t.text, `"'`) {
		case "shExpMatch", "dnsDomainIs", "isInNet":
			if !ts.at(i+1).is("(") || ts.at(i-1).is("function") {
				return true
			}
		case "eval", "with", "RegExp": // the last may read what a rule's regular expression matched
			if t.kind == wordToken && !ts.at(i-1).is("new") {
				return true
			}
		}
	}
	return false
}

// parseRun returns the tests of the rules that start at i, and the index after them.
func parseRun(ts tokens, i int) (tests []test, end int) {
	// A rule that is the body of something else can be joined only by its own else.
	inList := ts.at(i-1).is("{", "}", ";")
	for {
		rule, next := parseRule(ts, i)
		// A lookup reads all its variables at once, so a misspelt one must stay
		// in its own rule, and fail only the URLs that reach it.
		if rule == nil || slices.ContainsFunc(rule, func(t test) bool {
			first := rule[0]
			if len(tests) > 0 {
				first = tests[0]
			}
			return t.subject != first.subject && t.subject != "url" && t.subject != "host"
		}) {
			return tests, end
		}
		tests, end, i = append(tests, rule...), next, next
		if ts.at(i).is("else") {
			i++
		} else if !inList {
			return tests, end
		}
	}
}

// parseRule parses "if (test || ...) return result", with or without braces.
func parseRule(ts tokens, i int) (tests []test, end int) {
	if !ts.at(i).is("if") || !ts.at(i+1).is("(") {
		return nil, 0
	}
	for i++; tests == nil || ts.at(i).is("||"); {
		more, next := parseTest(ts, i+1)
		if more == nil {
			return nil, 0
		}
		tests, i = append(tests, more...), next
	}
	if !ts.at(i).is(")") {
		return nil, 0
	}
	braced := ts.at(i + 1).is("{")
	if braced {
		i++
	}
	result := ts.at(i + 2)
	if !ts.at(i+1).is("return") || result.newline || result.kind == punctToken || strings.Contains(result.text, "\n") {
		return nil, 0
	}
	switch i += 3; {
	case ts.at(i).is(";"):
		i++
	case !ts.at(i).is("}") && (!ts.at(i).newline || !ts.at(i).is("if", "else", "return")):
		return nil, 0
	}
	if braced {
		if !ts.at(i).is("}") {
			return nil, 0
		}
		i++
	}
	for n := range tests {
		tests[n].result = result.text
	}
	return tests, i
}

// parseTest parses one comparison of a variable with a literal. It may take two tests to express.
func parseTest(ts tokens, i int) (tests []test, end int) {
	t := func(n int) token { return ts.at(i + n) }
	switch {
	case t(0).kind == wordToken && t(1).is("==", "==="):
		// Only these are known to be strings, which == does not convert.
		if text, ok := t(2).literal(); ok && t(0).is("url", "host") {
			return []test{{subject: t(0).text, parts: []string{text}}}, i + 3
		}
	case t(0).is("dnsDomainIs", "shExpMatch") && t(1).is("(") && t(2).kind == wordToken && t(3).is(",") && t(5).is(")"):
		text, ok := t(4).literal()
		if ok && t(0).is("dnsDomainIs") {
			return []test{{subject: t(2).text, parts: []string{"", text}}}, i + 6
		}
		if ok && !strings.ContainsAny(text, `?^$+|()[]{}`) {
			return []test{{subject: t(2).text, parts: strings.Split(text, "*")}}, i + 6
		}
	case t(0).is("isInNet"):
		return parseNetTest(cursor{ts, i})
	case t(0).kind == regexpToken && t(1).is(".") && t(2).is("test") && t(3).is("(") && t(4).kind == wordToken && t(5).is(")"):
		return regexpTests(t(4).text, t(0).text), i + 6
	}
	return nil, 0
}

// parseNetTest parses isInNet with a literal network, as a test of the address's
// leading bits. Its subject is an expression, which parseRun lets only open a run,
// so a name is looked up no sooner than the script would.
func parseNetTest(c cursor) (tests []test, end int) {
	c.accept("isInNet", "(")
	resolves, subject := c.accept("dnsResolve", "("), c.peek(0)
	if subject.kind != wordToken || !c.accept(subject.text) || resolves && !c.accept(")") {
		return nil, 0
	}
	network, mask := addressBits(c.peek(1)), strings.TrimRight(addressBits(c.peek(3)), "0")
	if !c.accept(",", c.peek(1).doubleQuoted(), ",", c.peek(3).doubleQuoted(), ")") || network == "" || mask == "" || strings.Contains(mask, "0") {
		return nil, 0
	}
	if resolves {
		subject.text = "dnsResolve(" + subject.text + ")"
	}
	return []test{{subject: "__pacBits(" + subject.text + ")", parts: []string{network[:len(mask)], ""}}}, c.i
}

// addressBits returns "b" and the bits of an IPv4 literal, or "" if t is none.
func addressBits(t token) string {
	text, _ := t.literal()
	ip, err := netip.ParseAddr(text)
	if err != nil || !ip.Is4() {
		return ""
	}
	return fmt.Sprintf("b%032b", binary.BigEndian.Uint32(ip.AsSlice()))
}

// regexpTests translates the expressions that SwitchyOmega makes of wildcards, and no others.
func regexpTests(subject, re string) []test {
	re, noFlags := strings.CutSuffix(re[1:], "/")
	re, domain := strings.CutPrefix(re, `(?:^|\.)`)
	re, atStart := strings.CutPrefix(re, "^")
	re, atEnd := strings.CutSuffix(re, "$")
	parts := strings.Split(re, ".*")
	for i, part := range parts {
		bare := strings.ReplaceAll(strings.ReplaceAll(part, `\.`, ""), `\/`, "")
		if !noFlags || domain && atStart || !isASCII(bare) || strings.ContainsAny(bare, `\.*?^$+|()[]{}`) {
			return nil
		}
		parts[i] = strings.ReplaceAll(part, `\`, "")
	}
	if !atEnd {
		parts = append(parts, "")
	}
	switch {
	case domain:
		return []test{{subject: subject, parts: parts}, {subject: subject, parts: append([]string{"", "." + parts[0]}, parts[1:]...)}}
	case !atStart:
		parts = append([]string{""}, parts...)
	}
	return []test{{subject: subject, parts: parts}}
}
