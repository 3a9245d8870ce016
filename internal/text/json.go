package text

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"sync"
	"unicode/utf16"
	"unicode/utf8"
)

// JSON returns v as one line of JSON that is safe to show on a terminal.
func JSON[T any](v T) string { return EscapeControls(BareJSON(v)) }

// BareJSON returns v as one line with no more escapes than JSON needs. It panics if
// JSON cannot hold v, which is a matter of v's type and so is fixed at compile time.
func BareJSON[T any](v T) string {
	var b strings.Builder
	encoder := json.NewEncoder(&b)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(v); err != nil {
		panic(err)
	}
	return strings.TrimSuffix(b.String(), "\n")
}

// EscapeControls writes the characters that Clean would drop from JSON strings
// as escapes, so that the data stays the same.
func EscapeControls(s string) string {
	unsafe := func(r rune) bool { return r == 0x7f || r >= utf8.RuneSelf && isControl(r) }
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

// escapes matches a run of \u escapes, and an escaped backslash, so that what follows that is not taken for one.
var escapes = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\\\\|(?:\\u[0-9a-fA-F]{4})+`) })

// ReadableJSON returns the JSON in s with its \u escapes as the characters that they stand for. Those
// that JSON needs stay, and the characters that Clean would remove become escapes, so the values do not change.
func ReadableJSON(s string) string {
	if strings.Contains(s, `\u`) {
		s = escapes().ReplaceAllStringFunc(s, func(run string) string {
			var decoded string
			if json.Unmarshal([]byte(`"`+run+`"`), &decoded) != nil || strings.ContainsRune(decoded, utf8.RuneError) {
				return run
			}
			quoted := JSON(decoded)
			return quoted[1 : len(quoted)-1]
		})
	}
	return EscapeControls(s)
}
