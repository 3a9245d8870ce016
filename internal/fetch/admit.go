package fetch

import (
	"context"
	"net/url"
	"time"

	"pacfetch/engines"
	"pacfetch/internal/fail"
	"pacfetch/internal/verdict"
	"pacfetch/internal/weburl"
)

// Admit applies the policy, robots.txt and pacing to a request that is made
// outside the pipeline. Call done when it has ended.
func (f *Fetcher) Admit(ctx context.Context, req Request) (done func(), err error) {
	c, err := f.newCall(req)
	if err != nil {
		return nil, err
	}
	if err := c.client.Check(c.url); err != nil {
		return nil, err
	}
	return c.admit(ctx, c.url)
}

// admit waits until u may be requested. Call done when the request has ended.
func (c *call) admit(ctx context.Context, u *url.URL) (done func(), err error) {
	delay, err := c.enforceRobots(ctx, u)
	if err != nil {
		return nil, err
	}
	return c.pacer.Admit(ctx, u.Host, delay)
}

// enforceRobots refuses u if it must, and returns the delay to keep between requests.
func (c *call) enforceRobots(ctx context.Context, u *url.URL) (time.Duration, error) {
	if c.within != nil && !c.within(u) {
		return 0, fail.New(fail.Policy, "%.200s is outside the part of the site that was asked for", weburl.String(u))
	}
	if !c.opts.EnforceRobots && c.within == nil {
		return 0, nil
	}
	v, err := c.permission(ctx, u)
	if err == nil && !v.Allowed {
		err = fail.New(fail.Robots, "the robots.txt of %s disallows %.200s (%s)", u.Host, u.EscapedPath(), v.Reason).
			WithFix("the user can lift this with --robots advise")
	}
	return v.delay, err
}

// heed holds back the next requests to a host whose response, which may be nil, asks for that.
func (c *call) heed(resp *engines.Response) {
	if resp == nil {
		return
	}
	if wait := verdict.RetryAfter(resp.Status, resp.Header); wait > 0 {
		c.pacer.Pause(resp.URL.Host, wait)
	}
}
