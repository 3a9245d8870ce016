package fetch

import (
	"context"
	"net/http"
	"net/url"
	"time"

	"pacfetch/engines"
	"pacfetch/internal/fail"
	"pacfetch/internal/fetch/robots"
	"pacfetch/internal/memo"
	"pacfetch/internal/route"
	"pacfetch/internal/text"
	"pacfetch/internal/weburl"
)

const (
	robotsAgent     = "pacfetch"
	robotsLife      = time.Hour
	robotsErrorLife = time.Minute
	maxRobotsBytes  = 16 << 20 // of one download, and of the files that are kept
)

// A Permission is what a site's robots.txt says about one URL. Its JSON form is part of pacfetch's interface.
type Permission struct {
	URL     string `json:"url"`
	Allowed bool   `json:"allowed"`
	// Found means that the site has a robots.txt.
	Found bool `json:"found"`
	// CrawlDelay is in seconds, or nil if none is asked for.
	CrawlDelay *float64 `json:"crawlDelay"`
	// Reason is the rule that decided, or what stood in for one.
	Reason string `json:"reason"`

	delay time.Duration
}

// CheckRobots reports what robots.txt says about req's URL.
func (f *Fetcher) CheckRobots(ctx context.Context, req Request) (Permission, error) {
	c, err := f.newCall(req)
	if err != nil {
		return Permission{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, c.Timeout)
	defer cancel()
	return c.permission(ctx, c.url)
}

func (c *call) permission(ctx context.Context, u *url.URL) (Permission, error) {
	if err := c.client.Check(u); err != nil {
		return Permission{}, err
	}
	origin := weburl.Origin(u)
	file, err := c.robots.Get(ctx, robotsKey{origin, c.Typed}, func() (robotsFile, time.Duration, error) {
		file, err := c.downloadRobots(ctx, u)
		return file, file.life(), err
	})
	if err != nil {
		return Permission{}, route.Describe(err, origin+"/robots.txt", "")
	}
	v := Permission{URL: weburl.String(u), Found: file.status/100 == 2, delay: file.rules.Delay}
	if v.delay > 0 {
		v.CrawlDelay = new(v.delay.Seconds())
	}
	v.Allowed, v.Reason = file.rules.Allows(weburl.Target(u))
	switch {
	case file.status >= http.StatusInternalServerError && u.Path != "/robots.txt":
		v.Allowed, v.Reason = false, "robots.txt answers with a server error, which disallows everything"
	case !v.Found:
		v.Reason = "the site has no robots.txt"
	case v.Reason == "":
		v.Reason = "no rule matches"
	}
	v.Reason = text.Clean(v.Reason)
	return v, nil
}

// downloadRobots reports a failure to reach the site as that, since the page itself would meet the same.
func (c *call) downloadRobots(ctx context.Context, u *url.URL) (robotsFile, error) {
	done, err := c.pacer.Admit(ctx, u.Host, 0)
	if err != nil {
		return robotsFile{}, err
	}
	defer done()
	client := c.client.Sibling()
	resp, err := follow(engines.Request{
		URL:      &url.URL{Scheme: u.Scheme, Host: u.Host, Path: "/robots.txt"},
		Header:   http.Header{"Accept": {"text/plain,*/*;q=0.8"}},
		MaxBytes: maxRobotsBytes,
	}, func(hop engines.Request) (*engines.Response, error) { return c.anonymous.Fetch(ctx, client, hop) })
	if fail.Is(err, fail.HTTP) { // endless redirects, which the RFC lets count as no file
		return robotsFile{status: http.StatusNotFound}, nil
	}
	if err != nil {
		return robotsFile{}, err
	}
	c.heed(resp)
	file := robotsFile{status: resp.Status}
	if resp.Status/100 == 2 {
		file.rules, file.size = robots.Parse(resp.Body, robotsAgent), min(len(resp.Body), robots.MaxBytes)
	}
	return file, nil
}

type robotsFile struct {
	status int
	rules  robots.Rules
	size   int
}

// A robotsKey keeps what a trusted caller could reach from the others.
type robotsKey struct {
	origin string
	typed  bool
}

func (f robotsFile) life() time.Duration {
	if f.status >= http.StatusInternalServerError {
		return robotsErrorLife
	}
	return robotsLife
}

// A robotsCache has each site's file downloaded once, however many calls want it.
type robotsCache = memo.Cache[robotsKey, robotsFile]

func newRobotsCache() *robotsCache {
	return &robotsCache{Limit: maxRobotsBytes >> 10, Cost: func(f robotsFile) int { return f.size >> 10 }} // in KB
}
