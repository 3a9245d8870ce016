//go:build unix && !linux

package child

import "syscall"

// dieWithParent has no means here. After a kill -9, a child ends by the
// timeout that its own arguments give it.
func dieWithParent(*syscall.SysProcAttr) {}
