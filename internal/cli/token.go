package cli

import (
	"fmt"
	"os"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"pacfetch/internal/fail"
	"pacfetch/internal/gateway/roster"
	"pacfetch/internal/text"
)

func (a *app) tokenCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "token",
		Short: "Add, list and revoke the bearer tokens of serve's users",
		Long:  "Add, list and revoke the bearer tokens of serve's users. A running gateway follows at once.",
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	var purge, asJSON bool
	revoke := &cobra.Command{
		Use:   "revoke NAME",
		Short: "End a user's token, calls and browser sessions",
		Args:  oneArg("user name"),
		RunE:  a.inStateDir(func(dir string, args []string) error { return roster.Revoke(dir, args[0], purge) }),
	}
	revoke.Flags().BoolVar(&purge, "purge", false, "also delete the user's connections and saved logins")
	list := &cobra.Command{
		Use:   "list",
		Short: "List the users",
		Args:  cobra.NoArgs,
		RunE:  a.inStateDir(func(dir string, _ []string) error { return listTokens(dir, asJSON) }),
	}
	list.Flags().BoolVar(&asJSON, "json", false, "print an object a line")
	cmd.AddCommand(list, revoke, &cobra.Command{
		Use:   "add NAME",
		Short: "Make a user's token and print it, this once",
		Args:  oneArg("user name"),
		RunE:  a.inStateDir(addToken),
	})
	return cmd
}

func (a *app) stateDir() (string, error) {
	if a.settings.StateDir == "" {
		return "", fail.New(fail.Invalid, "there is no folder for pacfetch's state").WithFix("give one with --state-dir")
	}
	return a.settings.StateDir, nil
}

func (a *app) inStateDir(run func(dir string, args []string) error) func(*cobra.Command, []string) error {
	return func(_ *cobra.Command, args []string) error {
		dir, err := a.stateDir()
		if err != nil {
			return err
		}
		return run(dir, args)
	}
}

func addToken(dir string, args []string) error {
	token, known, err := roster.Add(dir, args[0])
	if err != nil {
		return err
	}
	if known {
		note("this name had a token before, and keeps its connections and saved logins; " +
			"for another person, revoke it with --purge and add it again")
	}
	_, err = fmt.Println(token)
	return err
}

// listTokens shows the users who have a token. The revoked are named on stderr, apart from the result.
func listTokens(dir string, asJSON bool) error {
	r, err := roster.Read(dir)
	if err != nil {
		return err
	}
	if len(r.Users) == 0 {
		note("there are no users in " + dir + "; add one with `pacfetch token add NAME`")
	}
	type row struct {
		Name  string    `json:"name"`
		Added time.Time `json:"added"`
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	for _, u := range r.Users {
		switch name := text.OneLine(u.Name); {
		case u.Hash == "":
			note(name + " is revoked, and keeps any connections and saved logins until revoked with --purge")
		case asJSON:
			if err := writeJSON(os.Stdout, row{name, u.Changed}); err != nil {
				return err
			}
		default:
			fmt.Fprintf(table, "%s\tadded %s\n", name, u.Changed.Format(time.RFC3339))
		}
	}
	return table.Flush()
}
