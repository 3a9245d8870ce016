package browser

import (
	"context"
	"errors"
	"net/url"
	"os"
	"runtime"
	"time"

	"pacfetch/engines"
	"pacfetch/internal/fail"
	"pacfetch/internal/route"
)

// A program is one of the two outside programs, as the settings locate it.
type program interface {
	Traits() engines.Traits
	Installed() error
	Version(context.Context) (string, error)
	// launch starts a browser that keeps its files in dir and has g for its
	// proxy. g is shut until launch opens it.
	launch(ctx context.Context, dir string, g *gate) (driver, error)
}

// A driver gives commands to one running browser, one at a time, and reports
// what the program says. Judging that is left to its caller, since both
// programs claim successes that are none.
type driver interface {
	// begin readies the browser for a session, with a saved login if that is not nil.
	begin(ctx context.Context, saved *login) error
	// borrow readies it for one fetch through client. end leaves no tab or cookie of it.
	borrow(ctx context.Context, client *route.Client, req engines.Request) (end func(context.Context) error, err error)
	// export returns the session's cookies, and as much of its storage as the program can.
	export(ctx context.Context) (*login, error)

	// open returns once u's document has begun to arrive, or with a *loadError.
	open(ctx context.Context, u *url.URL) error
	// move starts to go Back or to Reload.
	move(ctx context.Context, where Move) error
	// eval returns the value of script, which must be a string or a promise of one.
	eval(ctx context.Context, script string) (string, error)
	// snapshot returns the accessibility tree, with refs written [ref=e1], and the value of script.
	snapshot(ctx context.Context, script string) (tree, value string, err error)
	// perform acts on a ref such as e1, or on a CSS selector.
	perform(ctx context.Context, v verb, element, text string) error
	screenshot(ctx context.Context, fullPage bool) ([]byte, error)

	tabs(ctx context.Context) ([]Tab, error)
	newTab(ctx context.Context) error
	showTab(ctx context.Context, id string) error
	closeTab(ctx context.Context, id string) error

	// abort frees the browser from a load that its caller has given up on.
	abort()
	// notes returns what the agent should know and has not been told.
	notes() []string
	close()
}

// A verb is something done to an element.
type verb string

const (
	click  verb = "click"
	focus  verb = "focus"
	fill   verb = "fill"
	choose verb = "select"
	enter  verb = "enter" // press that key in it
)

// errLost means that the browser, or its page, is gone or will not answer.
var errLost = errors.New("the browser crashed or stopped answering")

// errReplaced means that an element was gone when an action reached for it.
var errReplaced = errors.New("the page has replaced it")

// A loadError is a browser's own account of a page that did not load.
type loadError struct{ text string }

func (e *loadError) Error() string { return e.text }

// An instance is a running browser with its gate and folder.
type instance struct {
	driver
	name string // of the engine
	gate *gate
	dir  string
}

const (
	launchTimeout = 90 * time.Second
	// maxDirLength leaves room in a socket's path, 103 bytes, for the names that Chromium adds.
	maxDirLength = 56
)

// start launches p behind a relay over client.
func (m *Manager) start(ctx context.Context, p program, client *route.Client) (*instance, error) {
	if err := p.Installed(); err != nil {
		return nil, err
	}
	b := &instance{name: p.Traits().Name}
	var err error
	if b.dir, err = privateDir(m.opts.RunDir); err != nil {
		return nil, fail.New(fail.Engine, "cannot make a folder for %s: %w", b.name, err).WithFix("check that the temporary folder can be written")
	}
	if b.gate, err = newGate(client); err == nil {
		b.driver, err = p.launch(ctx, b.dir, b.gate)
	}
	if err != nil {
		b.stop()
		if ctx.Err() != nil {
			err = fail.New(fail.Timeout, "timed out waiting for %s to start", b.name).WithFix("try again with a longer timeout")
		}
		return nil, err
	}
	m.opts.Log.DebugContext(ctx, "browser started", "engine", b.name)
	return b, nil
}

// stop ends the browser at once. Its profile is not kept, so it needs no time to tidy up.
func (b *instance) stop() {
	if b.driver != nil {
		b.close()
	}
	if b.gate != nil {
		b.gate.close()
	}
	// A dying process may still be writing.
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
	defer cancel()
	_ = poll(ctx, func() (bool, error) { return os.RemoveAll(b.dir) == nil, nil })
}

func privateDir(parent string) (string, error) {
	const pattern, randomLength = "pacfetch-", 11
	fits := func(dir string) bool {
		return dir != "" && (runtime.GOOS == "windows" || len(dir)+len(pattern)+randomLength <= maxDirLength)
	}
	switch {
	case fits(parent):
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

// poll calls done, less and less often, until it reports true or fails, or ctx ends.
func poll(ctx context.Context, done func() (bool, error)) error {
	for pause := 10 * time.Millisecond; ; pause = min(2*pause, 200*time.Millisecond) {
		if ok, err := done(); ok || err != nil {
			return err
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}
