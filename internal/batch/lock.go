package batch

import (
	"errors"
	"os"
	"runtime"

	"github.com/gofrs/flock"
)

var errLocked = errors.New("another process holds the lock")

// lock takes the file at path for this process, or returns errLocked. Unlocking removes the file.
// The system releases the lock when the process ends, so a file that a crash has left stops nobody.
func lock(path string) (unlock func(), err error) {
	file := flock.New(path, flock.SetFlag(os.O_RDWR|os.O_CREATE), flock.SetPermissions(0o666))
	locked, err := file.TryLock()
	if _, cannotOpen := errors.AsType[*os.PathError](err); cannotOpen {
		return nil, err
	}
	// Any other error is from a network drive that has no locks, which is still good for one batch.
	if err == nil && !locked {
		return nil, errLocked
	}
	held, err := file.Stat()
	if named, _ := os.Stat(path); !os.SameFile(held, named) {
		file.Close()
		if err != nil {
			return nil, err
		}
		return lock(path) // its last holder removed it after it was opened here
	}
	return func() {
		// Windows removes no file that is open. Elsewhere the file must go while
		// it is locked, or it might be another batch's lock by then.
		if runtime.GOOS == "windows" {
			file.Close()
		}
		os.Remove(path)
		file.Close()
	}, nil
}
