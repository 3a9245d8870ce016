package batch

import (
	"net/url"
	"strings"

	"pacfetch/internal/weburl"
)

// identify returns the id of the URL that was written as text and parsed as u.
// Shards, keys and file names are made from it, so it is fixed by version 1 of the
// manifest: it is net/url's spelling, which is not always a browser's.
//
// That spelling gives a few URLs the path of another page, as when it turns %2F
// into a slash. For those, path is the true one.
func identify(text string, u *url.URL) (id, path string) {
	text = strings.TrimSpace(text)
	if !hasScheme(text) {
		text = "https://" + text
	}
	spelled, err := new(url.URL).Parse(escapeStrayPercents(text))
	if err != nil || spelled.Host == "" { // only a browser reads it
		spelled = u
	}
	c := *spelled
	c.Scheme, c.User, c.Host, c.RawQuery = u.Scheme, nil, u.Host, weburl.EscapeQuery(c.RawQuery)
	if c.Path == "" {
		c.Path = "/"
	}
	if c.Path != u.Path || strings.Count(c.EscapedPath(), "/") != strings.Count(weburl.Path(u), "/") {
		path = weburl.Path(u)
	}
	return c.String(), path
}

// escapeStrayPercents escapes each % outside the query that starts no escape.
func escapeStrayPercents(s string) string {
	if !strings.Contains(s, "%") {
		return s
	}
	var out []byte
	inQuery := false
	for i := range len(s) {
		out = append(out, s[i])
		inQuery = s[i] == '?' || inQuery && s[i] != '#'
		if s[i] == '%' && !inQuery {
			if _, err := url.PathUnescape(s[i:min(i+3, len(s))]); err != nil {
				out = append(out, "25"...)
			}
		}
	}
	return string(out)
}
