// Package picture makes images fit for a model to look at.
package picture

import (
	"bytes"
	"context"
	"fmt"
	"image"
	"image/color"
	"image/draw"
	_ "image/gif" // registers the format
	"image/jpeg"
	"image/png"
	"io"

	_ "golang.org/x/image/bmp"  // registers the format
	_ "golang.org/x/image/tiff" // registers the format
	_ "golang.org/x/image/webp" // registers the format

	"pacfetch/internal/fail"
	"pacfetch/internal/memory"
	"pacfetch/internal/page/dom"
)

const (
	maxImageSide   = 2000
	maxImageBytes  = 1_000_000/4*3 - 3 // under 1 MB in base64
	maxImagePixels = 64_000_000        // a screenshot of 1,280 by 50,000
)

// A Picture is an image in a form that MCP clients accept: PNG, JPEG, GIF or
// WebP, at most 2,000 pixels a side and under 1 MB in base64.
type Picture struct {
	Data      []byte
	MediaType string
	// Note says how a very tall image was rearranged. For any other it is empty.
	Note string
}

// Fit returns an image as it is if it fits.
// Any other is scaled down whole, and a very tall one is first cut into columns.
func Fit(ctx context.Context, data []byte) (*Picture, error) {
	cfg, format, err := image.DecodeConfig(bytes.NewReader(data))
	if err != nil {
		return nil, badImage(err)
	}
	if int64(cfg.Width)*int64(cfg.Height) > maxImagePixels {
		return nil, fail.New(fail.TooLarge, "the image has %d by %d pixels, over the limit of %d million",
			cfg.Width, cfg.Height, maxImagePixels/1_000_000).
			WithFix(SaveAdvice)
	}
	free, err := memory.Work(ctx, cost(cfg, format))
	if err != nil {
		return nil, err
	}
	defer free()
	fitted, mediaType, err := fit(ctx, data, cfg, format)
	switch {
	case ctx.Err() != nil:
		return nil, fail.New(fail.Timeout, "stopped while scaling the image: %w", ctx.Err()).
			WithFix("allow more time, or " + SaveAdvice)
	case err != nil:
		return nil, badImage(err)
	}
	return &Picture{fitted, mediaType, foldNote(cfg)}, nil
}

func fit(
	ctx context.Context, data []byte, cfg image.Config, format string,
) (fitted []byte, mediaType string, err error) {
	// Even an image that fits is decoded: a damaged one would fail a model's whole turn.
	img, _, err := image.Decode(dom.NewReader(ctx, data))
	if err != nil {
		return nil, "", err
	}
	if n := columns(cfg); n > 1 {
		img = sideBySide(ctx, img, n)
	}
	side := max(img.Bounds().Dx(), img.Bounds().Dy())
	if columns(cfg) == 1 && side <= maxImageSide && len(data) <= maxImageBytes && format != "bmp" && format != "tiff" {
		return data, "image/" + format, nil
	}
	for side = min(side, maxImageSide); ctx.Err() == nil; side = side * 3 / 4 {
		img = shrink(ctx, img, side)
		// PNG keeps the text of a screenshot sharp; a photograph won't fit in it.
		if w := (&imageWriter{ctx: ctx}); format != "jpeg" && png.Encode(w, img) == nil {
			return w.data, "image/png", nil
		}
		if w := (&imageWriter{ctx: ctx}); jpeg.Encode(w, img, &jpeg.Options{Quality: 80}) == nil {
			return w.data, "image/jpeg", nil
		}
	}
	return nil, "", ctx.Err()
}

// An imageWriter stops an encoder as soon as the image is too large or ctx ends.
type imageWriter struct {
	ctx  context.Context
	data []byte
}

func (w *imageWriter) Write(p []byte) (int, error) {
	if len(w.data)+len(p) > maxImageBytes {
		return 0, io.ErrShortWrite
	}
	w.data = append(w.data, p...)
	return len(p), w.ctx.Err()
}

func foldNote(cfg image.Config) string {
	n := columns(cfg)
	if n == 1 {
		return ""
	}
	note := fmt.Sprintf("the picture is %d by %d pixels, so it is shown in %d columns; read each downwards, "+
		"from left to right", cfg.Width, cfg.Height, n)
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
func sideBySide(ctx context.Context, src image.Image, n int) image.Image {
	b := src.Bounds()
	side := max(foldedSide(image.Config{Width: b.Dx(), Height: b.Dy()}, n), maxImageSide)
	scaled := func(pixels int) int { return pixels * maxImageSide / side }
	strip := shrink(ctx, src, scaled(b.Dy()))
	width, height, step := strip.Bounds().Dx(), (strip.Bounds().Dy()+n-1)/n, scaled(b.Dx()+gutter)
	dst := image.NewRGBA(image.Rect(0, 0, (n-1)*step+width, height))
	draw.Draw(dst, dst.Rect, image.NewUniform(color.Gray{Y: 96}), image.Point{}, draw.Src)
	for i := range n {
		draw.Draw(dst, image.Rect(i*step, 0, i*step+width, height), strip, image.Pt(0, i*height), draw.Src)
	}
	return dst
}

// SaveAdvice says how to keep a file that cannot be shown.
const SaveAdvice = "save it with `pacfetch fetch URL -o FILE`"

func badImage(err error) error {
	return fail.New(fail.Unsupported, "the image cannot be decoded: %w", err).WithFix(SaveAdvice)
}

// cost estimates the most memory that Fit holds at one time, in bytes.
func cost(cfg image.Config, format string) int64 {
	perPixel := int64(5) // with room for the passes of an interlaced PNG
	switch {
	case format == "jpeg":
		perPixel = 15 // a progressive one keeps every coefficient
	case format == "tiff", format == "webp", cfg.ColorModel == color.RGBA64Model, cfg.ColorModel == color.NRGBA64Model:
		perPixel = 10
	}
	pixels := int64(cfg.Width) * int64(cfg.Height)
	return perPixel*pixels + 4*int64(cfg.Width) + 7*min(pixels, maxImageSide*maxImageSide) // and two scaled copies
}
