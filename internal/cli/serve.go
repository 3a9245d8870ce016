package cli

import (
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"pacfetch/internal/config"
	"pacfetch/internal/gateway"
	"pacfetch/internal/gateway/vault"
)

func (a *app) serveCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Serve the tools to a team over HTTP, with each user's logins kept apart",
		Long: "Serve the tools over MCP's Streamable HTTP, and print the endpoint's URL.\n" +
			"Every request needs a bearer token from `pacfetch token add NAME`.\n" +
			"Stored logins are encrypted with " + vault.KeyVariable + ", or else with a key file.",
		Example: "  pacfetch token add alice\n  pacfetch serve --listen :8443 --tls-cert cert.pem --tls-key key.pem",
		Args:    cobra.NoArgs,
		RunE:    a.serve,
	}
	cmd.Flags().SortFlags = false
	cmd.Flags().AddFlagSet(a.settings.Gateway.Flags())
	cmd.AddCommand(a.rotateKeyCommand())
	return cmd
}

func (a *app) rotateKeyCommand() *cobra.Command {
	var newFile string
	cmd := &cobra.Command{
		Use:   "rotate-key",
		Short: "Encrypt a stopped gateway's state with a new key",
		Long: "Encrypt a stopped gateway's connections and saved logins with a new key.\n" +
			"It makes one and replaces the key file, unless " + vault.NewKeyVariable + " or --new-key-file gives one.",
		Args: cobra.NoArgs,
		RunE: a.inStateDir(func(dir string, _ []string) error {
			old := vault.Key{Text: os.Getenv(vault.KeyVariable), File: a.settings.Gateway.StateKeyFile}
			next := vault.Key{File: newFile}
			if newFile == "" {
				next.Text = os.Getenv(vault.NewKeyVariable)
			}
			source, err := vault.Rotate(dir, old, next)
			if err != nil {
				return err
			}
			if next != (vault.Key{}) {
				note("give serve the new key from now on, in " + vault.KeyVariable + " or with --state-key-file")
			}
			_, err = fmt.Printf("the state is now encrypted with the key in %s\n", source)
			return err
		}),
	}
	cmd.Flags().AddFlag(a.settings.Gateway.Flags().Lookup("state-key-file"))
	cmd.Flags().StringVar(&newFile, "new-key-file", "", "the `path` of a key that you have made")
	return cmd
}

func (a *app) serve(cmd *cobra.Command, _ []string) error {
	s := a.settings
	a.shared = true
	if s.Source("log-level") == config.FromDefault {
		a.log = slog.New(slog.NewTextHandler(os.Stderr, nil)) // info, for the line about each call
	}
	dir, err := a.stateDir()
	if err != nil {
		return err
	}
	providers, err := s.Providers(os.Getenv)
	if err != nil {
		return err
	}
	k, err := a.open(longLived)
	if err != nil {
		return err
	}
	defer k.close()
	tickets := os.Getenv("KRB5CCNAME") // a path, perhaps after FILE: or DIR:
	secrets := []string{s.File, tickets[strings.LastIndex(tickets, ":")+1:]}
	for _, c := range s.ClientCerts {
		secrets = append(secrets, c.Cert, c.Key)
	}
	g, err := gateway.Listen(gateway.Options{
		Gateway: s.Gateway, Tools: k.Options, Providers: providers,
		Browser: a.browserOptions(k.router), Programs: programPaths(s),
		Secrets:  secrets,
		StateDir: dir, StateKey: os.Getenv(vault.KeyVariable), Log: a.log,
	})
	if err != nil {
		return err
	}
	surviveBrokenPipe()
	fmt.Println(g.URL())
	return g.Serve(cmd.Context())
}

// programPaths returns the places where the browsers and their files may be.
func programPaths(s *config.Settings) []string {
	paths := append(filepath.SplitList(os.Getenv("PATH")), os.Getenv("CAMOUFOX_EXECUTABLE"), os.Getenv("HOME"))
	for _, value := range s.EngineSettings() { // a path, or a command that holds some
		words := strings.FieldsFunc(value, func(r rune) bool { return strings.ContainsRune(` "'=`, r) })
		paths = append(append(paths, value), words...)
	}
	return paths
}
