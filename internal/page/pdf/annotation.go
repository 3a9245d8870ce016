package pdf

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/klippa-app/go-pdfium/enums"
	"github.com/klippa-app/go-pdfium/references"
	"github.com/klippa-app/go-pdfium/requests"
	"github.com/klippa-app/go-pdfium/structs"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"

	"pacfetch/internal/page/dom"
	"pacfetch/internal/page/pdf/layout"
	"pacfetch/internal/text"
)

// annotate adds to page what lies on top of it: its fields' values, typed text, links and notes.
func (d *document) annotate(page *layout.Page) {
	for i := range got(d.FPDFPage_GetAnnotCount(&requests.FPDFPage_GetAnnotCount{Page: d.page})).Count {
		a := got(d.FPDFPage_GetAnnot(&requests.FPDFPage_GetAnnot{Page: d.page, Index: i})).Annotation
		box := boxOf(got(d.FPDFAnnot_GetRect(&requests.FPDFAnnot_GetRect{Annotation: a})).Rect)
		add := func(to *[]layout.Word, s string) {
			flags := got(d.FPDFAnnot_GetFlags(&requests.FPDFAnnot_GetFlags{Annotation: a})).Flags
			if s = text.OneLine(s); s != "" && flags&enums.FPDF_ANNOT_FLAG_HIDDEN == 0 {
				*to = append(*to, layout.Word{Box: box, Text: s, Space: " "})
			}
		}
		switch got(d.FPDFAnnot_GetSubtype(&requests.FPDFAnnot_GetSubtype{Annotation: a})).Subtype {
		case enums.FPDF_ANNOT_SUBTYPE_POPUP: // it repeats its note
		case enums.FPDF_ANNOT_SUBTYPE_LINK:
			add(&page.Links, d.address(a))
		case enums.FPDF_ANNOT_SUBTYPE_WIDGET:
			add(&page.Fields, d.value(a))
		case enums.FPDF_ANNOT_SUBTYPE_FREETEXT:
			add(&page.Fields, d.entry(a, "Contents"))
			d.giveAppearance(a, box)
		default:
			if note := d.entry(a, "Contents"); note != "" {
				add(&page.Notes, strings.TrimPrefix(d.entry(a, "T")+": "+note, ": "))
			}
		}
		got(d.FPDFPage_CloseAnnot(&requests.FPDFPage_CloseAnnot{Annotation: a}))
	}
}

func (d *document) entry(a references.FPDF_ANNOTATION, key string) string {
	return got(d.FPDFAnnot_GetStringValue(&requests.FPDFAnnot_GetStringValue{Annotation: a, Key: key})).Value
}

// giveAppearance lets typed text be drawn that was saved with no appearance. The font has only Western letters.
func (d *document) giveAppearance(a references.FPDF_ANNOTATION, box layout.Box) {
	if !got(d.FPDFAnnot_HasKey(&requests.FPDFAnnot_HasKey{Annotation: a, Key: "AP"})).HasKey {
		typed, _ := encoding.ReplaceUnsupported(charmap.Windows1252.NewEncoder()).String(d.entry(a, "Contents"))
		got(d.FPDFAnnot_SetAP(&requests.FPDFAnnot_SetAP{Annotation: a,
			Value: new(fmt.Sprintf("BT /Helvetica 10 Tf %f %f Td <%x> Tj ET", box.Left, -box.Top-10, typed))}))
	}
}

// address returns where a link leads, or "" if that is within the file.
func (d *document) address(a references.FPDF_ANNOTATION) string {
	link := got(d.FPDFAnnot_GetLink(&requests.FPDFAnnot_GetLink{Annotation: a})).Link
	action := got(d.FPDFLink_GetAction(&requests.FPDFLink_GetAction{Link: link})).Action
	if action == nil {
		return ""
	}
	uri := got(d.FPDFAction_GetURIPath(&requests.FPDFAction_GetURIPath{Document: d.ref, Action: *action})).URIPath
	return dom.Resolve(nil, *cmp.Or(uri, new("")))
}

// value returns what a field shows.
func (d *document) value(a references.FPDF_ANNOTATION) string {
	if d.form == "" {
		d.form = got(d.FPDFDOC_InitFormFillEnvironment(&requests.FPDFDOC_InitFormFillEnvironment{Document: d.ref,
			FormFillInfo: noViewer})).FormHandle
	}
	// A widget that the form does not list has only its own value.
	value := cmp.Or(got(d.FPDFAnnot_GetFormFieldValue(&requests.FPDFAnnot_GetFormFieldValue{FormHandle: d.form,
		Annotation: a})).FormFieldValue, d.entry(a, "V"))
	switch got(d.FPDFAnnot_GetFormFieldType(&requests.FPDFAnnot_GetFormFieldType{FormHandle: d.form,
		Annotation: a})).FormFieldType {
	case enums.FPDF_FORMFIELD_TYPE_CHECKBOX, enums.FPDF_FORMFIELD_TYPE_RADIOBUTTON:
		if cmp.Or(d.entry(a, "AS"), d.entry(a, "V"), "Off") == "Off" {
			return "☐"
		}
		return "☒"
	}
	// A choice's value is a code for its label.
	var chosen []string
	for i := range got(d.FPDFAnnot_GetOptionCount(&requests.FPDFAnnot_GetOptionCount{FormHandle: d.form,
		Annotation: a})).OptionCount {
		if got(d.FPDFAnnot_IsOptionSelected(&requests.FPDFAnnot_IsOptionSelected{FormHandle: d.form, Annotation: a,
			Index: i})).IsOptionSelected {
			chosen = append(chosen, got(d.FPDFAnnot_GetOptionLabel(&requests.FPDFAnnot_GetOptionLabel{FormHandle: d.form,
				Annotation: a, Index: i})).OptionLabel)
		}
	}
	return cmp.Or(strings.Join(chosen, ", "), value)
}

// noViewer has the callbacks that the bindings demand before they read a form.
var noViewer = structs.FPDF_FORMFILLINFO{
	FFI_Invalidate:         func(_ references.FPDF_PAGE, _, _, _, _ float64) {},
	FFI_SetCursor:          func(enums.FXCT) {},
	FFI_SetTimer:           func(int, func(int)) int { return 0 },
	FFI_KillTimer:          func(int) {},
	FFI_GetLocalTime:       func() (never structs.FPDF_SYSTEMTIME) { return never },
	FFI_GetPage:            func(references.FPDF_DOCUMENT, int) *references.FPDF_PAGE { return nil },
	FFI_GetRotation:        func(references.FPDF_PAGE) enums.FPDF_PAGE_ROTATION { return 0 },
	FFI_ExecuteNamedAction: func(string) {},
}
