package batch

import (
	"fmt"
	"io"
	"time"
)

const (
	flushBytes = 64 << 10
	flushDelay = 10 * time.Millisecond
)

// An output gathers whole lines, to write many small results at once.
type output struct {
	w     io.Writer
	junit *JUnit
	lines []byte
	// due fires when the oldest line has waited long enough. Its receiver must call flush.
	due *time.Timer
}

func newOutput(w io.Writer, junit *JUnit) *output {
	return &output{w: w, junit: junit, due: time.NewTimer(flushDelay)}
}

func (o *output) add(r record) error {
	if err := o.junit.add(r.testCase); err != nil {
		return err
	}
	if len(o.lines) == 0 {
		o.due.Reset(flushDelay)
	}
	if o.lines = append(o.lines, r.line...); len(o.lines) < flushBytes {
		return nil
	}
	return o.flush()
}

func (o *output) flush() error {
	lines := o.lines
	if len(lines) == 0 {
		return nil
	}
	if o.lines = lines[:0]; cap(lines) > maxHeld {
		o.lines = nil
	}
	if _, err := o.w.Write(lines); err != nil {
		return fmt.Errorf("cannot write the results: %w", err)
	}
	return nil
}
