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
	Page  int    // counted from 1, or 0 if it leads to no page of this file
}

// bookmarks returns as much of the outline as can be read.
func (d document) bookmarks() []Bookmark {
	var all []Bookmark
	var walk func(parent *references.FPDF_BOOKMARK, level int)
	walk = func(parent *references.FPDF_BOOKMARK, level int) {
		first, err := d.reader.FPDFBookmark_GetFirstChild(&requests.FPDFBookmark_GetFirstChild{Document: d.ref,
			Bookmark: parent})
		if err != nil || level > maxBookmarkLevel {
			return
		}
		for mark := first.Bookmark; mark != nil && len(all) < maxBookmarks; {
			title, err := d.reader.FPDFBookmark_GetTitle(&requests.FPDFBookmark_GetTitle{Bookmark: *mark})
			if err != nil {
				return
			}
			all = append(all, Bookmark{text.Brief(title.Title, 300), level, d.target(*mark)})
			walk(mark, level+1)
			next, err := d.reader.FPDFBookmark_GetNextSibling(&requests.FPDFBookmark_GetNextSibling{Document: d.ref,
				Bookmark: *mark})
			if err != nil {
				return
			}
			mark = next.Bookmark
		}
	}
	walk(nil, 1)
	return all
}

// target returns the number of the page that mark leads to, or 0.
func (d document) target(mark references.FPDF_BOOKMARK) int {
	dest, err := d.reader.FPDFBookmark_GetDest(&requests.FPDFBookmark_GetDest{Document: d.ref, Bookmark: mark})
	if err != nil || dest.Dest == nil {
		return 0
	}
	page, err := d.reader.FPDFDest_GetDestPageIndex(&requests.FPDFDest_GetDestPageIndex{Document: d.ref, Dest: *dest.Dest})
	if err != nil || page.Index < 0 || page.Index >= d.pages {
		return 0
	}
	return page.Index + 1
}
