package chromium

import (
	"cmp"
	"context"
	"net/url"
	"runtime"

	"pacfetch/internal/browser/driver"
	"pacfetch/internal/child"
	"pacfetch/internal/fail"
	"pacfetch/internal/login"
)

// A window is a Chromium that a person uses. Its
// browser context outlasts its last tab, and so keeps the session cookies when that is closed.
type window struct{ *Browser }

// desktop lists the variables by which a program finds the screen and the input method.
var desktop = []string{
	"DISPLAY", "XAUTHORITY", "WAYLAND_DISPLAY", "XDG_RUNTIME_DIR", "XDG_SESSION_TYPE", "XDG_CURRENT_DESKTOP",
	"DBUS_SESSION_BUS_ADDRESS", "GTK_IM_MODULE", "XMODIFIERS",
}

// OpenWindow implements driver.WindowOpener.
func (c Config) OpenWindow(
	ctx context.Context, h driver.Host, dir string, g *driver.Gate, asUser bool,
) (driver.Window, error) {
	const importFix = "export a cookies.txt from a browser where you are signed in, " +
		"and run `pacfetch cookies import cookies.txt --session NAME`"
	var args, env []string
	if runtime.GOOS != "windows" && runtime.GOOS != "darwin" && child.Getenv(c.Environ, "DISPLAY") == "" {
		if child.Getenv(c.Environ, "WAYLAND_DISPLAY") == "" {
			return nil, fail.New(fail.Unsupported, "there is no display to show a browser on").WithFix(importFix)
		}
		args = append(args, "--ozone-platform=wayland")
	}
	for _, name := range desktop {
		if value := child.Getenv(c.Environ, name); value != "" {
			env = append(env, name+"="+value)
		}
	}
	b := &Browser{host: h, dir: dir, gate: g, attended: true}
	if err := c.start(ctx, b, asUser, env, args...); err != nil {
		e := fail.From(err, fail.Engine)
		return nil, e.WithFix(e.Fix + "; or " + importFix)
	}
	return &window{b}, nil
}

// Begin leaves downloads to the person.
func (w *window) Begin(ctx context.Context, saved *login.Login) error {
	return cmp.Or(w.restore(ctx, saved), w.gate.Open())
}

func (w *window) Open(ctx context.Context, u *url.URL) error {
	err := w.Browser.Open(ctx, u)
	// A blank tab leaves the focus in the address bar, where a password must not be typed.
	_, _ = w.onTab(ctx, "Page.bringToFront", nil)
	_, _ = w.onTab(ctx, "Page.resetNavigationHistory", nil)
	return err
}

func (w *window) IsOpen() bool { return w.devtools.alive.Err() == nil && w.devtools.watcher.hasTabs() }
