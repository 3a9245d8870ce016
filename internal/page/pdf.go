package page

import (
	"context"
	"fmt"
	"math"
	"strconv"
	"strings"

	"pacfetch/internal/fail"
	"pacfetch/internal/memory"
	"pacfetch/internal/page/pdf"
	"pacfetch/internal/text"
)

// Picture returns, as a PNG, the page of a PDF that opts.Section names, or else its
// first. Of a range of pages or a bookmark's section, it is the first page.
func Picture(ctx context.Context, in Input, opts Options) (png []byte, err error) {
	if mediaType, kind := sniff(in); kind != kindPDF {
		return nil, fail.New(fail.Unsupported, "only a PDF has pages to picture, and this is %s", mediaType).WithFix("leave out the section")
	}
	if opts.Section, err = tidySection(opts.Section); err != nil {
		return nil, err
	}
	free, err := memory.Work(ctx, pdf.Cost(in.Body))
	if err != nil {
		return nil, err
	}
	defer free()
	part, err := findPages(ctx, in, opts)
	if err != nil {
		return nil, err
	}
	return pdf.Picture(ctx, in.Body, opts.CacheDir, part.first)
}

// A pdfPart is a range of pages. If it is a bookmark's, it runs from that one's title to the next one's.
type pdfPart struct {
	first, last int
	from, to    string
	notes       []string
}

// findPages returns the part of a PDF that opts.Section names.
func findPages(ctx context.Context, in Input, opts Options) (part pdfPart, err error) {
	if opts.Section == "" {
		return pdfPart{first: 1, last: math.MaxInt}, nil
	}
	if first, last, ok := pageRange(opts.Section); ok {
		if last < first {
			return part, noSuchPages(opts.Section, "page", 0)
		}
		return pdfPart{first: first, last: last}, nil
	}
	file, err := pdf.ReadPages(ctx, in.Body, opts.CacheDir, 1, 0)
	if err != nil {
		return part, err
	}
	marks := bookmarks(file)
	if len(marks) == 0 {
		return part, fail.New(fail.Invalid, "there is no section %q, as the PDF has no bookmarks", opts.Section).
			WithFix(fmt.Sprintf("give a page or a range within 1-%d, or use find", file.Count))
	}
	i, notes := pick(marks, opts.Section)
	if i < 0 {
		return part, noSection(opts.Section, marks)
	}
	part = pdfPart{first: marks[i].at, last: math.MaxInt, from: marks[i].text, notes: notes}
	for _, next := range marks[i+1:] {
		if next.level <= marks[i].level && next.at >= part.first {
			part.last, part.to = next.at, next.text
			break
		}
	}
	return part, nil
}

// bookmarks returns those that lead to a page.
func bookmarks(file pdf.File) (marks []heading) {
	for _, b := range file.Bookmarks {
		if b.Page > 0 {
			marks = append(marks, heading{text: b.Title, level: b.Level, at: b.Page})
		}
	}
	return marks
}

func readPDF(ctx context.Context, in Input, opts Options) (Document, error) {
	part, err := findPages(ctx, in, opts)
	if err != nil {
		return Document{}, err
	}
	file, err := pdf.ReadPages(ctx, in.Body, opts.CacheDir, part.first, part.last)
	if err != nil {
		return Document{}, err
	}
	if opts.Section != "" && (len(file.Pages) == 0 || part.first == 0) {
		return Document{}, noSuchPages(opts.Section, "page", file.Count)
	}
	var (
		b     strings.Builder
		pages []heading
	)
	for i, page := range part.trim(file.Pages) {
		if page == "" {
			page = "(No text: this page is blank or a picture.)"
		}
		if i > 0 {
			b.WriteString("\n\n")
		}
		pages = append(pages, heading{text: fmt.Sprintf("Page %d of %d", file.First+i, file.Count), level: 2, at: b.Len()})
		b.WriteString("## " + pages[i].text + "\n\n" + text.Clean(page))
	}
	content := b.String()
	doc := Document{Title: text.Brief(file.Title, maxTitle)}
	if opts.Format == Outline {
		doc.Content = outline(content, append(placeBookmarks(file, content, pages), pages...))
	} else {
		doc = present(in, opts.Format, doc.Title, content)
	}
	doc.Notes = part.notes
	if number, ok := strings.CutPrefix(fragment(in, opts), "page="); ok { // RFC 8118
		number, _, _ = strings.Cut(number, "&")
		if n, err := strconv.Atoi(number); err == nil && 1 <= n && n <= file.Count && file.Count > 1 {
			doc.Notes = fragmentNote(number, content)
		}
	}
	return doc, nil
}

// trim cuts off what comes before and after p on its first and last page, as far as the titles are to be found there.
func (p pdfPart) trim(pages []string) []string {
	if p.from == "" {
		return pages
	}
	pages[0] = pages[0][max(titleOffset(pages[0], p.from), 0):]
	last := len(pages) - 1
	switch end := titleOffset(pages[last], p.to); {
	case end > 0:
		pages[last] = strings.TrimSpace(pages[last][:end])
	case end == 0 && last > 0:
		return pages[:last]
	}
	return pages
}

// titleOffset returns the offset of the line of page that is title, perhaps under another number, or -1.
func titleOffset(page, title string) int {
	bare := func(s string) string { return strings.TrimLeft(lettersOf(s), "0123456789") }
	whole, words := lettersOf(title), bare(title)
	at, found := 0, -1
	for line := range strings.Lines(page) {
		switch {
		case whole == "" || len(line) > 2*len(title)+20:
		case lettersOf(line) == whole:
			return at
		case found < 0 && words != "" && bare(line) == words:
			found = at
		}
		at += len(line)
	}
	return found
}

// placeBookmarks returns the bookmarks that lead to pages, which are the marks in content, with their offsets.
func placeBookmarks(file pdf.File, content string, pages []heading) (placed []heading) {
	budget := 32 << 20 // of bytes searched; later bookmarks lead to the top of their page
	for _, mark := range bookmarks(file) {
		i := mark.at - file.First
		if i < 0 || i >= len(pages) {
			continue
		}
		page := content[pages[i].at:]
		if i+1 < len(pages) {
			page = content[pages[i].at:pages[i+1].at]
		}
		at := pages[i].at
		if budget -= len(page); budget > 0 {
			at += max(titleOffset(page, mark.text), 0)
		}
		placed = append(placed, heading{text: fmt.Sprintf("%s, page %d", text.Brief(mark.text, 150), mark.at), level: mark.level, at: at})
	}
	return placed
}
