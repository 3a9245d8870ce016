package child

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
)

// ErrNotFound means that a program is neither on PATH nor in a usual folder.
var ErrNotFound = errors.New("is not installed")

// Find returns the absolute path of a program: configured if that is set, else
// the first of names on PATH or in a usual install folder. MCP clients often
// start their servers without the user's PATH. On Windows it returns the
// native program behind an npm shim, if there is one.
func Find(configured string, names ...string) (string, error) {
	path, err := locate(configured, names...)
	if err == nil && isBatchFile(path) {
		if program := behindShim(path); len(program) == 1 {
			return program[0], nil
		}
	}
	return path, err
}

func locate(configured string, names ...string) (string, error) {
	if configured != "" {
		path, err := exec.LookPath(configured)
		if err != nil {
			return "", fmt.Errorf("cannot be run as %s: %w", configured, errors.Unwrap(err))
		}
		return filepath.Abs(path)
	}
	for _, name := range names {
		if path, err := exec.LookPath(name); err == nil {
			return path, nil
		}
	}
	for _, dir := range usualFolders() {
		for _, name := range names {
			if path, err := exec.LookPath(filepath.Join(dir, name)); err == nil && filepath.IsAbs(path) {
				return path, nil
			}
		}
	}
	return "", ErrNotFound
}

func usualFolders() []string {
	home, _ := os.UserHomeDir()
	var dirs []string
	for _, dir := range []string{
		".local/bin", ".cargo/bin", "bin", ".npm-global/bin", ".volta/bin", ".bun/bin", ".local/share/pnpm",
		".nix-profile/bin", "scoop/shims", "AppData/Roaming/npm",
	} {
		dirs = append(dirs, filepath.Join(home, dir))
	}
	nvm, _ := filepath.Glob(filepath.Join(home, ".nvm/versions/node/*/bin"))
	slices.Reverse(nvm)
	dirs = append(dirs, nvm...)
	if runtime.GOOS == "windows" {
		return append(dirs, `C:\Windows\System32`, `C:\Program Files\nodejs`)
	}
	return append(dirs,
		"/opt/homebrew/bin", "/home/linuxbrew/.linuxbrew/bin", "/usr/local/bin", "/usr/bin", "/bin", "/snap/bin")
}
