//go:build !race

package pdf

import (
	"bytes"
	"context"
	"fmt"
	"image/png"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pacfetch/internal/fail"
	"pacfetch/internal/page/passage"
)

// onePage returns a PDF that draws content. PDFium rebuilds the cross-reference table that it lacks.
func onePage(content string) []byte {
	return fmt.Appendf(nil, `%%PDF-1.4
1 0 obj <</Type/Catalog/Pages 2 0 R>> endobj
2 0 obj <</Type/Pages/Count 1/Kids[3 0 R]>> endobj
3 0 obj <</Type/Page/Parent 2 0 R/MediaBox[0 0 600 800]/Contents 4 0 R
/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>>> endobj
4 0 obj <</Length %d>> stream
%s
endstream endobj
trailer <</Root 1 0 R>>
%%%%EOF`, len(content), content)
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
		file, err := Read(t.Context(), report, cache, 1, math.MaxInt)
		if got := passage.Join(file.Pages...).Content + "\n"; err != nil || got != strings.ReplaceAll(string(want), "\r", "") {
			t.Errorf("got %v and\n%s\nwant\n%s", err, got, want)
		}
		marks := []Bookmark{{"The harbour", 1, 1}, {"港口", 2, 1}, {"Tables", 1, 2}, {"Without a grid", 2, 2}}
		if file.Title != "Harbour report" || !slices.Equal(file.Bookmarks, marks) {
			t.Errorf("got title %q and bookmarks %v, want %v", file.Title, file.Bookmarks, marks)
		}
	})

	t.Run("a range", func(t *testing.T) {
		file, err := Read(t.Context(), report, cache, 2, 9)
		if err != nil || file.First != 2 || file.Count != 2 || len(file.Pages) != 1 || !strings.HasPrefix(file.Pages[0].Content, "Tables") {
			t.Errorf("pages 2 to 9 = %+v, %v", file, err)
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
		{"a blank page", " ", ""},
		{"a scan", "600 0 0 800 0 0 cm BI /W 2 /H 1 /BPC 8 /CS /G /F /AHx ID 00ff> EI",
			"(No text: this page is a picture. `screenshot` with `section` 1 shows it.)"},
	} {
		t.Run(tt.name, func(t *testing.T) {
			if file, err := Read(t.Context(), onePage(tt.content), cache, 1, math.MaxInt); err != nil || len(file.Pages) != 1 || file.Pages[0].Content != tt.want {
				t.Errorf("got %v, %v, want %q", file.Pages, err, tt.want)
			}
		})
	}

	t.Run("a picture", func(t *testing.T) {
		data, err := Picture(t.Context(), onePage("0 0 300 800 re f"), cache, 1)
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
		if _, err := Picture(t.Context(), report, cache, 3); !fail.Is(err, fail.Invalid) || !strings.Contains(err.Error(), "1 to 2") {
			t.Errorf("a page past the end gave %v", err)
		}
	})

	t.Run("a caller that gave up", func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		cancel()
		if _, err := Read(ctx, report, cache, 1, math.MaxInt); !fail.Is(err, fail.Timeout) {
			t.Errorf("got %v, want timeout", err)
		}
	})
}
