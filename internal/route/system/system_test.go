package system

import (
	"context"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"
)

// describe says what s does with each of urls, and what it tries first.
func describe(t *testing.T, s Setting, urls ...string) string {
	t.Helper()
	var parts []string
	if s.Detect {
		parts = append(parts, "detect")
	}
	if s.Offered != "" {
		parts = append(parts, "offered", s.Offered)
	}
	if s.PAC != "" {
		parts = append(parts, s.PAC)
	}
	m, err := s.Manual()
	if err != nil {
		return err.Error()
	}
	for _, raw := range urls {
		u, _ := url.Parse(raw)
		switch {
		case m == nil:
		case m.Bypasses(u, false):
			parts = append(parts, "bypass")
		case u.Scheme == "https":
			parts = append(parts, fmt.Sprint(m.HTTPS))
		default:
			parts = append(parts, fmt.Sprint(m.HTTP))
		}
	}
	return strings.Join(parts, " ")
}

func TestWindowsProxies(t *testing.T) {
	for server, want := range map[string]string{
		"":                                    "",
		" 127.0.0.1:7890 ":                    "[http://127.0.0.1:7890] [http://127.0.0.1:7890]",
		"http://p.test":                       "[http://p.test:80] [http://p.test:80]",
		"http=a.test:1;https=b.test:2;ftp=c":  "[http://a.test:1] [http://b.test:2]",
		"HTTP=a.test:1 https=https://b.test":  "[http://a.test:1] [https://b.test:443]",
		"http=a.test:1,b.test:2":              "[http://a.test:1 http://b.test:2] []",
		"socks=127.0.0.1:10808":               "[socks://127.0.0.1:10808] [socks://127.0.0.1:10808]",
		"http=a.test:1;socks=socks5://[::1]":  "[http://a.test:1] [socks5://[::1]:1080]",
		"http=;https=;ftp=c.test:3;socks=":    "",
		"http=a.test:1;https=li:s3cr3t@b:1e9": "the proxy for https: not a proxy address: want host:port with a plain colon, such as 127.0.0.1:7890, or a URL such as http://host:port",
	} {
		if got := describe(t, windowsSetting(false, "", server, ""), "http://a.test/", "https://a.test/"); got != want {
			t.Errorf("%q: got %q, want %q", server, got, want)
		}
	}
}

func TestBypass(t *testing.T) {
	for _, tt := range []struct{ list, skip, use string }{
		{"", "localhost 127.0.0.1", "a.test wiki"},
		{"<LOCAL>", "wiki wiki:81", "a.test 10.0.0.1 [2001:db8::1]"},
		{"Corp.test", "corp.test corp.test.:81", "a.corp.test mycorp.test"},
		{".a.test; *.b.test,*c.test", "x.a.test x.y.b.test c.test abc.test", "a.test b.test"},
		{"172.16.*;10.*.1.?", "172.16.9.9 10.7.1.2", "172.160.0.1 10.7.1.20"},
		{"169.254/16 10/8 192.168.1.0/24 fd00::/8", "169.254.3.4 10.9.9.9 192.168.1.7 [fd00::1]", "169.0.0.254 192.168.2.1 a.test"},
		{"a.test:81;[2001:db8::1]:81;2001:DB8:0::2", "a.test:81 [2001:db8::1]:81 [2001:db8::2]", "a.test [2001:db8::1]"},
		{"http://a.test;https://b.test", "a.test", "b.test"},
		{"*.例子.test", "a.xn--fsqu00a.test", "a.test"},
		{"<-loopback>", "", "localhost 127.0.0.1"},
		{"localhost;<-loopback>;127.*", "127.0.0.1", "localhost"},
	} {
		m, _ := Setting{HTTP: "p.test", Bypass: tt.list}.Manual()
		for hosts, want := range map[string]bool{tt.skip: true, tt.use: false} {
			for host := range strings.FieldsSeq(hosts) {
				if got := m.Bypasses(&url.URL{Scheme: "http", Host: host}, host == "localhost" || host == "127.0.0.1"); got != want {
					t.Errorf("list %q, host %s: got %v, want %v", tt.list, host, got, want)
				}
			}
		}
	}
}

// The text is written after the form of scutil's output; it was not captured on a Mac.
func TestScutil(t *testing.T) {
	const scoped = `
  __SCOPED__ : <dictionary> {
    en1 : <dictionary> {
      ExceptionsList : <array> {
        0 : a.test
      }
      ProxyAutoConfigEnable : 1
      ProxyAutoConfigURLString : http://other.test/
    }
  }
}
`
	const pac = "  ProxyAutoConfigURLString : http://pac.test/a.pac"
	for _, tt := range []struct{ lines, want string }{
		{"  FTPPassive : 1\n  HTTPEnable : 0\n  HTTPPort : 1\n  HTTPProxy : p.test", ""},
		{"  ProxyAutoConfigEnable : 1\n" + pac, "http://pac.test/a.pac"},
		{"  ProxyAutoConfigEnable : 0\n" + pac, ""},
		{"  ProxyAutoConfigEnable : 1\n  ProxyAutoConfigURLString : " + wpadURL + "\n  ProxyAutoDiscoveryEnable : 1", "detect"},
		{"  ProxyAutoConfigEnable : 1\n" + pac + "\n  ProxyAutoDiscoveryEnable : 1", "detect offered http://pac.test/a.pac"},
		{"  ProxyAutoConfigEnable : 1\n  ProxyAutoConfigJavaScript : f({\n  a : 1\n}\n)", "data:,f%28%7B%0A%20%20a%20:%201%0A%7D%0A%29"},
		{`  ExceptionsList : <array> {
    0 : *.local
    1 : 169.254/16
  }
  ExcludeSimpleHostnames : 1
  HTTPEnable : 1
  HTTPPort : 7890
  HTTPProxy : 127.0.0.1
  HTTPSEnable : 0
  SOCKSEnable : 1
  SOCKSPort : 7891
  SOCKSProxy : ::1`, "[http://127.0.0.1:7890] [socks5://[::1]:7891] bypass bypass bypass"},
	} {
		s := parseScutil("<dictionary> {\n" + tt.lines + scoped)
		if got := describe(t, s, "http://a.test/", "https://a.test/", "http://nas.local/", "http://169.254.1.1/", "http://wiki/"); got != tt.want {
			t.Errorf("%s\ngot %q, want %q", tt.lines, got, tt.want)
		}
	}
}

func TestAnyTextParses(t *testing.T) {
	pieces := rapid.SampledFrom(strings.Split(`a|.|*|:|/|://|=|;|,| |[|]|'|@|1|\|}|> {| : |socks|http|<local>|`+"\n", "|"))
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOf(pieces).Draw(t, "text"), "")
		for _, s := range []Setting{
			windowsSetting(false, "", text, text), parseScutil(text),
			parseGSettings("org.gnome.system.proxy mode 'manual'\norg.gnome.system.proxy.http host " + text),
			kdeSetting(map[string]string{"ProxyType": "1", "httpProxy": text, "NoProxyFor": text}, nil),
		} {
			m, _ := s.Manual()
			if m != nil && slices.ContainsFunc(m.HTTP, func(u *url.URL) bool { return u.Hostname() == "" || u.Port() == "" }) {
				t.Fatalf("%+v gives %v", s, m.HTTP)
			}
		}
	})
}

func TestDetectPrefersTheFirstMethod(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		after := func(d time.Duration, address string) detector {
			return func(context.Context) string { time.Sleep(d); return address }
		}
		for _, tt := range []struct {
			dhcp, dns detector
			want      string
			took      time.Duration
		}{
			{after(0, ""), after(0, ""), "", 0},
			{after(lesserWait/2, "a"), after(0, "b"), "a b", lesserWait / 2},
			{after(time.Minute, ""), after(0, "b"), "b", lesserWait},
		} {
			start := time.Now()
			if got := strings.Join(detect(t.Context(), []detector{tt.dhcp, tt.dns}), " "); got != tt.want || time.Since(start) != tt.took {
				t.Errorf("got %q in %v, want %q in %v", got, time.Since(start), tt.want, tt.took)
			}
		}
		time.Sleep(time.Minute)
	})
}
