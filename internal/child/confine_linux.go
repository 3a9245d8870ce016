package child

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

// CanConfine reports whether RunConfined confines anything here, which takes a Landlock with network rules.
func CanConfine() bool {
	const withNetworkRules = 4
	version, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, 0, 0, unix.LANDLOCK_CREATE_RULESET_VERSION)
	return errno == 0 && version >= withNetworkRules
}

// confineThread lets this thread, and what it starts, connect to no TCP port but one.
// It does nothing on a kernel whose Landlock has no network rules.
func confineThread(port uint16) {
	const netPortRule = 2                                      // LANDLOCK_RULE_NET_PORT
	attr := [2]uint64{0, unix.LANDLOCK_ACCESS_NET_CONNECT_TCP} // what is restricted: no files, and connecting
	ruleset, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET,
		uintptr(unsafe.Pointer(&attr)), unsafe.Sizeof(attr), 0)
	if errno != 0 {
		return
	}
	defer unix.Close(int(ruleset))
	rule := [2]uint64{unix.LANDLOCK_ACCESS_NET_CONNECT_TCP, uint64(port)}
	_, _, errno = unix.Syscall6(unix.SYS_LANDLOCK_ADD_RULE, ruleset, netPortRule, uintptr(unsafe.Pointer(&rule)), 0, 0, 0)
	if errno == 0 && unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == nil {
		_, _, _ = unix.Syscall(unix.SYS_LANDLOCK_RESTRICT_SELF, ruleset, 0, 0)
	}
}
