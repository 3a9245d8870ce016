// Package version names the running build.
package version

import (
	"runtime/debug"
	"strings"
	"sync"
)

// release is set by the linker in release builds.
var release string

// String returns the version, without a leading v.
func String() string { return current() }

// current is kept, since every request asks for it and the build's record is slow to parse.
var current = sync.OnceValue(func() string {
	if release != "" {
		return release
	}
	if info, ok := debug.ReadBuildInfo(); ok && strings.HasPrefix(info.Main.Version, "v") {
		return info.Main.Version[1:]
	}
	return "0.1.0-dev"
})

// UserAgent returns the User-Agent that pacfetch sends unless told otherwise.
func UserAgent() string { return "pacfetch/" + String() }
