package agent

import (
	"context"
	"slices"

	"pacfetch/engines"
	"pacfetch/internal/browser/driver"
	"pacfetch/internal/relay"
	"pacfetch/internal/route"
	"pacfetch/internal/weburl"
)

// BeginFetch opens a tab in a browser context of its own, whose proxy is a relay over client.
func (a *agent) BeginFetch(
	ctx context.Context, client *route.Client, req engines.Request,
) (fetch driver.Fetch, err error) {
	var undo []func()
	release := func() {
		for _, f := range slices.Backward(undo) {
			f()
		}
	}
	defer func() {
		if err != nil {
			release()
		}
	}()
	fetch.End = func(ctx context.Context) error {
		defer release()
		defer a.devtools.watcher.storage.reset()
		a.Notes() // they are not the next fetch's
		_, err := a.call(ctx, "Target.disposeBrowserContext", driver.Object{})
		return err
	}

	var guard *writeGuard
	if req.ReadOnly {
		if guard, err = a.guardWrites(ctx, client); err != nil {
			return fetch, err
		}
		undo = append(undo, guard.close)
		fetch.RefuseWrites, fetch.SetBySite = guard.begin, guard.setBySite
	}
	proxy, err := relay.Start(client, relay.Options{})
	if err != nil {
		return fetch, err
	}
	undo = append(undo, proxy.Close)
	if guard == nil {
		err = a.newContext(ctx, "http://"+proxy.URL().Host)
	} else {
		err = guard.newContext(ctx, a.chromium, proxy)
	}
	if err != nil {
		return fetch, err
	}

	if _, err := a.call(ctx, "Browser.setDownloadBehavior", driver.Object{"behavior": "deny"}); err != nil {
		return fetch, err
	}
	if err := a.NewTab(ctx); err != nil {
		return fetch, err
	}
	f := filter{
		proxyUser: proxy.URL().User, origin: weburl.Origin(req.URL), header: req.Header,
		tab: a.target, mayVisit: req.MayVisit,
	}
	session, detach, err := a.devtools.attach(ctx, a.target, f)
	if err != nil {
		return fetch, err
	}
	undo = append(undo, detach)
	if req.UserAgent != "" {
		override := driver.Object{"userAgent": req.UserAgent}
		if _, err := a.devtools.call(ctx, session, "Emulation.setUserAgentOverride", override); err != nil {
			return fetch, err
		}
	}
	return fetch, a.restore(ctx, req.Login.Now())
}
