package engines

import (
	"bufio"
	"bytes"
	"compress/flate"
	"compress/gzip"
	"compress/zlib"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/zstd"

	"pacfetch/internal/fail"
	"pacfetch/internal/memory"
)

const (
	acceptEncoding = "gzip, deflate, br, zstd"
	maxEncodings   = 3
	maxZstdWindow  = 32 << 20 // RFC 9659 asks servers to stay within 8 MB
)

// readBody sets resp.Body to raw's, decompressed, if that is within the limit.
// If the body breaks off, it is set to what did arrive, and the error is returned.
func (req Request) readBody(ctx context.Context, raw *http.Response, resp *Response) error {
	host, limit := resp.URL.Host, req.MaxBytes
	if raw.ContentLength > limit {
		return tooLarge(host, limit)
	}
	body, cut := req.collect(ctx, raw.Body, raw.ContentLength)
	encodings := strings.FieldsFunc(strings.ToLower(strings.Join(raw.Header.Values("Content-Encoding"), ",")),
		func(r rune) bool { return r == ',' || r == ' ' })
	if len(encodings) > maxEncodings {
		return fail.New(fail.Unsupported, "%s compressed its page %d times over", host, len(encodings))
	}
	for _, encoding := range slices.Backward(encodings) {
		if len(body) == 0 || int64(len(body)) > limit {
			break
		}
		var err error
		body, err = req.decompress(ctx, body, encoding)
		switch {
		case err == nil || cut != nil:
		case fail.Is(err, fail.Timeout):
			return err
		case errors.Is(err, io.ErrUnexpectedEOF) && len(body) > 0: // browsers show this much
			resp.Warnings = append(resp.Warnings,
				fmt.Sprintf("the page's %s stream has no end, so its last part may be missing", encoding))
		default:
			return fail.New(fail.HTTP, "%s sent a damaged %.20s body: %w", host, encoding, err).
				WithFix("try again, or with the header Accept-Encoding: identity")
		}
	}
	if int64(len(body)) > limit {
		return tooLarge(host, limit)
	}
	resp.Body = body
	return cut
}

// collect reads r up to one byte past the limit, and reserves memory before it
// grows. size is what r will give, or -1.
func (req Request) collect(ctx context.Context, r io.Reader, size int64) ([]byte, error) {
	steps := []int64{memory.Light, 8 * memory.Light, req.MaxBytes}
	if size >= 0 {
		steps = []int64{size}
	}
	var buf bytes.Buffer
	for _, step := range steps {
		step = min(step, req.MaxBytes)
		if req.Reserve != nil {
			if err := req.Reserve(ctx, step); err != nil {
				return nil, err
			}
		}
		buf.Grow(int(max(size, 0)) + bytes.MinRead)
		if _, err := buf.ReadFrom(io.LimitReader(r, step+1-int64(buf.Len()))); err != nil || int64(buf.Len()) <= step {
			return buf.Bytes(), err
		}
	}
	return buf.Bytes(), nil
}

// decompress returns data's content, as collect does. Like browsers, it
// ignores a label that names no compression, such as "utf-8".
func (req Request) decompress(ctx context.Context, data []byte, encoding string) ([]byte, error) {
	source := bufio.NewReader(bytes.NewReader(data))
	var r io.Reader
	switch {
	case (encoding == "gzip" || encoding == "x-gzip") && startsGzip(source):
		r = &gzipStreams{source: source}
	case encoding == "deflate": // servers send it both with and without zlib's wrapper
		z, err := zlib.NewReader(source)
		r = z
		if err != nil {
			r = flate.NewReader(bytes.NewReader(data))
		}
	case encoding == "br":
		r = brotli.NewReader(source)
	case encoding == "zstd":
		z, err := zstd.NewReader(source, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxZstdWindow))
		if err != nil {
			return nil, err
		}
		defer z.Close()
		r = z
	default:
		return data, nil
	}
	return req.collect(ctx, r, -1)
}

func startsGzip(source *bufio.Reader) bool {
	magic, _ := source.Peek(2)
	return string(magic) == "\x1f\x8b"
}

// gzipStreams reads one stream after another, and ignores junk after the last.
type gzipStreams struct {
	source *bufio.Reader
	z      gzip.Reader
	open   bool
}

func (g *gzipStreams) Read(p []byte) (n int, err error) {
	if !g.open {
		if !startsGzip(g.source) {
			return 0, io.EOF
		}
		if err := g.z.Reset(g.source); err != nil {
			return 0, err
		}
		g.z.Multistream(false)
	}
	n, err = g.z.Read(p)
	g.open = !errors.Is(err, io.EOF)
	if !g.open {
		err = nil
	}
	return n, err
}

func tooLarge(host string, limit int64) *fail.Error {
	return fail.New(fail.TooLarge, "the page from %s is larger than the limit of %d bytes", host, limit).
		WithFix("raise --max-bytes to read it")
}
