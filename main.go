// Pacfetch gives AI agents the web from behind a restricted network. It routes
// every connection as the network's PAC file says, and returns pages as text
// or images, over MCP or on the command line.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"pacfetch/internal/cli"
)

func main() {
	signals := []os.Signal{os.Interrupt, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) { // as it is under nohup
		signals = append(signals, syscall.SIGHUP)
	}
	ctx, stop := signal.NotifyContext(context.Background(), signals...)
	context.AfterFunc(ctx, stop) // so that a second signal ends the process at once
	os.Exit(cli.Run(ctx, os.Args[1:]))
}
