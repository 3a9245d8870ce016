package pac

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"strings"
	"testing"
	"time"
	"unicode/utf16"

	"go.uber.org/goleak"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func addrs(texts ...string) (list []netip.Addr) {
	for _, text := range texts {
		list = append(list, netip.MustParseAddr(text))
	}
	return list
}

// offline fills in opts so that a script touches no network and no slow machine fails it.
func offline(opts Options) Options {
	if opts.Resolve == nil {
		opts.Resolve = func(_ context.Context, host string) ([]netip.Addr, error) {
			if host == "wiki.test" {
				return addrs("2001:db8::7", "10.1.2.3"), nil
			}
			return nil, errors.New("no such host")
		}
	}
	opts.LocalAddrs = func() []netip.Addr { return addrs("2001:db8::9", "192.168.1.9") }
	if opts.Timeout == 0 {
		opts.Timeout = time.Minute
	}
	return opts
}

func load(t testing.TB, source string, opts Options) *Script {
	t.Helper()
	s, err := Load(t.Context(), []byte(source), offline(opts))
	if err != nil {
		t.Fatalf("Load(%.300q): %v", source, err)
	}
	t.Cleanup(s.Close)
	return s
}

func mustParse(raw string) *url.URL {
	u, err := url.Parse(raw)
	if err != nil {
		panic(err)
	}
	return u
}

// find returns the script's answer, or its error's text.
func find(s *Script, rawURL string) string {
	raw, err := s.FindProxy(context.Background(), mustParse(rawURL))
	if err != nil {
		return err.Error()
	}
	return raw
}

func entry(body string) string { return "function FindProxyForURL(url, host) {\n" + body + "\n}" }

func TestHelpers(t *testing.T) {
	t.Parallel()
	// A Friday, and still Thursday in GMT.
	now := time.Date(2027, 1, 1, 2, 30, 15, 0, time.FixedZone("", 8*3600))
	s := load(t, entry(`return String((0, eval)("host => " + unescape(url.split("?")[1]))(host))`), Options{Now: func() time.Time { return now }})
	for want, exprs := range map[string][]string{
		"true": {`shExpMatch("a.b.test", "*.test")`, `shExpMatch("ab", "a?")`, `shExpMatch("b.test", "(a|b).test")`,
			`shExpMatch("10.7", "10.[0-9]")`, `shExpMatch("", "*")`, `shExpMatch(null, "n*")`, `dnsDomainIs("notwiki.test", "wiki.test")`,
			`dnsDomainIs(host, host)`, `dnsDomainIs(host, "")`, `dnsDomainIs(host, "i.test")`,
			`isPlainHostName("wiki")`, `localHostOrDomainIs("wiki", "wiki.test")`, `isResolvable("WIKI.test")`, `isResolvableEx(host)`,
			`isInNet(host, "10.9.9.9", "255.0.0.0")`, `isInNet("200.1.1.1", "200.0.0.0", "255.0.0.0")`,
			`isInNetEx("2001:db8::7", "2001:db8::/32")`, `isInNetEx("10.1.2.3", "10.9.0.0/8")`,
			`weekdayRange("FRI")`, `weekdayRange("THU", "GMT")`, `weekdayRange("THU", "MON")`, `dateRange(1)`, `dateRange("JAN")`,
			`dateRange(2026, "GMT")`, `dateRange("NOV", "FEB")`, `dateRange(25, 5)`, `dateRange(24, "DEC", 2, "JAN")`, `dateRange(1, "JAN")`,
			`dateRange("DEC", 2026, "MAR", 2027)`, `dateRange(1, "JUN", 2026, 1, "JAN", 2027)`,
			`timeRange(2)`, `timeRange(18, "GMT")`, `timeRange(1, 2)`, `timeRange(22, 0, 2, 30)`, `timeRange(2, 30, 15, 2, 30, 15)`},
		"false": {`shExpMatch("axtest", "a.test")`, `shExpMatch("A", "a")`, `shExpMatch("a.test.x", "*.test")`, `shExpMatch("a", "a?")`,
			`dnsDomainIs("test", ".test")`, `dnsDomainIs(host, "." + host)`, `dnsDomainIs(host, /t/)`,
			`isPlainHostName("::1")`, `isPlainHostName(host)`, `localHostOrDomainIs("wiki.x", "wiki.test")`,
			`isResolvable("gone.test")`, `isInNet("gone.test", "0.0.0.0", "0.0.0.0")`, `isInNet(null, "0.0.0.0", "0.0.0.0")`,
			`isInNet("::1", "0.0.0.0", "0.0.0.0")`, `isInNet(host, "10.0.0.0", "8")`, `isInNetEx("::1", "10.0.0.0/8")`, `isInNetEx()`,
			`sortIpAddressList("x")`, `weekdayRange("SAT", "THU")`, `weekdayRange("fri")`, `dateRange("FEB", "DEC")`, `dateRange()`,
			`dateRange(2, "JAN", 31, "DEC")`, `timeRange(22, 6)`, `timeRange(2, 31, 2, 29)`},
		"10.1.2.3":                  {`dnsResolve(host)`, `dnsResolve("10.1.2.3")`},
		"null":                      {`dnsResolve("gone.test")`, `dnsResolve()`},
		"":                          {`dnsResolveEx("gone.test")`},
		"2001:db8::7;10.1.2.3":      {`dnsResolveEx(host)`},
		"192.168.1.9":               {`myIpAddress()`},
		"2001:db8::9;192.168.1.9":   {`myIpAddressEx()`},
		"::2;::10;9.0.0.1;10.0.0.1": {`sortIpAddressList("10.0.0.1; ::10;9.0.0.1;::2")`},
		"2":                         {`dnsDomainLevels("a.b.c")`, `convert_addr("0.0.0.2")`},
		"1.0":                       {`getClientVersion()`},
	} {
		for _, expr := range exprs {
			if got := find(s, "http://wiki.test/?"+url.PathEscape(expr)); got != want {
				t.Errorf("%s = %q, want %q", expr, got, want)
			}
		}
	}
}

func inUTF16(s string, bigEndian bool) string {
	var b []byte
	for _, u := range utf16.Encode([]rune(s)) {
		if bigEndian {
			u = u<<8 | u>>8
		}
		b = append(b, byte(u), byte(u>>8))
	}
	return string(b)
}

func TestScriptsThatBrowsersRun(t *testing.T) {
	t.Parallel()
	ok := entry(`return "ok"`)
	for name, source := range map[string]string{
		"modern":         entry("const o = {a: ['ok']}; for (const x of o?.a ?? []) if (/^(?=w)(?<n>w)(?<!x)/.test(host)) return `${x}`"),
		"UTF-8 mark":     "\ufeff// 代理\r\n" + ok,
		"UTF-16LE":       inUTF16("\ufeff// 代理\r\n"+ok, false),
		"UTF-16BE":       inUTF16("\ufeff// 代理\r\n"+ok, true),
		"Latin-1":        "// caf\xe9 \x85 x y\n" + entry("alert('caf\xe9'); return 'ok'"),
		"GBK":            "/* \xb4\xfa\xc0\xed */ // \x81\x5c\n" + ok,
		"CR line ends":   "// x\r" + ok,
		"terminators":    ok + "\x1a\x00",
		"no-break space": "\u00a0" + ok,
		"HTML comments":  "<!-- hide\n" + ok + "\n--> shown",
		"RegExp.$1":      entry(`/^(w)(x)?/.test(host); return RegExp.$1 + RegExp.$2 + RegExp.rightContext == "wiki.test" ? "ok" : "no"`),
		"$1 after match": entry(`"-ok".match(/-(..)/); return RegExp["$1"]`),
		"sloppy":         entry(`with ({a: 010}) b = a; if (b == 8) { function f() { return arguments.callee && unescape("%6Fk") } } return f()`),
		"legacy library": entry(`var r = /x/; r.compile("w"); return r.test(host) && new Date().getYear() && escape("xok").substr(1)`),
		"packed":         `eval("function FindProxyForURL() { return 'ok' }")`,
		"own helper":     `function dnsResolve() { return "1.2.3.4" }` + entry(`return isInNet(host, "1.0.0.0", "255.0.0.0") && "ok"`),
		"const helper":   `const isInNet = () => "ok";` + entry(`return isInNet()`),
		"built-in names": `var Map = 1, Math = 1, Proxy = "ok", String = 2;` + entry(`return shExpMatch(host, "w*") && Proxy`),
		"own endsWith":   `String.prototype.endsWith = function () {};` + entry(`return dnsDomainIs(host, ".test") && "ok"`),
		"profile table": `var FindProxyForURL = function (p) { return function (u, h) { "use strict"; return p["+a"](h) } }({"+a": function (host) {` +
			strings.Repeat(`if (/(?:^|\.)x\.test$/.test(host)) return "no";`, 20) + `if (/(?:^|\.)wiki\.test$/.test(host)) return "ok"; }});`,
		"Ex only":      `function FindProxyForURLEx() { return "ok" }`,
		"Ex ignored":   `function FindProxyForURLEx() { return "no" }` + ok,
		"assigned":     `this.FindProxyForURL = function () { return new String("ok") }`,
		"const entry":  `const FindProxyForURL = () => "ok"`,
		"$1 by alias":  entry(`var R = RegExp; /(ok)/.test("ok"); return R["$" + 1]`),
		"long else-if": entry(strings.Repeat("if (host.length == 1) return 'no'; else ", 7000) + "return 'ok'"),
		"several MB":   entry(strings.Repeat("if (shExpMatch(host, '*.some-blocked-site.test')) return 'no';"+strings.Repeat(" ", 300)+"\nelse ", 8000) + "return 'ok'"),
	} {
		if got := find(load(t, source, Options{}), "http://wiki.test/"); got != "ok" {
			t.Errorf("%s: got %q, want ok", name, got)
		}
	}
}

func TestErrors(t *testing.T) {
	t.Parallel()
	rules := strings.Repeat("if (host == 'x') return 'no';\n", 20)
	for _, tt := range []struct{ source, want string }{
		{" \n", "empty"},
		{"<!DOCTYPE html><title>Sign in</title>", "HTML page"},
		{"var a;", "does not define"},
		{inUTF16(rules, false), "no byte order mark"},
		{inUTF16(rules, true), "no byte order mark"},
		{"\nvar caf\xe9;", "save the script as UTF-8"},
		{strings.Repeat(" ", MaxSize+1), "16 MB"},
		{"\r\n\r\nvar = ;", "line 3: SyntaxError"},
		{"function FindProxyForURL() {\nreturn 'DIR", "line 2: SyntaxError"},
		{"\nmissing();", "line 2: ReferenceError"},
		{entry("\nreturn missing();"), "line 3: ReferenceError"},
		{entry("\nreturn dnsDomainIs(null, 'a');"), "line 3: TypeError"},
		{entry("\nreturn shExpMatch(host, '(');"), "line 3: SyntaxError"},
		{entry(rules + "return missing();"), "line 22: ReferenceError"},
		{entry("timeRange(1, 2, 3)"), "timeRange takes"},
		{entry(""), "returned nothing"},
		{entry("return 7"), "type number"},
		{entry("return 'x'.repeat(1e5)"), "more than 64 KB"},
		{entry(`throw "a\x1b[2J"`), "a [2J"},
		{"var a = " + strings.Repeat("!", 300_000), "stack overflow"},
	} {
		s, err := Load(t.Context(), []byte(tt.source), offline(Options{}))
		if err == nil {
			_, err = s.FindProxy(t.Context(), mustParse("http://wiki.test/"))
			s.Close()
		}
		if _, ok := errors.AsType[*Error](err); !ok || !strings.Contains(err.Error(), tt.want) {
			t.Errorf("%.60q: got error %v, want %q", tt.source, err, tt.want)
		}
	}
}

func TestArgumentsAndNull(t *testing.T) {
	t.Parallel()
	s := load(t, entry(`return host == "null.test" ? null : url + " " + host`), Options{})
	for in, want := range map[string]string{
		"https://u:p@Wiki.TEST:443/a?q=1#f": "https://wiki.test/ wiki.test",
		"https://wiki.test:8443/a":          "https://wiki.test:8443/ wiki.test",
		"http://wiki.test:80":               "http://wiki.test/ wiki.test",
		"http://wiki.test/a/../中?q=文'#f":    "http://wiki.test/%E4%B8%AD?q=%E6%96%87' wiki.test",
		"http://中文.test/":                   "http://xn--fiq228c.test/ xn--fiq228c.test",
		"http://[2001:DB8:0::1]:81/":        "http://[2001:db8::1]:81/ 2001:db8::1",
		"http://null.test/":                 "",
	} {
		if got := find(s, in); got != want {
			t.Errorf("%s: got %q, want %q", in, got, want)
		}
	}
}

func TestAlert(t *testing.T) {
	t.Parallel()
	var got []string
	s := load(t, entry(`alert("a\nb"); for (var i = 0; i < 1000; i++) console.log(i, host); return ""`),
		Options{Alert: func(m string) { got = append(got, m) }})
	find(s, "http://a.test/")
	find(s, "http://a.test/")
	if len(got) != 2*maxAlerts || fmt.Sprint(got[:2]) != "[a b 0 a.test]" {
		t.Errorf("got %d alerts, %.40q, want %d", len(got), fmt.Sprint(got), 2*maxAlerts)
	}
}
