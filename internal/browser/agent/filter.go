package agent

import (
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
	blank     bool // answer every request with an empty page
}

// answer returns the command that lets a held request go on.
func (f filter) answer(event message) (method string, params driver.Object) {
	var held struct {
		RequestID string
		Request   struct {
			URL     string
			Headers map[string]string
		}
		AuthChallenge struct{ Source string }
	}
	if json.Unmarshal(event.Params, &held) != nil {
		return "", nil
	}
	params = driver.Object{"requestId": held.RequestID}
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
		params["responseCode"], params["body"] = http.StatusOK, []byte("<!doctype html>")
		params["responseHeaders"] = []driver.Object{{"name": "Content-Type", "value": "text/html"}}
		return "Fetch.fulfillRequest", params
	}
	if u, err := weburl.Parse(held.Request.URL); err == nil && len(f.header) > 0 {
		params["headers"] = f.headersFor(u, held.Request.Headers)
	}
	return "Fetch.continueRequest", params
}

// headersFor returns a request's own fields, with those of f that may go to u.
func (f filter) headersFor(u *url.URL, own map[string]string) (fields []driver.Object) {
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
