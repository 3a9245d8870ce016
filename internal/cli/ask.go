package cli

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"pacfetch/internal/ask"
	"pacfetch/internal/config"
	"pacfetch/internal/fail"
	"pacfetch/mcpserver"
)

type askFlags struct {
	limits        ask.Limits
	browser, json bool
}

func (a *app) askCommand() *cobra.Command {
	f := askFlags{limits: ask.Limits{Steps: 12, Failures: 4, Time: 10 * time.Minute}}
	cmd := &cobra.Command{
		Use:     "ask QUESTION",
		Short:   "Have a local model answer a question, using the tools",
		Example: `  pacfetch ask --llm-url http://localhost:11434 --llm-model qwen3 "What is https://example.com for?"`,
		Args:    someWords("question"),
		RunE:    a.using(longLived, f.run),
	}
	flags := cmd.Flags()
	flags.Var(config.Count(&f.limits.Steps), "max-steps", "most turns that the model may take")
	flags.Var(config.Count(&f.limits.Failures), "max-failures", "most tool calls that may fail in a row")
	flags.Var(config.Duration(&f.limits.Time), "max-time", "limit for the whole question; a bare number is seconds")
	flags.BoolVar(&f.browser, "browser", false, "offer the browser tools too, which can click and type")
	flags.BoolVar(&f.json, "json", false, "print the answer and the fetched URLs as JSON")
	return cmd
}

func (f *askFlags) run(ctx context.Context, k *toolkit, words []string) (err error) {
	if k.Model == nil {
		return errNoModel("ask")
	}
	var sources ask.Sources
	k.Saw = sources.Add
	if k.Groups, err = askGroups(k.Groups, f.browser); err != nil {
		return err
	}
	server, err := mcpserver.New(k.Options)
	if err != nil {
		return err
	}
	surviveBrokenPipe()
	agent := ask.Agent{
		Model: k.Model, Server: server, Limits: f.limits,
		Show: func(line string) { fmt.Fprintln(os.Stderr, line) },
	}
	answer, err := agent.Ask(ctx, strings.Join(words, " "))
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case f.json:
		ended := newOutcome(err)
		return finishJSON(struct {
			outcome
			Answer  string   `json:"answer"`
			Fetched []string `json:"fetched"`
		}{ended, answer, sources.URLs()}, ended.Error)
	}
	if _, err := fmt.Print(answerText(answer, sources.URLs())); err != nil {
		return err
	}
	return err
}

// askGroups returns the groups that --tools chose, or else all, with the browser only if it is wanted.
func askGroups(chosen []string, browser bool) ([]string, error) {
	if len(chosen) == 0 {
		chosen = []string{"core", "search"}
	}
	groups := slices.DeleteFunc(slices.Clone(chosen), func(g string) bool { return g == "browser" })
	if browser {
		groups = append(groups, "browser")
	}
	if len(groups) == 0 {
		return nil, fail.New(fail.Invalid, "--tools leaves ask with no tools").WithFix("add --browser, or the group core")
	}
	return groups, nil
}

func answerText(answer string, fetched []string) string {
	switch {
	case len(fetched) > 0:
		return strings.TrimLeft(answer+"\n\nFetched:\n- "+strings.Join(fetched, "\n- ")+"\n", "\n")
	case answer != "":
		return answer + "\n\nNo page was fetched.\n"
	}
	return ""
}
