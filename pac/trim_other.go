//go:build !linux || !(amd64 || arm64)

package pac

func trim() {}
