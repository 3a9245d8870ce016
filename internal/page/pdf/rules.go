package pdf

import (
	"github.com/klippa-app/go-pdfium/enums"
	"github.com/klippa-app/go-pdfium/references"
	"github.com/klippa-app/go-pdfium/requests"
	"github.com/klippa-app/go-pdfium/structs"

	"pacfetch/internal/page/pdf/layout"
)

const (
	maxSteps     = 20_000 // objects and segments on a page; a map has millions, and no table
	maxFormDepth = 4
	maxThickness = 3 // of a rule, in points
)

// A tracer collects the straight lines on a page. What it cannot read it leaves
// out, since the text is whole without them.
type tracer struct {
	document
	rules []layout.Box
	steps int
}

func (d document) rules(number int) []layout.Box {
	t := tracer{document: d}
	count, err := d.reader.FPDFPage_CountObjects(&requests.FPDFPage_CountObjects{Page: d.page(number)})
	for i := 0; err == nil && i < count.Count && t.step(); i++ {
		if o, err := d.reader.FPDFPage_GetObject(&requests.FPDFPage_GetObject{Page: d.page(number), Index: i}); err == nil {
			t.object(o.PageObject, nil)
		}
	}
	if !t.step() { // half a grid would misplace cells
		return nil
	}
	return t.rules
}

func (t *tracer) step() bool {
	t.steps++
	return t.steps <= maxSteps
}

// object traces o, which stands within forms that have the given matrices, innermost first.
func (t *tracer) object(o references.FPDF_PAGEOBJECT, outer []structs.FPDF_FS_MATRIX) {
	kind, err := t.reader.FPDFPageObj_GetType(&requests.FPDFPageObj_GetType{PageObject: o})
	if err != nil || kind.Type != enums.FPDF_PAGEOBJ_PATH && kind.Type != enums.FPDF_PAGEOBJ_FORM {
		return
	}
	own, err := t.reader.FPDFPageObj_GetMatrix(&requests.FPDFPageObj_GetMatrix{PageObject: o})
	if err != nil || len(outer) > maxFormDepth {
		return
	}
	matrices := append([]structs.FPDF_FS_MATRIX{own.Matrix}, outer...)
	if kind.Type == enums.FPDF_PAGEOBJ_PATH {
		t.path(o, matrices)
		return
	}
	count, err := t.reader.FPDFFormObj_CountObjects(&requests.FPDFFormObj_CountObjects{PageObject: o})
	for i := 0; err == nil && i < count.Count && t.step(); i++ {
		if inner, err := t.reader.FPDFFormObj_GetObject(&requests.FPDFFormObj_GetObject{PageObject: o,
			Index: uint64(i)}); err == nil {
			t.object(inner.PageObject, matrices)
		}
	}
}

// path adds the straight edges of a stroked path, or the thin shapes of a filled one.
func (t *tracer) path(o references.FPDF_PAGEOBJECT, matrices []structs.FPDF_FS_MATRIX) {
	mode, err := t.reader.FPDFPath_GetDrawMode(&requests.FPDFPath_GetDrawMode{PageObject: o})
	if err != nil {
		return
	}
	count, err := t.reader.FPDFPath_CountSegments(&requests.FPDFPath_CountSegments{PageObject: o})
	if err != nil {
		return
	}
	var (
		last  point
		shape layout.Box
	)
	for i := 0; i < count.Count && t.step(); i++ {
		at, kind := t.segment(o, i, matrices)
		switch {
		case kind != enums.FPDF_SEGMENT_MOVETO && kind != enums.FPDF_SEGMENT_LINETO:
			return // a drawing
		case kind == enums.FPDF_SEGMENT_MOVETO:
			t.add(shape)
			shape = between(at, at)
		case mode.Stroke:
			t.add(between(last, at))
		default:
			shape = shape.Union(between(at, at))
		}
		last = at
	}
	t.add(shape)
}

func (t *tracer) segment(
	o references.FPDF_PAGEOBJECT, i int, matrices []structs.FPDF_FS_MATRIX,
) (point, enums.FPDF_SEGMENT) {
	s, err := t.reader.FPDFPath_GetPathSegment(&requests.FPDFPath_GetPathSegment{PageObject: o, Index: i})
	if err != nil {
		return point{}, enums.FPDF_SEGMENT_UNKNOWN
	}
	kind, err := t.reader.FPDFPathSegment_GetType(&requests.FPDFPathSegment_GetType{PathSegment: s.PathSegment})
	if err != nil {
		return point{}, enums.FPDF_SEGMENT_UNKNOWN
	}
	at, err := t.reader.FPDFPathSegment_GetPoint(&requests.FPDFPathSegment_GetPoint{PathSegment: s.PathSegment})
	if err != nil {
		return point{}, enums.FPDF_SEGMENT_UNKNOWN
	}
	x, y := at.X, at.Y
	for _, m := range matrices {
		x, y = m.A*x+m.C*y+m.E, m.B*x+m.D*y+m.F
	}
	return point{float64(x), float64(y)}, kind.Type
}

func (t *tracer) add(b layout.Box) {
	if min(b.Width(), b.Height()) <= maxThickness && max(b.Width(), b.Height()) > maxThickness {
		t.rules = append(t.rules, b)
	}
}
