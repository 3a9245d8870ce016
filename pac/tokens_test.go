package pac

import (
	"strings"
	"testing"
)

// FuzzOptimise checks that no text makes the optimisations panic or move a line.
func FuzzOptimise(f *testing.F) {
	f.Add(tableScript(2))
	f.Add(entry(`if (isInNet(host, "1.2.3.4", "255.0.0.0") || /^a\.b$/.test(host)) { return x } else if (host == 'a') return "b";`))
	f.Add("})]; function (/[/]/g `a` ++")
	f.Add(entry("var a = [" + strings.Repeat("`a`,\n", 20) + "]; for (let e of a) if (host == e) return `${e}`; a.some(e => host == e)"))
	f.Add(entry("return x" + strings.Repeat(" ||\n(url.indexOf('a') > -1)", 9) + ";"))
	f.Fuzz(func(t *testing.T, src string) {
		ts := tokenize(src)
		_ = isStateless(ts) && ignoresURL(ts)
		rules, _ := indexRules(src, ts)
		for _, out := range []string{rules, indexScans(src, ts)} {
			if strings.Count(out, "\n") != strings.Count(src, "\n") {
				t.Errorf("%q became %q", src, out)
			}
		}
	})
}
