package extract

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"pacfetch/internal/fail"
	"pacfetch/internal/textfile"
)

const (
	// MaxSchemaBytes bounds a schema's text.
	MaxSchemaBytes = 64 << 10
	// These bound a schema once its references are written out.
	maxSubschemas = 2000
	maxDataBytes  = 4 * MaxSchemaBytes
	// maxRecursion is how often a definition is written out inside itself.
	maxRecursion = 3
)

// A Schema is a JSON Schema, ready to be filled in.
type Schema struct {
	// outline is the schema with allOf folded in, which gives an answer its form.
	outline value
	// whole judges an answer for a page, and partial one for a part of a page.
	whole, partial *jsonschema.Resolved
}

// ParseSchema reads a JSON Schema of draft 7 or 2020-12. It may refer only to its own parts.
func ParseSchema(data []byte) (*Schema, error) {
	s, err := parseSchema(textfile.Decode(data))
	if err == nil {
		return s, nil
	}
	if e, ok := errors.AsType[*fail.Error](err); ok {
		return nil, e
	}
	return nil, fail.New(fail.Invalid, "the schema is not valid: %.300v", err).
		WithFix(`write a JSON Schema, such as {"type":"object","properties":{"price":{"type":"number"}}}`)
}

func parseSchema(data []byte) (*Schema, error) {
	if len(data) > MaxSchemaBytes {
		return nil, fail.New(fail.Invalid, "the schema is longer than %d bytes", MaxSchemaBytes).
			WithFix("ask for less at once")
	}
	if err := textfile.Check(data); err != nil {
		return nil, fail.New(fail.Invalid, "the schema %w", err)
	}
	root, err := parse(data)
	if err != nil {
		return nil, err
	}
	in := inliner{root: root, open: map[string]int{}}
	plain := in.schema(root)
	if in.err != nil {
		return nil, in.err
	}
	s := &Schema{outline: outline(plain)}
	if !slices.ContainsFunc([]string{"type", "enum", "anyOf"}, s.outline.has) {
		return nil, errors.New("it has no type or properties")
	}
	if s.whole, err = resolve(orNull(relax(plain, false))); err != nil {
		return nil, err
	}
	s.partial, err = resolve(orNull(relax(plain, true)))
	return s, err
}

func resolve(v value) (*jsonschema.Resolved, error) {
	var s jsonschema.Schema
	if err := json.Unmarshal([]byte(v.String()), &s); err != nil {
		if e, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
			return nil, fmt.Errorf("%s cannot be a JSON %s", e.Field[strings.LastIndex(e.Field, ".")+1:], e.Value)
		}
		return nil, err
	}
	resolved, err := s.Resolve(nil)
	return resolved, plainError(err)
}

// A role says what a keyword's value is.
type role int

const (
	ignored role = iota
	data
	oneSchema
	manySchemas // in an array or an object
)

func roleOf(keyword string) role {
	switch keyword {
	case "type", "enum", "const", "title", "description", "format", "pattern", "minLength", "maxLength",
		"minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf", "required", "dependentRequired",
		"minProperties", "maxProperties", "minItems", "maxItems", "uniqueItems", "minContains", "maxContains":
		return data
	case "items", "contains", "additionalProperties", "propertyNames", "unevaluatedItems", "unevaluatedProperties",
		"not", "if", "then", "else":
		return oneSchema
	case "properties", "patternProperties", "dependentSchemas", "prefixItems", "allOf", "anyOf", "oneOf":
		return manySchemas
	}
	return ignored
}

// An inliner rewrites a schema with only the keywords of roleOf, and with its
// references written out. Package jsonschema could follow them itself, but it
// overflows the stack on a circle of them, puts no bound on its work, and
// forgets the order of properties.
type inliner struct {
	root  value
	open  map[string]int // how often each reference is being written out, one within another
	count int            // of subschemas
	size  int            // of data
	err   error
}

func (in *inliner) schema(v value) value {
	in.count++
	if in.count > maxSubschemas || in.size > maxDataBytes {
		in.fail(fail.New(fail.Invalid, "with its references written out, the schema has more than %d parts or %d bytes",
			maxSubschemas, maxDataBytes).WithFix("ask for less at once"))
	}
	if v.kind != object && v.kind != boolean {
		in.fail(fmt.Errorf("%.40s stands where a schema should", v))
	}
	if in.err != nil || v.kind == boolean {
		return v
	}
	out := newObject()
	for _, m := range upgrade(v).members {
		switch roleOf(m.name) {
		case data:
			in.size += len(m.String())
			out.set(m.name, m.value)
		case oneSchema:
			out.set(m.name, in.schema(m.value))
		case manySchemas:
			out.set(m.name, m.each(in.schema))
			for _, named := range m.members {
				in.size += len(named.name)
			}
		}
	}
	in.fail(checkKeywords(out))
	for _, keyword := range []string{"$ref", "$dynamicRef"} {
		if v.has(keyword) {
			out.set("allOf", newArray(append(out.get("allOf").items, in.reference(v.get(keyword).scalar))...))
		}
	}
	return out
}

// checkKeywords finds mistakes that the validator lets pass. Some of them crash Ollama's runner.
func checkKeywords(schema value) error {
	for _, t := range typesOf(schema) {
		if !slices.Contains(typeNames(), t) {
			return fmt.Errorf("%.40q is not one of the types %s", t, strings.Join(typeNames(), ", "))
		}
	}
	for _, m := range schema.members {
		switch m.name {
		case "type", "enum", "anyOf", "oneOf", "allOf", "prefixItems":
			if len(m.items) == 0 && (m.name != "type" || m.kind != str) {
				return fmt.Errorf("%s lists nothing", m.name)
			}
		case "minItems", "maxItems", "minLength", "maxLength", "minProperties", "maxProperties":
			if m.kind != number || strings.HasPrefix(m.scalar, "-") {
				return fmt.Errorf("%s is not a count", m.name)
			}
		}
	}
	return nil
}

// fail keeps the first error.
func (in *inliner) fail(err error) { in.err = cmp.Or(in.err, err) }

// upgrade rewrites draft 7's tuples and dependencies as 2020-12 has them.
func upgrade(v value) value {
	v = v.clone()
	if items := v.get("items"); items.kind == array {
		v.set("prefixItems", items)
		v.set("items", newObject())
		if v.has("additionalItems") {
			v.set("items", v.get("additionalItems"))
		}
	}
	for _, m := range v.get("dependencies").members {
		keyword := "dependentSchemas"
		if m.kind == array {
			keyword = "dependentRequired"
		}
		v.set(keyword, newObject(append(v.get(keyword).clone().members, m)...))
	}
	return v
}

// reference returns the schema that ref points to, written out. Past maxRecursion it allows only null.
func (in *inliner) reference(ref string) value {
	target, ok := lookup(in.root, ref)
	if !ok {
		in.fail(fail.New(fail.Invalid,
			"the schema's $ref %.100q is not a part of it, and nothing is fetched for a schema", ref).
			WithFix(`put the definition under $defs, and refer to it as "#/$defs/name"`))
		return target
	}
	if in.open[ref] == maxRecursion {
		return ofType("null")
	}
	in.open[ref]++
	defer func() { in.open[ref]-- }()
	return in.schema(target)
}

// lookup follows a JSON Pointer that is written as a URL's fragment.
func lookup(v value, ref string) (value, bool) {
	pointer, err := url.PathUnescape(ref)
	steps := strings.Split(pointer, "/")
	if err != nil || steps[0] != "#" {
		return value{}, false
	}
	for _, step := range steps[1:] {
		if i, err := strconv.Atoi(step); err == nil && i >= 0 && i < len(v.items) {
			v = v.items[i]
		} else {
			v = v.get(strings.NewReplacer("~1", "/", "~0", "~").Replace(step))
		}
	}
	return v, v.kind != null
}

func typeNames() []string {
	return []string{"string", "number", "integer", "boolean", "array", "object", "null"}
}

func ofType(name string) value { return newObject(member{"type", newText(name)}) }

func typesOf(schema value) []string {
	t := schema.get("type")
	if t.kind == str {
		return []string{t.scalar}
	}
	var names []string
	for _, item := range t.items {
		names = append(names, item.scalar)
	}
	return names
}

// orNull returns a schema that also allows null. It uses if and else, because the
// validator's error for a failed anyOf would bury the reason.
func orNull(schema value) value {
	return newObject(member{"if", ofType("null")}, member{"else", schema})
}

// relax returns schema with null allowed for every property and item. If
// partial is set, it also drops the minimums that only a whole page need meet.
func relax(schema value, partial bool) value {
	if schema.kind != object {
		return schema
	}
	inner := func(v value) value { return relax(v, partial) }
	nullable := func(v value) value {
		if v.kind == boolean {
			return v
		}
		return orNull(inner(v))
	}
	out := newObject()
	for _, m := range schema.members {
		switch m.name {
		case "minItems", "minProperties", "contains", "minContains", "maxContains":
			if partial {
				continue
			}
		case "properties", "patternProperties", "prefixItems":
			m.value = m.each(nullable)
		case "items", "additionalProperties":
			m.value = nullable(m.value)
		case "allOf", "anyOf", "dependentSchemas":
			m.value = m.each(inner)
		case "oneOf": // with nulls, several may match
			m.value = m.each(inner)
			if !schema.has("anyOf") {
				m.name = "anyOf"
			}
		case "then", "else":
			m.value = inner(m.value)
		}
		out.set(m.name, m.value)
	}
	return out
}

// validate returns what is wrong with answer, in words that a model can act on.
func validate(schema *jsonschema.Resolved, answer value) error {
	var instance any // as the validator takes it
	if err := json.Unmarshal([]byte(answer.String()), &instance); err != nil {
		return err
	}
	return plainError(schema.Validate(instance))
}

// plainError keeps the innermost of the places that the validator lists, without the steps that orNull added.
func plainError(err error) error {
	if err == nil {
		return nil
	}
	message, place := err.Error(), ""
	for strings.HasPrefix(message, "validating ") {
		place, message, _ = strings.Cut(strings.TrimPrefix(message, "validating "), ": ")
	}
	place = strings.ReplaceAll(place, "/else", "")
	if place != "" && place != "root" {
		message = "at " + place + ": " + message
	}
	return errors.New(strings.ReplaceAll(message, "/else", ""))
}
