package install

import (
	"bytes"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"

	"pacfetch/internal/textfile"
)

var (
	// runnerCache matches the folders that npx, pnpm dlx, yarn dlx, bunx and go run make for one run.
	runnerCache = regexp.MustCompile(`/(_npx|dlx|(xfs|bunx|bun-node)-[^/]+|go-build\d*)(/|$)`)
	// npmGlobal matches where `npm install --global` puts a package, and later its upgrade.
	npmGlobal = regexp.MustCompile(`/(lib|npm|nodejs)/node_modules/`)
)

// InRunnerCache reports whether path is in a folder that was made to run a package once.
func InRunnerCache(path string) bool { return runnerCache.MatchString(filepath.ToSlash(path)) }

// Lasts reports whether path should still exist after caches are emptied and packages upgraded.
// Of packages that is sure only for npm's global ones: pnpm, for one, puts the version in the path.
func Lasts(path string) bool {
	path = filepath.ToSlash(path)
	return !InRunnerCache(path) && (!strings.Contains(path, "/node_modules/") || npmGlobal.MatchString(path))
}

// KeepProgram copies the program at path to the one place that pacfetch has for it, and returns that.
func KeepProgram(path string) (string, error) {
	pattern := "${XDG_DATA_HOME:-~/.local/share}/pacfetch/pacfetch"
	if runtime.GOOS == "windows" {
		pattern = "${LOCALAPPDATA:-~/AppData/Local}/Programs/pacfetch/pacfetch.exe"
	}
	kept, err := expand(pattern)
	if err != nil {
		return "", err
	}
	program, err := os.ReadFile(path)
	if old, _ := os.ReadFile(kept); err != nil || bytes.Equal(old, program) {
		return kept, err
	}
	if err := os.MkdirAll(filepath.Dir(kept), 0o755); err != nil {
		return "", err
	}
	if err := textfile.Write(kept+".new", program, 0o755); err != nil {
		return "", err
	}
	// Windows can rename a program that is running, but can neither replace nor remove it.
	_ = os.Rename(kept, kept+".old")
	defer os.Remove(kept + ".old")
	return kept, os.Rename(kept+".new", kept)
}
