package page

import (
	"bytes"
	"context"
	"fmt"
	"image"
	"strings"

	"pacfetch/internal/fail"
	"pacfetch/internal/page/dom"
	"pacfetch/internal/page/pdf"
	"pacfetch/internal/text"
)

// Read presents in as opts ask. Its errors are of type *fail.Error. When a
// selector matches nothing, the page without it is returned beside the error.
func Read(ctx context.Context, in Input, opts Options) (Document, error) {
	var err error
	if opts.Format, err = ParseFormat(string(opts.Format)); err != nil {
		return Document{}, err
	}
	if opts.Format == Snapshot {
		return Document{}, fail.New(fail.Unsupported, "the snapshot format needs a browser engine").
			WithFix("choose a browser engine, or the outline format")
	}
	in.URL = withoutUser(in.URL)
	mediaType, kind := sniff(in)
	var doc Document
	switch {
	case kind == kindHTML:
		doc, err = readHTML(ctx, in, opts)
	case opts.Selector != "" && kind == kindXML:
		doc, err = selectXML(ctx, in, opts)
	case opts.Selector != "":
		err = notMarkup(mediaType)
	case kind == kindBinary, kind == kindPDF && opts.Format == Raw:
		doc = Document{Binary: true, Content: describe(mediaType, in.Body)}
	case kind == kindPDF:
		doc, err = readPDF(ctx, in, opts)
	default:
		doc = readText(in, kind, opts.Format)
	}
	doc.MediaType = mediaType
	if challengeHeader(in.Header) {
		doc.Needs, doc.Unsure = NeedChallenge, false
	}
	return doc, err
}

func notMarkup(mediaType string) error {
	return fail.New(fail.Unsupported, "selectors apply to HTML and XML, and this is %s", mediaType).
		WithFix("fetch it without a selector")
}

// describe returns a line about a body that is not text.
func describe(mediaType string, body []byte) string {
	if cfg, _, err := image.DecodeConfig(bytes.NewReader(body)); err == nil {
		return fmt.Sprintf("Image: %s, %d by %d pixels, %d bytes.", mediaType, cfg.Width, cfg.Height, len(body))
	}
	return fmt.Sprintf("Binary file: %s, %d bytes. To keep it, %s.", mediaType, len(body), saveAdvice)
}

// readText presents a body that is already text, and so needs no conversion.
func readText(in Input, kind kind, format Format) (doc Document) {
	d := decode(in, kind)
	source := string(d.text)
	switch {
	case format == Raw:
		doc.Content = source
	case kind == kindJSON && format != Links && format != Outline:
		doc.Content = text.Clean(escapeControls(source))
	case kind == kindXML:
		doc = present(in, format, scanTitle(source), text.Clean(source))
	default:
		doc = present(in, format, "", text.Clean(source))
	}
	doc.Garbled, doc.Empty = d.doubtAbout(doc.Content), strings.TrimSpace(source) == ""
	if doc.Thin = kind == kindText && len(source) <= maxThin; doc.Thin {
		first, _, _ := strings.Cut(source, "\n")
		doc.Notice = noticeIn([]string{first}, source)
	}
	return doc
}

// present returns text, which is clean, in a format other than Raw.
func present(in Input, format Format, title, text string) Document {
	switch format {
	case Outline:
		text = outline(text)
	case Links:
		text = linksInText(text)
	case JSON:
		text = article{Title: title, Content: text, TextContent: text}.encode(in.URL)
	}
	return Document{Title: title, Content: text}
}

func readPDF(ctx context.Context, in Input, opts Options) (Document, error) {
	file, err := pdf.Read(ctx, in.Body, opts.CacheDir)
	if err != nil {
		return Document{}, err
	}
	pages := make([]string, len(file.Pages))
	for i, text := range file.Pages {
		if text == "" {
			text = "(No text: this page is blank or a picture.)"
		}
		pages[i] = fmt.Sprintf("## Page %d of %d\n\n%s", i+1, len(pages), text)
	}
	return present(in, opts.Format, text.Brief(file.Title, maxTitle), text.Clean(strings.Join(pages, "\n\n"))), nil
}

// selectXML returns the selected elements' text, a paragraph each.
func selectXML(ctx context.Context, in Input, opts Options) (Document, error) {
	d := decode(in, kindXML)
	root, err := dom.ParseXML(ctx, d.text)
	if err != nil {
		return Document{}, err
	}
	nodes, err := selectOutermost(ctx, root, opts.Selector)
	if err != nil {
		return Document{}, err
	}
	if len(nodes) == 0 {
		return Document{}, noMatch(opts.Selector, "", root)
	}
	var doc Document
	if opts.Format == Raw || opts.Format == HTML {
		doc.Content = text.Clean(outerXML(nodes))
	} else {
		texts := make([]string, len(nodes))
		for i, n := range nodes {
			texts[i] = xmlText(n)
		}
		doc = present(in, opts.Format, "", text.Clean(strings.Join(texts, "\n\n")))
	}
	doc.Garbled = d.doubtAbout(doc.Content)
	return doc, nil
}
