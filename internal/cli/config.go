package cli

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"os"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"pacfetch/internal/config"
	"pacfetch/internal/route"
	"pacfetch/internal/text"
)

func (a *app) configCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "config",
		Short: "Show each setting and where it came from",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			entries := a.settings.Entries()
			// Some settings are checked only by what uses them.
			k, err := a.open(oneShot)
			if err == nil {
				defer k.close()
				entries = append(entries, a.foundSettings(cmd.Context(), k.router)...)
			}
			return cmp.Or(showSettings(entries, asJSON), err)
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the settings as JSON")
	return cmd
}

// foundSettings returns what the router takes from the system and from other programs' variables.
func (a *app) foundSettings(ctx context.Context, router *route.Router) (entries []config.Entry) {
	s, err := router.SystemSetting(ctx)
	if err != nil {
		a.log.Warn("the system's proxy setting is unusable", "error", err)
	}
	add := func(name, value, source string) {
		if value != "" {
			entries = append(entries, config.Entry{Name: name, Value: value, Source: source})
		}
	}
	if s.Detect {
		add("system-auto-detect", "on", s.Name())
	}
	add("system-pac", s.ShownPAC(), s.Name())
	if manual, _ := s.Manual(); manual != nil {
		add("system-http-proxy", showProxies(manual.HTTP), s.Name())
		add("system-https-proxy", showProxies(manual.HTTPS), s.Name())
		if s.Reversed {
			add("system-proxy-only-for", s.Bypass, s.Name())
		} else {
			add("system-bypass", s.Bypass, s.Name())
		}
	}
	for _, f := range router.RootFiles() {
		if f.Err == nil {
			add("roots", f.Path, f.Variable)
		}
	}
	return entries
}

func showProxies(proxies []*url.URL) string {
	var shown []string
	for _, u := range proxies {
		shown = append(shown, u.Scheme+"://"+u.Host)
	}
	return strings.Join(shown, ",")
}

func showSettings(entries []config.Entry, asJSON bool) error {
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
