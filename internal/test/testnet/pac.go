package testnet

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
)

// Routes maps host names to a PAC's answers. The key "*" holds the answer for
// every other host, which is DIRECT if it is absent.
type Routes map[string]string

// PAC returns a script that answers as r says.
func (r Routes) PAC() string { return r.script("") }

// LargePAC returns a script like PAC's that first tries n rules for other
// hosts, all of which answer other. The rules are a chain of the tests that
// generated block lists use, and are the same on every call.
func (r Routes) LargePAC(n int, other string) string {
	var b strings.Builder
	random := rand.New(rand.NewPCG(1, 2))
	for i := range n {
		domain := fmt.Sprintf("site-%x-%d.test", random.Uint32(), i)
		var test string
		switch i % 10 {
		case 0:
			test = fmt.Sprintf("shExpMatch(url, %q)", "*://"+domain+"/*")
		case 1, 2:
			test = fmt.Sprintf("shExpMatch(host, %q)", "*."+domain)
		case 3, 4:
			test = fmt.Sprintf("host == %q", domain)
		default:
			test = fmt.Sprintf("dnsDomainIs(host, %q)", "."+domain)
		}
		fmt.Fprintf(&b, "  if (%s) return %q;\n", test, other)
	}
	return r.script(b.String())
}

func (r Routes) script(rules string) string {
	otherwise := "DIRECT"
	for _, host := range slices.Sorted(maps.Keys(r)) {
		if host == "*" {
			otherwise = r[host]
			continue
		}
		rules += fmt.Sprintf("  if (host == %q) return %q;\n", host, r[host])
	}
	return fmt.Sprintf("function FindProxyForURL(url, host) {\n%s  return %q;\n}\n", rules, otherwise)
}
