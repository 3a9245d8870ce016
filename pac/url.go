package pac

import (
	"net/url"
	"strings"

	"pacfetch/internal/weburl"
)

// ScriptURL returns u as Chromium shows it to a script: with a lower-case ASCII
// host, and without credentials, fragment or default port. An https URL also
// loses its path and query, which a proxy would never see.
func ScriptURL(u *url.URL) string {
	scheme := strings.ToLower(u.Scheme)
	host := weburl.Fold(u.Hostname())
	if strings.Contains(host, ":") {
		host = "[" + host + "]"
	}
	if port := strings.TrimLeft(u.Port(), "0"); port != "" && port != weburl.DefaultPort(scheme) {
		host += ":" + port
	}
	if scheme == "https" || scheme == "wss" {
		return scheme + "://" + host + "/"
	}
	if strings.Contains(u.Path, "/.") {
		u = u.ResolveReference(u) // which removes dot segments
	}
	return scheme + "://" + host + "/" + strings.TrimPrefix(weburl.EscapeQuery(weburl.Target(u)), "/")
}
