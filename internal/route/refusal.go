package route

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/dunglas/httpsfv"

	"pacfetch/internal/fail"
	"pacfetch/internal/text"
	"pacfetch/internal/weburl"
	"pacfetch/pac"
)

// ProxyError returns the error code with which a proxy has marked a response
// as its own, and the name that the proxy goes by. Both are empty if h has no such mark.
func ProxyError(h http.Header) (proxyName, code string) {
	members, _ := httpsfv.UnmarshalList(h.Values("Proxy-Status")) // RFC 9209; a malformed field is ignored
	for _, member := range members {
		if item, ok := member.(httpsfv.Item); ok {
			if code, ok := item.Params.Get("error"); ok {
				return fmt.Sprintf("%.100s", fmt.Sprint(item.Value)), fmt.Sprintf("%.100s", fmt.Sprint(code))
			}
		}
	}
	// Squid writes "ERR_ACCESS_DENIED 0" on its pages, and "403 Access Denied" on its redirects.
	if fields := strings.Fields(h.Get("X-Squid-Error")); len(fields) > 0 {
		if strings.HasPrefix(fields[0], "ERR_") {
			fields = fields[:1]
		}
		return "Squid", text.Brief(strings.Join(fields, " "), 100)
	}
	return "", ""
}

// privoxyCodes are the RFC 9209 errors that Privoxy's own status lines stand for.
var privoxyCodes = map[string]string{
	"404 No such domain": "dns_error", "502 No data received from server or forwarder": "connection_terminated",
}

// ProxyFailure returns the failure that resp reports if it is the proxy's own
// answer rather than the site's, as far as the proxy marks its answers.
func ProxyFailure(hop, target string, resp *http.Response) *fail.Error {
	name, code := ProxyError(resp.Header)
	code = cmp.Or(code, privoxyCodes[resp.Status])
	switch {
	case resp.StatusCode >= 400 && (code != "" || fromTinyproxy(resp) || strings.HasSuffix(resp.Status, " by Privoxy")):
		return refusal(hop, target, resp.StatusCode, code)
	case code == "":
		return nil
	}
	answer := fmt.Sprintf("answered in its place with status %d", resp.StatusCode)
	if notice := redirectOf(resp); notice != "" {
		answer = "redirected to its notice at " + notice
	}
	return fail.New(fail.Blocked, "%v blocked %s (%s: %s) and %s", hop, target, name, code, answer).
		WithFix("the network's policy blocks it; ask the proxy's administrator to allow it, or use another source")
}

// redirectOf returns the address that resp redirects to, fit for a message, or "".
func redirectOf(resp *http.Response) string {
	u, err := weburl.Resolve(&url.URL{}, resp.Header.Get("Location"))
	if err != nil || resp.StatusCode/100 != 3 {
		return ""
	}
	return text.Brief(publicURL(u), 300)
}

func fromTinyproxy(resp *http.Response) bool {
	return strings.HasPrefix(resp.Header.Get("Server"), "tinyproxy")
}

// refusal explains a proxy's error status and, if it gave one, its error code.
func refusal(hop, target string, status int, code string) *fail.Error {
	switch code {
	case "ERR_DNS_FAIL", "dns_error", "dns_timeout":
		return fail.New(fail.DNS, "%v cannot resolve %s (status %d)", hop, target, status).
			WithFix("check the spelling, and that the PAC sends this host to the right proxy")
	case "ERR_CONNECT_FAIL", "ERR_ZERO_SIZE_OBJECT", "ERR_READ_ERROR", "ERR_READ_TIMEOUT",
		"connection_refused", "connection_terminated", "connection_timeout", "destination_unavailable":
		return fail.New(fail.Connect, "%v cannot get an answer from %s (status %d)", hop, target, status).
			WithFix("check that the site is up")
	case "ERR_SECURE_CONNECT_FAIL", "tls_certificate_error", "tls_protocol_error":
		return fail.New(fail.TLS, "TLS from %v to %s failed (status %d)", hop, target, status).
			WithFix("the site's certificate may be bad; the proxy's page says more")
	case "ERR_INVALID_RESP", "http_protocol_error", "http_response_header_section_size", "http_response_header_size":
		return fail.New(fail.HTTP, "%s sent %v response headers that are not valid HTTP (status %d)", target, hop, status).
			WithFix(malformedFix)
	}
	answer := fmt.Sprintf("status %d %s", status, http.StatusText(status))
	switch {
	case status == http.StatusNetworkAuthenticationRequired:
		return fail.New(fail.ProxyRefused, "%v answered the request for %s with %s, as %w does",
			hop, target, answer, errPortal).WithFix(portalFix)
	case status >= 500:
		return fail.New(fail.ProxyRefused, "%v refused %s with %s", hop, target, answer).
			WithFix("the proxy may be unable to reach the site; check the address and try again")
	}
	return fail.New(fail.ProxyRefused, "%v %w %s with %s", hop, errDenied, target, answer).
		WithFix("the network's policy blocks it; ask the proxy's administrator")
}

var (
	errDenied    = errors.New("refused")
	errNoTunnels = errors.New("opens no tunnels")
)

// tunnelRefusal explains an answer to CONNECT that is no success and bears no proxy's mark.
func tunnelRefusal(hop pac.Hop, target string, resp *http.Response) *fail.Error {
	status := resp.StatusCode
	switch {
	case status/100 == 3:
		return fail.New(fail.ProxyRefused, "%v redirected the request for %s to %s (status %d), as %w or a filter does",
			hop, target, cmp.Or(redirectOf(resp), "a page of its own"), status, errPortal).
			WithFix("open that page in a browser, sign in if it asks, and try again")
	case status == http.StatusMethodNotAllowed, status == http.StatusNotImplemented:
		return fail.New(fail.ProxyRefused, "%v %w, and refused %s with status %d %s",
			hop, errNoTunnels, target, status, http.StatusText(status)).
			WithFix("check that it is a proxy; if it is the server of a PAC file, give that file's URL to --pac")
	}
	return refusal(hop.String(), target, status, "")
}
