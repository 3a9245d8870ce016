package batch

import (
	"bufio"
	"bytes"
	"io"
	"strings"

	"pacfetch/internal/textfile"
)

const maxLineBytes = 128 << 10

// A line is one line of a list, without its end.
type line struct {
	number  int
	text    string
	tooLong bool // text is only its start
}

// A lineReader reads lines that end in LF, CRLF or CR, and can look ahead.
type lineReader struct {
	scanner *bufio.Scanner
	ahead   []line
	count   int

	afterCR  bool // the last line ended in CR, so an LF may follow
	skipping bool // inside a line that is too long
}

func newLineReader(r io.Reader) *lineReader {
	lr := &lineReader{scanner: bufio.NewScanner(textfile.NewReader(r))}
	lr.scanner.Buffer(nil, 2*maxLineBytes)
	lr.scanner.Split(lr.split)
	return lr
}

// split never waits for more input than one line, so that a pipe is served as it is written.
func (r *lineReader) split(data []byte, atEOF bool) (advance int, token []byte, err error) {
	for advance < len(data) {
		rest := data[advance:]
		end := bytes.IndexAny(rest, "\r\n")
		switch {
		case r.afterCR && rest[0] == '\n':
			r.afterCR = false
			advance++
		case r.skipping && end < 0:
			return len(data), nil, nil
		case r.skipping:
			r.skipping, r.afterCR = false, rest[end] == '\r'
			advance += end + 1
		case end >= 0:
			r.afterCR = rest[end] == '\r'
			return advance + end + 1, rest[:end], nil
		case atEOF || len(rest) > maxLineBytes:
			r.skipping, r.afterCR = true, false
			return len(data), rest, nil
		default:
			return advance, nil, nil
		}
	}
	return advance, nil, nil
}

// peek returns the line that is i after the next one.
func (r *lineReader) peek(i int) (line, bool) {
	for len(r.ahead) <= i {
		if !r.scanner.Scan() {
			return line{}, false
		}
		r.count++
		text := r.scanner.Bytes()
		l := line{number: r.count, tooLong: len(text) > maxLineBytes}
		// Joined files have a byte order mark in the middle, and old tools end a file with ^Z.
		l.text = strings.Trim(string(text[:min(len(text), maxLineBytes)]), "\ufeff\x00\x1a")
		r.ahead = append(r.ahead, l)
	}
	return r.ahead[i], true
}

// drop discards n lines that have been peeked at.
func (r *lineReader) drop(n int) { r.ahead = r.ahead[n:] }
