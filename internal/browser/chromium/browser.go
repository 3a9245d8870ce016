package chromium

import (
	"cmp"
	"context"
	"errors"
	"net/url"
	"slices"
	"sync"
	"time"

	"pacfetch/internal/browser/driver"
	"pacfetch/internal/login"
	"pacfetch/internal/weburl"
)

// A Browser is a running Chromium, whose proxy is a gate. Its exported methods are those of driver.Browser,
// unless they say otherwise.
type Browser struct {
	host     driver.Host
	dir      string
	gate     *driver.Gate
	attended bool // a person uses it
	devtools *devtools
	process  *driver.Process

	contextID       string // of the browser context that holds the session, or the next or current fetch
	target, session string // the active tab's
	refs            refs

	// Between fetches, a goroutine replaces the browser context. It has the fields above until renewing is done.
	renewing sync.WaitGroup
	renewErr error
}

// onTab sends a command to the active tab.
func (c *Browser) onTab(ctx context.Context, method string, params driver.Object) (reply, error) {
	return c.devtools.call(ctx, c.session, method, params)
}

func (c *Browser) activeTab() tab { return c.devtools.watcher.tab(c.target) }

// Target returns the id of the active tab.
func (c *Browser) Target() string { return c.target }

// Alive returns a context that ends when the browser does.
func (c *Browser) Alive() context.Context { return c.devtools.alive }

// Begin fills the browser context that the browser started with.
func (c *Browser) Begin(ctx context.Context, saved *login.Login) error {
	return cmp.Or(c.allowDownloads(ctx), c.restore(ctx, saved), c.gate.Open())
}

// Open returns when the navigation has committed or failed.
func (c *Browser) Open(ctx context.Context, u *url.URL) error {
	result, err := c.onTab(ctx, "Page.navigate", driver.Object{"url": weburl.String(u)})
	if err == nil && result.ErrorText != "" {
		return &driver.LoadError{Text: result.ErrorText}
	}
	return err
}

// Reload may use the cache, as the button does.
func (c *Browser) Reload(ctx context.Context) error {
	_, err := c.onTab(ctx, "Page.reload", nil)
	return err
}

// Back does nothing in a tab that has no earlier page.
func (c *Browser) Back(ctx context.Context) error {
	_, err := c.Eval(ctx, `history.back(), ""`)
	return err
}

// Document is as the watcher has seen it.
func (c *Browser) Document() driver.Document { return c.activeTab().document }

// Received gives at most maxReceived bytes.
func (c *Browser) Received(ctx context.Context) []byte {
	result, _ := c.onTab(ctx, "Network.streamResourceContent", driver.Object{"requestId": c.activeTab().request})
	return result.BufferedData
}

// Abort takes up to three seconds.
func (c *Browser) Abort() (looping bool) {
	answers := func(method string, params driver.Object) bool {
		ctx, cancel := context.WithTimeout(context.Background(), time.Second)
		defer cancel()
		_, err := c.onTab(ctx, method, params)
		return err == nil
	}
	// A tab that is not waiting for the network, and answers only to an interruption, is running a script.
	return answers("Page.stopLoading", nil) && !answers("Runtime.evaluate", driver.Object{"expression": "0"}) &&
		answers("Runtime.terminateExecution", nil)
}

// Eval runs script among the page's own, whatever its Content Security Policy says.
func (c *Browser) Eval(ctx context.Context, script string) (string, error) {
	r, err := c.onTab(ctx, "Runtime.evaluate", driver.Object{"expression": script, "awaitPromise": true})
	if err == nil && r.ExceptionDetails != nil {
		err = errors.New(driver.FirstLine(r.Result.Description))
	}
	return r.Result.Value, err
}

// Screenshot gives a PNG.
func (c *Browser) Screenshot(ctx context.Context, fullPage bool) ([]byte, error) {
	result, err := c.onTab(ctx, "Page.captureScreenshot", driver.Object{"captureBeyondViewport": fullPage})
	if len(result.Data) > driver.MaxScreenshot {
		return nil, driver.TooLarge(driver.MaxScreenshot)
	}
	return result.Data, err
}

// Tabs lists them in the order in which they were opened.
func (c *Browser) Tabs(ctx context.Context) (tabs []driver.Tab, err error) {
	result, err := c.devtools.call(ctx, "", "Target.getTargets", nil)
	for _, t := range result.TargetInfos {
		if t.Type == "page" && t.BrowserContextID == c.contextID && t.Subtype == "" { // not one that is loaded ahead
			tabs = append(tabs, driver.Tab{ID: t.TargetID, URL: t.URL, Title: t.Title, Active: t.TargetID == c.target})
		}
	}
	w := &c.devtools.watcher
	slices.SortFunc(tabs, func(a, b driver.Tab) int { return w.tab(a.ID).number - w.tab(b.ID).number })
	return tabs, err
}

// NewTab opens a blank tab, and makes it the active one.
func (c *Browser) NewTab(ctx context.Context) error {
	tab, err := c.call(ctx, "Target.createTarget", driver.Object{"url": "about:blank"})
	if err != nil {
		return err
	}
	return c.ShowTab(ctx, tab.TargetID)
}

// ShowTab attaches a session for the commands that go to the tab.
func (c *Browser) ShowTab(ctx context.Context, id string) error {
	session, err := c.devtools.attach(ctx, id)
	if err != nil {
		return err
	}
	c.devtools.post("", "Target.detachFromTarget", driver.Object{"sessionId": c.session})
	c.target, c.session = id, session
	c.devtools.post(session, "Page.bringToFront", nil)
	return nil
}

// CloseTab returns once the tab is gone.
func (c *Browser) CloseTab(ctx context.Context, id string) error {
	_, err := c.devtools.call(ctx, "", "Target.closeTarget", driver.Object{"targetId": id})
	return driver.Poll(ctx, func() (bool, error) { return c.devtools.watcher.tab(id).number == 0, err })
}

// Notes tells of the dialogs that pages have opened.
func (c *Browser) Notes() []string { return c.devtools.watcher.takeNotes() }

// Close kills the browser.
func (c *Browser) Close() {
	c.process.Kill()
	c.devtools.close()
	c.renewing.Wait()
	c.devtools.writes.Load().cutOff()
}
