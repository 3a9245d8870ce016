package health

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"pacfetch/internal/service/llm"
	"pacfetch/internal/service/search"
	"pacfetch/internal/text"
)

// Search returns the Probe of a SearXNG. It runs a search, as nothing less shows that the engines work.
func Search(c *search.Client) Probe {
	const name = "searxng"
	return func(ctx context.Context) []Check {
		found, err := c.Search(ctx, search.Query{Text: "test"})
		if err != nil {
			return []Check{Failed(name, err)}
		}
		check := Passed(name, fmt.Sprintf("%v answers in JSON; results of a trial search: %d",
			c, len(found.Hits)+found.Omitted))
		if len(found.Unresponsive) > 0 {
			check.Detail += "; no answer from " + strings.Join(found.Unresponsive, ", ")
		}
		if len(found.Unresponsive) > 0 || len(found.Hits) == 0 {
			check.Note, check.Fix = true, "check the engines in its settings.yml"
		}
		return []Check{check}
	}
}

// Model returns the Probe of a language model and its server. It does not load the model.
func Model(c *llm.Client) Probe {
	return func(ctx context.Context) []Check {
		models, err := c.Models(ctx)
		if err != nil {
			return []Check{Failed("llm", err)}
		}
		server := Passed("llm", fmt.Sprintf("%v answers; its models: %s", c, someOf(models)))
		return []Check{server, checkModel(c.Describe(ctx, models))}
	}
}

func checkModel(m llm.Model, err error) Check {
	const name = "model"
	switch {
	case err != nil:
		return Failed(name, err)
	case m.NoChat:
		return Check{Name: name, Detail: m.Name + " cannot chat", Fix: "choose another with --llm-model"}
	}
	check := Passed(name, m.Name)
	if m.Window > 0 {
		check.Detail += fmt.Sprintf(", with a context of %d tokens", m.Window)
	}
	if m.NoTools {
		check.Detail += "; it cannot call tools"
		check.Note, check.Fix = true, "for `pacfetch ask`, choose one that can"
	}
	return check
}

func someOf(names []string) string {
	const most = 8
	switch {
	case len(names) == 0:
		return "none"
	case len(names) > most:
		names = append(slices.Clip(names[:most]), fmt.Sprintf("and %d more", len(names)-most))
	}
	return text.Brief(strings.Join(names, ", "), 500)
}
