// Package lineup is the one table of engines. The choice of an engine,
// escalation, health, the flags and the tools' schemas all follow from it and
// from each engine's Traits, so a new engine is its own file or folder and a row here.
package lineup

import (
	"pacfetch/engines"
	"pacfetch/internal/browser/agent"
	"pacfetch/internal/browser/camofox"
	"pacfetch/internal/browser/driver"
	"pacfetch/internal/config"
)

// A row describes one engine. It has either engine or driver.
type row struct {
	// settings locate the engine, and program is its name on PATH, if it is a browser.
	settings []config.EngineSetting
	program  string

	engine func(Setup) engines.Engine
	driver func(Setup) driver.Driver // a browser that can also hold sessions
}

// table lists the engines from the cheapest to the dearest, which is the order to try them in.
var table = []row{{
	engine: func(Setup) engines.Engine { return engines.HTTP() },
}, {
	settings: []config.EngineSetting{{Flag: "curl-bin", Kind: "path", Help: "where curl is"}},
	engine:   func(s Setup) engines.Engine { return engines.Curl(s.Config, s.Settings["curl-bin"]) },
}, {
	program:  "servo-fetch",
	settings: []config.EngineSetting{{Flag: "servo-bin", Kind: "path", Help: "where servo-fetch is"}},
	engine:   func(s Setup) engines.Engine { return engines.Servo(s.Config, s.Settings["servo-bin"]) },
}, {
	program: "agent-browser",
	settings: []config.EngineSetting{
		{Flag: "agent-browser-bin", Kind: "path", Help: "where agent-browser is"},
		{Flag: "chromium-bin", Kind: "path", Help: "where Chrome or Chromium is"},
	},
	driver: func(s Setup) driver.Driver {
		return agent.New(agent.Config{Bin: s.Settings["agent-browser-bin"], ChromiumBin: s.Settings["chromium-bin"],
			Environ: s.Environ})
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
}

// Engines returns the engines that keep no browser running. They come before those of Drivers.
func (s Setup) Engines() (list []engines.Engine) {
	for _, r := range table {
		if r.engine != nil {
			list = append(list, r.engine(s))
		}
	}
	return list
}

// Drivers returns the browsers for a browser.Manager to run.
func (s Setup) Drivers() (list []driver.Driver) {
	for _, r := range table {
		if r.driver != nil {
			list = append(list, r.driver(s))
		}
	}
	return list
}

// Described returns each engine's name and settings.
func Described() (list []config.Engine) {
	for _, r := range table {
		e := config.Engine{Settings: r.settings}
		if r.engine != nil {
			e.Name = r.engine(Setup{}).Traits().Name
		} else {
			e.Name = r.driver(Setup{}).Traits().Name
		}
		list = append(list, e)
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
