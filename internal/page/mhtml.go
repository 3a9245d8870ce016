package page

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"io"
	"mime"
	"mime/multipart"
	"net/mail"
	"strings"

	"pacfetch/internal/weburl"
)

// savedPage returns the page in a body that is MHTML, as browsers save pages and wikis export them for Word.
func savedPage(in Input) (page Input, ok bool) {
	head := bytes.ToLower(in.Body[:min(len(in.Body), 4096)])
	if in.Rendered || !bytes.Contains(head, []byte("content-type: multipart/related")) {
		return in, false
	}
	message, err := mail.ReadMessage(bytes.NewReader(in.Body))
	if err != nil {
		return in, false
	}
	_, params, _ := mime.ParseMediaType(message.Header.Get("Content-Type"))
	part, err := multipart.NewReader(message.Body, params["boundary"]).NextPart() // which undoes quoted-printable
	if err != nil || labelOf(part.Header.Get("Content-Type")) != "text/html" {
		return in, false
	}
	var body io.Reader = part
	if strings.EqualFold(part.Header.Get("Content-Transfer-Encoding"), "base64") {
		body = base64.NewDecoder(base64.StdEncoding, part)
	}
	origin, _ := weburl.Parse(part.Header.Get("Content-Location"))
	in.ContentType, in.URL = part.Header.Get("Content-Type"), cmp.Or(origin, in.URL)
	in.Body, err = io.ReadAll(body) // it is no longer than the body
	return in, err == nil
}
