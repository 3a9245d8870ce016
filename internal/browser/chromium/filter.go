package chromium

import (
	"cmp"
	"encoding/json"
	"net/http"
	"net/url"

	"pacfetch/engines"
	"pacfetch/internal/browser/driver"
	"pacfetch/internal/weburl"
)

// A filter says what to do with a tab's requests.
type filter struct {
	proxyUser *url.Userinfo // for a proxy that asks
	origin    string        // gets header
	header    http.Header
	tab       string // the id of the main frame, which may go only where mayVisit allows, if that is not nil
	mayVisit  func(*url.URL) bool
	blank     bool              // answer every request with an empty page
	shell     *engines.Response // answers the first visit, if it is not nil
}

// answer returns the command that lets a held request go on, or ends it. writes may be nil.
func (f *filter) answer(event message, writes *writeGuard) (method string, params driver.Object) {
	var held struct {
		RequestID, ResourceType, FrameID string
		Request                          struct {
			URL, Method string
			Headers     map[string]string
		}
		AuthChallenge struct{ Source string }
	}
	if json.Unmarshal(event.Params, &held) != nil {
		return "", nil
	}
	params = driver.Object{"requestId": held.RequestID}
	u, badURL := weburl.Parse(held.Request.URL)
	isVisit := badURL == nil && held.ResourceType == "Document" && held.FrameID == f.tab
	// A preflight is the browser's own question, in a header that no script can set.
	verb := cmp.Or(held.Request.Headers["Access-Control-Request-Method"], held.Request.Method)
	switch {
	case event.Method == "Fetch.authRequired":
		response := driver.Object{"response": "CancelAuth"}
		if password, _ := f.proxyUser.Password(); held.AuthChallenge.Source == "Proxy" {
			response = driver.Object{"response": "ProvideCredentials", "username": f.proxyUser.Username(), "password": password}
		}
		params["authChallengeResponse"] = response
		return "Fetch.continueWithAuth", params
	case event.Method != "Fetch.requestPaused":
		return "", nil
	case f.blank:
		return fulfill(params, &engines.Response{Status: http.StatusOK, Header: http.Header{"Content-Type": {"text/html"}}})
	case isVisit && f.shell != nil:
		shell := f.shell
		f.shell = nil // a reload is the site's to answer
		return fulfill(params, shell)
	case writes.refuses(verb, held.Request.URL), isVisit && f.mayVisit != nil && !f.mayVisit(u):
		params["errorReason"] = "Aborted" // for which the page stays as it is
		return "Fetch.failRequest", params
	}
	if badURL == nil && len(f.header) > 0 {
		params["headers"] = f.headersFor(u, held.Request.Headers)
	}
	return "Fetch.continueRequest", params
}

// fulfill returns the command that answers a held request with resp.
func fulfill(params driver.Object, resp *engines.Response) (string, driver.Object) {
	var fields []driver.Object
	for name, values := range resp.Header {
		for _, value := range values {
			fields = append(fields, driver.Object{"name": name, "value": value})
		}
	}
	params["responseCode"], params["responseHeaders"], params["body"] = resp.Status, fields, append([]byte{}, resp.Body...)
	return "Fetch.fulfillRequest", params
}

// headersFor returns a request's own fields, with those of f that may go to u.
func (f *filter) headersFor(u *url.URL, own map[string]string) (fields []driver.Object) {
	added := f.header
	if weburl.Origin(u) != f.origin {
		added = engines.Portable(added)
	}
	for name, value := range own {
		if added.Get(name) == "" {
			fields = append(fields, driver.Object{"name": name, "value": value})
		}
	}
	for name := range added {
		fields = append(fields, driver.Object{"name": name, "value": added.Get(name)})
	}
	return fields
}
