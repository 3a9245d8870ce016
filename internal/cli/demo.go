package cli

import (
	"os"

	"github.com/spf13/cobra"

	"pacfetch/internal/cli/demo"
)

func (a *app) demoCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "demo",
		Short: "Fetch through a small network on loopback, and show the routes taken",
		Long: "demo starts a site, two proxies and a PAC on loopback, and fetches through them.\n" +
			"It needs no network, and ignores your own settings.",
		Args: cobra.NoArgs,
		// The settings are not loaded, so that broken ones cannot stop it.
		PersistentPreRun: func(*cobra.Command, []string) { a.started = true },
		RunE:             func(cmd *cobra.Command, _ []string) error { return demo.Run(cmd.Context(), os.Stdout) },
	}
}
