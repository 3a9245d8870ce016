package config

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/pelletier/go-toml/v2"
	"github.com/spf13/pflag"

	"pacfetch/internal/fail"
	"pacfetch/internal/textfile"
)

const (
	// fileVersion is the format that this release reads. A file without a version is version 1.
	fileVersion  = 1
	maxFileBytes = 1 << 20
)

// tables are the parts of the file that have no flag.
type tables struct {
	Version    int          `toml:"version"`
	ProxyAuth  []Credential `toml:"proxy-auth"`
	SiteAuth   []SiteLogin  `toml:"site-auth"`
	ClientCert []ClientCert `toml:"client-cert"`
	OAuth      []Provider   `toml:"oauth"`
}

// isTable reports whether key names a field of tables.
func isTable(key string) bool {
	return slices.Contains([]string{"version", "proxy-auth", "site-auth", "client-cert", "oauth"}, key)
}

func (s *Settings) loadFile(getenv func(string) string) error {
	if s.File == "" {
		return nil
	}
	data, err := textfile.Read(s.File, maxFileBytes)
	if errors.Is(err, fs.ErrNotExist) && s.File == usualFile() { // which clients' entries name too
		return nil
	}
	if errors.Is(err, textfile.ErrNotText) {
		return fail.New(fail.Invalid, "%w", err)
	}
	if err != nil {
		return fail.New(fail.Invalid, "cannot read the config file: %w", err).
			WithFix("check the path given by --config or PACFETCH_CONFIG")
	}
	// A comment may be in the system's old code page. A setting may not.
	isUTF8 := utf8.Valid(data)
	data = tidy(bytes.ToValidUTF8(data, []byte(undecoded)))
	var values map[string]any // TOML's strings, numbers and arrays
	if err := toml.Unmarshal(data, &values); err != nil {
		return s.syntaxError(data, err)
	}
	if before := strayEscape.Find(data); before != nil {
		return fail.New(fail.Invalid, "%s:%d: a backslash in double quotes turns the next letter into another character",
			s.File, bytes.Count(before, []byte("\n"))+1).
			WithFix(`use single quotes, as in 'CORP\tom' and 'C:\temp'`)
	}
	keys := slices.Sorted(maps.Keys(values))
	for _, key := range keys {
		if !isUTF8 && strings.Contains(fmt.Sprint(key, values[key]), undecoded) {
			return fail.New(fail.Invalid, "%s%s: %.60q has text that is not in UTF-8", s.File, lineOf(data, key), key).
				WithFix(saveAsUTF8)
		}
	}
	if err := s.loadTables(data, values, getenv); err != nil {
		return err
	}
	for _, key := range keys {
		if isTable(key) {
			continue
		}
		if err := s.setFromFile(key, values[key]); err != nil {
			return fail.New(fail.Invalid, "%s%s: %.60q: %w", s.File, lineOf(data, key), key, err)
		}
	}
	return nil
}

// tidy undoes what editors and web pages do to a file that TOML does not allow.
func tidy(data []byte) []byte {
	data = bytes.ReplaceAll(bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n")), []byte("\r"), []byte("\n"))
	var out []byte
	for line := range bytes.Lines(bytes.TrimRight(data, "\x00\x1a")) {
		line = bytes.Trim(line, " \t\n\u00a0\u3000\ufeff")
		out = append(append(out, line...), '\n')
	}
	return out
}

func (s *Settings) loadTables(data []byte, values map[string]any, getenv func(string) string) error {
	s.tables.Version = fileVersion
	err := toml.NewDecoder(bytes.NewReader(data)).DisallowUnknownFields().Decode(&s.tables)
	if s.tables.Version < fileVersion {
		return fail.New(fail.Invalid, "%s%s: there is no format version %d",
			s.File, lineOf(data, "version"), s.tables.Version).
			WithFix(fmt.Sprint("write version = ", fileVersion))
	}
	if s.tables.Version > fileVersion {
		return fail.New(fail.Invalid, "%s is in format version %d, and this pacfetch reads version %d",
			s.File, s.tables.Version, fileVersion).
			WithFix("upgrade pacfetch")
	}
	if strict, ok := errors.AsType[*toml.StrictMissingError](err); ok {
		// The plain settings are not fields, and are checked against the flags.
		strict.Errors = slices.DeleteFunc(strict.Errors, func(e toml.DecodeError) bool { return !isTable(e.Key()[0]) })
		if len(strict.Errors) == 0 {
			err = nil
		}
	} else if err != nil {
		if wrong := wrongType("", values, reflect.TypeFor[tables]()); wrong != nil {
			return fail.New(fail.Invalid, "%s%s: %w", s.File, lineOfError(err), wrong)
		}
	}
	if err != nil {
		return s.syntaxError(data, err)
	}
	return s.loadLogins(getenv)
}

// setFromFile applies one of the file's values, unless a flag or variable has set it.
func (s *Settings) setFromFile(key string, value any) error {
	f := s.flags.Lookup(strings.ReplaceAll(strings.ToLower(key), "_", "-"))
	if f == nil || f.Name == "config" {
		return errors.New("there is no such setting; `pacfetch config` lists them")
	}
	if source := s.Source(f.Name); source == s.File {
		return errors.New("it is set twice")
	} else if source != FromDefault {
		return nil
	}
	s.sources[f.Name] = s.File
	items, isArray := value.([]any)
	if _, isList := f.Value.(interface{ takesArray() }); !isArray || !isList {
		items = []any{value}
	}
	for _, item := range items {
		switch item.(type) {
		case string, int64, float64:
		default:
			if f.Value.Type() != "bool" {
				return fmt.Errorf("it is %s; give it a string or a number", typeName(item))
			}
		}
		if err := f.Value.Set(fmt.Sprint(item)); err != nil {
			if name, _ := findLookalike(fmt.Sprint(item)); name != "" {
				return fmt.Errorf("it has %s; %w", name, err)
			}
			return err
		}
	}
	s.anchor(f)
	return nil
}

// anchor makes a relative path start at the config file, since an MCP client
// starts pacfetch in a folder of its own choosing.
func (s *Settings) anchor(f *pflag.Flag) {
	v, ok := f.Value.(path)
	if !ok {
		return
	}
	p := *v.p
	isProgram := strings.HasSuffix(f.Name, "-bin") && filepath.Base(p) == p
	isNoFile := f.Name == "pac" && (p == "system" || p == "wpad" || strings.Contains(p, ":/"))
	if p == "" || filepath.IsAbs(p) || isProgram || isNoFile {
		return
	}
	*v.p = filepath.Join(filepath.Dir(s.File), p)
}

// lineOf returns ":N" for the line that sets key, or "".
func lineOf(data []byte, key string) string {
	for i, line := range strings.Split(string(data), "\n") {
		if name, _, _ := strings.Cut(line, "="); strings.Trim(name, " \t\"'[]") == key {
			return fmt.Sprintf(":%d", i+1)
		}
	}
	return ""
}
