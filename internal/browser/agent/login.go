package agent

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"pacfetch/internal/browser/driver"
	"pacfetch/internal/cookie"
	"pacfetch/internal/login"
)

// A jar is a browser context: tabs that share cookies and storage.
type jar struct {
	devtools *devtools
	id       string // empty until it is created
}

// create makes j a new, empty jar, which keeps nothing on the disk. No page is loaded outside of one,
// because a jar's own proxy outranks a managed browser's policy, and the one on the command line does not.
func (j *jar) create(ctx context.Context, proxy string) error {
	made, err := j.devtools.call(ctx, "", "Target.createBrowserContext", driver.Object{"proxyServer": proxy, "proxyBypassList": bypass})
	j.id = made.BrowserContextID
	return err
}

// call sends a command about j to the browser.
func (j jar) call(ctx context.Context, method string, params driver.Object) (reply, error) {
	params["browserContextId"] = j.id
	return j.devtools.call(ctx, "", method, params)
}

// inHiddenTab runs use with the session of a tab that nobody sees, whose requests f filters.
func (j jar) inHiddenTab(ctx context.Context, f filter, use func(session string) error) error {
	tab, err := j.call(ctx, "Target.createTarget", driver.Object{"url": "about:blank", "hidden": true, "background": true})
	if err != nil {
		return err
	}
	defer j.devtools.post("", "Target.closeTarget", driver.Object{"targetId": tab.TargetID})
	session, detach, err := j.devtools.attach(ctx, tab.TargetID, f)
	if err != nil {
		return err
	}
	defer detach()
	return use(session)
}

// learnLogin has Chromium learn the relay's credential from the shut gate. It sends it unasked from then on.
func (j jar) learnLogin(ctx context.Context, g *driver.Gate) error {
	return j.inHiddenTab(ctx, filter{proxyUser: g.User}, func(session string) error {
		_, err := j.devtools.call(ctx, session, "Page.navigate", driver.Object{"url": "http://pacfetch.invalid/"})
		return err
	})
}

func (j jar) cookies(ctx context.Context) ([]cookie.Cookie, error) {
	result, err := j.call(ctx, "Storage.getCookies", driver.Object{})
	var cookies []cookie.Cookie
	for _, c := range result.Cookies {
		// A saved login has no partitions, and this cookie is only for a frame in another site.
		if !c.PartitionKey.HasCrossSiteAncestor {
			cookies = append(cookies, c.Cookie)
		}
	}
	return cookies, err
}

func (j jar) SetCookies(ctx context.Context, cookies []cookie.Cookie) error {
	set := func(cookies ...cookie.Cookie) error {
		_, err := j.call(ctx, "Storage.setCookies", driver.Object{"cookies": cookies})
		return err
	}
	if len(cookies) == 0 || set(cookies...) == nil {
		return nil
	}
	for _, c := range cookies {
		_ = set(c) // a browser is free to refuse a cookie
	}
	if j.devtools.alive.Err() != nil {
		return driver.ErrLost
	}
	return ctx.Err()
}

// SetStorage visits each origin in a tab that nobody sees, and answers the visit
// itself: it must not depend on the network, nor show the site a half-restored user.
func (j jar) SetStorage(ctx context.Context, origins []login.Storage) error {
	if len(origins) == 0 {
		return nil
	}
	d := j.devtools
	return j.inHiddenTab(ctx, filter{blank: true}, func(session string) error {
		d.post(session, "Network.enable", nil)
		d.post(session, "Network.setBypassServiceWorker", driver.Object{"bypass": true})
		for _, s := range slices.DeleteFunc(slices.Clone(origins), func(s login.Storage) bool { return !s.IsWeb() }) {
			if _, err := d.call(ctx, session, "Page.navigate", driver.Object{"url": s.Origin + "/"}); err != nil {
				return err
			}
			items, _ := json.Marshal(s.Items) // strings always encode
			const change = "for (const i of %s ?? []) i.deleted ? localStorage.removeItem(i.name) : localStorage.setItem(i.name, i.value)"
			if _, err := d.call(ctx, session, "Runtime.evaluate", driver.Object{"expression": fmt.Sprintf(change, items)}); err != nil {
				return err
			}
			d.watcher.storage.apply(s, false)
		}
		return nil
	})
}

// restore fills an empty jar with saved, which may be nil.
func (j jar) restore(ctx context.Context, saved *login.Login) error {
	if j.devtools.watcher.storage.reset(); saved == nil {
		return nil
	}
	if err := j.SetCookies(ctx, saved.Live().Cookies); err != nil {
		return err
	}
	return j.SetStorage(ctx, saved.Origins)
}

func (j jar) Export(ctx context.Context) (*login.Login, error) {
	cookies, err := j.cookies(ctx)
	return &login.Login{Cookies: cookies, Origins: j.devtools.watcher.storage.all()}, err
}
