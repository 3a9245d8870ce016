package fetch

import (
	"crypto/sha256"
	"maps"
	"net/http"
	"strconv"
	"strings"
	"time"

	"pacfetch/engines"
)

// maxGuessedLife bounds the freshness guessed from Last-Modified, lest an
// agent that is watching a page miss its change for long.
const maxGuessedLife = time.Minute

// crawlLife is how long a crawl reuses a page that does not say how long it keeps.
const crawlLife = 10 * time.Minute

// An entry is a cached page. Any entry serves the later parts of a page; to
// serve a new request it must meet RFC 9111's rules for a private cache.
type entry struct {
	answer
	// askedAs is who asked for the page, and leftAs who that was once the page had renewed the login.
	askedAs, leftAs [sha256.Size]byte
	storable        bool
	freshUntil      time.Time
	crawledUntil    time.Time // until when it serves a crawl, however stale
}

// newEntry works out how long a, which was asked for at the given time, may be reused.
func (c *call) newEntry(a answer, sent time.Time) *entry {
	e := &entry{answer: a, leftAs: c.identity(c.loan.Now(), a)}
	e.askedAs = e.leftAs
	if c.loan != nil {
		e.askedAs = c.identity(c.loan.Lent, a)
	}
	directives := cacheDirectives(a.Header)
	_, noStore := directives["no-store"]
	// A redirect has rules of its own, and a rendered page depends on more than one response.
	isOneResponse := !a.Rendered && *a.URL == *c.url
	mayStore := !noStore && !strings.Contains(strings.Join(a.Header.Values("Vary"), ","), "*")
	e.storable = a.Status == http.StatusOK && a.isPage() && a.reading.doc.Needs == "" && isOneResponse && mayStore
	if e.storable {
		e.freshUntil = sent.Add(lifetime(a.Header, directives, sent) - age(a.Header, sent))
	}
	if (a.isPage() || a.Status == http.StatusNotFound) && leavesLifeOpen(a) {
		e.crawledUntil = sent.Add(crawlLife)
	}
	return e
}

// leavesLifeOpen reports whether a is known to say nothing of how long it may be kept.
func leavesLifeOpen(a answer) bool {
	h := a.Header
	if a.Rendered {
		h = a.shell
	}
	directives := cacheDirectives(h)
	for _, name := range []string{"no-store", "no-cache", "max-age"} {
		if _, ok := directives[name]; ok {
			return false
		}
	}
	return h != nil && h["Expires"] == nil
}

// isFor reports whether e is the page of c's user. Its later parts go on under the login that it left.
func (e *entry) isFor(c *call) bool {
	user := c.identity(c.loan.Now(), e.answer)
	return user == e.askedAs || user == e.leftAs && c.StartIndex > 0
}

func (e *entry) isFresh() bool { return time.Now().Before(e.freshUntil) }

func (e *entry) serves(c *call) bool {
	return e.isFresh() || c.within != nil && time.Now().Before(e.crawledUntil)
}

func (e *entry) isReusable() bool { return e.isFresh() || len(e.conditions()) > 0 }

func (e *entry) size() int {
	const overhead = 2 << 10
	size := overhead + len(e.Body) + len(e.Snapshot) + len(e.reading.doc.Content)
	for _, b := range e.reading.doc.Blocks {
		size += 72 + len(b.Title)
	}
	if kept := e.reading.doc.Kept; kept != nil {
		size += 2 * kept.Size
	}
	for _, rest := range e.reading.doc.Rest {
		size += 256 + len(rest.Content) + 72*len(rest.Blocks)
	}
	for _, l := range e.reading.doc.Links {
		size += 64 + len(l.URL) + len(l.Label) + len(l.Hint)
	}
	if e.Value != nil {
		size += len(*e.Value)
	}
	for name, values := range e.Header {
		size += len(name) + len(strings.Join(values, ""))
	}
	return size
}

// conditions returns the headers that ask whether e still holds. e may be nil.
func (e *entry) conditions() http.Header {
	if e == nil || !e.storable {
		return nil
	}
	h := make(http.Header)
	if tag := e.Header.Get("Etag"); tag != "" {
		h.Set("If-None-Match", tag)
	} else if date := e.Header.Get("Last-Modified"); date != "" {
		h.Set("If-Modified-Since", date)
	}
	return h
}

// confirmedBy returns e's page with the headers of a 304.
func (e *entry) confirmedBy(notModified *engines.Response) answer {
	a, resp := e.answer, *e.Response
	resp.Route, resp.Header = notModified.Route, e.Header.Clone()
	resp.Header.Del("Age")
	maps.Copy(resp.Header, notModified.Header)
	resp.Header["Content-Type"] = e.Header["Content-Type"]
	a.Response = &resp
	return a
}

func cacheDirectives(h http.Header) map[string]string {
	directives := make(map[string]string)
	list := h.Values("Cache-Control")
	if len(list) == 0 {
		list = h.Values("Pragma")
	}
	for item := range strings.SplitSeq(strings.ToLower(strings.Join(list, ",")), ",") {
		name, value, _ := strings.Cut(strings.TrimSpace(item), "=")
		directives[name] = strings.Trim(value, `"`)
	}
	return directives
}

func lifetime(h http.Header, directives map[string]string, now time.Time) time.Duration {
	if _, ok := directives["no-cache"]; ok {
		return 0
	}
	if value, ok := directives["max-age"]; ok {
		return seconds(value)
	}
	date := timeOf(h, "Date", now)
	if _, ok := h["Expires"]; ok {
		return timeOf(h, "Expires", date).Sub(date)
	}
	return min(date.Sub(timeOf(h, "Last-Modified", date))/10, maxGuessedLife)
}

func age(h http.Header, now time.Time) time.Duration {
	// Date is rounded down to the second, which alone does not make a page older.
	return max(seconds(h.Get("Age")), now.Sub(timeOf(h, "Date", now)).Truncate(time.Second))
}

func seconds(value string) time.Duration {
	n, _ := strconv.ParseUint(value, 10, 31) // 0 if it is no number, the most if it is too large
	return time.Duration(n) * time.Second
}

func timeOf(h http.Header, name string, otherwise time.Time) time.Time {
	if t, err := http.ParseTime(h.Get(name)); err == nil {
		return t
	}
	return otherwise
}
