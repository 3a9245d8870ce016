package cookie

import (
	"cmp"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"pacfetch/internal/weburl"
)

func TestWhatIsSentBack(t *testing.T) {
	const page, secure = "http://www.shop.test/a/b", "https://www.shop.test/a/b"
	for _, tt := range []struct {
		set      string // one Set-Cookie on each line
		from, to string // page, if empty
		want     string
	}{
		{set: `p={"a":1}`, want: `p={"a":1}`},
		{set: "p[x]=a, b\nq=北京\nr=\xb1\xb1", want: "p[x]=a, b; q=北京; r=\xb1\xb1"},
		{set: " p \t= \"a;b\"", want: `p="a`},
		{set: "p=a=b\nq=", want: "p=a=b; q="},
		{set: "first\nsecond", want: "second"},
		{set: "=\n;\n=a=b\np=\x01"},
		{set: "p=" + strings.Repeat("a", maxPairBytes)},
		{set: "p=1\nq=2\np=3\nP=4", want: "p=3; q=2; P=4"},

		{set: "p=1\np=; Max-Age=0\nq=1; Max-Age=-5"},
		{set: "p=1; Max-Age=soon\nq=1; Max-Age=99999999999999999999", want: "p=1; q=1"},
		{set: "p=1; Expires=1 Jan 2001 00:00:00"},
		{set: "p=1; Max-Age=60; Expires=1 Jan 2001 00:00:00\nq=1; Expires=never", want: "p=1; q=1"},

		{set: "p=1", to: "http://www.shop.test/a", want: "p=1"},
		{set: "p=1\nq=1; Path=relative", to: "http://www.shop.test/ab"},
		{set: "p=1; Path=/\np=2; Path=/a/b", want: "p=2; p=1"},
		{set: "p=1; Path=/a%2Fb"},

		{set: "p=1", to: "http://sub.www.shop.test/a/b"},
		{set: "p=1", to: "https://www.shop.test:8443/a/b", want: "p=1"},
		{set: "p=1; domain=.SHOP.test", to: "http://img.shop.test/a/b", want: "p=1"},
		{set: "p=1; Domain=shop.test", to: "http://myshop.test/a/b"},
		{set: "p=1; Domain=img.shop.test", to: "http://img.shop.test/a/b"},
		{set: "p=1; Domain=com.cn", from: "http://shop.com.cn/", to: "http://shop.com.cn/"},
		{set: "p=1; Domain=0.0.1\nq=1; Domain=127.0.0.1", from: "http://127.0.0.1/", to: "http://127.0.0.1/", want: "q=1"},

		{set: "p=1; Secure", to: secure},
		{set: "p=1; Secure", from: secure},
		{set: "p=1; SameSite=None\nq=1; SameSite=None; Secure", from: secure, to: secure, want: "q=1"},
		{set: "__Secure-p=1\n__secure-q=1; Secure\n__Secure-r; Secure", from: secure, to: secure, want: "__secure-q=1"},
		{
			set:  "__Host-p=1; Secure\n__Host-q=1; Secure; Path=/\n__Host-r=1; Secure; Path=/; Domain=shop.test",
			from: secure, to: secure, want: "__Host-q=1",
		},
	} {
		var jar Jar
		set(t, &jar, cmp.Or(tt.from, page), tt.set)
		if got := sent(t, &jar, cmp.Or(tt.to, page)); got != tt.want {
			t.Errorf("%.100q from %q to %q sends %.100q, want %q", tt.set, tt.from, tt.to, got, tt.want)
		}
	}
}

func TestPlainPageCannotOverlayASecureCookie(t *testing.T) {
	var jar Jar
	set(t, &jar, "https://a.test/", "p=real; Secure")
	set(t, &jar, "http://a.test/", "p=forged\np=forged; Domain=a.test\np=; Max-Age=0")
	if got := sent(t, &jar, "https://a.test/"); got != "p=real" {
		t.Errorf("sends %q, want p=real", got)
	}
}

func TestDates(t *testing.T) {
	for date, want := range map[string]string{
		"Sun, 06 Nov 1994 08:49:37 GMT":    "1994-11-06 08:49:37",
		"Sunday, 06-Nov-94 08:49:37 GMT":   "1994-11-06 08:49:37",
		"Sun Nov  6 8:9:7 1994":            "1994-11-06 08:09:07",
		"2031 december 3rd 23:59:59 +0800": "2031-12-03 23:59:59",
		"1 Jan 69 00:00:00":                "2069-01-01 00:00:00",
		"31 Feb 2030 00:00:00":             "",
		"1 Jan 2030":                       "",
		"1 Jan 1600 00:00:00":              "",
	} {
		if got, ok := parseDate(date); ok != (want != "") || ok && got.Format(time.DateTime) != want {
			t.Errorf("parseDate(%q) = %v, %t, want %q", date, got, ok, want)
		}
	}
}

func set(t *testing.T, jar *Jar, url, lines string) {
	t.Helper()
	u, err := weburl.Parse(url)
	if err != nil {
		t.Fatal(err)
	}
	jar.SetCookies(u, Parse(http.Header{"Set-Cookie": strings.Split(lines, "\n")}))
}

func sent(t *testing.T, jar *Jar, url string) string {
	t.Helper()
	u, err := weburl.Parse(url)
	if err != nil {
		t.Fatal(err)
	}
	return jar.Header(u, nil)
}

func TestStrictCookieStaysWithItsSite(t *testing.T) {
	var jar Jar
	set(t, &jar, "https://wiki.corp.test/", "strict=1; SameSite=Strict\nlax=1; SameSite=Lax")
	for from, want := range map[string]string{
		"https://sso.corp.test/": "strict=1; lax=1", "https://other.test/": "lax=1", "http://wiki.corp.test/": "lax=1",
	} {
		sender, _ := url.Parse(from)
		if got := jar.Header(&url.URL{Scheme: "https", Host: "wiki.corp.test", Path: "/"}, sender); got != want {
			t.Errorf("from %s: %q, want %q", from, got, want)
		}
	}
}

func TestEviction(t *testing.T) {
	fill := func(sites, each int) (cookies []Cookie) {
		for i := range sites * each {
			cookies = append(cookies, Cookie{Name: fmt.Sprint("c", i), Domain: fmt.Sprintf("www.s%d.test", i/each), Path: "/", Expires: -1})
		}
		return cookies
	}
	sid := Cookie{Name: "sid", Domain: "wiki.test", Path: "/", Expires: -1}
	for name, tt := range map[string]struct {
		others        []Cookie
		url, wantGone string
	}{
		"a site's own excess":     {fill(1, maxPerSite), "http://cdn.s0.test/", "c0"},
		"not the cookie in use":   {append([]Cookie{{Name: "app", Domain: "app.s0.test", Path: "/"}}, fill(1, maxPerSite)...), "http://app.s0.test/", "c0"},
		"room to spare":           {fill(2, maxPerSite), "http://wiki.test/", ""},
		"the largest site":        {fill(33, 100), "http://other.test/", "c0"},
		"not the site now in use": {fill(maxCookies, 1), "http://wiki.test/", "c0"},
		"an expired one first":    {append(fill(33, 100), Cookie{Name: "old", Domain: "a.test", Expires: 9}), "http://other.test/", "old"},
	} {
		jar := NewJar(append([]Cookie{sid}, tt.others...))
		sent(t, jar, tt.url)
		set(t, jar, tt.url, "new=1")
		var gone string
		for _, c := range jar.Changed() {
			if c.Expired() {
				gone += c.Name
			}
		}
		if gone != tt.wantGone || !strings.Contains(sent(t, jar, tt.url), "new=1") {
			t.Errorf("%s: evicted %q, want %q; sent %q", name, gone, tt.wantGone, sent(t, jar, tt.url))
		}
	}
}
