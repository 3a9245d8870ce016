//go:build unix

package child

import "os/exec"

// Foreground returns a command that the user typed. Unlike a Command it stays
// in our process group, to keep the terminal.
func Foreground(name string, args ...string) *exec.Cmd { return exec.Command(name, args...) }
