package bench

import (
	"bytes"
	"fmt"
	"image"
	"image/png"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"pacfetch/internal/test/testnet"
)

const atOnce = 20

// photo returns a 4000 by 3000 PNG that compresses about as well as a photograph does.
func photo(b *testing.B) string {
	random, img := rand.New(rand.NewPCG(1, 2)), image.NewRGBA(image.Rect(0, 0, 4000, 3000))
	for i := range img.Pix {
		if img.Pix[i] = byte(i/4%4000/20+i/16000/20*(i%4)) + byte(random.IntN(4)); i%4 == 3 {
			img.Pix[i] = 0xff
		}
	}
	var buf bytes.Buffer
	check(b, (&png.Encoder{CompressionLevel: png.BestSpeed}).Encode(&buf, img))
	return buf.String()
}

func hugeTable() string {
	var b strings.Builder
	b.WriteString("<title>Tides</title><h1>Tides</h1><table><tr><th>Day</th><th>Pier</th><th>Depth</th></tr>")
	for i := range 200000 {
		fmt.Fprintf(&b, "<tr><td>%d</td><td>North pier</td><td>%d.%d m</td></tr>\n", i, i%9, i%10)
	}
	return b.String() + "</table>"
}

func document(b *testing.B, name string) http.Handler {
	data, err := os.ReadFile(filepath.Join(testnet.Root(b), "testdata", "documents", name))
	check(b, err)
	return testnet.Content("application/octet-stream", string(data))
}

func manyImages(b *testing.B) figures {
	s, c := newSite(b, testnet.Content("image/png", photo(b))), throughTinyproxy(b).MCP()
	var wg sync.WaitGroup
	for range atOnce {
		url := s.next()
		wg.Go(func() {
			if got, err := c.Try(b.Context(), "fetch", testnet.Args{"url": url}); err != nil || got.IsError || len(got.Images) != 1 {
				b.Errorf("%s: %v, %v", url, got, err)
			}
		})
	}
	wg.Wait()
	return figures{ours: megabytes(b, c.Server.PID(), "VmHWM"), unit: "MB"}
}

func manyTables(b *testing.B) figures {
	s, c := newSite(b, sized(hugeTable())), throughTinyproxy(b).MCP()
	var urls []string
	for range atOnce {
		urls = append(urls, s.next())
	}
	if got := c.Call("fetch_many", testnet.Args{"urls": urls}); strings.Count(got.Text, "status: 200") != atOnce || strings.Contains(got.Text, "error:") {
		b.Errorf("not every table was read: %.3000s", got.Text[max(strings.Index(got.Text, "error:"), 0):])
	}
	return figures{ours: megabytes(b, c.Server.PID(), "VmHWM"), unit: "MB"}
}
