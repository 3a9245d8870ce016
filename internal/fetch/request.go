package fetch

import (
	"cmp"
	"net/http"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"

	"pacfetch/internal/fail"
	"pacfetch/internal/page"
	"pacfetch/internal/page/passage"
	"pacfetch/internal/route"
	"pacfetch/internal/weburl"
)

// A Request asks for one page. Only URL is needed.
type Request struct {
	URL string
	// Typed means that the person, not a model or a page, chose the URL. Its host may then be private.
	Typed bool

	Engine    string
	Timeout   time.Duration
	Headers   map[string]string
	UserAgent string
	Fresh     bool
	// Session names the browser session whose login to use.
	Session string

	// These need a browser.
	JS                   string
	Settle               time.Duration
	Screenshot, FullPage bool

	// Charset is the body's encoding, for one that is not labelled or is labelled wrongly.
	Charset  string
	Format   string
	Selector string
	Section  string
	Find     string
	NoLinks  bool // leave the addresses of links and images out of Markdown
	// StartIndex and MaxLength choose a part of the content, in bytes. A MaxLength of 0 is all of it.
	StartIndex, MaxLength int
	// FromTop means that a StartIndex of 0 was asked for. Without it, a page that must be cut starts at URL's fragment.
	FromTop bool
}

const (
	maxSettle      = 10 * time.Second
	maxScriptBytes = 20 << 10 // servo takes it as an argument, and Windows allows 32 KB in all
	maxHeaderBytes = 32 << 10
)

// Check reports what is wrong with req, without fetching.
func (f *Fetcher) Check(req Request) error {
	_, err := f.newCall(req)
	return err
}

func (f *Fetcher) newCall(req Request) (c *call, err error) {
	req.Engine = strings.ToLower(strings.TrimSpace(cmp.Or(req.Engine, f.opts.Engine, Auto)))
	req.Timeout = cmp.Or(req.Timeout, f.opts.Timeout)
	req.Screenshot = req.Screenshot || req.FullPage
	req.Session, req.Section = strings.TrimSpace(req.Session), strings.TrimSpace(req.Section)
	c = &call{Request: req, Fetcher: f, release: func() {}}
	if c.url, err = weburl.Parse(req.URL); err != nil {
		return nil, err
	}
	if c.format, err = page.ParseFormat(req.Format); err != nil {
		return nil, err
	}
	if req.Selector != "" {
		if err := page.CheckSelector(req.Selector); err != nil {
			return nil, err
		}
	}
	if err := cmp.Or(req.checkLimits(), page.CheckCharset(req.Charset), c.checkEngine(), c.parseHeaders()); err != nil {
		return nil, err
	}
	var access route.Access
	if req.Typed {
		access.Host = c.url.Hostname()
	}
	c.client = f.router.Client(access)
	c.client.StartAt(c.url)
	return c, nil
}

func (r Request) checkLimits() error {
	switch {
	case r.Timeout < 0:
		return fail.New(fail.Invalid, "timeout is negative").WithFix("give a number of seconds")
	case r.Settle < 0 || r.Settle > maxSettle:
		return fail.New(fail.Invalid, "settle is out of range").WithFix("give 0 to 10000 milliseconds")
	case len(r.JS) > maxScriptBytes:
		return fail.New(fail.Invalid, "js is longer than %d bytes", maxScriptBytes).WithFix("shorten it")
	}
	return passage.CheckRange(r.StartIndex, r.MaxLength)
}

// parseHeaders fills c.header, and moves the URL's credentials there.
func (c *call) parseHeaders() error {
	c.header = make(http.Header)
	if user := c.url.User; user != nil {
		password, _ := user.Password()
		(&http.Request{Header: c.header}).SetBasicAuth(user.Username(), password)
		c.url.User = nil
	}
	size := len(c.UserAgent)
	for name, value := range c.Headers {
		name, value = http.CanonicalHeaderKey(strings.TrimSpace(name)), strings.Trim(value, " \t")
		if err := checkHeader(name, value); err != nil {
			return err
		}
		size += len(name) + len(value)
		if name == "User-Agent" {
			c.UserAgent = cmp.Or(c.UserAgent, value)
		} else {
			c.header.Set(name, value)
		}
	}
	if size > maxHeaderBytes {
		return fail.New(fail.Invalid, "the headers are longer than %d bytes", maxHeaderBytes).WithFix("send fewer")
	}
	return checkHeader("User-Agent", c.UserAgent)
}

func checkHeader(name, value string) error {
	switch {
	case !httpguts.ValidHeaderFieldName(name):
		name, _, _ = strings.Cut(name, ":") // the rest may be a secret
		return fail.New(fail.Invalid, "%.40q is not a header name", name).WithFix("use letters, digits and hyphens")
	case !httpguts.ValidHeaderFieldValue(value):
		return fail.New(fail.Invalid, "the %s header holds a line break or control character", name).WithFix("remove it")
	}
	switch name {
	case "Host", "Connection", "Content-Length", "Transfer-Encoding", "Upgrade", "Te", "Expect", "Keep-Alive",
		"Proxy-Authorization", "Proxy-Connection":
		return fail.New(fail.Invalid, "the %s header is pacfetch's to set", name).WithFix("leave it out")
	}
	return nil
}
