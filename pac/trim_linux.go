//go:build amd64 || arm64

package pac

import (
	"sync"
	_ "unsafe" // for go:linkname

	_ "modernc.org/libc" // owns the variables below
	"modernc.org/memory"
)

// QuickJS's C library keeps freed memory for reuse, and has no malloc_trim.
// TestTrim fails if an upgrade renames its allocator or the lock.
var (
	//go:linkname allocator modernc.org/libc.allocator
	allocator memory.Allocator
	//go:linkname allocatorMu modernc.org/libc.allocatorMu
	allocatorMu sync.Mutex
)

// trim gives the system the memory that closed VMs have left, several megabytes for a large script.
func trim() {
	allocatorMu.Lock()
	defer allocatorMu.Unlock()
	_ = allocator.Trim() // what cannot be unmapped stays
}
