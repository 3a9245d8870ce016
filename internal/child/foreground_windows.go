package child

import (
	"cmp"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sys/windows"
)

// Foreground returns a command that the user typed. Unlike a Command it keeps the
// console, and it may be a batch file: args reach that as they are, or it does not start.
func Foreground(name string, args ...string) *exec.Cmd {
	path, err := exec.LookPath(name)
	if err != nil || !isBatchFile(path) {
		cmd := exec.Command(name, args...)
		cmd.Err = cmp.Or(cmd.Err, err)
		return cmd
	}
	line, err := batchLine(filepath.Clean(path), args)
	if err != nil || slices.ContainsFunc(args, func(arg string) bool { return strings.ContainsFunc(arg, needsQuotes) }) {
		if program := behindShim(path); program != nil {
			return exec.Command(program[0], append(program[1:], args...)...)
		}
	}
	system, systemErr := windows.GetSystemDirectory()
	cmd := exec.Command(filepath.Join(system, "cmd.exe"))
	cmd.SysProcAttr, cmd.Err = &syscall.SysProcAttr{CmdLine: line}, cmp.Or(err, systemErr, cmd.Err)
	return cmd
}
