package jsonpath

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"pacfetch/internal/text"
)

// A Path is a parsed query.
type Path struct {
	relative bool // it starts at @
	segments []segment
}

type segment struct {
	descend   bool
	selectors []selector
}

type selector struct {
	kind             selectorKind
	name             string
	start, end, step int64 // an index is in start
	hasStart, hasEnd bool
	filter           *expr
}

type selectorKind uint8

const (
	byName selectorKind = iota
	byIndex
	bySlice
	byFilter
	wildcard
)

// An expr is a part of a filter: a literal, a query, or an operator or function with its arguments.
type expr struct {
	literal string // as JSON
	path    *Path
	op      string
	args    []*expr
}

// isSingular reports whether p selects at most one value, whatever the data.
func (p *Path) isSingular() bool {
	for _, s := range p.segments {
		if s.descend || len(s.selectors) > 1 || s.selectors[0].kind > byIndex {
			return false
		}
	}
	return true
}

// isValue reports whether e can be compared.
func (e *expr) isValue() bool {
	return e.literal != "" || e.path != nil && e.path.isSingular() ||
		e.op == "length" || e.op == "count" || e.op == "value"
}

// A parser keeps its first error. It then drops the rest of the query, so that
// every loop ends and only Parse has to check.
type parser struct {
	query, rest string
	err         error
}

// Parse parses a query, and checks the types in its filters.
func Parse(query string) (*Path, error) {
	p := &parser{query: query, rest: query}
	p.expect("$")
	path := p.path(false)
	if p.rest != "" {
		p.fail(`".", ".." or "["`)
	}
	return path, p.err
}

func (p *parser) fail(want string) {
	if p.err == nil {
		p.err = fmt.Errorf("expected %s at byte %d", want, len(p.query)-len(p.rest))
	}
	p.rest = ""
}

func (p *parser) take(token string) (ok bool) {
	p.rest, ok = strings.CutPrefix(p.rest, token)
	return ok
}

func (p *parser) expect(token string) {
	if !p.take(token) {
		p.fail(strconv.Quote(token))
	}
}

func (p *parser) space() { p.rest = strings.TrimLeft(p.rest, " \t\r\n") }

// operator takes token with the space around it, or else takes nothing.
func (p *parser) operator(token string) bool {
	before := p.rest
	p.space()
	if !p.take(token) {
		p.rest = before
		return false
	}
	p.space()
	return true
}

// run takes the characters of set that come next.
func (p *parser) run(set string) string {
	s := p.rest
	p.rest = strings.TrimLeft(s, set)
	return s[:len(s)-len(p.rest)]
}

func (p *parser) path(relative bool) *Path {
	path := &Path{relative: relative}
	for {
		before := p.rest
		p.space()
		s := segment{descend: p.take("..")}
		switch {
		case p.take("["):
			p.space()
			for more := true; more; more = p.operator(",") {
				s.selectors = append(s.selectors, p.selector())
			}
			p.space()
			p.expect("]")
		case !s.descend && !p.take("."):
			p.rest = before
			return path
		case p.take("*"):
			s.selectors = []selector{{kind: wildcard}}
		default:
			n := shorthandLength(p.rest)
			s.selectors, p.rest = []selector{{name: p.rest[:n]}}, p.rest[n:]
			if n == 0 {
				p.fail("a name")
			}
		}
		path.segments = append(path.segments, s)
	}
}

// shorthandLength returns the length of the name that starts s and may follow a dot.
func shorthandLength(s string) (n int) {
	for n < len(s) && (s[n] >= utf8.RuneSelf || s[n] == '_' || (s[n]|0x20)-'a' < 26 || n > 0 && s[n]-'0' < 10) {
		n++
	}
	return n
}

func (p *parser) selector() selector {
	switch {
	case p.atString():
		return selector{name: p.string()}
	case p.take("*"):
		return selector{kind: wildcard}
	case p.operator("?"):
		return selector{kind: byFilter, filter: p.logical("||")}
	}
	s := selector{kind: bySlice, step: 1}
	s.start, s.hasStart = p.integer()
	if !p.operator(":") {
		s.kind = byIndex
		if !s.hasStart {
			p.fail("a quoted name, an index, a slice, * or a filter")
		}
		return s
	}
	s.end, s.hasEnd = p.integer()
	if p.operator(":") {
		if step, ok := p.integer(); ok {
			s.step = step
		}
	}
	return s
}

func (p *parser) integer() (n int64, ok bool) {
	digits := p.run("-0123456789")
	n, _ = strconv.ParseInt(digits, 10, 64)
	if digits != "" && (strconv.FormatInt(n, 10) != digits || n >= 1<<53 || n <= -1<<53) {
		p.fail("an integer")
	}
	return n, digits != ""
}

func (p *parser) atString() bool {
	return strings.HasPrefix(p.rest, `"`) || strings.HasPrefix(p.rest, "'")
}

func (p *parser) string() string {
	var b strings.Builder
	mark := p.rest[:1]
	for p.rest = p.rest[1:]; !p.take(mark); {
		switch {
		case p.rest == "" || p.rest[0] < ' ':
			p.fail("a closing quote")
			return ""
		case p.take(`\u`):
			r := p.hex()
			if utf16.IsSurrogate(r) {
				p.expect(`\u`)
				r = utf16.DecodeRune(r, p.hex())
				if r == utf8.RuneError {
					p.fail("a surrogate pair")
				}
			}
			b.WriteRune(r)
		case p.take(`\`):
			if i := strings.Index(`bfnrt/\`+mark, p.rest[:min(len(p.rest), 1)]); i >= 0 && p.rest != "" {
				b.WriteByte(("\b\f\n\r\t/\\" + mark)[i])
				p.rest = p.rest[1:]
			} else {
				p.fail("an escape")
			}
		default:
			b.WriteByte(p.rest[0])
			p.rest = p.rest[1:]
		}
	}
	return b.String()
}

func (p *parser) hex() rune {
	n, err := strconv.ParseUint(p.rest[:min(len(p.rest), 4)], 16, 16)
	if err != nil || len(p.rest) < 4 {
		p.fail("four hexadecimal digits")
		return 0
	}
	p.rest = p.rest[4:]
	return rune(n)
}

// logical parses operands that are joined by op, which is "||" or "&&".
func (p *parser) logical(op string) *expr {
	e := &expr{op: op}
	for more := true; more; more = p.operator(op) {
		if op == "||" {
			e.args = append(e.args, p.logical("&&"))
		} else {
			e.args = append(e.args, p.test())
		}
	}
	return e
}

func (p *parser) test() *expr {
	negated := p.operator("!")
	var e *expr
	if p.operator("(") {
		e = p.logical("||")
		p.space()
		p.expect(")")
	} else {
		e = p.operand()
		for _, op := range [...]string{"==", "!=", "<=", ">=", "<", ">"} {
			if !negated && p.operator(op) {
				return &expr{op: op, args: []*expr{p.value(e), p.value(p.operand())}}
			}
		}
		if e.path == nil && e.isValue() {
			p.fail("a comparison")
		}
	}
	if negated {
		return &expr{op: "!", args: []*expr{e}}
	}
	return e
}

// value returns e, which must be something that can be compared.
func (p *parser) value(e *expr) *expr {
	if !e.isValue() {
		p.fail("a single value to end")
	}
	return e
}

func (p *parser) operand() *expr {
	switch {
	case p.take("@"):
		return &expr{path: p.path(true)}
	case p.take("$"):
		return &expr{path: p.path(false)}
	case p.atString():
		return &expr{literal: text.JSON(p.string())}
	}
	word := p.run("abcdefghijklmnopqrstuvwxyzE0123456789_+-.")
	if json.Valid([]byte(word)) {
		return &expr{literal: word}
	}
	e := &expr{op: word}
	switch word {
	case "length", "count", "value", "match", "search":
	default:
		p.fail("@, $, a literal, or one of the functions length, count, match, search and value")
		return e
	}
	p.expect("(")
	p.space()
	e.args = []*expr{p.operand()}
	if word != "count" && word != "value" {
		p.value(e.args[0])
	} else if e.args[0].path == nil {
		p.fail("a query to end")
	}
	if word == "match" || word == "search" {
		if !p.operator(",") {
			p.fail("a pattern")
		}
		e.args = append(e.args, p.value(p.operand()))
	}
	p.space()
	p.expect(")")
	return e
}
