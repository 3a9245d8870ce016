package config

import (
	"cmp"
	"errors"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/pflag"
)

// These are the kinds of setting, as pflag.Values. Each forgives stray spaces.

type text struct {
	p    *string
	kind string
}

func (v text) Type() string   { return v.kind }
func (v text) String() string { return *v.p }

func (v text) Set(s string) error {
	*v.p = unquote(s)
	return nil
}

// unquote drops the quotes that Windows adds to a copied path and keeps in a variable.
func unquote(s string) string {
	s = strings.TrimSpace(s)
	if inner, ok := strings.CutPrefix(s, `"`); ok && strings.Index(inner, `"`) == len(inner)-1 {
		return strings.TrimSuffix(inner, `"`)
	}
	return s
}

// A path expands a leading ~, since no shell does that for an MCP client.
type path text

func (v path) Type() string   { return v.kind }
func (v path) String() string { return *v.p }

func (v path) Set(s string) (err error) {
	*v.p, err = ExpandHome(unquote(s))
	return err
}

// ExpandHome replaces a leading ~ in a path with the user's home folder.
func ExpandHome(s string) (string, error) {
	if s != "~" && !strings.HasPrefix(s, "~/") && !strings.HasPrefix(s, `~\`) {
		return s, nil
	}
	home, err := os.UserHomeDir()
	return filepath.Join(home, s[1:]), err
}

// A list grows with each Set.
type list struct {
	p    *[]string
	kind string
}

func (v list) Type() string   { return v.kind }
func (v list) String() string { return strings.Join(*v.p, ",") }

func (list) takesArray() {}

func (v list) Set(s string) error {
	isSeparator := func(r rune) bool { return strings.ContainsRune(",，; \t\r\n\u00a0\u3000", r) }
	*v.p = append(*v.p, strings.FieldsFunc(unquote(s), isSeparator)...)
	return nil
}

type choice struct {
	p       *string
	options []string
}

func (choice) Type() string     { return "name" }
func (v choice) String() string { return *v.p }

func (v choice) Set(s string) error {
	s = strings.ToLower(unquote(s))
	if !slices.Contains(v.options, s) {
		return errors.New("use one of " + strings.Join(v.options, ", "))
	}
	*v.p = s
	return nil
}

// choices is a list whose items are each a choice.
type choices struct {
	list
	options []string
}

func (v choices) Set(s string) error {
	err := v.list.Set(s)
	for i, item := range *v.p {
		err = cmp.Or(err, choice{&(*v.p)[i], v.options}.Set(item))
	}
	return err
}

// Duration returns a value for a command's own flag that reads as --timeout does.
func Duration(p *time.Duration) pflag.Value { return duration{p} }

type duration struct{ p *time.Duration }

func (duration) Type() string     { return "duration" }
func (v duration) String() string { return v.p.String() }

func (v duration) Set(s string) error {
	s = strings.ToLower(strings.Join(strings.Fields(unquote(s)), ""))
	if strings.Trim(s, "0123456789.") == "" {
		s += "s"
	}
	d, err := time.ParseDuration(s)
	if err != nil || d <= 0 {
		return errors.New("give a positive number of seconds, or a duration such as 90s or 5m")
	}
	*v.p = d
	return nil
}

// Count returns a value for a command's own flag that reads as --per-host does.
func Count(p *int) pflag.Value { return count{p} }

type count struct{ p *int }

func (count) Type() string     { return "n" }
func (v count) String() string { return strconv.Itoa(*v.p) }

func (v count) Set(s string) error {
	n, err := strconv.Atoi(unquote(s))
	if err != nil || n < 1 || n > 10000 {
		return errors.New("give a whole number from 1 to 10000")
	}
	*v.p = n
	return nil
}

// A number of tokens may end in k, for 1024.
type tokens struct{ p *int }

func (tokens) Type() string     { return "n" }
func (v tokens) String() string { return strconv.Itoa(*v.p) }

func (v tokens) Set(s string) error {
	digits, thousands := strings.CutSuffix(strings.ToLower(unquote(s)), "k")
	n, err := strconv.ParseInt(digits, 10, 32)
	if thousands {
		n <<= 10
	}
	if err != nil || n != 0 && n < 1024 || n > 1<<24 {
		return errors.New("give a number of tokens from 1024, such as 8192 or 32k")
	}
	*v.p = int(n)
	return nil
}

type rate struct{ p *float64 }

func (rate) Type() string     { return "n" }
func (v rate) String() string { return strconv.FormatFloat(*v.p, 'g', -1, 64) }

func (v rate) Set(s string) error {
	n, err := strconv.ParseFloat(unquote(s), 64)
	if err != nil || math.IsNaN(n) || n != 0 && n < 0.0001 {
		return errors.New("give a number of requests a second, such as 2 or 0.5, or 0 for no limit")
	}
	*v.p = n
	return nil
}

// A size is in bytes. Its units are powers of 1024.
type size struct{ p *int64 }

func (size) Type() string { return "size" }

func (v size) String() string {
	if *v.p%(1<<20) == 0 {
		return strconv.FormatInt(*v.p>>20, 10) + "MB"
	}
	return strconv.FormatInt(*v.p, 10)
}

func (v size) Set(s string) error {
	s = strings.ToUpper(unquote(s))
	number := strings.TrimRight(s, "KMGIB")
	unit := strings.TrimSuffix(strings.TrimSuffix(s[len(number):], "B"), "I")
	shift, ok := map[string]int{"": 0, "K": 10, "M": 20, "G": 30}[unit]
	n, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
	n = math.Ldexp(n, shift)
	if err != nil || !ok || !(n >= 1 && n <= 1<<40) {
		return errors.New("give a size such as 500KB or 50MB")
	}
	*v.p = int64(n)
	return nil
}
