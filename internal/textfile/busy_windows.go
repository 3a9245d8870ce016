package textfile

import (
	"errors"
	"math/rand/v2"
	"time"

	"golang.org/x/sys/windows"
)

// whenFree calls try until its file is not in use, for at most patience. Windows cannot
// replace a file that a reader or a virus scanner has open, nor open one that is being replaced.
func whenFree(patience time.Duration, try func() error) error {
	for deadline := time.Now().Add(patience); ; time.Sleep(rand.N(10 * time.Millisecond)) {
		err := try()
		busy := errors.Is(err, windows.ERROR_ACCESS_DENIED) || errors.Is(err, windows.ERROR_SHARING_VIOLATION)
		if !busy || time.Now().After(deadline) {
			return err
		}
	}
}
