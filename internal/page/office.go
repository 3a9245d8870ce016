package page

import (
	"context"
	"strings"

	"golang.org/x/net/html"

	"pacfetch/internal/fail"
	"pacfetch/internal/page/dom"
	"pacfetch/internal/page/markdown"
	"pacfetch/internal/page/office"
	"pacfetch/internal/text"
)

// readOffice presents a Word, Excel or PowerPoint file. One that cannot be read is
// described beside the error, so that its bytes can still be saved.
func readOffice(ctx context.Context, in Input, mediaType string, opts Options) (Document, error) {
	read := office.Options{Section: opts.Section}
	if opts.Selector == "" && opts.Format != HTML && opts.Format != Raw {
		read.Writer = &markdown.Style{Base: in.URL, NoLinks: opts.NoLinks && opts.Format != Links, Plain: opts.Format == Text}
	}
	file, err := office.Read(ctx, in.Body, mediaType, read)
	if err != nil {
		doc := binary(mediaType, kindOffice, in.Body)
		// One of a kind that is not read is just a file.
		if e := fail.From(err, fail.Unreadable); e.Kind == fail.Unsupported && opts.Section+opts.Selector == "" {
			doc.Notes, err = []string{e.Cause}, nil
		}
		return doc, err
	}
	if file.IsPart {
		opts.Section = ""
	}
	p := &htmlPage{in: in, isFile: true}
	p.Root, p.Title, p.Base = file.Root, text.Brief(file.Title, maxTitle), in.URL
	doc, err := p.read(ctx, opts)
	if file.Text.Content != "" {
		doc = present(in, opts.Format, p.Title, file.Text)
	}
	doc.Office, doc.Notes = true, append(doc.Notes, file.Notes...)
	return doc, err
}

// numbered returns the slides or sheets under root, and which of the two they are.
func numbered(root *html.Node) (parts []*html.Node, unit string) {
	for n := root.FirstChild; n != nil; n = n.NextSibling {
		if kind, _, _ := strings.Cut(dom.Attr(n, "id"), "-"); n.Data == "section" && (kind == "slide" || kind == "sheet") {
			parts, unit = append(parts, n), kind
		}
	}
	return parts, unit
}
