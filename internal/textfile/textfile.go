// Package textfile reads text files as people save them, and writes files so
// that a crash never leaves half of one.
package textfile

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// NewReader returns r's text without a byte order mark. UTF-16 that has a mark
// becomes UTF-8. Other bytes, line ends included, pass unchanged.
func NewReader(r io.Reader) io.Reader {
	return transform.NewReader(r, unicode.BOMOverride(transform.Nop))
}

// ErrNotText completes a sentence that begins with a file's name.
var ErrNotText = errors.New(
	"has NUL bytes, so it is UTF-16 without a byte order mark, or is not text; save it as UTF-8")

// Check returns ErrNotText if decoded text has a NUL, other than as padding at its end.
func Check(text []byte) error {
	if bytes.IndexByte(bytes.TrimRight(text, "\x00\x1a\r\n"), 0) >= 0 {
		return ErrNotText
	}
	return nil
}

// Decode is NewReader for text held in memory.
func Decode(data []byte) []byte {
	// Neither the source nor the decoders, which replace bad input, can fail.
	text, _ := io.ReadAll(NewReader(bytes.NewReader(data)))
	return text
}

// Read returns the decoded text of a file of at most limit bytes, if it passes Check.
func Read(path string, limit int64) ([]byte, error) {
	data, err := ReadRaw(path, limit)
	if err != nil {
		return nil, err
	}
	return DecodeChecked(data, path)
}

// DecodeChecked returns the decoded text of data, if it passes Check. The error calls the data name.
func DecodeChecked(data []byte, name string) ([]byte, error) {
	text := Decode(data)
	if err := Check(text); err != nil {
		return nil, fmt.Errorf("%s %w", name, err)
	}
	return text, nil
}

// ReadRaw returns the bytes of a file of at most limit bytes.
func ReadRaw(path string, limit int64) ([]byte, error) {
	var f *os.File
	err := whenFree(time.Second/2, func() (err error) {
		f, err = os.Open(path)
		return err
	})
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return ReadAll(f, path, limit)
}

// ReadAll returns the bytes of r, or an error that calls it name if there are more than limit.
func ReadAll(r io.Reader, name string, limit int64) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, limit+1))
	if err != nil {
		return nil, err
	}
	if int64(len(data)) > limit {
		return nil, fmt.Errorf("%s is larger than the limit of %d bytes", name, limit)
	}
	return data, nil
}

// Write replaces the file at path with data. Readers, and a later run after a
// crash, see the old content or the new, never a part.
func Write(path string, data []byte, perm fs.FileMode) error {
	f, err := os.CreateTemp(filepath.Dir(path), "."+filepath.Base(path)+".*.tmp")
	if err != nil {
		return err
	}
	_, err = f.Write(data)
	return Commit(f, path, errors.Join(err, f.Chmod(perm), f.Sync()))
}

// Commit closes the temporary file f and renames it to path. If err, the result of writing f, is not nil,
// or either step fails, it removes f and returns the first error. It does not wait for the disk.
func Commit(f *os.File, path string, err error) error {
	if err = cmp.Or(err, f.Close()); err == nil {
		err = whenFree(5*time.Second, func() error { return os.Rename(f.Name(), path) })
	}
	if err != nil {
		os.Remove(f.Name())
	}
	return err
}
