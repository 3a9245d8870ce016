package config

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/pelletier/go-toml/v2"
	"golang.org/x/text/width"

	"pacfetch/internal/fail"
)

const (
	// undecoded stands in the file's text for bytes that are not UTF-8.
	undecoded  = "\ufffd"
	saveAsUTF8 = "save the file as UTF-8"
)

// freeText matches the parts of a line where any character may stand: strings and a comment.
var freeText = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|'[^']*'|#.*`)

// strayEscape matches a file as far as the first escape such as \t or \n in double quotes. No
// setting needs one, so it is part of a Windows name or path. The first group passes over whole tokens.
var strayEscape = regexp.MustCompile(
	`^(?s:#[^\n]*\n|'''.*?'''|'[^'\n]+'|''[^']|"(?:[^"\\]|\\.)*"|[^"'#])*?"(?:[^"\\]|\\[\\"uU\n])*\\[befnrtx]`)

// syntaxError gives the position and not the line, which may hold a password.
func (s *Settings) syntaxError(data []byte, err error) error {
	fix := `write name = "value", with straight quotes, and put Windows paths in single quotes`
	if strict, ok := errors.AsType[*toml.StrictMissingError](err); ok {
		row, _ := strict.Errors[0].Position()
		return fail.New(fail.Invalid, "%s:%d: %.60q is not a setting",
			s.File, row, strings.Join(strict.Errors[0].Key(), ".")).
			WithFix("check its spelling, and put plain settings above the first [[table]]")
	}
	e, ok := errors.AsType[*toml.DecodeError](err)
	if !ok {
		return fail.New(fail.Invalid, "%s: %w", s.File, err).WithFix(fix)
	}
	row, column := e.Position()
	if lines := strings.Split(string(data), "\n"); row >= 1 && row <= len(lines) {
		if name, fix := findLookalike(freeText.ReplaceAllString(lines[row-1], "")); name != "" {
			return fail.New(fail.Invalid, "%s:%d: the line has %s", s.File, row, name).WithFix(fix)
		}
	}
	return fail.New(fail.Invalid, "%s:%d:%d: %w", s.File, row, column, err).WithFix(fix)
}

// findLookalike describes the first character of text that a word processor, a
// web page or an input method put in place of a plain one. With none, name is "".
func findLookalike(text string) (name, fix string) {
	for _, r := range text {
		plain := width.Narrow.String(string(r))
		switch {
		case r <= unicode.MaxASCII:
			continue
		case string(r) == undecoded:
			return "text that is not in UTF-8", saveAsUTF8
		case unicode.Is(unicode.Cf, r):
			return fmt.Sprintf("an invisible character (%U)", r), "type the line again"
		case r == '\u00a0', r == '\u202f':
			name, plain = "a no-break space", "a plain space"
		case r == '\u3000':
			name, plain = "a full-width space", "a plain space"
		case unicode.IsSpace(r):
			name, plain = "a typographic space", "a plain space"
		case unicode.Is(unicode.Quotation_Mark, r):
			name, plain = "a curly quote "+string(r), `a straight " or '`
		case len(plain) == 1:
			name = "a full-width " + string(r)
		case unicode.Is(unicode.Dash, r):
			name, plain = "a dash "+string(r), "-"
		case strings.ContainsRune("【】、。", r):
			name, plain = "a full-width "+string(r), map[rune]string{'【': "[", '】': "]", '、': ",", '。': "."}[r]
		default:
			continue
		}
		return fmt.Sprintf("%s (%U)", name, r), "type " + plain + " in its place"
	}
	return "", ""
}

// wrongType describes the first part of key's value that a field of type want cannot hold. It shows no value.
func wrongType(key string, value any, want reflect.Type) error {
	var fix string
	switch items, isArray := value.([]any); want.Kind() {
	case reflect.String:
		if _, ok := value.(string); !ok {
			fix = "put it in quotes, as one string"
		}
	case reflect.Int:
		if _, ok := value.(int64); !ok {
			fix = "write a whole number, without quotes"
		}
	case reflect.Slice:
		for _, item := range items {
			if err := wrongType(key, item, want.Elem()); err != nil {
				return err
			}
		}
		if !isArray && want.Elem().Kind() == reflect.Struct {
			return wrongType(key, value, want.Elem())
		} else if !isArray {
			fix = `write a list, such as ["a", "b"]`
		}
	case reflect.Map, reflect.Struct:
		table, ok := value.(map[string]any)
		for _, name := range slices.Sorted(maps.Keys(table)) {
			if err := wrongType(name, table[name], memberType(want, name)); err != nil {
				return err
			}
		}
		if !ok && want.Kind() == reflect.Struct {
			fix = "write it as a [[" + key + "]] section"
		} else if !ok {
			fix = `write a table, such as { name = "value" }`
		}
	}
	if fix == "" {
		return nil
	}
	return fmt.Errorf("%.60q is %s; %s", key, typeName(value), fix)
}

// memberType returns the type that a map or struct has for a key. An unknown key may hold anything.
func memberType(t reflect.Type, key string) reflect.Type {
	if t.Kind() == reflect.Map {
		return t.Elem()
	}
	for field := range t.Fields() {
		if strings.EqualFold(field.Tag.Get("toml"), key) {
			return field.Type
		}
	}
	return reflect.TypeFor[any]()
}

// typeName names the type of a value that TOML gave.
func typeName(value any) string {
	switch value.(type) {
	case string:
		return "a string"
	case int64:
		return "a number"
	case float64:
		return "a decimal number"
	case bool:
		return "true or false"
	case []any:
		return "a list"
	case map[string]any:
		return "a table"
	}
	return "a date or time"
}

// lineOfError returns ":N" for the line that the decoder stopped at, or "".
func lineOfError(err error) string {
	if e, ok := errors.AsType[*toml.DecodeError](err); ok {
		row, _ := e.Position()
		return fmt.Sprintf(":%d", row)
	}
	return ""
}
