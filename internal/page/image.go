package page

import (
	"bytes"
	"image"
	_ "image/gif" // registers the format
	"image/jpeg"
	"image/png"

	_ "golang.org/x/image/bmp" // registers the format
	"golang.org/x/image/draw"
	_ "golang.org/x/image/tiff" // registers the format
	_ "golang.org/x/image/webp" // registers the format

	"pacfetch/internal/fail"
)

const (
	maxImageSide   = 2000
	maxImageBytes  = 1_000_000/4*3 - 3 // under 1 MB in base64
	maxImagePixels = 64_000_000        // a screenshot of 1,280 by 50,000
)

// FitImage returns an image in a form that MCP clients accept: PNG, JPEG, GIF
// or WebP, at most 2,000 pixels a side and under 1 MB in base64. An image that
// already fits is returned as it is; any other is scaled down whole.
func FitImage(data []byte) (fitted []byte, mediaType string, err error) {
	cfg, format, err := image.DecodeConfig(bytes.NewReader(data))
	if err != nil {
		return nil, "", badImage(err)
	}
	if int64(cfg.Width)*int64(cfg.Height) > maxImagePixels {
		return nil, "", fail.New(fail.TooLarge, "the image has %d by %d pixels, over the limit of %d million", cfg.Width, cfg.Height, maxImagePixels/1_000_000).
			WithFix(saveAdvice)
	}
	// Even an image that fits is decoded: a damaged one would fail a model's whole turn.
	img, _, err := image.Decode(bytes.NewReader(data))
	if err != nil {
		return nil, "", badImage(err)
	}
	side := max(cfg.Width, cfg.Height)
	if side <= maxImageSide && len(data) <= maxImageBytes && format != "bmp" && format != "tiff" {
		return data, "image/" + format, nil
	}
	for side = min(side, maxImageSide); ; side = side * 3 / 4 {
		img = shrink(img, side)
		var buf bytes.Buffer
		// PNG keeps the text of a screenshot sharp; a photograph won't fit in it.
		if format != "jpeg" && png.Encode(&buf, img) == nil && buf.Len() <= maxImageBytes {
			return buf.Bytes(), "image/png", nil
		}
		buf.Reset()
		if err := jpeg.Encode(&buf, img, &jpeg.Options{Quality: 80}); err != nil {
			return nil, "", badImage(err)
		}
		if buf.Len() <= maxImageBytes {
			return buf.Bytes(), "image/jpeg", nil
		}
	}
}

const saveAdvice = "save it with `pacfetch fetch URL -o FILE`"

func badImage(err error) error {
	return fail.New(fail.Unsupported, "the image cannot be decoded: %w", err).WithFix(saveAdvice)
}

// shrink returns src on a white ground, with side pixels on its longer side.
func shrink(src image.Image, side int) image.Image {
	b := src.Bounds()
	long := max(b.Dx(), b.Dy(), 1)
	dst := image.NewRGBA(image.Rect(0, 0, max(b.Dx()*side/long, 1), max(b.Dy()*side/long, 1)))
	draw.Draw(dst, dst.Rect, image.White, image.Point{}, draw.Src)
	// The scaler's buffer takes 32 bytes for each pixel of its width and the
	// source's height, so a tall image is scaled in bands.
	const band = 250
	for y, height := 0, dst.Rect.Dy(); y < height; y += band {
		end := min(y+band, height)
		from := image.Rect(b.Min.X, b.Min.Y+y*b.Dy()/height, b.Max.X, b.Min.Y+end*b.Dy()/height)
		draw.BiLinear.Scale(dst, image.Rect(0, y, dst.Rect.Dx(), end), src, from, draw.Over, nil)
	}
	return dst
}
