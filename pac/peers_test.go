package pac

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os/exec"
	"slices"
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
	if g.IntN(15) == 0 {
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
			for range 8 {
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

// program returns a script whose rules have effects, and whose subjects are not all strings.
func (g generator) program() string {
	var b strings.Builder
	for i := range 6 {
		test := g.pick(`parts.includes(%q)`, `found === %q`, `found == %q`, `++count %% 7 == 0 && host.includes(%q)`,
			`sticky.test(host) && host.startsWith(%q)`, `(host = host.slice(count %% 2)).startsWith(%q)`,
			`/^(\w+)\./.test(host) && RegExp.$1 == %q`, `shExpMatch(parts, "*," + %q + ",*")`, `dnsDomainIs(host, %q + ".test")`,
			`isInNet(host, "10.1." + count %% 4 + ".0", "255.255.255.0") || parts[1] == %q`)
		for j := range 10 {
			fmt.Fprintf(&b, "if ("+test+") return 'PROXY p%d-%d:' + count;\n", g.pick("a", "b", "ab", "e", "x", "es", "z", "zz", "q", "qq"), i, j)
		}
	}
	return "count = 0; var sticky = /[a-f.]/y; function dnsResolve(h) { return h.length % 2 ? null : '10.1.2.3' }\n" +
		entry(`var parts = host.split("."), found = host.match(/[a-e]+/);`+"\n"+b.String()+"return 'DIRECT';")
}

func TestAgreesWithNode(t *testing.T) {
	t.Parallel()
	type run struct {
		Source string
		Calls  [][2]string
	}
	node, g := testnet.Program(t, "node"), newGenerator(1)
	g.modern = true
	var runs []run
	var got [][]string
	for i := range 40 {
		r := run{Source: []func() string{g.script, g.program}[i%2]()}
		s := load(t, r.Source, Options{})
		var answers []string
		for range 25 {
			u := g.url()
			r.Calls, answers = append(r.Calls, [2]string{u, mustParse(u).Hostname()}), append(answers, find(s, u))
		}
		runs, got = append(runs, r), append(got, answers)
	}
	input, err := json.Marshal(runs)
	if err != nil {
		t.Fatal(err)
	}
	out, err := exec.Command(node, "testdata/node.js", testnet.WriteFile(t, t.TempDir(), "runs.json", string(input))).CombinedOutput()
	var want [][]string
	if err != nil || json.Unmarshal(out, &want) != nil || len(want) != len(runs) {
		t.Fatalf("node: %v\n%s", err, out)
	}
	for i, r := range runs {
		if !slices.Equal(got[i], want[i]) {
			t.Fatalf("for %q\ngot %q\nNode says %q\nfrom\n%s", r.Calls, got[i], want[i], r.Source)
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
