package cli

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"runtime"
	"strings"

	"github.com/spf13/cobra"

	"pacfetch/internal/cli/install"
	"pacfetch/internal/config"
	"pacfetch/internal/fail"
	"pacfetch/internal/page/pdf"
	"pacfetch/internal/text"
)

type installFlags struct {
	print, project, noCheck bool
	file                    string
}

func (a *app) installCommand() *cobra.Command {
	var f installFlags
	cmd := &cobra.Command{
		Use:   "install CLIENT",
		Short: "Add pacfetch to an MCP client's configuration",
		Long: "Add pacfetch, with the settings now in force, to the configuration of an MCP client:\n" +
			strings.Join(install.Names(), ", ") + ". The file is backed up first. No password is written.\n" +
			"The entry is then started as the client would start it, to show its health, and the PDF reader is compiled.",
		Example: "  pacfetch install claude-code --pac http://wpad.corp.example/proxy.pac\n" +
			"  pacfetch install codex --print",
		Args:      oneArg("client (" + strings.Join(install.Names(), ", ") + ")"),
		ValidArgs: install.Names(),
		RunE:      func(cmd *cobra.Command, args []string) error { return a.install(cmd.Context(), f, args[0]) },
	}
	cmd.Flags().BoolVar(&f.print, "print", false, "only show the entry")
	cmd.Flags().BoolVar(&f.project, "project", false, "use the file of the project in this folder, not the user's")
	cmd.Flags().StringVar(&f.file, "file", "", "the client's configuration file, if it is not in the usual place")
	cmd.Flags().BoolVar(&f.noCheck, "no-check", false, "only write the entry: do not try it, or compile the PDF reader")
	cmd.MarkFlagsMutuallyExclusive("project", "file")
	return cmd
}

func (a *app) install(ctx context.Context, f installFlags, name string) error {
	client, err := install.Find(name)
	if err != nil {
		return err
	}
	entry, err := a.clientEntry()
	if err != nil {
		return err
	}
	if f.print {
		text, err := client.Snippet(entry)
		if err == nil {
			_, err = os.Stdout.Write(text)
		}
		return err
	}
	path, err := config.ExpandHome(f.file)
	if path == "" {
		home, _ := os.UserHomeDir()
		path, err = client.File(install.Machine{GOOS: runtime.GOOS, Home: home, Getenv: os.Getenv}, f.project)
	}
	if err != nil {
		return err
	}
	done, err := client.Install(path, entry)
	if err != nil {
		return err
	}
	printInstalled(client, path, done)
	if f.noCheck {
		return nil
	}
	env, leftOut := entry.TrialEnv(done.Env, f.project || f.file != "" || client.InProject())
	tryEntry(ctx, entry.Command, env, leftOut)
	preparePDF(ctx, cmp.Or(env[config.EnvName("cache-dir")], a.settings.CacheDir))
	return ctx.Err()
}

func printInstalled(client install.Client, path string, done install.Report) {
	if !done.Changed {
		fmt.Printf("%s already has pacfetch, with these settings.\n", path)
		return
	}
	fmt.Printf("Wrote the pacfetch entry to %s. Restart %s to use it.\n", path, client.Name)
	if len(done.Removed) > 0 {
		fmt.Printf("Removed from the entry, because it is not set now: %s.\n", strings.Join(done.Removed, ", "))
	}
	if done.Backup != "" {
		fmt.Printf("The file as it was is %s.\n", done.Backup)
	}
}

// tryEntry starts the entry and prints its health. A failure does not fail the
// install, which may be made away from the network that it is for.
func tryEntry(ctx context.Context, command string, env map[string]string, leftOut []string) {
	fmt.Println("\nStarting the entry as a client would, without this shell's variables...")
	if len(leftOut) > 0 {
		fmt.Printf("Not tried, because install did not write them: the entry's %s.\n",
			text.Brief(strings.Join(leftOut, ", "), 300))
	}
	trial, err := install.Try(ctx, command, env, os.Environ())
	switch {
	case ctx.Err() != nil:
	case err != nil:
		fmt.Printf("The entry is written, but does not work yet: %v.\nCorrect that, and run this command again.\n", err)
	case trial.Health == "":
		fmt.Printf("The server starts, with %d tools. Its health is unknown, because --tools leaves out core.\n", trial.Tools)
	case trial.Healthy:
		fmt.Printf("%sThe server starts, with %d tools.\n", trial.Health, trial.Tools)
	default:
		fmt.Printf("%sThe server starts, with %d tools, but is not healthy. "+
			"If you are offline, run this command again when you are back.\n", trial.Health, trial.Tools)
	}
}

func preparePDF(ctx context.Context, cacheDir string) {
	if ctx.Err() != nil {
		return
	}
	fmt.Println("\nCompiling the PDF reader, which takes about 10 s the first time...")
	if err := pdf.Prepare(ctx, cacheDir); err == nil {
		fmt.Println("The PDF reader is ready.")
	} else if ctx.Err() == nil {
		fmt.Printf("PDFs will be slower to open, because %s.\n", fail.From(err, fail.Engine).Cause)
	}
}
