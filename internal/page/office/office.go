// Package office turns Word, Excel and PowerPoint files into HTML nodes, for
// the Markdown writer. The files are ZIP archives of XML parts (ECMA-376).
// Nothing in them is run or calculated: a formula shows the value it was saved with.
package office

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"net/mail"
	"path"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"pacfetch/internal/fail"
	"pacfetch/internal/page/dom"
	"pacfetch/internal/page/markdown"
	"pacfetch/internal/page/passage"
	"pacfetch/internal/text"
)

const (
	wordType   = "application/vnd.openxmlformats-officedocument.wordprocessingml.document"
	sheetsType = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
	slidesType = "application/vnd.openxmlformats-officedocument.presentationml.presentation"

	binarySheetsType  = "application/vnd.ms-excel.sheet.binary.macroenabled.12"
	encryptedType     = "application/x-ole-storage" // which of the three it is, is encrypted too
	rtfType           = "application/rtf"
	mailType          = "message/rfc822"
	outlookType       = "application/vnd.ms-outlook"
	epubType          = "application/epub+zip"
	openDocumentTypes = "application/vnd.oasis.opendocument." // which they all start with

	advice = "save it with `pacfetch fetch URL -o FILE`"
)

// Kind returns the media type of a Word, Excel or PowerPoint file, even a damaged one, and "" for
// any other body. Templates and files with macros count as the plain kind. It also knows the
// documents that Read refuses by name. label is the media type that the body came with, or "".
func Kind(body []byte, label string) string {
	switch starts := func(s string) bool { return bytes.HasPrefix(body, []byte(s)) }; {
	case starts(compoundSignature):
		return compoundKind(body)
	case starts("PK\x03\x04"):
		return archiveKind(body)
	case starts(`{\rtf`):
		return rtfType
	case (label == mailType || label == "") && isMail(body):
		return mailType
	}
	return ""
}

func archiveKind(body []byte) string {
	// The first entry's name starts at byte 30. OpenDocument and EPUB open with their type, uncompressed.
	first, _, _ := strings.Cut(string(body[min(len(body), 30):min(len(body), 130)]), "PK")
	if mediaType, ok := strings.CutPrefix(first, "mimetype"); ok && refusal(mediaType) != "" {
		return text.OneLine(mediaType)
	}
	a := open(context.Background(), body, maxIndex)
	_, mediaType := a.mainPart()
	// An archive that is cut off has lost its directory, but each entry still has its name, after a zero byte.
	if a.err != nil && text.ContainsAny(first, "[Content_Types].xml", "_rels/", "docProps/", "word/", "xl/", "ppt/") {
		for _, main := range [...][2]string{{"\x00word/", wordType}, {"\x00ppt/", slidesType}, {"\x00xl/", sheetsType}} {
			if bytes.Contains(body, []byte(main[0])) {
				return main[1]
			}
		}
	}
	return mediaType
}

// isMail reports whether body is a message in MIME. A saved web page (MHTML) has the same form, and is none.
func isMail(body []byte) bool {
	m, err := mail.ReadMessage(io.LimitReader(bytes.NewReader(body), 1<<16))
	return err == nil && m.Header.Get("From") != "" && m.Header.Get("Mime-Version") != "" &&
		!strings.HasPrefix(m.Header.Get("Content-Type"), "multipart/related")
}

// refusal names the kind of document that has mediaType, if it is one that is not read.
func refusal(mediaType string) string {
	if strings.HasPrefix(mediaType, openDocumentTypes) {
		return "an OpenDocument file"
	}
	switch mediaType {
	case epubType:
		return "an EPUB book"
	case rtfType:
		return "an RTF document"
	case mailType, outlookType:
		return "a mail message"
	case binarySheetsType:
		return "a binary Excel workbook (.xlsb)"
	case "application/msword", "application/vnd.ms-excel", "application/vnd.ms-powerpoint":
		return "an old binary Office file (.doc, .xls or .ppt)"
	}
	return ""
}

// Cost estimates the peak memory, in bytes, of reading body and writing it as Markdown.
func Cost(body []byte) int64 {
	const (
		base    = 3 << 20
		perByte = 20 // of XML, as measured on tables of short cells
		most    = 1 << 30
	)
	var size uint64
	for name, f := range open(context.Background(), body, 0).files {
		if ext := path.Ext(name); ext == ".xml" || ext == ".rels" {
			size += min(f.UncompressedSize64, maxUnpacked)
		}
	}
	return base + int64(min(perByte*size, most))
}

// Options say how to read a workbook.
type Options struct {
	// Section, if not empty, names the sheets to read. The others are not unpacked.
	Section string
	// Writer, if not nil, writes a workbook whose tables would take too much memory as nodes.
	Writer *markdown.Style
}

// A File is what Read made of a body.
type File struct {
	Title string
	// Root holds the content. Each sheet is a <section id="sheet-N"> and each slide
	// a <section id="slide-N">, which opens with a heading.
	Root *html.Node
	// Text, if not empty, is what Options.Writer wrote. Root then lacks the large tables.
	Text passage.Text
	// IsPart reports that Options.Section has been applied, and Notes tell of other sheets that it fits.
	IsPart bool
	Notes  []string
}

// Read reads body, which has the media type that Kind gave. Errors are of type *fail.Error.
func Read(ctx context.Context, body []byte, mediaType string, opts Options) (File, error) {
	if mediaType == encryptedType {
		return File{}, fail.New(fail.Unsupported, "the Office file is encrypted, with a password or by rights management").
			WithFix(advice + ", and open it in an office program")
	}
	if what := refusal(mediaType); what != "" {
		return File{}, fail.New(fail.Unsupported, "this is %s, which pacfetch does not read", what).
			WithFix(advice + ", and convert it to .docx, .xlsx, .pptx or PDF")
	}
	a := open(ctx, body, maxUnpacked)
	file := File{Root: dom.NewElement(atom.Body, "")}
	switch main, mediaType := a.mainPart(); mediaType {
	case wordType:
		file.Title = readWord(a, main, file.Root)
	case sheetsType:
		readSheets(a, main, &file, opts)
	case slidesType:
		file.Title = readSlides(a, main, file.Root)
	default:
		a.damaged(errors.New("the archive names no main part"))
	}
	// The title in the properties is often a template's, so the visible one comes first.
	file.Title = text.OneLine(cmp.Or(file.Title, a.load(a.part("").related["core-properties"]).child("title").content()))
	return file, a.err
}

// mainPart returns the part that the archive opens with, and the file's media type.
func (a *archive) mainPart() (name, mediaType string) {
	name = a.part("").related["officeDocument"]
	if name == "" {
		return "", ""
	}
	var override, byExtension string
	for _, e := range a.load("[content_types].xml").all() {
		if e.name == "Override" && partName("", e.attr("PartName")) == name {
			override = e.attr("ContentType")
		} else if e.name == "Default" && strings.EqualFold("."+e.attr("Extension"), path.Ext(name)) {
			byExtension = e.attr("ContentType")
		}
	}
	switch label := strings.ToLower(cmp.Or(override, byExtension)); {
	case text.ContainsAny(label, ".wordprocessingml.", "vnd.ms-word."):
		return name, wordType
	case strings.Contains(label, "vnd.ms-excel.sheet.binary."):
		return name, binarySheetsType
	case text.ContainsAny(label, ".spreadsheetml.", "vnd.ms-excel."):
		return name, sheetsType
	case text.ContainsAny(label, ".presentationml.", "vnd.ms-powerpoint."):
		return name, slidesType
	}
	return "", ""
}

// compoundSignature opens Microsoft's compound files, which also hold installers and mail.
const compoundSignature = "\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"

// compoundKind tells a compound file's type by the names of its streams. Each
// name is in UTF-16 and opens a directory entry of 128 bytes.
func compoundKind(body []byte) string {
	for _, stream := range [...]struct{ name, mediaType string }{
		{"__properties_version1.0", outlookType}, // first, since its attachments may have the others
		{"EncryptedPackage", encryptedType},
		{"PowerPoint Document", "application/vnd.ms-powerpoint"},
		{"WordDocument", "application/msword"},
		{"Workbook", "application/vnd.ms-excel"},
		{"Book", "application/vnd.ms-excel"},
	} {
		name := []byte(strings.Join(strings.Split(stream.name, ""), "\x00") + "\x00\x00\x00")
		for i := 512; i < len(body); i += 128 {
			if bytes.HasPrefix(body[i:], name) {
				return stream.mediaType
			}
		}
	}
	return ""
}
