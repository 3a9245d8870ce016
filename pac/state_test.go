package pac

import (
	"testing"
	"time"
)

// Long runs of like rules invite shortcuts, and each of these scripts defeats one.
func TestRulesRunAsWritten(t *testing.T) {
	t.Parallel()
	rules := func(test string) string { return repeat(12, "if ("+test+") return 'PROXY p:1';\n") }
	for _, tt := range []struct{ name, top, body, want string }{
		{"list, not text", ``, `host = host.split(".");` + rules(`host.includes("k%d")`), "DIRECT DIRECT"},
		{"match, not text", ``, `var m = host.match(/k\d+/);` + rules(`m === "k%d"`), "DIRECT DIRECT"},
		{"unreached test", ``, `url = null; if (host == "xk0.test") return "early";` + rules(`url.includes("k%d")`), "early early"},
		{"subject read each time", `var n = 0, o = { toString() { return "k" + n++ % 3 } }`, rules(`o == "z%d"`) + `return "" + n;`, "12 24"},
		{"sticky expression", `var r = /x/y`, rules(`host == "k%d"`) + `return "" + r.test(host);`, "true false"},
		{"undeclared counter", ``, `n = typeof n == "number" ? n + 1 : 1;` + rules(`host == "k%d"`) + `return "" + n;`, "1 2"},
		{"own dnsResolve", `var n = 0; function dnsResolve() { n++ }`, rules(`isInNet(host, "10.0.0.%d", "255.0.0.0")`) + `return "" + n;`, "12 24"},
	} {
		s := load(t, tt.top+";\n"+entry(tt.body+"return 'DIRECT';"), Options{})
		if got := find(s, "http://xk0.test/") + " " + find(s, "http://xk0.test/"); got != tt.want {
			t.Errorf("%s: two calls gave %q, want %q", tt.name, got, tt.want)
		}
	}
}

func TestStateLastsFromCallToCall(t *testing.T) {
	t.Parallel()
	for _, tt := range []struct{ top, body string }{
		{`var n = 0`, `return "" + n++`},
		{`var n = 0`, `return ++n + ""`},
		{`var n = 0`, `if (host) ++n; return "" + n`},
		{`var n = 0`, "var a = 1\n++n\nreturn '' + n"},
		{`var n = 0`, `n = n + 1; return "" + n`},
		{`var n = 0`, `var a = n += 1; return "" + a`},
		{`var n = 0`, `var a = n; n = 1; return "" + a`},
		{`var n = 0`, `if (!host) { n = 5; } var a = n; n = 1; return "" + a`},
		{`var n = 0`, `if (!host) n = 5; var a = n; n = 1; return "" + a`},
		{`var n = 0`, `switch (1) { case 0: n = 5; case 1: var a = n; } n = 1; return "" + a`},
		{`var n = 0`, `var a = n; for (n in {x: 1}); return "" + a`},
		{`var n = 0`, `[n] = [n + 1]; return "" + n`},
		{`var n = 0`, "return `${n++}`"},
		{`var n = 0`, `return eval("'' + n++")`},
		{`var n = 0; function get() { return n }`, `var a = get(); n = 1; return "" + a`},
		{`var n = 0, get = () => n`, `var a = get(); n = 1; return "" + a`},
		{`var n = 0`, `var a = this.n; n = 1; return "" + a`},
		{`var o = {n: 0}`, `var p = o; p.n++; return "" + o.n`},
		{`var o = {n: 0}`, `return "" + ++o["n"]`},
		{`var o = {n: 0}`, `var a = o.n; delete o.n; return "" + a`},
		{`var o = {n: 0, get a() { return this.n++ }}`, `return "" + o.a`},
		{`var a = ["x", "y"]`, `a.push(a.shift()); return a[0]`},
		{`var a = ["x", "y"]`, `return a["rev" + "erse"]()[0]`},
		{`var a = ["x", "y"], f = a.pop.bind(a)`, `return f()`},
		{`var a = ["x", "y"], f = () => a.pop()`, `return f()`},
		{`var m = new Map`, `return "" + m.set(m.size, 1).size`},
		{`var f = (function () { var n = 0; return function () { return n++ } })()`, `return "" + f()`},
		{`var f = (function (n) { return () => n++ })(0)`, `return "" + f()`},
		{`let n = 0; const f = () => n++`, `return "" + f()`},
		{`var g = (function* () { yield "a"; yield "b" })()`, `return g.next().value`},
		{`var it = ["a", "b"].values()`, `for (var x of it) return x`},
		{`var n = 0`, `if (!host) { let n = 5 } return "" + n++`},
		{`var n = 0`, `for (let n = 0; n < 1; n++); return "" + n++`},
		{`var n = 0, g = this`, `var a = g.n; n = 1; return "" + a`},
		{``, `FindProxyForURL = function () { return "b" }; return "a"`},
		{``, `var a = isResolvable(""); dnsResolve = function () { return "1.2.3.4" }; return "" + a`},
		{`var r = /a/g`, `return "" + r.test("a")`},
		{`var r = new RegExp("a", "g")`, `return "" + r.test("a")`},
		{``, `return "" + Math.random()`},
		{``, `for (var t = Date.now(); t == Date.now(););  return "" + t`},
		{``, `return "" + timeRange(1)`},
	} {
		var now time.Time
		s := load(t, tt.top+";\n"+entry(tt.body), Options{Now: func() time.Time { now = now.Add(time.Hour); return now }})
		if a, b := find(s, "http://a.test/"), find(s, "http://a.test/"); a == b {
			t.Errorf("%s; %s: got %q twice", tt.top, tt.body, a)
		}
	}
}
