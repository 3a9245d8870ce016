package install

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
)

// editTOML returns text with e in it. It changes single lines, and then checks
// that the whole means what it should.
func (c Client) editTOML(text []byte, e Entry) (edited []byte, r Report, err error) {
	want := make(map[string]any)
	if err := toml.Unmarshal(text, &want); err != nil {
		if bad, ok := errors.AsType[*toml.DecodeError](err); ok {
			row, column := bad.Position()
			return nil, r, fmt.Errorf("it is not valid TOML at line %d, column %d", row, column)
		}
		return nil, r, fmt.Errorf("it is not valid TOML: %w", err)
	}
	entry := subtable(subtable(want, c.servers), entryName)
	if _, remote := entry["url"]; remote {
		return nil, r, errRemote
	}
	d := document{text: text, eol: lineEnd(text)}
	at := func(keys ...string) []string { return append([]string{c.servers, entryName}, keys...) }
	if len(entry) == 0 {
		d.addTable(at())
	}
	if entry["command"] != e.Command {
		d.set(at("command"), quote(e.Command))
	}
	if args, _ := entry["args"].([]any); len(args) != 1 || args[0] != "mcp" {
		d.set(at("args"), `["mcp"]`)
	}
	entry["command"], entry["args"] = e.Command, []any{"mcp"}

	env, _ := entry["env"].(map[string]any)
	set, removed := e.changes(texts(env))
	if len(set)+len(removed) > 0 {
		env = subtable(entry, "env")
		d.changeTable(at("env"), env, set, removed)
	}

	got := make(map[string]any)
	if err := toml.Unmarshal(d.text, &got); err != nil || fmt.Sprint(got) != fmt.Sprint(want) {
		return nil, r, fmt.Errorf("its %s are not written as tables such as [%[1]s.%s]", c.servers, entryName)
	}
	return d.text, Report{Removed: removed, Env: texts(env)}, nil
}

func subtable(table map[string]any, key string) map[string]any {
	inner, ok := table[key].(map[string]any)
	if !ok {
		inner = make(map[string]any)
		table[key] = inner
	}
	return inner
}

// A document is the text of a TOML file.
type document struct {
	text []byte
	eol  string
}

// A statement is a table's header, or a key and its value.
type statement struct {
	path       []string // in full
	table      []string // of the header that it stands under; a header's own
	header     bool
	start, end int
	keyEnd     int
}

func (d *document) statements() (list []statement) {
	var p unstable.Parser
	var table []string
	p.Reset(d.text)
	for p.NextExpression() {
		node := p.Expression()
		s := statement{
			header: node.Kind != unstable.KeyValue,
			start:  int(node.Raw.Offset), end: int(node.Raw.Offset + node.Raw.Length),
		}
		if !s.header {
			s.path = slices.Clone(table)
		}
		for keys := node.Key(); keys.Next(); {
			key := keys.Node()
			s.path, s.keyEnd = append(s.path, string(key.Data)), int(key.Raw.Offset+key.Raw.Length)
		}
		if s.header {
			table, s.end = s.path, s.keyEnd
		}
		s.table = table
		list = append(list, s)
	}
	return list
}

func (d *document) find(path []string) (statement, bool) {
	for _, s := range d.statements() {
		if slices.Equal(s.path, path) {
			return s, true
		}
	}
	return statement{}, false
}

func (d *document) replace(start, end int, text string) {
	d.text = slices.Concat(d.text[:start], []byte(text), d.text[end:])
}

// addTable appends a header, unless the file has it.
func (d *document) addTable(path []string) {
	if _, ok := d.find(path); ok {
		return
	}
	for len(d.text) > 0 && !bytes.HasSuffix(d.text, []byte(d.eol+d.eol)) {
		d.replace(len(d.text), len(d.text), d.eol)
	}
	d.replace(len(d.text), len(d.text), "["+strings.Join(path, ".")+"]"+d.eol)
}

// set replaces the value at path, or adds it at the end of the nearest table.
func (d *document) set(path []string, value string) {
	if s, ok := d.find(path); ok && !s.header {
		d.replace(s.keyEnd, s.end, " = "+value)
		return
	}
	var last statement
	for _, s := range d.statements() {
		if n := len(s.table); n >= len(last.table) && n < len(path) && slices.Equal(s.table, path[:n]) {
			last = s
		}
	}
	end := len(d.text)
	if i := bytes.IndexAny(d.text[last.end:], "\r\n"); i >= 0 {
		end = last.end + i
	}
	d.replace(end, end, d.eol+strings.Join(path[len(last.table):], ".")+" = "+value)
}

// remove drops the value at path, with its line unless that has a comment.
func (d *document) remove(path []string) {
	s, _ := d.find(path)
	if bytes.HasPrefix(d.text[s.end:], []byte(d.eol)) {
		s.start, s.end = len(bytes.TrimRight(d.text[:s.start], " \t")), s.end+len(d.eol)
	}
	d.replace(s.start, s.end, "")
}

// changeTable sets and removes strings in the table at path, and in values, which is that table decoded.
func (d *document) changeTable(path []string, values map[string]any, set map[string]string, remove []string) {
	if len(values) == 0 {
		d.addTable(path)
	}
	for _, name := range remove {
		delete(values, name)
	}
	for name, value := range set {
		values[name] = value
	}
	if s, ok := d.find(path); ok && !s.header {
		var pairs []string
		for _, name := range sortedNames(values) {
			pairs = append(pairs, quote(name)+" = "+quote(fmt.Sprint(values[name])))
		}
		d.set(path, "{ "+strings.Join(pairs, ", ")+" }")
		return
	}
	for _, name := range remove {
		d.remove(append(path, name))
	}
	for _, name := range sortedNames(set) {
		d.set(append(path, name), quote(set[name]))
	}
	if len(values) == 0 {
		d.addTable(path) // it may have had only dotted keys
	}
}
