package page

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"pacfetch/internal/fail"
	"pacfetch/internal/memory"
	"pacfetch/internal/page/passage"
	"pacfetch/internal/page/pdf"
	"pacfetch/internal/page/pdf/layout"
	"pacfetch/internal/page/section"
	"pacfetch/internal/text"
)

const (
	// readAhead is how much text is read beyond what is wanted, once the reader has had to start.
	// It takes about as long as starting, and spares a short file or the next part a second start.
	readAhead = 128 << 10
	// pageLevel puts a page's heading under the document's own, so that a section goes on across pages.
	pageLevel = layout.MaxLevel + 1
	onPage    = ", page " // follows the title of each heading of the document's own
)

// Picture returns, as a PNG, the page of a PDF that opts.Section names, or else its first. Of a
// range of pages or a heading's section, it is the first page. The notes say what it does not show.
func Picture(ctx context.Context, in Input, opts Options) (png []byte, notes []string, err error) {
	if mediaType, kind := sniff(in); kind != kindPDF {
		return nil, nil, fail.New(fail.Unsupported, "only a PDF has pages to picture, and this is %s", mediaType).
			WithFix("leave out the section")
	}
	if opts.Section, err = section.Tidy(opts.Section); err != nil {
		return nil, nil, err
	}
	free, err := memory.Work(ctx, pdf.Cost(in.Body))
	if err != nil {
		return nil, nil, err
	}
	defer free()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	r, err := pdf.Open(ctx, in.Body, opts.CacheDir, opts.Kept)
	if err != nil {
		return nil, nil, err
	}
	part, err := findPages(r, opts.Section)
	if err != nil {
		return nil, nil, err
	}
	return pdf.Picture(ctx, in.Body, opts.CacheDir, part.first)
}

// readPDF presents a PDF. One that cannot be read is described beside the error, so that its bytes can still be saved.
func readPDF(ctx context.Context, in Input, opts Options) (Document, error) {
	// Some time is left to make use of the pages that were read.
	limit := 24 * time.Hour
	if deadline, ok := ctx.Deadline(); ok {
		limit = time.Until(deadline) / 10 * 9
	}
	ctx, stop := context.WithTimeout(ctx, limit)
	defer stop()
	var doc Document
	r, err := pdf.Open(ctx, in.Body, opts.CacheDir, opts.Kept)
	if err == nil {
		doc, err = presentPDF(r, in, opts)
		doc.Kept = new(r.File)
	}
	if err != nil && !fail.Is(err, fail.Timeout) && !fail.Is(err, fail.Invalid) {
		doc = binary("application/pdf", kindPDF, in.Body)
	}
	return doc, err
}

func presentPDF(r *pdf.Reader, in Input, opts Options) (Document, error) {
	part, err := findPages(r, opts.Section)
	if err != nil {
		return Document{}, err
	}
	parameters, _ := url.ParseQuery(fragment(opts)) // RFC 8118
	target := parameters.Get("page")
	if opts.Format == Outline || opts.Format == Links || opts.Format == JSON || target != "" {
		opts.Want = 0 // it is no offset in the text
	}
	t, next, err := part.read(r, opts)
	if err != nil {
		return Document{}, err
	}
	doc := present(in, opts.Format, text.Brief(r.Title, maxTitle), t)
	if opts.Format == Outline {
		var own, pages []passage.Block
		for _, h := range t.Headings() {
			if h.Level == pageLevel {
				h.Level = 2
				pages = append(pages, h)
			} else {
				own = append(own, h)
			}
		}
		doc.Content = t.Outline(append(own, pages...))
	}
	doc.Notes, doc.Partial = part.notes, next <= part.last
	for _, h := range doc.Blocks {
		if h.Kind == passage.Heading && h.Level == pageLevel && r.Count > 1 &&
			strings.HasPrefix(h.Title, "Page "+target+" ") {
			doc.Mark, doc.Notes = h.Start, append(doc.Notes, fragmentNote(target, t.Content)...)
		}
	}
	return doc, nil
}

// A pdfPart is a range of pages. If it is a heading's, it runs from that one's title to the next one's.
type pdfPart struct {
	first, last int
	from, to    string
	notes       []string
}

// findPages returns the part of a PDF that name names, or all of it.
func findPages(r *pdf.Reader, name string) (part pdfPart, err error) {
	if first, last, ok := section.Range(cmp.Or(name, "1-")); ok {
		if name != "" && (first < 1 || first > min(last, r.Count)) {
			err = section.OutOfRange(name, "page", r.Count)
		}
		return pdfPart{first: first, last: min(last, r.Count)}, err
	}
	marks := r.Bookmarks
	if marks == nil {
		if marks, err = headingsOf(r); err != nil {
			return part, err
		}
	}
	if len(marks) == 0 {
		return part, fail.New(fail.Invalid, "there is no section %q, as the PDF has no headings", name).
			WithFix(fmt.Sprintf("give a page or a range within 1-%d, or use find", r.Count))
	}
	var headings []section.Heading
	for _, mark := range marks {
		headings = append(headings, section.Heading{Title: mark.Title, Level: mark.Level})
	}
	// as find and the outline have it
	name = regexp.MustCompile(onPage+`\d+| > Page \d+ of \d+$`).ReplaceAllString(name, "")
	i, notes, err := section.Pick(headings, name)
	part = pdfPart{first: marks[i].Page, last: r.Count, from: marks[i].Title, notes: notes}
	for _, next := range marks[i+1:] {
		if next.Level <= marks[i].Level && next.Page >= part.first {
			part.last, part.to = next.Page, next.Title
			break
		}
	}
	return part, err
}

// headingsOf reads every page for its headings. It leaves out the repeats of a running head, which would end sections.
func headingsOf(r *pdf.Reader) (marks []pdf.Bookmark, err error) {
	repeatsUntil := map[string]int{}
	for number := 1; number <= r.Count && err == nil; number++ {
		var page passage.Text
		page, err = r.Page(number)
		for _, h := range page.Headings() {
			if number > repeatsUntil[h.Title] {
				marks = append(marks, pdf.Bookmark{Title: h.Title, Level: h.Level, Page: number})
			}
			repeatsUntil[h.Title] = number + 2 // left and right pages may differ
		}
	}
	return marks, err
}

// read returns the text of p's pages before next, each under its heading. It stops
// early, and adds a note, when it has what is wanted or when time runs out.
func (p *pdfPart) read(r *pdf.Reader, opts Options) (t passage.Text, next int, err error) {
	var parts []passage.Text
	size, damaged, want := 0, 0, opts.Want
	note := func(format string) { p.notes = append(p.notes, fmt.Sprintf(format, p.first, next-1, r.Count)) }
	for next = p.first; next <= p.last; next++ {
		if _, kept := r.Pages[next]; !kept && opts.Want > 0 {
			if size > want {
				note("only pages %d-%d of %d are read so far, and counted in the length; " +
					"startIndex, section and find reach the rest")
				break
			}
			want = opts.Want + readAhead
		}
		page, err := r.Page(next)
		if fail.Is(err, fail.Timeout) && next > p.first {
			note("time ran out, so this covers only pages %d-%d of %d; give later ones as section, or raise the timeout")
			break
		}
		if err != nil {
			return t, next, err
		}
		if page.Content == pdf.Damaged {
			damaged++
		}
		page = p.titled(r.File, next, opts.NoLinks || opts.Format == Text)
		parts, size = append(parts, page), size+len(page.Content)
	}
	if damaged == len(parts) {
		return t, next, pdf.ErrNoPage
	}
	if damaged > 0 {
		note(strconv.Itoa(damaged) + " of pages %d-%d of %d are damaged, and their text is missing")
	}
	return passage.Join(parts...), next, nil
}

// titled returns a page under its heading, less what comes before and after p, as far as p's titles are on it.
func (p *pdfPart) titled(file pdf.File, number int, noLinks bool) passage.Text {
	page := file.Pages[number]
	offset := func(title string) int {
		for _, h := range page.Headings() {
			if h.Title == title {
				return h.Start
			}
		}
		return -1
	}
	suffix, title := onPage+strconv.Itoa(number), fmt.Sprintf("Page %d of %d", number, file.Count)
	var tops []passage.Block
	for _, mark := range file.Bookmarks {
		if mark.Page == number && offset(mark.Title) < 0 { // so it leads to the top of the page
			tops = append(tops, passage.Block{Kind: passage.Heading, Level: min(mark.Level, layout.MaxLevel),
				Title: mark.Title + suffix})
		}
	}
	tops = append(tops, passage.Block{Kind: passage.Heading, Level: pageLevel, Title: title})
	parts := []passage.Text{passage.New("## "+title, tops)}
	if start := offset(p.from); start > 0 && number == p.first {
		page = page.Slice(start, len(page.Content))
	}
	switch end := offset(p.to); {
	case page.Content == "":
		page.Content = "(No text: this page is blank or a picture.)"
	case number < p.last:
	case end > 0:
		page = page.Slice(0, end)
	case end == 0 && number > p.first:
		return passage.Text{}
	}
	// From the end, since each block runs to the start of the next.
	for _, b := range slices.Backward(page.Blocks) {
		source := page.Content[b.Start:]
		page.Content, b.Start = page.Content[:b.Start], 0
		if b.Kind == passage.Heading {
			b.Title += suffix
		}
		if noLinks && strings.Contains(source, "](") {
			source, b.Header = passage.WithoutLinks(source), 0
		}
		parts = slices.Insert(parts, 1, passage.New(source, []passage.Block{b}))
	}
	return passage.Join(append(parts, passage.Text{Content: page.Content})...)
}
