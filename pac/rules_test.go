package pac

import (
	"fmt"
	"math/rand/v2"
	"os/exec"
	"strings"
	"testing"

	"pacfetch/internal/testnet"
)

type generator struct{ *rand.Rand }

func (g generator) pick(choices ...string) string { return choices[g.IntN(len(choices))] }

func (g generator) domain() string {
	return g.pick("a", "b", "ab", "c-d", "www", "e", "f") + g.pick("", ".a", ".b", ".e") + g.pick(".test", ".x.test", ".y.test")
}

func (g generator) url() string {
	return g.pick("http://"+g.domain()+g.pick("/", "/a/b", ":81/?q=a.test"), "https://"+g.domain()+"/", "http://wiki/", "http://10.1.2.3/")
}

func (g generator) condition() string {
	d := g.domain()
	re := strings.ReplaceAll(d, ".", `\.`)
	if g.IntN(15) == 0 { // not indexed
		return g.pick(`isPlainHostName(host)`, `dnsDomainLevels(host) > 3`, `isInNet(host, "10.1.9.9", "255.255.0.0")`,
			`localHostOrDomainIs(host, "`+d+`")`, `shExpMatch(host, "?.`+d+`")`, `shExpMatch(host, "[ab].`+d+`")`,
			`host == "`+d+`" && url.length > 20`, `/`+d+`/i.test(host)`)
	}
	return g.pick(`host == "`+d+`"`, `dnsDomainIs(host, '.`+d+`')`, `dnsDomainIs(lower, "`+d+`")`, `shExpMatch(host, "*.`+d+`")`,
		`shExpMatch(url, "*://`+d+`/*")`, `shExpMatch(url, "http:*`+d+`*b")`, `shExpMatch(host, "`+d+`")`,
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
		result := g.pick("proxy", fmt.Sprintf(`"PROXY p%d:1"`, i), fmt.Sprintf(`'SOCKS s%d:1'`, i))
		fmt.Fprintf(&b, "if (%s) "+g.pick("return %s;\n", "{ return %s }\n", "return %s // }\n", "{\nreturn %s;\n}"), condition, result)
	}
	// pactester would otherwise ask the real DNS.
	return "function dnsResolve() { return null }\n" + entry(b.String()+"return 'DIRECT';")
}

func TestIndexedRulesAnswerAsWritten(t *testing.T) {
	g, indexed := generator{rand.New(rand.NewPCG(1, 1))}, 0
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
	g := generator{rand.New(rand.NewPCG(3, 3))}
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

func TestIndexedNetworksAnswerAsWritten(t *testing.T) {
	g := generator{rand.New(rand.NewPCG(4, 4))}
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
	rules := strings.Repeat("if (dnsDomainIs(host, 'x')) return 'ok';\n", 20)
	for _, source := range []string{
		`function dnsDomainIs() { return true }` + entry(rules),
		`this["dnsDomainIs"] = function () { return true };` + entry(rules),
		entry(rules + "if (host == 'a.test') return 'ok';\nif (dnsDomainIs(hots, 'x')) return 'no';"),
		entry(rules + "if (host == 'a.test') return 'o'\n+ 'k';"),
	} {
		if got := find(load(t, source, Options{}), "http://a.test/"); got != "ok" {
			t.Errorf("got %q from\n%s", got, source)
		}
	}
}

func TestAgreesWithPactester(t *testing.T) {
	pactester := testnet.Program(t, "pactester")
	g, dir := generator{rand.New(rand.NewPCG(2, 2))}, t.TempDir()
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
