// Package office turns Word, Excel and PowerPoint files into HTML nodes, for
// the Markdown writer. The files are ZIP archives of XML parts (ECMA-376).
// Nothing in them is run or calculated: a formula shows the value it was saved with.
package office

import (
	"bytes"
	"cmp"
	"context"
	"path"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"pacfetch/internal/fail"
	"pacfetch/internal/page/dom"
	"pacfetch/internal/text"
)

const (
	wordType   = "application/vnd.openxmlformats-officedocument.wordprocessingml.document"
	sheetsType = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
	slidesType = "application/vnd.openxmlformats-officedocument.presentationml.presentation"

	binarySheetsType = "application/vnd.ms-excel.sheet.binary.macroenabled.12"
	encryptedType    = "application/x-ole-storage" // which of the three it is, is encrypted too

	advice = "save it with `pacfetch fetch URL -o FILE`"
)

// Kind returns the media type of a Word, Excel or PowerPoint file, and "" for any
// other body. Templates and files with macros count as the plain kind. It also
// knows the old binary and the encrypted files, which Read refuses with the reason.
func Kind(body []byte) string {
	if bytes.HasPrefix(body, []byte(compoundSignature)) {
		return compoundKind(body)
	}
	if !bytes.HasPrefix(body, []byte("PK\x03\x04")) {
		return ""
	}
	_, mediaType := open(context.Background(), body, maxIndex).mainPart()
	return mediaType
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

// Read returns the title and the content of the file in body. Each sheet is a
// <section id="sheet-N"> and each slide a <section id="slide-N">, which opens
// with a heading. Errors are of type *fail.Error.
func Read(ctx context.Context, body []byte) (title string, root *html.Node, err error) {
	if bytes.HasPrefix(body, []byte(compoundSignature)) {
		if compoundKind(body) == encryptedType {
			return "", nil, fail.New(fail.Unsupported, "the Office file is encrypted, with a password or by rights management").
				WithFix(advice + ", and open it in an office program")
		}
		return "", nil, errBinary("an old binary Office file (.doc, .xls or .ppt)")
	}
	a := open(ctx, body, maxUnpacked)
	root = dom.NewElement(atom.Body, "")
	switch main, mediaType := a.mainPart(); mediaType {
	case wordType:
		title = readWord(a, main, root)
	case sheetsType:
		readSheets(a, main, root)
	case slidesType:
		title = readSlides(a, main, root)
	case binarySheetsType:
		return "", nil, errBinary("a binary Excel workbook (.xlsb)")
	default:
		a.fail(fail.New(fail.Unsupported, "the archive is not a Word, Excel or PowerPoint file").WithFix(advice))
	}
	// The title in the properties is often a template's, so the visible one comes first.
	title = cmp.Or(title, a.load(a.part("").related["core-properties"]).child("title").content())
	if a.err != nil {
		return "", nil, a.err
	}
	return text.OneLine(title), root, nil
}

func errBinary(what string) error {
	return fail.New(fail.Unsupported, "this is %s, which pacfetch cannot read", what).
		WithFix(advice + ", and convert it to .docx, .xlsx or .pptx in an office program")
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
