package source

import (
	"path/filepath"
	"testing"
)

func TestFileURLs(t *testing.T) {
	for url, want := range map[string]string{"file:///C:/a%20b.pac": "C:/a b.pac", "file://localhost/a.pac": "/a.pac"} {
		if got := filepath.ToSlash(parseOrigin(url).path); got != want {
			t.Errorf("%s: got %q, want %q", url, got, want)
		}
	}
}
