package page

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"pacfetch/internal/fail"
	"pacfetch/internal/page/jsonpath"
	"pacfetch/internal/text"
)

func isJSONPath(selector string) bool { return strings.HasPrefix(strings.TrimSpace(selector), "$") }

// summarizeJSON gives doc the shape of source if its outline was asked for, or else a note of it if source is long.
func summarizeJSON(ctx context.Context, doc *Document, source string, format Format) error {
	if format != Outline {
		if len(source) > longPage && format != Links {
			doc.Notes = append(doc.Notes, fmt.Sprintf("this is JSON of %d bytes; the outline format shows its shape, "+
				"and a JSONPath selector such as $.name returns a part", len(source)))
		}
		return nil
	}
	data, err := jsonpath.Read(asOneValue(source))
	if fail.Is(err, fail.Unsupported) {
		return nil // it is only text, and has that outline
	}
	if err != nil {
		return err
	}
	shape, err := data.Shape(ctx)
	doc.Content = text.Clean(text.ReadableJSON(shape))
	return err
}

// isJSONLines reports whether source is JSON Lines: a whole value on its first line, and more after it.
func isJSONLines(source string) bool {
	first, rest, _ := strings.Cut(strings.TrimSpace(source), "\n")
	return rest != "" && strings.ContainsAny(first[:1], "{[") && json.Valid([]byte(first))
}

// asOneValue returns JSON Lines as an array, and any other source as it is.
func asOneValue(source string) string {
	if !isJSONLines(source) {
		return source
	}
	lines := slices.DeleteFunc(strings.Split(source, "\n"), func(line string) bool {
		return strings.TrimSpace(line) == ""
	})
	return "[" + strings.Join(lines, ",") + "]"
}

// readJSON returns the values of a body to which JSONPath is to be applied.
func readJSON(in Input, mediaType string, k kind) (*jsonpath.Data, decoding, error) {
	if k != kindJSON && k != kindText {
		return nil, decoding{}, fail.New(fail.Unsupported, "a selector that starts with $ is JSONPath, and this is %s",
			mediaType).
			WithFix("use a CSS selector on HTML and XML, and none on other types")
	}
	d := decode(in, k)
	data, err := jsonpath.Read(asOneValue(string(d.text)))
	return data, d, err
}

// selectJSON returns what a JSONPath selects, as JSON.
func selectJSON(ctx context.Context, in Input, mediaType string, k kind, opts Options) (Document, error) {
	path, err := compilePath(opts.Selector)
	if err != nil {
		return Document{}, err
	}
	data, d, err := readJSON(in, mediaType, k)
	if err != nil {
		return Document{}, err
	}
	selected, err := path.Select(ctx, data)
	if err != nil {
		return Document{}, err
	}
	if selected == "" {
		shape, _ := data.Shape(ctx) // only a hint
		return Document{}, fail.New(fail.Invalid, "the JSONPath %q matches nothing; the data has %s", opts.Selector,
			text.Brief(strings.ReplaceAll(shape, "\n", "; "), 400)).WithFix("see its whole shape in the outline format")
	}
	doc := Document{Text: clean(text.ReadableJSON(selected))}
	switch opts.Format {
	case Links:
		doc.Content = linksInText(doc.Content)
	case Outline:
		err = summarizeJSON(ctx, &doc, selected, Outline)
	}
	doc.Garbled = d.doubtAbout(doc.Content)
	return doc, err
}

func compilePath(selector string) (*jsonpath.Path, error) {
	if len(selector) > maxSelector {
		return nil, fail.New(fail.Invalid, "the JSONPath %q is over %d bytes long", text.Brief(selector, 40), maxSelector)
	}
	path, err := jsonpath.Parse(strings.TrimSpace(selector))
	if err != nil {
		return nil, fail.New(fail.Invalid, "bad JSONPath %q: %w", selector, err).
			WithFix(`write one such as "$.items[0].name", "$['a-b']" or "$..items[?@.price < 10]"`)
	}
	return path, nil
}
