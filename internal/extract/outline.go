package extract

import (
	"slices"
	"strconv"
)

// outline returns schema with allOf folded in, oneOf as anyOf, and the types
// that its keywords imply. It says what form an answer has, and is too loose to judge one.
func outline(schema value) value {
	out := newObject()
	for _, m := range schema.members {
		switch m.name {
		case "properties":
			m.value = m.clone()
			// A property whose schema is false is forbidden.
			m.members = slices.DeleteFunc(m.members, func(p member) bool { return p.kind == boolean && p.scalar == "false" })
			out.set(m.name, m.each(outline))
		case "prefixItems", "anyOf":
			out.set(m.name, m.each(outline))
		case "oneOf":
			out.set("anyOf", m.each(outline))
		case "items", "additionalProperties":
			if m.kind == object {
				out.set(m.name, outline(m.value))
			}
		default:
			if roleOf(m.name) == data {
				out.set(m.name, m.value)
			}
		}
	}
	for _, part := range schema.get("allOf").items {
		out = fold(out, outline(part))
	}
	if out.has("properties") {
		// Beside properties, alternatives only add to them or say which are required.
		for _, alternative := range out.get("anyOf").items {
			out = fold(out, newObject(member{"properties", alternative.get("properties")}))
		}
		out.members = slices.DeleteFunc(out.members, func(m member) bool { return m.name == "anyOf" })
	}
	switch {
	case out.has("type"):
	case out.has("properties"), out.has("additionalProperties"):
		out.set("type", newText("object"))
	case out.has("items"), out.has("prefixItems"):
		out.set("type", newText("array"))
	}
	return out
}

// fold returns a with the keywords and properties of b that it lacks.
func fold(a, b value) value {
	a = a.clone()
	for _, m := range b.members {
		if !a.has(m.name) {
			a.set(m.name, m.value)
		} else if m.name == "properties" {
			properties := a.get(m.name).clone()
			for _, p := range m.members {
				properties.set(p.name, fold(newObject(properties.get(p.name).members...), p.value))
			}
			a.set(m.name, properties)
		}
	}
	return a
}

// maxGrammarBound is the largest count that is put in a grammar, which spells each repetition out.
const maxGrammarBound = 100

// A form is an outline as the model gets it: every property is required and may be null.
type form int

const (
	// toRead is for the prompt. It keeps the descriptions and constraints.
	toRead form = iota
	// toEnforce is for the server's grammar. Ollama answers 500 to some
	// constraints, such as most patterns, so those are left to validation.
	toEnforce
)

func (f form) of(outline value) value {
	out := newObject()
	for _, m := range outline.members {
		switch m.name {
		case "properties", "prefixItems":
			out.set(m.name, m.each(f.orNull))
		case "additionalProperties":
			out.set(m.name, f.orNull(m.value))
		case "items":
			if !outline.has("prefixItems") { // Ollama's grammar would take items for all of them
				out.set(m.name, f.of(m.value))
			}
		case "anyOf":
			out.set(m.name, m.each(f.of))
		case "const":
			out.set("enum", newArray(m.value))
		case "type", "enum", "description":
			out.set(m.name, m.value)
		case "maxItems", "maxLength":
			if n, err := strconv.Atoi(m.scalar); f == toRead || err == nil && n <= maxGrammarBound {
				out.set(m.name, m.value)
			}
		case "required":
		default:
			if f == toRead {
				out.set(m.name, m.value)
			}
		}
	}
	if properties := out.get("properties").members; len(properties) > 0 {
		names := newArray()
		for _, p := range properties {
			names.items = append(names.items, newText(p.name))
		}
		out.set("required", names)
		if f == toEnforce && !out.has("additionalProperties") {
			out.set("additionalProperties", value{kind: boolean, scalar: "false"})
		}
	}
	if f == toEnforce && !slices.ContainsFunc([]string{"type", "enum", "anyOf"}, out.has) {
		out.set("type", typeList(typeNames())) // Ollama's grammar takes a schema with no type for an object
	}
	return out
}

func (f form) orNull(outline value) value {
	out := f.of(outline)
	if types := typesOf(out); len(types) > 0 && !slices.Contains(types, "null") {
		out.set("type", typeList(append(types, "null")))
	}
	if enum := out.get("enum").items; len(enum) > 0 && !slices.ContainsFunc(enum, value.isNull) {
		out.set("enum", newArray(append(slices.Clip(enum), value{})...))
	}
	if alternatives := out.get("anyOf").items; len(alternatives) > 0 && !slices.ContainsFunc(alternatives, allowsNull) {
		out.set("anyOf", newArray(append(alternatives, ofType("null"))...))
	}
	return out
}

// ofAnswer is like of for the whole answer. An object or a list can be empty, so only other values need null.
func (f form) ofAnswer(outline value) string {
	if types := typesOf(outline); slices.Contains(types, "object") || slices.Contains(types, "array") {
		return f.of(outline).String()
	}
	return f.orNull(outline).String()
}

func allowsNull(outline value) bool {
	return slices.Contains(typesOf(outline), "null") || slices.ContainsFunc(outline.get("anyOf").items, allowsNull)
}

func typeList(names []string) value {
	list := newArray()
	for _, name := range names {
		list.items = append(list.items, newText(name))
	}
	return list
}

// narrow returns the alternative of outline that describes v, if only one can.
// That is how an optional object or list is commonly written.
func narrow(outline, v value) value {
	name := map[kind]string{array: "array", object: "object"}[v.kind]
	fitting := slices.DeleteFunc(slices.Clone(outline.get("anyOf").items), func(a value) bool {
		return !slices.Contains(typesOf(a), name)
	})
	if len(fitting) == 1 {
		return fitting[0]
	}
	return outline
}
