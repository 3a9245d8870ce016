package oauth

import (
	"bytes"
	"encoding/base64"
	"net/url"
	"slices"
	"strings"

	"pacfetch/internal/fail"
)

const (
	// placeholder needs no escaping in a URL, JSON, HTML or Markdown.
	placeholder = "REDACTED"
	// minPiece is the shortest part of a token that is hidden by itself.
	minPiece = 10
)

// secrets are the spellings of some tokens. They cover a site that echoes a
// request, not one that sets out to disguise what it was sent.
type secrets []string

func (s *secrets) add(token string) {
	if token == "" || slices.Contains(*s, token) {
		return
	}
	*s = append(*s, token)
	more := []string{
		url.QueryEscape(token), url.PathEscape(token), asUTF16(token),
		strings.ReplaceAll(token, "/", `\/`), strings.ReplaceAll(token, "+", "&#43;"),
	}
	// In base64 the spelling depends on where in a group of three the token starts.
	for skip := range min(3, len(token)) {
		whole := []byte(token[skip : skip+(len(token)-skip)/3*3])
		more = append(more, base64.StdEncoding.EncodeToString(whole), base64.URLEncoding.EncodeToString(whole))
	}
	// However a format escapes punctuation, it leaves the runs between alone.
	more = append(more, strings.FieldsFunc(token, func(r rune) bool {
		return (r < '0' || r > '9') && (r < 'a' || r > 'z') && (r < 'A' || r > 'Z')
	})...)
	for _, spelling := range more {
		if len(spelling) >= minPiece && !slices.Contains(*s, spelling) {
			*s = append(*s, spelling)
		}
	}
}

// asUTF16 returns the part of ASCII text's UTF-16 that both byte orders share.
func asUTF16(s string) string { return strings.Join(strings.Split(s, ""), "\x00") }

func (s secrets) hide(data []byte) (_ []byte, found bool) {
	for _, spelling := range s {
		if !bytes.Contains(data, []byte(spelling)) {
			continue
		}
		with := placeholder
		if strings.Contains(spelling, "\x00") {
			with = asUTF16(with)
		}
		data, found = bytes.ReplaceAll(data, []byte(spelling), []byte(with)), true
	}
	return data, found
}

func (s secrets) hideInText(text string) string {
	hidden, _ := s.hide([]byte(text))
	return string(hidden)
}

// hideInError covers errors that quote a malformed response.
func (s secrets) hideInError(err error) error {
	if err == nil || s.hideInText(err.Error()) == err.Error() {
		return err
	}
	e := fail.From(err, fail.Engine)
	return fail.New(e.Kind, "%s", s.hideInText(e.Cause)).WithFix(s.hideInText(e.Fix))
}
