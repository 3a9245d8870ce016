package page

import (
	"context"
	"strings"

	"golang.org/x/net/html"

	"pacfetch/internal/fail"
	"pacfetch/internal/page/dom"
	"pacfetch/internal/page/office"
	"pacfetch/internal/text"
)

// readOffice presents a Word, Excel or PowerPoint file. One that cannot be read is
// described beside the error, so that its bytes can still be saved.
func readOffice(ctx context.Context, in Input, mediaType string, opts Options) (Document, error) {
	title, root, err := office.Read(ctx, in.Body)
	if err != nil {
		doc := binary(mediaType, kindOffice, in.Body)
		switch e := fail.From(err, fail.Unsupported); {
		case e.Kind == fail.Timeout:
		// An old or encrypted one is just a file.
		case !strings.Contains(mediaType, "openxml") && opts.Section+opts.Selector == "":
			doc.Notes, err = []string{e.Cause}, nil
		default:
			err = e.WithFix("save it with `pacfetch fetch URL --format raw -o FILE`")
		}
		return doc, err
	}
	p := &htmlPage{in: in, isFile: true}
	p.Root, p.Title, p.Base = root, text.Brief(title, maxTitle), in.URL
	doc, err := p.read(ctx, opts)
	doc.Office = true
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
