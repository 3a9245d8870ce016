package page

import (
	"encoding/json"
	"fmt"
	"net/url"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"pacfetch/internal/text"
)

// An article is the JSON format. Its names are those of Mozilla's Readability.
type article struct {
	Title       string `json:"title"`
	URL         string `json:"url"`
	Byline      string `json:"byline,omitempty"`
	SiteName    string `json:"siteName,omitempty"`
	Published   string `json:"publishedTime,omitempty"`
	Lang        string `json:"lang,omitempty"`
	Excerpt     string `json:"excerpt"`
	Content     string `json:"content"` // Markdown
	TextContent string `json:"textContent"`
}

func (a article) encode(u *url.URL) string {
	if u != nil {
		a.URL = withoutUser(u).String()
	}
	if a.Excerpt == "" {
		a.Excerpt = text.Brief(a.TextContent[:runeStart(a.TextContent, min(len(a.TextContent), 1000))], 200)
	}
	return marshal(a)
}

// withoutUser returns u without credentials, which every link resolved against
// it would otherwise repeat.
func withoutUser(u *url.URL) *url.URL {
	if u == nil || u.User == nil {
		return u
	}
	bare := *u
	bare.User = nil
	return &bare
}

// marshal returns v as JSON with no more escapes than JSON needs.
func marshal[T article | map[string]values | string | []string](v T) string {
	var b strings.Builder
	enc := json.NewEncoder(&b)
	enc.SetEscapeHTML(false)
	_ = enc.Encode(v) // strings always encode
	return strings.TrimSuffix(b.String(), "\n")
}

// escapeControls writes the characters that Clean would drop from JSON strings
// as escapes, so that the data stays the same.
func escapeControls(s string) string {
	unsafe := func(r rune) bool { return r == 0x7f || r >= utf8.RuneSelf && text.IsControl(r) }
	var b strings.Builder
	for {
		i := strings.IndexFunc(s, unsafe)
		if i < 0 {
			return b.String() + s
		}
		r, size := utf8.DecodeRuneInString(s[i:])
		b.WriteString(s[:i])
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&b, `\u%04x`, unit)
		}
		s = s[i+size:]
	}
}
