//go:build amd64 || arm64

package pac

import (
	"reflect"
	"testing"
	"time"

	"modernc.org/libc"
)

func TestTrim(t *testing.T) {
	tls := libc.NewTLS()
	defer tls.Close()
	allocated := make(chan uintptr, 1)
	allocatorMu.Lock()
	go func() { allocated <- libc.Xmalloc(tls, 1<<20) }()
	time.Sleep(20 * time.Millisecond)
	if len(allocated) > 0 {
		t.Error("allocatorMu is not the C library's lock")
	}
	allocatorMu.Unlock()
	libc.Xfree(tls, <-allocated)
	retained := func() int64 {
		allocatorMu.Lock()
		defer allocatorMu.Unlock()
		return reflect.ValueOf(&allocator).Elem().FieldByName("freedSize").Int()
	}
	before := retained()
	if trim(); retained() >= before {
		t.Errorf("the allocator kept %d bytes before trim, and %d after", before, retained())
	}
}
