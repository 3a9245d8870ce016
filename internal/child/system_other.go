//go:build !windows

package child

func storedRoots() []byte { return nil }
