package cli

import (
	"pacfetch/internal/browser"
	"pacfetch/internal/login"
	"pacfetch/internal/route"
)

func (a *app) browserOptions(router *route.Router) browser.Options {
	s := a.settings
	return browser.Options{
		Router: router, Log: a.log,
		Drivers: a.lineup().Drivers(), Window: a.lineup().Chromium(),
		Engine: s.Engine, Timeout: s.Timeout, MaxBytes: s.MaxBytes,
		Store: login.InStateDir(s.StateDir), FilesDir: s.FilesDir,
		MaxSessions: s.MaxSessions, IdleTimeout: s.BrowserIdle,
	}
}
