package child

import "os/exec"

// StartConfined is Start for a program that may connect to no TCP port but onlyPort, if CanConfine.
func StartConfined(cmd *exec.Cmd, onlyPort uint16) (wait func() error, err error) {
	return start(cmd, onlyPort)
}
