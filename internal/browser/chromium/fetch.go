package chromium

import (
	"cmp"
	"context"
	"time"

	"pacfetch/engines"
	"pacfetch/internal/browser/driver"
	"pacfetch/internal/relay"
	"pacfetch/internal/route"
	"pacfetch/internal/weburl"
)

// renewTimeout is how long a browser has to replace its context before it counts as lost.
const renewTimeout = 20 * time.Second

// BeginFetch uses the browser context and tab that were made ahead of it, in which no page has been.
// After an error, the browser must be closed.
func (c *Browser) BeginFetch(
	ctx context.Context, client *route.Client, req engines.Request,
) (fetch driver.Fetch, err error) {
	stop := context.AfterFunc(ctx, c.devtools.hangUp)
	c.renewing.Wait()
	if !stop() || c.renewErr != nil {
		return fetch, driver.ErrLost
	}
	fetch.End = c.endFetch
	if req.ReadOnly {
		guard, err := c.guardWrites(ctx, client)
		if err != nil {
			return fetch, err
		}
		fetch.RefuseWrites, fetch.SetBySite = guard.begin, guard.setBySite
	}
	f := filter{
		proxyUser: c.gate.User, origin: weburl.Origin(req.URL), header: req.Header, tab: c.target, mayVisit: req.MayVisit,
	}
	err = c.restore(ctx, req.Login.Now())
	if req.Shell != nil {
		f.shell = req.Shell
		err = cmp.Or(err, c.SetCookies(ctx, req.Jar.All()))
	}
	if req.UserAgent != "" && err == nil {
		_, err = c.onTab(ctx, "Emulation.setUserAgentOverride", driver.Object{"userAgent": req.UserAgent})
	}
	return fetch, cmp.Or(err, c.devtools.filter(ctx, c.session, f), c.gate.OpenFor(client, relay.Options{}))
}

// endFetch cuts the page off at once. The browser context is replaced while the caller goes on.
func (c *Browser) endFetch(context.Context) error {
	c.devtools.writes.Load().cutOff()
	err := c.gate.Shut()
	c.renewing.Go(func() {
		ctx, cancel := context.WithTimeout(c.devtools.alive, renewTimeout)
		defer cancel()
		c.renewErr = c.newContext(ctx, "http://"+c.gate.Addr, c.gate)
		c.devtools.writes.Load().close()
		c.Notes() // they are not the next fetch's
	})
	return err
}
