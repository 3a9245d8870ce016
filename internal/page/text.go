package page

import (
	"context"
	"path"
	"strings"

	"pacfetch/internal/page/meta"
	"pacfetch/internal/page/passage"
	"pacfetch/internal/page/section"
	"pacfetch/internal/page/signs"
	"pacfetch/internal/text"
)

// readText presents a body that is already text, and so needs no conversion.
func readText(ctx context.Context, in Input, mediaType string, kind kind, opts Options) (doc Document, err error) {
	d := decode(in, kind)
	source := string(d.text)
	// Code hosts serve JSON as plain text.
	isJSON := kind == kindJSON ||
		kind == kindText && (looksJSON(opening(d.text[:min(len(d.text), 1024)]), d.text) || isJSONLines(source))
	if notebook := notebookText(source, isJSON, opts); notebook != "" {
		source, mediaType, kind, isJSON = notebook, "text/markdown", kindText, false
	}
	switch feed := parseFeed(ctx, source, kind, opts); {
	case feed != nil:
		doc, err = readFeed(ctx, in, feed, opts)
		isJSON = false
	case opts.Section != "" && kind != kindText:
		err = noSections(mediaType)
	case isJSON && opts.Format != Raw && opts.Format != Links && opts.Format != Outline && opts.Section == "":
		doc.Content = text.Clean(text.ReadableJSON(source))
	case kind == kindText:
		doc, err = readProse(in, source, isMarkdown(in, mediaType), opts)
	case opts.Format == Raw:
		doc.Content = source
	case kind == kindXML:
		doc = present(in, opts.Format, meta.ScanTitle(source), clean(source))
	default:
		doc = present(in, opts.Format, "", clean(source))
	}
	if isJSON && err == nil {
		err = summarizeJSON(ctx, &doc, source, opts.Format)
	}
	if kind == kindText {
		doc.Signs = signs.OfText(source)
		if opts.ListLinks {
			doc.Links = passage.Links(source)
		}
	}
	doc.Garbled, doc.Empty = d.doubtAbout(doc.Content), strings.TrimSpace(source) == ""
	return doc, err
}

// isMarkdown reports whether text is Markdown by its label or, if that only says it is text, by its name.
func isMarkdown(in Input, mediaType string) bool {
	if mediaType != "text/plain" || in.URL == nil {
		return strings.HasSuffix(mediaType, "markdown")
	}
	name := strings.ToLower(path.Base(in.URL.Path))
	ext := path.Ext(name)
	return ext == ".md" || ext == ".mdx" || ext == ".markdown" || ext == ".txt" && strings.HasPrefix(name, "llms")
}

// readProse presents Markdown or plain text.
func readProse(in Input, source string, isMarkdown bool, opts Options) (doc Document, err error) {
	if opts.Format == Raw && opts.Section == "" {
		doc.Content = source
		return doc, nil
	}
	t, title := clean(source), ""
	if isMarkdown {
		title = passage.Title(t.Content)
	}
	var notes []string
	if opts.Section != "" {
		headings := t.Headings()
		var i int
		if i, notes, err = section.Pick(section.HeadingsOf(headings), opts.Section); err == nil {
			t.Content = t.Section(headings[i])
		}
	}
	if isMarkdown && opts.NoLinks && opts.Format != Links && opts.Format != Raw {
		t.Content = passage.WithoutLinks(t.Content)
	}
	if id := fragment(opts); id != "" {
		headings := t.Headings()
		if i, _, missing := section.Pick(section.HeadingsOf(headings), "#"+id); missing == nil {
			notes, t.Mark = fragmentNote("#"+id, t.Content), headings[i].Start
		}
	}
	doc = present(in, opts.Format, title, t)
	doc.Notes = notes
	return doc, err
}

// clean returns the Text of a body that is shown as its author wrote it.
func clean(source string) passage.Text { return passage.Text{Content: text.Clean(source)} }

// present returns t in the given format.
func present(in Input, format Format, title string, t passage.Text) Document {
	doc := Document{Title: title}
	switch format {
	case Outline:
		doc.Content = t.Outline(t.Headings())
	case Links:
		doc.Content = linksInText(t.Content)
	case JSON:
		doc.Content = article{Title: title, Content: t.Content, TextContent: t.Content}.encode(in.URL)
	default:
		doc.Text = t
	}
	return doc
}
