package page

import (
	"bytes"
	"context"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/net/html"
	"golang.org/x/net/html/charset"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/simplifiedchinese"

	"pacfetch/internal/fail"
	"pacfetch/internal/page/dom"
	"pacfetch/internal/page/passage"
)

// maxLabelOffset is how far into a document its own label is looked for.
const maxLabelOffset = 16 << 10

// CheckCharset returns an error unless label is empty or names an encoding.
func CheckCharset(label string) error {
	if enc, _ := charset.Lookup(label); enc == nil && label != "" {
		return fail.New(fail.Invalid, "%.40q is not a charset", label).
			WithFix("use one such as utf-8, gbk, big5, shift_jis or windows-1252")
	}
	return nil
}

// ownLabel returns a label that the library does not look for: in an XML
// declaration, or in a meta tag past the first kilobyte, which browsers obey too.
func ownLabel(head []byte) string {
	for at := 0; ; {
		i := bytes.IndexByte(head[at:], '<')
		if i < 0 {
			return ""
		}
		at += i + 1
		var key string
		switch name := head[at:min(at+4, len(head))]; {
		case bytes.EqualFold(name, []byte("meta")):
			key = "charset"
		case at == 1 && bytes.EqualFold(name, []byte("?xml")):
			key = "encoding"
		default:
			continue
		}
		tag, _, _ := bytes.Cut(head[at:], []byte(">"))
		at += len(tag)
		for rest, found := strings.ToLower(string(tag)), true; found; {
			var before string
			before, rest, found = strings.Cut(rest, key)
			value, isSet := strings.CutPrefix(strings.TrimSpace(rest), "=")
			value = strings.TrimLeft(value, " \t\r\n\"'")
			label := value[:len(value)-len(strings.TrimLeft(value, "abcdefghijklmnopqrstuvwxyz0123456789_:.-"))]
			if isSet && label != "" && strings.TrimRight(before, " \t\r\n;\"'") != before {
				return label
			}
		}
	}
}

// selfDeclared returns the name of the encoding that markup gives itself, or "".
func selfDeclared(body []byte, k kind) string {
	if k != kindHTML && k != kindXML {
		return ""
	}
	label := ownLabel(body[:min(len(body), maxLabelOffset)])
	if label == "" {
		return ""
	}
	_, name, _ := charset.DetermineEncoding(fmt.Appendf(nil, "<meta charset=%s>", label), "")
	return name
}

// encodingOf returns the encoding that is declared for the body, and its name. The name is "" if none is.
func encodingOf(in Input, k kind) (encoding.Encoding, string) {
	start, contentType := in.Body, in.ContentType
	if k != kindHTML {
		start = start[:min(len(start), 3)] // only a byte order mark counts
	}
	switch {
	case in.Rendered:
		return charset.Lookup("utf-8")
	case in.Charset != "":
		contentType = "text/plain; charset=" + in.Charset
	}
	enc, name, _ := charset.DetermineEncoding(start, contentType)
	if enc == charmap.Windows1252 || enc == encoding.Nop { // what the library gives for no label
		enc, name = charset.Lookup(selfDeclared(in.Body, k))
	}
	if name == "gbk" {
		enc = simplifiedchinese.GB18030 // as the Encoding Standard says
	}
	return enc, name
}

// A decoding is a body as valid UTF-8, which may share the body's memory.
type decoding struct {
	text []byte
	// doubt says why the text may be garbled, and is "" if it is not.
	doubt string
	// replaced means that the garbled parts are those that show as U+FFFD.
	replaced bool
}

// decode reads the body as it is labelled, and as UTF-8 if it is not.
func decode(in Input, k kind) decoding {
	const mark, fix = "\ufeff", "; fetch it again with the right charset, such as gbk, big5, shift_jis or windows-1252"
	enc, name := encodingOf(in, k)
	isUTF8 := utf8.Valid(in.Body)
	if isUTF8 && (name == "" || name == "utf-8") {
		return decoding{text: bytes.TrimPrefix(in.Body, []byte(mark))}
	}
	if name == "" {
		enc, _ = charset.Lookup("utf-8")
	}
	text, _ := enc.NewDecoder().Bytes(in.Body) // decoders replace what they cannot read
	d := decoding{text: bytes.TrimPrefix(text, []byte(mark))}
	own := selfDeclared(in.Body, k)
	switch {
	case name == "":
		d.doubt, d.replaced = "the text is garbled, as the page declares no charset and is not UTF-8"+fix, true
	case isUTF8 && in.Charset == "" && utf8.RuneCount(in.Body) < len(in.Body):
		d.doubt = fmt.Sprintf("the page is labelled %s, but its bytes are also valid UTF-8; if the text is garbled, "+
			"fetch it again with charset utf-8", name)
	case own != "" && own != name && own != "utf-8" && in.Charset == "" && !isUTF8:
		d.doubt = fmt.Sprintf("the page is labelled %s, but calls itself %s; if the text is garbled, "+
			"fetch it again with charset %[2]s", name, own)
	default:
		d.doubt, d.replaced = fmt.Sprintf("some of the text is garbled, as it is not valid %s", name)+fix, true
	}
	return d
}

// doubtAbout returns the doubt if it bears on what is shown, and not only on a comment or a script.
func (d decoding) doubtAbout(shown ...string) string {
	for _, s := range shown {
		for _, r := range s {
			if d.doubt == "" || r == utf8.RuneError || r >= utf8.RuneSelf && !d.replaced {
				return d.doubt
			}
		}
	}
	return ""
}

// parse returns the tree of an HTML body, which decodes to src.
func parse(ctx context.Context, in Input, src []byte) (*html.Node, error) {
	if labelOf(in.ContentType) == "application/xhtml+xml" {
		src = dom.FromXHTML(src)
	}
	root, err := dom.Parse(ctx, src)
	if err != nil {
		return nil, err
	}
	dom.Unmask(root)
	enc, name := encodingOf(in, kindHTML)
	if in.Rendered {
		enc, name = charset.Lookup(selfDeclared(in.Body, kindHTML))
	}
	if name != "" && !strings.HasPrefix(name, "utf-") {
		dom.EncodeQueries(root, enc)
	}
	return root, nil
}

// isMostlyUndecoded reports whether content has more characters that did not decode than letters and digits.
func isMostlyUndecoded(content string) bool {
	balance := 0
	for _, r := range passage.Fold(content) { // which leaves out the addresses of links
		if r == utf8.RuneError {
			balance++
		} else if unicode.IsLetter(r) || unicode.IsDigit(r) {
			balance--
		}
	}
	return balance > 0
}
