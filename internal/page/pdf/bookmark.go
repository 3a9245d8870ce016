package pdf

import (
	"github.com/klippa-app/go-pdfium/references"
	"github.com/klippa-app/go-pdfium/requests"

	"pacfetch/internal/text"
)

// These also end an outline that is its own child or sibling.
const (
	maxBookmarks     = 10_000
	maxBookmarkLevel = 12
)

// A Bookmark is an entry in the outline that a PDF viewer shows beside the pages.
type Bookmark struct {
	Title string // one clean line
	Level int    // 1 at the top
	Page  int    // counted from 1
}

// addBookmarks adds to d.file as much of the outline under parent as can be read, and leads to its pages.
func (d *document) addBookmarks(parent *references.FPDF_BOOKMARK, level int) {
	mark := got(d.FPDFBookmark_GetFirstChild(&requests.FPDFBookmark_GetFirstChild{Document: d.ref,
		Bookmark: parent})).Bookmark
	for mark != nil && d.visited < maxBookmarks && level <= maxBookmarkLevel {
		title := got(d.FPDFBookmark_GetTitle(&requests.FPDFBookmark_GetTitle{Bookmark: *mark})).Title
		if page := d.target(*mark); page > 0 {
			d.file.Bookmarks = append(d.file.Bookmarks, Bookmark{text.Brief(title, 150), level, page})
		}
		d.visited++
		d.addBookmarks(mark, level+1)
		mark = got(d.FPDFBookmark_GetNextSibling(&requests.FPDFBookmark_GetNextSibling{Document: d.ref,
			Bookmark: *mark})).Bookmark
	}
}

// target returns the number of the page that mark leads to, or 0.
func (d *document) target(mark references.FPDF_BOOKMARK) int {
	dest := got(d.FPDFBookmark_GetDest(&requests.FPDFBookmark_GetDest{Document: d.ref, Bookmark: mark})).Dest
	if dest == nil {
		return 0
	}
	// On its way to the last page PDFium lists them all. Without that list it walks their tree for each bookmark.
	got(d.FPDF_GetPageSizeByIndex(&requests.FPDF_GetPageSizeByIndex{Document: d.ref, Index: d.file.Count - 1}))
	page, err := d.FPDFDest_GetDestPageIndex(&requests.FPDFDest_GetDestPageIndex{Document: d.ref, Dest: *dest})
	if err != nil || page.Index < 0 || page.Index >= d.file.Count {
		return 0
	}
	return page.Index + 1
}
