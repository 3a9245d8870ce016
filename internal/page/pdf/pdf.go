// Package pdf reads PDF files with PDFium, which runs as WebAssembly in a child
// process, with no access to the network or to any file but fonts. Its errors are of type *fail.Error.
package pdf

import (
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"

	"pacfetch/internal/child"
	"pacfetch/internal/fail"
	"pacfetch/internal/page/passage"
)

const (
	maxText = 50 << 20
	advice  = "save it with `pacfetch fetch URL --format raw -o FILE`"
)

// A File is what has been read of a PDF.
type File struct {
	Title     string
	Count     int        // of all its pages
	Bookmarks []Bookmark // all of them, in order
	// Pages are counted from 1. A blank one is empty, and a scanned one says how to see it.
	Pages map[int]passage.Text
	Size  int // of the text in Pages, in bytes
}

// A Reader reads the pages of one PDF as they are asked for. It starts its process when it first needs it.
type Reader struct {
	File

	ctx context.Context
	job job
	in  *gob.Encoder // nil until the process starts
	out *gob.Decoder
}

// Open returns a Reader of data that works until ctx ends, which the caller must see to. It goes on from kept, which
// it does not change, unless that is nil. It keeps compiled code under cacheDir, unless that is empty or unusable.
func Open(ctx context.Context, data []byte, cacheDir string, kept *File) (*Reader, error) {
	r := &Reader{ctx: ctx, job: job{Data: data, CacheDir: cacheDir}}
	if kept == nil {
		opened, err := r.ask(0)
		kept = &opened.File
		if err != nil {
			return nil, err
		}
	}
	r.File = *kept
	r.Pages = map[int]passage.Text{}
	maps.Copy(r.Pages, kept.Pages)
	return r, nil
}

// Page returns the text of a page, and adds it to r.Pages. A damaged page's text is Damaged.
func (r *Reader) Page(number int) (passage.Text, error) {
	if text, ok := r.Pages[number]; ok {
		return text, nil
	}
	page, err := r.ask(number)
	if err != nil {
		return page.Text, err
	}
	if r.Size+len(page.Text.Content) > maxText {
		return page.Text, fail.New(fail.TooLarge, "the PDF holds over %d MB of text", maxText>>20).WithFix(advice)
	}
	r.Size += len(page.Text.Content)
	r.Pages[number] = page.Text
	return page.Text, nil
}

// Picture returns a page of the PDF in data as a PNG, and notes on what that does not show. Its process ends with ctx.
func Picture(ctx context.Context, data []byte, cacheDir string, number int) (png []byte, notes []string, err error) {
	r := Reader{ctx: ctx, job: job{Data: data, CacheDir: cacheDir, Pictures: true}}
	picture, err := r.ask(number)
	return picture.PNG, picture.Notes, err
}

// Prepare compiles the reader into cacheDir, so that the first PDF is as quick as the rest.
func Prepare(ctx context.Context, cacheDir string) error {
	if cacheDir == "" {
		return fail.New(fail.Invalid, "there is no cache directory to keep the PDF reader in")
	}
	if err := os.MkdirAll(filepath.Join(cacheDir, "pdfium"), 0o700); err != nil {
		return fail.New(fail.Invalid, "the PDF reader cannot be kept: %w", err)
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	r := Reader{ctx: ctx, job: job{CacheDir: cacheDir}}
	return r.start()
}

// Cost estimates the peak memory, in bytes, of reading or picturing data once the
// reader is compiled. Compiling it takes about 300 MB, once on a machine.
func Cost(data []byte) int64 {
	return 112<<20 + min(4*int64(len(data)), maxMemory)
}

// starting admits one process at a time to start. Compiling PDFium takes seconds
// and 300 MB, so the others do better to wait and find it in the cache.
var starting = make(child.Slots, 1)

// start runs this program again as the reader's process, and waits until PDFium is ready in it.
func (r *Reader) start() error {
	free, err := starting.Take(r.ctx)
	if err != nil {
		return r.stopped(err)
	}
	life, kill := context.WithCancel(context.Background())
	self, errSelf := os.Executable()
	cmd := child.Command(life, nil, self, role)
	in, errIn := cmd.StdinPipe()
	out, errOut := cmd.StdoutPipe()
	wait, err := child.Start(cmd)
	if err = errors.Join(errSelf, errIn, errOut, err); err != nil {
		free()
		kill()
		return cannotStart(err)
	}
	r.in, r.out = gob.NewEncoder(in), gob.NewDecoder(out)
	ready := make(chan error, 1)
	// Compilation outlives a caller that gives up, so that a retry finds it done.
	go func() {
		_, err := exchange(r, r.job)
		free()
		ready <- err
		<-r.ctx.Done()
		kill()
		_ = wait() // it was killed
	}()
	select {
	case err := <-ready:
		return err
	case <-r.ctx.Done():
		return r.stopped(r.ctx.Err())
	}
}

// ask returns the process's reply for a page or, for the number 0, for the file.
func (r *Reader) ask(number int) (reply, error) {
	if r.in == nil {
		if err := r.start(); err != nil {
			return reply{}, err
		}
	}
	return exchange(r, number)
}

func exchange[T job | int](r *Reader, request T) (answer reply, err error) {
	if err = errors.Join(r.in.Encode(request), r.out.Decode(&answer)); err != nil {
		return answer, r.stopped(err)
	}
	if answer.Err != nil {
		err = answer.Err
	}
	return answer, err
}

// stopped explains why the process gives no reply.
func (r *Reader) stopped(err error) error {
	if r.ctx.Err() == nil {
		return damaged(fmt.Errorf("its reader ended: %w", err))
	}
	return fail.New(fail.Timeout, "stopped while reading the PDF: %w", r.ctx.Err()).
		WithFix("try again with a longer timeout: the first PDF on a machine takes about 10 s")
}
