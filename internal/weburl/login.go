package weburl

import (
	"net/url"
	"strings"
)

// WithoutLogin returns u without its user name and password. u may be nil, and is not changed.
func WithoutLogin(u *url.URL) *url.URL {
	if u == nil {
		return nil
	}
	bare := *u
	bare.User = nil
	return &bare
}

// Resource returns u as a server sees it: without its login or its fragment.
func Resource(u *url.URL) *url.URL {
	u = WithoutLogin(u)
	u.Fragment, u.RawFragment = "", ""
	return u
}

// CutLogin splits an address that someone typed, such as a proxy's, into three parts that join to it. The scheme
// ends in "://" and the login in "@", unless they are empty. A password may hold any character, so the last @ counts.
func CutLogin(address string) (scheme, login, rest string) {
	if name, after, ok := strings.Cut(address, "://"); ok && !strings.ContainsAny(name, ":@") {
		scheme, address = name+"://", after
	}
	end := strings.LastIndexByte(address, '@') + 1
	return scheme, address[:end], address[end:]
}

// Redact returns a page's URL, valid or not, without its login. An @ in its path or its query stays.
func Redact(s string) string {
	scheme, login, rest := CutLogin(s)
	end := strings.IndexAny(login, "/?#")
	if end < 0 {
		return scheme + rest
	}
	if _, err := url.Parse("//" + login + rest); err != nil && strings.Contains(login[:end], ":") {
		return scheme + rest // what broke the URL may be a raw '/' or '#' in the password
	}
	_, _, host := CutLogin(login[:end])
	return scheme + host + login[end:] + rest
}
