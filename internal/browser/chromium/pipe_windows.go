package chromium

import (
	"fmt"
	"os"
	"os/exec"
	"syscall"
)

// handOver gives Chromium its ends of the pipe, as handles that only it inherits.
func handOver(cmd *exec.Cmd, commands, answers *os.File) error {
	handles := []syscall.Handle{syscall.Handle(commands.Fd()), syscall.Handle(answers.Fd())}
	for _, h := range handles {
		if err := syscall.SetHandleInformation(h, syscall.HANDLE_FLAG_INHERIT, syscall.HANDLE_FLAG_INHERIT); err != nil {
			return err
		}
	}
	cmd.SysProcAttr.AdditionalInheritedHandles = handles
	cmd.SysProcAttr.HideWindow = false // Chromium would hide its first window
	// The last two keep it from starting itself anew, without the handles.
	cmd.Args = append(cmd.Args, fmt.Sprintf("--remote-debugging-io-pipes=%d,%d", handles[0], handles[1]),
		"--do-not-de-elevate", "--edge-skip-compat-layer-relaunch")
	return nil
}
