package fetch

import (
	"context"
	"path"
	"strings"

	"pacfetch/internal/fail"
	"pacfetch/internal/page"
)

// A Picture is a screenshot or an image, scaled for a model to look at.
type Picture struct {
	Data      []byte
	MediaType string
}

// picturesPDF reports whether the call asks for a picture of a PDF's page, which takes no browser.
func (c *call) picturesPDF() bool {
	return c.Screenshot && c.JS == "" && c.format != page.Snapshot && (c.Section != "" || strings.EqualFold(path.Ext(c.url.Path), ".pdf"))
}

func (v visit) isPDF() bool { return v.reading.doc.MediaType == "application/pdf" }

// withPagePicture gives v, a PDF, the picture of the page that the call names.
func (c *call) withPagePicture(ctx context.Context, v visit) (visit, error) {
	png, err := page.Picture(ctx, c.input(v), page.Options{Section: c.Section, CacheDir: c.opts.CacheDir})
	if err != nil {
		return visit{}, err
	}
	resp := *v.Response
	resp.Screenshot, v.Response = png, &resp
	if c.Section == "" {
		v = v.noted("this is the PDF's first page; give section a number for another")
	}
	return v, nil
}

// loadPDF serves a call for which picturesPDF holds.
func (c *call) loadPDF(ctx context.Context) (visit, error) {
	v, err := c.visit(ctx, c.builtIn(), attempt{})
	switch {
	case err != nil || c.judge(v).Failure != nil:
		return v, err
	case v.isPDF():
		return c.withPagePicture(ctx, v)
	case c.Section != "":
		return visit{}, fail.New(fail.Unsupported, "screenshot takes a section only of a PDF, and this is %s", v.reading.doc.MediaType).
			WithFix("leave out one of the two")
	}
	return c.loadPage(ctx, nil)
}

// Fit sets r.Picture if r has or is one, and lets go of the full-size bytes.
func (r *Result) Fit(ctx context.Context) {
	picture := r.Screenshot
	if picture == nil && r.IsImage() {
		picture = r.Body
	}
	if picture == nil {
		return
	}
	r.Screenshot, r.Body = nil, nil
	switch data, mediaType, err := page.FitImage(ctx, picture); {
	case fail.Is(err, fail.Timeout) && r.Error == nil:
		r.fail(err)
		r.OK = false
	case err != nil:
		r.Notes = append(r.Notes, "the picture cannot be shown: "+NewFailure(err).Message)
	default:
		r.Picture = &Picture{data, mediaType}
		if note := page.ImageNote(picture); note != "" {
			r.Notes = append(r.Notes, note)
		}
	}
}
