package cli

import (
	"cmp"
	"fmt"
	"os"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"pacfetch/internal/text"
)

func (a *app) configCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "config",
		Short: "Show each setting and where it came from",
		Args:  cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			if err := a.showSettings(asJSON); err != nil {
				return err
			}
			// Some settings are checked only by what uses them.
			k, err := a.open(oneShot)
			if err == nil {
				k.close()
			}
			return err
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the settings as JSON")
	return cmd
}

func (a *app) showSettings(asJSON bool) error {
	entries := a.settings.Entries()
	if asJSON {
		return writeJSON(os.Stdout, entries)
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "SETTING\tVALUE\tSOURCE")
	for _, e := range entries {
		fmt.Fprintf(table, "%s\t%s\t%s\n", e.Name, cmp.Or(text.OneLine(e.Value), "-"), e.Source)
	}
	return table.Flush()
}
