package weburl

import (
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"testing"

	"golang.org/x/text/encoding/simplifiedchinese"
	"pgregory.net/rapid"

	"pacfetch/internal/fail"
)

func mustParse(t rapid.TB, s string) *url.URL {
	t.Helper()
	u, err := Parse(s)
	if err != nil {
		t.Fatalf("Parse(%q): %v", s, err)
	}
	return u
}

func TestParse(t *testing.T) {
	for _, tt := range []struct{ in, want string }{
		{" HTTP://Wiki.TEST:80 ", "http://wiki.test/"},
		{"https://wiki.test:0443/a?q=1#top", "https://wiki.test/a?q=1#top"},
		{"wiki.test/a", "https://wiki.test/a"},
		{"wiki.test:8443", "https://wiki.test:8443/"},
		{"http://中文.test/条目?q=中 文", "http://xn--fiq228c.test/%E6%9D%A1%E7%9B%AE?q=%E4%B8%AD%20%E6%96%87"},
		{"http://a_b.test/100%?p=5%", "http://a_b.test/100%?p=5%"},
		{"http://a.test/files/a%2Fb c.txt", "http://a.test/files/a%2Fb%20c.txt"},
		{"http://a.test/输%2F出", "http://a.test/%E8%BE%93%2F%E5%87%BA"},
		{"http://a.test/50%off%20now#5%", "http://a.test/50%off%20now#5%"},
		{"http://a.test/\r\nX:\ty", "http://a.test/X:y"},
		{`https:///a.test\a\..\b?`, "https://a.test/b?"},
		{"http://a.test/\xd6\xd0", "http://a.test/%D6%D0"},
		{"http://0x7f.1/", "http://127.0.0.1/"},
		{"http://0177.0.0.01./", "http://127.0.0.1/"},
		{"http://2130706433/", "http://127.0.0.1/"},
		{"http://１２７。０。０。１/", "http://127.0.0.1/"},
		{"http://[::ffff:7f00:1]/", "http://127.0.0.1/"},
		{"http://[0:0::1]:81/", "http://[::1]:81/"},
	} {
		if got := String(mustParse(t, tt.in)); got != tt.want {
			t.Errorf("Parse(%q) = %q, want %q", tt.in, got, tt.want)
		}
	}
}

func TestParseRefuses(t *testing.T) {
	for _, in := range []string{
		"", "not a url", "--help", "-o.test", "/etc/passwd", "./page.html", "file:///etc/passwd", "ftp://a.test/", "javascript:alert(1)",
		"data:text/html,x", "http://", "http://a.test:99999/", "http://a..test/", "http://1.2.3.4.5/", "http://256.1.1.1/",
		"http://[fe80::1%25eth0]/", "http://user:hunter2/x@a.test/", "http://user:hunter2@a.test:x/",
	} {
		u, err := Parse(in)
		if !fail.Is(err, fail.Invalid) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("Parse(%q) = %v, %v, want an invalid error without the password", in, u, err)
		}
	}
}

func TestFold(t *testing.T) {
	for in, want := range map[string]string{
		"Wiki.TEST.": "wiki.test.", "*.中文.TEST": "*.xn--fiq228c.test", "Ｗiki。test": "wiki.test", "<Local>": "<local>", "": "",
		"2001:DB8:0::1": "2001:db8::1", "::ffff:10.0.0.1": "::ffff:10.0.0.1", "fe80::1%Eth0": "fe80::1%Eth0", "3128": "3128",
	} {
		if got := Fold(in); got != want {
			t.Errorf("Fold(%q) = %q, want %q", in, got, want)
		}
	}
}

func TestEverySpellingOfAnAddressIsTheSameHost(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		ip := rapid.Uint32().Draw(t, "ip")
		parts := make([]string, rapid.IntRange(1, 4).Draw(t, "parts"))
		for i := range parts {
			n := ip << (8 * i) >> 24
			if i == len(parts)-1 {
				n = ip << (8 * i) >> (8 * i)
			}
			parts[i] = fmt.Sprintf(rapid.SampledFrom([]string{"%d", "0x%x", "0X%04X", "0%o"}).Draw(t, "base"), n)
		}
		want := netip.AddrFrom4([4]byte{byte(ip >> 24), byte(ip >> 16), byte(ip >> 8), byte(ip)}).String()
		if got := mustParse(t, "http://"+strings.Join(parts, ".")).Host; got != want {
			t.Fatalf("%s is read as %s, want %s", strings.Join(parts, "."), got, want)
		}
	})
}

func TestPlainLinksAreTheStandards(t *testing.T) {
	base := mustParse(t, "https://a.test:8443/x/y?q")
	pieces := []string{
		"/", "/", "/", "a", "b.test", "1", "0x1", ":80", ":81", ":081", ":99999", "xn--a", "A", ".", "..", "%2e", "%2E", "%", "%41", "?", "#", ":", "@", "_", "-", "=", "&", ";",
		"[", "]", "(", "*", "~", "!", "$", "+", ",", "|", "^", "'", " ", `\`, "é", "{", "`",
	}
	rapid.Check(t, func(t *rapid.T) {
		for range 50 {
			ref := rapid.SampledFrom([]string{"/", "http://", "https://b.test/"}).Draw(t, "start") +
				strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 6).Draw(t, "pieces"), "")
			if got, want := Link(base, ref), standardLink(base, ref); got != want {
				t.Fatalf("Link(%q) = %q, want %q", ref, got, want)
			}
		}
	})
}

func TestWire(t *testing.T) {
	for _, target := range []string{"/plain?a", "/50%off%20now?b=%", "/a%7Cb[1]", "/a%2Fb"} {
		u := mustParse(t, "http://a.test"+target)
		var site, proxy strings.Builder
		_ = (&http.Request{URL: Wire(u, false)}).Write(&site)
		_ = (&http.Request{URL: Wire(u, true)}).WriteProxy(&proxy)
		if !strings.HasPrefix(site.String(), "GET "+target+" ") || !strings.HasPrefix(proxy.String(), "GET http://a.test"+target+" ") {
			t.Errorf("%s is sent as %.40q and %.40q", target, site.String(), proxy.String())
		}
	}
}

func TestInEncoding(t *testing.T) {
	if got, want := InEncoding("/中?q=中文&e=😀#文", simplifiedchinese.GBK), "/中?q=%D6%D0%CE%C4&e=%26%23128512%3B#文"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestPathIsEscapedAsInChromium(t *testing.T) {
	const ref, want = "http://a.test/a^b|c?d^e|f#g^h|i", "http://a.test/a%5Eb%7Cc?d^e|f#g^h|i"
	if got := Link(nil, ref); got != want {
		t.Errorf("Link(%q) = %q, want %q", ref, got, want)
	}
}
