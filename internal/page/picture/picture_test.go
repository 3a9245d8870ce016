package picture

import (
	"bytes"
	"context"
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"image"
	"image/color"
	"image/png"
	"math/rand/v2"
	"strings"
	"testing"

	"pacfetch/internal/fail"
)

func TestShrink(t *testing.T) {
	src := image.NewNRGBA(image.Rect(5, 5, 8, 8)) // clear but for a red column
	for y := 5; y < 8; y++ {
		src.Set(5, y, color.NRGBA{R: 255, A: 255})
	}
	const want = "[255 85 85 255 255 255 255 255 255 85 85 255 255 255 255 255]"
	if got := fmt.Sprint(shrink(t.Context(), src, 2).Pix); got != want {
		t.Errorf("shrunk to %s, want %s", got, want)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if got := shrink(ctx, src, 2).Pix; got[0] != 0 {
		t.Errorf("shrunk to %v after cancel", got)
	}
	if _, err := Fit(ctx, pngOf(t, 2100, 10, false)); !fail.Is(err, fail.Timeout) {
		t.Errorf("Fit after cancel: %v, want a timeout", err)
	}
}

func pngOf(t *testing.T, width, height int, noisy bool) []byte {
	t.Helper()
	img := image.NewGray(image.Rect(0, 0, width, height))
	if noisy {
		_, _ = rand.NewChaCha8([32]byte{}).Read(img.Pix)
	}
	var buf bytes.Buffer
	if err := png.Encode(&buf, img); err != nil {
		t.Fatal(err)
	}
	return buf.Bytes()
}

func TestFit(t *testing.T) {
	for _, tt := range []struct {
		width, height int
		noisy         bool
		want          string
	}{
		{40, 30, true, "image/png 40x30"},
		{200, 5000, false, "image/png 80x2000"},
		{200, 8000, false, "image/png 848x2000"},
		{1, 9000, false, "image/png 1x2000"},
		{900, 900, true, "image/jpeg 900x900"},
	} {
		p, err := Fit(t.Context(), pngOf(t, tt.width, tt.height, tt.noisy))
		if err != nil {
			t.Fatal(err)
		}
		cfg, _, err := image.DecodeConfig(bytes.NewReader(p.Data))
		got, size := fmt.Sprintf("%s %dx%d", p.MediaType, cfg.Width, cfg.Height), base64.StdEncoding.EncodedLen(len(p.Data))
		if err != nil || got != tt.want || size >= 1e6 {
			t.Errorf("Fit(%dx%d) = %s in %d bytes, %v, want %s", tt.width, tt.height, got, size, err, tt.want)
		}
	}
}

func TestTallImageIsFolded(t *testing.T) {
	img := image.NewGray(image.Rect(0, 0, 600, 9000))
	for i := len(img.Pix) - 600*100; i < len(img.Pix); i++ {
		img.Pix[i] = 255 // its foot is white
	}
	var buf bytes.Buffer
	if err := png.Encode(&buf, img); err != nil {
		t.Fatal(err)
	}
	p, err := Fit(t.Context(), buf.Bytes())
	if err != nil {
		t.Fatal(err)
	}
	got, err := png.Decode(bytes.NewReader(p.Data))
	if err != nil {
		t.Fatal(err)
	}
	size := got.Bounds().Size()
	if r, _, _, _ := got.At(size.X-20, size.Y-20).RGBA(); r != 0xffff || size.X < 1900 || max(size.X, size.Y) > maxImageSide {
		t.Errorf("got %v pixels with %#x at the bottom right, want a full square that ends in white", size, r)
	}
	if note := p.Note; !strings.Contains(note, "4 columns") {
		t.Errorf("the note = %q, want it to tell of 4 columns", note)
	}
	if note := foldNote(image.Config{Width: 600, Height: 900}); note != "" {
		t.Errorf("the note of an ordinary image = %q", note)
	}
}

func TestFitRefuses(t *testing.T) {
	bomb := pngOf(t, 1, 1, false)
	binary.BigEndian.PutUint32(bomb[16:], 50_000)
	binary.BigEndian.PutUint32(bomb[20:], 50_000)
	binary.BigEndian.PutUint32(bomb[29:], crc32.ChecksumIEEE(bomb[12:29]))
	if _, err := Fit(t.Context(), bomb); !fail.Is(err, fail.TooLarge) {
		t.Errorf("Fit(pixel bomb) = %v, want too_large", err)
	}
	for _, data := range [][]byte{[]byte("<svg/>"), pngOf(t, 40, 30, true)[:200]} {
		if _, err := Fit(t.Context(), data); !fail.Is(err, fail.Unsupported) {
			t.Errorf("Fit(%.20q) = %v, want unsupported", data, err)
		}
	}
}
