package site

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"net/url"
	"path"
	"slices"
	"strings"

	"golang.org/x/net/html/charset"

	"pacfetch/internal/fail"
	"pacfetch/internal/page"
	"pacfetch/internal/page/passage"
	"pacfetch/internal/text"
	"pacfetch/internal/textfile"
	"pacfetch/internal/verdict"
	"pacfetch/internal/weburl"
)

const (
	maxSitemaps = 100
	// maxSitemapBytes is the protocol's limit, after unpacking.
	maxSitemapBytes = 50 << 20
)

// readLists offers the pages that the site's llms.txt and sitemaps name, and
// reports whether there are any besides the start. It takes up to half the job's time.
func (w *walk) readLists(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, w.Start.Timeout/2)
	defer cancel()
	var sources []string
	// Where llms.txt and a sitemap give one page, the first address is kept, and that of llms.txt has words to rank it by.
	if w.readLLMs(ctx) {
		sources = append(sources, "llms.txt")
		w.frontier.passOverTwins()
	}
	if w.readSitemaps(ctx) {
		sources = append(sources, "sitemap")
	}
	w.report.Source = strings.Join(sources, " and ")
	return sources != nil
}

// places returns where a list of that name may be, the nearest first.
func (w *walk) places(name string) (places []*url.URL) {
	for _, folder := range slices.Compact([]string{w.scope.folder, "/"}) {
		places = append(places, w.scope.at(folder+name))
	}
	return places
}

func (w *walk) readLLMs(ctx context.Context) bool {
	for _, u := range w.places("llms.txt") {
		// Many sites answer any address with a page.
		if r := w.get(ctx, u, page.Raw, w.scope.onSite); r.OK && !isHTML(r) && w.offer(finalURL(r, u), r.Links, 0) {
			return true
		}
	}
	return false
}

func (w *walk) readSitemaps(ctx context.Context) bool {
	var named []*url.URL
	start := w.scope.start
	if strings.Contains(path.Base(start.Path), "sitemap") && hasEnding(start, []string{".xml", ".gz", ".txt"}) {
		named = append(named, start)
	} else if r := w.get(ctx, w.scope.at("/robots.txt"), page.Raw, w.scope.onSite); r.OK {
		for line := range strings.Lines(r.Content) {
			if key, value, _ := strings.Cut(line, ":"); strings.EqualFold(strings.TrimSpace(key), "sitemap") {
				value, _, _ = strings.Cut(value, "#")
				named = append(named, w.scope.resolve(w.scope.at("/"), value))
			}
		}
	}
	seen := make(map[string]bool)
	if w.followSitemaps(ctx, named, seen, false) {
		return true
	}
	return slices.ContainsFunc(slices.Concat(w.places("sitemap.xml"), w.places("sitemap.xml.gz")), func(u *url.URL) bool {
		return w.followSitemaps(ctx, []*url.URL{u}, seen, true)
	})
}

// followSitemaps reads the sitemaps in queue and those that they name. If the first is a guess, it may be absent.
func (w *walk) followSitemaps(ctx context.Context, queue []*url.URL, seen map[string]bool, guess bool) (found bool) {
	var missed []string
	for ; len(queue) > 0; guess = false {
		i := max(slices.IndexFunc(queue, func(u *url.URL) bool { return u != nil && w.scope.holds(u) }), 0)
		u := queue[i]
		queue = slices.Delete(queue, i, i+1)
		if u == nil || seen[u.String()] {
			continue
		}
		if len(seen) >= maxSitemaps || ctx.Err() != nil || w.frontier.overflow {
			if !guess {
				missed = append(missed, slices.Repeat([]string{"there were too many to read"}, len(queue)+1)...)
			}
			break
		}
		seen[u.String()] = true
		m, err := w.getSitemap(ctx, u)
		if err != nil && (!guess || len(m.pages)+len(m.sitemaps) > 0) {
			missed = append(missed, text.Brief(weburl.String(u)+": "+fail.From(err, fail.Invalid).Cause, 200))
		}
		found = w.offer(u, m.pages, 0) || found
		for _, l := range m.sitemaps[:min(len(m.sitemaps), max(maxPages-len(queue), 0))] {
			queue = append(queue, w.scope.resolve(u, l.URL))
		}
	}
	if missed != nil {
		w.warn("pages may be missing, as %s could not be read (%s)", count(len(missed), "sitemap"), missed[0])
	}
	return found
}

func (w *walk) getSitemap(ctx context.Context, u *url.URL) (sitemap, error) {
	if !w.scope.onSite(u) {
		return sitemap{}, errors.New("it is on another origin")
	}
	r := w.get(ctx, u, page.Raw, w.scope.onSite)
	if !r.OK {
		return sitemap{}, r.Error.Err()
	}
	return parseSitemap(r.Body)
}

// A sitemap names pages or, if it is an index, other sitemaps.
type sitemap struct{ pages, sitemaps []passage.Link }

// parseSitemap reads XML or one URL a line, gzipped or not. With an error it returns what came before that.
func parseSitemap(body []byte) (m sitemap, err error) {
	if unzipped, notZipped := gzip.NewReader(bytes.NewReader(body)); notZipped == nil {
		body, err = io.ReadAll(io.LimitReader(unzipped, maxSitemapBytes+1))
		if len(body) > maxSitemapBytes {
			err = fmt.Errorf("it unpacks to more than %d MB", maxSitemapBytes>>20)
		}
	}
	body = bytes.TrimSpace(textfile.Decode(body))
	if !bytes.HasPrefix(body, []byte("http")) {
		m, bad := parseSitemapXML(body)
		return m, cmp.Or(err, bad)
	}
	for line := range bytes.Lines(body) {
		line = bytes.TrimSpace(line)
		if bytes.HasPrefix(line, []byte("http")) {
			m.pages = append(m.pages, passage.Link{URL: string(line)})
		}
	}
	return m, err
}

func parseSitemapXML(body []byte) (m sitemap, err error) {
	d := xml.NewDecoder(bytes.NewReader(body))
	d.Strict = false // addresses often have a bare &
	d.CharsetReader = func(label string, in io.Reader) (io.Reader, error) {
		if strings.HasPrefix(strings.ToLower(label), "utf-16") { // it has been decoded
			return in, nil
		}
		return charset.NewReaderLabel(label, in)
	}
	var list *[]passage.Link
	for {
		token, err := d.Token()
		element, opens := token.(xml.StartElement)
		switch name := element.Name.Local; {
		case errors.Is(err, io.EOF) && list != nil:
			return m, nil
		case err != nil && list != nil:
			return m, err
		case err == nil && !opens:
		case list != nil:
			var entry struct {
				Loc string `xml:"loc"`
			}
			if err := d.DecodeElement(&entry, &element); err != nil {
				return m, err
			}
			if ref := strings.TrimSpace(entry.Loc); ref != "" {
				*list = append(*list, passage.Link{URL: ref})
			}
		case name == "urlset":
			list = &m.pages
		case name == "sitemapindex":
			list = &m.sitemaps
		default:
			return m, errors.New("it is not a sitemap")
		}
	}
}

// offer adds the links at base that lead to pages in the scope, and reports whether any but the start did.
func (w *walk) offer(base *url.URL, links []passage.Link, inherited float64) (found bool) {
	for _, l := range links {
		u := w.scope.resolve(base, l.URL)
		if u == nil || !w.scope.holds(u) || hasEnding(u, assetEndings) || strings.HasSuffix(u.Path, "/llms-full.txt") {
			continue
		}
		found = found || identity(u) != identity(w.scope.start)
		if w.careful && (l.Guarded || readsAsCommand(l.Label) || readsAsCommand(l.Hint)) {
			w.actions.Store(identity(u), true)
		}
		if !w.frontier.known[identity(u)] {
			w.frontier.add(candidate{url: u, promise: inherited + w.promise(l.Label+l.Note, u)})
		}
	}
	return found
}

func isHTML(r verdict.Result) bool { return strings.Contains(r.ContentType, "html") }

// finalURL returns where r, which was asked of u, came from.
func finalURL(r verdict.Result, u *url.URL) *url.URL {
	if final, err := weburl.Parse(r.FinalURL); err == nil {
		return pageAt(final)
	}
	return u
}
