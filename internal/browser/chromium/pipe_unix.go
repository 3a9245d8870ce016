//go:build unix

package chromium

import (
	"os"
	"os/exec"
)

// handOver gives Chromium its ends of the pipe, which it expects as descriptors 3 and 4.
func handOver(cmd *exec.Cmd, commands, answers *os.File) error {
	cmd.ExtraFiles = []*os.File{commands, answers}
	return nil
}
