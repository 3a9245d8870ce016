// Package css matches CSS selectors in time that is linear in the document.
//
// Cascadia checks the syntax, and tests an element's name, attributes and state.
// It would backtrack over combinators, :has and :not, which takes exponential time
// and cannot be interrupted. So those are worked out here, for all elements at once.
package css

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/andybalholm/cascadia"
)

// maxNesting bounds :not and :has within each other, as each level holds a set of all elements.
const maxNesting = 32

const space = " \t\r\n\f"

// A Selector is a list of chains, of which an element must match one.
type Selector [][]compound

// A compound is the tests of one element, and its relation to the element before it in a chain.
type compound struct {
	combinator byte // 0 for the first
	tests      []test
}

// A test is one simple selector.
type test struct {
	simple  cascadia.Matcher // if not nil, it is the whole test
	name    string           // of the pseudo-class, or "#=" for an attribute's pattern
	inner   Selector         // of :not, :has and :haschild
	a, b    int              // of :nth-child(an+b) and its like
	pattern *regexp.Regexp
	attr    string
}

// Parse parses a list of selectors.
func Parse(selector string) (Selector, error) {
	if _, err := cascadia.ParseGroup(selector); err != nil {
		return nil, err
	}
	p := parser{rest: selector}
	return p.list(0)
}

// A parser splits a selector that is known to be valid.
type parser struct{ rest string }

// next returns the next byte. The end of the selector reads as ')', which ends a list.
func (p *parser) next() byte {
	if p.rest == "" {
		return ')'
	}
	return p.rest[0]
}

func (p *parser) take(n int) string {
	n = min(n, len(p.rest))
	taken := p.rest[:n]
	p.rest = p.rest[n:]
	return taken
}

// skipSpace passes over white space and comments.
func (p *parser) skipSpace() {
	for {
		p.rest = strings.TrimLeft(p.rest, space)
		if !strings.HasPrefix(p.rest, "/*") {
			return
		}
		_, p.rest, _ = strings.Cut(p.rest[2:], "*/")
	}
}

func (p *parser) list(depth int) (Selector, error) {
	if depth > maxNesting {
		return nil, fmt.Errorf(":not and :has are nested over %d deep", maxNesting)
	}
	list := Selector{nil}
	for combinator := byte(0); ; {
		p.skipSpace()
		switch c := p.next(); c {
		case ')':
			p.take(1)
			return list, nil
		case ',':
			p.take(1)
			list, combinator = append(list, nil), 0
		case '>', '+', '~':
			p.take(1)
			combinator = c
		default:
			tests, err := p.tests(depth)
			if err != nil {
				return nil, err
			}
			list[len(list)-1] = append(list[len(list)-1], compound{combinator, tests})
			combinator = ' '
		}
	}
}

// tests takes one compound selector. Those of its tests that get no name are left to cascadia.
func (p *parser) tests(depth int) (tests []test, err error) {
	for !strings.ContainsAny(string(p.next()), space+"/,>+~)") {
		var t test
		start := p.rest
		switch p.next() {
		case '*':
			p.rest = strings.TrimPrefix(p.rest[1:], "|*")
			continue
		case '[':
			t, err = p.attribute()
		case ':':
			t, err = p.pseudoClass(depth)
		case '.', '#':
			p.take(1)
			fallthrough
		default:
			p.name()
		}
		if err == nil && t.name == "" {
			t.simple, err = cascadia.Parse(start[:len(start)-len(p.rest)])
		}
		if err != nil {
			return nil, err
		}
		tests = append(tests, t)
	}
	return tests, nil
}

// name takes an identifier, and returns it unescaped and in lower case.
func (p *parser) name() string {
	var b strings.Builder
	for {
		switch c := p.next(); {
		case c == '\\':
			p.take(1)
			digits := min(len(p.rest)-len(strings.TrimLeft(p.rest, "0123456789abcdefABCDEF")), 6)
			if digits == 0 {
				b.WriteString(p.take(1))
				continue
			}
			code, _ := strconv.ParseInt(p.take(digits), 16, 32)
			b.WriteRune(rune(code))
			if strings.HasPrefix(p.rest, "\r\n") {
				p.take(2)
			} else if strings.Contains(space, string(p.next())) {
				p.take(1)
			}
		case c > 127, c == '-', c == '_', (c|0x20)-'a' < 26, c-'0' < 10:
			b.WriteString(p.take(1))
		default:
			return strings.ToLower(b.String())
		}
	}
}

// through takes everything up to and including end, and returns it without end, strings and comments.
func (p *parser) through(end byte) string {
	var b strings.Builder
	for p.skipSpace(); p.rest != "" && p.next() != end; p.skipSpace() {
		switch c := p.take(1); c {
		case `\`:
			p.take(1)
		case `"`, "'":
			for p.rest != "" && p.next() != c[0] {
				if p.take(1) == `\` {
					p.take(1)
				}
			}
			p.take(1)
		default:
			b.WriteString(c)
		}
	}
	p.take(1)
	return b.String()
}

// pattern takes a regular expression, and the bracket that ends it.
func (p *parser) pattern() (*regexp.Regexp, error) {
	p.skipSpace()
	n := 0
	for open := 0; n < len(p.rest); n++ {
		if c := p.rest[n]; c == '(' || c == '[' {
			open++
		} else if c == ')' || c == ']' {
			open--
			if open < 0 {
				break
			}
		}
	}
	source := p.take(n)
	p.take(1)
	return regexp.Compile(source)
}

func (p *parser) attribute() (t test, err error) {
	p.take(1)
	p.skipSpace()
	t.attr = p.name()
	p.skipSpace()
	if !strings.HasPrefix(p.rest, "#=") {
		p.through(']')
		return test{}, nil
	}
	t.name = p.take(2)
	t.pattern, err = p.pattern()
	return t, err
}

func (p *parser) pseudoClass(depth int) (t test, err error) {
	p.take(1)
	t.name = p.name()
	if p.next() != '(' {
		return test{}, nil
	}
	p.take(1)
	switch t.name {
	case "not", "has", "haschild":
		t.inner, err = p.list(depth + 1)
	case "matches", "matchesown":
		t.pattern, err = p.pattern()
	case "nth-child", "nth-last-child", "nth-of-type", "nth-last-of-type":
		t.a, t.b = nth(strings.ToLower(p.through(')')))
	default:
		p.through(')')
		return test{}, nil
	}
	return t, err
}

// nth reads "an+b", which has no spaces.
func nth(s string) (a, b int) {
	step, offset, hasStep := strings.Cut(s, "n")
	switch {
	case s == "odd":
		return 2, 1
	case s == "even":
		return 2, 0
	case !hasStep:
		step, offset = "0", s
	case strings.Trim(step, "+-") == "":
		step += "1"
	}
	a, _ = strconv.Atoi(step)
	b, _ = strconv.Atoi(offset) // it may be left out
	return a, b
}
