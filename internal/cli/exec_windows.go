package cli

import (
	"os"
	"syscall"
)

func forwardedSignals() []os.Signal { return []os.Signal{os.Interrupt, syscall.SIGTERM} }

// terminalSent is always true: the console sends its events to every process attached to it.
func terminalSent(os.Signal) bool { return true }
