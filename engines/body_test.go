package engines

import (
	"bytes"
	"compress/flate"
	"compress/gzip"
	"compress/zlib"
	"context"
	"io"
	"net/http"
	"net/url"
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

func read(encoding string, body []byte, limit int64) (*Response, error) {
	resp := &Response{URL: &url.URL{Host: "a.test"}}
	return resp, Request{MaxBytes: limit}.readBody(context.Background(), &http.Response{
		Header: http.Header{"Content-Encoding": {encoding}}, Body: io.NopCloser(bytes.NewReader(body)), ContentLength: -1,
	}, resp)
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
		if got, err := read(tt.label, tt.body, int64(len(text))); !bytes.Equal(got.Body, text) || got.Warnings != nil {
			t.Errorf("%q, %d bytes: got %d bytes, %v", tt.label, len(tt.body), len(got.Body), err)
		}
	}
}

func TestReadBodyRefusesBombsAndHalves(t *testing.T) {
	for _, kind := range []string{"gzip", "deflate", "br", "zstd"} {
		body := compress(kind, make([]byte, 2<<20))
		if _, err := read(kind, body, 1<<20); !fail.Is(err, fail.TooLarge) {
			t.Errorf("%s past the limit: %v, want too_large", kind, err)
		}
		if got, err := read(kind, body[:len(body)/2], 4<<20); err == nil && got.Warnings == nil {
			t.Errorf("half a %s body gave %d bytes, and no error or warning", kind, len(got.Body))
		}
	}
}

func TestGzipWithNoEndGivesItsText(t *testing.T) {
	body := compress("gzip", []byte("hi"))
	if got, err := read("gzip", body[:len(body)-8], 100); err != nil || string(got.Body) != "hi" || len(got.Warnings) != 1 {
		t.Errorf("got %q with the warnings %q, %v, want hi and a warning", got.Body, got.Warnings, err)
	}
}

func TestMemoryIsReservedBeforeABodyGrows(t *testing.T) {
	var reserved int64
	req := Request{MaxBytes: 50 << 20, Reserve: func(_ context.Context, size int64) error { reserved = size; return nil }}
	for size, want := range map[int]int64{100: 1 << 20, 2 << 20: 8 << 20, 9 << 20: 50 << 20} {
		if got, err := req.collect(t.Context(), bytes.NewReader(make([]byte, size)), -1); err != nil || len(got) != size || reserved != want {
			t.Errorf("%d bytes: read %d with %d reserved, %v, want %d reserved", size, len(got), reserved, err, want)
		}
	}
}
