//go:build unix && !linux

package child

import "syscall"

// dieWithParent does nothing, since these systems have no signal for a parent's death.
// After a kill -9, a child ends by the timeout that its own arguments give it.
func dieWithParent(*syscall.SysProcAttr) {}
