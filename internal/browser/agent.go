package browser

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"net/url"
	"os"
	"path/filepath"
	"time"

	"pacfetch/engines"
	"pacfetch/internal/route"
	"pacfetch/internal/route/relay"
	"pacfetch/internal/weburl"
)

// An agent drives one agent-browser daemon.
type agent struct {
	runner
	path     string
	gate     *gate
	process  *process
	devtools *devtools
	address  string // of its DevTools, which differs for every launch
	target   string // the active tab, when last seen
}

// logIn has Chromium learn the relay's credential from the shut gate. It sends it unasked from then on.
func (a *agent) logIn(ctx context.Context) error {
	session, detach, err := a.devtools.attach(ctx, a.target, &filter{proxyUser: a.gate.user})
	if err != nil {
		return err
	}
	defer detach()
	_, err = a.devtools.call(ctx, session, "Page.navigate", object{"url": "http://pacfetch.invalid/"})
	return err
}

func (a *agent) begin(ctx context.Context, saved *login) error {
	if err := a.logIn(ctx); err != nil {
		return err
	}
	if saved != nil {
		if err := a.restore(ctx, saved); err != nil {
			return err
		}
	}
	// A new tab has none of that in its history.
	used := a.target
	if err := a.newTab(ctx); err != nil {
		return err
	}
	if err := a.closeTab(ctx, used); err != nil {
		return err
	}
	return a.gate.open(a.gate.client, relay.Options{})
}

// restore loads a login. agent-browser visits each origin to fill its storage,
// which must not depend on the network, nor show the site a half-restored user.
func (a *agent) restore(ctx context.Context, saved *login) error {
	path := filepath.Join(a.dir, "login.json")
	defer os.Remove(path)
	if err := saved.writeState(path); err != nil {
		return err
	}
	_, detach, err := a.devtools.attach(ctx, a.target, &filter{blank: true})
	if err != nil {
		return err
	}
	defer detach()
	_, err = a.run(ctx, command{"state", "load", path})
	return err
}

func (a *agent) export(ctx context.Context) (*login, error) {
	path := filepath.Join(a.dir, "login.json")
	defer os.Remove(path)
	if _, err := a.run(ctx, command{"state", "save", path}); err != nil {
		return nil, err
	}
	return readState(path)
}

// borrow opens a tab in a context of its own, whose proxy is a relay over client.
func (a *agent) borrow(ctx context.Context, client *route.Client, req engines.Request) (func(context.Context) error, error) {
	proxy, err := relay.Start(client, relay.Options{})
	if err != nil {
		return nil, err
	}
	private, err := a.devtools.call(ctx, "", "Target.createBrowserContext",
		object{"proxyServer": "http://" + proxy.URL().Host, "proxyBypassList": bypass})
	detach := func() {}
	end := func(ctx context.Context) error {
		defer proxy.Close()
		defer detach()
		a.notes() // they are not the next fetch's
		_, err := a.devtools.call(ctx, "", "Target.disposeBrowserContext", object{"browserContextId": private.BrowserContextID})
		return err
	}
	if err == nil {
		f := filter{proxyUser: proxy.URL().User, origin: weburl.Origin(req.URL), header: req.Header}
		detach, err = a.privateTab(ctx, private.BrowserContextID, f, req.UserAgent)
	}
	if err != nil {
		proxy.Close()
		return nil, err
	}
	return end, nil
}

func (a *agent) privateTab(ctx context.Context, browserContext string, f filter, userAgent string) (detach func(), err error) {
	if _, err := a.devtools.call(ctx, "", "Browser.setDownloadBehavior", object{"behavior": "deny", "browserContextId": browserContext}); err != nil {
		return nil, err
	}
	tab, err := a.devtools.call(ctx, "", "Target.createTarget", object{"url": "about:blank", "browserContextId": browserContext})
	if err != nil {
		return nil, err
	}
	session, detach, err := a.devtools.attach(ctx, tab.TargetID, &f)
	if err != nil {
		return nil, err
	}
	if userAgent != "" {
		if _, err := a.devtools.call(ctx, session, "Emulation.setUserAgentOverride", object{"userAgent": userAgent}); err != nil {
			return nil, err
		}
	}
	// The daemon learns of the tab in its own time.
	return detach, poll(ctx, func() (bool, error) {
		if err := a.showTab(ctx, tab.TargetID); err != nil {
			return false, fatal(ctx, err)
		}
		return true, nil
	})
}

// onTab sends a command to the active tab, past the daemon.
func (a *agent) onTab(ctx context.Context, method string, params object) (devtoolsResult, error) {
	session, detach, err := a.devtools.attach(ctx, a.target, nil)
	if err != nil {
		return devtoolsResult{}, err
	}
	defer detach()
	return a.devtools.call(ctx, session, method, params)
}

func (a *agent) open(ctx context.Context, u *url.URL) error {
	result, err := a.onTab(ctx, "Page.navigate", object{"url": u.String()})
	if err == nil && result.ErrorText != "" {
		return &loadError{result.ErrorText}
	}
	return err
}

func (a *agent) move(ctx context.Context, where Move) error {
	if where == Reload {
		_, err := a.onTab(ctx, "Page.reload", nil)
		return err
	}
	_, err := a.eval(ctx, `history.back(), ""`)
	return err
}

func (a *agent) abort() {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	_, _ = a.onTab(ctx, "Page.stopLoading", nil)
}

func evalCommand(script string) command {
	return command{"eval", "-b", base64.StdEncoding.EncodeToString([]byte(script))}
}

func (a *agent) eval(ctx context.Context, script string) (value string, err error) {
	results, err := a.run(ctx, evalCommand(script))
	if err != nil {
		return "", err
	}
	return value, json.Unmarshal(results[0].Result, &value)
}

func (a *agent) snapshot(ctx context.Context, script string) (tree, value string, err error) {
	results, err := a.run(ctx, command{"snapshot"}, evalCommand(script))
	if err != nil {
		return "", "", err
	}
	err = json.Unmarshal(results[1].Result, &value)
	return results[0].Snapshot, value, err
}

func (a *agent) perform(ctx context.Context, v verb, element, text string) (err error) {
	if isRef(element) {
		element = "@" + element
	}
	switch v {
	case click, focus:
		_, err = a.run(ctx, command{string(v), element})
	case enter:
		_, err = a.run(ctx, command{"focus", element}, command{"press", "Enter"})
	default:
		_, err = a.run(ctx, command{string(v), element, text})
	}
	return err
}

func (a *agent) screenshot(ctx context.Context, fullPage bool) ([]byte, error) {
	path := filepath.Join(a.dir, "screenshot.png")
	defer os.Remove(path)
	c := command{"screenshot", path}
	if fullPage {
		c = command{"screenshot", "--full", path}
	}
	if _, err := a.run(ctx, c); err != nil {
		return nil, err
	}
	return readOwn(path, maxScreenshot)
}

// readOwn reads a file that a browser wrote. A link is not followed, since it could lead out of a sandbox.
func readOwn(path string, limit int64) ([]byte, error) {
	f, err := os.OpenInRoot(filepath.Dir(path), filepath.Base(path))
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return readAll(f, limit)
}

func (a *agent) tabs(ctx context.Context) ([]Tab, error) {
	results, err := a.run(ctx, command{"tab"})
	if err != nil {
		return nil, err
	}
	var tabs []Tab
	for _, t := range results[0].Tabs {
		tabs = append(tabs, Tab{id: t.TargetID, URL: t.URL, Title: t.Title, Active: t.Active})
		if t.Active {
			a.target = t.TargetID
		}
	}
	return tabs, nil
}

func (a *agent) newTab(ctx context.Context) error {
	if _, err := a.run(ctx, command{"tab", "new", "about:blank"}); err != nil {
		return err
	}
	_, err := a.tabs(ctx)
	return err
}

func (a *agent) showTab(ctx context.Context, id string) error {
	_, err := a.run(ctx, command{"tab", id})
	if err == nil {
		a.target = id
	}
	return err
}

func (a *agent) closeTab(ctx context.Context, id string) error {
	_, err := a.run(ctx, command{"tab", "close", id})
	return err
}

func (a *agent) notes() []string { return a.devtools.takeNotes() }

func (a *agent) close() {
	if a.process != nil {
		a.process.kill()
	}
	if a.devtools != nil {
		a.devtools.close()
	}
}
