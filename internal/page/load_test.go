package page

import (
	"context"
	"fmt"
	"image"
	"image/color"
	"math/rand/v2"
	"runtime"
	"strings"
	"testing"

	"pacfetch/internal/fail"
	"pacfetch/internal/page/dom"
)

// The tree is most of what reading holds at one time. What else it holds is no more than it allocates.
func TestCostIsHonest(t *testing.T) {
	bodies := shapes(300_000)
	bodies["closed table"] = "<table>" + strings.Repeat("<tr><td>1234</td><td>a name</td><td>a value</td></tr>\n", 6000)
	for _, name := range []string{"article", "thread", "table", "closed table"} {
		in := input("text/html", bodies[name])
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		mustRead(t, in, Options{})
		runtime.ReadMemStats(&after)
		if ratio := float64(cost(in, kindHTML, Options{})) / float64(after.TotalAlloc-before.TotalAlloc); ratio < 0.6 || ratio > 1.5 {
			t.Errorf("%s: the estimate is %.2f of what is allocated", name, ratio)
		}
	}
}

// Raw skips the tree only where the tree would show no signs.
func TestRawKeepsSigns(t *testing.T) {
	r := rand.New(rand.NewPCG(4, 4))
	prose := strings.Repeat("word ", 110)
	pieces := []string{prose, prose, prose, prose, prose, "<p>", "<a href=/>", "</a>", "<nav>", "</nav>", "<div hidden>", "<div class=sr-only>", "</div>", "<input type=password>",
		"<svg>", "<script>a</script>", "<div id=root></div>", "<h1>Access denied</h1>", `<meta http-equiv=Refresh content="0;url=/b">`, "<!--", "-->", "&amp;"}
	skipped := 0
	for range 500 {
		in := input("text/html", "<title>T</title>"+soup(r, 3, pieces)+prose+prose+soup(r, 3, pieces)+prose+prose+soup(r, 4, pieces))
		if dom.Size(string(in.Body)) > maxWall || mayBeWall(in, string(in.Body)) {
			continue
		}
		if doc := mustRead(t, in, Options{Format: HTML}); doc.Signs != (Signs{}) || doc.Refresh != nil {
			t.Fatalf("%q is taken for an ordinary page, but has %+v and goes on to %v", in.Body, doc.Signs, doc.Refresh)
		}
		skipped++
	}
	if skipped < 20 {
		t.Errorf("only %d pages were read without a tree", skipped)
	}
}

func TestShrink(t *testing.T) {
	src := image.NewNRGBA(image.Rect(5, 5, 8, 8)) // clear but for a red column
	for y := 5; y < 8; y++ {
		src.Set(5, y, color.NRGBA{R: 255, A: 255})
	}
	const want = "[255 85 85 255 255 255 255 255 255 85 85 255 255 255 255 255]"
	if got := fmt.Sprint(shrink(t.Context(), src, 2).Pix); got != want {
		t.Errorf("shrunk to %s, want %s", got, want)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if got := shrink(ctx, src, 2).Pix; got[0] != 0 {
		t.Errorf("shrunk to %v after cancel", got)
	}
	if _, _, err := FitImage(ctx, pngOf(t, 2100, 10, false)); !fail.Is(err, fail.Timeout) {
		t.Errorf("FitImage after cancel: %v, want a timeout", err)
	}
}
