package install

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tailscale/hujson"
)

// A jsonEditor edits a JSON object, which may have comments.
type jsonEditor struct {
	root hujson.Value // it has one line end more than the file
	eol  string
}

func parseJSON(text []byte) (editor, error) {
	eol := lineEnd(text)
	// A comment may end the file without a line end, and may be all that it holds.
	padded := slices.Concat(text, []byte(eol))
	root, err := hujson.Parse(padded)
	if err != nil {
		if len(bytes.TrimSpace(text)) == 0 {
			padded = nil
		}
		var blankErr error
		if root, blankErr = hujson.Parse(append(padded, "{}"+eol+eol...)); blankErr != nil {
			// The parser's words after the position may quote a secret.
			position, _, _ := strings.Cut(strings.TrimPrefix(err.Error(), "hujson: "), ":")
			return nil, errors.New("it is not valid JSON at " + position)
		}
	}
	if root.Value.Kind() != '{' {
		return nil, errors.New("it is not a JSON object")
	}
	return jsonEditor{root, eol}, nil
}

func (e jsonEditor) Text() []byte { return bytes.TrimSuffix(e.root.Pack(), []byte(e.eol)) }

func (e jsonEditor) get(path ...string) (decoded any) {
	value := e.root
	for _, name := range path {
		o, ok := value.Value.(*hujson.Object)
		if !ok || find(o, name) < 0 {
			return nil
		}
		value = o.Members[find(o, name)].Value
	}
	value = value.Clone()
	value.Minimize()
	_ = json.Unmarshal(value.Pack(), &decoded) // it has been parsed
	return decoded
}

func (e jsonEditor) put(value any, path ...string) error {
	o, _ := e.root.Value.(*hujson.Object)
	step, indent := indentOf(o, "  "), ""
	for depth, name := range path {
		last := depth == len(path)-1
		if last && value == nil {
			e.remove(o, name)
			break
		}
		inner := indentOf(o, indent+step)
		if find(o, name) < 0 {
			// Comments before the closing brace belong to what was there.
			comments := strings.TrimRight(string(o.AfterExtra), " \t\r\n")
			o.Members = append(o.Members, hujson.ObjectMember{
				Name:  hujson.Value{BeforeExtra: []byte(comments + e.eol + inner), Value: hujson.String(name)},
				Value: hujson.Value{BeforeExtra: []byte(" "), Value: hujson.Literal("null")},
			})
			o.AfterExtra = []byte(e.eol + indent)
		}
		held := &o.Members[find(o, name)].Value.Value
		switch {
		case last:
			*held = hujson.Literal(literal(value))
		case (*held).Kind() == 'n':
			*held = new(hujson.Object)
		case (*held).Kind() != '{':
			return fmt.Errorf("its %q is not an object", name)
		}
		o, _ = (*held).(*hujson.Object)
		indent = inner
	}
	return nil
}

// indentOf returns the indent of o's members, or fallback if they share a line.
func indentOf(o *hujson.Object, fallback string) string {
	if len(o.Members) > 0 {
		before := string(o.Members[0].Name.BeforeExtra)
		if i := strings.LastIndex(before, "\n"); i >= 0 && strings.TrimSpace(before[i:]) == "" {
			return before[i+1:]
		}
	}
	return fallback
}

// find returns the index of the member that counts, which is the last of its name, or -1.
func find(o *hujson.Object, name string) int {
	for i, m := range slices.Backward(o.Members) {
		if key, _ := m.Name.Value.(hujson.Literal); key.String() == name {
			return i
		}
	}
	return -1
}

// remove drops the members called name, and keeps the comments round them.
func (e jsonEditor) remove(o *hujson.Object, name string) {
	for i := find(o, name); i >= 0; i = find(o, name) {
		m := o.Members[i]
		o.Members = slices.Delete(o.Members, i, i+1)
		kept := slices.Concat(m.Name.BeforeExtra, m.Name.AfterExtra, m.Value.BeforeExtra, m.Value.AfterExtra)
		next := &o.AfterExtra
		if i < len(o.Members) {
			next = &o.Members[i].Name.BeforeExtra
		} else if i > 0 { // anything after the last value makes it end in a comma
			last := &o.Members[i-1].Value
			kept, last.AfterExtra = slices.Concat(last.AfterExtra, kept), nil
		}
		// A comment may need its line end, unless one follows.
		if comments := bytes.TrimRight(kept, " \t\r\n"); len(comments) == 0 || bytes.HasPrefix(*next, []byte(e.eol)) {
			kept = comments
		}
		*next = slices.Concat(kept, *next)
	}
}
