package cli

import (
	"context"
	"os"
	"runtime/debug"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/spf13/cobra"

	"pacfetch/mcpserver"
)

// idleAfter is how long after its last answer the server gives unused memory back.
const idleAfter = 2 * time.Second

func (a *app) mcpCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "mcp",
		Short: "Serve the tools to an MCP client over stdio",
		Args:  cobra.NoArgs,
		RunE:  a.serveStdio,
	}
}

func (a *app) serveStdio(cmd *cobra.Command, _ []string) error {
	k, err := a.open(longLived)
	if err != nil {
		return err
	}
	defer k.close()
	server, err := mcpserver.New(k.Options)
	if err != nil {
		return err
	}
	// Left alone, the runtime would hold a large page's garbage for minutes.
	idle := time.AfterFunc(idleAfter, debug.FreeOSMemory)
	defer idle.Stop()
	server.AddReceivingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
			defer idle.Reset(idleAfter)
			return next(ctx, method, req)
		}
	})
	surviveBrokenPipe()
	return mcpserver.ServeStdio(cmd.Context(), server, os.Stdin, os.Stdout)
}
