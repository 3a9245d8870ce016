package batch

import (
	"errors"
	"os"

	"golang.org/x/sys/windows"
)

// lock takes the file at path for this process, or returns errLocked. The system
// lets go of it when the process ends, so one that a crash has left stops nobody.
func lock(path string) (unlock func(), err error) {
	f, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o666)
	if err != nil {
		return nil, err
	}
	// Any other error is from a network drive that has no locks, which is still good for one batch.
	const flags = windows.LOCKFILE_EXCLUSIVE_LOCK | windows.LOCKFILE_FAIL_IMMEDIATELY
	if err := windows.LockFileEx(windows.Handle(f.Fd()), flags, 0, 1, 0, new(windows.Overlapped)); errors.Is(err, windows.ERROR_LOCK_VIOLATION) {
		f.Close()
		return nil, errLocked
	}
	// The file cannot be removed while another batch has it open.
	return func() { f.Close(); os.Remove(path) }, nil
}
