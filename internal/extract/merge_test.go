package extract

import (
	"flag"
	"os"
	"strings"
	"testing"
	"unicode/utf8"

	"pacfetch/internal/page/passage"

	"pgregory.net/rapid"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1") // the command line, parsed later, may choose another
	os.Exit(m.Run())
}

func TestMerge(t *testing.T) {
	schema := mustSchema(t, `{"properties":{"pair":{"prefixItems":[{},{}]},"top":{"type":"array","maxItems":2}}}`)
	for _, tt := range []struct{ a, b, want, disputed string }{
		{`{"x":null,"y":1}`, `{"x":2,"y":null}`, `{"x":2,"y":1}`, ""},
		{`{"o":{"x":1,"y":null}}`, `{"o":{"x":3,"y":2}}`, `{"o":{"x":1,"y":2}}`, "/o/x"},
		{`{"s":"N/A","b":false,"n":0}`, `{"s":"a","b":true,"n":5}`, `{"s":"a","b":true,"n":5}`, ""},
		{`{"s":"a","b":false,"n":0}`, `{"s":"","b":null,"n":null}`, `{"s":"a","b":false,"n":0}`, ""},
		{`{"b":null}`, `{"b":false}`, `{"b":false}`, ""},
		{`[1,1,2]`, `[2,3,3]`, `[1,1,2,3,3]`, ""},
		{`[{"n":"a","p":null}]`, `[{"n":"a","p":1},{"n":"b","p":1}]`, `[{"n":"a","p":1},{"n":"b","p":1}]`, ""},
		{`[{"n":"a","p":1}]`, `[{"n":"a","p":2}]`, `[{"n":"a","p":1},{"n":"a","p":2}]`, ""},
		{`{"pair":[1,null]}`, `{"pair":[null,2]}`, `{"pair":[1,2]}`, ""},
		{`{"top":[1]}`, `{"top":[2,3]}`, `{"top":[1,2]}`, ""},
	} {
		a, _ := parse([]byte(tt.a))
		b, _ := parse([]byte(tt.b))
		var g merger
		got := g.merge(a, b, schema.outline, "")
		if got.String() != tt.want || strings.Join(g.disputed, ",") != tt.disputed {
			t.Errorf("merge(%s, %s) = %v, disputing %q; want %s, disputing %q", tt.a, tt.b, got, g.disputed, tt.want, tt.disputed)
		}
	}
}

func TestPartsCoverThePage(t *testing.T) {
	pieces := rapid.SampledFrom([]string{"word ", "茶", "\n", "\n\n", "# Heading\n", "| a | b |\n", strings.Repeat("长", 200), "```\n"})
	rapid.Check(t, func(t *rapid.T) {
		content := strings.Join(rapid.SliceOfN(pieces, 0, 300).Draw(t, "pieces"), "")
		size := rapid.IntRange(minPartBytes, 2000).Draw(t, "size")
		for start := 0; ; {
			p, err := partAt(passage.Text{Content: content}, start, size)
			if err != nil || !utf8.ValidString(p.text) || len(p.text) > size*5/4+1 || !strings.HasSuffix(p.text, content[start:p.end]) {
				t.Fatalf("partAt(%d) = %+v, %v", start, p, err)
			}
			if p.next == 0 && p.end == len(content) {
				return
			}
			if p.next <= start || p.next > p.end {
				t.Fatalf("after %d to %d, the next part starts at %d", start, p.end, p.next)
			}
			start = p.next
		}
	})
}

func TestPartsRepeatTheTableHeader(t *testing.T) {
	const top = "## Prices\n\n| Item | Price |\n|---|---|\n"
	content := "Intro.\n\n" + top + strings.Repeat("| tea | 3 |\n", 200)
	first, _ := partAt(passage.Text{Content: content}, len("Intro.\n\n"), 600)
	if second, _ := partAt(passage.Text{Content: content}, first.next, 600); !strings.HasPrefix(second.text, top+"| tea | 3 |\n") {
		t.Errorf("the second part begins %.80q, want the heading and header", second.text)
	}
}
