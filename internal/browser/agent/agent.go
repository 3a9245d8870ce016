package agent

import (
	"context"
	"slices"

	"pacfetch/internal/browser/chromium"
	"pacfetch/internal/browser/driver"
)

// An agent is a Chromium that is lent to one agent-browser daemon, which gives its tree and acts on its elements.
// The rest is left to package chromium, since agent-browser 0.41 gets it wrong or lacks it:
//
//   - Given a proxy's credential, it offers it to any site that answers 401,
//     and hangs on a link that opens a new tab. So it is given none.
//   - Its open waits for the load event, and while one image is stuck behind
//     a firewall no other command is served.
//   - A dialog that opens during one of its commands, or a tab that crashes, holds it for 30 seconds.
//   - It has no disposable context with a proxy of its own, and opens its tabs outside of one.
//   - It does not say how a document arrived: its status, its headers, or that it broke off.
//   - Its typing sends no key events.
type agent struct {
	*chromium.Browser
	endpoint *chromium.Endpoint
	runner   driver.Runner
	host     driver.Host
	dir      string
	path     string
	daemon   *driver.Process
}

// follow brings the daemon to the active tab, of which it learns in its own time.
func (a *agent) follow(ctx context.Context) error {
	return driver.Retry(ctx, func() error {
		results, err := a.run(ctx, command{"tab"})
		if err == nil && !slices.Contains(results[0].Tabs, tab{a.Target(), true}) {
			_, err = a.run(ctx, command{"tab", a.Target()})
		}
		return err
	})
}

func (a *agent) Snapshot(ctx context.Context, script string) (tree, value string, err error) {
	if err := a.follow(ctx); err != nil {
		return "", "", err
	}
	results, err := a.run(ctx, command{"snapshot"})
	if err != nil {
		return "", "", err
	}
	value, err = a.Eval(ctx, script)
	return results[0].Snapshot, value, err
}

// Perform needs no follow, since an element is always looked for in a Snapshot first.
func (a *agent) Perform(ctx context.Context, v driver.Verb, element, text string) (err error) {
	if driver.IsRef(element) {
		element = "@" + element
	}
	switch v {
	case driver.Click, driver.Focus:
		_, err = a.run(ctx, command{string(v), element})
	case driver.Fill, driver.Choose:
		_, err = a.run(ctx, command{string(v), element, text})
	default:
		err = a.Browser.Perform(ctx, v, element, text)
	}
	return err
}

func (a *agent) Close() {
	if a.daemon != nil {
		a.daemon.Kill()
	}
	a.Browser.Close()
	if a.endpoint != nil {
		a.endpoint.Close()
	}
}
