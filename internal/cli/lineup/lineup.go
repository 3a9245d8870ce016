// Package lineup is the one table of engines. The choice of an engine,
// escalation, health, the flags and the tools' schemas all follow from it and
// from each engine's Traits, so a new engine is its own file or folder and a row here.
package lineup

import (
	"cmp"
	"context"
	"slices"

	"pacfetch/engines"
	"pacfetch/internal/browser/agent"
	"pacfetch/internal/browser/camofox"
	"pacfetch/internal/browser/chromium"
	"pacfetch/internal/browser/driver"
	"pacfetch/internal/config"
	"pacfetch/internal/fail"
	"pacfetch/internal/route"
)

// A row describes one engine. It has either engine or driver.
type row struct {
	// settings locate the engine, and program is its name on PATH, if it is a browser from npm.
	settings []config.EngineSetting
	program  string

	engine func(Setup) engines.Engine
	driver func(Setup) driver.Driver // a browser that can also hold sessions
}

// table lists the plain engines, and then the browsers in the order to try them unless --browsers gives another.
var table = []row{{
	engine: func(Setup) engines.Engine { return engines.HTTP() },
}, {
	settings: []config.EngineSetting{{Flag: "curl-bin", Kind: "path", Help: "where curl is"}},
	engine:   func(s Setup) engines.Engine { return engines.Curl(s.Config, s.Settings["curl-bin"]) },
}, {
	settings: []config.EngineSetting{{Flag: "chromium-bin", Kind: "path", Help: "where Chrome or a browser like it is"}},
	driver:   func(s Setup) driver.Driver { return s.Chromium() },
}, {
	program:  "servo-fetch",
	settings: []config.EngineSetting{{Flag: "servo-bin", Kind: "path", Help: "where servo-fetch is"}},
	engine:   func(s Setup) engines.Engine { return engines.Servo(s.Config, s.Settings["servo-bin"]) },
}, {
	program:  "agent-browser",
	settings: []config.EngineSetting{{Flag: "agent-browser-bin", Kind: "path", Help: "where agent-browser is"}},
	driver: func(s Setup) driver.Driver {
		return agent.Config{Config: s.Chromium(), AgentBin: s.Settings["agent-browser-bin"]}
	},
}, {
	program: "camofox-browser",
	settings: []config.EngineSetting{
		{Flag: "camofox-cmd", Kind: "command", Help: "the command that starts camofox"},
		{Flag: "camofox-url", Kind: "url", Help: "a running camofox to attach to"},
	},
	driver: func(s Setup) driver.Driver {
		return camofox.New(camofox.Config{Command: s.Settings["camofox-cmd"], URL: s.Settings["camofox-url"],
			Environ: s.Environ})
	},
}}

// A Setup is what engines are made from. Making one starts nothing.
type Setup struct {
	engines.Config
	// Settings holds the values of the engines' settings, by flag.
	Settings map[string]string
	// Engine and Browsers are the settings of those names.
	Engine   string
	Browsers []string
}

// Chromium returns the driver of the installed browser.
func (s Setup) Chromium() chromium.Config {
	return chromium.Config{Bin: s.Settings["chromium-bin"], Environ: s.Environ}
}

// A program is what an engine and a driver have in common.
type program interface {
	Traits() engines.Traits
	Installed() error
}

func (r row) make(s Setup) program {
	if r.engine != nil {
		return r.engine(s)
	}
	return r.driver(s)
}

// programs returns every engine and driver in the order to try them, with a withheld for each that may not be used.
func (s Setup) programs() (list []program) {
	rank := make(map[string]int)
	for _, r := range table {
		p := r.make(s)
		t := p.Traits()
		switch listed := slices.Index(s.Browsers, t.Name); {
		case !t.Browser:
			rank[t.Name] = -2
		case listed >= 0:
			rank[t.Name] = listed
		case t.Name == s.Engine, len(s.Browsers) == 0 && t.Leak == "":
			rank[t.Name] = len(s.Browsers)
		default:
			// When no browser can run, the first one's reason is given, and one that is installed has the best.
			rank[t.Name] = len(s.Browsers) + 1
			if p.Installed() == nil {
				rank[t.Name] = -1
			}
			p = withheld(t)
		}
		list = append(list, p)
	}
	slices.SortStableFunc(list, func(a, b program) int { return rank[a.Traits().Name] - rank[b.Traits().Name] })
	return list
}

// Engines returns every engine, in the order to try them. managed are those that run Drivers.
func (s Setup) Engines(managed []engines.Engine) (list []engines.Engine) {
	for _, p := range s.programs() {
		e, ok := p.(engines.Engine)
		if !ok {
			e, managed = managed[0], managed[1:]
		}
		list = append(list, e)
	}
	return list
}

// Drivers returns the browsers for a browser.Manager to run, in the order to try them.
func (s Setup) Drivers() (list []driver.Driver) {
	for _, p := range s.programs() {
		if d, ok := p.(driver.Driver); ok {
			list = append(list, d)
		}
	}
	return list
}

// A withheld stands for a browser that the user has not allowed. It only says so.
type withheld engines.Traits

func (w withheld) Traits() engines.Traits { return engines.Traits(w) }

func (w withheld) Installed() error {
	return fail.New(fail.Engine, "%s is not used, as %s", w.Name, cmp.Or(w.Leak, "--browsers leaves it out")).
		WithFix("to allow it, name it in --browsers or with --engine")
}

func (w withheld) Version(context.Context) (string, error) { return "", w.Installed() }

func (w withheld) Fetch(context.Context, *route.Client, engines.Request) (*engines.Response, error) {
	return nil, w.Installed()
}

// Described returns each engine's name and settings.
func Described() (list []config.Engine) {
	for _, r := range table {
		t := r.make(Setup{}).Traits()
		list = append(list, config.Engine{Name: t.Name, Browser: t.Browser, Settings: r.settings})
	}
	return list
}

// Programs returns the names that the browser engines have on PATH.
func Programs() (names []string) {
	for _, r := range table {
		if r.program != "" {
			names = append(names, r.program)
		}
	}
	return names
}
