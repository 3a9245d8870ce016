package cookie

import (
	"cmp"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/net/publicsuffix"

	"pacfetch/internal/weburl"
)

const (
	maxCookies = 3300 // as in Chromium
	maxLife    = 400 * 24 * time.Hour
)

// A Jar is an http.CookieJar that can be filled from a browser's login, and
// tells what has changed since. The zero value is empty. It is safe for concurrent use.
type Jar struct {
	mu      sync.Mutex
	cookies []Cookie // the oldest first
	changed []Cookie
}

// NewJar returns a Jar that holds cookies.
func NewJar(cookies []Cookie) *Jar { return &Jar{cookies: slices.Clone(cookies)} }

// All returns the cookies that have not expired.
func (j *Jar) All() []Cookie {
	j.mu.Lock()
	defer j.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(j.cookies), Cookie.Expired)
}

// Changed returns the cookies that have been set. One that was deleted is among them, and has expired.
func (j *Jar) Changed() []Cookie {
	j.mu.Lock()
	defer j.mu.Unlock()
	return slices.Clone(j.changed)
}

// Put stores c, which a browser has already accepted.
func (j *Jar) Put(c Cookie) {
	j.mu.Lock()
	defer j.mu.Unlock()
	switch i := slices.IndexFunc(j.cookies, c.Replaces); {
	case i >= 0 && j.cookies[i] == c, i < 0 && (c.Expired() || len(j.cookies) >= maxCookies):
		return
	case i < 0:
		j.cookies = append(j.cookies, c)
	case c.Expired():
		j.cookies = slices.Delete(j.cookies, i, i+1)
	default:
		j.cookies[i] = c
	}
	j.changed = append(slices.DeleteFunc(j.changed, c.Replaces), c)
}

// SetCookies stores those of a response's cookies that u may set.
func (j *Jar) SetCookies(u *url.URL, cookies []*http.Cookie) {
	for _, given := range cookies {
		c, ok := accept(u, given)
		// A plain page may not overlay a secure cookie.
		if ok && (isSecure(u) || !slices.ContainsFunc(j.All(), func(old Cookie) bool {
			return old.Secure && old.Name == c.Name && pathMatches(c.Path, old.Path) &&
				(old.covers(strings.TrimPrefix(c.Domain, ".")) || c.covers(strings.TrimPrefix(old.Domain, ".")))
		})) {
			j.Put(c)
		}
	}
}

// Cookies returns what goes with a request for u, in the order to send it.
func (j *Jar) Cookies(u *url.URL) (cookies []*http.Cookie) {
	matching := slices.DeleteFunc(j.All(), func(c Cookie) bool { return !c.GoesTo(u) })
	slices.SortStableFunc(matching, func(a, b Cookie) int { return cmp.Compare(len(b.Path), len(a.Path)) })
	for _, c := range matching {
		cookies = append(cookies, &http.Cookie{Name: c.Name, Value: c.Value})
	}
	return cookies
}

// GoesTo reports whether a browser would send c to u, had it not expired.
func (c Cookie) GoesTo(u *url.URL) bool {
	return c.covers(u.Hostname()) && pathMatches(weburl.Path(u), c.Path) && (!c.Secure || isSecure(u))
}

func (c Cookie) covers(host string) bool {
	domain := strings.Trim(c.Domain, "[]")
	return host == strings.TrimPrefix(domain, ".") || strings.HasPrefix(domain, ".") && strings.HasSuffix(host, domain)
}

func pathMatches(path, scope string) bool {
	rest, ok := strings.CutPrefix(cmp.Or(path, "/"), scope)
	return ok && (rest == "" || rest[0] == '/' || strings.HasSuffix(scope, "/"))
}

func isSecure(u *url.URL) bool {
	addr, _ := netip.ParseAddr(u.Hostname())
	return u.Scheme == "https" || addr.IsLoopback() || strings.HasSuffix("."+u.Hostname(), ".localhost")
}

// accept returns what a browser stores when u sets given, if it stores anything.
func accept(u *url.URL, given *http.Cookie) (c Cookie, ok bool) {
	host, path := u.Hostname(), weburl.Path(u)
	c = Cookie{Name: given.Name, Value: given.Value, Domain: host, Path: given.Path, Expires: -1, HTTPOnly: given.HttpOnly, Secure: given.Secure}
	c.SameSite = map[http.SameSite]string{http.SameSiteLaxMode: "Lax", http.SameSiteStrictMode: "Strict", http.SameSiteNoneMode: "None"}[given.SameSite]
	if !strings.HasPrefix(c.Path, "/") {
		c.Path = cmp.Or(path[:max(strings.LastIndexByte(path, '/'), 0)], "/")
	}
	if life := time.Duration(given.MaxAge) * time.Second; life != 0 || !given.Expires.IsZero() {
		if c.Expires = 1; cmp.Or(life, time.Until(given.Expires)) > 0 {
			c.Expires = float64(time.Now().Add(min(cmp.Or(life, time.Until(given.Expires)), maxLife)).Unix())
		}
	}
	if domain := weburl.Fold(strings.TrimPrefix(given.Domain, ".")); domain != "" {
		addr, _ := netip.ParseAddr(host)
		if suffix, _ := publicsuffix.PublicSuffix(domain); suffix != domain && !addr.IsValid() {
			c.Domain = "." + domain
		} else if domain != host {
			return c, false
		}
	}
	prefixed := strings.ToLower(cmp.Or(c.Name, c.Value))
	switch {
	case !c.covers(host), c.Secure && !isSecure(u), c.SameSite == "None" && !c.Secure, c.Name == "" && strings.Contains(c.Value, "="):
		return c, false
	case strings.HasPrefix(prefixed, "__host-"):
		return c, c.Name != "" && c.Secure && c.Domain == host && given.Path == "/"
	case strings.HasPrefix(prefixed, "__secure-"):
		return c, c.Name != "" && c.Secure
	}
	return c, true
}
