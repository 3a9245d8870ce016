package toolargs

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"pacfetch/internal/fail"
	"pacfetch/internal/text"
)

// maxInteger is the largest that every JSON reader holds exactly.
const maxInteger = 1 << 53

// convert returns the value sent for name in schema's type, or nil if it stands for no value.
func convert(name string, schema *jsonschema.Schema, sent json.RawMessage) (json.RawMessage, error) {
	inner := unwrap(sent)
	if string(sent) == "null" || schema.Type != "string" && (inner == "" || inner == "null") {
		return nil, nil
	}
	switch schema.Type {
	case "string":
		return toString(name, schema, sent)
	case "array":
		return toList(name, schema, sent)
	case "object":
		return toObject(name, schema, inner)
	case "boolean":
		if b, err := strconv.ParseBool(inner); err == nil {
			return json.Marshal(b)
		}
	case "integer", "number":
		n, err := strconv.ParseFloat(inner, 64)
		if err == nil && math.Abs(n) > maxInteger {
			return nil, fail.New(fail.Invalid, "%s is out of range", name).WithFix("give a smaller number")
		}
		if err == nil && !math.IsNaN(n) && (schema.Type == "number" || n == math.Trunc(n)) {
			return strconv.AppendFloat(nil, n, 'f', -1, 64), nil
		}
	default:
		return sent, nil
	}
	return nil, mismatch(name, schema)
}

// unwrap returns the text of a JSON string, or else the JSON itself, without the spaces round it.
func unwrap(sent json.RawMessage) string {
	var s string
	if len(sent) == 0 || sent[0] != '"' || json.Unmarshal(sent, &s) != nil {
		s = string(sent)
	}
	return strings.TrimSpace(s)
}

func toString(name string, schema *jsonschema.Schema, sent json.RawMessage) (json.RawMessage, error) {
	switch {
	case sent[0] == '{' || sent[0] == '[':
		return nil, mismatch(name, schema)
	case len(schema.Enum) > 0:
		for _, choice := range choices(schema) {
			if strings.EqualFold(choice, unwrap(sent)) {
				return json.Marshal(choice)
			}
		}
		return nil, fail.New(fail.Invalid, "%s cannot be %.40q", name, unwrap(sent)).WithFix("give " + expected(schema))
	case sent[0] == '"':
		return sent, nil
	}
	return json.Marshal(string(sent)) // a number or a boolean, as it was written
}

func toList(name string, schema *jsonschema.Schema, sent json.RawMessage) (json.RawMessage, error) {
	items := []json.RawMessage{sent}
	inner := unwrap(sent)
	if inner[0] == '[' && json.Unmarshal([]byte(inner), &items) != nil ||
		inner[0] != '[' && (sent[0] != '"' || holdsSeveralURLs(inner)) {
		return nil, mismatch(name, schema)
	}
	for i, item := range items {
		var err error
		label := fmt.Sprintf("item %d of %s", i+1, name)
		if items[i], err = convert(label, schema.Items, item); err != nil {
			return nil, err
		}
		if items[i] == nil {
			return nil, mismatch(label, schema.Items)
		}
	}
	return json.Marshal(items)
}

// holdsSeveralURLs reports whether s is a list in some form other than JSON. Taken
// for one URL, it would fetch a page that nobody asked for.
func holdsSeveralURLs(s string) bool {
	words := strings.Fields(strings.ReplaceAll(s, ",", " "))
	return len(words) > 1 && slices.ContainsFunc(words[1:], func(word string) bool {
		return strings.HasPrefix(word, "http://") || strings.HasPrefix(word, "https://")
	})
}

func toObject(name string, schema *jsonschema.Schema, inner string) (json.RawMessage, error) {
	var object map[string]json.RawMessage
	if json.Unmarshal([]byte(inner), &object) != nil {
		return nil, mismatch(name, schema)
	}
	if schema.AdditionalProperties == nil || schema.AdditionalProperties.Type == "" {
		return json.RawMessage(inner), nil
	}
	for _, key := range slices.Sorted(maps.Keys(object)) {
		var err error
		if object[key], err = convert(name+"."+text.Brief(key, 40), schema.AdditionalProperties, object[key]); err != nil {
			return nil, err
		}
		if object[key] == nil {
			delete(object, key)
		}
	}
	return json.Marshal(object)
}

// mismatch does not repeat the value, which may be a secret.
func mismatch(name string, schema *jsonschema.Schema) error {
	return fail.New(fail.Invalid, "%s is of the wrong type", name).WithFix("give " + expected(schema))
}

func expected(schema *jsonschema.Schema) string {
	if len(schema.Enum) > 0 {
		return "one of " + strings.Join(choices(schema), ", ")
	}
	switch schema.Type {
	case "array":
		return `a JSON list, such as ["a", "b"]`
	case "object":
		return `a JSON object, such as {"name": "value"}`
	case "boolean":
		return "true or false"
	case "integer":
		return "a whole number"
	}
	return "a " + schema.Type
}

func choices(schema *jsonschema.Schema) []string {
	list := make([]string, len(schema.Enum))
	for i, choice := range schema.Enum {
		list[i] = fmt.Sprint(choice)
	}
	return list
}
