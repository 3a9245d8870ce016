// Package cookie keeps cookies as a browser does, by RFC 6265bis's rules for
// user agents. net/http follows the stricter rules for servers, and so drops
// or quotes values that real sites set.
package cookie

import (
	"cmp"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A Cookie is a stored cookie. Its JSON form is that of a saved login, and of Playwright's storage state.
type Cookie struct {
	Name     string  `json:"name"`
	Value    string  `json:"value"`
	Domain   string  `json:"domain"` // with a leading dot if subdomains get it too
	Path     string  `json:"path"`
	Expires  float64 `json:"expires"` // in Unix seconds, or -1 for a session cookie
	HTTPOnly bool    `json:"httpOnly"`
	Secure   bool    `json:"secure"`
	SameSite string  `json:"sameSite,omitempty"`
}

// Expired reports whether c's time has passed.
func (c Cookie) Expired() bool { return c.Expires > 0 && c.Expires < float64(time.Now().Unix()) }

// Key returns what c shares with the cookie that storing it replaces.
func (c Cookie) Key() [3]string { return [3]string{c.Domain, c.Path, c.Name} }

// Replaces reports whether storing c removes old.
func (c Cookie) Replaces(old Cookie) bool { return c.Key() == old.Key() }

// Deletion returns the cookie that deletes c.
func (c Cookie) Deletion() Cookie {
	c.Value, c.Expires = "", 1
	return c
}

const (
	maxPairBytes      = 4096
	maxAttributeBytes = 1024
	blanks            = " \t"
)

// An Offer is a cookie as a response sets it. Its Domain and Path are the attributes, which may be empty.
type Offer struct {
	Cookie
	maxAge  int64 // in seconds; 0 if there is none, and negative for a cookie that has expired
	expires time.Time
}

// Parse returns the cookies that a response's header sets.
func Parse(h http.Header) (cookies []Offer) {
	for _, line := range h.Values("Set-Cookie") {
		pair, attributes, _ := strings.Cut(line, ";")
		name, value, named := strings.Cut(pair, "=")
		if !named {
			name, value = "", name
		}
		var c Offer
		c.Name, c.Value = strings.Trim(name, blanks), strings.Trim(value, blanks)
		size := len(c.Name) + len(c.Value)
		hasControl := strings.ContainsFunc(line, func(r rune) bool { return r < ' ' && r != '\t' || r == 0x7f })
		if size == 0 || size > maxPairBytes || hasControl {
			continue
		}
		for attribute := range strings.SplitSeq(attributes, ";") {
			if name, value, _ := strings.Cut(attribute, "="); len(value) <= maxAttributeBytes {
				c.setAttribute(strings.ToLower(strings.Trim(name, blanks)), strings.Trim(value, blanks))
			}
		}
		cookies = append(cookies, c)
	}
	return cookies
}

func (c *Offer) setAttribute(name, value string) {
	switch name {
	case "expires":
		if t, ok := parseDate(value); ok {
			c.expires = t
		}
	case "max-age":
		if digits := strings.TrimPrefix(value, "-"); digits != "" && strings.Trim(digits, "0123456789") == "" {
			seconds, _ := strconv.ParseInt(value, 10, 32) // the nearest, if it is out of range
			c.maxAge = cmp.Or(seconds, -1)
		}
	case "domain":
		c.Domain = value
	case "path":
		c.Path = value
	case "secure":
		c.Secure = true
	case "httponly":
		c.HTTPOnly = true
	case "samesite":
		c.SameSite = sameSites[strings.ToLower(value)]
	}
}

var sameSites = map[string]string{"lax": "Lax", "strict": "Strict", "none": "None"}

var months = strings.Fields("jan feb mar apr may jun jul aug sep oct nov dec")

// parseDate takes the first time, day, month and year that it finds, in any order.
func parseDate(s string) (time.Time, bool) {
	isDigit := func(r rune) bool { return '0' <= r && r <= '9' }
	isDelimiter := func(r rune) bool { return r < 0x7f && r != ':' && !isDigit(r) && (r < 'a' || r > 'z') }
	var clock, day, month, year string
	for token := range strings.FieldsFuncSeq(strings.ToLower(s), isDelimiter) {
		digits := len(token) - len(strings.TrimLeftFunc(token, isDigit))
		switch {
		case clock == "" && digits > 0 && strings.Count(token, ":") == 2:
			clock = strings.TrimRightFunc(token, func(r rune) bool { return !isDigit(r) })
		case day == "" && (digits == 1 || digits == 2):
			day = token[:digits]
		case month == "" && len(token) >= 3 && slices.Contains(months, token[:3]):
			month = token[:3]
		case year == "" && digits == 2 && token < "70":
			year = "20" + token[:2]
		case year == "" && digits == 2:
			year = "19" + token[:2]
		case year == "" && digits == 4:
			year = token[:4]
		}
	}
	t, err := time.Parse("15:4:5 2 Jan 2006", clock+" "+day+" "+month+" "+year)
	return t, err == nil && t.Year() > 1600
}
