package css

import (
	"context"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/andybalholm/cascadia"
	"golang.org/x/net/html"

	"pacfetch/internal/fail"
)

func parseHTML(t *testing.T, source string) *html.Node {
	t.Helper()
	root, err := html.Parse(strings.NewReader(source))
	if err != nil {
		t.Fatal(err)
	}
	return root
}

func TestAgreesWithCascadia(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	soup := func(n int, pieces ...string) string {
		var b strings.Builder
		for range 1 + r.IntN(n) {
			b.WriteString(pieces[r.IntN(len(pieces))])
		}
		return b.String()
	}
	var source strings.Builder
	for range 30 {
		source.WriteString(soup(8, "<div>", "</div>", "</div>", "<p class='a 1'>", "<i title='x] y'>t</i>", "<b id=a:b></b>", "text", "<!-- -->"))
	}
	root := parseHTML(t, source.String())
	d, matched := Index(root), 0
	for range 15000 {
		selector := soup(7, "div", "P", "*", "*|*", ".a", `.\31 `, `#a\:b`, `[title="x] y"]`, "[ title ]", `[title#=^[x]\s*]`, "[title#=(x|y)]", " ", " ", ">", " + ", "~", ",", "/* ,) */",
			":not(", ":HAS( ", ":haschild(", ")", ")", ":first-child", ":nth-child(2n + 1)", ":nth-last-child(-n+2)", ":nth-of-type(even)", ":nth-last-of-type( 2 )", ":nth-child(n)",
			"i:contains(')')", "p:containsOwn(text)", "div:matches(^(t)ext)", "p:matchesOwn( xt$)", ":empty")
		want, wantErr := cascadia.ParseGroup(selector)
		s, err := Parse(selector)
		if (err == nil) != (wantErr == nil) {
			t.Fatalf("Parse(%q): %v, want %v", selector, err, wantErr)
		}
		if err != nil {
			continue
		}
		got, err := d.All(t.Context(), s)
		if nodes := cascadia.QueryAll(root, want); err != nil || !slices.Equal(got, nodes) {
			t.Fatalf("%q matches %d elements, %v; want %d", selector, len(got), err, len(nodes))
		}
		matched += min(len(got), 1)
	}
	if matched < 500 {
		t.Errorf("only %d selectors matched anything", matched)
	}
}

// Each of these would take cascadia hours or more.
func TestNoBacktracking(t *testing.T) {
	d := Index(parseHTML(t, strings.Repeat("<div>", 60)+strings.Repeat("<p>a", 300)))
	for _, selector := range []string{
		".nope " + strings.Repeat("div ", 12) + "p",
		".nope" + strings.Repeat(" ~ p", 12),
		strings.Repeat("div:has(", 12) + ".nope" + strings.Repeat(")", 12),
		"p:not(:not(.nope " + strings.Repeat("div ", 12) + "p))",
	} {
		s, err := Parse(selector)
		if err != nil {
			t.Fatal(err)
		}
		if got, err := d.All(t.Context(), s); len(got) > 0 || err != nil {
			t.Errorf("%q matches %d elements, %v", selector, len(got), err)
		}
		ctx, cancel := context.WithCancel(t.Context())
		cancel()
		if _, err := d.Outermost(ctx, s); !fail.Is(err, fail.Timeout) {
			t.Errorf("%q after cancel: %v, want a timeout", selector, err)
		}
	}
	if _, err := Parse(strings.Repeat(":not(", 33) + "a" + strings.Repeat(")", 33)); err == nil || !strings.Contains(err.Error(), "over 32") {
		t.Errorf("deep nesting: %v, want the limit", err)
	}
}
