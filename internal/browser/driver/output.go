package driver

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"pacfetch/internal/fail"
)

// MaxScreenshot bounds a picture's bytes.
const MaxScreenshot = 64 << 20

// ReadAll reads up to limit bytes of a program's answer.
func ReadAll(r io.Reader, limit int64) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, limit+1))
	if err == nil && int64(len(data)) > limit {
		return nil, TooLarge(limit)
	}
	return data, err
}

// ReadFile reads a file that a browser wrote. A link is not followed, since it could lead out of a sandbox.
func ReadFile(path string, limit int64) ([]byte, error) {
	f, err := os.OpenInRoot(filepath.Dir(path), filepath.Base(path))
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return ReadAll(f, limit)
}

// WriteFile writes a private file for a browser to read, making its folders.
func WriteFile(path string, data []byte) error {
	return errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, data, 0o600))
}

// TooLarge is the error for an answer of more than limit bytes.
func TooLarge(limit int64) error {
	return fail.New(fail.TooLarge, "the browser's answer is over the limit of %d bytes", limit).
		WithFix("ask for less, or raise --max-bytes")
}

// FirstLine returns the start of a program's complaint.
func FirstLine(s string) string {
	line, _, _ := strings.Cut(strings.TrimSpace(s), "\n")
	return fmt.Sprintf("%.300s", line)
}

// IsRef reports whether s is a ref, such as e12.
func IsRef(s string) bool {
	return len(s) > 1 && s[0] == 'e' && strings.Trim(s[1:], "0123456789") == ""
}

// DialogNote tells what became of a page's dialog.
func DialogNote(kind, message string, accepted bool) string {
	outcome := "dismissed"
	if accepted {
		outcome = "accepted"
	}
	return fmt.Sprintf("the page's %.20s dialog was %s: %.200q", kind, outcome, message)
}
