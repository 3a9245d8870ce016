package batch

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"slices"
	"time"
)

const (
	// lookahead is how many jobs may wait for their host or a retry while later ones start.
	lookahead = 4096
	// maxPause is the longest Retry-After that is sat out. Behind a longer one, a host's URLs fail.
	maxPause = 2 * time.Minute
	// Results are written together, when they fill flushBytes or the oldest has waited for flushDelay.
	flushBytes = 64 << 10
	flushDelay = 10 * time.Millisecond
)

// A scheduler decides which job starts when. Jobs wait here and not in the
// fetcher, where they would hold a worker and use up their timeout.
type scheduler struct {
	opts     Options
	jobs     chan *job
	outcomes chan outcome
	order    *order
	summary  *Summary

	output   *bufio.Writer // holds only whole lines
	flushDue *time.Timer

	waiting []*job // by seq
	hosts   map[string]*hostState
	running int
	taken   int
}

// A hostState is kept for a host while it has jobs.
type hostState struct {
	jobs      int // waiting or running
	running   int
	notBefore time.Time
}

func newScheduler(opts Options) *scheduler {
	s := &scheduler{
		opts:     opts,
		jobs:     make(chan *job, opts.Concurrency),
		outcomes: make(chan outcome, opts.Concurrency),
		summary:  newSummary(opts.Strict),
		output:   bufio.NewWriterSize(opts.Output, flushBytes),
		flushDue: time.NewTimer(flushDelay),
		hosts:    make(map[string]*hostState),
	}
	s.order = &order{emit: s.emit, held: make(map[int]record)}
	return s
}

// run returns nil once entries is closed and each has been emitted. It takes a new entry only while
// a worker is free and there is room to wait. The caller must flush afterwards.
func (s *scheduler) run(ctx context.Context, entries <-chan Entry) error {
	alarm := time.NewTimer(time.Hour)
	defer alarm.Stop()
	var ticks <-chan time.Time
	if s.opts.Progress != nil {
		s.opts.Progress(s.summary)
		ticks = time.Tick(100 * time.Millisecond)
	}
	for ctx.Err() == nil {
		if entries == nil && s.running == 0 && len(s.waiting) == 0 {
			return nil
		}
		if wait := s.startDue(); wait > 0 {
			alarm.Reset(wait)
		}
		more := entries
		if s.running == s.opts.Concurrency || len(s.waiting) >= lookahead || s.order.isFull() {
			more = nil
		}
		select {
		case e, ok := <-more:
			if ok {
				s.add(e)
			} else {
				entries = nil
			}
		case out := <-s.outcomes:
			if err := s.finish(out); err != nil {
				return err
			}
		case <-s.flushDue.C:
			if err := s.flush(); err != nil {
				return err
			}
		case <-ticks:
			s.opts.Progress(s.summary)
		case <-alarm.C:
		case <-ctx.Done():
		}
	}
	return context.Cause(ctx)
}

func (s *scheduler) add(e Entry) {
	h := s.hosts[e.host]
	if h == nil {
		h = new(hostState)
		s.hosts[e.host] = h
		s.applyPause(e.host, h)
	}
	h.jobs++
	s.waiting = append(s.waiting, &job{Entry: e, seq: s.taken, hostState: h})
	s.taken++
}

// startDue starts the earliest jobs that may start. It returns how long until the
// first backoff or pause of the others ends, or 0 if none is waiting for that.
func (s *scheduler) startDue() (wait time.Duration) {
	now := time.Now()
	for i := 0; i < len(s.waiting) && s.running < s.opts.Concurrency; i++ {
		j := s.waiting[i]
		if j.hostState.running >= s.opts.PerHost {
			if len(s.hosts) == 1 {
				break
			}
			continue
		}
		if s.order.isFull() && j.seq != s.order.next {
			break
		}
		if left := max(j.notBefore.Sub(now), j.hostState.notBefore.Sub(now)); left > 0 {
			if wait == 0 || left < wait {
				wait = left
			}
			continue
		}
		s.waiting = slices.Delete(s.waiting, i, i+1)
		i--
		s.start(j, now)
	}
	return wait
}

func (s *scheduler) start(j *job, now time.Time) {
	// A page that an earlier run saved is unlikely to cost the host a request.
	if gap, _ := s.opts.Pace(j.host); gap > 0 && j.Err == nil && !s.opts.Store.lists(j.Entry) {
		j.hostState.notBefore = now.Add(gap)
	}
	s.running++
	j.hostState.running++
	s.jobs <- j
}

// applyPause holds back the jobs of a host that has sent a Retry-After of at most maxPause.
func (s *scheduler) applyPause(name string, h *hostState) {
	if _, paused := s.opts.Pace(name); paused.After(h.notBefore) && time.Until(paused) <= maxPause {
		h.notBefore = paused
	}
}

// finish puts a job back among the waiting if it is to be retried, and else passes on its result.
func (s *scheduler) finish(out outcome) error {
	j := out.job
	s.running--
	j.hostState.running--
	if out.err != nil {
		return out.err
	}
	s.applyPause(j.host, j.hostState)
	if out.retry {
		j.notBefore = time.Now().Add(s.opts.backoff(j.attempts))
		i, _ := slices.BinarySearchFunc(s.waiting, j.seq, func(w *job, seq int) int { return w.seq - seq })
		s.waiting = slices.Insert(s.waiting, i, j)
		return nil
	}
	j.hostState.jobs--
	if j.hostState.jobs == 0 {
		delete(s.hosts, j.host)
	}
	s.summary.add(out.result)
	return s.order.put(j.seq, out.record)
}

// emit adds r to the report and the output. No write to Options.Output ends within a line.
func (s *scheduler) emit(r record) error {
	end := bytes.IndexByte(r, '\n') + 1
	if err := s.opts.JUnit.add(r[end:]); err != nil {
		return err
	}
	if end > s.output.Available() {
		if err := s.flush(); err != nil {
			return err
		}
	}
	if s.output.Buffered() == 0 {
		s.flushDue.Reset(flushDelay)
	}
	_, _ = s.output.Write(r[:end]) // the next flush reports it
	return nil
}

func (s *scheduler) flush() error {
	if err := s.output.Flush(); err != nil {
		return fmt.Errorf("cannot write the results: %w", err)
	}
	return nil
}
