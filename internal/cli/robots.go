package cli

import (
	"os"

	"github.com/spf13/cobra"

	"pacfetch/internal/fetch"
)

func (a *app) robotsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "robots URL",
		Short: "Say whether robots.txt allows a URL, as JSON",
		Args:  oneArg("URL"),
		RunE: func(cmd *cobra.Command, args []string) error {
			k, err := a.open(oneShot)
			if err != nil {
				return err
			}
			defer k.close()
			permission, err := k.Fetcher.CheckRobots(cmd.Context(), fetch.Request{URL: args[0], Typed: true})
			if err != nil {
				return err
			}
			return writeJSON(os.Stdout, permission)
		},
	}
	cmd.Flags().Bool("json", true, "print JSON, as this command always does")
	return cmd
}
