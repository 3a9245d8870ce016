package pdf

import (
	"bytes"
	"errors"

	"github.com/klippa-app/go-pdfium"
	pdferrors "github.com/klippa-app/go-pdfium/errors"
	"github.com/klippa-app/go-pdfium/references"
	"github.com/klippa-app/go-pdfium/requests"

	"pacfetch/internal/fail"
	"pacfetch/internal/page/passage"
	"pacfetch/internal/text"
)

// Damaged is the text of a page that cannot be read.
const Damaged = "(This page is damaged.)"

// ErrNoPage is for a caller that finds every page to be Damaged.
var ErrNoPage error = damaged(errors.New("no page can be read"))

// A document is a PDF within the reader's process.
type document struct {
	pdfium.Pdfium
	job
	file File // without pages
	ref  references.FPDF_DOCUMENT
	form references.FPDF_FORMHANDLE // empty until a field is met
	page requests.Page              // that is being read

	visited int // bookmarks
}

// got returns PDFium's response, or an empty one if there is none. It is for
// questions that a sound file may have no answer to, and whose answer the text is whole without.
func got[T any](response *T, err error) T {
	if err != nil {
		response = new(T)
	}
	return *response
}

// answer returns the reply for a page, which is counted from 1, or for the whole file if number is 0.
func (d *document) answer(number int) reply {
	if d.ref == "" {
		if err := d.open(); err != nil {
			return reply{Err: err}
		}
	}
	d.page.ByIndex = &requests.PageByIndex{Document: d.ref, Index: number - 1}
	switch {
	case d.Pictures:
		return d.picture(number)
	case number == 0:
		return reply{File: d.file}
	}
	page, err := d.text(number)
	if err != nil {
		page = passage.Text{Content: Damaged}
	}
	return reply{Text: page}
}

func (d *document) open() *fail.Error {
	doc, err := d.OpenDocument(&requests.OpenDocument{File: &d.Data})
	// PDFium opens what is left of a file that was cut off, with blank pages for those that are gone.
	tail := string(d.Data[bytes.LastIndex(d.Data, []byte("endobj"))+1:])
	switch {
	case errors.Is(err, pdferrors.ErrPassword):
		return fail.New(fail.Unsupported, "the PDF is locked with a password").WithFix(advice)
	case err != nil:
		return damaged(err)
	case !text.ContainsAny(tail, "trailer", "startxref", "%%EOF"):
		return damaged(errors.New("its end is missing"))
	}
	d.ref = doc.Document
	d.file.Count = got(d.FPDF_GetPageCount(&requests.FPDF_GetPageCount{Document: d.ref})).PageCount
	d.file.Title = got(d.FPDF_GetMetaText(&requests.FPDF_GetMetaText{Document: d.ref, Tag: "Title"})).Value
	d.addBookmarks(nil, 1)
	return nil
}
