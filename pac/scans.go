package pac

import (
	"fmt"
	"slices"
	"strings"
)

// The other common shape of a large script is a list and a loop such as
//
//	for (var i = 0; i < sites.length; i++) {
//		site = sites[i];
//		if (host == site || host.endsWith("." + site)) return proxy;
//	}
//
// Each of these tests passes only if the host ends with the entry, so the loop
// may start at the first such entry, which helpers.js finds in an index.

// indexScans returns src with such loops starting at __pacFirst(list, subject).
// The script must be stateless, so that its lists cannot change under the index.
func indexScans(src string, ts tokens) string {
	if mayRedefineHelpers(ts) {
		return src
	}
	var out strings.Builder
	copied := 0
	for i, t := range ts {
		if !t.is("for") {
			continue
		}
		c := cursor{ts, i}
		if zero, list, subject, ok := c.scan(); ok {
			fmt.Fprintf(&out, "%s__pacFirst(%s, %s)", src[copied:zero.pos], strings.Join(list, ""), subject)
			copied = int(zero.pos) + 1
		}
	}
	return out.String() + src[copied:]
}

// A cursor is a place in a script's tokens.
type cursor struct {
	ts tokens
	i  int
}

func (c *cursor) peek(n int) token { return c.ts.at(c.i + n) }

// accept moves past the given tokens, if they all come next. A string may have either kind of quote.
func (c *cursor) accept(texts ...string) bool {
	for n, text := range texts {
		if c.peek(n).doubleQuoted() != text {
			return false
		}
	}
	c.i += len(texts)
	return true
}

// acceptVar moves past "[var] name =" and returns the name.
func (c *cursor) acceptVar() (name string, ok bool) {
	_ = c.accept("var") || c.accept("let") || c.accept("const")
	name = c.peek(0).text
	return name, c.peek(0).kind == wordToken && c.accept(name, "=")
}

// scan parses a loop, and returns its initial 0, the tokens of its list, and the variable that it tests.
func (c *cursor) scan() (zero token, list []string, subject string, ok bool) {
	c.accept("for", "(")
	counter, ok := c.acceptVar()
	if zero = c.peek(0); !ok || !c.accept("0", ";", counter, "<") {
		return zero, nil, "", false
	}
	for !c.accept(".", "length", ";") {
		t := c.peek(0)
		if t.is(counter) || t.kind != wordToken && !t.is(".", "[", "]") {
			return zero, nil, "", false
		}
		list, c.i = append(list, t.text), c.i+1
	}
	if !c.accept(counter, "++", ")") && !c.accept("++", counter, ")") {
		return zero, nil, "", false
	}
	braced, entry := c.accept("{"), slices.Concat(list, []string{"[", counter, "]"})
	if name, assigns := c.acceptVar(); assigns {
		if !braced || !c.accept(entry...) || slices.Contains(entry, name) {
			return zero, nil, "", false
		}
		c.accept(";")
		entry = []string{name}
	}
	subject, ok = c.suffixTests(entry)
	return zero, list, subject, ok && c.onlyReturns() && !c.peek(0).is("else") && (!braced || c.accept("}"))
}

// suffixTests parses "if (test || ...)", where each test needs one variable to end with entry.
func (c *cursor) suffixTests(entry []string) (subject string, ok bool) {
	if !c.accept("if", "(") {
		return "", false
	}
	name := c.peek(0)
	if name.is("dnsDomainIs", "shExpMatch") {
		name = c.peek(2)
	}
	subject = name.text
	for ok = name.kind == wordToken && !slices.Contains(entry, subject); ok; ok = c.accept("||") {
		call := c.accept(subject, ".", "endsWith", "(") || c.accept("dnsDomainIs", "(", subject, ",") || c.accept("shExpMatch", "(", subject, ",")
		if call {
			_ = c.accept(`"."`, "+") || c.accept(`"*."`, "+") || c.accept(`"*"`, "+")
		} else if !c.accept(subject, "==") && !c.accept(subject, "===") {
			break
		}
		if !c.accept(entry...) || call && !c.accept(")") {
			break
		}
		if c.accept(")") {
			return subject, true
		}
	}
	return "", false
}

// onlyReturns parses a return statement of one line, with or without braces.
func (c *cursor) onlyReturns() bool {
	braced := c.accept("{")
	if !c.accept("return") {
		return false
	}
	for t := c.peek(0); !t.newline && !t.is(";", "{", "}", ""); t = c.peek(0) {
		c.i++
	}
	return (c.accept(";") || c.peek(0).is("}")) && (!braced || c.accept("}"))
}
