package office

import (
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	maxDepth    = 200
	maxElements = 2_000_000 // and attributes, in one tree
)

// An element is XML without its namespaces, which differ between the strict and
// the transitional format. An attribute that names a relationship keeps the
// prefix "r:". A nil element has no attributes, text or children.
type element struct {
	name     string
	attrs    []attribute
	text     string // if it has no children
	children []*element
}

type attribute struct{ name, value string }

// load returns the last element that scan yields, which without names is the
// root of the part, or nil if there is none.
func (a *archive) load(name string, names ...string) (last *element) {
	for e := range a.scan(name, names...) {
		last = e
	}
	return last
}

// scan yields the outermost elements of a part that have one of the names, or its
// root if there are no names. It holds one at a time. Of alternative contents, it
// leaves out the fallback for older programs, which says the same again.
func (a *archive) scan(name string, names ...string) iter.Seq[*element] {
	return func(yield func(*element) bool) {
		f := a.files[name]
		if f == nil || !a.ok() {
			return
		}
		if f.UncompressedSize64 > a.limit-a.unpacked { // package zip reads no more than this
			a.tooLarge(fmt.Sprintf("unpacks to over %d MB of XML", a.limit>>20))
			return
		}
		a.unpacked += f.UncompressedSize64
		r, err := f.Open()
		if err == nil {
			defer r.Close()
			err = a.decode(r, names, yield)
		}
		if err != nil && !errors.Is(err, io.EOF) {
			a.damaged(fmt.Errorf("%s: %w", name, err))
		}
	}
}

func (a *archive) decode(r io.Reader, names []string, yield func(*element) bool) error {
	// A part is in UTF-8, or in UTF-16 with a byte order mark.
	d := xml.NewDecoder(transform.NewReader(r, unicode.BOMOverride(transform.Nop)))
	d.CharsetReader = func(_ string, r io.Reader) (io.Reader, error) { return r, nil }
	var (
		stack    []*element // the open elements of the tree being built
		text     []byte     // since the last start tag
		size     int        // the elements and attributes in that tree
		depth    int
		fallback int // the depth of the <Fallback> being skipped, or 0
	)
	for a.ok() {
		token, err := d.Token()
		if err != nil {
			return err
		}
		switch t := token.(type) {
		case xml.StartElement:
			depth++
			if depth > maxDepth {
				return errors.New("elements are nested too deeply")
			}
			if fallback == 0 && t.Name.Local == "Fallback" {
				fallback = depth
			}
			if fallback > 0 || len(stack) == 0 && names != nil && !slices.Contains(names, t.Name.Local) {
				continue
			}
			size += 1 + len(t.Attr)
			if size > maxElements {
				a.tooLarge(fmt.Sprintf("has a table or other piece of over %d million XML elements", maxElements/1_000_000))
			}
			e := newElement(t)
			if len(stack) > 0 {
				parent := stack[len(stack)-1]
				parent.children = append(parent.children, e)
			}
			stack, text = append(stack, e), text[:0]
		case xml.CharData:
			if len(stack) > 0 && fallback == 0 {
				text = append(text, t...)
			}
		case xml.EndElement:
			depth--
			if fallback > 0 || len(stack) == 0 {
				if depth < fallback {
					fallback = 0
				}
				continue
			}
			e := stack[len(stack)-1]
			if e.children == nil {
				e.text = string(text)
			}
			stack = stack[:len(stack)-1]
			if len(stack) == 0 {
				size = 0
				if !yield(e) {
					return nil
				}
			}
		}
	}
	return nil
}

func newElement(t xml.StartElement) *element {
	e := &element{name: t.Name.Local, attrs: make([]attribute, len(t.Attr))}
	for i, at := range t.Attr {
		e.attrs[i] = attribute{at.Name.Local, at.Value}
		if strings.HasSuffix(at.Name.Space, "/relationships") {
			e.attrs[i].name = "r:" + at.Name.Local
		}
	}
	return e
}

func (e *element) all() []*element {
	if e == nil {
		return nil
	}
	return e.children
}

// child follows the first child with each name in turn.
func (e *element) child(names ...string) *element {
	for _, name := range names {
		i := slices.IndexFunc(e.all(), func(c *element) bool { return c.name == name })
		if i < 0 {
			return nil
		}
		e = e.children[i]
	}
	return e
}

// find yields the outermost elements under e that have one of the names.
func (e *element) find(names ...string) iter.Seq[*element] {
	return func(yield func(*element) bool) { e.walk(names, yield) }
}

func (e *element) walk(names []string, yield func(*element) bool) bool {
	for _, c := range e.all() {
		if slices.Contains(names, c.name) {
			if !yield(c) {
				return false
			}
		} else if !c.walk(names, yield) {
			return false
		}
	}
	return true
}

// first returns the first element that find would yield, or nil.
func (e *element) first(names ...string) *element {
	for c := range e.find(names...) {
		return c
	}
	return nil
}

func (e *element) content() string {
	if e == nil {
		return ""
	}
	return e.text
}

// words returns the text of the runs under e, without phonetic guides.
func (e *element) words() string {
	var b strings.Builder
	for c := range e.find("t", "rPh") {
		b.WriteString(c.text)
	}
	return b.String()
}

func (e *element) attr(name string) string {
	if e != nil {
		for _, at := range e.attrs {
			if at.name == name {
				return at.value
			}
		}
	}
	return ""
}

// number returns an attribute that is a whole number, or else otherwise.
func (e *element) number(name string, otherwise int) int {
	if value := e.attr(name); value != "" {
		if n, err := strconv.ParseInt(value, 10, 32); err == nil {
			return int(n)
		}
	}
	return otherwise
}

// val returns the value of the property that names lead to.
func (e *element) val(names ...string) string { return e.child(names...).attr("val") }

// on reports whether e is a property that is present and not switched off.
func (e *element) on() bool { return e != nil && !isFalse(e.attr("val")) }

func isTrue(s string) bool  { return s == "1" || s == "true" || s == "on" }
func isFalse(s string) bool { return s == "0" || s == "false" || s == "off" }
