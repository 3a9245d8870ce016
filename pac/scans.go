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

// indexScans returns src with such loops starting at __pacFirst(list, subject),
// and with the lists that functions write out built only once.
// The script must be stateless, so that its lists cannot change under the index.
func indexScans(src string, ts tokens) string {
	if mayRedefineHelpers(ts) {
		return src
	}
	var out strings.Builder
	copied, depth := 0, 0
	replace := func(first, last token, with string) {
		out.WriteString(src[copied:first.pos] + with)
		copied = last.end()
	}
	for i, t := range ts {
		switch c := (cursor{ts, i}); t.text {
		case "{":
			depth++
		case "}":
			depth--
		case "=":
			if depth > 0 && c.constantList() {
				replace(ts[i+1], c.peek(-1), fmt.Sprintf(`(__pacList(%d) || __pacList(%[1]d, %s))`, i, src[ts[i+1].pos:c.peek(-1).end()]))
			}
		case "for":
			if zero, list, subject, ok := c.scan(); ok {
				replace(zero, zero, "__pacFirst("+strings.Join(list, "")+", "+subject+")")
			}
		case "of", "some":
			if list, subject, ok := c.iteration(); ok && int(list.pos) >= copied {
				replace(list, list, "__pacRest("+list.text+", "+subject+")")
			}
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

// constantList parses "= [string, ...]" or "= new Array(string, ...)", and reports whether the list is long.
func (c *cursor) constantList() bool {
	closer := "]"
	if c.accept("=", "new", "Array", "(") {
		closer = ")"
	} else if !c.accept("=", "[") {
		return false
	}
	n := 0
	for c.peek(0).kind == stringToken {
		if c.i, n = c.i+1, n+1; !c.accept(",") {
			break
		}
	}
	return c.accept(closer) && n >= 2*minIndexed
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
	subject, ok = c.loopBody(entry, braced)
	return zero, list, subject, ok
}

// iteration parses, from its second word, "for (const entry of list) body" or
// "list.some(entry => tests)", and returns the list and the variable that it tests.
func (c *cursor) iteration() (list token, subject string, ok bool) {
	if c.peek(0).is("of") {
		entry, inFor := c.peek(-1), c.peek(-2).is("var", "let", "const") && c.peek(-4).is("for")
		if list = c.peek(1); inFor && list.kind == wordToken && c.accept("of", list.text, ")") {
			subject, ok = c.loopBody([]string{entry.text}, c.accept("{"))
		}
		return list, subject, ok
	}
	list, entry := c.peek(-2), c.peek(2)
	if list.kind == wordToken && c.peek(-1).is(".") && !c.peek(-3).is(".", "new") && c.accept("some", "(", entry.text, "=>") {
		subject, ok = c.suffixTests([]string{entry.text})
	}
	return list, subject, ok
}

// loopBody parses the rest of a loop that only returns, and only if a variable ends with entry.
func (c *cursor) loopBody(entry []string, braced bool) (subject string, ok bool) {
	if !c.accept("if", "(") {
		return "", false
	}
	subject, ok = c.suffixTests(entry)
	return subject, ok && c.onlyReturns() && !c.peek(0).is("else") && (!braced || c.accept("}"))
}

// suffixTests parses "test || ...)", where each test needs one variable to end with entry.
func (c *cursor) suffixTests(entry []string) (subject string, ok bool) {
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
