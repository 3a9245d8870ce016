// Package search finds pages through a SearXNG's JSON API.
package search

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"pacfetch/internal/fail"
	"pacfetch/internal/route"
	"pacfetch/internal/service"
)

const (
	defaultResults = 10
	maxQueryBytes  = 1000
)

// A Client searches one SearXNG. It is safe for concurrent use.
type Client struct{ endpoint *service.Endpoint }

// New returns a Client of the SearXNG at address, which waits for timeout at most.
func New(router *route.Router, address string, timeout time.Duration) (*Client, error) {
	cfg := service.Config{URL: address, URLFlag: "--searxng-url", Timeout: timeout, TimeoutFlag: "--timeout"}
	endpoint, err := service.New(router, cfg, "/search")
	if err != nil {
		return nil, err
	}
	return &Client{endpoint}, nil
}

// A Query asks for one page of results. Only Text is needed.
type Query struct {
	Text       string
	MaxResults int
	// Language is a code such as en or zh-CN.
	Language string
	// TimeRange is one of TimeRanges.
	TimeRange string
	// Page counts from 1.
	Page int
}

// TimeRanges returns the values that a Query's TimeRange may have.
func TimeRanges() []string { return []string{"day", "week", "month", "year"} }

// tidy returns q as the server wants it, with its defaults.
func (q Query) tidy() (Query, error) {
	q.Text = strings.Join(strings.Fields(q.Text), " ")
	q.TimeRange = strings.ToLower(strings.TrimSpace(q.TimeRange))
	language, region, hasRegion := strings.Cut(strings.ReplaceAll(strings.TrimSpace(q.Language), "_", "-"), "-")
	q.Language = strings.ToLower(language)
	if hasRegion {
		q.Language += "-" + strings.ToUpper(region)
	}
	q.Page, q.MaxResults = cmp.Or(q.Page, 1), cmp.Or(q.MaxResults, defaultResults)
	switch {
	case q.Text == "":
		return q, fail.New(fail.Invalid, "the query is empty").WithFix("give words to search for")
	case len(q.Text) > maxQueryBytes:
		return q, fail.New(fail.Invalid, "the query is longer than %d bytes", maxQueryBytes).WithFix("give a few words")
	case len(language) > 3 && q.Language != "auto" || len(region) > 2:
		return q, fail.New(fail.Invalid, "%.40q is not a language code", q.Language).WithFix("write it as en or zh-CN")
	case q.TimeRange != "" && !slices.Contains(TimeRanges(), q.TimeRange):
		return q, fail.New(fail.Invalid, "%.40q is not a time range", q.TimeRange).
			WithFix("use one of " + strings.Join(TimeRanges(), ", "))
	case q.Page < 0 || q.MaxResults < 0:
		return q, fail.New(fail.Invalid, "page or maxResults is negative").WithFix("give a number from 1")
	}
	return q, nil
}

func (q Query) values() url.Values {
	v := url.Values{"q": {q.Text}, "format": {"json"}, "pageno": {strconv.Itoa(q.Page)}}
	if q.Language != "" {
		v.Set("language", q.Language)
	}
	if q.TimeRange != "" {
		v.Set("time_range", q.TimeRange)
	}
	return v
}

// Search runs q. Finding nothing is no error, unless engines failed.
func (c *Client) Search(ctx context.Context, q Query) (Results, error) {
	q, err := q.tidy()
	if err != nil {
		return Results{}, err
	}
	reply, err := c.endpoint.Get(ctx, "/search", q.values())
	if err != nil {
		return Results{}, err
	}
	if reply.Status != http.StatusOK {
		return Results{}, c.refusal(q, reply)
	}
	found, ok := decode(reply.Body, q)
	if !ok {
		return Results{}, c.endpoint.Unexpected(reply)
	}
	// The reply does not say which engines did answer, so this cannot be told from a total outage.
	if len(found.Hits) == 0 && len(found.Answers) == 0 && len(found.Unresponsive) > 0 {
		return Results{}, fail.New(fail.Engine, "the search engines behind %v are down: %s",
			c.endpoint, strings.Join(found.Unresponsive, ", ")).
			WithFix("try later, or check the engines and outgoing.proxies in its settings.yml")
	}
	return found, nil
}

func (c *Client) refusal(q Query, reply service.Reply) error {
	const limiterFix = "wait, or turn server.limiter off in its settings.yml, " +
		"or list this machine under pass_ip in limiter.toml"
	redirect := reply.Status/100 == 3
	switch {
	case reply.Status == http.StatusForbidden:
		return fail.New(fail.Unsupported, "%v has JSON output turned off (status 403)", c.endpoint).
			WithFix("add json to search.formats in its settings.yml, and restart it")
	case reply.Status == http.StatusTooManyRequests:
		return fail.New(fail.HTTP, "the rate limiter of %v refused the search (status 429)", c.endpoint).WithFix(limiterFix)
	case reply.Status == http.StatusUnauthorized:
		return c.endpoint.Unexpected(reply).WithFix("put user:password@ before the host in PACFETCH_SEARXNG_URL")
	case reply.Status == http.StatusBadRequest:
		return fail.New(fail.Invalid, "%v refused the query: %s", c.endpoint, c.endpoint.Message(reply)).WithFix("correct it")
	case redirect && strings.Contains(" "+q.Text, " !!"):
		return fail.New(fail.Invalid,
			"SearXNG takes a word that begins with !! as an order to redirect, which is not followed").
			WithFix("remove it, or put it in quotes")
	case redirect && c.isIndex(reply.Header.Get("Location")):
		return fail.New(fail.HTTP, "the rate limiter of %v redirected the search to its front page", c.endpoint).
			WithFix(limiterFix)
	}
	return c.endpoint.Unexpected(reply)
}

func (c *Client) isIndex(location string) bool {
	index, err := url.Parse(c.endpoint.String() + "/")
	if err != nil {
		return false
	}
	target, err := index.Parse(location)
	return err == nil && target.String() == index.String()
}

// String returns the server's address, fit to show.
func (c *Client) String() string { return c.endpoint.String() }
