package pac

import (
	"fmt"
	"strings"
	"testing"
)

// repeat returns format n times, each with the next number as its one operand.
func repeat(n int, format string) string {
	var b strings.Builder
	for i := range n {
		fmt.Fprintf(&b, format, i)
	}
	return b.String()
}

// BenchmarkScript runs the common shapes of a 7,000-rule script, for a host that no rule matches.
func BenchmarkScript(b *testing.B) {
	const rules = 7000
	chain := func(test string) string {
		return entry(repeat(rules, "if ("+test+") return 'PROXY p:1';\nelse ") + "return 'DIRECT';")
	}
	var networks strings.Builder
	for i := range rules {
		fmt.Fprintf(&networks, "if (isInNet(host, '11.%d.%d.0', '255.255.255.0')) return 'PROXY p:1';\n", i/256, i%256)
	}
	for _, tt := range []struct{ name, source string }{
		{"dnsDomainIs", chain(`dnsDomainIs(host, ".site-%d.test")`)},
		{"shExpMatch", chain(`shExpMatch(host, "*.site-%d.test")`)},
		{"isInNet", entry(networks.String() + "return 'DIRECT';")},
		{"regexp", chain(`/(?:^|\.)site-%d\.test$/.test(host)`)},
		{"genpac", "var sites = [" + repeat(rules, "'site-%d.test',\n") + "], site = '';\n" + entry(`
			for (var i = 0; i < sites.length; i++) {
				site = sites[i];
				if (host == site || host.endsWith("." + site)) return "PROXY p:1";
			}
			return "DIRECT";`)},
	} {
		b.Run(tt.name+"/load", func(b *testing.B) {
			for b.Loop() {
				s := load(b, tt.source, Options{})
				find(s, "http://wiki.test/")
				s.Close()
			}
		})
		b.Run(tt.name+"/call", func(b *testing.B) {
			s := load(b, tt.source, Options{})
			find(s, "http://wiki.test/")
			for b.Loop() {
				if got := find(s, "http://wiki.test/"); got != "DIRECT" {
					b.Fatalf("got %q, want DIRECT", got)
				}
			}
		})
	}
}
