package cli

import (
	"github.com/spf13/cobra"

	"pacfetch/internal/page"
)

// addCompletions teaches the shells the values of the flags of cmd and of the commands under it.
func (a *app) addCompletions(cmd *cobra.Command) {
	for name, values := range map[string][]string{
		"engine":    a.settings.EngineNames,
		"format":    page.FormatNames(),
		"log-level": {"debug", "info", "warn", "error"},
		"robots":    {"advise", "enforce"},
		"tools":     {"core", "search", "browser"},
	} {
		if cmd.Flags().Lookup(name) != nil || cmd.PersistentFlags().Lookup(name) != nil {
			// It fails only for a flag that has been given its values already.
			_ = cmd.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp))
		}
	}
	for _, sub := range cmd.Commands() {
		a.addCompletions(sub)
	}
}
