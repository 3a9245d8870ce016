package page

import (
	"bytes"
	"context"
	"fmt"
	"image"
	"image/color"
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
// already fits is returned as it is; any other is scaled down whole, and a very
// tall one is first cut into columns: see [ImageNote].
func FitImage(ctx context.Context, data []byte) (fitted []byte, mediaType string, err error) {
	cfg, format, err := image.DecodeConfig(bytes.NewReader(data))
	if err != nil {
		return nil, "", badImage(err)
	}
	if int64(cfg.Width)*int64(cfg.Height) > maxImagePixels {
		return nil, "", fail.New(fail.TooLarge, "the image has %d by %d pixels, over the limit of %d million", cfg.Width, cfg.Height, maxImagePixels/1_000_000).
			WithFix(saveAdvice)
	}
	if ctx.Err() != nil {
		return nil, "", fail.New(fail.Timeout, "stopped while scaling the image: %w", ctx.Err())
	}
	// Even an image that fits is decoded: a damaged one would fail a model's whole turn.
	img, _, err := image.Decode(bytes.NewReader(data))
	if err != nil {
		return nil, "", badImage(err)
	}
	if n := columns(cfg); n > 1 {
		img = sideBySide(img, n)
	}
	side := max(img.Bounds().Dx(), img.Bounds().Dy())
	if columns(cfg) == 1 && side <= maxImageSide && len(data) <= maxImageBytes && format != "bmp" && format != "tiff" {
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

// ImageNote says how FitImage rearranges a very tall image. For any other it returns "".
func ImageNote(data []byte) string {
	cfg, _, err := image.DecodeConfig(bytes.NewReader(data))
	n := columns(cfg)
	if err != nil || n == 1 {
		return ""
	}
	note := fmt.Sprintf("the picture is %d by %d pixels, so it is shown in %d columns; read each downwards, from left to right", cfg.Width, cfg.Height, n)
	if foldedSide(cfg, n) > 5*maxImageSide/2 {
		note += "; small print may be illegible, so fetch the page as text for that"
	}
	return note
}

// columns returns the number of columns in which an image shrinks least. It is
// 1 unless the image would shrink to a third, and to a narrow strip.
func columns(cfg image.Config) int {
	if cfg.Height <= 3*maxImageSide || cfg.Height <= 3*cfg.Width || cfg.Width < 200 {
		return 1
	}
	n := 1
	for foldedSide(cfg, n) > maxImageSide && foldedSide(cfg, n+1) < foldedSide(cfg, n) {
		n++
	}
	return n
}

const gutter = 16 // pixels between columns

// foldedSide returns the longer side of an image that is cut into n columns.
func foldedSide(cfg image.Config, n int) int {
	return max(n*(cfg.Width+gutter)-gutter, (cfg.Height+n-1)/n)
}

// sideBySide cuts src into n columns, and returns them scaled to fit together.
func sideBySide(src image.Image, n int) image.Image {
	b := src.Bounds()
	side := max(foldedSide(image.Config{Width: b.Dx(), Height: b.Dy()}, n), maxImageSide)
	scaled := func(pixels int) int { return pixels * maxImageSide / side }
	strip := shrink(src, scaled(b.Dy()))
	width, height, step := strip.Bounds().Dx(), (strip.Bounds().Dy()+n-1)/n, scaled(b.Dx()+gutter)
	dst := image.NewRGBA(image.Rect(0, 0, (n-1)*step+width, height))
	draw.Draw(dst, dst.Rect, image.NewUniform(color.Gray{Y: 96}), image.Point{}, draw.Src)
	for i := range n {
		draw.Draw(dst, image.Rect(i*step, 0, i*step+width, height), strip, image.Pt(0, i*height), draw.Src)
	}
	return dst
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
