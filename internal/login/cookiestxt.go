package login

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode"

	"pacfetch/internal/cookie"
	"pacfetch/internal/fail"
	"pacfetch/internal/weburl"
)

// Import adds the cookies in text, a cookies.txt, to a session's saved login, and
// counts them and those that have expired. If a line is bad nothing is changed.
func (s *Saved) Import(ctx context.Context, name, text string) (added, expired int, err error) {
	cookies, err := ParseCookies(text)
	if err != nil {
		return 0, 0, err
	}
	live := (&Login{Cookies: cookies}).Live()
	if live.IsEmpty() {
		return 0, 0, fail.New(fail.Invalid, "every cookie in it has expired").WithFix("log in again, and export them anew")
	}
	_, err = s.Update(ctx, name, func(saved *Login) *Login { return saved.With(*live) })
	return len(live.Cookies), len(cookies) - len(live.Cookies), err
}

// FormatCookies returns cookies as a cookies.txt, less any that the format cannot hold.
func FormatCookies(cookies []cookie.Cookie) (text []byte) {
	flag := func(on bool) string { return strings.ToUpper(strconv.FormatBool(on)) }
	for _, c := range cookies {
		if strings.ContainsAny(c.Name+c.Value+c.Path, "\t\r\n") || c.Name == "" {
			continue
		}
		if c.HTTPOnly {
			text = append(text, "#HttpOnly_"...)
		}
		text = fmt.Appendf(text, "%s\t%s\t%s\t%s\t%.0f\t%s\t%s\n",
			c.Domain, flag(strings.HasPrefix(c.Domain, ".")), c.Path, flag(c.Secure), max(c.Expires, 0), c.Name, c.Value)
	}
	return text
}

const cookiesFix = "export them in the Netscape cookies.txt format, as `curl -c` writes it"

// ParseCookies reads a cookies.txt, as people really save them.
func ParseCookies(text string) (cookies []cookie.Cookie, err error) {
	if start := strings.TrimSpace(text); strings.HasPrefix(start, "[") || strings.HasPrefix(start, "{") {
		return nil, fail.New(fail.Invalid, "the cookies are in JSON").WithFix(cookiesFix)
	}
	lines := strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text), "\n")
	for i, line := range lines {
		line, httpOnly := strings.CutPrefix(strings.TrimSpace(line), "#HttpOnly_")
		if line == "" || line[0] == '#' {
			continue
		}
		c, problem := parseCookie(line)
		if problem != "" { // the line itself is secret
			return nil, fail.New(fail.Invalid, "line %d is not a cookie: %s", i+1, problem).WithFix(cookiesFix)
		}
		c.HTTPOnly = httpOnly
		if c.Name != "" { // browsers export nameless cookies, and refuse them back
			cookies = append(cookies, c)
		}
	}
	if len(cookies) == 0 {
		return nil, fail.New(fail.Invalid, "it holds no cookies").WithFix(cookiesFix)
	}
	return cookies, nil
}

// parseCookie reads: domain, whether subdomains get it, path, secure, expiry, name, value.
func parseCookie(line string) (c cookie.Cookie, problem string) {
	fields := cookieFields(line)
	if len(fields) < 7 {
		return c, "it does not have the 7 fields"
	}
	subdomains, err1 := strconv.ParseBool(strings.ToLower(fields[1]))
	secure, err2 := strconv.ParseBool(strings.ToLower(fields[3]))
	if err1 != nil || err2 != nil {
		return c, "its second and fourth fields must be TRUE or FALSE"
	}
	c = cookie.Cookie{Path: fields[2], Secure: secure, Name: fields[5], Value: fields[6]}
	domain := strings.TrimPrefix(fields[0], ".")
	u, err := weburl.Parse("http://" + domain)
	switch {
	case err != nil || strings.ContainsAny(domain, "/@?#"):
		return c, "its domain is not a host name"
	case !strings.HasPrefix(c.Path, "/"):
		return c, "its path does not begin with /"
	case len(c.Name)+len(c.Value) > 4096 || strings.Contains(c.Name, "=") ||
		strings.ContainsFunc(c.Name+c.Value, func(r rune) bool { return r == ';' || unicode.IsControl(r) }):
		return c, "its name or value is too long, or has a character that cookies cannot"
	}
	c.Domain = u.Hostname()
	if subdomains {
		c.Domain = "." + c.Domain
	}
	var ok bool
	c.Expires, ok = parseExpiry(fields[4])
	if !ok {
		return c, "its expiry is neither 0, for a session cookie, nor a time in seconds since 1970"
	}
	return c, ""
}

// cookieFields splits at tabs or, where an editor has replaced them, at spaces.
func cookieFields(line string) []string {
	fields := strings.SplitN(line, "\t", 7)
	if len(fields) < 6 {
		fields = strings.Fields(line)
		if len(fields) > 7 {
			fields = append(fields[:6], strings.Join(fields[6:], " "))
		}
	}
	if len(fields) == 6 { // the value is empty
		fields = append(fields, "")
	}
	for i := range fields {
		fields[i] = strings.TrimSpace(fields[i])
	}
	return fields
}

// parseExpiry returns Unix seconds, or -1 for a session cookie. Some exporters
// write milliseconds or microseconds, and some Chromium's microseconds since 1601.
func parseExpiry(s string) (seconds float64, ok bool) {
	const year9999, from1601To1970 = 253402300799, 11644473600
	n, err := strconv.ParseFloat(cmp.Or(s, "0"), 64)
	switch {
	case err != nil || !(n < 1e18) || math.IsInf(n, 0):
		return 0, false
	case n <= 0:
		return -1, true
	case n > 1e16:
		n = n/1e6 - from1601To1970
	case n > 1e14:
		n /= 1e6
	case n > 1e12:
		n /= 1e3
	}
	return min(max(math.Floor(n), 1), year9999), true
}
