package chromium

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"

	"pacfetch/internal/browser/driver"
	"pacfetch/internal/cookie"
	"pacfetch/internal/login"
)

// newContext gives c a new, empty browser context with one blank tab, in place of any that it has. A context is tabs
// that share cookies and storage, and keep nothing on the disk. No page is loaded outside of one, because a
// context's own proxy outranks a managed browser's policy, and the one on the command line does not.
// plain is the gate that proxy names for plain HTTP. It must be shut.
func (c *Browser) newContext(ctx context.Context, proxy string, plain *driver.Gate) error {
	d := c.devtools
	if c.contextID != "" {
		if _, err := c.call(ctx, "Target.disposeBrowserContext", driver.Object{}); err != nil {
			return err
		}
	}
	d.watcher.storage.reset()
	made, err := d.call(ctx, "", "Target.createBrowserContext",
		driver.Object{"proxyServer": proxy, "proxyBypassList": bypass})
	if err != nil {
		return err
	}
	c.contextID, c.refs = made.BrowserContextID, refs{}
	if !c.attended {
		d.post("", "Browser.setDownloadBehavior", driver.Object{"behavior": "deny", "browserContextId": c.contextID})
	}
	if err := cmp.Or(c.NewTab(ctx), d.filter(ctx, c.session, filter{proxyUser: plain.User})); err != nil {
		return err
	}
	// Once it has answered the gate's challenge, Chromium sends the relay's credential unasked.
	const ask = `fetch("http://pacfetch.invalid/", {mode: "no-cors", credentials: "include"}).then(String, String)`
	_, err = c.Eval(ctx, ask)
	d.post(c.session, "Fetch.disable", nil)
	return err
}

// call sends a command about c's browser context.
func (c *Browser) call(ctx context.Context, method string, params driver.Object) (reply, error) {
	params["browserContextId"] = c.contextID
	return c.devtools.call(ctx, "", method, params)
}

// SetCookies skips a cookie that the browser refuses.
func (c *Browser) SetCookies(ctx context.Context, cookies []cookie.Cookie) error {
	set := func(cookies ...cookie.Cookie) error {
		_, err := c.call(ctx, "Storage.setCookies", driver.Object{"cookies": cookies})
		return err
	}
	if len(cookies) == 0 || set(cookies...) == nil {
		return nil
	}
	for _, one := range cookies {
		_ = set(one) // a browser is free to refuse a cookie
	}
	if c.devtools.alive.Err() != nil {
		return driver.ErrLost
	}
	return ctx.Err()
}

// SetStorage visits each origin in a tab that nobody sees, and answers the visit
// itself: it must not depend on the network, nor show the site a half-restored user.
func (c *Browser) SetStorage(ctx context.Context, origins []login.Storage) error {
	if len(origins) == 0 {
		return nil
	}
	d := c.devtools
	tab, err := c.call(ctx, "Target.createTarget", driver.Object{"url": "about:blank", "hidden": true, "background": true})
	if err != nil {
		return err
	}
	defer d.post("", "Target.closeTarget", driver.Object{"targetId": tab.TargetID})
	session, err := d.attach(ctx, tab.TargetID)
	if err != nil {
		return err
	}
	if err := d.filter(ctx, session, filter{blank: true}); err != nil {
		return err
	}
	d.post(session, "Network.enable", nil)
	d.post(session, "Network.setBypassServiceWorker", driver.Object{"bypass": true})
	for _, s := range origins {
		if !s.IsWeb() {
			continue
		}
		if _, err := d.call(ctx, session, "Page.navigate", driver.Object{"url": s.Origin + "/"}); err != nil {
			return err
		}
		items, _ := json.Marshal(s.Items) // strings always encode
		change := fmt.Sprintf("for (const i of %s ?? []) "+
			"i.deleted ? localStorage.removeItem(i.name) : localStorage.setItem(i.name, i.value)", items)
		if _, err := d.call(ctx, session, "Runtime.evaluate", driver.Object{"expression": change}); err != nil {
			return err
		}
		d.watcher.storage.apply(s, false)
	}
	return nil
}

// restore fills an empty browser context with saved, which may be nil.
func (c *Browser) restore(ctx context.Context, saved *login.Login) error {
	if saved == nil {
		return nil
	}
	if err := c.SetCookies(ctx, saved.Live().Cookies); err != nil {
		return err
	}
	return c.SetStorage(ctx, saved.Origins)
}

// Export has the storage that the journal has followed.
func (c *Browser) Export(ctx context.Context) (*login.Login, error) {
	result, err := c.call(ctx, "Storage.getCookies", driver.Object{})
	l := &login.Login{Origins: c.devtools.watcher.storage.all()}
	for _, held := range result.Cookies {
		// A saved login has no partitions, and this cookie is only for a frame in another site.
		if !held.PartitionKey.HasCrossSiteAncestor {
			l.Cookies = append(l.Cookies, held.Cookie)
		}
	}
	return l, err
}
