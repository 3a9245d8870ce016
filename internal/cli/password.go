package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"pacfetch/internal/config"
	"pacfetch/internal/fail"
	"pacfetch/internal/route"
	"pacfetch/internal/route/auth"
	"pacfetch/internal/textfile"
	"pacfetch/internal/weburl"
)

// maxPasswordBytes leaves room for the user's name in the smallest keychain item, which is Windows' 2,560 bytes.
const maxPasswordBytes = 2000

func (a *app) passwordCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "password",
		Short: "Keep a proxy's or a site's password in the system's keychain",
		Long: "Keep a proxy's or a site's password in the system's keychain. HOST is a host, host:port or *.suffix.\n" +
			"A site also needs a [[site-auth]] entry in the config file. A running server follows within 10 seconds.",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	var user string
	set := &cobra.Command{
		Use:     "set HOST --user NAME",
		Short:   "Save a password, read from the terminal or stdin",
		Example: `  pacfetch password set proxy.corp.example --user "CORP\li"`,
		Args:    oneArg("host"),
		RunE:    func(cmd *cobra.Command, args []string) error { return a.setPassword(cmd.Context(), args[0], user) },
	}
	set.Flags().StringVar(&user, "user", "", `the user's name, such as CORP\li or li@corp.example`)
	_ = set.MarkFlagRequired("user") // fails only for a flag that does not exist
	cmd.AddCommand(set, &cobra.Command{
		Use:   "clear HOST",
		Short: "Remove a saved password",
		Args:  oneArg("host"),
		RunE:  func(cmd *cobra.Command, args []string) error { return a.clearPassword(cmd.Context(), args[0]) },
	})
	return cmd
}

func (a *app) setPassword(ctx context.Context, host, user string) error {
	name, err := keychainName(host)
	if err != nil {
		return err
	}
	user = strings.TrimSpace(user)
	if user == "" || strings.ContainsFunc(user, func(r rune) bool { return r == ':' || unicode.IsControl(r) }) {
		return fail.New(fail.Invalid, "--user is empty, or has a colon or a control character").
			WithFix("give the name alone; the password is read from the terminal or stdin")
	}
	// Nobody should type a password that cannot be kept.
	if _, err := new(auth.Keychain).Find(ctx, "", []string{name}); errors.Is(err, auth.ErrNoKeychain) {
		return keychainError(err)
	}
	secret, err := readPassword(ctx, fmt.Sprintf("Password of %s for %s: ", user, name))
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, a.settings.Timeout)
	defer cancel()
	if err := auth.SavePassword(ctx, name, auth.Password{User: user, Secret: secret}); err != nil {
		return keychainError(err)
	}
	fmt.Fprintf(os.Stderr, "Saved the password of %s for %s.\n", user, name)
	return nil
}

func (a *app) clearPassword(ctx context.Context, host string) error {
	name, err := keychainName(host)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, a.settings.Timeout)
	defer cancel()
	switch err := auth.ClearPassword(ctx, name); {
	case errors.Is(err, auth.ErrNoPassword):
		fmt.Fprintf(os.Stderr, "No password is saved for %s.\n", name)
	case err != nil:
		return keychainError(err)
	default:
		fmt.Fprintf(os.Stderr, "Removed the password for %s.\n", name)
	}
	return nil
}

func keychainName(host string) (string, error) {
	name, ok := route.KeychainName(config.HostOf(host))
	if !ok {
		_, _, host = weburl.CutLogin(host)
		return "", fail.New(fail.Invalid, "%.100q is not a host", host).
			WithFix("write host, host:port or *.suffix, and give the user with --user")
	}
	return name, nil
}

func keychainError(err error) error {
	return fail.New(fail.Unsupported, "%w", err).WithFix("without one, set PACFETCH_PROXY_AUTH=user:password, " +
		"or give a [[proxy-auth]] or [[site-auth]] entry of the config file a password or password-env")
}

// readPassword reads one line, which a terminal does not show. Spaces are part of it.
func readPassword(ctx context.Context, prompt string) (string, error) {
	read := func() ([]byte, error) {
		return io.ReadAll(io.LimitReader(textfile.NewReader(os.Stdin), 2*maxPasswordBytes))
	}
	fd := int(os.Stdin.Fd())
	if state, err := term.GetState(fd); err == nil {
		fmt.Fprint(os.Stderr, prompt)
		defer fmt.Fprintln(os.Stderr)
		defer func() { _ = term.Restore(fd, state) }() // after Ctrl-C, the echo would stay off
		read = func() ([]byte, error) { return term.ReadPassword(fd) }
	}
	line, err := interruptible(ctx, read)
	if err != nil {
		return "", cmp.Or(ctx.Err(), error(fail.New(fail.Invalid, "cannot read the password: %w", err)))
	}
	secret := strings.TrimRight(string(line), "\r\n")
	switch {
	case secret == "":
		return "", fail.New(fail.Invalid, "the password is empty").WithFix("type it at the prompt, or send it to stdin")
	case len(secret) > maxPasswordBytes, strings.ContainsAny(secret, "\r\n\x00"):
		return "", fail.New(fail.Invalid, "the password is not one line of at most %d bytes", maxPasswordBytes).
			WithFix("send the password alone")
	case !utf8.ValidString(secret), strings.ContainsRune(secret, utf8.RuneError):
		return "", fail.New(fail.Invalid, "the password is not in UTF-8").WithFix("type it at the prompt")
	}
	return secret, nil
}
