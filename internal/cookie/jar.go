package cookie

import (
	"cmp"
	"math"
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
	// The limits are Chromium's.
	maxCookies = 3300
	maxPerSite = 180
	maxLife    = 400 * 24 * time.Hour
)

// A Jar holds cookies. It can be filled from a browser's login, and
// tells what has changed since. The zero value is empty. It is safe for concurrent use.
type Jar struct {
	mu      sync.Mutex
	cookies []Cookie // the oldest first
	changed []Cookie
	sent    sync.Map // the Key of each cookie that Header has given out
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

// Put stores cookies that a browser has already accepted.
func (j *Jar) Put(cookies ...Cookie) {
	j.mu.Lock()
	defer j.mu.Unlock()
	for _, c := range cookies {
		j.put(c)
	}
}

func (j *Jar) put(c Cookie) {
	switch i := slices.IndexFunc(j.cookies, c.Replaces); {
	case i >= 0 && j.cookies[i] == c, i < 0 && c.Expired():
		return
	case i < 0:
		j.makeRoom(siteOf(c.Domain))
		j.cookies = append(j.cookies, c)
	case c.Expired():
		j.cookies = slices.Delete(j.cookies, i, i+1)
	default:
		j.cookies[i] = c
	}
	j.changed = append(slices.DeleteFunc(j.changed, c.Replaces), c)
}

// makeRoom evicts one cookie if another of site's would pass a limit. As in a browser, an expired
// one goes first, and otherwise a site pays for its own excess, with its oldest that is neither in use nor Secure.
// A full jar takes from the site that has the most, so that no flood of cookies pushes out a login.
func (j *Jar) makeRoom(site string) {
	if len(j.cookies) < maxPerSite {
		return
	}
	sites, count := make([]string, len(j.cookies)), make(map[string]int)
	for i, c := range j.cookies {
		sites[i] = siteOf(c.Domain)
		count[sites[i]]++
	}
	crowded := count[site] >= maxPerSite
	if !crowded && len(j.cookies) < maxCookies {
		return
	}
	victim, highest := 0, 0
	for i, c := range j.cookies {
		rank := 2 * count[sites[i]]
		_, inUse := j.sent.Load(c.Key())
		switch {
		case crowded && sites[i] != site:
			continue
		case c.Expired():
			rank = math.MaxInt
		case inUse:
			rank = 1
		case !c.Secure:
			rank++
		}
		if rank > highest {
			victim, highest = i, rank
		}
	}
	j.put(j.cookies[victim].Deletion())
}

// siteOf returns the part of a host or a cookie's domain that one owner has registered.
func siteOf(host string) string {
	host = strings.TrimPrefix(host, ".")
	site, err := publicsuffix.EffectiveTLDPlusOne(host)
	if _, notIP := netip.ParseAddr(host); err != nil || notIP == nil {
		return host
	}
	return site
}

// SetCookies stores those of a response's cookies that u may set.
func (j *Jar) SetCookies(u *url.URL, cookies []Offer) {
	for _, given := range cookies[max(len(cookies)-maxPerSite, 0):] { // the earlier ones would be evicted
		c, ok := accept(u, given)
		overlays := func(old Cookie) bool {
			related := old.Covers(strings.TrimPrefix(c.Domain, ".")) || c.Covers(strings.TrimPrefix(old.Domain, "."))
			return old.Secure && old.Name == c.Name && pathMatches(c.Path, old.Path) && related
		}
		// A plain page may not overlay a secure cookie.
		if ok && (isSecure(u) || !slices.ContainsFunc(j.All(), overlays)) {
			j.Put(c)
		}
	}
}

// Header returns the value of the Cookie field for a visit to u, byte for byte as the cookies were set.
// from is the page that sent the visitor there, or nil if the user asked for it.
func (j *Jar) Header(u, from *url.URL) string {
	crossSite := from != nil && (from.Scheme != u.Scheme || siteOf(from.Hostname()) != siteOf(u.Hostname()))
	matching := slices.DeleteFunc(j.All(), func(c Cookie) bool {
		return !c.GoesTo(u) || crossSite && c.SameSite == "Strict"
	})
	slices.SortStableFunc(matching, func(a, b Cookie) int { return cmp.Compare(len(b.Path), len(a.Path)) })
	pairs := make([]string, len(matching))
	for i, c := range matching {
		j.sent.Store(c.Key(), true)
		pairs[i] = c.Value
		if c.Name != "" {
			pairs[i] = c.Name + "=" + c.Value
		}
	}
	return strings.Join(pairs, "; ")
}

// GoesTo reports whether a browser would send c to u, had it not expired.
func (c Cookie) GoesTo(u *url.URL) bool {
	return c.Covers(u.Hostname()) && pathMatches(weburl.Path(u), c.Path) && (!c.Secure || isSecure(u))
}

// Covers reports whether c is for some path of host.
func (c Cookie) Covers(host string) bool {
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
func accept(u *url.URL, given Offer) (c Cookie, ok bool) {
	host, path := u.Hostname(), weburl.Path(u)
	c = given.Cookie
	c.Domain, c.Expires = host, -1
	if !strings.HasPrefix(c.Path, "/") {
		c.Path = cmp.Or(path[:max(strings.LastIndexByte(path, '/'), 0)], "/")
	}
	if given.maxAge != 0 || !given.expires.IsZero() {
		c.Expires = 1 // long past
		if life := cmp.Or(time.Duration(given.maxAge)*time.Second, time.Until(given.expires)); life > 0 {
			c.Expires = float64(time.Now().Add(min(life, maxLife)).Unix())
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
	case !c.Covers(host), c.Secure && !isSecure(u), c.SameSite == "None" && !c.Secure,
		c.Name == "" && strings.Contains(c.Value, "="): // it would be sent as if it had a name
		return c, false
	case strings.HasPrefix(prefixed, "__host-"):
		return c, c.Name != "" && c.Secure && c.Domain == host && given.Path == "/"
	case strings.HasPrefix(prefixed, "__secure-"):
		return c, c.Name != "" && c.Secure
	}
	return c, true
}
