package install

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
)

// A tomlEditor edits TOML a statement at a time.
type tomlEditor struct {
	text, eol  string
	values     table
	statements []statement
}

// A statement is a table's header, or a key and its value.
type statement struct {
	path               []string // in full
	table              []string // of the header that it stands under; a header's own
	header             bool
	start, keyEnd, end int
}

// stray matches what the config file may have and TOML may not: odd spaces at
// the edges of a line, comments in an old code page, and padding at the end.
var stray = regexp.MustCompile(`(?m)^[\pZ\t\x{feff}]+|[\pZ\t\x{feff}]+$|\x{fffd}|[\x00\x1a]+\z`)

func parseTOML(text []byte) (editor, error) {
	e := &tomlEditor{text: string(text), eol: lineEnd(text)}
	return e, e.parse()
}

// parse reads a copy of the text that is strict TOML, and has everything at the same offset.
func (e *tomlEditor) parse() error {
	lines := strings.NewReplacer("\r\n", " \n", "\r", "\n").Replace(e.text)
	strict := stray.ReplaceAllFunc([]byte(lines), func(match []byte) []byte {
		return bytes.Repeat([]byte(" "), len(match))
	})
	e.values, e.statements = table{}, nil
	if err := toml.Unmarshal(strict, &e.values); err != nil {
		// The parser's words may quote a secret.
		if bad, ok := errors.AsType[*toml.DecodeError](err); ok {
			row, column := bad.Position()
			return fmt.Errorf("it is not valid TOML at line %d, column %d", row, column)
		}
		return fmt.Errorf("it is not valid TOML: %w", err)
	}
	var p unstable.Parser
	var under []string
	for p.Reset(strict); p.NextExpression(); {
		node := p.Expression()
		s := statement{
			header: node.Kind != unstable.KeyValue,
			start:  int(node.Raw.Offset), end: int(node.Raw.Offset + node.Raw.Length),
		}
		if !s.header {
			s.path = slices.Clone(under)
		}
		for keys := node.Key(); keys.Next(); {
			key := keys.Node()
			s.path, s.keyEnd = append(s.path, string(key.Data)), int(key.Raw.Offset+key.Raw.Length)
		}
		if s.header {
			under = s.path
			s.start = bytes.LastIndexByte(strict[:s.keyEnd], '\n') + 1
			s.end = s.keyEnd + bytes.IndexByte(strict[s.keyEnd:], ']') + 1
		}
		s.table = under
		e.statements = append(e.statements, s)
	}
	return nil
}

func (e *tomlEditor) Text() []byte { return []byte(e.text) }

func (e *tomlEditor) get(path ...string) any {
	var value any = e.values
	for _, name := range path {
		t, _ := value.(table)
		value = t[name]
	}
	return value
}

// put checks that the text then means what it should.
func (e *tomlEditor) put(value any, path ...string) error {
	parent, name := path[:len(path)-1], path[len(path)-1]
	i := slices.IndexFunc(e.statements, func(s statement) bool { return !s.header && hasPrefix(path, s.path) })
	if i >= 0 && len(parent) == 0 {
		e.keepComments(&e.statements[i])
	}
	siblings, _ := e.get(parent...).(table)
	switch {
	case i >= 0 && siblings != nil && slices.Equal(e.statements[i].path, parent) && len(parent) > 2:
		// An entry's variables may be an inline table, which is written anew.
		siblings[name] = value
		e.replace(e.statements[i].keyEnd, e.statements[i].end, " = "+inline(siblings))
	case value == nil:
		e.remove(path)
	case i >= 0 && slices.Equal(e.statements[i].path, path):
		e.replace(e.statements[i].keyEnd, e.statements[i].end, " = "+literal(value))
	default:
		e.add(path, literal(value))
	}
	if e.parse() != nil || !same(e.get(path...), value) {
		return fmt.Errorf("its %s are not written as tables such as [%[1]s.%s]", path[0], entryName)
	}
	return nil
}

// keepComments puts a copy of s above it, commented out, if s is a list with comments among its lines.
// Of the statements, only s has the right offsets afterwards.
func (e *tomlEditor) keepComments(s *statement) {
	if old := e.text[s.start:s.end]; strings.Contains(old, e.eol) && strings.Contains(old, "#") {
		kept := "# " + strings.ReplaceAll(old, e.eol, e.eol+"# ") + e.eol
		e.replace(s.start, s.start, kept)
		s.start, s.keyEnd, s.end = s.start+len(kept), s.keyEnd+len(kept), s.end+len(kept)
	}
}

func hasPrefix(path, prefix []string) bool {
	return slices.Equal(path[:min(len(path), len(prefix))], prefix)
}

// inline returns t as an inline table of strings, without its nil values.
func inline(t table) string {
	var pairs []string
	for _, name := range sortedNames(t) {
		if t[name] != nil {
			pairs = append(pairs, literal(name)+" = "+literal(fmt.Sprint(t[name])))
		}
	}
	return "{ " + strings.Join(pairs, ", ") + " }"
}

func (e *tomlEditor) replace(start, end int, text string) {
	e.text = e.text[:start] + text + e.text[end:]
}

// add writes a line after the last key of the table that path is in. If there
// is none, a plain key goes first in the file, and a new table last.
func (e *tomlEditor) add(path []string, value string) {
	parent := path[:len(path)-1]
	for _, s := range slices.Backward(e.statements) {
		if hasPrefix(s.path, parent) && hasPrefix(parent, s.table) {
			end := s.end + strings.IndexAny(e.text[s.end:]+"\n", "\r\n\x00\x1a")
			e.replace(end, end, e.eol+strings.Join(path[len(s.table):], ".")+" = "+value)
			return
		}
	}
	line := path[len(parent)] + " = " + value + e.eol
	if len(parent) == 0 {
		e.text = line + e.text
		return
	}
	for e.text != "" && !strings.HasSuffix(e.text, e.eol+e.eol) {
		e.text += e.eol
	}
	e.text += "[" + strings.Join(parent, ".") + "]" + e.eol + line
}

// remove drops the statements at and under path, each with its line unless that has a comment.
func (e *tomlEditor) remove(path []string) {
	for _, s := range slices.Backward(e.statements) {
		if !hasPrefix(s.path, path) {
			continue
		}
		before, after := e.text[:s.start], strings.TrimLeft(e.text[s.end:], " \t")
		if rest, ok := strings.CutPrefix(after, e.eol); ok {
			before, after = strings.TrimRight(before, " \t"), rest
			if s.header && strings.HasSuffix(before, e.eol+e.eol) {
				before = strings.TrimSuffix(before, e.eol)
			}
		}
		e.text = before + after
	}
}
