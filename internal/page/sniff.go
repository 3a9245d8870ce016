package page

import (
	"bytes"
	"encoding/json"
	"net/http"
	"strings"

	"pacfetch/internal/page/office"
)

// A kind is a way to read a body.
type kind uint8

const (
	kindText kind = iota
	kindHTML
	kindXML
	kindJSON
	kindPDF
	kindOffice
	kindBinary
)

// sniff returns the body's media type and how to read it. A signature outranks
// the label, and the label outranks a guess.
func sniff(in Input) (mediaType string, k kind) {
	label := labelOf(in.ContentType)
	head := in.Body[:min(len(in.Body), 1024)]
	if in.Rendered {
		return "text/html", kindHTML
	}
	i := bytes.Index(head, []byte("%PDF-"))
	if i >= 0 && (label == "application/pdf" || len(bytes.TrimSpace(head[:i])) == 0) {
		return "application/pdf", kindPDF
	}
	if mediaType := office.Kind(in.Body, label); mediaType != "" {
		return mediaType, kindOffice
	}
	if isBinary(head, in) {
		sniffed := labelOf(http.DetectContentType(head))
		switch {
		case strings.HasPrefix(sniffed, "image/"):
			return sniffed, kindBinary
		case strings.Contains(label, ".openxmlformats-officedocument."): // too damaged to be known by its content
			return label, kindOffice
		case label == "application/pdf" && sniffed == "":
			return label, kindPDF
		case label != "" && !strings.HasPrefix(label, "text/"):
			return label, kindBinary
		case sniffed != "" && !strings.HasPrefix(sniffed, "text/"):
			return sniffed, kindBinary
		}
		return "application/octet-stream", kindBinary
	}
	start := opening(head)
	switch {
	case label == "text/html" && !looksJSON(start, in.Body) && !looksFeed(start), label == "application/xhtml+xml":
		return label, kindHTML
	case strings.HasSuffix(label, "json"):
		return label, kindJSON
	case strings.HasSuffix(label, "/xml"), strings.HasSuffix(label, "+xml"):
		return label, kindXML
	case label != "text/html" && isTextLabel(label):
		return label, kindText
	}
	return guess(start, in.Body)
}

// guess tells the type of text whose label says nothing, or cannot be right.
func guess(start string, body []byte) (mediaType string, k kind) {
	switch {
	case looksJSON(start, body):
		return "application/json", kindJSON
	case looksFeed(start), strings.HasPrefix(start, "<?xml") && !strings.Contains(start, "<html"):
		return "application/xml", kindXML
	case strings.HasPrefix(start, "<") &&
		(strings.Contains(start, "<html") || labelOf(http.DetectContentType([]byte(start))) == "text/html"):
		return "text/html", kindHTML
	}
	return "text/plain", kindText
}

// labelOf returns the media type in a Content-Type, or "" if it names none.
func labelOf(contentType string) string {
	label, _, _ := strings.Cut(contentType, ";")
	label, _, _ = strings.Cut(label, ",")
	label = strings.ToLower(strings.TrimSpace(label))
	if !strings.Contains(label, "/") || len(label) > 127 || strings.HasSuffix(label, "/octet-stream") ||
		strings.ContainsFunc(label, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return ""
	}
	return label
}

func isTextLabel(label string) bool {
	return strings.HasPrefix(label, "text/") || strings.HasSuffix(label, "script") || strings.HasSuffix(label, "yaml") ||
		strings.HasSuffix(label, "toml") || strings.HasSuffix(label, "/x-sh") || strings.HasSuffix(label, "proxy-autoconfig")
}

// isBinary reports whether a body that starts with head is not text. Text may
// have a few stray control bytes, even NULs.
func isBinary(head []byte, in Input) bool {
	controls := 0
	for _, c := range head {
		if c < ' ' && (c < '\a' || c > '\r') && c != 0x1b {
			controls++
		}
	}
	if controls == 0 {
		return false
	}
	if _, name := encodingOf(in, kindText); strings.HasPrefix(name, "utf-16") {
		return false
	}
	label, sniffed := labelOf(in.ContentType), http.DetectContentType(head)
	switch {
	case strings.HasPrefix(sniffed, "text/"): // it opens with a tag
		return false
	case sniffed != "application/octet-stream": // it has a signature
		return true
	case isTextLabel(label), strings.HasSuffix(label, "json"), strings.HasSuffix(label, "xml"):
		return controls > 8 && controls > len(head)/20
	}
	return true
}

// opening returns the first text in head in lower case, as far as it is ASCII.
func opening(head []byte) string {
	head = bytes.TrimLeft(head, "\xef\xbb\xbf")
	if bytes.IndexByte(head, 0) >= 0 { // UTF-16
		head = bytes.ReplaceAll(head, []byte{0}, nil)
	}
	var lower [256]byte
	n := copy(lower[:], bytes.TrimLeft(head, " \t\r\n\xff\xfe"))
	for i, c := range lower[:n] {
		if 'A' <= c && c <= 'Z' {
			lower[i] = c | 0x20
		}
	}
	return string(lower[:n])
}

func looksJSON(start string, body []byte) bool {
	return (strings.HasPrefix(start, "{") || strings.HasPrefix(start, "[")) && json.Valid(body)
}

func looksFeed(start string) bool {
	if strings.HasPrefix(start, "<?xml") {
		return strings.Contains(start, "<rss") || strings.Contains(start, "<feed") || strings.Contains(start, "<urlset")
	}
	return strings.HasPrefix(start, "<rss") || strings.HasPrefix(start, "<feed")
}
