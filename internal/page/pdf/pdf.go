// Package pdf reads PDF files with PDFium, which runs as WebAssembly without
// access to files or the network. Its errors are of type *fail.Error.
package pdf

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/klippa-app/go-pdfium"
	pdferrors "github.com/klippa-app/go-pdfium/errors"
	"github.com/klippa-app/go-pdfium/references"
	"github.com/klippa-app/go-pdfium/requests"

	"pacfetch/internal/fail"
	"pacfetch/internal/page/passage"
)

const maxText = 50 << 20

// A File is the text of a PDF, or of some of its pages.
type File struct {
	Title string
	// Pages holds page First and those after it. A blank page is empty, and a scanned one says how to see it.
	Pages     []passage.Text
	First     int        // counted from 1
	Count     int        // of all the file's pages
	Bookmarks []Bookmark // all the file's, in order
}

// Read returns those of pages first to last that the PDF in data has, which may be none. Pages are counted
// from 1. It keeps compiled code under cacheDir, unless that is empty or unusable, and keeps nothing in memory.
func Read(ctx context.Context, data []byte, cacheDir string, first, last int) (File, error) {
	return run(ctx, cacheDir, func(reader pdfium.Pdfium) (File, error) {
		doc, err := open(reader, data)
		if err != nil {
			return File{}, err
		}
		return doc.read(first, last)
	})
}

// Prepare compiles the reader into cacheDir, so that the first PDF is as quick as the rest.
func Prepare(ctx context.Context, cacheDir string) error {
	if cacheDir == "" {
		return fail.New(fail.Invalid, "there is no cache directory to keep the PDF reader in")
	}
	if err := os.MkdirAll(filepath.Join(cacheDir, "pdfium"), 0o700); err != nil {
		return fail.New(fail.Invalid, "the PDF reader cannot be kept: %w", err)
	}
	_, err := run(ctx, cacheDir, func(pdfium.Pdfium) (struct{}, error) { return struct{}{}, nil })
	return err
}

// Cost estimates the peak memory, in bytes, of reading or picturing data once the
// reader is compiled. Compiling it takes about 300 MB, once on a machine.
func Cost(data []byte) int64 {
	return 112<<20 + min(4*int64(len(data)), maxMemory)
}

// A document is a PDF that is open in a reader.
type document struct {
	reader pdfium.Pdfium
	ref    references.FPDF_DOCUMENT
	pages  int
}

func open(reader pdfium.Pdfium, data []byte) (document, error) {
	doc, err := reader.OpenDocument(&requests.OpenDocument{File: &data})
	if errors.Is(err, pdferrors.ErrPassword) {
		return document{}, fail.New(fail.Unsupported, "the PDF is locked with a password").WithFix(advice)
	}
	if err != nil {
		return document{}, damaged(err)
	}
	count, err := reader.FPDF_GetPageCount(&requests.FPDF_GetPageCount{Document: doc.Document})
	if err != nil {
		return document{}, damaged(err)
	}
	return document{reader, doc.Document, count.PageCount}, nil
}

// page names the page with the given number, counted from 1.
func (d document) page(number int) requests.Page {
	return requests.Page{ByIndex: &requests.PageByIndex{Document: d.ref, Index: number - 1}}
}

func (d document) read(first, last int) (File, error) {
	first, last = max(first, 1), min(last, d.pages)
	file := File{First: first, Count: d.pages, Bookmarks: d.bookmarks()}
	if title, err := d.reader.FPDF_GetMetaText(&requests.FPDF_GetMetaText{Document: d.ref, Tag: "Title"}); err == nil {
		file.Title = title.Value
	}
	size, failures := 0, 0
	for number := first; number <= last; number++ {
		text, err := d.text(number)
		if err != nil {
			failures++
			if failures == min(last-first+1, 100) {
				return File{}, damaged(err)
			}
			text.Content = "(This page is damaged.)"
		}
		if text.Content == "" && !d.isBlank(number) {
			text.Content = fmt.Sprintf("(No text: this page is a picture. `screenshot` with `section` %d shows it.)", number)
		}
		size += len(text.Content)
		if size > maxText {
			return File{}, fail.New(fail.TooLarge, "the PDF holds over %d MB of text", maxText>>20).WithFix(advice)
		}
		file.Pages = append(file.Pages, text)
	}
	return file, nil
}

func (d document) isBlank(number int) bool {
	objects, err := d.reader.FPDFPage_CountObjects(&requests.FPDFPage_CountObjects{Page: d.page(number)})
	return err == nil && objects.Count == 0
}
