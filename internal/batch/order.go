package batch

import (
	"fmt"
	"os"
)

const (
	// maxHeld and maxSpilled bound the bytes of results that wait in memory and on disk.
	maxHeld    = 1 << 20
	maxSpilled = 1 << 30
)

// A record is a result as it is written out: its line of JSON, and then its test case if there is a report.
type record = []byte

// An order emits records by their sequence numbers. Those behind a slow one
// wait in a temporary file, so that the work goes on and memory stays flat.
type order struct {
	emit func(record) error
	next int

	held      map[int]record
	heldBytes int

	file      *os.File
	fileBytes int64
	noFile    bool   // it could not be made or written
	spans     []span // of the records from next on; zero for one that is not in the file
}

type span struct{ offset, size int64 }

// isFull reports that nothing but the next record should be produced for now.
func (o *order) isFull() bool { return o.heldBytes > maxHeld }

// put emits r if it is the next record, and then those that were waiting for it. Otherwise it keeps r.
func (o *order) put(seq int, r record) error {
	if seq != o.next {
		if o.heldBytes+len(r) <= maxHeld || !o.spill(seq, r) {
			o.held[seq] = r
			o.heldBytes += len(r)
		}
		return nil
	}
	for ok := true; ok; {
		err := o.emit(r)
		if err != nil {
			return err
		}
		if r, ok, err = o.advance(); err != nil {
			return fmt.Errorf("cannot read results back from a temporary file: %w", err)
		}
	}
	return nil
}

// advance moves on to the next record, and returns it if it is there.
func (o *order) advance() (r record, ok bool, err error) {
	o.next++
	if len(o.spans) > 0 {
		o.spans = o.spans[1:]
	}
	if len(o.spans) == 0 {
		o.fileBytes = 0
	}
	r, ok = o.held[o.next]
	if ok {
		delete(o.held, o.next)
		o.heldBytes -= len(r)
		return r, true, nil
	}
	if len(o.spans) == 0 || o.spans[0].size == 0 {
		return r, false, nil
	}
	r = make(record, o.spans[0].size)
	_, err = o.file.ReadAt(r, o.spans[0].offset)
	return r, true, err
}

// spill writes r to the file, and reports whether it could.
func (o *order) spill(seq int, r record) bool {
	if o.noFile || o.fileBytes+int64(len(r)) > maxSpilled {
		return false
	}
	var err error
	if o.file == nil {
		if o.file, err = os.CreateTemp("", "pacfetch-batch-"); err == nil {
			os.Remove(o.file.Name()) // where the system allows it, so that not even kill -9 leaves it behind
		}
	}
	if err == nil {
		_, err = o.file.WriteAt(r, o.fileBytes)
	}
	if err != nil {
		o.noFile = true
		return false
	}
	for len(o.spans) <= seq-o.next {
		o.spans = append(o.spans, span{})
	}
	o.spans[seq-o.next] = span{o.fileBytes, int64(len(r))}
	o.fileBytes += int64(len(r))
	return true
}

func (o *order) close() {
	if o.file != nil {
		o.file.Close()
		os.Remove(o.file.Name())
	}
}
