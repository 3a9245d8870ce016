package cli

import (
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"pacfetch/internal/fail"
	"pacfetch/internal/service/search"
)

func (a *app) searchCommand() *cobra.Command {
	var q search.Query
	var asJSON bool
	cmd := &cobra.Command{
		Use:     "search QUERY",
		Short:   "Search the web through a SearXNG",
		Example: "  pacfetch search --searxng-url http://localhost:8888 proxy auto-config",
		Args:    someWords("query"),
		RunE: a.using(oneShot, func(ctx context.Context, k *toolkit, words []string) error {
			q.Text = strings.Join(words, " ")
			return k.search(ctx, q, asJSON)
		}),
	}
	flags := cmd.Flags()
	flags.SetNormalizeFunc(toolNames)
	flags.IntVarP(&q.MaxResults, "max-results", "n", 10, "most results to print")
	flags.StringVar(&q.Language, "language", "", "a language code, such as en or zh-CN")
	flags.StringVar(&q.TimeRange, "time-range", "", strings.Join(search.TimeRanges(), ", "))
	flags.IntVar(&q.Page, "page", 1, "the page of results")
	flags.BoolVar(&asJSON, "json", false, "print the results as JSON")
	return cmd
}

func (k *toolkit) search(ctx context.Context, q search.Query, asJSON bool) error {
	if k.Searcher == nil {
		return fail.New(fail.Invalid, "search needs a SearXNG").WithFix("set --searxng-url")
	}
	found, err := k.Searcher.Search(ctx, q)
	switch {
	case err != nil && asJSON && ctx.Err() == nil:
		failed := newOutcome(err)
		return finishJSON(failed, failed.Error)
	case err != nil:
		return err
	case asJSON:
		return writeJSON(os.Stdout, struct {
			outcome
			search.Results
		}{newOutcome(nil), found})
	}
	_, err = fmt.Print(found.Text())
	return err
}

// An outcome is the part of a command's JSON that is as in a fetch result.
type outcome struct {
	OK    bool          `json:"ok"`
	Error *fail.Failure `json:"error,omitempty"`
}

func newOutcome(err error) outcome {
	if err != nil {
		return outcome{Error: fail.Describe(err)}
	}
	return outcome{OK: true}
}

// someWords requires text, quoted or not, which is described as what.
func someWords(what string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if strings.TrimSpace(strings.Join(args, "")) == "" {
			return fmt.Errorf("%s takes a %s", cmd.Name(), what)
		}
		return nil
	}
}
