//go:build unix

package child

import (
	"os"
	"os/exec"
	"syscall"
)

func isolate(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	dieWithParent(cmd.SysProcAttr)
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
}

// adopt returns the function that kills what is left of p's process group.
func adopt(p *os.Process) (sweep func()) {
	return func() { _ = syscall.Kill(-p.Pid, syscall.SIGKILL) }
}
