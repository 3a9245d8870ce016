package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"

	"pacfetch/internal/batch"
	"pacfetch/internal/config"
	"pacfetch/internal/fail"
	"pacfetch/internal/fetch"
	"pacfetch/internal/text"
	"pacfetch/internal/verdict"
	"pacfetch/internal/weburl"
)

const (
	maxConcurrency = 1000
	maxRetries     = 20
	firstBackoff   = 500 * time.Millisecond
)

type batchFlags struct {
	requestFlags
	concurrency, retries      int
	column, shard, out, junit string
	strict                    bool
}

func (a *app) batchCommand() *cobra.Command {
	var f batchFlags
	cmd := &cobra.Command{
		Use:   "batch FILE",
		Short: "Fetch a list of URLs, and print a JSON result for each",
		Long: "Fetch the URLs in FILE, and print a line of JSON for each, in the list's order.\n" +
			"FILE has a URL on each line, or is CSV or TSV with a URL column; - is stdin. The exit code is 1 if any URL failed.",
		Example: "  pacfetch batch urls.txt > results.jsonl\n" +
			"  pacfetch batch links.csv --out pages --junit report.xml --shard 2/8",
		Args: oneArg("file of URLs"),
		RunE: a.using(oneShot, f.run),
	}
	flags := f.define(cmd)
	flags.StringVar(&f.req.Format, "format", "",
		"markdown (the default), text, html, raw, json, links, outline or snapshot")
	flags.StringVar(&f.req.Selector, "selector", "", "CSS selector of the part of each page to keep")
	flags.IntVar(&f.req.MaxLength, "max-length", 0, "most bytes of each page to keep (default all)")
	flags.IntVar(&f.concurrency, "concurrency", 8, "most fetches at once; see also --per-host")
	flags.IntVar(&f.retries, "retries", 2, "how often to try a transient failure again")
	flags.StringVar(&f.column, "column", "", "the heading or number of a table's URL column (default found by itself)")
	flags.StringVar(&f.shard, "shard", "", "fetch only part `I/N` of the list, counting from 1")
	flags.StringVar(&f.out, "out", "", "save the pages in this `folder`, and skip those already there")
	flags.StringVar(&f.junit, "junit", "", "write a JUnit XML report to this `file`")
	flags.BoolVar(&f.strict, "strict", false, "count a page with a warning as a failure")
	return cmd
}

func (f *batchFlags) run(ctx context.Context, k *toolkit, args []string) error {
	opts, err := f.options(k.Fetcher)
	if err != nil {
		return err
	}
	in, err := f.openList(args[0])
	if err != nil {
		return err
	}
	defer in.Close()
	bar := newProgressBar(in, f.column, opts.Shard)
	list, err := interruptible(ctx, func() (*batch.List, error) { return batch.NewList(in, f.column) })
	if err != nil {
		return err
	}
	if err := f.openOutputs(&opts); err != nil {
		return err
	}
	if bar != nil {
		opts.Progress = bar.update
		if isTerminal(os.Stdout) {
			opts.Output = bar
		}
	}
	surviveBrokenPipe()
	summary, err := batch.Run(ctx, list, opts)
	bar.clear()
	if ctx.Err() != nil {
		err = errors.New("it was interrupted")
		note("interrupted before the end of the list")
	}
	err = cmp.Or(err, opts.Store.Close(), opts.JUnit.Close(err))
	note(text.Clean(summary.String()))
	if err == nil && summary.Failed > 0 {
		return exitFailed
	}
	return err
}

// options checks the flags once, so that a mistake is not reported for each URL.
func (f *batchFlags) options(fetcher *fetch.Fetcher) (opts batch.Options, err error) {
	switch {
	case f.concurrency < 1 || f.concurrency > maxConcurrency:
		return opts, fail.New(fail.Invalid, "--concurrency %d is out of range", f.concurrency).
			WithFix(fmt.Sprint("give 1 to ", maxConcurrency))
	case f.retries < 0 || f.retries > maxRetries:
		return opts, fail.New(fail.Invalid, "--retries %d is out of range", f.retries).
			WithFix(fmt.Sprint("give 0 to ", maxRetries))
	}
	shard, err := batch.ParseShard(f.shard)
	if err != nil {
		return opts, err
	}
	template, err := f.request("http://example.invalid/")
	if err := cmp.Or(err, fetcher.Check(template)); err != nil {
		return opts, err
	}
	if engine := fetcher.Engine(fetcher.Options().Engine); engine != nil {
		err = engine.Installed()
	}
	return batch.Options{
		Fetch: func(ctx context.Context, url string) verdict.Result {
			req := template
			req.URL = url
			if f.out != "" {
				return fetcher.Download(ctx, req)
			}
			return fetcher.Fetch(ctx, req)
		},
		Pace: fetcher.Pace, Concurrency: f.concurrency, PerHost: fetcher.Options().PerHost,
		Retries: f.retries, Backoff: firstBackoff, Shard: shard, Strict: f.strict,
		Output: os.Stdout,
	}, err
}

func (f *batchFlags) openList(path string) (in *os.File, err error) {
	for _, p := range []*string{&path, &f.out, &f.junit} {
		if *p, err = config.ExpandHome(*p); err != nil {
			return nil, err
		}
	}
	if path == "-" {
		in = os.Stdin
	} else if in, err = os.Open(path); err != nil {
		return nil, fail.New(fail.Invalid, "cannot read the list %s: %w", weburl.Redact(path), errors.Unwrap(err)).
			WithFix("name a file of URLs, or - for stdin")
	}
	list, _ := in.Stat()
	report, _ := os.Stat(f.junit)
	stdout, _ := os.Stdout.Stat()
	if os.SameFile(list, report) || os.SameFile(list, stdout) && list.Mode().IsRegular() {
		in.Close()
		return nil, fail.New(fail.Invalid, "the results would be written to the list itself").
			WithFix("send them to another file")
	}
	return in, nil
}

// interruptible returns what read returns, or ctx's error if that ends first.
// A read from a terminal or a pipe cannot be stopped, so it is then left running.
func interruptible[T any](ctx context.Context, read func() (T, error)) (T, error) {
	var value T
	done := make(chan error, 1)
	go func() {
		var err error
		value, err = read()
		done <- err
	}()
	select {
	case err := <-done:
		return value, err
	case <-ctx.Done():
		return *new(T), ctx.Err()
	}
}

func (f *batchFlags) openOutputs(opts *batch.Options) (err error) {
	if f.out != "" {
		req, _ := f.request("") // these have been checked
		if opts.Store, err = batch.OpenStore(f.out, req, opts.Shard); err != nil {
			return err
		}
	}
	if f.junit != "" {
		if opts.JUnit, err = batch.CreateJUnit(f.junit); err != nil {
			opts.Store.Close()
		}
	}
	return err
}
