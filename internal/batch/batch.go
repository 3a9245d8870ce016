// Package batch fetches a long list of URLs and reports the results in the
// list's order, in memory that does not grow with the list.
package batch

import (
	"cmp"
	"context"
	"io"
	"math/rand/v2"
	"net/http"
	"sync"
	"time"

	"pacfetch/internal/fail"
	"pacfetch/internal/text"
	"pacfetch/internal/verdict"
)

// A Result is a fetch result with its place in the batch. Its JSON form is part of pacfetch's interface.
type Result struct {
	verdict.Result
	Line int `json:"line"`
	// Attempts is set if there was more than one.
	Attempts int `json:"attempts,omitempty"`
	// File names the saved page within the output folder. Content is then empty.
	File string `json:"file,omitempty"`
	// Skipped means that an earlier run saved the page.
	Skipped bool `json:"skipped,omitempty"`
}

// warningKind stands where a failure's kind would, for a page that failed only by Options.Strict.
const warningKind = "warning"

// hasWarning reports whether r is a success with a warning.
func (r Result) hasWarning() bool { return r.OK && len(r.Warnings) > 0 }

// Options configure a run. The last three may be nil.
type Options struct {
	Fetch func(ctx context.Context, url string) verdict.Result
	// Pace returns the least time between requests to host, and until when it has asked for none.
	Pace func(host string) (gap time.Duration, paused time.Time)
	// Concurrency and PerHost bound the fetches at once. Both are at least 1.
	Concurrency, PerHost int
	// Retries is how often a transient failure is tried again. The first wait is about Backoff.
	Retries int
	Backoff time.Duration
	Shard   Shard
	// Strict counts a page with a warning as failed, in the summary and the report. It is still saved.
	Strict bool

	Output io.Writer

	Store *Store
	JUnit *JUnit
	// Progress is called at the start and then ten times a second, never during a write to Output.
	Progress func(*Summary)
}

// A job is an entry on its way to a result.
type job struct {
	Entry
	seq       int
	hostState *hostState
	attempts  int
	notBefore time.Time
}

// An outcome is what one attempt at a job came to.
type outcome struct {
	job    *job
	retry  bool
	result Result
	record record
	err    error // ends the run
}

// Run fetches the entries of list. It returns an error if it did not get to the end.
func Run(ctx context.Context, list *List, opts Options) (*Summary, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	var workers sync.WaitGroup
	defer workers.Wait()
	defer cancel(nil)

	// A read from a terminal or pipe cannot be interrupted, so the reader is not waited for.
	entries := make(chan Entry, 64)
	go func() {
		err := list.each(opts.Shard, func(e Entry) error {
			select {
			case entries <- e:
				return nil
			case <-ctx.Done():
				return ctx.Err()
			}
		})
		if err != nil {
			cancel(err)
			return
		}
		close(entries)
	}()

	s := newScheduler(opts)
	defer s.order.close()
	defer close(s.jobs)
	for range opts.Concurrency {
		workers.Go(func() {
			for j := range s.jobs {
				s.outcomes <- opts.attempt(ctx, j)
			}
		})
	}
	err := s.run(ctx, entries)
	return s.summary, cmp.Or(err, s.flush())
}

// attempt tries j once and, if that settles it, saves and encodes the result.
func (o *Options) attempt(ctx context.Context, j *job) outcome {
	out := outcome{job: j}
	r := &out.result
	if j.Err != nil {
		r.Result = verdict.Failed(j.URL, j.Err)
	} else if saved, ok := o.Store.find(j.Entry); ok {
		*r = saved
	} else {
		r.Result = o.Fetch(ctx, j.URL)
		j.attempts++
		if j.attempts > 1 {
			r.Attempts = j.attempts
		}
		// A fetch that the end of the run cut short is no result, and must not be recorded as a failure.
		if !r.OK && (ctx.Err() != nil || j.attempts <= o.Retries && isTransient(r.Result)) {
			return outcome{job: j, retry: true}
		}
		if err := o.Store.save(j.Entry, r); err != nil {
			return outcome{job: j, err: err}
		}
	}
	r.Line = j.Line
	out.record = append([]byte(text.JSON(r)+"\n"), o.JUnit.encode(j.Entry, *r, o.Strict)...)
	return out
}

// isTransient reports whether a failure may pass by itself. A refused login
// is never tried again, since that can lock the account.
func isTransient(r verdict.Result) bool {
	status := r.Status
	if n := len(r.Trace); status == 0 && n > 0 {
		status = r.Trace[n-1].Status // a proxy's answer to CONNECT
	}
	switch r.Error.Kind {
	case fail.Connect, fail.DNS, fail.ProxyUnreachable, fail.Timeout:
		return true
	case fail.Incomplete:
		return status != http.StatusPartialContent // which the server meant
	case fail.HTTP, fail.ProxyRefused:
		switch status {
		case http.StatusRequestTimeout, http.StatusTooEarly, http.StatusTooManyRequests, http.StatusInternalServerError,
			http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout:
			return true
		}
		return r.Error.Kind == fail.HTTP && status == 0 // held back by another URL's Retry-After
	}
	return false
}

const maxBackoff = 30 * time.Second

// backoff returns the wait after the given number of attempts. It doubles, and
// varies so that URLs which failed together do not return together.
func (o *Options) backoff(attempts int) time.Duration {
	wait := min(o.Backoff<<min(attempts-1, 16), maxBackoff)
	return wait + rand.N(wait/2+1)
}
