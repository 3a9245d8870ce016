package office

import (
	"archive/zip"
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/url"
	"path"
	"strings"

	"pacfetch/internal/fail"
)

const (
	maxUnpacked = 100 << 20 // of the parts that are read, so not of pictures and films
	maxSheets   = 250 << 20 // the same for a workbook, whose XML is held only a row at a time
	maxIndex    = 4 << 20   // of the parts that say what kind of file it is
	maxText     = 50 << 20  // since a short reference can repeat a long string
	maxNodes    = 3_000_000 // of the result
)

// An archive is a file being read. It keeps its first error, after which every
// part reads as empty, so that only Read has to check.
type archive struct {
	ctx   context.Context
	files map[string]*zip.File // by partName
	err   error

	unpacked, limit uint64 // bytes of XML
	text, nodes     int    // in the result so far
}

func open(ctx context.Context, body []byte, limit uint64) *archive {
	a := &archive{ctx: ctx, files: map[string]*zip.File{}, limit: limit}
	r, err := zip.NewReader(bytes.NewReader(body), int64(len(body)))
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) { // no name is used as a path
		a.damaged(err)
		return a
	}
	for _, f := range r.File {
		a.files[partName("", f.Name)] = f
	}
	return a
}

// partName resolves ref against a folder, and spells it so that equal names compare equal.
func partName(dir, ref string) string {
	if plain, err := url.PathUnescape(ref); err == nil {
		ref = plain
	}
	ref = strings.ReplaceAll(ref, `\`, "/")
	if strings.HasPrefix(ref, "/") {
		dir = ""
	}
	return strings.ToLower(path.Join("/", dir, ref)[1:])
}

func (a *archive) fail(err *fail.Error) {
	if a.err == nil {
		a.err = err
	}
}

func (a *archive) damaged(err error) {
	a.fail(fail.New(fail.Unreadable, "the Office file is damaged or incomplete (%.200q)", err.Error()).
		WithFix("get a new copy, or " + advice + " and let an office program repair it"))
}

func (a *archive) tooLarge(what string) {
	a.fail(fail.New(fail.TooLarge, "the Office file %s", what).WithFix(advice))
}

// ok reports whether reading should go on.
func (a *archive) ok() bool {
	if err := a.ctx.Err(); err != nil && a.err == nil {
		a.fail(fail.New(fail.Timeout, "stopped while reading the Office file: %w", err).
			WithFix("try again with a longer timeout"))
	}
	return a.err == nil
}

// spend counts nodes and bytes of text towards the limits of the result.
func (a *archive) spend(nodes, text int) {
	a.nodes, a.text = a.nodes+nodes, a.text+text
	switch {
	case a.err != nil:
	case a.nodes > maxNodes:
		a.tooLarge(fmt.Sprintf("would take over %d million HTML elements and pieces of text", maxNodes/1_000_000))
	case a.text > maxText:
		a.tooLarge(fmt.Sprintf("holds over %d MB of text", maxText>>20))
	}
}

// need returns name, and fails the archive if it has no such part.
func (a *archive) need(name string) string {
	if a.files[name] == nil {
		a.damaged(fmt.Errorf("the part /%s is missing", name))
	}
	return name
}

// A part holds the relationships of one XML file in the archive: the other parts
// and the addresses that it refers to.
type part struct {
	*archive
	parts   map[string]string   // other parts' names, by the relationship's id
	ofKind  map[string][]string // the same, by the last word of its type
	related map[string]string   // the first of each kind
	links   map[string]string   // outside addresses, by id
}

// part reads the relationships of the named part, or of the archive if name is empty.
func (a *archive) part(name string) part {
	p := part{a, map[string]string{}, map[string][]string{}, map[string]string{}, map[string]string{}}
	dir, file := path.Split(name)
	for _, e := range a.load(dir + "_rels/" + file + ".rels").all() {
		id, kind, target := e.attr("Id"), path.Base(e.attr("Type")), e.attr("Target")
		if e.attr("TargetMode") == "External" {
			p.links[id] = target
			continue
		}
		p.parts[id] = partName(dir, target)
		p.ofKind[kind] = append(p.ofKind[kind], p.parts[id])
		p.related[kind] = p.ofKind[kind][0]
	}
	return p
}
