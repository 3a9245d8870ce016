package mend

import (
	"bytes"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/http/httpguts"
)

// A HeadError means that a response's head arrived, and cannot be used.
type HeadError struct {
	error
	// BeganAsHTTP is false if the other end may speak another protocol altogether.
	BeganAsHTTP bool
}

func (e HeadError) Unwrap() error { return e.error }

// ErrStatus is in a HeadError whose status is out of range. Unlike the other
// faults of a head, that is no danger, and another client may accept it.
var ErrStatus = errors.New("is not a status")

func unsafeHead(format string, args ...any) error {
	return HeadError{fmt.Errorf(format+", which browsers refuse too", args...), true}
}

// A head is a response's status line and header, as Chromium understands them.
type head struct {
	old     bool // before HTTP/1.1
	status  int
	reason  string
	fields  []field // without those that frame the body
	chunked bool
	length  int64 // -1 if none is given
}

type field struct{ name, value string }

func (f field) is(name string) bool { return strings.EqualFold(f.name, name) }

const (
	blanks = " \t"
	digits = "0123456789"
)

// parseHead reads raw, which begins with "HTTP" in either case.
func parseHead(raw string) (*head, error) {
	if strings.Contains(raw, "\x00") {
		return nil, unsafeHead("they hold a NUL byte")
	}
	lines := strings.FieldsFunc(raw, func(r rune) bool { return r == '\r' || r == '\n' })
	version, rest, _ := strings.Cut(lines[0][len("HTTP"):], " ")
	rest = strings.TrimLeft(rest, " ")
	reason := strings.TrimLeft(rest, digits)
	h := &head{
		old: isOld(version), status: http.StatusOK, reason: strings.TrimLeft(reason, " "),
		fields: parseFields(lines[1:]), length: -1,
	}
	if code := rest[:len(rest)-len(reason)]; code != "" {
		h.status, _ = strconv.Atoi(code)
		if h.status < 100 || h.status > 999 {
			return nil, HeadError{fmt.Errorf("%.20s %w", code, ErrStatus), true}
		}
	}
	h.chunked = !h.old && slices.ContainsFunc(h.take("Transfer-Encoding"), func(coding string) bool {
		return strings.EqualFold(coding, "chunked")
	})
	// Values that disagree are the mark of one response smuggled into another.
	if lengths := slices.Compact(h.take("Content-Length")); !h.chunked && len(lengths) > 1 {
		return nil, unsafeHead("they give more than one Content-Length")
	} else if !h.chunked && len(lengths) == 1 {
		if n, err := strconv.ParseUint(lengths[0], 10, 63); err == nil {
			h.length = int64(n)
		}
	}
	for _, name := range []string{"Location", "Content-Disposition"} {
		if len(slices.Compact(h.values(name))) > 1 {
			return nil, unsafeHead("they give more than one %s", name)
		}
	}
	h.keepLastType()
	return h, nil
}

// isOld reports whether a version such as "/1.0" is before 1.1, or is no version.
func isOld(version string) bool {
	major, minor, _ := strings.Cut(version, ".")
	if len(major) < 2 || major[0] != '/' || minor == "" {
		return true
	}
	number := major[1:2] + minor[:1]
	return number < "11" || strings.Trim(number, digits) != ""
}

// parseFields joins folded lines, and skips those that are no field.
func parseFields(lines []string) []field {
	fields := make([]field, 0, len(lines))
	for i := 0; i < len(lines); i++ {
		name, value, ok := strings.Cut(lines[i], ":")
		name = strings.TrimRight(name, blanks)
		if !ok || !httpguts.ValidHeaderFieldName(name) {
			continue
		}
		folded := []string{value}
		for ; i+1 < len(lines) && strings.IndexByte(blanks, lines[i+1][0]) >= 0; i++ {
			folded = append(folded, strings.TrimLeft(lines[i+1], blanks))
		}
		fields = append(fields, field{name, strings.Trim(strings.Join(folded, " "), blanks)})
	}
	return fields
}

func (h *head) values(name string) (values []string) {
	for _, f := range h.fields {
		if f.is(name) {
			values = append(values, f.value)
		}
	}
	return values
}

// take removes the fields of a name, and returns the items of their lists.
func (h *head) take(name string) (items []string) {
	for _, value := range h.values(name) {
		for item := range strings.SplitSeq(value, ",") {
			items = append(items, strings.Trim(item, blanks))
		}
	}
	h.fields = slices.DeleteFunc(h.fields, func(f field) bool { return f.is(name) })
	return items
}

// keepLastType leaves the Content-Type that counts: the last, unless it only repeats
// the one before without its charset.
func (h *head) keepLastType() {
	types := h.values("Content-Type")
	if len(types) < 2 {
		return
	}
	kept := types[0]
	for _, next := range types[1:] {
		before, _, _ := strings.Cut(kept, ";")
		if strings.Contains(next, "/") && next != "*/*" && !strings.EqualFold(next, strings.TrimSpace(before)) {
			kept = next
		}
	}
	h.take("Content-Type")
	h.fields = append(h.fields, field{"Content-Type", kept})
}

// write writes h in the form that net/http accepts.
func (h *head) write(b *bytes.Buffer) {
	version := "HTTP/1.1 "
	if h.old {
		version = "HTTP/1.0 "
	}
	b.WriteString(version + strconv.Itoa(h.status) + " " + withoutControls(h.reason, false) + "\r\n")
	for _, f := range h.fields {
		value := withoutControls(f.value, f.is("Location"))
		// Trailers are not passed on, and a cookie with a control byte is void.
		if !f.is("Trailer") && (value == f.value || !f.is("Set-Cookie")) {
			b.WriteString(f.name)
			b.WriteString(": ")
			b.WriteString(value)
			b.WriteString("\r\n")
		}
	}
	if h.chunked {
		b.WriteString("Transfer-Encoding: chunked\r\n")
	} else if h.length >= 0 {
		b.WriteString("Content-Length: " + strconv.FormatInt(h.length, 10) + "\r\n")
	}
	b.WriteString("\r\n")
}

// withoutControls turns control bytes into spaces, or into escapes in a URL. Other bytes stay, in whatever encoding.
func withoutControls(s string, isURL bool) string {
	if httpguts.ValidHeaderFieldValue(s) {
		return s
	}
	if isURL {
		s = strings.TrimFunc(s, func(r rune) bool { return r <= ' ' })
	}
	var b []byte
	for _, c := range []byte(s) {
		switch {
		case c >= ' ' && c != 0x7f, c == '\t':
			b = append(b, c)
		case isURL:
			b = fmt.Appendf(b, "%%%02X", c)
		default:
			b = append(b, ' ')
		}
	}
	return string(b)
}
