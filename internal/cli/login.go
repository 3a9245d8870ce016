package cli

import (
	"bufio"
	"context"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"pacfetch/internal/browser"
	"pacfetch/internal/fail"
	"pacfetch/internal/fetch"
	"pacfetch/internal/login"
	"pacfetch/internal/text"
)

func (a *app) loginCommand() *cobra.Command {
	var session string
	cmd := &cobra.Command{
		Use:   "login URL",
		Short: "Sign in to a site in a visible browser, and save the login",
		Long: "Open URL in a visible Chrome or Edge, through the usual routing. " +
			"Sign in, then close the window or press Enter.\n" +
			"Fetches and browser tools that name the session then use the login, also in a server that is running.",
		Example: "  pacfetch login https://wiki.corp.example/ --session work\n" +
			"  pacfetch fetch https://wiki.corp.example/plans --session work",
		Args: oneArg("URL"),
		RunE: func(cmd *cobra.Command, args []string) error { return a.login(cmd.Context(), session, args[0]) },
	}
	cmd.Flags().StringVar(&session, "session", login.DefaultSession, "the `name` to save the login under")
	return cmd
}

func (a *app) login(ctx context.Context, session, url string) error {
	if _, err := a.stateDir(); err != nil {
		return err
	}
	k, err := a.open(oneShot)
	if err != nil {
		return err
	}
	defer k.close()
	done, err := k.Browser.SignIn(ctx, browser.SignIn{Session: session, URL: url, Opened: awaitEnter})
	switch {
	case err != nil:
		return err
	case done.Refusal != nil && done.Cookies+done.Origins == 0:
		return done.Refusal
	case done.Cookies+done.Origins == 0:
		return fail.New(fail.Login, "the site stored no cookie, so there is no login in session %s", done.Session).
			WithFix("run this again, and finish signing in before you close the window")
	case !done.Changed:
		note("nothing changed in the window")
	}
	// A sign-in page sets cookies of its own, so only the site can say whether the person got through.
	got := k.Fetcher.Fetch(ctx, fetch.Request{URL: url, Typed: true, Session: session, Engine: "http", MaxLength: 1})
	switch {
	case got.Error != nil && got.Error.Kind == fail.Policy:
		return got.Error.Err()
	case done.Refusal != nil:
		note("warning: the destination policy stopped a part of the sign-in: " + text.Clean(done.Refusal.Error()))
	case got.Error != nil && got.Error.Kind == fail.Login:
		note("warning: without a browser, the page still asks for a sign-in; if you had not finished, run this again")
	}
	_, err = fmt.Printf("saved session %s (cookies: %d, sites with storage: %d); use it with --session %[1]s\n",
		done.Session, done.Cookies, done.Origins)
	return err
}

// awaitEnter returns a channel that closes at a line on stdin. The end of stdin is no answer.
func awaitEnter() <-chan struct{} {
	fmt.Fprintln(os.Stderr, "Sign in in the browser. Then close its window, or press Enter here.")
	entered := make(chan struct{})
	go func() {
		if _, err := bufio.NewReader(os.Stdin).ReadSlice('\n'); err == nil {
			close(entered)
		}
	}()
	return entered
}
