package cli

import (
	"fmt"
	"os"
	"runtime"

	"github.com/spf13/cobra"

	"pacfetch/internal/health"
)

func (a *app) healthCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "health [URL...]",
		Short: "Check the PAC, the proxies, the engines and the given URLs",
		RunE: func(cmd *cobra.Command, urls []string) error {
			k, err := a.open(oneShot)
			if err != nil {
				return err
			}
			defer k.close()
			found := health.Checker{Fetcher: k.Fetcher, Probes: k.Probes}.Run(cmd.Context(), urls, true)
			switch {
			case cmd.Context().Err() != nil:
				return cmd.Context().Err()
			case asJSON:
				err = writeJSON(os.Stdout, found)
			default:
				_, err = fmt.Print(found.Text(useColour()))
			}
			if err == nil && !found.OK {
				return exitFailed
			}
			return err
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the checks as JSON")
	return cmd
}

// useColour is false for Windows' old console, which would print the escapes.
func useColour() bool {
	return isTerminal(os.Stdout) && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb" &&
		(runtime.GOOS != "windows" || os.Getenv("WT_SESSION") != "")
}
