package cli

import (
	"context"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"pacfetch/internal/fail"
	"pacfetch/internal/login"
	"pacfetch/internal/textfile"
)

const maxCookiesFile = 16 << 20

func (a *app) cookiesCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "cookies",
		Short: "Import or delete a browser session's saved login",
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	session := cmd.PersistentFlags().String("session", login.DefaultSession, "the browser session's `name`")
	cmd.AddCommand(&cobra.Command{
		Use:     "import FILE",
		Short:   "Add the cookies of a cookies.txt to a session; - reads stdin",
		Example: "  pacfetch cookies import cookies.txt --session work",
		Args:    oneArg("file"),
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.importCookies(cmd.Context(), *session, args[0])
		},
	}, &cobra.Command{
		Use:   "clear",
		Short: "Delete a session's saved login",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			name, err := login.SessionName(*session)
			if err != nil {
				return err
			}
			if err := a.savedLogins().Delete(cmd.Context(), name); err != nil {
				return err
			}
			_, err = fmt.Printf("session %s has no saved login now\n", name)
			return err
		},
	})
	return cmd
}

func (a *app) savedLogins() *login.Saved {
	return &login.Saved{Store: login.InStateDir(a.settings.StateDir)}
}

func (a *app) importCookies(ctx context.Context, session, path string) error {
	name, err := login.SessionName(session)
	if err != nil {
		return err
	}
	text, err := readCookiesFile(path)
	if err != nil {
		return fail.New(fail.Invalid, "cannot read the cookies: %w", err).WithFix("name a cookies.txt file")
	}
	added, expired, err := a.savedLogins().Import(ctx, name, string(text))
	if err != nil {
		e := fail.From(err, fail.Invalid)
		return fail.New(e.Kind, "cannot import %s: %s", path, e.Cause).WithFix(e.Fix)
	}
	if expired > 0 {
		note(fmt.Sprintf("expired cookies left out: %d", expired))
	}
	_, err = fmt.Printf("cookies imported into session %s: %d\n", name, added)
	return err
}

func readCookiesFile(path string) ([]byte, error) {
	if path != "-" {
		return textfile.Read(path, maxCookiesFile)
	}
	data, err := textfile.ReadAll(os.Stdin, "stdin", maxCookiesFile)
	if err != nil {
		return nil, err
	}
	return textfile.DecodeChecked(data, "stdin")
}
