package cli

import (
	"context"
	"os"
	"time"

	"github.com/spf13/cobra"

	"pacfetch/engines"
	"pacfetch/internal/browser"
	"pacfetch/internal/child"
	"pacfetch/internal/cli/lineup"
	"pacfetch/internal/fetch"
	"pacfetch/internal/memory"
	"pacfetch/internal/route"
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
	mcpserver.Options // the parts that tools use

	router *route.Router
	spare  *engines.Spare // may be nil
}

// open returns a toolkit, which the caller must close.
func (a *app) open(life lifetime) (*toolkit, error) {
	router, err := a.openRouter(life)
	if err != nil {
		return nil, err
	}
	s := a.settings
	k := &toolkit{router: router, Options: mcpserver.Options{Groups: s.Tools, Log: a.log}}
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
	k.Browser = browser.NewManager(a.browserOptions(router))
	opts := fetch.Options{
		Engines: setup.Engines(k.Browser.Engines()),
		Engine:  s.Engine, Timeout: s.Timeout, MaxBytes: s.MaxBytes, PerHost: s.PerHost, Rate: s.Rate,
		EnforceRobots: s.Robots == "enforce", CacheDir: s.CacheDir, Log: a.log,
	}
	if life == longLived {
		opts.CacheBytes = pageCacheBytes
	}
	k.Fetcher = fetch.New(router, opts).WithLogins(k.Browser)
	return k, nil
}

// using returns a RunE that has a toolkit open for as long as run takes.
func (a *app) using(
	life lifetime, run func(ctx context.Context, k *toolkit, args []string) error,
) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		k, err := a.open(life)
		if err != nil {
			return err
		}
		defer k.close()
		return run(cmd.Context(), k, args)
	}
}

func (a *app) lineup() lineup.Setup {
	s := a.settings
	shared := engines.Config{Environ: os.Environ(), Slots: make(child.Slots, s.MaxChildren)}
	return lineup.Setup{Config: shared, Settings: s.EngineSettings(), Engine: s.Engine, Browsers: s.Browsers}
}

func (k *toolkit) close() {
	k.Browser.Close()
	k.spare.Close()
	k.router.Close()
}
