package engines

import (
	"bytes"
	"compress/flate"
	"compress/gzip"
	"compress/zlib"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/zstd"

	"pacfetch/internal/fail"
)

func compress(kind string, data []byte) []byte {
	var buf bytes.Buffer
	var w io.WriteCloser
	switch kind {
	case "gzip":
		w = gzip.NewWriter(&buf)
	case "deflate":
		w = zlib.NewWriter(&buf)
	case "raw deflate":
		w, _ = flate.NewWriter(&buf, flate.BestSpeed)
	case "br":
		w = brotli.NewWriterLevel(&buf, 1)
	case "zstd":
		w, _ = zstd.NewWriter(&buf)
	}
	_, _ = w.Write(data)
	w.Close()
	return buf.Bytes()
}

func read(encoding string, body []byte, limit int64) ([]byte, error) {
	return readBody(&http.Response{
		Header: http.Header{"Content-Encoding": {encoding}}, Body: io.NopCloser(bytes.NewReader(body)), ContentLength: -1,
	}, "a.test", limit)
}

func TestReadBodyDecodes(t *testing.T) {
	text := []byte(strings.Repeat("正文 text ", 100))
	for _, tt := range []struct {
		label string
		body  []byte
	}{
		{"", text}, {"utf-8", text}, {"gzip", text},
		{"GZIP", compress("gzip", text)},
		{"gzip", append(compress("gzip", text), "trailing junk"...)},
		{"gzip", append(compress("gzip", text), "\n"...)},
		{"gzip", append(compress("gzip", text[:9]), compress("gzip", text[9:])...)},
		{"deflate", compress("deflate", text)},
		{"deflate", compress("raw deflate", text)},
		{"br", compress("br", text)},
		{"zstd", compress("zstd", text)},
		{"gzip, br", compress("br", compress("gzip", text))},
	} {
		if got, err := read(tt.label, tt.body, int64(len(text))); !bytes.Equal(got, text) {
			t.Errorf("%q, %d bytes: got %d bytes, %v", tt.label, len(tt.body), len(got), err)
		}
	}
}

func TestReadBodyRefusesBombsAndHalves(t *testing.T) {
	for _, kind := range []string{"gzip", "deflate", "br", "zstd"} {
		body := compress(kind, make([]byte, 2<<20))
		if _, err := read(kind, body, 1<<20); !fail.Is(err, fail.TooLarge) {
			t.Errorf("%s past the limit: %v, want too_large", kind, err)
		}
		if got, err := read(kind, body[:len(body)/2], 4<<20); err == nil {
			t.Errorf("half a %s body gave %d bytes and no error", kind, len(got))
		}
	}
}
