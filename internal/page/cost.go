package page

import (
	"bytes"

	"pacfetch/internal/page/office"
	"pacfetch/internal/page/pdf"
)

// cost estimates the most memory that reading in holds at one time, in bytes.
// TestCostIsHonest compares it with what is measured.
func cost(in Input, k kind, opts Options) int64 {
	size := int64(len(in.Body))
	count := func(s string) int64 { return int64(bytes.Count(in.Body, []byte(s))) }
	whole := opts.Section == "" && opts.Selector == ""
	switch {
	case k == kindBinary, opts.Format == Raw && whole && (k == kindPDF || k == kindOffice):
		return 0
	case k == kindPDF:
		return pdf.Cost(in.Body)
	case k == kindOffice:
		return office.Cost(in.Body)
	case size <= 8<<10: // too small to be counted, whatever is in it
		return size
	case k == kindText && opts.Selector == "" && opts.Format != Outline, k != kindHTML && whole && opts.Format != Outline,
		isLongSource(in, opts):
		return 3 * size // it is decoded, copied and cleaned
	case k == kindText, k == kindJSON:
		return 4*size + 32*(count(",")+count("[")+count("{"))
	}
	// An element comes with a text node, and is measured for its part in the content.
	const perElement, perAttribute = 360, 96
	tree := perElement*(count("<")-count("</")) + perAttribute*count("=")
	if !whole {
		tree *= 2 // the part is copied
	}
	return tree + 5*size
}
