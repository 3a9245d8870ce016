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

// A tracer adds to a page what is drawn on it besides text.
type tracer struct {
	*document
	drawn *layout.Page
	steps int
}

// trace reports whether the page has anything on it.
func (d *document) trace(page *layout.Page) bool {
	t := tracer{document: d, drawn: page}
	count := got(d.FPDFPage_CountObjects(&requests.FPDFPage_CountObjects{Page: d.page})).Count
	for i := 0; i < count && t.step(); i++ {
		t.object(got(d.FPDFPage_GetObject(&requests.FPDFPage_GetObject{Page: d.page, Index: i})).PageObject, nil)
	}
	if !t.step() { // half a grid would misplace cells
		page.Rules = nil
	}
	return count > 0
}

func (t *tracer) step() bool {
	t.steps++
	return t.steps <= maxSteps
}

// matrices place an object that stands within forms, innermost first.
type matrices []structs.FPDF_FS_MATRIX

// at returns the point x, y as a box on the page.
func (ms matrices) at(x, y float32) layout.Box {
	for _, m := range ms {
		x, y = m.A*x+m.C*y+m.E, m.B*x+m.D*y+m.F
	}
	return layout.Box{Left: float64(x), Top: float64(-y), Right: float64(x), Bottom: float64(-y)}
}

// boxOf returns a rectangle of PDF's space, where y grows upwards, as a box.
func boxOf(r structs.FPDF_FS_RECTF) layout.Box {
	var none matrices
	return none.at(r.Left, r.Top).Union(none.at(r.Right, r.Bottom))
}

func (t *tracer) object(o references.FPDF_PAGEOBJECT, outer matrices) {
	kind := got(t.FPDFPageObj_GetType(&requests.FPDFPageObj_GetType{PageObject: o})).Type
	if kind == enums.FPDF_PAGEOBJ_TEXT || len(outer) > maxFormDepth {
		return
	}
	ms := append(matrices{got(t.FPDFPageObj_GetMatrix(&requests.FPDFPageObj_GetMatrix{PageObject: o})).Matrix}, outer...)
	switch kind {
	case enums.FPDF_PAGEOBJ_PATH:
		t.path(o, ms)
	case enums.FPDF_PAGEOBJ_IMAGE:
		t.drawn.Pictures = append(t.drawn.Pictures, ms.at(0, 0).Union(ms.at(1, 1)))
	case enums.FPDF_PAGEOBJ_FORM:
		count := got(t.FPDFFormObj_CountObjects(&requests.FPDFFormObj_CountObjects{PageObject: o})).Count
		for i := 0; i < count && t.step(); i++ {
			t.object(got(t.FPDFFormObj_GetObject(&requests.FPDFFormObj_GetObject{PageObject: o,
				Index: uint64(i)})).PageObject, ms)
		}
	}
}

// path adds the straight edges of a stroked path, or the shapes of a filled one. A path that
// slants or keeps curving, as a chart's line or a slice does, is a picture.
func (t *tracer) path(o references.FPDF_PAGEOBJECT, ms matrices) {
	const maxCorner = 10 // segments before the first straight edge of a frame with round corners
	framed := false
	stroked := got(t.FPDFPath_GetDrawMode(&requests.FPDFPath_GetDrawMode{PageObject: o})).Stroke
	count := got(t.FPDFPath_CountSegments(&requests.FPDFPath_CountSegments{PageObject: o})).Count
	var last, shape layout.Box
	for i := 0; i < count && t.step(); i++ {
		s := got(t.FPDFPath_GetPathSegment(&requests.FPDFPath_GetPathSegment{PageObject: o, Index: i})).PathSegment
		point := got(t.FPDFPathSegment_GetPoint(&requests.FPDFPathSegment_GetPoint{PathSegment: s}))
		kind := got(t.FPDFPathSegment_GetType(&requests.FPDFPathSegment_GetType{PathSegment: s})).Type
		at := ms.at(point.X, point.Y)
		edge := last.Union(at)
		slant, isLine := min(edge.Width(), edge.Height()), kind == enums.FPDF_SEGMENT_LINETO
		framed = framed || isLine && slant < 0.2 && edge.Width()+edge.Height() > maxThickness
		switch {
		case kind == enums.FPDF_SEGMENT_MOVETO:
			t.add(shape)
			shape = at
		case isLine && slant > maxThickness, !framed && i > maxCorner:
			b := got(t.FPDFPageObj_GetBounds(&requests.FPDFPageObj_GetBounds{PageObject: o}))
			t.drawn.Pictures = append(t.drawn.Pictures, ms[1:].at(b.Left, b.Top).Union(ms[1:].at(b.Right, b.Bottom)))
			return
		case !stroked:
			shape = shape.Union(at)
		case isLine:
			t.add(edge)
		}
		last = at
	}
	t.add(shape)
}

func (t *tracer) add(b layout.Box) {
	switch {
	case min(b.Width(), b.Height()) > maxThickness:
		t.drawn.Shapes = append(t.drawn.Shapes, b)
	case max(b.Width(), b.Height()) > maxThickness:
		t.drawn.Rules = append(t.drawn.Rules, b)
	}
}
