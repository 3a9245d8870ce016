package cli

import (
	"os"

	"pacfetch/internal/config"
	"pacfetch/internal/fail"
	"pacfetch/internal/health"
	"pacfetch/internal/service/llm"
	"pacfetch/internal/service/search"
)

// addServices gives k the optional services that the settings name. It contacts none.
func (a *app) addServices(k *toolkit) (err error) {
	s := a.settings
	if s.SearxngURL != "" {
		if k.Searcher, err = search.New(k.router, s.SearxngURL, s.Timeout); err != nil {
			return err
		}
		k.Probes = append(k.Probes, health.Search(k.Searcher))
	}
	if s.LLMURL == "" {
		return nil
	}
	cfg := llm.Config{URL: s.LLMURL, Model: s.LLMModel, Key: os.Getenv(llm.KeyVariable), Context: s.LLMContext,
		Timeout: s.LLMTimeout}
	// A --timeout in the config file is meant for pages, but one typed for this command is meant for all of it.
	if s.Source("timeout") == config.FromFlag && s.Source("llm-timeout") == config.FromDefault {
		cfg.Timeout = s.Timeout
	}
	model, err := llm.New(k.router, cfg)
	if err != nil {
		return err
	}
	// With no model chosen, health still lists those to choose from.
	k.Probes = append(k.Probes, health.Model(model))
	if s.LLMModel != "" {
		k.Model = model
	}
	return nil
}

func errNoModel(what string) error {
	return fail.New(fail.Invalid, "%s needs a language model", what).WithFix("set both --llm-url and --llm-model")
}
