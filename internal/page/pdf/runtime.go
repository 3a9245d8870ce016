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
	"github.com/klippa-app/go-pdfium/webassembly"
	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"

	"pacfetch/internal/fail"
)

const (
	maxMemory = 768 << 20 // of one reader
	advice    = "save it with `pacfetch fetch URL -o FILE`"
)

// starting admits one reader at a time to start. Compiling PDFium takes seconds
// and 300 MB, so the others do better to wait and find it in the cache.
var starting = make(chan struct{}, 1)

// run calls job with a reader of its own, which is stopped when ctx ends. It keeps
// compiled code under cacheDir, unless that is empty or unusable, and keeps nothing in memory.
func run[T any](ctx context.Context, cacheDir string, job func(pdfium.Pdfium) (T, error)) (T, error) {
	type result struct {
		value T
		err   error
	}
	done := make(chan result, 1)
	// Compilation outlives a caller that gives up, so that a retry finds it done.
	go func() {
		var value T
		err := withReader(ctx, cacheDir, func(reader pdfium.Pdfium) (err error) {
			value, err = job(reader)
			return err
		})
		done <- result{value, err}
	}()
	select {
	case r := <-done:
		if ctx.Err() == nil {
			return r.value, r.err
		}
	case <-ctx.Done():
	}
	var none T
	return none, fail.New(fail.Timeout, "stopped while reading the PDF: %w", ctx.Err()).
		WithFix("try again with a longer timeout: the first PDF on a machine takes about 10 s")
}

func withReader(ctx context.Context, cacheDir string, job func(pdfium.Pdfium) error) (err error) {
	defer func() {
		if r := recover(); r != nil { // the bindings trust what PDFium hands them
			err = damaged(fmt.Errorf("%v", r))
		}
	}()
	if ctx.Err() != nil {
		return ctx.Err()
	}
	select {
	case starting <- struct{}{}:
	case <-ctx.Done():
		return ctx.Err()
	}
	running, stop := context.WithCancel(context.Background())
	defer stop()
	pool, release, err := start(running, cacheDir)
	if err != nil {
		return fail.New(fail.Unsupported, "the PDF reader cannot start: %w", err).WithFix(advice)
	}
	defer release()
	defer context.AfterFunc(ctx, stop)()
	reader, err := pool.GetInstanceWithContext(ctx)
	if err != nil {
		return fail.New(fail.Unsupported, "the PDF reader cannot start: %w", err).WithFix(advice)
	}
	defer reader.Close()
	return job(reader)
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

func damaged(err error) error {
	cause, _, _ := strings.Cut(err.Error(), "\n") // a WebAssembly stack trace follows
	return fail.New(fail.Unsupported, "the PDF is damaged or incomplete (%s)", cause).WithFix(advice)
}
