package driver

import (
	"context"
	"os/exec"
)

// Windows needs no keeper: a command's job object ends all its descendants
// when it is waited for, or when pacfetch ends.
const (
	DaemonKeeper = "daemon"
	ServerKeeper = "server"
)

func kept(_ string, argv []string) []string { return argv }

// holdUntil puts off the wait for a command whose daemon must live on.
func holdUntil(ctx context.Context, keeper string) {
	if keeper == DaemonKeeper {
		<-ctx.Done()
	}
}

func outliveParent(*exec.Cmd) {}

func killStrays(string) int { return 0 }
