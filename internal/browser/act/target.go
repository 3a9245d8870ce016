package act

import (
	"context"
	"crypto/rand"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"pacfetch/internal/browser/driver"
	"pacfetch/internal/fail"
)

// A target is an element as a person names it.
type target struct {
	text string // as given
	ref  string
	// role and name are set if text can be read as both, as in: button "Sign in".
	role, name string
	field      bool // it is to be filled
}

var (
	refSyntax  = regexp.MustCompile(`^(?:@?|ref=)(e\d+)$|\[(?:[^\]]*ref=)?(e\d+)\]$`)
	roleSyntax = regexp.MustCompile(`(?i)^(?:- |role=)?(button|link|textbox|searchbox|checkbox|radio|combobox|` +
		`spinbutton|slider|switch|tab|menuitem|option|heading|listitem|treeitem|img)` +
		`(?:\s*\[name=(.+)\]|(?:\s+name=|:\s*|\s+)(.+))$`)
)

func parseTarget(text string, field bool) (target, error) {
	t := target{text: strings.TrimSpace(text), field: field}
	if t.text == "" || len(t.text) > 2000 {
		return t, fail.New(fail.Invalid, "target is empty or too long").
			WithFix(`give a ref such as e3, a role and name such as button "Go", a label, text, or CSS`)
	}
	if m := refSyntax.FindStringSubmatch(t.text); m != nil {
		t.ref = m[1] + m[2]
	} else if m := roleSyntax.FindStringSubmatch(t.text); m != nil {
		t.role, t.name = strings.ToLower(m[1]), fold(trimQuotes(m[2]+m[3]))
	}
	return t, nil
}

// fold returns s as it is compared with what a person would type: without case, or runs of spaces.
func fold(s string) string { return strings.ToLower(strings.Join(strings.Fields(s), " ")) }

// trimQuotes returns s without the quotes around it.
func trimQuotes(s string) string {
	for _, pair := range [][2]string{{"'", "'"}, {"“", "”"}, {`"`, `"`}} {
		if len(s) > len(pair[0])+len(pair[1]) && strings.HasPrefix(s, pair[0]) && strings.HasSuffix(s, pair[1]) {
			if pair[0] == `"` {
				return unquote(s)
			}
			return s[len(pair[0]) : len(s)-len(pair[1])]
		}
	}
	return s
}

// A query is one reading of a target.
type query struct {
	role, name string
	partial    bool
}

// queries returns t's readings, best first. The page tries CSS last of the exact ones.
func (t target) queries() []query {
	whole := fold(trimQuotes(strings.TrimPrefix(t.text, "text=")))
	if t.role == "" {
		return []query{{name: whole}, {name: whole, partial: true}}
	}
	return []query{
		{role: t.role, name: t.name}, {name: whole},
		{role: t.role, name: t.name, partial: true}, {name: whole, partial: true},
	}
}

// match returns the controls that q means.
func (q query) match(elements []element, field bool) (found []element) {
	for _, e := range elements {
		name := fold(e.Name)
		exact := name == q.name || strings.TrimRight(name, " :：*") == q.name
		named := exact || q.partial && strings.Contains(name, q.name)
		suits := e.Role == q.role || q.role == "" && isControl(e.Role) && (!field || isField(e.Role))
		if named && suits {
			found = append(found, e)
		}
	}
	return found
}

// An element is a line of the accessibility tree, or something that js/find.js has found.
type element struct {
	Selector          string // a ref, or CSS
	Role, Name        string
	Checked, Disabled bool
	Editable          bool     // although its role is not a field's
	Focusable         bool     // although it is no control
	Options           []option // nil unless it is a select
	context           string   // the nearest text above it, to tell it from others of its name
}

type option struct{ Label, Value string }

func (e element) String() string { return fmt.Sprintf("%.30s %.60q", e.Role, e.Name) }

// found is what a search of the page turned up.
type found struct {
	Count    int
	Elements []element // the first few
	Hidden   bool      // there are matches that cannot be seen
}

// elementGrace is how long an element may take to appear and be enabled.
const elementGrace = 5 * time.Second

// Locate waits for the one element that a's target means, and keeps it in a. It does nothing if a has no target.
func (t *Tab) Locate(ctx context.Context, a *Action) error {
	if a.target == nil {
		return nil
	}
	var f found
	err := driver.PollFor(ctx, elementGrace, func() (_ bool, err error) {
		f, err = t.search(ctx, a.target)
		return f.Count > 1 || f.Count == 1 && !f.Elements[0].Disabled, err
	})
	switch {
	case err != nil:
		return err
	case f.Count > 1:
		return ambiguous(a.target, f)
	case f.Count == 0 && f.Hidden:
		return fail.New(fail.Invalid, "%.100q matches only elements that are hidden", a.target.text).
			WithFix("open what holds it first")
	case f.Count == 0:
		return fail.New(fail.Invalid, "nothing on the page matches %.100q", a.target.text).
			WithFix("take a browser_snapshot and use a ref from it")
	case f.Elements[0].Disabled:
		return fail.New(fail.Invalid, "%v is disabled or read-only", f.Elements[0]).
			WithFix("complete what the page needs first")
	}
	a.element = f.Elements[0]
	return nil
}

func ambiguous(t *target, f found) error {
	var list []string
	for _, e := range f.Elements {
		entry := fmt.Sprintf("%.200s (%v)", e.Selector, e)
		if e.context != "" {
			entry = fmt.Sprintf("%s (%v after %.40q)", e.Selector, e, e.context)
		}
		list = append(list, entry)
	}
	if more := f.Count - len(list); more > 0 {
		list = append(list, fmt.Sprintf("and %d more", more))
	}
	return fail.New(fail.Invalid, "%.100q is ambiguous: it matches %d elements: %s",
		t.text, f.Count, strings.Join(list, ", ")).
		WithFix("give one of these as the target")
}

// search looks for a target once. The accessibility tree comes first, since it has
// the browser's own names, and reaches into frames and shadow trees.
func (t *Tab) search(ctx context.Context, wanted *target) (found, error) {
	tree, state, err := t.Tree(ctx)
	if err != nil {
		return found{}, err
	}
	elements := parseTree(tree)
	if wanted.ref != "" {
		return t.followRef(wanted.ref, state, elements)
	}
	hidden := false
	for _, q := range wanted.queries() {
		matches := q.match(elements, wanted.field)
		if len(matches) > 0 && indexRef(matches, "") < 0 { // each has a ref
			if len(matches) > 1 {
				t.KeepRefs(tree, state) // the error gives its refs
			}
			return foundInTree(matches...), nil
		}
		f, err := t.searchPage(ctx, wanted, q)
		if err != nil || f.Count > 0 {
			return f, err
		}
		// Something that is only hidden must not give way to a looser match.
		hidden = hidden || f.Hidden
		if hidden && q.role == "" {
			break
		}
	}
	return found{Hidden: hidden}, nil
}

func indexRef(elements []element, ref string) int {
	return slices.IndexFunc(elements, func(e element) bool { return e.Selector == ref })
}

func foundInTree(elements ...element) found {
	const maxListed = 8
	return found{Count: len(elements), Elements: elements[:min(len(elements), maxListed)]}
}

func (t *Tab) searchPage(ctx context.Context, wanted *target, q query) (found, error) {
	mark := rand.Text()
	f, err := retryScript[found](ctx, t, "find", driver.Object{
		"target": strings.TrimPrefix(wanted.text, "css="), "field": wanted.field,
		"role": q.role, "name": q.name, "partial": q.partial, "mark": mark,
	})
	if len(f.Elements) == 0 {
		f.Count = 0
	} else if f.Count == 1 {
		f.Elements[0].Selector = `[data-pacfetch="` + mark + `"]`
	}
	return f, err
}

// followRef finds among elements the one that had ref when the agent saw it. Unless the driver has kept
// the ref, that is the one in the same place among those of its role and name, if they are still as many.
func (t *Tab) followRef(ref string, state PageState, elements []element) (found, error) {
	old := parseTree(t.shown.tree)
	i := indexRef(old, ref)
	if i < 0 || t.shown.document != state.Document {
		return found{}, fail.New(fail.Invalid, "ref %s is not in the latest snapshot of this page", ref).
			WithFix("take a new browser_snapshot")
	}
	was := old[i]
	if i := indexRef(elements, ref); i >= 0 && elements[i].Role == was.Role && t.StableRefs {
		return foundInTree(elements[i]), nil
	}
	differs := func(e element) bool { return e.Role != was.Role || e.Name != was.Name || e.Selector == "" }
	before, now := slices.DeleteFunc(old, differs), slices.DeleteFunc(elements, differs)
	if len(before) != len(now) {
		return found{}, fail.New(fail.Invalid, "the page has changed since ref %s was %v", ref, was).
			WithFix("take a new browser_snapshot")
	}
	return foundInTree(now[indexRef(before, ref)]), nil
}
