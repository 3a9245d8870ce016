// Package page turns the bytes of a response into text for a reader with few
// tokens to spare. It does no network I/O, and treats every engine's HTML alike.
package page

import (
	"net/http"
	"net/url"
	"slices"
	"strings"

	"pacfetch/internal/fail"
	"pacfetch/internal/page/passage"
	"pacfetch/internal/page/pdf"
	"pacfetch/internal/page/signs"
)

const maxTitle = passage.MaxTitle

// A Format is a way to present a page.
type Format string

// The formats.
const (
	Markdown Format = "markdown" // the main content, with its structure
	Text     Format = "text"     // the main content, without markup
	HTML     Format = "html"     // the whole document, or the selected elements
	Raw      Format = "raw"      // the body, decoded to UTF-8 and otherwise unchanged
	JSON     Format = "json"     // the main content and its metadata, as one object
	Links    Format = "links"    // every link, one a line
	Outline  Format = "outline"  // the Markdown's headings, each with its offset
	Snapshot Format = "snapshot" // a browser's accessibility tree; Read refuses it
)

// FormatNames lists the formats, ending with Snapshot, which only a browser gives.
func FormatNames() []string {
	return []string{string(Markdown), string(Text), string(HTML), string(Raw), string(JSON), string(Links),
		string(Outline), string(Snapshot)}
}

// ParseFormat returns the Format called name. The empty name means Markdown.
func ParseFormat(name string) (Format, error) {
	switch f := strings.ToLower(strings.TrimSpace(name)); {
	case f == "" || f == "md":
		return Markdown, nil
	case slices.Contains(FormatNames(), f):
		return Format(f), nil
	}
	return "", fail.New(fail.Invalid, "unknown format %q", name).
		WithFix("use markdown, text, html, raw, json, links, outline or snapshot")
}

// An Input is a response to read.
type Input struct {
	Body        []byte      // already decompressed
	ContentType string      // may be missing or wrong
	Charset     string      // if not empty, it outranks every label but a byte order mark
	URL         *url.URL    // the final URL; if nil, relative links stay relative
	Status      int         // 0 if unknown
	Header      http.Header // may be nil
	Rendered    bool        // Body is a browser's DOM, and so UTF-8 whatever it declares
}

// Options say what to make of an Input.
type Options struct {
	Format Format
	// Selector, if not empty, is a CSS selector, or JSONPath if it starts with $.
	// What it matches takes the place of the main content.
	Selector string
	// Section, if not empty, names the one part to return: "#id", a heading's
	// words, or pages or slides such as "2" and "12-14".
	Section string
	// Fragment is that of the address, which Text.Mark is to find.
	Fragment string
	// NoLinks leaves the addresses of links and images out of Markdown.
	NoLinks bool
	// ListLinks asks for Document.Links.
	ListLinks bool
	// CacheDir keeps the compiled PDF reader between runs. If it is empty,
	// the reader is compiled for every PDF, which takes seconds.
	CacheDir string
	// Want, if not 0, is the offset up to which the caller needs the content.
	// Reading a PDF may then stop at some page after that.
	Want int
	// Kept, if not nil, is Document.Kept of an earlier reading of the same body, with any options.
	Kept *pdf.File
}

// A Document is what Read made of an Input.
type Document struct {
	// Title and the content are valid UTF-8. Except for the content in the Raw
	// format, they hold no control characters other than newline and tab.
	Title string
	passage.Text
	// MediaType is the body's type, sniffed if the label is missing or wrong.
	MediaType string
	// Binary reports that the body is not text. Content describes it in a line.
	Binary bool
	// Office reports that the body is a Word, Excel or PowerPoint file, or MHTML. Content
	// has its text, but whoever saves it wants its bytes.
	Office bool
	// Notes are plain information for the header, such as how to get less.
	Notes []string
	// Links are those of the whole page, if they were asked for.
	Links []passage.Link
	// Refresh is the target of a meta refresh that is worth following, or nil.
	Refresh *url.URL
	// Kept holds the pages of a PDF that have been read so far, even beside an error. It is never changed.
	Kept *pdf.File
	// Partial reports that the content stops before the last page that was asked for, because Want
	// was met or time ran out. A note says so. It is the start of what a whole reading gives.
	Partial bool
	signs.Signs
}
