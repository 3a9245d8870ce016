package page

import (
	"context"
	"path"
	"strings"

	"pacfetch/internal/page/dom"
	"pacfetch/internal/page/markdown"
	"pacfetch/internal/text"
)

// readText presents a body that is already text, and so needs no conversion.
func readText(ctx context.Context, in Input, mediaType string, kind kind, opts Options) (doc Document, err error) {
	d := decode(in, kind)
	source := string(d.text)
	switch {
	case kind == kindText:
		doc, err = readProse(in, source, isMarkdown(in, mediaType), opts)
	case opts.Format == Raw:
		doc.Content = source
	case kind == kindJSON && opts.Format != Links && opts.Format != Outline:
		doc.Content = text.Clean(escapeControls(source))
	case kind == kindXML:
		doc = present(in, opts.Format, scanTitle(source), text.Clean(source))
	default:
		doc = present(in, opts.Format, "", text.Clean(source))
	}
	switch {
	case err != nil:
	case kind == kindXML && isFeed(source):
		err = summarizeFeed(ctx, &doc, in, source, opts)
	// Code hosts serve JSON as plain text.
	case kind == kindJSON, kind == kindText && looksJSON(opening(d.text[:min(len(d.text), 1024)]), d.text):
		err = summarizeJSON(ctx, &doc, source, opts.Format)
	}
	doc.Garbled, doc.Empty = d.doubtAbout(doc.Content), strings.TrimSpace(source) == ""
	if doc.Thin = kind == kindText && len(source) <= maxThin; doc.Thin {
		first, _, _ := strings.Cut(source, "\n")
		doc.Notice = noticeIn([]string{first}, source)
	}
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
		return Document{Content: source}, nil
	}
	content, title := text.Clean(source), ""
	if isMarkdown {
		title = markdownTitle(content)
	}
	var notes []string
	if opts.Section != "" {
		headings := writtenHeadings(content)
		var i int
		if i, notes = pick(headings, opts.Section); i < 0 {
			err = noSection(opts.Section, headings)
		} else {
			content = textSection(content, headings, i)
		}
	} else if id := fragment(in, opts); id != "" && withID(writtenHeadings(content), id) >= 0 {
		notes = fragmentNote("#"+id, content)
	}
	if isMarkdown && opts.NoLinks && opts.Format != Links && opts.Format != Raw {
		content = withoutLinks(content)
	}
	doc = present(in, opts.Format, title, content)
	doc.Notes = notes
	return doc, err
}

// markdownTitle returns the title in the front matter, or else an early heading of the first level.
func markdownTitle(content string) string {
	for line := range strings.Lines(frontMatter(content)) {
		if title, ok := strings.CutPrefix(line, "title:"); ok && dom.Size(title) > 0 {
			return text.Brief(strings.Trim(title, " \"'\n"), maxTitle)
		}
	}
	for _, h := range writtenHeadings(content[:runeStart(content, min(len(content), 16<<10))]) {
		if h.level == 1 {
			return h.text
		}
	}
	return ""
}

// withoutLinks returns Markdown without the addresses of its links and images. Code stays as it is.
func withoutLinks(content string) string {
	var (
		b         strings.Builder
		f         fence
		start, at int // of the prose that is yet to be written
	)
	for line := range strings.Lines(content) {
		if inCode := f.scan(line); inCode || markdown.IsLinkDefinition(line) {
			b.WriteString(markdown.WithoutLinks(content[start:at]))
			if start = at + len(line); inCode {
				b.WriteString(line)
			}
		}
		at += len(line)
	}
	return b.String() + markdown.WithoutLinks(content[start:])
}

// present returns text, which is clean, in the given format.
func present(in Input, format Format, title, text string) Document {
	switch format {
	case Outline:
		text = outline(text, writtenHeadings(text))
	case Links:
		text = linksInText(text)
	case JSON:
		text = article{Title: title, Content: text, TextContent: text}.encode(in.URL)
	}
	return Document{Title: title, Content: text}
}
