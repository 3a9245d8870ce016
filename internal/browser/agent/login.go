package agent

import (
	"context"

	"pacfetch/internal/browser/driver"
	"pacfetch/internal/cookie"
)

func (a *agent) Cookies(ctx context.Context) ([]cookie.Cookie, error) {
	result, err := a.devtools.call(ctx, "", "Storage.getCookies", nil)
	var cookies []cookie.Cookie
	for _, c := range result.Cookies {
		// A saved login has no partitions, and this cookie is only for a frame in another site.
		if !c.PartitionKey.HasCrossSiteAncestor {
			cookies = append(cookies, c.Cookie)
		}
	}
	return cookies, err
}

func (a *agent) SetCookies(ctx context.Context, cookies []cookie.Cookie) error {
	set := func(cookies ...cookie.Cookie) error {
		_, err := a.devtools.call(ctx, "", "Storage.setCookies", driver.Object{"cookies": cookies})
		return err
	}
	if len(cookies) == 0 || set(cookies...) == nil {
		return nil
	}
	for _, c := range cookies {
		_ = set(c) // a browser is free to refuse a cookie
	}
	if a.devtools.alive.Err() != nil {
		return driver.ErrLost
	}
	return ctx.Err()
}
