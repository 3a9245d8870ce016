package pdf

import (
	"bytes"
	"encoding/binary"
	"flag"
	"maps"
	"os"
	"slices"
	"testing"
)

var update = flag.Bool("update", false, "write standin.ttf anew")

// words returns 16-bit numbers in a font's byte order.
func words(numbers ...int) (b []byte) {
	for _, n := range numbers {
		b = binary.BigEndian.AppendUint16(b, uint16(n))
	}
	return b
}

// squareFont returns the least TrueType font that PDFium takes for an East Asian one.
func squareFont() []byte {
	// One contour and its bounds, its last point, no instructions, four points on the curve, and their steps.
	square := words(1, 100, 0, 900, 800, 3, 0, 0x0101, 0x0101, 100, 0, 800, 0, 0, 800, 0, -800, 0)
	os2 := make([]byte, 86)
	copy(os2, words(1, 1000, 400, 5))
	copy(os2[78:], words(0b11111<<1, 0)) // code page bits 17 to 21: Japanese, and both kinds of Chinese and of Korean
	tables := map[string][]byte{
		"OS/2": os2,
		// Format 13, with one group that maps U+0020 to U+10FFFF to glyph 1.
		"cmap": words(0, 1, 3, 10, 0, 12, 13, 0, 0, 28, 0, 0, 0, 1, 0, 0x20, 0x10, 0xffff, 0, 1),
		"glyf": slices.Concat(square, square),
		"head": words(1, 0, 1, 0, 0, 0, 0x5f0f, 0x3cf5, 3, 1000, 0, 0, 0, 0, 0, 0, 0, 0, 0, -120, 1000, 880, 0, 8, 2, 0, 0),
		"hhea": words(1, 0, 880, -120, 0, 1000, 100, 100, 900, 1, 0, 0, 0, 0, 0, 0, 0, 2),
		"hmtx": words(1000, 100, 1000, 100),
		"loca": words(0, len(square)/2, len(square)),
		"maxp": words(1, 0, 2, 4, 1, 0, 0, 2, 0, 0, 0, 0, 0, 0, 0, 0),
		"name": append(words(0, 2, 30, 1, 0, 0, 1, 7, 0, 1, 0, 0, 2, 7, 7), "SquaresRegular"...),
	}
	index, body := words(1, 0, len(tables), 128, 3, 16), []byte(nil)
	for _, tag := range slices.Sorted(maps.Keys(tables)) {
		table := tables[tag]
		index = slices.Concat(index, []byte(tag), words(0, 0, 0, 12+16*len(tables)+len(body), 0, len(table)))
		body = slices.Concat(body, table, make([]byte, -len(table)&3))
	}
	return append(index, body...)
}

func TestStandIn(t *testing.T) {
	if *update {
		if err := os.WriteFile("standin.ttf", squareFont(), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if kept, err := os.ReadFile("standin.ttf"); err != nil || !bytes.Equal(kept, squareFont()) {
		t.Errorf("standin.ttf is not what squareFont makes (%v); run this test with -update", err)
	}
}
