package browser

import (
	"context"
	"crypto/rand"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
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
	refSyntax  = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(?:@?|ref=)(e\d+)$|\[(?:[^\]]*ref=)?(e\d+)\]$`) })
	roleSyntax = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)^(?:- |role=)?(button|link|textbox|searchbox|checkbox|radio|combobox|spinbutton|slider|switch|tab|` +
			`menuitem|option|heading|listitem|treeitem|img)(?:\s*\[name=(.+)\]|(?:\s+name=|:\s*|\s+)(.+))$`)
	})
)

func parseTarget(text string, field bool) (target, error) {
	t := target{text: strings.TrimSpace(text), field: field}
	if t.text == "" || len(t.text) > 2000 {
		return t, fail.New(fail.Invalid, "target is empty or too long").WithFix(`give a ref such as e3, a role and name such as button "Go", a label, text, or CSS`)
	}
	if m := refSyntax().FindStringSubmatch(t.text); m != nil {
		t.ref = m[1] + m[2]
	} else if m := roleSyntax().FindStringSubmatch(t.text); m != nil {
		t.role, t.name = strings.ToLower(m[1]), fold(bare(m[2]+m[3]))
	}
	return t, nil
}

// fold returns s as it is compared with what a person would type: without case, or runs of spaces.
func fold(s string) string { return strings.ToLower(strings.Join(strings.Fields(s), " ")) }

// bare returns s without the quotes around it.
func bare(s string) string {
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
	whole := fold(bare(strings.TrimPrefix(t.text, "text=")))
	if t.role == "" {
		return []query{{name: whole}, {name: whole, partial: true}}
	}
	return []query{{role: t.role, name: t.name}, {name: whole}, {role: t.role, name: t.name, partial: true}, {name: whole, partial: true}}
}

// match returns the controls that q means.
func (q query) match(nodes []node, field bool) (found []node) {
	for _, n := range nodes {
		name := fold(n.name)
		named := name == q.name || strings.TrimRight(name, " :：*") == q.name || q.partial && strings.Contains(name, q.name)
		suits := n.role == q.role || q.role == "" && n.isControl() && (!field || isField(n.role))
		if named && suits {
			found = append(found, n)
		}
	}
	return found
}

// An element is what a target came to.
type element struct {
	Selector          string // a ref, or CSS
	Role, Name        string
	Checked, Disabled bool
	Editable          bool     // although its role is not a field's
	Focusable         bool     // although it is no control
	Options           []option // nil unless it is a select
	context           string
}

type option struct{ Label, Value string }

func (n node) element() element {
	return element{
		Selector: n.ref, Role: n.role, Name: n.name, Checked: n.has("checked"), Disabled: n.has("disabled"),
		Editable: n.has("contenteditable") || n.has("editable"), Focusable: n.has("tabindex"), Options: n.options, context: n.context,
	}
}

func (e element) String() string { return fmt.Sprintf("%.30s %.60q", e.Role, e.Name) }

// found is what a search of the page turned up.
type found struct {
	Count    int
	Elements []element // the first few
	Hidden   bool      // there are matches that cannot be seen
}

// elementGrace is how long an element may take to appear and be enabled.
const elementGrace = 5 * time.Second

// locate waits for the one element that t means.
func (s *session) locate(ctx context.Context, t target) (element, error) {
	limit := driver.Grace(ctx, elementGrace)
	var f found
	err := driver.Poll(ctx, func() (_ bool, err error) {
		if f, err = s.search(ctx, t); err != nil {
			return false, err
		}
		return f.Count > 1 || f.Count == 1 && !f.Elements[0].Disabled || time.Now().After(limit), nil
	})
	switch {
	case err != nil:
		return element{}, err
	case f.Count > 1:
		return element{}, ambiguous(t, f)
	case f.Count == 0 && f.Hidden:
		return element{}, fail.New(fail.Invalid, "%.100q matches only elements that are hidden", t.text).WithFix("open what holds it first")
	case f.Count == 0:
		return element{}, fail.New(fail.Invalid, "nothing on the page matches %.100q", t.text).WithFix("take a browser_snapshot and use a ref from it")
	case f.Elements[0].Disabled:
		return element{}, fail.New(fail.Invalid, "%v is disabled or read-only", f.Elements[0]).WithFix("complete what the page needs first")
	}
	return f.Elements[0], nil
}

func ambiguous(t target, f found) error {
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
	return fail.New(fail.Invalid, "%.100q is ambiguous: it matches %d elements: %s", t.text, f.Count, strings.Join(list, ", ")).
		WithFix("give one of these as the target")
}

// search looks for t once. The accessibility tree comes first, since it has
// the browser's own names, and reaches into frames and shadow trees.
func (s *session) search(ctx context.Context, t target) (found, error) {
	tree, state, err := s.view.tree(ctx)
	if err != nil {
		return found{}, err
	}
	nodes := parseTree(tree)
	if t.ref != "" {
		return s.followRef(t.ref, state, nodes)
	}
	hidden := false
	for _, q := range t.queries() {
		if matches := q.match(nodes, t.field); len(matches) > 0 && !slices.ContainsFunc(matches, func(n node) bool { return n.ref == "" }) {
			if len(matches) > 1 {
				s.shown = shown{document: state.Document, tree: tree} // the error gives its refs
			}
			return foundNodes(matches), nil
		}
		f, err := s.searchPage(ctx, t, q)
		if err != nil || f.Count > 0 {
			return f, err
		}
		// Something that is only hidden must not give way to a looser match.
		if hidden = hidden || f.Hidden; hidden && q.role == "" {
			break
		}
	}
	return found{Hidden: hidden}, nil
}

func foundNodes(nodes []node) found {
	const maxListed = 8
	f := found{Count: len(nodes)}
	for _, n := range nodes[:min(len(nodes), maxListed)] {
		f.Elements = append(f.Elements, n.element())
	}
	return f
}

func (s *session) searchPage(ctx context.Context, t target, q query) (f found, err error) {
	mark := rand.Text()
	err = retry(ctx, func() (err error) {
		f, err = callScript[found](ctx, s.view, "find", driver.Object{
			"target": strings.TrimPrefix(t.text, "css="), "role": q.role, "name": q.name, "partial": q.partial, "field": t.field, "mark": mark,
		})
		return err
	})
	if len(f.Elements) == 0 {
		f.Count = 0
	} else if f.Count == 1 {
		f.Elements[0].Selector = `[data-pacfetch="` + mark + `"]`
	}
	return f, err
}

// shown is the tree whose refs the agent has.
type shown struct{ document, tree string }

// followRef finds in nodes the element that had ref when the agent saw it.
func (s *session) followRef(ref string, state pageState, nodes []node) (found, error) {
	old := parseTree(s.shown.tree)
	i := slices.IndexFunc(old, func(n node) bool { return n.ref == ref })
	if i < 0 || s.shown.document != state.Document {
		return found{}, fail.New(fail.Invalid, "ref %s is not in the latest snapshot of this page", ref).WithFix("take a new browser_snapshot")
	}
	was := old[i]
	if i := slices.IndexFunc(nodes, func(n node) bool { return n.ref == ref && n.role == was.role }); i >= 0 && s.view.StableRefs {
		return foundNodes(nodes[i : i+1]), nil
	}
	namesakes := func(nodes []node) []node {
		return slices.DeleteFunc(slices.Clone(nodes), func(n node) bool { return n.role != was.role || n.name != was.name || n.ref == "" })
	}
	before, now := namesakes(old), namesakes(nodes)
	if len(before) != len(now) {
		return found{}, fail.New(fail.Invalid, "the page has changed since ref %s was %v", ref, was.element()).WithFix("take a new browser_snapshot")
	}
	i = slices.IndexFunc(before, func(n node) bool { return n.ref == ref })
	return foundNodes(now[i : i+1]), nil
}
