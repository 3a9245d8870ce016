package pac

import (
	"fmt"
	"math/rand/v2"
	"os/exec"
	"strings"
	"testing"

	"pacfetch/internal/test/testnet"
)

type generator struct {
	*rand.Rand
	modern bool // pactester runs only ES3
}

func newGenerator(seed uint64) generator { return generator{Rand: rand.New(rand.NewPCG(seed, seed))} }

func (g generator) pick(choices ...string) string { return choices[g.IntN(len(choices))] }

func (g generator) domain() string {
	return g.pick("a", "b", "ab", "c-d", "www", "e", "f") + g.pick("", ".a", ".b", ".e") + g.pick(".test", ".x.test", ".y.test")
}

func (g generator) url() string {
	return g.pick("http://"+g.domain()+g.pick("/", "/a/b", ":81/?q=a.test"), "https://"+g.domain()+"/", "http://wiki/", "http://10.1.2.3/")
}

func (g generator) condition() string {
	d := g.domain()
	if g.modern && g.IntN(4) == 0 {
		return fmt.Sprintf(g.pick(`host.endsWith(%q)`, `host.startsWith(%q)`, `url.includes(%q)`), d)
	}
	if g.IntN(12) == 0 {
		return "(" + g.condition() + g.pick(" || ", " || ", " && ") + g.condition() + ")"
	}
	re := strings.ReplaceAll(d, ".", `\.`)
	if g.IntN(15) == 0 { // not indexed
		return g.pick(`isPlainHostName(host)`, `dnsDomainLevels(host) > 3`, `isInNet(host, "10.1.9.9", "255.255.0.0")`,
			`host == "`+d+`" + ""`, `url.indexOf("`+d+`") > 7`, `shExpMatch(host, "?.`+d+`")`, `shExpMatch(host, "[ab].`+d+`")`,
			`host == "`+d+`" && url.length > 20`, `/`+d+`/i.test(host)`)
	}
	return g.pick(`host == "`+d+`"`, `dnsDomainIs(host, '.`+d+`')`, `dnsDomainIs(lower, "`+d+`")`, `shExpMatch(host, "*.`+d+`")`,
		`shExpMatch(url, "*://`+d+`/*")`, `shExpMatch(url, "http:*`+d+`*b")`, `shExpMatch(host, "`+d+`")`,
		`localHostOrDomainIs(host, "`+d+`.z")`, `url.indexOf("/`+d+`") != -1`, `dnsDomainIs(host.toLowerCase(), "`+d+`")`,
		`/(?:^|\.)`+re+`$/.test(host)`, `/^http:\/\/.*`+re+`/.test(url)`, `/`+re+`\/a/.test(url)`)
}

// script returns rules joined in all the ways that people and generators join them.
func (g generator) script() string {
	var b strings.Builder
	b.WriteString("var lower = host.toLowerCase(), proxy = 'PROXY v:1';\n")
	for i := range 60 {
		if i > 0 {
			b.WriteString(g.pick("", "", "else ", "else /* if */ "))
		}
		if g.IntN(20) == 0 {
			b.WriteString("if (url.length % 2) ")
		}
		condition := g.condition()
		for g.IntN(4) == 0 {
			condition += " ||\n" + g.condition()
		}
		if g.IntN(25) == 0 { // a chain of its own
			for range minIndexed {
				condition += " || " + g.condition()
			}
			condition = g.pick("", "!") + "(" + condition + ") && url.length % 3 == 0"
		}
		result := g.pick("proxy", `proxy + 1e+1`, fmt.Sprintf(`"PROXY p%d:1"`, i), fmt.Sprintf(`'SOCKS s%d:1'`, i))
		fmt.Fprintf(&b, "if (%s) "+g.pick("return %s;\n", "{ return %s }\n", "return %s // }\n", "{\nreturn %s;\n}"), condition, result)
	}
	// pactester would otherwise ask the real DNS.
	return "function dnsResolve() { return null }\n" + entry(b.String()+"return 'DIRECT';")
}

func TestIndexedRulesAnswerAsWritten(t *testing.T) {
	t.Parallel()
	g, indexed := newGenerator(1), 0
	g.modern = true
	for range 25 {
		source := g.script()
		fast, plain := load(t, source, Options{}), load(t, source+"\neval;", Options{})
		if indexed += len(fast.pool.prog.rules); len(plain.pool.prog.rules) > 0 {
			t.Fatal("the reference script was indexed")
		}
		for range 25 {
			if u := g.url(); find(fast, u) != find(plain, u) {
				t.Fatalf("%s: got %q, want %q, from\n%s", u, find(fast, u), find(plain, u), source)
			}
		}
	}
	if indexed < 25 {
		t.Errorf("only %d runs were indexed", indexed)
	}
}

func TestIndexedScansAnswerAsWritten(t *testing.T) {
	t.Parallel()
	g := newGenerator(3)
	for loop, indexed := range map[string]bool{
		`{ e = list[i]; if (host == e || host.endsWith('.' + e)) return i % 2 ? e : "x"; }`:     true,
		`if (dnsDomainIs(host, list[i])) { return "" + i }`:                                     true,
		`{ if (shExpMatch(host, list[i]) || shExpMatch(host, "*." + list[i])) return i + ""; }`: true,
		`{ if (host == list[i]) return "a"; e += i; }`:                                          false,
		`if (host == list[i]) return "a"; else e += i;`:                                         false,
		`if (host == list[i] || i == 9) return "" + i;`:                                         false,
		`if (shExpMatch(url, "*" + list[i] + "*")) return "" + i;`:                              false,
	} {
		for range 3 {
			var list strings.Builder
			for range 30 {
				fmt.Fprintf(&list, "%q,", g.pick("", "", "", "*.", "?", "", "", "", "", "wiki|")+g.domain())
			}
			source := "var list = [" + list.String() + "];" + entry(`var e = ""; for (var i = 0; i < list.length; i++) `+loop+"\nreturn e + i")
			if ts := tokenize(source); !isStateless(ts) || (indexScans(source, ts) != source) != indexed {
				t.Fatalf("%s: want indexed = %v", loop, indexed)
			}
			fast, plain := load(t, source, Options{}), load(t, source+"\neval;", Options{})
			for range 15 {
				if u := g.url(); find(fast, u) != find(plain, u) {
					t.Fatalf("%s: got %q, want %q, from\n%s", u, find(fast, u), find(plain, u), source)
				}
			}
		}
	}
}

func TestOtherScansAnswerAsWritten(t *testing.T) {
	t.Parallel()
	g := newGenerator(5)
	for code, want := range map[string]string{
		`for (const e of list) if (dnsDomainIs(host, e)) return e;`:                                 "__pacRest",
		`for (var e of list) { if (host === e || host.endsWith("." + e)) { return e } } return e;`:  "__pacRest",
		`if (list.some(e => shExpMatch(host, "*" + e))) return "some";`:                             "__pacRest",
		`var own = [LIST]; for (var i = 0; i < own.length; i++) if (host == own[i]) return "" + i;`: "__pacList",
		`var own = new Array(LIST).slice(host.length); return own[0];`:                              "__pacList",
		`return list.some(e => host == e || e < host) + ""`:                                         "",
		`return list.some((e, i) => host == e) + ""`:                                                "",
		`var n = 0; for (const e of list) { n++; if (host == e) return "" + n; }`:                   "",
	} {
		var list strings.Builder
		for range 30 {
			fmt.Fprintf(&list, "%q,", g.domain())
		}
		source := strings.ReplaceAll("var list = [LIST];"+entry(code+"\nreturn 'none'"), "LIST", list.String())
		if got := indexScans(source, tokenize(source)); !strings.Contains(got, want) || want == "" && got != source {
			t.Fatalf("%s became\n%s\nwant %q in it", code, got, want)
		}
		fast, plain := load(t, source, Options{}), load(t, source+"\neval;", Options{})
		for range 20 {
			if u := g.url(); find(fast, u) != find(plain, u) {
				t.Fatalf("%s: got %q, want %q, from\n%s", u, find(fast, u), find(plain, u), source)
			}
		}
	}
}

func TestIndexedNetworksAnswerAsWritten(t *testing.T) {
	t.Parallel()
	g := newGenerator(4)
	ip := func() string {
		return g.pick("10.", "200.") + g.pick("1.", "129.") + g.pick("2.", "3.") + g.pick("0", "3")
	}
	for range 8 {
		subject := g.pick("host", "dnsResolve(host)")
		body := strings.Repeat("if (host == 'early.test') return 'early';\n", minIndexed)
		for i := range 30 {
			mask := g.pick("255.255.255.255", "255.255.255.254", "255.255.255.0", "255.128.0.0")
			if i > minIndexed && g.IntN(8) == 0 {
				mask = g.pick("255.0.255.0", "0.0.0.0", "8")
			}
			body += fmt.Sprintf("if (isInNet(%s, '%s', %q)) return '%d';\n", subject, ip(), mask, i)
		}
		source := entry(body + "return ''")
		fast, plain := load(t, source, Options{}), load(t, source+"\neval;", Options{})
		if find(fast, "http://early.test"); len(fast.pool.world.lookups) > 0 || len(fast.pool.prog.rules) < 2 {
			t.Fatalf("made %d early lookups, with %d runs indexed", len(fast.pool.world.lookups), len(fast.pool.prog.rules))
		}
		for range 30 {
			if u := "http://" + g.pick(ip(), ip(), "wiki.test", "gone.test", "[::1]"); find(fast, u) != find(plain, u) {
				t.Fatalf("%s: got %q, want %q, from\n%s", u, find(fast, u), find(plain, u), source)
			}
		}
	}
}

func TestRulesThatMustNotBeIndexed(t *testing.T) {
	t.Parallel()
	rules := strings.Repeat("if (dnsDomainIs(host, 'x')) return 'ok';\n", 20)
	for _, source := range []string{
		`function dnsDomainIs() { return true }` + entry(rules),
		`this["dnsDomainIs"] = function () { return true };` + entry(rules),
		entry(rules + "if (host == 'a.test') return 'ok';\nif (dnsDomainIs(hots, 'x')) return 'no';"),
		entry(rules + "if (host == 'a.test') return 'o'\n+ 'k';"),
		entry(rules + "if (host == 'a.test') return 'ko'\n.split('').reverse().join('');"),
		`Function("dnsDomainIs = () => true")();` + entry(rules),
		"function FindProxyForURL(URL, host) {" + rules + "if (host == 'a.test') return 'ok'; if (url == 'x') return 'no'; }",
		entry("host = 7;" + strings.Repeat("if (host == '07') return 'ok';", 20)),
		entry("host = null; try {" + rules + "} catch (e) { return e instanceof TypeError && 'ok' }"),
		entry("var host = undefined; if (shExpMatch(host, 'undef*')) return 'ok';" + rules),
		entry("var list = ['xa']; return " + strings.Repeat("list.includes('a') || ", 20) + "'ok';"),
		`String.prototype.endsWith = () => true;` + entry(strings.Repeat("if (host.endsWith('x')) return 'ok';", 20)),
		`String.prototype.endsWith = () => true; var list = Array(20).join("x,").split(",");` +
			entry("for (var i = 0; i < list.length; i++) if (host.endsWith(list[i])) return i ? 'no' : 'ok';"),
		`function make() { var a = [` + strings.Repeat("'ok',", 20) + `]; return a } make()[0] = 'no';` + entry("return make()[0]"),
	} {
		s := load(t, source, Options{})
		for _, u := range []string{"http://b.test/", "http://c.test/"} {
			find(s, u) // a list is indexed once it has been used twice
		}
		if got := find(s, "http://a.test/"); got != "ok" {
			t.Errorf("got %q from\n%s", got, source)
		}
	}
}

func TestCommonFormsAreIndexed(t *testing.T) {
	t.Parallel()
	rules := strings.Repeat("if (dnsDomainIs(host, 'x')) return 'PROXY ' + p;\n", 20)
	for _, source := range []string{
		entry("var half = Math.floor(host.length) / 2; if (half) /[/']/.test(url);" + rules),
		entry("var p = `a${ {b: `${host}'`}.b }:1`;" + rules),
		entry("\u00a0\u3000" + rules),
		entry("if (isPlainHostName(host)" + strings.Repeat(" || (localHostOrDomainIs(host, 'a.b'))", 20) + ") alert(1)"),
		"function FindProxyForURL(u, h) {" + strings.Repeat("if (h == 'x' || shExpMatch(u, '*y')) return '';", 20) + "}",
	} {
		if got, sets := indexRules(source, tokenize(source)); len(sets) != 1 || len(sets[0].outcomes) < 20 {
			t.Errorf("%s\nbecame\n%s\nwant one lookup", source, got)
		}
	}
}

func TestAgreesWithPactester(t *testing.T) {
	t.Parallel()
	pactester := testnet.Program(t, "pactester")
	g, dir := newGenerator(2), t.TempDir()
	for range 15 {
		source := g.script()
		s := load(t, source, Options{})
		var urls, got strings.Builder
		for range 25 {
			u := g.url()
			fmt.Fprintln(&urls, u)
			fmt.Fprintln(&got, u, ":", find(s, u))
		}
		want, err := exec.Command(pactester, "-p", testnet.WriteFile(t, dir, "a.pac", source),
			"-f", testnet.WriteFile(t, dir, "urls", urls.String())).CombinedOutput()
		if err != nil || got.String() != string(want) {
			t.Fatalf("got\n%s\npactester (%v) says\n%s\nfor\n%s", &got, err, want, source)
		}
	}
}

// tableScript scans a list through a global scratch variable, as genpac's scripts do.
func tableScript(n int) string {
	var b strings.Builder
	for i := range n {
		fmt.Fprintf(&b, "'site-%d.test',\n", i)
	}
	return "var sites = [" + b.String() + "], site = '';\n" + entry(`for (var i = 0; i < sites.length; i++) {
		site = sites[i]
		if (host == site || host.endsWith("." + site)) return "PROXY p:1";
	}
	site = ''; return "DIRECT";`)
}

func BenchmarkScript(b *testing.B) {
	for _, tt := range []struct{ name, source string }{
		{"chain", strings.ReplaceAll(testnet.Routes{}.LargePAC(7000, "PROXY p:1"), ";\n  if", ";\n  else if")},
		{"table", tableScript(7000)},
	} {
		b.Run(tt.name+"/load", func(b *testing.B) {
			for b.Loop() {
				load(b, tt.source, Options{}).Close()
			}
		})
		for name, format := range map[string]string{"new-path": "http://a.test/%d", "new-host": "http://h%d.test/"} {
			b.Run(tt.name+"/"+name, func(b *testing.B) {
				s := load(b, tt.source, Options{})
				for i := 0; b.Loop(); i++ {
					find(s, fmt.Sprintf(format, i))
				}
			})
		}
	}
}
