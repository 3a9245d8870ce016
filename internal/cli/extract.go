package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"pacfetch/internal/config"
	"pacfetch/internal/extract"
	"pacfetch/internal/fail"
	"pacfetch/internal/textfile"
	"pacfetch/internal/verdict"
)

type extractFlags struct {
	requestFlags
	selectors []string
	schema    string
	json      bool
}

func (a *app) extractCommand() *cobra.Command {
	var f extractFlags
	cmd := &cobra.Command{
		Use:   "extract URL",
		Short: "Get named values from a page as JSON",
		Example: "  pacfetch extract https://example.com -s title=h1 -s links=a@href\n" +
			"  pacfetch extract https://example.com --schema product.json",
		Args: oneArg("URL"),
		RunE: a.using(oneShot, f.run),
	}
	flags := f.define(cmd)
	flags.StringArrayVarP(&f.selectors, "selectors", "s", nil,
		"NAME=CSS, which may be repeated, or a JSON object of them; end one with @attr for an attribute")
	flags.Var(flags.Lookup("selectors").Value, "selector", "")
	flags.Lookup("selector").Hidden = true
	flags.StringVar(&f.schema, "schema", "",
		"a JSON Schema for the model of --llm-model to fill in: its text, a file, or - for stdin")
	flags.BoolVar(&f.json, "json", false, "print a whole fetch result, with the values as its content")
	return cmd
}

func (f *extractFlags) run(ctx context.Context, k *toolkit, args []string) error {
	req, err := f.request(args[0])
	if err != nil {
		return err
	}
	selectors, err := parseSelectors(f.selectors)
	if err != nil {
		return err
	}
	var schema *extract.Schema
	if f.given("schema") {
		if len(selectors) > 0 {
			return fail.New(fail.Invalid, "both --selectors and --schema were given").WithFix("give one of them")
		}
		if schema, err = loadSchema(f.schema); err != nil {
			return err
		}
	}
	var result verdict.Result
	switch {
	case schema == nil:
		result = k.Fetcher.Extract(ctx, req, selectors)
	case k.Model == nil:
		return errNoModel("--schema")
	default:
		job := extract.Job{Page: req, Schema: schema, Model: k.Model}
		if isTerminal(os.Stderr) {
			job.Progress = note
		}
		result = job.Run(ctx, k.Fetcher)
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	if f.json {
		return finishJSON(result, result.Error)
	}
	if result.OK {
		if _, err := fmt.Println(result.Content); err != nil {
			return err
		}
	}
	return finish(result)
}

// loadSchema reads the value of --schema.
func loadSchema(source string) (*extract.Schema, error) {
	const limit = 4 * extract.MaxSchemaBytes // before decoding; ParseSchema applies its own
	var data []byte
	var err error
	source = strings.TrimSpace(source)
	switch {
	case source == "" || source[0] == '{':
		data = []byte(source)
	case source == "-":
		data, err = textfile.ReadAll(os.Stdin, "stdin", limit)
	default:
		if source, err = config.ExpandHome(strings.TrimPrefix(source, "@")); err == nil {
			data, err = textfile.ReadRaw(source, limit)
		}
	}
	if err != nil {
		return nil, fail.New(fail.Invalid, "cannot read the schema: %w", err).
			WithFix("give --schema a file's path, or JSON that begins with {")
	}
	return extract.ParseSchema(data)
}

func parseSelectors(values []string) (map[string]string, error) {
	selectors := make(map[string]string)
	for _, value := range values {
		name, css, ok := strings.Cut(value, "=")
		switch {
		case strings.HasPrefix(strings.TrimSpace(value), "{"):
			ok = json.Unmarshal([]byte(value), &selectors) == nil
		case strings.Contains(name, "["): // the = is an attribute selector's
			ok = false
		case ok:
			selectors[strings.TrimSpace(name)] = css
		}
		if !ok {
			return nil, fail.New(fail.Invalid, "--selectors %.100q has no name", value).
				WithFix(`write title=h1, or {"title":"h1"}`)
		}
	}
	return selectors, nil
}
