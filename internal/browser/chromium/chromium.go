// Package chromium drives the installed Chrome, Edge, Chromium or Brave over its DevTools pipe, with no port and
// no other program. It also shows the window in which a person signs in, and can lend a browser to another driver.
package chromium

import (
	"context"

	"pacfetch/engines"
	"pacfetch/internal/browser/driver"
	"pacfetch/internal/fail"
)

// Name is the engine's.
const Name = "chromium"

// A Config locates the browser. It is a driver.Driver and a driver.WindowOpener.
type Config struct {
	// Bin is searched for if it is empty.
	Bin string
	// Environ is pacfetch's environment. The browser gets an allow-listed part of it.
	Environ []string
}

// Traits implements driver.Driver.
func (Config) Traits() engines.Traits {
	return engines.Traits{Name: Name, Browser: true, Snapshot: true, Supervised: true}
}

// Quirks implements driver.Driver.
func (c Config) Quirks() driver.Quirks {
	path, _ := c.find()
	return driver.Quirks{StableRefs: true, Watches: true, NeedsTrial: true, Folder: confinedFolder(path)}
}

// Installed implements driver.Driver.
func (c Config) Installed() error {
	_, err := c.path()
	return err
}

// Version gives only the browser's path, since on Windows asking it for its version opens the person's own profile.
func (c Config) Version(context.Context, driver.Host) (string, error) { return c.path() }

func (c Config) path() (string, error) {
	path, err := c.find()
	if err != nil {
		return "", fail.New(fail.Engine, "Chrome, Edge, Chromium or Brave %w", err).
			WithFix("install Chrome or another of these, or give its path with --chromium-bin")
	}
	return path, nil
}

// Launch implements driver.Driver. The browser is a *Browser that nobody sees.
func (c Config) Launch(ctx context.Context, h driver.Host, dir string, g *driver.Gate) (driver.Browser, error) {
	b := &Browser{host: h, dir: dir, gate: g}
	err := c.start(ctx, b, false, nil, "--headless=new", "--window-size=1280,720", "--hide-scrollbars",
		"--enable-unsafe-swiftshader", "--enable-features=NetworkServiceInProcess")
	if err != nil {
		return nil, err
	}
	return b, nil
}
