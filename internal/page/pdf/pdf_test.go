//go:build !race

package pdf

import (
	"bytes"
	"context"
	"fmt"
	"image/png"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pacfetch/internal/fail"
	"pacfetch/internal/page/passage"
)

// onePage returns a PDF that draws content. PDFium rebuilds the cross-reference table that it lacks.
func onePage(content string) []byte { return withEntries("", "", content, "") }

// withEntries is onePage with more entries in the catalog and the page, and more objects, from number 5.
// The font F is Helvetica, and C is a Chinese one that is not embedded.
func withEntries(catalog, page, content, objects string) []byte {
	return fmt.Appendf(nil, `%%PDF-1.4
1 0 obj <</Type/Catalog/Pages 2 0 R %s>> endobj
2 0 obj <</Type/Pages/Count 1/Kids[3 0 R]>> endobj
3 0 obj <</Type/Page/Parent 2 0 R/MediaBox[0 0 600 800]/Contents 4 0 R %s
/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>
/C<</Type/Font/Subtype/Type0/BaseFont/STSong-Light/Encoding/UniGB-UCS2-H/DescendantFonts[<</Type/Font
/Subtype/CIDFontType0/BaseFont/STSong-Light/CIDSystemInfo<</Registry(Adobe)/Ordering(GB1)/Supplement 2>>>>]>>>>>>>> endobj
4 0 obj <</Length %d>> stream
%s
endstream endobj
%s
trailer <</Root 1 0 R>>
%%%%EOF`, catalog, page, len(content), content, objects)
}

// read returns all that the PDF in data holds.
func read(ctx context.Context, data []byte, cache string) (file File, text passage.Text, err error) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	r, err := Open(ctx, data, cache, nil)
	for number := 1; err == nil && number <= r.Count; number++ {
		var page passage.Text
		page, err = r.Page(number)
		file, text = r.File, passage.Join(text, page)
	}
	return file, text, err
}

// inked reports whether anything is drawn in a rectangle of a page's picture, given in the page's points.
func inked(t *testing.T, data []byte, left, bottom, right, top int) bool {
	picture, err := png.Decode(bytes.NewReader(data))
	if err != nil {
		t.Fatal(err)
	}
	for x := left * 5 / 2; x < right*5/2; x++ {
		for y := (800 - top) * 5 / 2; y < (800-bottom)*5/2; y++ {
			if red, _, _, _ := picture.At(x, y).RGBA(); red < 0x8000 {
				return true
			}
		}
	}
	return false
}

func show(x, y int, text string) string {
	return fmt.Sprintf("BT /F 10 Tf %d %d Td (%s) Tj ET\n", x, y, text)
}

// TestPDFium shares one compiled reader among its cases.
func TestPDFium(t *testing.T) {
	if testing.Short() {
		t.Skip("compiling PDFium takes seconds")
	}
	cache := t.TempDir()
	if err := Prepare(t.Context(), cache); err != nil {
		t.Fatal(err)
	}
	if kept, _ := filepath.Glob(filepath.Join(cache, "pdfium", "*", "*")); len(kept) == 0 {
		t.Error("Prepare kept nothing")
	}
	report, err := os.ReadFile("../../../testdata/documents/report.pdf")
	if err != nil {
		t.Fatal(err)
	}

	t.Run("an office suite's file", func(t *testing.T) {
		want, err := os.ReadFile("../../../testdata/documents/report.pdf.md")
		if err != nil {
			t.Fatal(err)
		}
		file, text, err := read(t.Context(), report, cache)
		if got := text.Content + "\n"; err != nil || got != strings.ReplaceAll(string(want), "\r", "") {
			t.Errorf("got %v and\n%s\nwant\n%s", err, got, want)
		}
		marks := []Bookmark{{"The harbour", 1, 1}, {"港口", 2, 1}, {"Tables", 1, 2}, {"Without a grid", 2, 2}}
		if file.Title != "Harbour report" || !slices.Equal(file.Bookmarks, marks) {
			t.Errorf("got title %q and bookmarks %v, want %v", file.Title, file.Bookmarks, marks)
		}
	})

	t.Run("only the pages asked for, and those once", func(t *testing.T) {
		r, err := Open(t.Context(), report, cache, nil)
		if err != nil {
			t.Fatal(err)
		}
		page, err := r.Page(2)
		if err != nil || r.Count != 2 || len(r.Pages) != 1 || !strings.HasPrefix(page.Content, "# Tables") {
			t.Fatalf("page 2 = %q, %v, of %+v", page.Content, err, r.File)
		}
		again, _ := Open(t.Context(), nil, cache, &r.File)
		if kept, err := again.Page(2); err != nil || kept.Content != page.Content {
			t.Errorf("without the file, the kept page = %q, %v", kept.Content, err)
		}
	})

	left := []string{"The first column tells of the boats", "that come in with the morning tide", "and of the market along the quay", "where the buyers walk up and down."}
	right := []string{"The second column is about winter", "when the crews stay in their shed", "and mend their nets by the stove", "until the wind has dropped again."}
	var across string
	for i := range left {
		across += show(50, 700-12*i, left[i]) + show(230, 700-12*i, right[i])
	}
	columns := strings.Join(slices.Concat(left, right), "\n")
	for _, tt := range []struct{ name, content, want string }{
		{"columns drawn across", across, columns},
		{"a page on its side", "0 1 -1 0 750 0 cm\n" + across, columns},
		{"a grid in one path", "50 680 100 40 re 100 680 m 100 720 l 50 700 m 150 700 l S\n" +
			show(105, 685, "4") + show(55, 685, "Tern") + show(105, 705, "Crew") + show(55, 705, "Boat"),
			"| Boat | Crew |\n| --- | --- |\n| Tern | 4 |"},
		{"an exponent", "BT /F 10 Tf 50 700 Td (About 10) Tj /F 7 Tf 4 Ts (6) Tj /F 10 Tf 0 Ts (, or more) Tj ET", "About 10^6, or more"},
		{"Chinese drawn a character at a time", "BT /C 10 Tf 50 700 Td <6536> Tj 10 0 Td <5165> Tj ET", "收入"},
		{"a line drawn twice", show(50, 700, "Code: 300218") + "BT /F 10 Tf 50.3 700.3 Td (Code) Tj (: 300218) Tj ET", "Code: 300218"},
		{"Chinese drawn twice", "BT /C 10 Tf 50 700 Td <653651654E0B964D> Tj .3 0 Td <65365165> Tj <4E0B964D> Tj ET", "收入下降"},
		{"letters that are double", show(50, 700, "1 1 11 ill ill"), "1 1 11 ill ill"},
		{"hyphens", show(50, 700, "The har-") + show(50, 688, "bour, debian-") + show(50, 676, "security/ and --no-") +
			show(50, 664, "check, in-") + show(50, 652, "put/output"), "The harbour, debian-security/ and --no-check, input/output"},
		{"headings by size", "BT /F 20 Tf 50 750 Td (Boats) Tj /F 18 Tf 0 -30 Td (In the) Tj 0 -20 Td (morning) Tj ET " +
			show(50, 680, left[0]) + show(50, 668, left[1]) + "BT /F 14 Tf 50 640 Td (It is cold.) Tj ET",
			"# Boats\n\n## In the morning\n\n" + left[0] + "\n" + left[1] + "\nIt is cold."},
		{"a bar chart", show(50, 700, "Above") + "50 500 20 90 re 80 500 20 150 re 110 500 20 40 re f " + show(50, 480, "Below"),
			"Above\n\n(Figure: `screenshot` with `section` 1 shows it.)\n\nBelow"},
		{"a line chart", "50 500 m 100 600 l 200 520 l S " + show(90, 540, "Peak"),
			"(Figure: `screenshot` with `section` 1 shows it.)\n\nPeak"},
		{"a smooth curve", "50 500 m " + "60 560 70 600 90 600 c 110 600 120 520 130 520 c 140 520 150 560 160 560 c 170 560 180 540 190 500 c S " +
			show(90, 540, "Peak"), "(Figure: `screenshot` with `section` 1 shows it.)\n\nPeak"},
		{"a frame with a round corner", "40 600 m 300 600 l 300 710 l 300 715 295 720 290 720 c 40 720 l f " + show(50, 700, "Framed"), "Framed"},
		{"a background", ".9 g 40 500 300 220 re f 0 g " + show(50, 700, "Shaded"), "Shaded"},
		{"a blank page", " ", ""},
		{"a scan", "600 0 0 800 0 0 cm BI /W 2 /H 1 /BPC 8 /CS /G /F /AHx ID 00ff> EI",
			"(No text: this page is a picture. `screenshot` with `section` 1 shows it.)"},
	} {
		t.Run(tt.name, func(t *testing.T) {
			if _, text, err := read(t.Context(), onePage(tt.content), cache); err != nil || text.Content != tt.want {
				t.Errorf("got %q, %v, want %q", text.Content, err, tt.want)
			}
		})
	}

	form := withEntries("/AcroForm<</Fields[5 0 R 6 0 R 7 0 R 8 0 R]/NeedAppearances true/DA(/Helv 10 Tf 0 g)>>",
		`/Annots[5 0 R 6 0 R 7 0 R 8 0 R <</Subtype/FreeText/Contents(Pay by March)/Rect[50 500 300 520]>>
<</Subtype/Highlight/T(Ann)/Contents(Which one?)/Rect[50 697 80 710]>>
<</Subtype/Text/F 2/Contents(Hidden)/Rect[400 700 420 720]>>]`,
		show(50, 700, "Name:")+show(50, 660, "Port:")+show(65, 620, "Paid")+show(65, 580, "Late"),
		`5 0 obj <</Subtype/Widget/FT/Tx/T(a)/V(Li Wei)/Rect[90 695 300 712]>> endobj
6 0 obj <</Subtype/Widget/FT/Ch/Ff 131072/T(b)/V(N)/Opt[[(S)(South)][(N)(North)]]/Rect[90 655 300 672]>> endobj
7 0 obj <</Subtype/Widget/FT/Btn/T(c)/V/Yes/AS/Yes/Rect[50 618 60 628]>> endobj
8 0 obj <</Subtype/Widget/FT/Btn/T(d)/AS/Off/Rect[50 578 60 588]>> endobj`)
	link := func(rect, uri string) string {
		return "<</Subtype/Link/Rect[" + rect + "]/A<</S/URI/URI(" + uri + ")>>>>"
	}
	for _, tt := range []struct {
		name string
		data []byte
		want string
	}{
		{"a form", form, "Name: Li Wei\nPort: North\n☒ Paid\n☐ Late\nPay by March\n\n(Note at \"Name:\": Ann: Which one?)"},
		{"links", withEntries("", "/Annots["+link("69 697 100 709", "http://a.test/")+link("50 685 71 697", "http://a.test/")+
			link("50 660 120 672", "http://b.test/")+link("50 100 90 120", "http://c.test/")+link("50 697 68 709", "javascript:x")+"]",
			show(50, 700, "Now apply")+show(50, 688, "here or at")+show(50, 662, "http://b.test/"), ""),
			"Now [apply\nhere](http://a.test/) or at\nhttp://b.test/\n\n<http://c.test/>"},
		{"a link within a Chinese sentence", withEntries("", "/Annots["+link("60 697 80 710", "http://a.test/")+"]",
			"BT /C 10 Tf 50 700 Td <89C17F517AD95427> Tj ET", ""), "见[网站](http://a.test/)吧"},
		{"a turned page with an upright head", withEntries("", "/Rotate 90",
			show(50, 780, "Head")+"BT /F 1 Tf 0 12 -12 0 100 100 Tm (First line) Tj 0 12 -12 0 120 100 Tm (Second line) Tj ET", ""),
			"First line\nSecond line\nHead"},
		{"headings by tag", withEntries("/MarkInfo<</Marked true>>/StructTreeRoot 5 0 R", "/StructParents 0",
			"/P<</MCID 0>>BDC "+show(50, 700, "Boats")+"EMC /P<</MCID 1>>BDC "+show(50, 680, "They sail")+"EMC",
			`5 0 obj <</Type/StructTreeRoot/K[6 0 R 7 0 R]/ParentTree<</Nums[0[6 0 R 7 0 R]]>>>> endobj
6 0 obj <</Type/StructElem/S/H2/P 5 0 R/Pg 3 0 R/K 0>> endobj
7 0 obj <</Type/StructElem/S/P/P 5 0 R/Pg 3 0 R/K 1>> endobj`), "## Boats\n\nThey sail"},
		{"a bookmark's heading under a running head", withEntries("/Outlines 5 0 R", "",
			show(50, 780, "Boats")+"BT /F 11 Tf 50 700 Td (Appendix A Boats) Tj ET "+show(50, 680, "They sail"),
			"5 0 obj <</First 6 0 R>> endobj 6 0 obj <</Title(A Boats)/Dest[3 0 R/Fit]>> endobj"),
			"Boats\n\n# Appendix A Boats\n\nThey sail"},
	} {
		t.Run(tt.name, func(t *testing.T) {
			if _, text, err := read(t.Context(), tt.data, cache); err != nil || text.Content != tt.want {
				t.Errorf("got %q, %v, want %q", text.Content, err, tt.want)
			}
		})
	}

	t.Run("a form's picture", func(t *testing.T) {
		data, notes, err := Picture(t.Context(), form, cache, 1)
		if err != nil || len(notes) != 1 || !strings.Contains(notes[0], "has notes") {
			t.Fatalf("got %v and the notes %q", err, notes)
		}
		name, tick, typed := inked(t, data, 90, 695, 300, 712), inked(t, data, 52, 620, 58, 626), inked(t, data, 50, 500, 300, 520)
		if !name || !tick || !typed {
			t.Errorf("drawn: the name %t, the tick %t, the typed text %t", name, tick, typed)
		}
	})

	t.Run("a Chinese picture", func(t *testing.T) {
		data, notes, err := Picture(t.Context(), onePage("BT /C 20 Tf 50 700 Td <6536> Tj ET"), cache, 1)
		lacksFont := job{Pictures: true}.fonts().FS == standIn
		if err != nil || !inked(t, data, 50, 700, 70, 720) || lacksFont != (len(notes) == 1) {
			t.Errorf("got %v and the notes %q, want a character, and a note only if the font is lacking (%t)", err, notes, lacksFont)
		}
	})

	t.Run("a damaged file", func(t *testing.T) {
		cut, _, _ := bytes.Cut(onePage(show(50, 700, "Boats")), []byte("Boats"))
		for _, data := range [][]byte{report[:len(report)/2], cut, []byte("%PDF-1.4 noise")} {
			if _, text, err := read(t.Context(), data, cache); !fail.Is(err, fail.Unreadable) {
				t.Errorf("%.20q of %d bytes gave %q, %v, want unreadable", data, len(data), text.Content, err)
			}
		}
	})

	t.Run("a picture", func(t *testing.T) {
		data, _, err := Picture(t.Context(), onePage("0 0 300 800 re f"), cache, 1)
		if err != nil {
			t.Fatal(err)
		}
		picture, err := png.Decode(bytes.NewReader(data))
		if err != nil {
			t.Fatal(err)
		}
		ink, _, _, _ := picture.At(100, 100).RGBA()
		paper, _, _, _ := picture.At(1400, 100).RGBA()
		if size := picture.Bounds().Size(); size.X != 1500 || size.Y != 2000 || ink != 0 || paper != 0xffff {
			t.Errorf("got %v pixels, %#x on the left and %#x on the right, want 1500 by 2000, black and white", size, ink, paper)
		}
		if _, _, err := Picture(t.Context(), report, cache, 3); !fail.Is(err, fail.Invalid) || !strings.Contains(err.Error(), "1 to 2") {
			t.Errorf("a page past the end gave %v", err)
		}
	})

	t.Run("a caller that gave up", func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		cancel()
		if _, _, err := read(ctx, report, cache); !fail.Is(err, fail.Timeout) {
			t.Errorf("got %v, want timeout", err)
		}
	})
}
