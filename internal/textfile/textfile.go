// Package textfile reads text files as people save them, and writes files so
// that a crash never leaves half of one.
package textfile

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// NewReader returns r's text without a byte order mark. UTF-16 becomes UTF-8,
// with a mark or, when the text opens with two ASCII characters, without one.
// Other bytes, line ends included, pass unchanged.
func NewReader(r io.Reader) io.Reader {
	br := bufio.NewReader(r)
	head, _ := br.Peek(4)
	utf16 := func(order unicode.Endianness) io.Reader {
		return transform.NewReader(br, unicode.UTF16(order, unicode.UseBOM).NewDecoder())
	}
	switch {
	case bytes.HasPrefix(head, []byte("\xef\xbb\xbf")):
		_, _ = br.Discard(3)
	case bytes.HasPrefix(head, []byte("\xff\xfe")), len(head) == 4 && head[0] != 0 && head[1] == 0 && head[3] == 0:
		return utf16(unicode.LittleEndian)
	case bytes.HasPrefix(head, []byte("\xfe\xff")), len(head) == 4 && head[0] == 0 && head[1] != 0 && head[2] == 0:
		return utf16(unicode.BigEndian)
	}
	return br
}

// Decode is NewReader for text held in memory.
func Decode(data []byte) []byte {
	// Neither the source nor the decoders, which replace bad input, can fail.
	text, _ := io.ReadAll(NewReader(bytes.NewReader(data)))
	return text
}

// Read returns the decoded text of a file of at most limit bytes.
func Read(path string, limit int64) ([]byte, error) {
	data, err := ReadRaw(path, limit)
	if err != nil {
		return nil, err
	}
	return Decode(data), nil
}

// ReadRaw returns the bytes of a file of at most limit bytes.
func ReadRaw(path string, limit int64) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(f, limit+1))
	if err != nil {
		return nil, err
	}
	if int64(len(data)) > limit {
		return nil, fmt.Errorf("%s is larger than the limit of %d bytes", path, limit)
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
	err = errors.Join(err, f.Chmod(perm), f.Sync(), f.Close())
	if err == nil {
		err = os.Rename(f.Name(), path)
	}
	if err != nil {
		_ = os.Remove(f.Name())
	}
	return err
}
