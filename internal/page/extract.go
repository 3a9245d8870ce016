package page

import (
	"context"
	"maps"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"pacfetch/internal/fail"
	"pacfetch/internal/memory"
	"pacfetch/internal/page/css"
	"pacfetch/internal/page/dom"
	"pacfetch/internal/page/markdown"
	"pacfetch/internal/page/meta"
	"pacfetch/internal/text"
	"pacfetch/internal/weburl"
)

// maxExtract bounds a result: nested matches each repeat the text inside them.
const maxExtract = 50 << 20

// Extract returns a JSON object that gives, under each name in selectors, what
// that selector matches in an HTML or XML body: null for nothing, a string for
// one element, and a list for several.
//
// A selector yields text, or an attribute if it ends in "@name". Addresses in
// href, src and action are made absolute. The count is of the selectors that matched.
func Extract(ctx context.Context, in Input, selectors map[string]string) (object string, matched int, err error) {
	fields, err := compileFields(selectors)
	if err != nil {
		return "", 0, err
	}
	in.URL = weburl.WithoutLogin(in.URL)
	mediaType, kind := sniff(in)
	free, err := memory.Work(ctx, cost(in, kind, Options{Format: Outline})) // which also builds one tree
	if err != nil {
		return "", 0, err
	}
	defer free()
	var root *html.Node
	switch kind {
	case kindHTML:
		root, err = parse(ctx, in, decode(in, kind).text)
	case kindXML:
		root, err = dom.ParseXML(ctx, decode(in, kind).text)
	default:
		err = fail.New(fail.Unsupported, "selectors apply to HTML and XML, and this is %s", mediaType).
			WithFix("fetch it instead; there, a selector that starts with $ picks from JSON")
	}
	if err != nil {
		return "", 0, err
	}
	base, elements, stripper := meta.Read(root, in.URL, nil).Base, css.Index(root), dom.NewStripper(root)
	result, size := map[string]values{}, 0
	for _, f := range fields {
		nodes, err := elements.All(ctx, f.matcher)
		if err != nil {
			return "", 0, err
		}
		var found values
		for _, n := range nodes {
			if ctx.Err() != nil {
				return "", 0, dom.Interrupted(ctx)
			}
			if v, ok := f.value(n, kind, base, stripper); ok {
				found = append(found, text.Clean(v))
				size += len(v)
			}
			if size > maxExtract {
				return "", 0, fail.New(fail.TooLarge, "the selector for %q yields over %d MB", f.name, maxExtract>>20).
					WithFix("narrow it")
			}
		}
		result[f.name], matched = found, matched+min(len(found), 1)
	}
	return text.JSON(result), matched, nil
}

// CheckSelectors returns the error that Extract would for a bad selector, so
// that a caller can learn of it before fetching.
func CheckSelectors(selectors map[string]string) error {
	_, err := compileFields(selectors)
	return err
}

// A field is one named selector.
type field struct {
	name    string
	matcher css.Selector
	attr    string // empty for the text
}

func compileFields(selectors map[string]string) ([]field, error) {
	if len(selectors) == 0 {
		return nil, fail.New(fail.Invalid, "no selectors were given").WithFix(`name at least one, as in {"title": "h1"}`)
	}
	var fields []field
	for _, name := range slices.Sorted(maps.Keys(selectors)) {
		selector, attr := splitAttribute(selectors[name])
		m, err := compile(selector)
		if err != nil {
			e := fail.From(err, fail.Invalid)
			return nil, fail.New(fail.Invalid, "%q: %s", name, e.Cause).WithFix(e.Fix)
		}
		fields = append(fields, field{name, m, attr})
	}
	return fields, nil
}

// splitAttribute splits "a.next@href". An @ in a quoted value or after a
// backslash belongs to the CSS.
func splitAttribute(selector string) (elements, attr string) {
	i := strings.LastIndexByte(selector, '@')
	if i <= 0 || selector[i-1] == '\\' {
		return selector, ""
	}
	attr = strings.ToLower(strings.TrimSpace(selector[i+1:]))
	if attr == "" || strings.ContainsAny(attr, `]"') `) {
		return selector, ""
	}
	return strings.TrimSpace(selector[:i]), attr
}

func (f field) value(n *html.Node, k kind, base *url.URL, s *dom.Stripper) (string, bool) {
	switch f.attr {
	case "":
	case "href", "src", "action":
		v, ok := dom.Lookup(n, f.attr)
		if absolute := dom.Resolve(base, v); absolute != "" {
			v = absolute
		}
		return v, ok
	default:
		return dom.Lookup(n, f.attr)
	}
	switch {
	case k == kindXML:
		return xmlText(n), true
	case n.DataAtom == atom.Meta:
		return dom.Lookup(n, "content")
	case n.DataAtom == atom.Pre, n.Parent.DataAtom == atom.Pre && n.DataAtom == atom.Code:
		listing := dom.Clone(n)
		s.Restyle(listing)
		return markdown.Source(listing), true
	}
	return dom.Text(n), true
}

// values are a selector's matches.
type values []string

func (v values) MarshalJSON() ([]byte, error) {
	if len(v) == 1 {
		return []byte(text.JSON(v[0])), nil
	}
	return []byte(text.JSON([]string(v))), nil
}
