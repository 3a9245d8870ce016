package cli

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"pacfetch/internal/fail"
)

type extractFlags struct {
	requestFlags
	selectors []string
	json      bool
}

func (a *app) extractCommand() *cobra.Command {
	var f extractFlags
	cmd := &cobra.Command{
		Use:     "extract URL",
		Short:   "Get named values from a page as JSON",
		Example: "  pacfetch extract https://example.com -s title=h1 -s links=a@href",
		Args:    oneArg("URL"),
		RunE:    func(cmd *cobra.Command, args []string) error { return a.extract(cmd, f, args[0]) },
	}
	flags := cmd.Flags()
	flags.SetNormalizeFunc(toolNames)
	f.define(flags)
	flags.StringArrayVarP(&f.selectors, "selectors", "s", nil, "NAME=CSS, which may be repeated, or a JSON object of them; end one with @attr for an attribute")
	flags.Var(flags.Lookup("selectors").Value, "selector", "")
	flags.Lookup("selector").Hidden = true
	flags.BoolVar(&f.json, "json", false, "print a whole fetch result, with the values as its content")
	return cmd
}

func (a *app) extract(cmd *cobra.Command, f extractFlags, url string) error {
	req, err := f.request(url)
	if err != nil {
		return err
	}
	selectors, err := parseSelectors(f.selectors)
	if err != nil {
		return err
	}
	k, err := a.open(oneShot)
	if err != nil {
		return err
	}
	defer k.close()
	result := k.fetcher.Extract(cmd.Context(), req, selectors)
	if f.json {
		return finishJSON(result)
	}
	if result.OK {
		fmt.Println(result.Content)
	}
	return finish(result)
}

func parseSelectors(values []string) (map[string]string, error) {
	selectors := make(map[string]string)
	for _, value := range values {
		name, css, ok := strings.Cut(value, "=")
		if strings.HasPrefix(strings.TrimSpace(value), "{") {
			ok = json.Unmarshal([]byte(value), &selectors) == nil
		} else if ok = ok && !strings.Contains(name, "["); ok {
			selectors[strings.TrimSpace(name)] = css
		}
		if !ok {
			return nil, fail.New(fail.Invalid, "--selectors %.100q has no name", value).WithFix(`write title=h1, or {"title":"h1"}`)
		}
	}
	return selectors, nil
}
