package extract

import (
	"slices"
	"strconv"
	"strings"
)

func (v value) isNull() bool { return v.kind == null }

// isVoid reports whether v holds nothing but nulls.
func (v value) isVoid() bool {
	return (v.kind == null || v.kind == array || v.kind == object) &&
		!slices.ContainsFunc(v.items, func(item value) bool { return !item.isVoid() }) &&
		!slices.ContainsFunc(v.members, func(m member) bool { return !m.isVoid() })
}

// isBlank reports whether v is what a model may write in place of null.
func (v value) isBlank() bool {
	switch v.kind {
	case str:
		return slices.Contains([]string{"", "null", "n/a", "unknown"}, strings.ToLower(strings.TrimSpace(v.scalar)))
	case boolean:
		return v.scalar == "false"
	case number:
		return strings.Trim(v.scalar, "-0.") == ""
	}
	return v.isVoid()
}

// A merger joins the answers for the parts of a page.
type merger struct {
	// disputed are the places where parts gave different values.
	disputed []string
}

// merge returns what a and the later b say together. Objects are merged by
// member and lists are joined. Of two other values the first counts, unless it is blank.
func (g *merger) merge(a, b, outline value, path string) value {
	outline = narrow(outline, a)
	switch {
	case a.isNull():
		return b
	case a.kind == object && b.kind == object:
		a = a.clone()
		for _, m := range b.members {
			a.set(m.name, g.merge(a.get(m.name), m.value, outline.get("properties").get(m.name), path+"/"+m.name))
		}
	case a.kind == array && b.kind == array && outline.has("prefixItems"):
		a = a.clone()
		for i, item := range b.items {
			if i == len(a.items) {
				a.items = append(a.items, value{})
			}
			a.items[i] = g.merge(a.items[i], item, itemOutline(outline, i), path+"/"+strconv.Itoa(i))
		}
	case a.kind == array && b.kind == array:
		a = join(a, b)
		if most, err := strconv.Atoi(outline.get("maxItems").scalar); err == nil && most >= 0 {
			a.items = a.items[:min(most, len(a.items))]
		}
	case b.isBlank():
	case a.isBlank():
		return b
	case !covers(a, b) && !slices.Contains(g.disputed, path):
		g.disputed = append(g.disputed, path)
	}
	return a
}

// join returns a followed by b's new items. Parts overlap, so an item may be in
// both, and in one of them cut short. Repeats within one list are kept.
func join(a, b value) value {
	a = a.clone()
	matched := make([]bool, len(a.items))
next:
	for _, item := range b.items {
		for i, taken := range slices.Backward(matched) {
			if taken {
				continue
			}
			if covers(item, a.items[i]) {
				a.items[i] = item
			} else if !covers(a.items[i], item) {
				continue
			}
			matched[i] = true
			continue next
		}
		a.items = append(a.items, item)
	}
	return a
}

// covers reports whether a says all that b says.
func covers(a, b value) bool {
	if a.kind != b.kind || a.scalar != b.scalar || len(a.items) < len(b.items) {
		return false
	}
	for i, item := range b.items {
		if !covers(a.items[i], item) {
			return false
		}
	}
	return !slices.ContainsFunc(b.members, func(m member) bool { return !m.isVoid() && !covers(a.get(m.name), m.value) })
}

// itemOutline returns the outline of the item at index i of a list.
func itemOutline(outline value, i int) value {
	if prefix := outline.get("prefixItems").items; i < len(prefix) {
		return prefix[i]
	}
	return outline.get("items")
}

// complete returns v with every property of outline, in its order, and without
// the items of lists that say nothing.
func complete(v, outline value) value {
	outline = narrow(outline, v)
	switch v.kind {
	case object:
		out := newObject()
		for _, p := range outline.get("properties").members {
			out.set(p.name, complete(v.get(p.name), p.value))
		}
		for _, m := range v.members {
			if !out.has(m.name) {
				out.set(m.name, complete(m.value, outline.get("additionalProperties")))
			}
		}
		return out
	case array:
		out := newArray()
		for i, item := range v.items {
			of := itemOutline(outline, i)
			if !item.isVoid() || outline.has("prefixItems") || item.isNull() && allowsNull(of) {
				out.items = append(out.items, complete(item, of))
			}
		}
		return out
	}
	return v
}
