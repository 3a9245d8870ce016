//go:build !linux

package child

func confineThread(uint16) {}
