package page

import (
	"bytes"
	"image"
	"image/png"
	"strings"
	"testing"

	"pacfetch/internal/fail"
)

func TestImageIsDescribed(t *testing.T) {
	var body strings.Builder
	if err := png.Encode(&body, image.NewGray(image.Rect(0, 0, 4, 3))); err != nil {
		t.Fatal(err)
	}
	doc := mustRead(t, input("text/html", body.String()), Options{})
	if !doc.Binary || doc.MediaType != "image/png" || !strings.Contains(doc.Content, "4 by 3") {
		t.Errorf("a mislabelled PNG reads as %+v", doc)
	}
}

// samplePDF has a page of English, one of Chinese and a blank one. PDFium
// rebuilds the cross-reference table that it lacks.
const samplePDF = `%PDF-1.4
1 0 obj <</Type/Catalog/Pages 2 0 R/Outlines 11 0 R>> endobj
2 0 obj <</Type/Pages/Count 3/Kids[3 0 R 4 0 R 5 0 R]/MediaBox[0 0 600 800]/Resources<</Font<</L 8 0 R/C 9 0 R>>>>>> endobj
3 0 obj <</Type/Page/Parent 2 0 R/Contents 6 0 R>> endobj
4 0 obj <</Type/Page/Parent 2 0 R/Contents 7 0 R>> endobj
5 0 obj <</Type/Page/Parent 2 0 R>> endobj
6 0 obj <</Length 41>> stream
BT /L 12 Tf 50 700 Td (Hello there) Tj ET
endstream endobj
7 0 obj <</Length 38>> stream
BT /C 12 Tf 50 700 Td <4E2D6587> Tj ET
endstream endobj
8 0 obj <</Type/Font/Subtype/Type1/BaseFont/Helvetica>> endobj
9 0 obj <</Type/Font/Subtype/Type0/BaseFont/STSong-Light/Encoding/UniGB-UCS2-H/DescendantFonts[<</Type/Font/Subtype/CIDFontType0
/BaseFont/STSong-Light/CIDSystemInfo<</Registry(Adobe)/Ordering(GB1)/Supplement 2>>>>]>> endobj
10 0 obj <</Title(A report)>> endobj
11 0 obj <</First 12 0 R/Last 13 0 R>> endobj
12 0 obj <</Title(Greeting)/Parent 11 0 R/Next 13 0 R/Dest[3 0 R/Fit]>> endobj
13 0 obj <</Title<FEFF4E2D6587>/Parent 11 0 R/Prev 12 0 R/Dest[4 0 R/Fit]>> endobj
trailer <</Root 1 0 R/Info 10 0 R>>
%%EOF`

func TestPDF(t *testing.T) {
	if testing.Short() {
		t.Skip("compiling PDFium takes seconds")
	}
	opts := Options{CacheDir: t.TempDir()}
	doc := mustRead(t, input("application/octet-stream", samplePDF), opts)
	const want = "## Page 1 of 3\n\nHello there\n\n## Page 2 of 3\n\n# 中文\n\n## Page 3 of 3\n\n(No text: this page is blank or a picture.)"
	if doc.Content != want || doc.Title != "A report" || doc.MediaType != "application/pdf" {
		t.Errorf("got %+v, want content %q", doc, want)
	}
	in := input("application/pdf", samplePDF)
	second := strings.Index(want, "## Page 2")
	for section, want := range map[string]string{"2-9": want[second:], "greeting": want[:second-2]} {
		if got := mustRead(t, in, Options{Section: section, CacheDir: opts.CacheDir}).Content; got != want {
			t.Errorf("section %q = %q, want %q", section, got, want)
		}
	}
	if got := mustRead(t, in, Options{Format: Outline, CacheDir: opts.CacheDir}).Content; !strings.HasPrefix(got, "# Greeting, page 1 (startIndex=0)\n# 中文, page 2 (startIndex=45)\n## Page 1 of 3 (startIndex=0)\n") {
		t.Errorf("the outline is %q", got)
	}
	if _, err := Read(t.Context(), in, Options{Section: "4", CacheDir: opts.CacheDir}); !fail.Is(err, fail.Invalid) || !strings.Contains(err.Error(), "1-3") {
		t.Errorf("page 4 gave %v, want invalid with the range", err)
	}
	if picture, _, err := Picture(t.Context(), in, Options{Section: "2", CacheDir: opts.CacheDir}); err != nil || !bytes.HasPrefix(picture, []byte("\x89PNG")) {
		t.Errorf("Picture = %.10q, %v", picture, err)
	}
	for _, body := range []string{samplePDF[:30], "\x00\x01\x02 noise"} {
		if doc, err := Read(t.Context(), input("application/pdf", body), opts); !fail.Is(err, fail.Unreadable) || !doc.Binary {
			t.Errorf("%q gave %+v, %v, want unreadable, and a file to save", body, doc, err)
		}
		mustRead(t, input("application/pdf", body), Options{Format: Raw})
	}
	t.Run("headings", func(t *testing.T) { testPDFHeadings(t, opts) })
	t.Run("on demand", func(t *testing.T) { testPDFOnDemand(t, opts) })
	t.Run("out of time", func(t *testing.T) { testPDFOutOfTime(t, opts) })
}
