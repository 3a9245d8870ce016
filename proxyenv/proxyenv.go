// Package proxyenv reads the proxy environment variables, and builds the
// environment of a child process that must use a given proxy and no other.
//
// An environment is a list of "NAME=value" strings, as [os.Environ] returns.
//
// The module is named pacfetch, which is not an address that Go can download.
// To import this package, point a replace line at a copy of the source:
//
//	require pacfetch v0.0.0
//	replace pacfetch => ../pacfetch
package proxyenv

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/url"
	"strconv"
	"strings"

	"pacfetch/internal/weburl"
)

// Settings are what the proxy variables say.
type Settings struct {
	// HTTP and HTTPS are the proxies for URLs of each scheme, as [ParseProxy]
	// returns them, or nil. all_proxy stands in for a variable that is not set.
	HTTP, HTTPS *url.URL
	// NoProxy is a list for [ParseBypass].
	NoProxy string
}

// Read returns the settings in environ. As in curl, a lower-case name outranks
// the upper-case one. A blank value counts as unset. An error names the variable
// and never holds its password.
func Read(environ []string) (Settings, error) {
	http, err := readProxy(environ, "http_proxy")
	if err != nil {
		return Settings{}, err
	}
	https, err := readProxy(environ, "https_proxy")
	if err != nil {
		return Settings{}, err
	}
	_, noProxy := lookup(environ, "no_proxy")
	return Settings{HTTP: http, HTTPS: https, NoProxy: noProxy}, nil
}

func readProxy(environ []string, lower string) (*url.URL, error) {
	name, value := lookup(environ, lower)
	// Under CGI, HTTP_PROXY is the Proxy header of a stranger's request.
	if _, method := lookup(environ, "request_method"); value == "" || name == "HTTP_PROXY" && method != "" {
		name, value = lookup(environ, "all_proxy")
	}
	if value == "" {
		return nil, nil
	}
	u, err := ParseProxy(value)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return u, nil
}

// lookup finds a variable by its lower-case name, or failing that in any case.
func lookup(environ []string, lower string) (name, value string) {
	for _, entry := range environ {
		k, v, _ := strings.Cut(entry, "=")
		v = unquote(v)
		if v != "" && strings.EqualFold(k, lower) && (k == lower || name != lower) {
			name, value = k, v
		}
	}
	return name, value
}

// unquote trims spaces, and the quotes that cmd.exe and env files leave in a value.
func unquote(s string) string {
	s = strings.TrimSpace(s)
	if n := len(s); n >= 2 && s[0] == s[n-1] && (s[0] == '"' || s[0] == '\'') {
		return strings.TrimSpace(s[1 : n-1])
	}
	return s
}

// ParseProxy parses [scheme://][user[:password]@]host[:port]. The scheme is http
// (the default), https, socks, socks4, socks4a, socks5 or socks5h. The result has
// a lower-case scheme and host, and always a port.
//
// Credentials end at the last @, so they need no escaping. A user name or password
// is percent-decoded if every % in it starts a valid escape, and else taken literally.
// An error never holds them.
func ParseProxy(s string) (*url.URL, error) {
	scheme, login, s := weburl.CutLogin(unquote(s))
	u := &url.URL{Scheme: strings.ToLower(strings.TrimSuffix(cmp.Or(scheme, "http"), "://"))}
	port := weburl.DefaultPort(u.Scheme)
	if port == "" || u.Scheme == "ws" || u.Scheme == "wss" {
		return nil, fmt.Errorf("unknown proxy scheme %.20q: want http, https, socks4 or socks5", u.Scheme)
	}
	if login != "" {
		u.User = parseUser(strings.TrimSuffix(login, "@"))
	}
	// What is left may yet be "user:password" without a host, so errors don't quote it.
	parsed, err := url.Parse("//" + s)
	if err != nil || !validHost(parsed) {
		return nil, errors.New(
			"not a proxy address: want host:port with a plain colon, such as 127.0.0.1:7890, or a URL such as http://host:port")
	}
	if parsed.Port() != "" {
		n, err := strconv.ParseUint(parsed.Port(), 10, 16)
		if err != nil || n == 0 {
			return nil, errors.New("the proxy's port must be from 1 to 65535")
		}
		port = strconv.FormatUint(n, 10)
	}
	u.Host = net.JoinHostPort(weburl.Fold(parsed.Hostname()), port)
	return u, nil
}

// validHost refuses a bare number, which is a port, though a URL would take it for an IPv4 address.
func validHost(u *url.URL) bool {
	host := weburl.Fold(u.Hostname())
	if strings.HasPrefix(u.Host, "[") {
		return host != ""
	}
	return strings.Trim(host, "0123456789") != "" && !strings.ContainsAny(host, `:;,="'<>$()*/ `)
}

func parseUser(s string) *url.Userinfo {
	unescape := func(s string) string {
		if plain, err := url.PathUnescape(s); err == nil {
			return plain
		}
		return s
	}
	user, password, ok := strings.Cut(s, ":")
	switch {
	case user == "" && password == "":
		return nil
	case !ok:
		return url.User(unescape(user))
	}
	return url.UserPassword(unescape(user), unescape(password))
}
