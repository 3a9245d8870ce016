// Package cli is pacfetch's command line, one file a command.
package cli

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"pacfetch/internal/cli/lineup"
	"pacfetch/internal/config"
	"pacfetch/internal/fail"
	"pacfetch/internal/text"
	"pacfetch/internal/version"
)

// An exitCode is an error that has already been reported.
type exitCode int

const (
	exitFailed      exitCode = 1
	exitUsage       exitCode = 2
	exitInterrupted exitCode = 130
)

func (c exitCode) Error() string { return fmt.Sprintf("exit status %d", int(c)) }

// An app is what the commands share.
type app struct {
	settings *config.Settings
	log      *slog.Logger
	started  bool // the command line was understood
	shared   bool // the command serves other people than the one who ran it
}

// Run runs the command that args name, and returns the exit code.
func Run(ctx context.Context, args []string) int {
	a := new(app)
	root := a.rootCommand()
	root.SetArgs(args)
	cmd, err := root.ExecuteContextC(ctx)
	if err == nil {
		return 0
	}
	if code, ok := errors.AsType[exitCode](err); ok {
		return int(code)
	}
	if ctx.Err() != nil {
		return int(exitInterrupted)
	}
	if !a.started {
		fmt.Fprintf(os.Stderr, "pacfetch: %s\nRun `%s --help` for usage.\n", text.Clean(err.Error()), cmd.CommandPath())
		return int(exitUsage)
	}
	return int(report(err))
}

// report prints err, and returns the exit code for it.
func report(err error) exitCode {
	e, ok := errors.AsType[*fail.Error](err)
	if !ok {
		fmt.Fprintf(os.Stderr, "pacfetch: %s\n", text.Clean(err.Error()))
		return exitFailed
	}
	fmt.Fprintf(os.Stderr, "pacfetch: %s: %s\n", e.Kind, text.Clean(e.Error()))
	return codeFor(e.Kind)
}

func codeFor(kind fail.Kind) exitCode {
	if kind == fail.Invalid {
		return exitUsage
	}
	return exitFailed
}

func (a *app) rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "pacfetch",
		Short: "The web for AI agents, from behind a proxy or PAC file",
		Long: "pacfetch fetches web pages by the route that the network's PAC file or proxy settings give,\n" +
			"and returns them as Markdown. With no command and no terminal it serves MCP over stdio.",
		Example: "  pacfetch fetch https://example.com --pac http://wpad.corp.example/proxy.pac\n" +
			"  pacfetch health https://example.com",
		Version:           version.String(),
		SilenceUsage:      true,
		SilenceErrors:     true,
		PersistentPreRunE: a.loadSettings,
		RunE: func(cmd *cobra.Command, args []string) error {
			if isTerminal(os.Stdin) {
				return cmd.Help()
			}
			return a.serveStdio(cmd, args)
		},
	}
	root.SetVersionTemplate("pacfetch {{.Version}}\n")
	a.settings = config.Define(root.PersistentFlags(), lineup.Described()...)
	root.AddCommand(
		a.askCommand(),
		a.batchCommand(),
		a.configCommand(),
		a.demoCommand(),
		a.cookiesCommand(),
		a.execCommand(),
		a.extractCommand(),
		a.fetchCommand(),
		a.healthCommand(),
		a.installCommand(),
		a.loginCommand(),
		a.mcpCommand(),
		a.passwordCommand(),
		a.proxyCommand(),
		a.robotsCommand(),
		a.routeCommand(),
		a.searchCommand(),
		a.serveCommand(),
		a.siteCommand(),
		a.tokenCommand(),
		uninstallCommand(),
		&cobra.Command{
			Use: "version", Short: "Show the version", Args: cobra.NoArgs,
			Run: func(*cobra.Command, []string) { fmt.Println("pacfetch", root.Version) },
		},
	)
	a.addCompletions(root)
	return root
}

func (a *app) loadSettings(cmd *cobra.Command, _ []string) error {
	if err := errors.Join(cmd.ValidateRequiredFlags(), cmd.ValidateFlagGroups()); err != nil {
		return err
	}
	a.started = true
	// These must work while the settings are broken.
	needsNone := slices.Contains([]string{"help", "version", "uninstall", cobra.ShellCompRequestCmd}, cmd.Name())
	if needsNone || cmd.HasParent() && cmd.Parent().Name() == "completion" {
		return nil
	}
	if err := a.settings.Load(os.Getenv); err != nil {
		return err
	}
	var level slog.Level
	if err := level.UnmarshalText([]byte(a.settings.LogLevel)); err != nil {
		return err
	}
	a.log = slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: level}))
	return nil
}

// oneArg requires exactly one argument, which is described as what.
func oneArg(what string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) != 1 {
			return fmt.Errorf("%s takes one %s, and got %d", cmd.Name(), what, len(args))
		}
		return nil
	}
}
