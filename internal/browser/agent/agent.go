package agent

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"os"
	"path/filepath"
	"time"
	"unicode/utf8"

	"pacfetch/internal/browser/driver"
	"pacfetch/internal/login"
)

// An agent drives one agent-browser daemon, and the Chromium that it is lent.
type agent struct {
	*chromium
	endpoint *endpoint
	runner   driver.Runner
	host     driver.Host
	dir      string
	path     string
	daemon   *driver.Process
}

func (a *agent) Begin(ctx context.Context, saved *login.Login) error {
	first := a.target
	if err := a.newContext(ctx, "http://"+a.gate.Addr); err != nil {
		return err
	}
	if err := a.learnProxyCredential(ctx, a.gate); err != nil {
		return err
	}
	if err := cmp.Or(a.allowDownloads(ctx), a.restore(ctx, saved), a.NewTab(ctx)); err != nil {
		return err
	}
	if err := a.CloseTab(ctx, first); err != nil {
		return err
	}
	return a.gate.Open()
}

func (a *agent) Reload(ctx context.Context) error {
	_, err := a.onTab(ctx, "Page.reload", nil)
	return err
}

func (a *agent) Back(ctx context.Context) error {
	_, err := a.Eval(ctx, `history.back(), ""`)
	return err
}

func (a *agent) Document() driver.Document { return a.activeTab().document }

func (a *agent) Received(ctx context.Context) []byte {
	result, _ := a.onTab(ctx, "Network.streamResourceContent", driver.Object{"requestId": a.activeTab().request})
	return result.BufferedData
}

func (a *agent) Abort() (looping bool) {
	answers := func(method string, params driver.Object) bool {
		ctx, cancel := context.WithTimeout(context.Background(), time.Second)
		defer cancel()
		_, err := a.onTab(ctx, method, params)
		return err == nil
	}
	// A tab that is not waiting for the network, and answers only to an interruption, is running a script.
	return answers("Page.stopLoading", nil) && !answers("Runtime.evaluate", driver.Object{"expression": "0"}) &&
		answers("Runtime.terminateExecution", nil)
}

func evalCommand(script string) command {
	return command{"eval", "-b", base64.StdEncoding.EncodeToString([]byte(script))}
}

func (a *agent) Eval(ctx context.Context, script string) (value string, err error) {
	results, err := a.run(ctx, evalCommand(script))
	if err != nil {
		return "", err
	}
	return value, json.Unmarshal(results[0].Result, &value)
}

func (a *agent) Snapshot(ctx context.Context, script string) (tree, value string, err error) {
	results, err := a.run(ctx, command{"snapshot"}, evalCommand(script))
	if err != nil {
		return "", "", err
	}
	err = json.Unmarshal(results[1].Result, &value)
	return results[0].Snapshot, value, err
}

func (a *agent) Perform(ctx context.Context, v driver.Verb, element, text string) (err error) {
	if driver.IsRef(element) {
		element = "@" + element
	}
	switch v {
	case driver.Click, driver.Focus:
		_, err = a.run(ctx, command{string(v), element})
	case driver.Press:
		_, err = a.run(ctx, command{"press", text})
	case driver.Type:
		_, err = a.run(ctx, keystrokes(text)...)
	default:
		_, err = a.run(ctx, command{string(v), element, text})
	}
	return err
}

// keystrokes returns the commands that type text. agent-browser's own would send no key events.
func keystrokes(text string) (commands []command) {
	for _, r := range text {
		switch {
		case r == ' ':
			commands = append(commands, command{"press", "Space"})
		case r < utf8.RuneSelf:
			commands = append(commands, command{"press", string(r)})
		default: // as from an input method
			commands = append(commands, command{"keyboard", "inserttext", string(r)})
		}
	}
	return commands
}

func (a *agent) Screenshot(ctx context.Context, fullPage bool) ([]byte, error) {
	path := filepath.Join(a.dir, "screenshot.png")
	defer os.Remove(path)
	c := command{"screenshot", path}
	if fullPage {
		c = command{"screenshot", "--full", path}
	}
	if _, err := a.run(ctx, c); err != nil {
		return nil, err
	}
	return driver.ReadFile(path, driver.MaxScreenshot)
}

func (a *agent) Tabs(ctx context.Context) ([]driver.Tab, error) {
	results, err := a.run(ctx, command{"tab"})
	if err != nil {
		return nil, err
	}
	var tabs []driver.Tab
	for _, t := range results[0].Tabs {
		tabs = append(tabs, driver.Tab{ID: t.TargetID, URL: t.URL, Title: t.Title, Active: t.Active})
		if t.Active {
			a.target = t.TargetID
		}
	}
	return tabs, nil
}

// NewTab opens it past the daemon, whose own would be outside the browser context.
func (a *agent) NewTab(ctx context.Context) error {
	tab, err := a.call(ctx, "Target.createTarget", driver.Object{"url": "about:blank"})
	if err != nil {
		return err
	}
	// The daemon learns of the tab in its own time.
	return driver.Poll(ctx, func() (bool, error) {
		err := a.ShowTab(ctx, tab.TargetID)
		return err == nil, driver.Fatal(ctx, err)
	})
}

func (a *agent) ShowTab(ctx context.Context, id string) error {
	_, err := a.run(ctx, command{"tab", id})
	if err == nil {
		a.target = id
	}
	return err
}

func (a *agent) CloseTab(ctx context.Context, id string) error {
	_, err := a.run(ctx, command{"tab", "close", id})
	return err
}

func (a *agent) Notes() []string { return a.devtools.watcher.takeNotes() }

func (a *agent) Close() {
	if a.daemon != nil {
		a.daemon.Kill()
	}
	a.chromium.Close()
	if a.endpoint != nil {
		a.endpoint.close()
	}
}
