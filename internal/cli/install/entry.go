package install

import (
	"bytes"
	"maps"
	"slices"
	"strings"

	"pacfetch/internal/text"
	"pacfetch/internal/weburl"
)

// entryName is what clients call the server.
const entryName = "pacfetch"

// An Entry says how a client starts pacfetch. Settings go in the environment,
// where other users cannot read them as they can arguments.
type Entry struct {
	Command string
	Env     map[string]string
	// Defaults are variables that are added unless the entry has them.
	Defaults map[string]string
	// Stale are variables that are removed unless Env has them.
	Stale []string
}

// changes returns the variables to set and to remove in an entry that has old.
func (e Entry) changes(old map[string]string) (set map[string]string, remove []string) {
	set = make(map[string]string)
	for name, value := range e.Defaults {
		if _, has := old[name]; !has {
			set[name] = value
		}
	}
	for name, value := range e.Env {
		// A login that the user has added to the same address stays.
		if before, has := old[name]; !has || before != value && weburl.Redact(before) != value {
			set[name] = value
		}
	}
	for _, name := range e.Stale {
		if _, has := old[name]; has && e.Env[name] == "" {
			remove = append(remove, name)
		}
	}
	return set, remove
}

// texts returns the string values of a decoded table, and "" for the others.
func texts(table map[string]any) map[string]string {
	out := make(map[string]string)
	for name, value := range table {
		out[name], _ = value.(string)
	}
	return out
}

func sortedNames[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }

// quote returns s as a string of JSON, which is one of TOML too.
func quote(s string) string {
	return strings.ReplaceAll(text.BareJSON(s), "\x7f", `\u007f`)
}

// lineEnd returns the line end that text uses.
func lineEnd(text []byte) string {
	if bytes.Contains(text, []byte("\r\n")) {
		return "\r\n"
	}
	return "\n"
}
