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

// editJSON returns text, which may have comments, with e in it.
func (c Client) editJSON(text []byte, e Entry) (edited []byte, r Report, err error) {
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
			return nil, r, syntaxError(err)
		}
	}
	top, ok := root.Value.(*hujson.Object)
	if !ok {
		return nil, r, errors.New("it is not a JSON object")
	}
	servers, err := object{top, layout{eol: eol, step: indentOf(top, "  ")}}.child(c.servers)
	if err != nil {
		return nil, r, err
	}
	entry, err := servers.child(entryName)
	if err != nil {
		return nil, r, err
	}
	if r, err = c.fillJSON(entry, e); err != nil {
		return nil, r, err
	}
	return bytes.TrimSuffix(root.Pack(), []byte(eol)), r, nil
}

// syntaxError keeps the position of a parser's error and not its words, which may quote a secret.
func syntaxError(err error) error {
	var row, column int
	if _, err := fmt.Sscanf(err.Error(), "hujson: line %d, column %d", &row, &column); err != nil {
		return errors.New("it is not valid JSON")
	}
	return fmt.Errorf("it is not valid JSON at line %d, column %d", row, column)
}

func (c Client) fillJSON(entry object, e Entry) (r Report, err error) {
	if entry.find("url") >= 0 {
		return r, errRemote
	}
	if key := c.extra[0]; key != "" && entry.find(key) < 0 {
		entry.set(key, hujson.Literal(quote(c.extra[1])))
	}
	entry.set("command", hujson.Literal(quote(e.Command)))
	entry.set("args", &hujson.Array{Elements: []hujson.Value{{Value: hujson.String("mcp")}}})
	env, err := entry.child("env")
	if err != nil {
		return r, err
	}
	set, removed := e.changes(env.texts())
	for _, name := range removed {
		env.remove(name)
	}
	for _, name := range sortedNames(set) {
		env.set(name, hujson.Literal(quote(set[name])))
	}
	return Report{Removed: removed, Env: env.texts()}, nil
}

// A layout is how the lines at one depth of a file begin.
type layout struct{ eol, step, indent string }

// An object is a JSON object, with the layout of the line that opens it.
type object struct {
	*hujson.Object
	layout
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

func (o object) memberIndent() string { return indentOf(o.Object, o.indent+o.step) }

func nameOf(m hujson.ObjectMember) string {
	name, _ := m.Name.Value.(hujson.Literal)
	return name.String()
}

// find returns the index of the member that counts, which is the last of its name, or -1.
func (o object) find(name string) int {
	for i, m := range slices.Backward(o.Members) {
		if nameOf(m) == name {
			return i
		}
	}
	return -1
}

// texts returns o's string values, and "" for the others.
func (o object) texts() map[string]string {
	values := make(map[string]string)
	for _, m := range o.Members {
		literal, _ := m.Value.Value.(hujson.Literal)
		if literal.Kind() != '"' {
			literal = nil
		}
		values[nameOf(m)] = literal.String()
	}
	return values
}

// child returns the object under name, adding it if there is none.
func (o object) child(name string) (object, error) {
	if i := o.find(name); i < 0 || o.Members[i].Value.Value.Kind() == 'n' {
		o.set(name, new(hujson.Object))
	}
	inner, ok := o.Members[o.find(name)].Value.Value.(*hujson.Object)
	if !ok {
		return object{}, fmt.Errorf("its %q is not an object", name)
	}
	return object{inner, layout{o.eol, o.step, o.memberIndent()}}, nil
}

// set gives name a value. One that already means the same keeps its spelling and comments.
func (o object) set(name string, value hujson.ValueTrimmed) {
	if i := o.find(name); i >= 0 {
		if held := &o.Members[i].Value; plain(held.Value) != plain(value) {
			held.Value = value
		}
		return
	}
	// Comments before the closing brace belong to what was there.
	comments := strings.TrimRight(string(o.AfterExtra), " \t\r\n")
	o.Members = append(o.Members, hujson.ObjectMember{
		Name:  hujson.Value{BeforeExtra: []byte(comments + o.eol + o.memberIndent()), Value: hujson.Literal(quote(name))},
		Value: hujson.Value{BeforeExtra: []byte(" "), Value: value},
	})
	o.AfterExtra = []byte(o.eol + o.indent)
}

// plain returns a value in one fixed spelling.
func plain(value hujson.ValueTrimmed) string {
	v := hujson.Value{Value: value}.Clone()
	v.Minimize()
	var decoded any
	_ = json.Unmarshal(v.Pack(), &decoded) // it has been parsed
	text, _ := json.Marshal(decoded)
	return string(text)
}

// remove drops the members called name, and keeps the comments round them.
func (o object) remove(name string) {
	for i := o.find(name); i >= 0; i = o.find(name) {
		m := o.Members[i]
		o.Members = slices.Delete(o.Members, i, i+1)
		kept := slices.Concat(m.Name.BeforeExtra, m.Name.AfterExtra, m.Value.BeforeExtra, m.Value.AfterExtra)
		if len(bytes.TrimSpace(kept)) == 0 {
			kept = nil
		}
		if i < len(o.Members) {
			o.Members[i].Name.BeforeExtra = slices.Concat(kept, o.Members[i].Name.BeforeExtra)
			continue
		}
		if i > 0 { // anything after the last value makes it end in a comma
			last := &o.Members[i-1].Value
			kept, last.AfterExtra = slices.Concat(last.AfterExtra, kept), nil
		}
		o.AfterExtra = slices.Concat(kept, o.AfterExtra)
	}
}
