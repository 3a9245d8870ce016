package jsonpath

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"pacfetch/internal/page/dom"
)

// A value is what a filter compares. Its text is JSON, or "" for the RFC's Nothing.
type value struct {
	text string
	at   ref // of an array or an object
}

func (v value) is(typeName string) bool { return typeOf(v.text) == typeName }

func (v value) isContainer() bool { return v.is("array") || v.is("object") }

func (s *search) valueAt(v ref) value {
	found := value{s.source(v), v}
	if !found.isContainer() {
		s.spend(len(found.text) / 16)
	}
	return found
}

// holds reports whether e is true of the current value.
func (s *search) holds(e *expr, current ref) bool {
	switch e.op {
	case "":
		return len(s.query(e.path, current)) > 0
	case "!":
		return !s.holds(e.args[0], current)
	case "||":
		return slices.ContainsFunc(e.args, func(arg *expr) bool { return s.holds(arg, current) })
	case "&&":
		return !slices.ContainsFunc(e.args, func(arg *expr) bool { return !s.holds(arg, current) })
	}
	a, b := s.evaluate(e.args[0], current), s.evaluate(e.args[1], current)
	if !s.spend(1) {
		return false
	}
	switch e.op {
	case "==":
		return s.equal(a, b)
	case "!=":
		return !s.equal(a, b)
	case "match", "search":
		return a.is("string") && b.is("string") && s.matches(unquote(a.text), unquote(b.text), e.op == "match")
	case ">", ">=":
		a, b = b, a
	}
	if order, ok := compare(a, b); ok && order < 0 {
		return true
	}
	return strings.HasSuffix(e.op, "=") && s.equal(a, b)
}

// evaluate returns the value of e, which is Nothing for a query that does not select exactly one.
func (s *search) evaluate(e *expr, current ref) value {
	number := func(n int) value { return value{text: strconv.Itoa(n)} }
	switch e.op {
	case "count":
		return number(len(s.query(e.args[0].path, current)))
	case "value":
		return s.evaluate(e.args[0], current)
	case "length":
		switch v := s.evaluate(e.args[0], current); {
		case v.is("string"):
			return number(utf8.RuneCountInString(unquote(v.text)))
		case v.isContainer():
			return number(len(s.list(v.at)))
		}
		return value{}
	}
	if e.path != nil {
		if found := s.query(e.path, current); len(found) == 1 {
			return s.valueAt(found[0])
		}
	}
	return value{text: e.literal}
}

// list returns the children of v, and counts a step for each.
func (s *search) list(v ref) []ref {
	children := slices.Collect(s.children(v))
	s.spend(len(children))
	return children
}

// compare orders two numbers or two strings.
func compare(a, b value) (order int, ok bool) {
	switch {
	case a.is("string") && b.is("string"):
		return strings.Compare(unquote(a.text), unquote(b.text)), true
	case !a.is("number") || !b.is("number"):
		return 0, false
	}
	// Ids of 64 bits differ in digits that a float does not keep.
	if i, err := strconv.ParseInt(a.text, 10, 64); err == nil {
		if j, err := strconv.ParseInt(b.text, 10, 64); err == nil {
			return cmp.Compare(i, j), true
		}
	}
	x, _ := strconv.ParseFloat(a.text, 64) // what is out of range is infinite
	y, _ := strconv.ParseFloat(b.text, 64)
	return cmp.Compare(x, y), true
}

func (s *search) equal(a, b value) bool {
	if order, ok := compare(a, b); ok {
		return order == 0
	}
	if !a.isContainer() || !b.isContainer() || a.text[0] != b.text[0] {
		return a.text == b.text
	}
	as, bs := s.list(a.at), s.list(b.at)
	return slices.EqualFunc(as, bs, func(x, y ref) bool {
		ok := true
		if a.is("object") {
			y, ok = s.member(b.at, s.name(x))
		}
		return ok && s.spend(1) && s.equal(s.valueAt(x), s.valueAt(y))
	})
}

// maxPattern is the length of the longest regular expression, which may come from the data.
const maxPattern = 2000

type pattern struct {
	source   string
	whole    bool
	compiled *regexp.Regexp // nil if the source is not valid
}

// matches reports whether the I-Regexp (RFC 9485) in source matches the whole of text, or else a part.
func (s *search) matches(text, source string, whole bool) bool {
	if p := s.pattern; p.compiled == nil || p.source != source || p.whole != whole {
		s.pattern = pattern{source: source, whole: whole}
		if s.spend(100*len(source)) && len(source) <= maxPattern {
			s.pattern.compiled, _ = regexp.Compile(goPattern(source, whole)) // an invalid one matches nothing
		}
	}
	matched := s.pattern.compiled != nil && s.spend(len(text)) && dom.Matches(s.ctx, s.pattern.compiled, text)
	if s.ctx.Err() != nil {
		s.err = dom.Interrupted(s.ctx)
	}
	return matched
}

// goPattern returns an I-Regexp in Go's syntax, where a dot would match a carriage return.
func goPattern(source string, whole bool) string {
	var b strings.Builder
	inClass, escaped := false, false
	for _, r := range source {
		if r == '.' && !inClass && !escaped {
			b.WriteString(`[^\n\r]`)
			continue
		}
		b.WriteRune(r)
		if !escaped {
			inClass = r == '[' || inClass && r != ']'
		}
		escaped = r == '\\' && !escaped
	}
	if whole {
		return `\A(?:` + b.String() + `)\z`
	}
	return b.String()
}
