//go:build unix

package driver

import (
	"context"
	"syscall"
)

// A keeper is a fixed script that runs its arguments, never reading them as
// script, and kills what they started when its standard input closes. That happens
// however pacfetch ends, and on macOS nothing else tells a child that its parent is gone.
const (
	// DaemonKeeper is for a command that leaves a daemon, and its pid in a file. It also holds a sandbox open.
	DaemonKeeper = `"$@" </dev/null; exec >/dev/null; read -r _; kill "$(cat "$` + dirVariable + `"/*.pid)"`
	// ServerKeeper is for a command that keeps running. Descriptors 3 and 4 are the command's alone.
	ServerKeeper = `exec 5<&0 </dev/null
(exec 3<&- 4>&-; read -r _ <&5; trap "" TERM; kill 0; sleep 5; rm -rf "$` + dirVariable + `"; kill -KILL 0) &
exec "$@" 5<&-`
)

func kept(keeper string, argv []string) []string {
	return append([]string{"/bin/sh", "-c", keeper, "pacfetch-keeper"}, argv...)
}

func holdUntil(context.Context, string) {}

// killStrays kills the processes that were started for the browser in dir, and counts them.
func killStrays(dir string) int {
	// Chromium overwrites its environment, but names its profile in its arguments.
	pids := processesWith(dirVariable+"="+dir, "--user-data-dir="+dir+"/")
	for _, pid := range pids {
		_ = syscall.Kill(pid, syscall.SIGKILL)
	}
	return len(pids)
}
