package picture

import (
	"context"
	"image"
	"image/draw"
)

// shrink returns src on a white ground, with side pixels on its longer side, which
// must be no more than it has. Each pixel is the mean of the area that it covers.
// It takes src a row at a time, and leaves the rest blank if ctx ends.
func shrink(ctx context.Context, src image.Image, side int) *image.RGBA {
	b := src.Bounds()
	long := max(b.Dx(), b.Dy(), 1)
	width, height := max(b.Dx()*side/long, 1), max(b.Dy()*side/long, 1)
	var (
		dst          = image.NewRGBA(image.Rect(0, 0, width, height))
		row          = image.NewRGBA(image.Rect(0, 0, b.Dx(), 1))
		across, sums = make([]uint64, 3*width), make([]uint64, 3*width)
		area         = uint64(b.Dx()) * uint64(b.Dy())
	)
	// In these units a source row is as high as dst has rows, and the other way round.
	out, room := dst.Pix, b.Dy()
	for y := b.Min.Y; y < b.Max.Y && ctx.Err() == nil; y++ {
		draw.Draw(row, row.Rect, src, image.Pt(b.Min.X, y), draw.Src)
		sumRow(across, row.Pix)
		weight := min(height, room)
		for i, v := range across {
			sums[i] += v * uint64(weight)
		}
		room -= weight
		if room > 0 {
			continue
		}
		for i, v := range across {
			out[i/3*4+i%3], out[i/3*4+3] = uint8((sums[i]+area/2)/area), 0xff
			sums[i] = v * uint64(height-weight)
		}
		out, room = out[4*width:], b.Dy()-(height-weight)
	}
	return dst
}

// sumRow shares out a row of RGBA pixels, seen on white, among fewer sums of red, green and blue.
func sumRow(sums []uint64, pixels []uint8) {
	from, to := uint64(len(pixels)/4), uint64(len(sums)/3)
	var r, g, b uint64
	for room := from; len(pixels) >= 4; pixels = pixels[4:] {
		white := 0xff - uint64(pixels[3])
		pr, pg, pb := uint64(pixels[0])+white, uint64(pixels[1])+white, uint64(pixels[2])+white
		weight := min(to, room)
		r, g, b = r+pr*weight, g+pg*weight, b+pb*weight
		room -= weight
		if room == 0 {
			sums[0], sums[1], sums[2] = r, g, b
			rest := to - weight
			sums, room, r, g, b = sums[3:], from-rest, pr*rest, pg*rest, pb*rest
		}
	}
}
