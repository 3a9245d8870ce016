package agent

import (
	"context"
	"net/url"
	"runtime"

	"pacfetch/internal/browser/driver"
	"pacfetch/internal/child"
	"pacfetch/internal/fail"
	"pacfetch/internal/login"
)

// A window is a Chromium that a person uses. It needs no agent-browser. Its
// browser context outlasts its last tab, and so keeps the session cookies when that is closed.
type window struct{ *chromium }

// desktop lists the variables by which a program finds the screen and the input method.
var desktop = []string{
	"DISPLAY", "XAUTHORITY", "WAYLAND_DISPLAY", "XDG_RUNTIME_DIR", "XDG_SESSION_TYPE", "XDG_CURRENT_DESKTOP",
	"DBUS_SESSION_BUS_ADDRESS", "GTK_IM_MODULE", "XMODIFIERS",
}

func (p program) OpenWindow(
	ctx context.Context, h driver.Host, dir string, g *driver.Gate, asUser bool,
) (driver.Window, error) {
	const importFix = "export a cookies.txt from a browser where you are signed in, " +
		"and run `pacfetch cookies import cookies.txt --session NAME`"
	args, env := []string{"--no-startup-window"}, []string{"XDG_CACHE_HOME=" + dir}
	if runtime.GOOS != "windows" && runtime.GOOS != "darwin" && child.Getenv(p.Environ, "DISPLAY") == "" {
		if child.Getenv(p.Environ, "WAYLAND_DISPLAY") == "" {
			return nil, fail.New(fail.Unsupported, "there is no display to show a browser on").WithFix(importFix)
		}
		args = append(args, "--ozone-platform=wayland")
	}
	path, err := findChromium(p.ChromiumBin, p.Environ)
	if err != nil {
		return nil, fail.New(fail.Engine, "signing in needs Chrome, Chromium or Edge, which %w", err).WithFix(installChromium)
	}
	for _, name := range desktop {
		if value := child.Getenv(p.Environ, name); value != "" {
			env = append(env, name+"="+value)
		}
	}
	c, err := startChromium(ctx, launch{
		host: h, path: path, dir: dir, gate: g, environ: p.Environ, env: env, args: args, asUser: asUser,
	})
	if err != nil {
		return nil, fail.New(fail.Engine, "%s could not open a window: %.400s", path, err).
			WithFix("check the display and --chromium-bin, or " + importFix)
	}
	c.devtools.watcher.attended.Store(true)
	return &window{c}, nil
}

func (w *window) Begin(ctx context.Context, saved *login.Login) error {
	if err := w.newContext(ctx, "http://"+w.gate.Addr); err != nil {
		return err
	}
	tab, err := w.call(ctx, "Target.createTarget", driver.Object{"url": "about:blank", "newWindow": true})
	if err != nil {
		return err
	}
	w.target = tab.TargetID
	if err := w.learnProxyCredential(ctx, w.gate); err != nil {
		return err
	}
	if err := w.restore(ctx, saved); err != nil {
		return err
	}
	return w.gate.Open()
}

func (w *window) Open(ctx context.Context, u *url.URL) error {
	err := w.chromium.Open(ctx, u)
	// A blank tab leaves the focus in the address bar, where a password must not be typed.
	_, _ = w.onTab(ctx, "Page.bringToFront", nil)
	_, _ = w.onTab(ctx, "Page.resetNavigationHistory", nil)
	return err
}

func (w *window) IsOpen() bool { return w.devtools.alive.Err() == nil && w.devtools.watcher.hasTabs() }
