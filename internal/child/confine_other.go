//go:build !linux

package child

// CanConfine reports whether RunConfined confines anything here.
func CanConfine() bool { return false }

func confineThread(uint16) {}
