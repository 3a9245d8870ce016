package pac

import (
	"fmt"
	"strings"
	"testing"
)

var results = map[string]string{
	"":                                     "[DIRECT]",
	" direct ":                             "[DIRECT]",
	"PROXY a:1; ":                          "[PROXY a:1]",
	"PROXY a:1; socks5 b:2":                "[PROXY a:1 SOCKS5 b:2]",
	"http\tA.test;;HTTPS b;SOCKS c;DIRECT": "[PROXY a.test:80 HTTPS b:443 SOCKS4 c:1080 DIRECT]",
	"PROXY http://a:1/; PROXY https://b":   "[PROXY a:1 HTTPS b:443]",
	"SOCKS4 [2001:DB8::1]; PROXY [::1]:2":  "[SOCKS4 [2001:db8::1]:1080 PROXY [::1]:2]",
	"QUIC a:1; PROXY b:0; PROXY c:3":       "[PROXY c:3]",
	"__PROXY__":                            "[]",
	"PROXY ${GATEWAY}:80":                  "[]",
	"PROXY :80; PROXY a:65536; PROXY":      "[]",
	"DIRECT a:1":                           "[]",
	"PROXY user:secret@a:1":                "[]",
}

func TestParseResult(t *testing.T) {
	for raw, want := range results {
		hops, err := ParseResult(raw)
		if fmt.Sprint(hops) != want || (err != nil) != (want == "[]") || strings.Contains(fmt.Sprint(err), "secret") {
			t.Errorf("ParseResult(%q) = %v, %v, want %s", raw, hops, err, want)
		}
	}
}

func FuzzParseResult(f *testing.F) {
	for raw := range results {
		f.Add(raw)
	}
	f.Fuzz(func(t *testing.T, raw string) {
		hops, err := ParseResult(raw)
		if (err == nil) == (len(hops) == 0) {
			t.Fatalf("ParseResult(%q) = %v, %v", raw, hops, err)
		}
		for _, hop := range hops {
			if again, _ := ParseResult(hop.String()); len(again) != 1 || again[0].String() != hop.String() {
				t.Errorf("%q from %q parses as %v", hop, raw, again)
			}
		}
	})
}
