package cli

import (
	"os"

	"github.com/spf13/cobra"

	"pacfetch/mcpserver"
)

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
	server, err := mcpserver.New(a.serverOptions(k))
	if err != nil {
		return err
	}
	surviveBrokenPipe()
	return mcpserver.ServeStdio(cmd.Context(), server, os.Stdin, os.Stdout)
}
