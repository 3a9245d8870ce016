//go:build unix && !linux

package driver

import (
	"context"
	"os/exec"
	"runtime"
	"strconv"
	"strings"
	"time"

	"pacfetch/internal/child"
	"pacfetch/internal/text"
)

func outliveParent(*exec.Cmd) {}

// processesWith returns the processes that have variable in their environment or flag in their arguments.
func processesWith(variable, flag string) (pids []int) {
	showEnvironment := "-e"
	if runtime.GOOS == "darwin" {
		showEnvironment = "-E"
	}
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	ps := child.Command(ctx, nil, "/bin/ps", "-xww", showEnvironment, "-o", "pid=", "-o", "command=")
	out, _ := child.Run(ps, 64<<20)
	for line := range strings.Lines(string(out.Stdout)) {
		id, command, _ := strings.Cut(strings.TrimSpace(line), " ")
		if pid, err := strconv.Atoi(id); err == nil && text.ContainsAny(command+" ", variable+" ", flag) {
			pids = append(pids, pid)
		}
	}
	return pids
}
