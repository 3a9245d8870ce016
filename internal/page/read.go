package page

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"image"
	"strings"

	"pacfetch/internal/fail"
	"pacfetch/internal/memory"
	"pacfetch/internal/page/dom"
	"pacfetch/internal/page/meta"
	"pacfetch/internal/page/passage"
	"pacfetch/internal/page/picture"
	"pacfetch/internal/page/section"
	"pacfetch/internal/page/signs"
	"pacfetch/internal/text"
	"pacfetch/internal/weburl"
)

// Read presents in as opts ask. Its errors are of type *fail.Error. When a
// selector or a section matches nothing, the page without it is returned beside the error.
func Read(ctx context.Context, in Input, opts Options) (Document, error) {
	var err error
	if opts.Format, err = ParseFormat(string(opts.Format)); err != nil {
		return Document{}, err
	}
	if opts.Format == Snapshot {
		return Document{}, fail.New(fail.Unsupported, "the snapshot format needs a browser engine").
			WithFix("choose a browser engine, or the outline format")
	}
	if opts.Section, err = section.Tidy(opts.Section); err != nil {
		return Document{}, err
	}
	in.URL = weburl.WithoutLogin(in.URL)
	saved, isSaved := savedPage(in)
	if isSaved && opts.Format != Raw {
		in = saved
	}
	mediaType, kind := sniff(in)
	if kind == kindOffice && opts.Format == Raw && !isBinary(in.Body[:min(len(in.Body), 1024)], in) {
		kind = kindText // the source of mail or RTF
	}
	free, err := memory.Work(ctx, cost(in, kind, opts))
	if err != nil {
		return Document{}, err
	}
	defer free()
	var doc Document
	switch {
	case isJSONPath(opts.Selector) && opts.Section == "":
		doc, err = selectJSON(ctx, in, mediaType, kind, opts)
	case kind == kindHTML:
		doc, err = readHTML(ctx, in, opts)
	case kind == kindOffice && (opts.Format != Raw || opts.Section+opts.Selector != ""):
		doc, err = readOffice(ctx, in, mediaType, opts)
	case opts.Section != "" && (kind == kindBinary || kind == kindXML && opts.Selector != ""):
		err = noSections(mediaType)
	case opts.Selector != "" && kind == kindXML:
		doc, err = selectXML(ctx, in, opts)
	case opts.Selector != "":
		err = notMarkup(mediaType)
	case kind == kindBinary, kind == kindOffice, kind == kindPDF && opts.Format == Raw && opts.Section == "":
		doc = binary(mediaType, kind, in.Body)
	case kind == kindPDF:
		doc, err = readPDF(ctx, in, opts)
	default:
		doc, err = readText(ctx, in, mediaType, kind, opts)
	}
	doc.MediaType = mediaType
	if isSaved {
		doc.MediaType, doc.Office = "multipart/related", true
	}
	if doc.Garbled != "" && isMostlyUndecoded(doc.Content) {
		doc.Binary = true // so that its bytes are what is saved
		if opts.Format != Raw {
			cause, fix, _ := strings.Cut(doc.Garbled, "; ")
			doc.Garbled, err = "", fail.New(fail.Unreadable, "%s", cause).WithFix(fix)
		}
	}
	doc.Next = cmp.Or(doc.Next, meta.NextIn(in.Header, in.URL))
	if signs.MarksChallenge(in.Header) {
		doc.Needs, doc.Unsure = signs.NeedChallenge, false
	}
	return doc, err
}

func notMarkup(mediaType string) error {
	return fail.New(fail.Unsupported, "CSS selectors apply to HTML and XML, and this is %s", mediaType).
		WithFix(`fetch it without a selector or, if it is JSON, with a JSONPath such as "$.name"`)
}

func noSections(mediaType string) error {
	return fail.New(fail.Unsupported, "sections are parts of pages, documents and text, and this is %s", mediaType).
		WithFix("leave out the section; a selector picks a part of JSON or XML")
}

// binary describes in a line a body that is not read as text.
func binary(mediaType string, k kind, body []byte) Document {
	doc := Document{Binary: true, Office: k == kindOffice}
	doc.Content = fmt.Sprintf("Binary file: %s, %d bytes. To keep it, %s.", mediaType, len(body), picture.SaveAdvice)
	if cfg, _, err := image.DecodeConfig(bytes.NewReader(body)); err == nil {
		doc.Content = fmt.Sprintf("Image: %s, %d by %d pixels, %d bytes.", mediaType, cfg.Width, cfg.Height, len(body))
	}
	return doc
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
		doc = present(in, opts.Format, "", clean(strings.Join(texts, "\n\n")))
	}
	doc.Garbled = d.doubtAbout(doc.Content)
	return doc, nil
}

// longPage is the size of content above which a note says how to get less.
const longPage = 4000

// fragment returns the fragment of the page's address, unless the caller has already chosen a part or a summary.
func fragment(opts Options) string {
	if len(opts.Fragment) > passage.MaxID || opts.Section+opts.Selector != "" ||
		opts.Format == Outline || opts.Format == Links {
		return ""
	}
	id, _, _ := strings.Cut(opts.Fragment, ":~:") // a text directive follows
	return id
}

// fragmentNote tells of the section that the address of a long page names.
func fragmentNote(name, content string) []string {
	if len(content) <= longPage {
		return nil
	}
	return []string{fmt.Sprintf("the address points to one part of this document; to get just that, set section to %q",
		name)}
}
