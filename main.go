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
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	context.AfterFunc(ctx, stop) // so that a second signal ends the process at once
	os.Exit(cli.Run(ctx, os.Args[1:]))
}
