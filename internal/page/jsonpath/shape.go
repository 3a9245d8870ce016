package jsonpath

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"pacfetch/internal/page/dom"
	"pacfetch/internal/text"
)

const (
	maxShapes     = 300 // lines
	maxShapeDepth = 12
	// maxMembers is how many names an object may have before they are taken for data, as in a map by version.
	maxMembers = 40
)

// A shape is what the values at one path have in common.
type shape struct {
	path   string
	values []ref
	line   string
	parts  []*shape
}

// Shape describes d with a line for each path in it: the types found there, and a
// size or an example. If there are too many paths, the deepest are left out.
func (d *Data) Shape(ctx context.Context) (string, error) {
	root := &shape{path: "$", values: []ref{0}}
	level, room := []*shape{root}, maxShapes
	for depth := 0; len(level) > 0; depth++ {
		var next []*shape
		for _, s := range level {
			if ctx.Err() != nil {
				return "", dom.Interrupted(ctx)
			}
			s.line = s.path + ": " + d.describe(s.values)
			s.parts = d.parts(s)
			if len(s.parts) > room || len(s.parts) > 0 && depth == maxShapeDepth {
				s.line, s.parts = s.line+" (not shown; select it for its outline)", nil
			}
			room -= len(s.parts)
			next = append(next, s.parts...)
			s.values = nil // to free them
		}
		level = next
	}
	return strings.Join(root.lines(nil), "\n"), nil
}

func (s *shape) lines(all []string) []string {
	// Its members' paths say that it is an object.
	if s.path == "$" || len(s.parts) == 0 || !strings.HasSuffix(s.line, ": object") {
		all = append(all, s.line)
	}
	for _, part := range s.parts {
		all = part.lines(all)
	}
	return all
}

// parts groups the children of s's values by their path.
func (d *Data) parts(s *shape) []*shape {
	var (
		parts    []*shape
		byName   = map[string]*shape{}
		elements = &shape{path: s.path + "[*]"}
		members  = &shape{path: s.path + ".*"}
	)
	for _, v := range s.values {
		for c := range d.children(v) {
			if d.typeOf(v) == "array" {
				elements.values = append(elements.values, c)
				continue
			}
			members.values = append(members.values, c)
			name := d.name(c)
			if byName[name] == nil && len(parts) <= maxShapes/2 {
				byName[name] = &shape{path: s.path + step(name)}
				parts = append(parts, byName[name])
			}
			if part := byName[name]; part != nil {
				part.values = append(part.values, c)
			}
		}
	}
	if all := members.values; len(parts) > maxShapes/2 || len(parts) > maxMembers && d.areAlike(all) {
		s.line += fmt.Sprintf(", with %d members such as %s and %s",
			len(all), sample(d.name(all[0])), sample(d.name(all[len(all)-1])))
		parts = []*shape{members}
	}
	if len(elements.values) > 0 {
		parts = append(parts, elements)
	}
	return parts
}

func (d *Data) areAlike(values []ref) bool {
	return !slices.ContainsFunc(values, func(v ref) bool { return d.typeOf(v) != d.typeOf(values[0]) })
}

// step returns the segment that selects the member called name.
func step(name string) string {
	if name != "" && len(name) <= 200 && shorthandLength(name) == len(name) {
		return "." + name
	}
	return "[" + text.JSON(strings.ToValidUTF8(name[:min(len(name), 200)], "")) + "]"
}

// sample quotes the start of s.
func sample(s string) string { return text.JSON(text.Brief(s, 40)) }

// describe names the types among values, with the lengths of the arrays and the first scalar.
func (d *Data) describe(values []ref) string {
	var (
		types             []string
		example           string
		shortest, longest = maxValues, 0
	)
	for _, v := range values {
		kind := d.typeOf(v)
		if !slices.Contains(types, kind) {
			types = append(types, kind)
		}
		switch {
		case kind == "array":
			n := 0
			for range d.children(v) {
				n++
			}
			shortest, longest = min(shortest, n), max(longest, n)
		case example != "", kind == "object", kind == "null":
		case kind == "string":
			example = " = " + sample(unquote(d.source(v)))
		default:
			example = " = " + text.Brief(d.source(v), 40)
		}
	}
	if i := slices.Index(types, "array"); i >= 0 && shortest == longest {
		types[i] = fmt.Sprintf("array of %d", longest)
	} else if i >= 0 {
		types[i] = fmt.Sprintf("array of %d to %d", shortest, longest)
	}
	if len(values) > 1 {
		example = strings.Replace(example, " = ", ", as ", 1)
	}
	return strings.Join(types, " or ") + example
}
