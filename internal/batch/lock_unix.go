//go:build unix

package batch

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// lock takes the file at path for this process, or returns errLocked. The system
// lets go of it when the process ends, so one that a crash has left stops nobody.
func lock(path string) (unlock func(), err error) {
	for {
		f, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o666)
		if err != nil {
			return nil, err
		}
		// Any other error is from a network drive that has no locks, which is still good for one batch.
		if err := unix.Flock(int(f.Fd()), unix.LOCK_EX|unix.LOCK_NB); errors.Is(err, unix.EWOULDBLOCK) {
			f.Close()
			return nil, errLocked
		}
		held, err := f.Stat()
		if named, _ := os.Stat(path); os.SameFile(held, named) {
			return func() { os.Remove(path); f.Close() }, nil
		}
		// Its last holder removed it after it was opened here.
		if f.Close(); err != nil {
			return nil, err
		}
	}
}
