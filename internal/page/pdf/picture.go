package pdf

import (
	"bytes"
	"fmt"
	"image/png"
	"strings"

	"github.com/klippa-app/go-pdfium/enums"
	"github.com/klippa-app/go-pdfium/requests"

	"pacfetch/internal/fail"
	"pacfetch/internal/page/dom"
)

// pictureSide is the longer side of a page's picture, in pixels. It is the most
// that models take unscaled, and gives an A4 page 171 dots to the inch.
const pictureSide = 2000

func (d *document) picture(number int) (r reply) {
	if number < 1 || number > d.file.Count {
		return reply{Err: fail.New(fail.Invalid, "the PDF has no page %d", number).
			WithFix(fmt.Sprintf("choose a page from 1 to %d", d.file.Count))}
	}
	page, _ := d.text(number) // a page that cannot be read fails to be drawn too
	if d.fonts().FS == standIn && strings.ContainsFunc(page.Content, dom.IsIdeograph) {
		r.Notes = append(r.Notes, "this machine has no East Asian font, so characters whose font is not in the PDF "+
			"are drawn as squares; read the page's text, or install Noto Sans CJK")
	}
	if strings.Contains(page.Content, "\n(Note") {
		r.Notes = append(r.Notes, "the page has notes, whose words are only in its text")
	}
	picture, err := d.RenderPageInPixels(&requests.RenderPageInPixels{
		Page: d.page, Width: pictureSide, Height: pictureSide, RenderFlags: enums.FPDF_RENDER_FLAG_ANNOT, RenderForm: true,
	})
	var buf bytes.Buffer
	if err == nil {
		err = png.Encode(&buf, picture.Result.RenderedImage)
	}
	if err != nil {
		r.Err = damaged(err)
	}
	r.PNG = buf.Bytes()
	return r
}
