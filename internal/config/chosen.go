package config

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"pacfetch/internal/fail"
	"pacfetch/internal/weburl"
)

// A Chosen is a setting that a flag, a variable or the file has set, in a form
// that can be written down: its value has no password, and holds in any folder.
type Chosen struct {
	Value string
	// IsList means that commas separate the value's items.
	IsList bool
	// HadLogin and WasRelative say how the value differs from the one in use.
	HadLogin, WasRelative bool
}

// Chosen returns by name the settings that the file has set, or else those that flags and
// variables have, other than the file's own path. Such a PAC file or program must exist.
func (s *Settings) Chosen(inFile bool) (chosen map[string]Chosen, err error) {
	chosen = make(map[string]Chosen)
	for _, e := range s.Entries() {
		f := s.flags.Lookup(e.Name)
		if f == nil || e.Name == "config" || e.Source == FromDefault || inFile != (e.Source == s.File) {
			continue
		}
		_, isPath := f.Value.(path)
		if !isPath && f.Value.Type() == "url" {
			e.Value = weburl.Redact(e.Value) // it may have no scheme
		}
		c := Chosen{Value: e.Value, HadLogin: e.Value != f.Value.String()}
		_, c.IsList = f.Value.(interface{ takesArray() })
		if isPath && !inFile && e.Value != "" {
			if c.Value, err = absolute(e.Name, e.Value); err != nil {
				return nil, fail.New(fail.Invalid, "--%s: %w", e.Name, err).WithFix("check the path")
			}
			c.WasRelative = c.Value != e.Value
		}
		chosen[e.Name] = c
	}
	return chosen, nil
}

func absolute(name, value string) (_ string, err error) {
	isURL := strings.Contains(value, "://") || strings.HasPrefix(value, "file:")
	switch {
	case name == "pac" && (value == "system" || value == "wpad" || isURL):
		return value, nil
	case name == "pac":
		_, err = os.Stat(value)
	case strings.HasSuffix(name, "-bin"):
		value, err = exec.LookPath(value)
	}
	if err != nil || filepath.IsAbs(value) {
		return value, err
	}
	return filepath.Abs(value)
}
