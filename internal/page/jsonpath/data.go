// Package jsonpath selects from JSON with the queries of RFC 9535, and describes its shape.
//
// It works on the text itself, so members keep their order and numbers their
// digits. Unlike the libraries for it, it counts its steps and obeys a context:
// a query of a few bytes can ask for exponential work.
package jsonpath

import (
	"encoding/json"
	"iter"
	"strings"

	"pacfetch/internal/fail"
)

const maxValues = 10_000_000

// Data is a JSON text, with the place of each value in it.
type Data struct {
	text   string
	values []span // in the order of the text, so a value's descendants follow it
}

// A ref is an index into Data.values. The root is 0.
type ref = int32

type span struct {
	name, nameEnd int32 // of a member's quoted name
	start, end    int32
	next          ref // the first value that is not within this one
}

// Read finds the values in text. Its error is of kind Unsupported if text is not JSON.
func Read(text string) (*Data, error) {
	if !json.Valid([]byte(text)) {
		reason := json.Unmarshal([]byte(text), new(json.RawMessage))
		return nil, fail.New(fail.Unsupported, "the body is not JSON: %w", reason).WithFix("fetch it without a selector")
	}
	// There are at most n values.
	n := 1 + strings.Count(text, ",") + strings.Count(text, "[") + strings.Count(text, "{")
	if n > maxValues || len(text) >= 1<<31 {
		return nil, fail.New(fail.TooLarge, "the JSON has over %d million values", maxValues/1_000_000).
			WithFix("use find, or the raw format")
	}
	d := &Data{text: text, values: make([]span, 0, n)}
	d.scan(d.skip(0), span{})
	return d, nil
}

// skip returns the offset of the next token that is not a comma or a colon.
func (d *Data) skip(at int32) int32 {
	for c := d.text[at]; c <= ' ' || c == ',' || c == ':'; c = d.text[at] {
		at++
	}
	return at
}

// scan notes the value at the given offset, under the name in s, and returns its end.
func (d *Data) scan(at int32, s span) int32 {
	v := len(d.values)
	d.values, s.start = append(d.values, s), at
	switch open := d.text[at]; open {
	case '"':
		at = d.stringEnd(at)
	case '[', '{':
		for at = d.skip(at + 1); d.text[at] != ']' && d.text[at] != '}'; {
			var member span
			if open == '{' {
				member.name, member.nameEnd = at, d.stringEnd(at)
				at = d.skip(member.nameEnd)
			}
			at = d.skip(d.scan(at, member))
		}
		at++
	default:
		for int(at) < len(d.text) && d.text[at] > ' ' && d.text[at] != ',' && d.text[at] != ']' && d.text[at] != '}' {
			at++
		}
	}
	s.end, s.next = at, ref(len(d.values))
	d.values[v] = s
	return at
}

func (d *Data) stringEnd(at int32) int32 {
	for at++; d.text[at] != '"'; at++ {
		if d.text[at] == '\\' {
			at++
		}
	}
	return at + 1
}

func (d *Data) source(v ref) string { return d.text[d.values[v].start:d.values[v].end] }

// typeOf names the type of the JSON value in source, and returns "" if source is empty.
func typeOf(source string) string {
	if source == "" {
		return ""
	}
	switch source[0] {
	case '{':
		return "object"
	case '[':
		return "array"
	case '"':
		return "string"
	case 't', 'f':
		return "boolean"
	case 'n':
		return "null"
	}
	return "number"
}

func (d *Data) typeOf(v ref) string { return typeOf(d.source(v)) }

// name returns the name of an object's member.
func (d *Data) name(v ref) string { return unquote(d.text[d.values[v].name:d.values[v].nameEnd]) }

// children yields an array's elements or an object's members.
func (d *Data) children(v ref) iter.Seq[ref] {
	return func(yield func(ref) bool) {
		for c := v + 1; c < d.values[v].next && yield(c); {
			c = d.values[c].next
		}
	}
}

// unquote returns the value of a valid JSON string.
func unquote(quoted string) string {
	if !strings.Contains(quoted, `\`) {
		return quoted[1 : len(quoted)-1]
	}
	var s string
	_ = json.Unmarshal([]byte(quoted), &s)
	return s
}
