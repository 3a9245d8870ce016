package dom

import (
	"bufio"
	"bytes"
	"context"
	"encoding/xml"
	"errors"
	"io"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"pacfetch/internal/fail"
)

const (
	maxTags  = 2_000_000 // each costs about 400 bytes of tree
	maxDepth = 100       // after repair; implied table parts may treble it, and the parser stops at 512
	maxRoots = 50        // <html> and <body> tags; a page that quotes letters has one for each
)

// Parse parses UTF-8 HTML as a browser does. Markup that would make the
// standard algorithm fail or take more than linear time is repaired first,
// which keeps all of its text.
func Parse(ctx context.Context, src []byte) (*html.Node, error) {
	if err := checkTags(src); err != nil {
		return nil, err
	}
	if !isQuadratic(src) {
		if root, err := html.Parse(&reader{ctx, src}); err == nil {
			return root, nil
		}
	}
	root, err := html.Parse(&reader{ctx, repair(&reader{ctx, src})})
	if ctx.Err() != nil {
		return nil, Interrupted(ctx)
	}
	if err != nil {
		return nil, fail.New(fail.Unsupported, "the page's HTML cannot be parsed: %w", err).WithFix("use the raw format")
	}
	return root, nil
}

// Interrupted returns the error for reading that was ended by ctx.
func Interrupted(ctx context.Context) error {
	return fail.New(fail.Timeout, "stopped while reading the page: %w", ctx.Err()).
		WithFix("allow more time, or use the raw format")
}

func checkTags(src []byte) error {
	if n := bytes.Count(src, []byte("<")); n > maxTags {
		return fail.New(fail.TooLarge, "the page has %d tags, over the limit of %d", n, maxTags).WithFix("use the raw format")
	}
	return nil
}

// NewReader returns a reader that hands out data in small pieces until ctx ends.
// It is the only way to interrupt a parser or a decoder.
func NewReader(ctx context.Context, data []byte) io.Reader { return &reader{ctx, data} }

type reader struct {
	ctx  context.Context
	data []byte
}

func (r *reader) Read(p []byte) (int, error) {
	if err := r.ctx.Err(); err != nil {
		return 0, err
	}
	if len(r.data) == 0 {
		return 0, io.EOF
	}
	n := copy(p, r.data[:min(len(r.data), 4096)])
	r.data = r.data[n:]
	return n, nil
}

// Matches reports whether pattern matches in s. It gives up when ctx ends, since
// a long pattern may take minutes over a long text.
func Matches(ctx context.Context, pattern *regexp.Regexp, s string) bool {
	if len(s) <= 4096 {
		return pattern.MatchString(s)
	}
	return pattern.MatchReader(bufio.NewReader(&reader{ctx, []byte(s)}))
}

// isQuadratic estimates, without tokenizing, whether src has one of the faults that
// cost the parser quadratic work: formatting elements left open, which it copies
// into every later block; stray end tags, at each of which it copies the text so
// far; and repeated <html> and <body> tags, at each of which it copies their attributes.
func isQuadratic(src []byte) bool {
	open := make(map[atom.Atom]int, 64)
	formatting, copies, strays, roots := 0, 0, 0, 0
	for budget := 100_000 + len(src)/8; copies < budget && strays < 2000 && roots <= maxRoots; {
		i := bytes.IndexByte(src, '<')
		if i < 0 {
			return false
		}
		var end bool
		src, end = bytes.CutPrefix(src[i+1:], []byte("/"))
		kind, step := tagKind(src), 1
		if end {
			if open[kind] == 0 {
				strays++
				continue
			}
			step = -1
		}
		open[kind] += step
		if !end && (kind == atom.Html || kind == atom.Body) {
			roots++
		}
		if isFormatting(kind) {
			formatting += step
		}
		copies += max(formatting-2, 0)
	}
	return true
}

// tagKind returns the kind of tag whose name starts src.
func tagKind(src []byte) atom.Atom {
	var name [12]byte
	n := 0
	for ; n < len(src) && n < len(name) && src[n] > '/' && src[n] != '>'; n++ {
		name[n] = src[n] | 0x20
	}
	return atom.Lookup(name[:n])
}

func isFormatting(kind atom.Atom) bool {
	switch kind {
	case atom.B, atom.Big, atom.Code, atom.Em, atom.Font, atom.I, atom.Nobr, atom.S,
		atom.Small, atom.Strike, atom.Strong, atom.Tt, atom.U:
		return true
	}
	return false
}

func isVoid(kind atom.Atom) bool {
	switch kind {
	case atom.Area, atom.Base, atom.Br, atom.Col, atom.Embed, atom.Hr, atom.Img, atom.Input,
		atom.Link, atom.Meta, atom.Param, atom.Source, atom.Track, atom.Wbr:
		return true
	}
	return false
}

// repair rewrites HTML so that every element is closed in order, and none lies
// deeper than maxDepth.
func repair(src io.Reader) []byte {
	var r repairer
	z := html.NewTokenizer(src)
	for {
		switch tt := z.Next(); tt {
		case html.ErrorToken:
			return r.out
		case html.TextToken, html.DoctypeToken:
			r.out = append(r.out, z.Raw()...)
		case html.StartTagToken, html.SelfClosingTagToken:
			raw := slices.Clone(z.Raw()) // TagName overwrites it
			name, _ := z.TagName()
			r.start(string(name), raw, tt == html.SelfClosingTagToken)
		case html.EndTagToken:
			name, _ := z.TagName()
			r.end(string(name))
		}
	}
}

type repairer struct {
	out   []byte
	open  []string // innermost last
	roots int      // the <html> and <body> tags so far

	tagStart, tagEnd int // where the latest start tag lies in out
}

func (r *repairer) start(name string, raw []byte, selfClosing bool) {
	kind := atom.Lookup([]byte(name))
	if isVoid(kind) {
		r.out = append(r.out, raw...)
		return
	}
	switch kind {
	case atom.Html, atom.Body:
		r.roots++
		if r.roots > maxRoots {
			return
		}
	case atom.P, atom.Li, atom.Dt, atom.Dd, atom.Td, atom.Th, atom.Tr, atom.Option:
		r.end(name, "ul", "ol", "dl", "table") // its end tag may be left out
	}
	if isFormatting(kind) {
		r.end(name) // nesting one in itself changes nothing that is read
	}
	switch {
	case len(r.open) < maxDepth:
	case r.tagEnd == len(r.out): // too deep, and still empty
		r.out, r.open = r.out[:r.tagStart], r.open[:maxDepth-1]
	default: // as in browsers, what is too deep becomes a sibling
		r.closeTo(maxDepth - 1)
	}
	r.tagStart, r.tagEnd = len(r.out), len(r.out)+len(raw)
	r.out = append(r.out, raw...)
	r.open = append(r.open, name)
	if selfClosing && kind != atom.Script {
		r.closeTo(len(r.open) - 1)
	}
}

// end closes the innermost open element called name, unless one of the barriers is open within it.
func (r *repairer) end(name string, barriers ...string) {
	for i, open := range slices.Backward(r.open) {
		if open == name {
			r.closeTo(i)
			return
		}
		if slices.Contains(barriers, open) {
			return
		}
	}
}

// closeTo writes end tags until only depth elements are open.
func (r *repairer) closeTo(depth int) {
	for _, name := range slices.Backward(r.open[depth:]) {
		r.out = append(append(append(r.out, "</"...), name...), '>')
	}
	r.open = r.open[:depth]
}

// ParseXML parses UTF-8 XML into a tree that CSS selectors can search. Names
// lose their prefix and are put in lower case.
func ParseXML(ctx context.Context, src []byte) (*html.Node, error) {
	if err := checkTags(src); err != nil {
		return nil, err
	}
	d := xml.NewDecoder(&reader{ctx, src})
	d.Strict, d.Entity = false, xml.HTMLEntity
	d.CharsetReader = func(_ string, r io.Reader) (io.Reader, error) { return r, nil }
	root := &html.Node{Type: html.DocumentNode}
	for parent, depth := root, 0; depth <= maxDepth; {
		token, err := d.Token()
		switch {
		case errors.Is(err, io.EOF):
			return root, nil
		case ctx.Err() != nil:
			return nil, Interrupted(ctx)
		case err != nil:
			return nil, fail.New(fail.Unsupported, "the document cannot be parsed: %w", err).
				WithFix("fetch it without a selector")
		}
		switch t := token.(type) {
		case xml.StartElement:
			n := &html.Node{Type: html.ElementNode, Data: strings.ToLower(t.Name.Local)}
			for _, a := range t.Attr {
				n.Attr = append(n.Attr, html.Attribute{Key: strings.ToLower(a.Name.Local), Val: a.Value})
			}
			parent.AppendChild(n)
			parent, depth = n, depth+1
		case xml.EndElement:
			parent, depth = parent.Parent, depth-1
		case xml.CharData:
			parent.AppendChild(NewText(string(t)))
		}
	}
	return nil, fail.New(fail.Unsupported, "the XML is nested over %d deep", maxDepth).
		WithFix("fetch it without a selector")
}
