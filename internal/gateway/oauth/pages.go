package oauth

import (
	"fmt"
	"html"
	"net/http"
	"strings"
)

// The pages are put together by hand because html/template's reflection keeps
// the linker from dropping unused methods, in all of pacfetch.
const pageFrame = `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>%[1]s - pacfetch</title>
<style>
:root { color-scheme: light dark; font: 17px/1.5 system-ui, sans-serif }
body { max-width: 34em; margin: 12vh auto; padding: 0 1em }
h1 { font-size: 1.4em }
dt { opacity: .7 }
dd { margin: 0 0 .6em; font-weight: 600; overflow-wrap: anywhere }
button { font: inherit; padding: .5em 1.2em }
</style>
<h1>%[1]s</h1>
%[2]s<p>%[3]s</p>
%[4]s</html>
`

// A view is a page's words, all of them plain text.
type view struct {
	Title  string
	Facts  [][2]string // names and values
	Text   string
	Button string // if set, it posts to the page's own address
}

func setPageHeaders(w http.ResponseWriter) {
	h := w.Header()
	h.Set("Cache-Control", "no-store")
	h.Set("Content-Security-Policy", "default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'none'")
	h.Set("Referrer-Policy", "same-origin") // no-referrer would blank the form's Origin too
	h.Set("X-Content-Type-Options", "nosniff")
}

func show(w http.ResponseWriter, status int, v view) {
	var facts, form string
	for _, fact := range v.Facts {
		if fact[1] != "" {
			facts += "<dt>" + html.EscapeString(fact[0]) + "</dt><dd>" + html.EscapeString(fact[1]) + "</dd>\n"
		}
	}
	if facts != "" {
		facts = "<dl>\n" + facts + "</dl>\n"
	}
	if v.Button != "" {
		form = `<form method="post"><button>` + html.EscapeString(v.Button) + "</button></form>\n"
	}
	setPageHeaders(w)
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(status)
	fmt.Fprintf(w, pageFrame, html.EscapeString(v.Title), facts, html.EscapeString(v.Text), form)
}

func showConfirmation(w http.ResponseWriter, user string, p *provider) {
	show(w, http.StatusOK, view{
		Title: "Connect your " + p.Name + " account to " + user + "?",
		Facts: [][2]string{{"Gateway user", user}, {"Sites", p.hosts()}, {"Access asked for", strings.Join(p.Scopes, ", ")}},
		Text: "The agents of the gateway user " + user + " will be able to read these sites as you. " +
			"If you are not " + user + ", or someone else sent you this link, close this page.",
		Button: "I am " + user + ": continue to " + p.Name,
	})
}

func showDeadLink(w http.ResponseWriter) {
	showFailure(w, http.StatusNotFound, "This link has expired or was already used.")
}

func showFailure(w http.ResponseWriter, status int, cause string) {
	show(w, status, view{Title: "Not connected", Text: cause + " Ask your agent for a new link."})
}
