package batch

import (
	"cmp"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"unicode"

	"pacfetch/internal/page"
)

// partPath returns where path is written until it is whole. The name is fixed,
// so that the next run clears away what a killed one left.
func partPath(path string) string {
	return filepath.Join(filepath.Dir(path), "."+filepath.Base(path)+".part")
}

// createPart starts the file that textfile.Commit will move to path.
func createPart(path string) (*os.File, error) {
	os.Remove(partPath(path))
	return os.OpenFile(partPath(path), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
}

func writeError(path string, err error) error {
	if err == nil {
		return nil
	}
	if e, ok := err.(*os.PathError); ok { //nolint:errorlint // only this wrapper repeats the path
		err = e.Err
	}
	return fmt.Errorf("cannot write %s: %w; make room or fix that, and run the same command again", path, err)
}

const maxSlugBytes = 80

// slug returns the readable part of a file's name. It has only lower-case
// letters, digits and hyphens, so it is the same file on every system, and
// never a path, a flag or, with the key after it, a device of Windows. The
// query is left out, because it may hold a token.
func slug(id string) string {
	_, rest, _ := strings.Cut(id, "://")
	rest, _, _ = strings.Cut(rest, "?")
	if decoded, err := url.PathUnescape(rest); err == nil {
		rest = decoded
	}
	words := strings.FieldsFunc(strings.ToLower(rest), func(r rune) bool {
		return !('a' <= r && r <= 'z' || '0' <= r && r <= '9' || unicode.Is(unicode.Unified_Ideograph, r))
	})
	name := strings.Join(words, "-")
	return cmp.Or(strings.TrimSuffix(strings.ToValidUTF8(name[:min(len(name), maxSlugBytes)], ""), "-"), "page")
}

// formatExtension returns the ending for a page that was converted to format.
func formatExtension(format page.Format) string {
	switch format {
	case page.Markdown:
		return ".md"
	case page.HTML:
		return ".html"
	case page.JSON:
		return ".json"
	}
	return ".txt"
}

// mediaExtension returns the ending for a body that is saved as it came. A
// site never gets to choose one that a system would run.
func mediaExtension(mediaType string, binary bool) string {
	mediaType, _, _ = strings.Cut(mediaType, ";")
	_, subtype, _ := strings.Cut(mediaType, "/")
	switch subtype {
	case "html", "json", "xml", "csv", "css", "pdf", "zip", "png", "gif", "webp", "avif", "mp4":
		return "." + subtype
	case "jpeg":
		return ".jpg"
	case "svg+xml":
		return ".svg"
	case "xhtml+xml":
		return ".html"
	case "rss+xml", "atom+xml":
		return ".xml"
	case "markdown":
		return ".md"
	case "vnd.openxmlformats-officedocument.wordprocessingml.document":
		return ".docx"
	case "vnd.openxmlformats-officedocument.spreadsheetml.sheet":
		return ".xlsx"
	case "vnd.openxmlformats-officedocument.presentationml.presentation":
		return ".pptx"
	}
	if binary {
		return ".bin"
	}
	return ".txt"
}
