package engines

import (
	"bufio"
	"bytes"
	"compress/flate"
	"compress/gzip"
	"compress/zlib"
	"io"
	"net/http"
	"slices"
	"strings"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/zstd"

	"pacfetch/internal/fail"
)

const (
	acceptEncoding = "gzip, deflate, br, zstd"
	maxEncodings   = 3
	maxZstdWindow  = 32 << 20 // RFC 9659 asks servers to stay within 8 MB
)

// readBody returns resp's body, decompressed, if that is at most limit bytes.
// If the body breaks off, what did arrive is returned beside the error.
func readBody(resp *http.Response, host string, limit int64) ([]byte, error) {
	if resp.ContentLength > limit {
		return nil, tooLarge(host, limit)
	}
	var buf bytes.Buffer
	buf.Grow(int(min(max(resp.ContentLength, 0), 1<<20)) + bytes.MinRead)
	_, cut := buf.ReadFrom(io.LimitReader(resp.Body, limit+1))
	body := buf.Bytes()
	encodings := strings.FieldsFunc(strings.ToLower(strings.Join(resp.Header.Values("Content-Encoding"), ",")),
		func(r rune) bool { return r == ',' || r == ' ' })
	if len(encodings) > maxEncodings {
		return nil, fail.New(fail.Unsupported, "%s compressed its page %d times over", host, len(encodings))
	}
	for _, encoding := range slices.Backward(encodings) {
		if len(body) == 0 || int64(len(body)) > limit {
			break
		}
		var err error
		if body, err = decompress(body, encoding, limit+1); err != nil && cut == nil {
			return nil, fail.New(fail.HTTP, "%s sent a damaged %.20s body: %w", host, encoding, err).
				WithFix("try again, or with the header Accept-Encoding: identity")
		}
	}
	if int64(len(body)) > limit {
		return nil, tooLarge(host, limit)
	}
	return body, cut
}

// decompress returns at most limit bytes of data's content. Like browsers, it
// ignores a label that names no compression, such as "utf-8".
func decompress(data []byte, encoding string, limit int64) ([]byte, error) {
	source := bufio.NewReader(bytes.NewReader(data))
	var r io.Reader
	switch {
	case (encoding == "gzip" || encoding == "x-gzip") && startsGzip(source):
		return gunzip(source, limit)
	case encoding == "deflate": // servers send it both with and without zlib's wrapper
		z, err := zlib.NewReader(source)
		if r = z; err != nil {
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
	return io.ReadAll(io.LimitReader(r, limit))
}

func startsGzip(source *bufio.Reader) bool {
	magic, _ := source.Peek(2)
	return string(magic) == "\x1f\x8b"
}

// gunzip reads one stream after another, and ignores junk after the last.
func gunzip(source *bufio.Reader, limit int64) ([]byte, error) {
	var content bytes.Buffer
	var z gzip.Reader
	for startsGzip(source) && int64(content.Len()) < limit {
		if err := z.Reset(source); err != nil {
			return nil, err
		}
		z.Multistream(false)
		if _, err := content.ReadFrom(io.LimitReader(&z, limit-int64(content.Len()))); err != nil {
			return content.Bytes(), err
		}
	}
	return content.Bytes(), nil
}

func tooLarge(host string, limit int64) *fail.Error {
	return fail.New(fail.TooLarge, "the page from %s is larger than the limit of %d bytes", host, limit).
		WithFix("raise --max-bytes to read it")
}
