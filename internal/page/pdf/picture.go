package pdf

import (
	"bytes"
	"context"
	"fmt"
	"image/png"

	"github.com/klippa-app/go-pdfium"
	"github.com/klippa-app/go-pdfium/enums"
	"github.com/klippa-app/go-pdfium/requests"

	"pacfetch/internal/fail"
)

// pictureSide is the longer side of a page's picture, in pixels. It is the most
// that models take unscaled, and gives an A4 page 171 dots to the inch.
const pictureSide = 2000

// Picture returns a page of the PDF in data as a PNG. Pages are counted from 1.
func Picture(ctx context.Context, data []byte, cacheDir string, page int) ([]byte, error) {
	return run(ctx, cacheDir, func(reader pdfium.Pdfium) ([]byte, error) {
		doc, err := open(reader, data)
		if err != nil {
			return nil, err
		}
		return doc.picture(page)
	})
}

func (d document) picture(number int) ([]byte, error) {
	if number < 1 || number > d.pages {
		return nil, fail.New(fail.Invalid, "the PDF has no page %d", number).
			WithFix(fmt.Sprintf("choose a page from 1 to %d", d.pages))
	}
	picture, err := d.reader.RenderPageInPixels(&requests.RenderPageInPixels{
		Page: d.page(number), Width: pictureSide, Height: pictureSide, RenderFlags: enums.FPDF_RENDER_FLAG_ANNOT,
	})
	if err != nil {
		return nil, damaged(err)
	}
	defer picture.Cleanup()
	var buf bytes.Buffer
	if err := png.Encode(&buf, picture.Result.RenderedImage); err != nil {
		return nil, damaged(err)
	}
	return buf.Bytes(), nil
}
