package pac

import (
	"encoding/binary"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strconv"
	"strings"
)

// A test compares a subject with a pattern: parts, with any text between them.
type test struct {
	subject string // source: a variable, or an expression of one
	parts   []string
	result  string // the source of what its rule returns, if it has a rule
	// needsValue means that it throws if the subject is null or undefined.
	needsValue bool
}

const lowered = ".toLowerCase()"

// test parses one comparison of a variable with a literal. It may take several tests to express.
func (c *cursor) test(plainStrings bool) []test {
	first := c.peek(0)
	switch {
	case first.is("isInNet"):
		return c.netTest()
	case first.kind == regexpToken:
		c.i++
		if c.accept(".", "test", "(") {
			if subject := c.subject(plainStrings); subject != "" && c.accept(")") {
				return regexpTests(subject, first.text)
			}
		}
		return nil
	case first.is("dnsDomainIs", "shExpMatch", "localHostOrDomainIs") && c.accept(first.text, "("):
		if subject := c.subject(plainStrings); subject != "" && c.accept(",") {
			if text, ok := c.literal(); ok && c.accept(")") {
				return helperTests(first.text, subject, text)
			}
		}
		return nil
	}
	subject := c.subject(plainStrings)
	if subject != "" && (c.accept("==") || c.accept("===")) {
		if text, ok := c.literal(); ok && !mayBeCoerced(text) {
			return []test{{subject: subject, parts: []string{text}}}
		}
	} else if plainStrings && (first.is("url", "host") || strings.HasSuffix(subject, lowered)) { // arrays have some of these methods too
		if parts := c.stringMethod(); parts != nil {
			return []test{{subject: subject, parts: parts, needsValue: true}}
		}
	}
	return nil
}

// mayBeCoerced reports whether comparing text with a number, a boolean or null
// may differ from comparing it with that value's spelling.
func mayBeCoerced(text string) bool {
	text = strings.TrimSpace(text)
	_, floatErr := strconv.ParseFloat(text, 64)
	_, intErr := strconv.ParseUint(text, 0, 64)
	return !errors.Is(floatErr, strconv.ErrSyntax) || !errors.Is(intErr, strconv.ErrSyntax) ||
		slices.Contains([]string{"", "null", "undefined", "true", "false"}, text)
}

// subject parses a variable, perhaps made lower case, and returns its source or "".
func (c *cursor) subject(plainStrings bool) string {
	name := c.peek(0)
	if name.kind != wordToken {
		return ""
	}
	if c.i++; plainStrings && c.accept(".", "toLowerCase", "(", ")") {
		return name.text + lowered
	}
	return name.text
}

func (c *cursor) literal() (string, bool) {
	c.i++
	return c.peek(-1).literal()
}

// stringMethod parses a call such as .endsWith("a") or .indexOf("a") >= 0, and returns its pattern.
func (c *cursor) stringMethod() []string {
	method := c.peek(1)
	if !c.accept(".", method.text, "(") {
		return nil
	}
	switch text, ok := c.literal(); {
	case !ok || !c.accept(")"):
	case method.is("endsWith"):
		return []string{"", text}
	case method.is("startsWith"):
		return []string{text, ""}
	case method.is("includes"), method.is("indexOf") &&
		(c.accept(">=", "0") || c.accept(">", "-", "1") || c.accept("!=", "-", "1") || c.accept("!==", "-", "1")):
		return []string{"", text, ""}
	}
	return nil
}

func helperTests(helper, subject, text string) (tests []test) {
	switch {
	case helper == "dnsDomainIs":
		return []test{{subject: subject, parts: []string{"", text}, needsValue: true}}
	case helper == "localHostOrDomainIs":
		for i, c := range text + "." {
			if c == '.' {
				tests = append(tests, test{subject: subject, parts: []string{text[:i]}})
			}
		}
	case !strings.ContainsAny(text, `?^$+|()[]{}`):
		return []test{{subject: subject, parts: strings.Split(text, "*")}}
	}
	return tests
}

// netTest parses isInNet with a literal network, as a test of the address's
// leading bits. Its subject is an expression, which may only open a lookup,
// so a name is looked up no sooner than the script would.
func (c *cursor) netTest() []test {
	if !c.accept("isInNet", "(") {
		return nil
	}
	resolves, subject := c.accept("dnsResolve", "("), c.peek(0)
	if subject.kind != wordToken || !c.accept(subject.text) || resolves && !c.accept(")") {
		return nil
	}
	network, mask := addressBits(c.peek(1)), strings.TrimRight(addressBits(c.peek(3)), "0")
	if !c.accept(",", c.peek(1).doubleQuoted(), ",", c.peek(3).doubleQuoted(), ")") || network == "" || mask == "" || strings.Contains(mask, "0") {
		return nil
	}
	if resolves {
		subject.text = "dnsResolve(" + subject.text + ")"
	}
	return []test{{subject: "__pacBits(" + subject.text + ")", parts: []string{network[:len(mask)], ""}}}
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
