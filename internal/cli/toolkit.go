package cli

import (
	"os"
	"time"

	"pacfetch/engines"
	"pacfetch/internal/browser"
	"pacfetch/internal/child"
	"pacfetch/internal/cli/lineup"
	"pacfetch/internal/fetch"
	"pacfetch/internal/health"
	"pacfetch/internal/memory"
	"pacfetch/internal/route"
	"pacfetch/internal/service/llm"
	"pacfetch/internal/service/search"
	"pacfetch/mcpserver"
)

// A lifetime says how long a command runs, and so what is worth keeping warm.
type lifetime bool

const (
	oneShot   lifetime = false
	longLived lifetime = true
)

const (
	pageCacheBytes = 32 << 20
	maxSpareIdle   = 30 * time.Second
)

// A toolkit is the parts of pacfetch, put together as the settings say.
type toolkit struct {
	router  *route.Router
	fetcher *fetch.Fetcher
	browser *browser.Manager
	spare   *engines.Spare // may be nil
	probes  []health.Probe

	searcher *search.Client // may be nil
	model    *llm.Client    // may be nil
}

// open returns a toolkit, which the caller must close.
func (a *app) open(life lifetime) (*toolkit, error) {
	router, err := a.openRouter(life)
	if err != nil {
		return nil, err
	}
	s := a.settings
	k := &toolkit{router: router}
	if err := a.addServices(k); err != nil {
		router.Close()
		return nil, err
	}
	memory.Limit(s.MaxMemory)
	setup := a.lineup()
	if life == longLived {
		k.spare = &engines.Spare{Idle: min(s.BrowserIdle, maxSpareIdle)}
		setup.Spare = k.spare
	}
	k.browser = browser.NewManager(a.browserOptions(router))
	opts := fetch.Options{
		Engines: setup.Engines(k.browser.Engines()),
		Engine:  s.Engine, Timeout: s.Timeout, MaxBytes: s.MaxBytes, PerHost: s.PerHost, Rate: s.Rate,
		EnforceRobots: s.Robots == "enforce", CacheDir: s.CacheDir, Log: a.log,
	}
	if life == longLived {
		opts.CacheBytes = pageCacheBytes
	}
	k.fetcher = fetch.New(router, opts).WithLogins(k.browser)
	return k, nil
}

func (a *app) lineup() lineup.Setup {
	s := a.settings
	shared := engines.Config{Environ: os.Environ(), Slots: make(child.Slots, s.MaxChildren)}
	return lineup.Setup{Config: shared, Settings: s.EngineSettings(), Engine: s.Engine, Browsers: s.Browsers}
}

func (k *toolkit) close() {
	k.browser.Close()
	k.spare.Close()
	k.router.Close()
}

// serverOptions returns the options of an MCP server over k.
func (a *app) serverOptions(k *toolkit) mcpserver.Options {
	return mcpserver.Options{Fetcher: k.fetcher, Searcher: k.searcher, Model: k.model, Browser: k.browser,
		Probes: k.probes, Groups: a.settings.Tools, Log: a.log}
}
