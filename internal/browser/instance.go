package browser

import (
	"cmp"
	"context"
	"os"
	"runtime"
	"time"

	"pacfetch/internal/browser/act"
	"pacfetch/internal/browser/driver"
	"pacfetch/internal/fail"
	"pacfetch/internal/route"
)

// An instance is a running browser with its gate and folder.
type instance struct {
	act.Tab
	name string // of the engine
	gate *driver.Gate
	dir  string
	free func() // its place in the Quota
}

// A view is a browser's active tab, seen together with what the relay knows.
type view struct {
	*instance
	client *route.Client
}

const (
	launchTimeout = 90 * time.Second
	// maxDirLength leaves room in a socket's path, 103 bytes, for the names that Chromium adds.
	maxDirLength = 56
)

// start launches p behind a relay over client.
func (m *Manager) start(ctx context.Context, p driver.Driver, client *route.Client) (*instance, error) {
	if err := p.Installed(); err != nil {
		return nil, err
	}
	b, err := m.newInstance(p, client)
	if err != nil {
		return nil, err
	}
	if b.Browser, err = p.Launch(ctx, m.host, b.dir, b.gate); err != nil {
		b.stop()
		if ctx.Err() != nil {
			err = fail.New(fail.Timeout, "timed out waiting for %s to start", b.name).WithFix("try again with a longer timeout")
		}
		return nil, err
	}
	m.opts.Log.DebugContext(ctx, "browser started", "engine", b.name)
	return b, nil
}

// newInstance returns an instance that lacks only its browser.
func (m *Manager) newInstance(p driver.Driver, client *route.Client) (_ *instance, err error) {
	b := &instance{name: p.Traits().Name}
	b.Quirks = p.Quirks()
	if b.free, err = m.opts.Quota.take(); err != nil {
		return nil, err
	}
	if b.dir, err = privateDir(cmp.Or(b.Folder, m.opts.RunDir), b.Folder != ""); err != nil {
		b.free()
		return nil, fail.New(fail.Engine, "cannot make a folder for %s: %w", b.name, err).
			WithFix("check that the temporary folder can be written")
	}
	if b.gate, err = driver.NewGate(client); err != nil {
		b.stop()
		return nil, err
	}
	return b, nil
}

// stop ends the browser at once. Its profile is not kept, so it needs no time to tidy up.
func (b *instance) stop() {
	if b.Browser != nil {
		b.Close()
	}
	defer b.free()
	if b.gate != nil {
		b.gate.Close()
	}
	// A dying process may still be writing.
	_ = driver.PollFor(context.Background(), 2*time.Second, func() (bool, error) {
		return os.RemoveAll(b.dir) == nil, nil
	})
}

// privateDir makes a folder in parent or, unless that is required, in the first place whose path is short enough.
func privateDir(parent string, required bool) (string, error) {
	const pattern, randomLength = "pacfetch-", 11
	fits := func(dir string) bool {
		return dir != "" && (runtime.GOOS == "windows" || len(dir)+len(pattern)+randomLength <= maxDirLength)
	}
	switch {
	case required, fits(parent):
		if err := os.MkdirAll(parent, 0o700); err != nil {
			return "", err
		}
	case fits(os.TempDir()):
		parent = os.TempDir()
	default:
		parent = "/tmp"
	}
	return os.MkdirTemp(parent, pattern)
}
