package camofox

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"strings"

	"pacfetch/internal/browser/driver"
	"pacfetch/internal/fail"
	"pacfetch/internal/text"
)

// A reply has the fields that are read from any route's reply.
type reply struct {
	TabID      string
	Result     string
	Snapshot   string
	TotalChars int
	NextOffset int
	Tabs       []struct{ TabID, URL, Title string }
	Downloads  []struct{ ID, SuggestedFilename, Failure string }
}

// A serverError is a refusal by the server.
type serverError struct {
	status int
	Text   string `json:"error"`
	Code   string `json:"code"`
}

// Error gives the first line alone. The rest is a log of the call, typed text included.
func (e *serverError) Error() string {
	return cmp.Or(driver.FirstLine(e.Text), http.StatusText(e.status))
}

func (e *serverError) Is(target error) bool {
	gone := e.status == http.StatusNotFound || e.status == http.StatusGone || e.status == http.StatusServiceUnavailable
	return target == driver.ErrReplaced && e.Code == "stale_refs" ||
		target == driver.ErrLost && (gone || text.ContainsAny(e.Error(), "crashed", "has been closed"))
}

// tabPath returns the path of one of the active tab's routes.
func (c *camofox) tabPath(route string) string { return "/tabs/" + url.PathEscape(c.tab) + route }

// onTab posts to one of the active tab's routes.
func (c *camofox) onTab(ctx context.Context, route string, body driver.Object) (reply, error) {
	return c.call(ctx, http.MethodPost, c.tabPath(route), body)
}

func (c *camofox) call(ctx context.Context, method, path string, body driver.Object) (r reply, err error) {
	data, err := c.send(ctx, method, path, body)
	if err == nil && json.Unmarshal(data, &r) != nil {
		err = fail.New(fail.Engine, "%s does not answer as camofox does", c.base.Host).
			WithFix("check its address and version")
	}
	return r, err
}

// send makes a request as c's user. path may have a query.
func (c *camofox) send(ctx context.Context, method, path string, body driver.Object) ([]byte, error) {
	req, err := c.request(ctx, method, path, body)
	if err != nil {
		return nil, err
	}
	resp, err := c.transport.RoundTrip(req)
	var data []byte
	if err == nil {
		defer resp.Body.Close()
		data, err = driver.ReadAll(resp.Body, max(4*c.host.MaxBytes, driver.MaxScreenshot))
	}
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case fail.Is(err, fail.TooLarge):
		return nil, err
	case err != nil && c.attached():
		return nil, fail.New(fail.Engine, "cannot reach camofox at %s: %s", c.base.Host, fail.From(err, fail.Connect).Cause).
			WithFix("start it, or correct --camofox-url")
	case err != nil:
		return nil, driver.ErrLost
	case resp.StatusCode == http.StatusUnauthorized, resp.StatusCode == http.StatusForbidden:
		return nil, fail.New(fail.Engine, "camofox at %s refused the request (status %d)", c.base.Host, resp.StatusCode).
			WithFix("give pacfetch its CAMOFOX_ACCESS_KEY, and for cookies its CAMOFOX_API_KEY, in variables of those names")
	case resp.StatusCode != http.StatusOK:
		refusal := &serverError{status: resp.StatusCode}
		_ = json.Unmarshal(data, refusal) // some refusals are HTML
		return nil, refusal
	}
	return data, nil
}

func (c *camofox) request(ctx context.Context, method, path string, body driver.Object) (*http.Request, error) {
	var content io.Reader
	if body != nil {
		body["userId"] = c.user()
		data, err := json.Marshal(body)
		if err != nil {
			return nil, err
		}
		content = bytes.NewReader(data)
	}
	req, err := http.NewRequestWithContext(ctx, method, c.base.String()+path, content)
	if err != nil {
		return nil, err
	}
	query := req.URL.Query()
	query.Set("userId", c.user())
	req.URL.RawQuery = query.Encode()
	req.Header.Set("Content-Type", "application/json")
	key := c.key
	if strings.HasSuffix(path, "/cookies") {
		key = c.cookieKey
	}
	if key != "" {
		req.Header.Set("Authorization", "Bearer "+key)
	}
	return req, nil
}
