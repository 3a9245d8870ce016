package page

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"pacfetch/internal/fail"
)

// These are parts of TestPDF, with which they share a compiled reader.

// pdfOf returns a PDF with a page for each content. Each page has a link at its foot.
func pdfOf(contents ...string) Input {
	var kids, objects strings.Builder
	for i, content := range contents {
		fmt.Fprintf(&kids, "%d 0 R ", 10+2*i)
		fmt.Fprintf(&objects, "%d 0 obj <</Type/Page/Parent 2 0 R/Contents %d 0 R/Annots[3 0 R]>> endobj\n", 10+2*i, 11+2*i)
		fmt.Fprintf(&objects, "%d 0 obj <</Length %d>> stream\n%s\nendstream endobj\n", 11+2*i, len(content), content)
	}
	return input("application/pdf", fmt.Sprintf(`%%PDF-1.4
1 0 obj <</Type/Catalog/Pages 2 0 R>> endobj
2 0 obj <</Type/Pages/Count %d/Kids[%s]/MediaBox[0 0 600 800]
/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>>> endobj
3 0 obj <</Subtype/Link/Rect[50 45 200 62]/A<</S/URI/URI(http://a.test/)>>>> endobj
%strailer <</Root 1 0 R>>
%%%%EOF`, len(contents), &kids, &objects))
}

func pdfLine(size, y int, words string) string {
	return fmt.Sprintf("BT /F %d Tf 50 %d Td (%s) Tj ET\n", size, y, words)
}

func testPDFHeadings(t *testing.T, opts Options) {
	foot := pdfLine(10, 50, "The harbour office")
	in := pdfOf(
		pdfLine(10, 750, "A few words come first.")+pdfLine(20, 700, "Boats")+pdfLine(10, 680, "Seven of them sail.")+foot,
		pdfLine(10, 750, "One has a red funnel.")+pdfLine(20, 700, "Nets")+pdfLine(10, 680, "They need mending.")+foot)
	whole := mustRead(t, in, opts)
	if got := whole.Find("funnel", 0); !strings.Contains(got, `under "Boats, page 1 > Page 2 of 2"`) {
		t.Errorf("a passage on the page after its heading is found as %q", got)
	}
	head := pdfLine(20, 780, "Yearbook")
	headed := pdfOf(head+pdfLine(14, 700, "Boats")+pdfLine(10, 680, "Seven of them sail.")+foot, head+pdfLine(10, 750, "One has a red funnel.")+foot)
	if got := mustRead(t, headed, Options{CacheDir: opts.CacheDir, Section: "boats"}).Content; !strings.Contains(got, "funnel") {
		t.Errorf("a running head ends the section: %q", got)
	}
	opts.Kept = whole.Kept
	for _, tt := range []struct {
		format  Format
		section string
		want    string
	}{
		{Text, "boats", "## Page 1 of 2\n\n# Boats\n\nSeven of them sail.\nThe harbour office\n\n## Page 2 of 2\n\nOne has a red funnel."},
		{Markdown, "Nets, page 2", "## Page 2 of 2\n\n# Nets\n\nThey need mending.\n[The harbour office](http://a.test/)"},
		{Links, "", "http://a.test/"},
		{Outline, "", fmt.Sprintf("# Boats, page 1 (startIndex=%d)\n# Nets, page 2 (startIndex=%d)\n"+
			"## Page 1 of 2 (startIndex=0)\n## Page 2 of 2 (startIndex=%d)", strings.Index(whole.Content, "# Boats"),
			strings.Index(whole.Content, "# Nets"), strings.Index(whole.Content, "## Page 2"))},
	} {
		opts.Format, opts.Section = tt.format, tt.section
		if got := mustRead(t, in, opts).Content; got != tt.want {
			t.Errorf("section %q as %s = %q, want %q", tt.section, tt.format, got, tt.want)
		}
	}
}

func testPDFOnDemand(t *testing.T, opts Options) {
	var page string
	for y := range 40 {
		page += pdfLine(8, 750-10*y, strings.Repeat("harbourmaster ", 8))
	}
	in := pdfOf(slices.Repeat([]string{page}, 40)...)
	opts.Want = 2000
	first := mustRead(t, in, opts)
	read := len(first.Kept.Pages)
	if covered := fmt.Sprintf("pages 1-%d of 40", read); !first.Partial || read == 40 ||
		len(first.Notes) != 1 || !strings.Contains(first.Notes[0], covered) {
		t.Fatalf("the first part read %d pages, with Partial %t and the notes %q", read, first.Partial, first.Notes)
	}

	// Kept pages need no file.
	opts.Kept, opts.Want = first.Kept, 20_000
	if second := mustRead(t, input("application/pdf", "%PDF-"), opts); second.Content != first.Content {
		t.Errorf("the second part has %d bytes, want the same %d", len(second.Content), len(first.Content))
	}

	opts.Want = 0
	whole := mustRead(t, in, opts)
	if whole.Partial || whole.Notes != nil || len(whole.Kept.Pages) != 40 || !strings.HasPrefix(whole.Content, first.Content) {
		t.Errorf("the whole has %d pages, Partial %t and the notes %q", len(whole.Kept.Pages), whole.Partial, whole.Notes)
	}
	if len(first.Kept.Pages) != read {
		t.Error("reading on changed what was kept")
	}
}

func testPDFOutOfTime(t *testing.T, opts Options) {
	// PDFium takes minutes over so many pieces of text on one line.
	slow := "BT /F 1 Tf 500 700 Td " + strings.Repeat("(a) Tj -.001 0 Td (b) Tj -.001 0 Td ", 400_000) + "ET"
	in := pdfOf(pdfLine(10, 700, "Quick"), slow)
	opts.Section = "1"
	opts.Kept = mustRead(t, in, opts).Kept
	read := func(section string) (Document, error) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		opts.Section = section
		return Read(ctx, in, opts)
	}
	if doc, err := read(""); err != nil || !doc.Partial || !strings.Contains(doc.Content, "Quick") ||
		len(doc.Notes) != 1 || !strings.Contains(doc.Notes[0], "time ran out, so this covers only pages 1-1 of 2") {
		t.Errorf("got %.100q with the notes %q, %v, want the first page and a note", doc.Content, doc.Notes, err)
	}
	if doc, err := read("2"); !fail.Is(err, fail.Timeout) || doc.Kept == nil {
		t.Errorf("the slow page alone gave %v, want timeout, with the pages kept", err)
	}
}
