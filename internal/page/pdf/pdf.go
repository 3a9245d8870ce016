// Package pdf reads the text of PDF files with PDFium, which runs as
// WebAssembly without access to files or the network.
package pdf

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/klippa-app/go-pdfium"
	pdferrors "github.com/klippa-app/go-pdfium/errors"
	"github.com/klippa-app/go-pdfium/requests"
	"github.com/klippa-app/go-pdfium/webassembly"
	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"

	"pacfetch/internal/fail"
)

const (
	maxMemory = 768 << 20 // of one reader
	maxText   = 50 << 20
	advice    = "save it with `pacfetch fetch URL -o FILE`"
)

// starting admits one reader at a time to start. Compiling PDFium takes seconds
// and 300 MB, so the others do better to wait and find it in the cache.
var starting = make(chan struct{}, 1)

// A File is the text of a PDF.
type File struct {
	Title string
	Pages []string
}

// Read returns the text of the PDF in data. It keeps compiled code under
// cacheDir, unless that is empty or unusable, and keeps nothing in memory.
func Read(ctx context.Context, data []byte, cacheDir string) (File, error) {
	type result struct {
		file File
		err  error
	}
	done := make(chan result, 1)
	// Compilation outlives a caller that gives up, so that a retry finds it done.
	go func() {
		file, err := read(ctx, data, cacheDir)
		done <- result{file, err}
	}()
	select {
	case r := <-done:
		if r.err == nil || ctx.Err() == nil {
			return r.file, r.err
		}
	case <-ctx.Done():
	}
	return File{}, fail.New(fail.Timeout, "stopped while reading the PDF: %w", ctx.Err()).
		WithFix("try again with a longer timeout: the first PDF on a machine takes about 10 s")
}

func read(ctx context.Context, data []byte, cacheDir string) (file File, err error) {
	defer func() {
		if r := recover(); r != nil { // the bindings trust what PDFium hands them
			err = damaged(fmt.Errorf("%v", r))
		}
	}()
	select {
	case starting <- struct{}{}:
	case <-ctx.Done():
		return File{}, ctx.Err()
	}
	running, stop := context.WithCancel(context.Background())
	defer stop()
	pool, release, err := start(running, cacheDir)
	if err != nil {
		return File{}, fail.New(fail.Unsupported, "the PDF reader cannot start: %w", err).WithFix(advice)
	}
	defer release()
	defer context.AfterFunc(ctx, stop)()
	reader, err := pool.GetInstanceWithContext(ctx)
	if err != nil {
		return File{}, fail.New(fail.Unsupported, "the PDF reader cannot start: %w", err).WithFix(advice)
	}
	defer reader.Close()
	return text(reader, data)
}

// start returns PDFium, ready to run until ctx ends, and gives up the caller's
// place in starting.
func start(ctx context.Context, cacheDir string) (pool pdfium.Pool, release func(), err error) {
	defer func() { <-starting }()
	if cacheDir != "" {
		dir := filepath.Join(cacheDir, "pdfium")
		if pool, release, err = startCached(ctx, dir); err == nil {
			return pool, release, nil
		}
		// The cache may be damaged. If it cannot be made anew, do without.
		if os.RemoveAll(dir) == nil {
			if pool, release, err = startCached(ctx, dir); err == nil {
				return pool, release, nil
			}
		}
	}
	return startWith(ctx, wazero.NewCompilationCache())
}

func startCached(ctx context.Context, dir string) (pdfium.Pool, func(), error) {
	cache, err := wazero.NewCompilationCacheWithDir(dir)
	if err != nil {
		return nil, nil, err
	}
	return startWith(ctx, cache)
}

func startWith(ctx context.Context, cache wazero.CompilationCache) (pdfium.Pool, func(), error) {
	const wasmPage = 64 << 10
	pool, err := webassembly.Init(webassembly.Config{
		Context:  experimental.WithCompilationWorkers(ctx, min(runtime.GOMAXPROCS(0), 4)),
		MaxIdle:  1,
		MaxTotal: 1,
		FSConfig: wazero.NewFSConfig(), // the default mounts the whole disk
		Stdout:   io.Discard,
		Stderr:   io.Discard,
		RuntimeConfig: wazero.NewRuntimeConfig().
			WithCoreFeatures(api.CoreFeaturesV2 | experimental.CoreFeaturesExceptionHandling).
			WithCompilationCache(cache).
			WithMemoryLimitPages(maxMemory / wasmPage).
			WithCloseOnContextDone(true),
	})
	if err != nil {
		return nil, nil, errors.Join(err, cache.Close(ctx))
	}
	return pool, func() {
		// Both only free memory.
		_ = pool.Close()
		_ = cache.Close(ctx)
	}, nil
}

func text(reader pdfium.Pdfium, data []byte) (File, error) {
	doc, err := reader.OpenDocument(&requests.OpenDocument{File: &data})
	if errors.Is(err, pdferrors.ErrPassword) {
		return File{}, fail.New(fail.Unsupported, "the PDF is locked with a password").WithFix(advice)
	}
	if err != nil {
		return File{}, damaged(err)
	}
	count, err := reader.FPDF_GetPageCount(&requests.FPDF_GetPageCount{Document: doc.Document})
	if err != nil {
		return File{}, damaged(err)
	}
	var file File
	if title, err := reader.FPDF_GetMetaText(&requests.FPDF_GetMetaText{Document: doc.Document, Tag: "Title"}); err == nil {
		file.Title = title.Value
	}
	// PDFium joins a word that is hyphenated over two lines with U+0002 or U+FFFE.
	tidy := strings.NewReplacer("\r\n", "\n", "\x02", "", "\ufffe", "")
	size, failures := 0, 0
	for i := range count.PageCount {
		page, err := reader.GetPageText(&requests.GetPageText{
			Page: requests.Page{ByIndex: &requests.PageByIndex{Document: doc.Document, Index: i}},
		})
		if err != nil {
			if failures++; failures == min(count.PageCount, 100) {
				return File{}, damaged(err)
			}
			file.Pages = append(file.Pages, "(This page is damaged.)")
			continue
		}
		if size += len(page.Text); size > maxText {
			return File{}, fail.New(fail.TooLarge, "the PDF holds over %d MB of text", maxText>>20).WithFix(advice)
		}
		file.Pages = append(file.Pages, strings.TrimSpace(tidy.Replace(page.Text)))
	}
	return file, nil
}

func damaged(err error) error {
	cause, _, _ := strings.Cut(err.Error(), "\n") // a WebAssembly stack trace follows
	return fail.New(fail.Unsupported, "the PDF is damaged or incomplete (%s)", cause).WithFix(advice)
}
