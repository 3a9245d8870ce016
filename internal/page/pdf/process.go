package pdf

import (
	"context"
	"encoding/gob"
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
	"pacfetch/internal/page/passage"
)

// PDFium has a process to itself because that can be killed. To stop it within a
// process, every turn of every loop would have to check, which more than doubles its time.

const (
	role      = "--as-pdf-reader" // the only argument of that process
	maxMemory = 768 << 20         // of PDFium in it
)

// A job is the first request to the process. Each later one is the number of a page.
type job struct {
	Data     []byte
	CacheDir string
	Pictures bool // of the pages, in place of their text
}

// A reply answers one request.
type reply struct {
	File  File
	Text  passage.Text
	PNG   []byte
	Notes []string
	Err   *fail.Error
}

// Any program that can read a PDF, a test too, can thereby be its own reader's process.
func init() {
	if len(os.Args) == 2 && os.Args[1] == role {
		serve(gob.NewDecoder(os.Stdin), gob.NewEncoder(os.Stdout))
		os.Exit(0)
	}
}

// serve answers requests until they end. Writing fails only once the parent is gone, and then reading does too.
func serve(in *gob.Decoder, out *gob.Encoder) {
	var d document
	if in.Decode(&d.job) != nil {
		return
	}
	var err error
	if d.Pdfium, err = d.load(); err != nil {
		_ = out.Encode(reply{Err: cannotStart(err)})
		return
	}
	_ = out.Encode(reply{})
	// Requests come one at a time. The loop stays free to see their end while a page takes for ever.
	for {
		var number int
		if in.Decode(&number) != nil {
			return
		}
		go func() { _ = out.Encode(d.answer(number)) }()
	}
}

// load returns PDFium, compiled or from the cache.
func (j job) load() (pdfium.Pdfium, error) {
	dir := filepath.Join(j.CacheDir, "pdfium")
	for try := 0; try < 2 && j.CacheDir != ""; try++ {
		if cache, err := wazero.NewCompilationCacheWithDir(dir); err == nil {
			if reader, err := j.loadWith(cache); err == nil {
				return reader, nil
			}
		}
		_ = os.RemoveAll(dir) // it may be damaged; if it cannot be made anew, do without
	}
	return j.loadWith(nil)
}

func (j job) loadWith(cache wazero.CompilationCache) (pdfium.Pdfium, error) {
	const wasmPage = 64 << 10
	ctx := experimental.WithCompilationWorkers(context.Background(), min(runtime.GOMAXPROCS(0), 4))
	pool, err := webassembly.Init(webassembly.Config{
		Context:  ctx,
		MaxTotal: 1,
		FSConfig: wazero.NewFSConfig().WithFSMount(j.fonts(), "/"),
		Stdout:   os.Stderr, // which leads nowhere
		RuntimeConfig: wazero.NewRuntimeConfig().
			WithCoreFeatures(api.CoreFeaturesV2 | experimental.CoreFeaturesExceptionHandling).
			WithCompilationCache(cache).
			WithMemoryLimitPages(maxMemory / wasmPage),
	})
	if err != nil {
		return nil, err
	}
	return pool.GetInstanceWithContext(ctx)
}

func cannotStart(err error) *fail.Error {
	return fail.New(fail.Unsupported, "the PDF reader cannot start: %w", err).WithFix(advice)
}

func damaged(err error) *fail.Error {
	cause, _, _ := strings.Cut(err.Error(), "\n") // a WebAssembly stack trace follows
	return fail.New(fail.Unreadable, "the PDF is damaged or incomplete (%s)", cause).WithFix(advice)
}
