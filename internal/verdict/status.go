package verdict

import (
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"pacfetch/internal/fail"
	"pacfetch/internal/route"
)

const portalFix = "the user must sign in to this network in their browser first"

// proxyFailure is for a proxy that is not one of the route's hops, such as a
// transparent one, or for one that answered inside TLS.
func (a Answer) proxyFailure() *fail.Error {
	name, code := route.ProxyError(a.Header)
	// A site's own front end marks any refusal of the site's with that code.
	if code == "" || code == "http_request_error" && a.Status >= http.StatusBadRequest {
		return nil
	}
	return route.ProxyFailure(fmt.Sprintf("the proxy %s, on the way via %s,", name, a.Route), a.URL.Host,
		&http.Response{StatusCode: a.Status, Header: a.Header})
}

func (a Answer) statusFailure() *fail.Error {
	kind, fix := fail.HTTP, "check the URL"
	switch wait := RetryAfter(a.Status, a.Header); {
	case a.Status == http.StatusPartialContent && a.Sent.Get("Range") == "" && !isWhole(a.Header.Get("Content-Range")):
		kind, fix = fail.Incomplete, "no range was asked for, so a cache on the way may hold a broken copy; "+
			"try again with the header Cache-Control: no-cache"
	case a.Status < http.StatusMultipleChoices:
		return nil
	case a.Status == http.StatusNotModified:
		// A browser that has the page gets this status for it.
		if a.Sent.Get("If-None-Match")+a.Sent.Get("If-Modified-Since") != "" || !a.Empty {
			return nil
		}
		fix = "no condition was sent, so a cache on the way is at fault; try again with the header Cache-Control: no-cache"
	case a.Status < http.StatusBadRequest:
		fix = "it names no page to go on to, so look for a link in its text, or check the URL"
	case wait > 0:
		fix = "it asks for a wait of " + wait.Round(time.Second).String() + " (Retry-After)"
	case a.Status == http.StatusUnauthorized && a.wantsWindowsLogin():
		fix = "it wants a Windows or Kerberos login (Negotiate or NTLM), " +
			"which the user can give by listing this host under [[site-auth]] in the config file"
	case a.Status == http.StatusUnauthorized:
		fix = "it needs a login; pass one in headers or with session, or have the user list this host under [[site-auth]]"
	case a.Status == http.StatusForbidden:
		fix = "the site, or a proxy on the way, denies access"
	case a.Status == http.StatusNetworkAuthenticationRequired:
		fix = "that is a captive portal's answer, not the site's; " + portalFix
	case a.Status == http.StatusTooManyRequests, a.Status >= http.StatusInternalServerError:
		fix = "try again later"
	}
	if a.Status == http.StatusUnauthorized || a.Status == http.StatusForbidden || a.Status == http.StatusNotFound {
		fix = a.withSessionAdvice(fix) // a site may hide a page from a guest behind any of these
	}
	return fail.New(kind, "%s answered %d %s via %s", a.URL.Host, a.Status, http.StatusText(a.Status), a.Route).
		WithFix(fix)
}

func isWhole(contentRange string) bool {
	var last, size int64
	_, err := fmt.Sscanf(contentRange, "bytes 0-%d/%d", &last, &size)
	return err == nil && last+1 == size
}

func (a Answer) wantsWindowsLogin() bool {
	offered := strings.ToLower(strings.Join(a.Header.Values("Www-Authenticate"), ","))
	return slices.ContainsFunc(strings.Split(offered, ","), func(challenge string) bool {
		scheme, _, _ := strings.Cut(strings.TrimSpace(challenge), " ")
		return scheme == "negotiate" || scheme == "ntlm"
	})
}

// Detour explains e, which a request for asked met after redirects had led it to last.
// A captive portal answers plain HTTP with a redirect to an address on the local network.
func Detour(e *fail.Error, asked, last *url.URL) *fail.Error {
	if asked.Scheme != "http" || asked.Hostname() == last.Hostname() || e.Kind != fail.Policy && e.Kind != fail.DNS {
		return e
	}
	return fail.New(e.Kind, "%s redirects to %s, and %w", asked.Host, last.Host, e.WithFix("")).
		WithFix("if that is a captive portal, " + portalFix + "; if not, " + e.Fix)
}

// RetryAfter returns how long a 429 or 503 response asks to be left alone, or 0.
func RetryAfter(status int, header http.Header) time.Duration {
	if status != http.StatusTooManyRequests && status != http.StatusServiceUnavailable {
		return 0
	}
	value := strings.TrimSpace(header.Get("Retry-After"))
	if seconds, err := strconv.ParseUint(value, 10, 32); err == nil {
		return time.Duration(seconds) * time.Second
	}
	when, err := http.ParseTime(value)
	if err != nil {
		return 0
	}
	// Measured on the server's clock, which may differ from ours.
	if now, err := http.ParseTime(header.Get("Date")); err == nil {
		return max(when.Sub(now), 0)
	}
	return max(time.Until(when), 0)
}
