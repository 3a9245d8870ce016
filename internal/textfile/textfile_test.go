package textfile

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func TestDecode(t *testing.T) {
	for _, tt := range []struct{ in, want string }{
		{"", ""},
		{"a\r\n", "a\r\n"},
		{"\xef\xbb\xbfab", "ab"},
		{"\xff\xfea\x00\x2d\x4e", "a中"},
		{"\xfe\xff\x00a\x4e\x2d", "a中"},
		{"a\x00b\x00", "a\x00b\x00"},
		{"\xef\xbb\xbfcaf\xe9", "caf\xe9"},
		{"caf\xe9", "caf\xe9"},
	} {
		if got := string(Decode([]byte(tt.in))); got != tt.want {
			t.Errorf("Decode(%q) = %q, want %q", tt.in, got, tt.want)
		}
	}
}

func TestCheck(t *testing.T) {
	for text, want := range map[string]error{"": nil, "ab\n\x00\x00": nil, "a\x00b\x00": ErrNotText, "\x00a": ErrNotText, "\x2d\x4e\n\x00a\x00": ErrNotText} {
		if got := Check([]byte(text)); !errors.Is(got, want) {
			t.Errorf("Check(%q) = %v, want %v", text, got, want)
		}
	}
}

func TestWriteThenRead(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "f")
	for _, text := range []string{"first", "other"} {
		if err := Write(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		if got, err := Read(path, 5); err != nil || string(got) != text {
			t.Errorf("Read = %q, %v, want %q", got, err, text)
		}
	}
	if _, err := Read(path, 4); err == nil || !strings.Contains(err.Error(), "limit of 4 bytes") {
		t.Errorf("Read past the limit: error = %v, want it to name the limit", err)
	}
	if entries, _ := os.ReadDir(dir); len(entries) != 1 {
		t.Errorf("Write left %d files, want 1", len(entries))
	}
}

func TestWriteOutwaitsAReader(t *testing.T) {
	path := filepath.Join(t.TempDir(), "f")
	if err := Write(path, []byte("old"), 0o600); err != nil {
		t.Fatal(err)
	}
	reader, err := os.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	time.AfterFunc(100*time.Millisecond, func() { reader.Close() })
	err = Write(path, []byte("new"), 0o600)
	if got, _ := Read(path, 3); err != nil || string(got) != "new" {
		t.Errorf("Write: error %v, and the file holds %q", err, got)
	}
}
