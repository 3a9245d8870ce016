package extract

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"pacfetch/internal/text"
)

// maxDepth bounds the nesting of a schema or an answer.
const maxDepth = 64

type kind int

const (
	null kind = iota
	boolean
	number
	str
	array
	object
)

// A value is JSON that keeps the order of its members, in which the model
// writes and the user reads, and the digits of its numbers. The zero value is null.
type value struct {
	kind    kind
	scalar  string // a string's content, or a number's or boolean's literal
	items   []value
	members []member
}

type member struct {
	name string
	value
}

func newText(s string) value            { return value{kind: str, scalar: s} }
func newArray(items ...value) value     { return value{kind: array, items: items} }
func newObject(members ...member) value { return value{kind: object, members: members} }

func parse(data []byte) (value, error) {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	v, err := parseValue(decoder, maxDepth)
	if errors.Is(err, io.EOF) {
		return v, errors.New("it ends too soon")
	}
	if err != nil {
		return v, fmt.Errorf("line %d: %w", 1+bytes.Count(data[:decoder.InputOffset()], []byte("\n")), err)
	}
	if len(bytes.TrimSpace(data[decoder.InputOffset():])) > 0 {
		return v, errors.New("there is more text after the value")
	}
	return v, nil
}

func parseValue(decoder *json.Decoder, depth int) (value, error) {
	token, err := decoder.Token()
	switch token := token.(type) {
	case bool:
		return value{kind: boolean, scalar: fmt.Sprint(token)}, nil
	case json.Number:
		return value{kind: number, scalar: token.String()}, nil
	case string:
		return newText(token), nil
	case json.Delim:
		if depth == 0 {
			return value{}, fmt.Errorf("it is nested more than %d deep", maxDepth)
		}
		if token == '[' {
			return parseInside(decoder, newArray(), depth-1)
		}
		return parseInside(decoder, newObject(), depth-1)
	}
	return value{}, err
}

// parseInside fills v, an array or an object, up to its closing bracket.
func parseInside(decoder *json.Decoder, v value, depth int) (value, error) {
	for decoder.More() {
		first, err := parseValue(decoder, depth)
		if err != nil {
			return v, err
		}
		if v.kind == array {
			v.items = append(v.items, first)
			continue
		}
		second, err := parseValue(decoder, depth)
		if err != nil {
			return v, err
		}
		v.set(first.scalar, second)
	}
	_, err := decoder.Token()
	return v, err
}

func (v value) index(name string) int {
	return slices.IndexFunc(v.members, func(m member) bool { return m.name == name })
}

func (v value) has(name string) bool { return v.index(name) >= 0 }

// get returns null for a member that v lacks.
func (v value) get(name string) value {
	if i := v.index(name); i >= 0 {
		return v.members[i].value
	}
	return value{}
}

// set changes v's members in place, so they must not be shared: see clone.
func (v *value) set(name string, to value) {
	if i := v.index(name); i >= 0 {
		v.members[i].value = to
	} else {
		v.members = append(v.members, member{name, to})
	}
}

// clone returns v with its own list of items or members.
func (v value) clone() value {
	v.items, v.members = slices.Clone(v.items), slices.Clone(v.members)
	return v
}

// each returns v with f applied to its items or members.
func (v value) each(f func(value) value) value {
	v = v.clone()
	for i, item := range v.items {
		v.items[i] = f(item)
	}
	for i, m := range v.members {
		v.members[i].value = f(m.value)
	}
	return v
}

// cleaned returns v with strings that are safe to show.
func (v value) cleaned() value {
	v = v.each(value.cleaned)
	v.scalar = text.Clean(v.scalar)
	for i, m := range v.members {
		v.members[i].name = text.Clean(m.name)
	}
	return v
}

// String returns v as compact JSON.
func (v value) String() string {
	var parts []string
	switch v.kind {
	case null:
		return "null"
	case str:
		return text.JSON(v.scalar)
	case array:
		for _, item := range v.items {
			parts = append(parts, item.String())
		}
		return "[" + strings.Join(parts, ",") + "]"
	case object:
		for _, m := range v.members {
			parts = append(parts, text.JSON(m.name)+":"+m.String())
		}
		return "{" + strings.Join(parts, ",") + "}"
	}
	return v.scalar
}
