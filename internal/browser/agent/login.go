package agent

import (
	"context"
	"encoding/json"
	"fmt"

	"pacfetch/internal/browser/driver"
	"pacfetch/internal/cookie"
	"pacfetch/internal/login"
)

// newContext gives c a new, empty browser context: tabs that share cookies and storage, and keep nothing on
// the disk. No page is loaded outside of one, because a context's own proxy outranks a managed browser's
// policy, and the one on the command line does not.
func (c *chromium) newContext(ctx context.Context, proxy string) error {
	params := driver.Object{"proxyServer": proxy, "proxyBypassList": bypass}
	made, err := c.devtools.call(ctx, "", "Target.createBrowserContext", params)
	c.contextID = made.BrowserContextID
	return err
}

// call sends a command about c's browser context.
func (c *chromium) call(ctx context.Context, method string, params driver.Object) (reply, error) {
	params["browserContextId"] = c.contextID
	return c.devtools.call(ctx, "", method, params)
}

// inHiddenTab runs use with the session of a tab that nobody sees, whose requests f filters.
func (c *chromium) inHiddenTab(ctx context.Context, f filter, use func(session string) error) error {
	tab, err := c.call(ctx, "Target.createTarget", driver.Object{"url": "about:blank", "hidden": true, "background": true})
	if err != nil {
		return err
	}
	defer c.devtools.post("", "Target.closeTarget", driver.Object{"targetId": tab.TargetID})
	session, detach, err := c.devtools.attach(ctx, tab.TargetID, f)
	if err != nil {
		return err
	}
	defer detach()
	return use(session)
}

// learnProxyCredential makes a request to the shut gate, and answers its challenge.
// From then on Chromium sends the relay's credential unasked.
func (c *chromium) learnProxyCredential(ctx context.Context, g *driver.Gate) error {
	return c.inHiddenTab(ctx, filter{proxyUser: g.User}, func(session string) error {
		_, err := c.devtools.call(ctx, session, "Page.navigate", driver.Object{"url": "http://pacfetch.invalid/"})
		return err
	})
}

func (c *chromium) SetCookies(ctx context.Context, cookies []cookie.Cookie) error {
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
func (c *chromium) SetStorage(ctx context.Context, origins []login.Storage) error {
	if len(origins) == 0 {
		return nil
	}
	d := c.devtools
	return c.inHiddenTab(ctx, filter{blank: true}, func(session string) error {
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
	})
}

// restore fills an empty browser context with saved, which may be nil.
func (c *chromium) restore(ctx context.Context, saved *login.Login) error {
	c.devtools.watcher.storage.reset()
	if saved == nil {
		return nil
	}
	if err := c.SetCookies(ctx, saved.Live().Cookies); err != nil {
		return err
	}
	return c.SetStorage(ctx, saved.Origins)
}

func (c *chromium) Export(ctx context.Context) (*login.Login, error) {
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
