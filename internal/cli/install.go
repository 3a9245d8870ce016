package cli

import (
	"context"
	"fmt"
	"os"
	"runtime"
	"slices"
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
		Long: "Add pacfetch to the configuration of an MCP client:\n" + strings.Join(install.Names(), ", ") + ".\n" +
			"The settings that flags and variables give are saved in pacfetch's config file. With --project, --file or\n" +
			"--print they go in the entry. Each file is backed up first. No password is written.\n" +
			"The entry is then started as the client would start it, to show its health, and the PDF reader is compiled.",
		Example: "  pacfetch install claude-code --pac http://wpad.corp.example/proxy.pac\n" +
			"  pacfetch install codex --print",
		RunE: func(cmd *cobra.Command, args []string) error { return a.install(cmd.Context(), f, args[0]) },
	}
	f.addTo(cmd, "only show the entry")
	cmd.Flags().BoolVar(&f.noCheck, "no-check", false, "only write the entry: do not try it, or compile the PDF reader")
	return cmd
}

// addTo gives cmd the argument and the flags that name a client's file.
func (f *installFlags) addTo(cmd *cobra.Command, printHelp string) {
	cmd.Args, cmd.ValidArgs = oneArg("client ("+strings.Join(install.Names(), ", ")+")"), install.Names()
	cmd.Flags().BoolVar(&f.print, "print", false, printHelp)
	cmd.Flags().BoolVar(&f.project, "project", false, "use the file of the project in this folder, not the user's")
	cmd.Flags().StringVar(&f.file, "file", "", "the client's configuration file, if it is not in the usual place")
	cmd.MarkFlagsMutuallyExclusive("project", "file")
}

// open reads the named client's file, or with blank starts an empty one.
func (f *installFlags) open(name string, blank bool) (file install.ClientFile, err error) {
	client, err := install.Find(name)
	if err != nil {
		return file, err
	}
	if blank {
		return client.Open("")
	}
	path, err := config.ExpandHome(f.file)
	if path == "" {
		path, err = client.Locate(runtime.GOOS, f.project)
	}
	if err != nil {
		return file, err
	}
	return client.Open(path)
}

func (a *app) install(ctx context.Context, f installFlags, name string) error {
	file, err := f.open(name, f.print)
	if err != nil {
		return err
	}
	save := !f.print && !f.project && f.file == ""
	entry, err := a.newEntry(file, save)
	if err != nil {
		return err
	}
	removed := file.SetEntry(entry.command, entry.env)
	if f.print {
		_, err = os.Stdout.Write(file.Text())
		return err
	}
	backup, err := file.Save()
	if err != nil {
		return err
	}
	if file.Changed {
		fmt.Printf("Wrote the pacfetch entry to %s. Restart %s to use it.\n", file.Path, file.Name)
	} else {
		fmt.Printf("%s already has the pacfetch entry. Restart %s if a setting has changed.\n", file.Path, file.Name)
	}
	printNames("Removed from the entry", removed)
	var own []string
	for name, value := range entry.env {
		if strings.HasPrefix(name, "PACFETCH_") && (name != configVariable || value != entry.own[name]) {
			own = append(own, name)
		}
	}
	printNames("Set in the entry, for this client alone", own)
	printBackup(backup)
	if f.noCheck {
		return nil
	}
	env, leftOut := entry.trialEnv(!save || file.InProject())
	tryEntry(ctx, entry.command, env, leftOut)
	if settings, err := settingsWith(env); err == nil { // otherwise the trial has said what is wrong
		preparePDF(ctx, settings.CacheDir)
	}
	return ctx.Err()
}

func printNames(what string, names []string) {
	slices.Sort(names)
	if len(names) > 0 {
		fmt.Printf("%s: %s.\n", what, text.Brief(strings.Join(names, ", "), 300))
	}
}

func printBackup(path string) {
	if path != "" {
		fmt.Printf("The file as it was is %s.\n", path)
	}
}

// tryEntry starts the entry and prints its health. A failure does not fail the
// install, which may be made away from the network that it is for.
func tryEntry(ctx context.Context, command string, env map[string]string, leftOut []string) {
	fmt.Println("\nStarting the entry as a client would, without this shell's variables...")
	printNames("Not tried, because install did not write them", leftOut)
	verdict, err := install.Try(ctx, command, env, os.Environ())
	if err != nil {
		verdict = fmt.Sprintf("The entry is written, but does not work yet: %v.\n"+
			"Correct that, and run this command again.", err)
	}
	if ctx.Err() == nil {
		fmt.Println(verdict)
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
