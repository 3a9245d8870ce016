package page

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"pacfetch/internal/fail"
	"pacfetch/internal/memory"
	"pacfetch/internal/page/passage"
	"pacfetch/internal/page/pdf"
	"pacfetch/internal/page/section"
	"pacfetch/internal/text"
)

// Picture returns, as a PNG, the page of a PDF that opts.Section names, or else its
// first. Of a range of pages or a bookmark's section, it is the first page.
func Picture(ctx context.Context, in Input, opts Options) (png []byte, err error) {
	if mediaType, kind := sniff(in); kind != kindPDF {
		return nil, fail.New(fail.Unsupported, "only a PDF has pages to picture, and this is %s", mediaType).
			WithFix("leave out the section")
	}
	if opts.Section, err = section.Tidy(opts.Section); err != nil {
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
	if first, last, ok := section.Range(opts.Section); ok {
		if last < first {
			return part, section.OutOfRange(opts.Section, "page", 0)
		}
		return pdfPart{first: first, last: last}, nil
	}
	file, err := pdf.Read(ctx, in.Body, opts.CacheDir, 1, 0)
	if err != nil {
		return part, err
	}
	marks := slices.DeleteFunc(file.Bookmarks, func(b pdf.Bookmark) bool { return b.Page == 0 })
	if len(marks) == 0 {
		return part, fail.New(fail.Invalid, "there is no section %q, as the PDF has no bookmarks", opts.Section).
			WithFix(fmt.Sprintf("give a page or a range within 1-%d, or use find", file.Count))
	}
	var headings []section.Heading
	for _, mark := range marks {
		headings = append(headings, section.Heading{Title: mark.Title, Level: mark.Level})
	}
	i, notes, err := section.Pick(headings, opts.Section)
	part = pdfPart{first: marks[i].Page, last: math.MaxInt, from: marks[i].Title, notes: notes}
	for _, next := range marks[i+1:] {
		if next.Level <= marks[i].Level && next.Page >= part.first {
			part.last, part.to = next.Page, next.Title
			break
		}
	}
	return part, err
}

func readPDF(ctx context.Context, in Input, opts Options) (Document, error) {
	part, err := findPages(ctx, in, opts)
	if err != nil {
		return Document{}, err
	}
	file, err := pdf.Read(ctx, in.Body, opts.CacheDir, part.first, part.last)
	if err != nil {
		return Document{}, err
	}
	if opts.Section != "" && (len(file.Pages) == 0 || part.first == 0) {
		return Document{}, section.OutOfRange(opts.Section, "page", file.Count)
	}
	var parts []passage.Text
	for i, page := range part.trim(file.Pages) {
		page.Content = cmp.Or(page.Content, "(No text: this page is blank or a picture.)")
		title := fmt.Sprintf("Page %d of %d", file.First+i, file.Count)
		parts = append(parts, passage.One(passage.Block{Kind: passage.Heading, Level: 2, Title: title}, "## "+title), page)
	}
	t := passage.Join(parts...)
	doc := present(in, opts.Format, text.Brief(file.Title, maxTitle), t)
	if opts.Format == Outline {
		doc.Content = t.Outline(append(placeBookmarks(file, t), t.Headings()...))
	}
	doc.Notes = part.notes
	if number, ok := strings.CutPrefix(fragment(opts), "page="); ok { // RFC 8118
		number, _, _ = strings.Cut(number, "&")
		if n, err := strconv.Atoi(number); err == nil && 1 <= n && n <= file.Count && file.Count > 1 {
			doc.Notes = fragmentNote(number, t.Content)
		}
	}
	return doc, nil
}

// trim cuts off what comes before and after p on its first and last page, as far as the titles are to be found there.
func (p pdfPart) trim(pages []passage.Text) []passage.Text {
	if p.from == "" {
		return pages
	}
	pages[0] = pages[0].Slice(max(titleOffset(pages[0].Content, p.from), 0), len(pages[0].Content))
	last := len(pages) - 1
	switch end := titleOffset(pages[last].Content, p.to); {
	case end > 0:
		pages[last] = pages[last].Slice(0, end)
	case end == 0 && last > 0:
		return pages[:last]
	}
	return pages
}

// titleOffset returns the offset of the line of page that is title, perhaps under another number, or -1.
func titleOffset(page, title string) int {
	bare := func(s string) string { return strings.TrimLeft(section.Letters(s), "0123456789") }
	whole, words := section.Letters(title), bare(title)
	at, found := 0, -1
	for line := range strings.Lines(page) {
		switch {
		case whole == "" || len(line) > 2*len(title)+20:
		case section.Letters(line) == whole:
			return at
		case found < 0 && words != "" && bare(line) == words:
			found = at
		}
		at += len(line)
	}
	return found
}

// placeBookmarks returns as headings the bookmarks that lead into t, which has a heading for each page of file.
func placeBookmarks(file pdf.File, t passage.Text) (placed []passage.Block) {
	pages := append(t.Headings(), passage.Block{Start: len(t.Content)})
	budget := 32 << 20 // of bytes searched; later bookmarks lead to the top of their page
	for _, mark := range file.Bookmarks {
		i := mark.Page - file.First
		if i < 0 || i+1 >= len(pages) {
			continue
		}
		at, end := pages[i].Start, pages[i+1].Start
		budget -= end - at
		if budget > 0 {
			at += max(titleOffset(t.Content[at:end], mark.Title), 0)
		}
		title := fmt.Sprintf("%s, page %d", text.Brief(mark.Title, 150), mark.Page)
		placed = append(placed, passage.Block{Title: title, Level: mark.Level, Start: at})
	}
	return placed
}
