package agent

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"pacfetch/internal/browser/driver"
	"pacfetch/internal/cookie"
)

// A jar is a browser context: tabs that share cookies and storage.
type jar struct {
	devtools *devtools
	id       string // empty for the profile's own
}

func (j jar) call(ctx context.Context, method string, params driver.Object) (reply, error) {
	if j.id != "" {
		params["browserContextId"] = j.id
	}
	return j.devtools.call(ctx, "", method, params)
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
func (j jar) SetStorage(ctx context.Context, origins []driver.Storage) error {
	if len(origins) == 0 {
		return nil
	}
	d := j.devtools
	tab, err := j.call(ctx, "Target.createTarget", driver.Object{"url": "about:blank", "hidden": true, "background": true})
	if err != nil {
		return err
	}
	defer d.post("", "Target.closeTarget", driver.Object{"targetId": tab.TargetID})
	session, detach, err := d.attach(ctx, tab.TargetID, filter{blank: true})
	if err != nil {
		return err
	}
	defer detach()
	d.post(session, "Network.enable", nil)
	d.post(session, "Network.setBypassServiceWorker", driver.Object{"bypass": true})
	for _, s := range slices.DeleteFunc(slices.Clone(origins), func(s driver.Storage) bool { return !s.IsWeb() }) {
		if _, err := d.call(ctx, session, "Page.navigate", driver.Object{"url": s.Origin + "/"}); err != nil {
			return err
		}
		items, _ := json.Marshal(s.Items) // strings always encode
		fill := fmt.Sprintf("localStorage.clear(); for (const item of %s ?? []) localStorage.setItem(item.name, item.value)", items)
		if _, err := d.call(ctx, session, "Runtime.evaluate", driver.Object{"expression": fill}); err != nil {
			return err
		}
	}
	d.watcher.storage.put(origins...)
	return nil
}

// restore fills an empty jar with saved, which may be nil.
func (j jar) restore(ctx context.Context, saved *driver.Login) error {
	if j.devtools.watcher.storage.reset(); saved == nil {
		return nil
	}
	if err := j.SetCookies(ctx, saved.Live().Cookies); err != nil {
		return err
	}
	return j.SetStorage(ctx, saved.Origins)
}

func (j jar) Export(ctx context.Context) (*driver.Login, error) {
	cookies, err := j.cookies(ctx)
	return &driver.Login{Cookies: cookies, Origins: j.devtools.watcher.storage.all()}, err
}
