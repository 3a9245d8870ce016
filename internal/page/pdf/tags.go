package pdf

import (
	"slices"

	"github.com/klippa-app/go-pdfium/references"
	"github.com/klippa-app/go-pdfium/requests"
)

// taggedLevels returns the level of each piece of the page's content that its tags put in a heading, by its id.
func (d *document) taggedLevels() map[int]int {
	levels, steps := map[int]int{}, 0
	var walk func(e references.FPDF_STRUCTELEMENT, level int)
	walk = func(e references.FPDF_STRUCTELEMENT, level int) {
		tag := got(d.FPDF_StructElement_GetType(&requests.FPDF_StructElement_GetType{StructElement: e})).Type
		level = max(level, 1+slices.Index([]string{"H1", "H2", "H3", "H4", "H5", "H6"}, tag))
		n := got(d.FPDF_StructElement_CountChildren(&requests.FPDF_StructElement_CountChildren{StructElement: e})).Count
		for i := 0; i < n && steps < maxSteps; i++ {
			steps++
			if inner, err := d.FPDF_StructElement_GetChildAtIndex(&requests.FPDF_StructElement_GetChildAtIndex{
				StructElement: e, Index: i}); err == nil {
				walk(inner.StructElement, level)
			} else if content, err := d.FPDF_StructElement_GetChildMarkedContentID(
				&requests.FPDF_StructElement_GetChildMarkedContentID{StructElement: e, Index: i}); err == nil && level > 0 {
				levels[content.ChildMarkedContentID] = level
			}
		}
	}
	tree := got(d.FPDF_StructTree_GetForPage(&requests.FPDF_StructTree_GetForPage{Page: d.page})).StructTree
	for i := range got(d.FPDF_StructTree_CountChildren(&requests.FPDF_StructTree_CountChildren{StructTree: tree})).Count {
		walk(got(d.FPDF_StructTree_GetChildAtIndex(&requests.FPDF_StructTree_GetChildAtIndex{StructTree: tree,
			Index: i})).StructElement, 0)
	}
	got(d.FPDF_StructTree_Close(&requests.FPDF_StructTree_Close{StructTree: tree}))
	return levels
}
