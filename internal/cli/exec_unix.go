//go:build unix

package cli

import (
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

func forwardedSignals() []os.Signal {
	return []os.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT, syscall.SIGUSR1, syscall.SIGUSR2}
}

// terminalSent reports whether sig is a key press that the child got too. Many
// programs take a second Ctrl-C as an order to stop without cleaning up.
func terminalSent(sig os.Signal) bool {
	foreground, err := unix.IoctlGetInt(int(os.Stdin.Fd()), unix.TIOCGPGRP)
	return (sig == syscall.SIGINT || sig == syscall.SIGQUIT) && err == nil && foreground == syscall.Getpgrp()
}
