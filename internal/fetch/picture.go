package fetch

import (
	"context"
	"path"
	"strings"

	"pacfetch/internal/page"
)

// picturesPDF reports whether the call asks for a picture of a PDF's page, which takes no browser.
func (c *call) picturesPDF() bool {
	seemsPDF := c.Section != "" || strings.EqualFold(path.Ext(c.url.Path), ".pdf")
	return c.Screenshot && seemsPDF && c.JS == "" && c.format != page.Snapshot
}

// withPagePicture returns a with the picture of the page that the call names, if p has got a PDF for that.
func (c *call) withPagePicture(ctx context.Context, p *plan, a answer) answer {
	if !c.Screenshot || p.goal != asFile && p.goal != asPDFPicture || !a.isPage() {
		return a
	}
	png, notes, err := page.Picture(ctx, c.input(a),
		page.Options{Section: c.Section, CacheDir: c.opts.CacheDir, Kept: a.reading.doc.Kept})
	if err != nil {
		return failed(err)
	}
	a.Screenshot = png // a call for a picture shares nothing with the cache
	for _, note := range notes {
		a = a.noted("%s", note)
	}
	if c.Section == "" {
		return a.noted("this is the PDF's first page; give section a number for another")
	}
	return a
}
