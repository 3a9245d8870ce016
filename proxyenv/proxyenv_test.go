package proxyenv

import (
	"fmt"
	"net/url"
	"slices"
	"strings"
	"testing"
)

func TestParseProxy(t *testing.T) {
	for _, tt := range []struct{ in, want, password string }{
		{" P.test:3128\r", "http://p.test:3128", ""},
		{`"HTTPS://p.test/"`, "https://p.test:443", ""},
		{"socks5h://[::1]", "socks5h://[::1]:1080", ""},
		{`http://CORP\u:p@s:s#/?%@p.test:1`, "http://p.test:1", "p@s:s#/?%"},
		{"u:a%40b@p.test", "http://p.test:80", "a@b"},
		{"u:a://b@p.test", "http://p.test:80", "a://b"},
	} {
		u, err := ParseProxy(tt.in)
		if err != nil {
			t.Fatalf("ParseProxy(%q): %v", tt.in, err)
		}
		if password, _ := u.User.Password(); u.Scheme+"://"+u.Host != tt.want || password != tt.password {
			t.Errorf("ParseProxy(%q) = %v, want %s with password %q", tt.in, u, tt.want, tt.password)
		}
	}
}

func TestMistypedProxy(t *testing.T) {
	for _, in := range []string{
		"7890", ":7890", "http://7890", "socks5://7890/", "７８９０", "127.0.0.1：7890", "localhost：7890",
		"http://127.0.0.1：7890", "http：//127.0.0.1:7890", "127.0.0.1 7890", "127.0.0.1\u30007890", "127.0.0.1，7890",
	} {
		if u, err := ParseProxy(in); err == nil || !strings.Contains(err.Error(), "127.0.0.1:7890") {
			t.Errorf("ParseProxy(%q) = %v, %v; want an error that shows 127.0.0.1:7890", in, u, err)
		}
	}
}

func TestReadNamesTheBadVariable(t *testing.T) {
	for _, value := range []string{"ftp://u:secret@p", "ws://u:secret@p", "u:secret", "http://u:secret@", "u:secret@p:99999", "u:secret@a b", "http://:80", "a:1;b:2"} {
		_, err := Read([]string{"HTTPS_PROXY=" + value})
		if err == nil || !strings.HasPrefix(err.Error(), "HTTPS_PROXY: ") || strings.Contains(err.Error(), "secret") {
			t.Errorf("%s: got error %v", value, err)
		}
	}
}

func TestRead(t *testing.T) {
	for env, want := range map[string]string{
		"": "{<nil> <nil> }",
		"http_proxy=a:1 HTTP_PROXY=b:2 NO_PROXY=x":    "{http://a:1 <nil> x}",
		"HTTPS_PROXY=b:2 https_proxy= ALL_PROXY=c:3":  "{http://c:3 http://b:2 }",
		"HTTP_PROXY=a:1 REQUEST_METHOD=GET":           "{<nil> <nil> }",
		"Http_Proxy=a:1 https_proxy=a:1 all_proxy=::": "{http://a:1 http://a:1 }",
	} {
		if got, err := Read(strings.Fields(env)); err != nil || fmt.Sprint(got) != want {
			t.Errorf("Read(%s) = %v, %v, want %s", env, got, err, want)
		}
	}
}

var bypasses = []struct{ list, match, miss string }{
	{"", "", "a.test"},
	{"x, *", "a.test [::1] 10.0.0.1", ""},
	{" A.test , ,.b.test", "a.test x.a.test A.TEST.:81 b.test x.b.test", "xa.test test"},
	{"*.a.test", "x.y.a.test", "a.test"},
	{"a.test:8080 b.test:80", "a.test:8080 b.test", "a.test b.test:81"},
	{"::1;[2001:db8::1]:81", "[0::1] [2001:db8::1]:81", "[2001:db8::1]"},
	{"10.0.0.0/8,fd00::/8", "10.1.2.3 [fd00::1] [::ffff:10.0.0.1]", "11.0.0.1 10.test"},
	{"192.168.*,0.1", "192.168.1.1", "192.168.test 10.0.0.1"},
	{"<local>", "wiki", "wiki.test [::1]"},
	{"http://中文.test/", "xn--fiq228c.test 中文.test", ""},
	{"*.中文.TEST", "a.xn--fiq228c.test a.中文.test", "中文.test"},
	{".,10.0.0.0/99,[", "", "a.test 10.0.0.0"},
}

func TestBypass(t *testing.T) {
	for _, tt := range bypasses {
		for want, hosts := range map[bool]string{true: tt.match, false: tt.miss} {
			for host := range strings.FieldsSeq(hosts) {
				if got := ParseBypass(tt.list).Match(&url.URL{Scheme: "http", Host: host}); got != want {
					t.Errorf("ParseBypass(%q).Match(%s) = %v, want %v", tt.list, host, got, want)
				}
			}
		}
	}
}

func FuzzParseBypass(f *testing.F) {
	for _, tt := range bypasses {
		f.Add(tt.list, "b.test", "a.test")
	}
	f.Fuzz(func(t *testing.T, a, b, host string) {
		match := func(list string) bool { return ParseBypass(list).Match(&url.URL{Scheme: "http", Host: host}) }
		if match(a+","+b) != (match(a) || match(b)) {
			t.Errorf("for %q, the lists %q and %q affect each other", host, a, b)
		}
	})
}

func TestChildAndReplace(t *testing.T) {
	parent := strings.Fields("Path=/bin LC_ALL=C TOKEN=x Https_Proxy=old no_proxy=* npm_config_proxy=old")
	ours := strings.Fields("http_proxy=//r HTTP_PROXY=//r https_proxy=//r HTTPS_PROXY=//r all_proxy=//r ALL_PROXY=//r")
	relay := &url.URL{Host: "r"}
	if got, want := Child(parent, relay), slices.Concat(parent[:2], ours); !slices.Equal(got, want) {
		t.Errorf("Child = %q, want %q", got, want)
	}
	if got, want := Replace(parent, relay), slices.Concat(parent[:3], ours); !slices.Equal(got, want) {
		t.Errorf("Replace = %q, want %q", got, want)
	}
	if got := Child(parent[2:], nil); got == nil || len(got) > 0 {
		t.Errorf("Child = %#v, want an empty environment", got)
	}
}
