package cli

import (
	"context"
	"os"

	"github.com/spf13/cobra"

	"pacfetch/internal/fetch"
)

func (a *app) robotsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "robots URL",
		Short: "Say whether robots.txt allows a URL, as JSON",
		Args:  oneArg("URL"),
		RunE: a.using(oneShot, func(ctx context.Context, k *toolkit, args []string) error {
			permission, err := k.Fetcher.CheckRobots(ctx, fetch.Request{URL: args[0], Typed: true})
			if err != nil {
				return err
			}
			return writeJSON(os.Stdout, permission)
		}),
	}
	cmd.Flags().Bool("json", true, "print JSON, as this command always does")
	return cmd
}
