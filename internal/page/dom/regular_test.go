package dom

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"golang.org/x/net/html"
)

// dump writes out everything that a tree holds.
func dump(b *strings.Builder, n *html.Node) *strings.Builder {
	// The library sorts the attributes of some elements.
	attrs := slices.SortedFunc(slices.Values(n.Attr), func(a, b html.Attribute) int { return strings.Compare(a.Key+a.Namespace, b.Key+b.Namespace) })
	fmt.Fprintf(b, "(%d %s %s %q %q", n.Type, n.Namespace, n.DataAtom, n.Data, attrs)
	for c := range n.ChildNodes() {
		dump(b, c)
	}
	b.WriteString(")")
	return b
}

// agrees fails unless parseRegular gives the library's tree or gives up, and reports which.
func agrees(t *testing.T, src string) (isRegular bool) {
	t.Helper()
	root := parseRegular(t.Context(), []byte(src))
	if root == nil {
		return false
	}
	library, err := html.Parse(strings.NewReader(src))
	if err != nil {
		t.Fatalf("%q is regular, but the library says %v", src, err)
	}
	if got, want := dump(new(strings.Builder), root).String(), dump(new(strings.Builder), library).String(); got != want {
		t.Fatalf("%q\n got %s\nwant %s", src, got, want)
	}
	return true
}

// markupPieces returns tags of every kind that the standard has a rule for, and what may stand in and between them.
func markupPieces() (pieces []string) {
	for _, name := range strings.Fields(`html head body title meta link base script style noscript template iframe textarea p div span x-y a b i font nobr
		ul ol li dl dt dd h1 h2 pre form button input select option optgroup datalist table caption colgroup col thead tbody tfoot tr td th br hr img image
		svg g clipPath foreignObject desc math address dialog search details summary legend label object ruby rt menu center embed param frameset`) {
		pieces = append(pieces, "<"+name+">", "</"+name+">")
	}
	return append(pieces, "a", " ", "\n", "\r\n", "\f", "&amp;", "&not", "&#13;", "&#32;", "&", "<", ">", "/", "=", `"`, "'", "-", "!", "É", "<!--", "-->", "<!-- &lt; -->", "<![CDATA[", "<?x>", "</",
		"<!DOCTYPE html>", "<!doctype x>", "<A HREF=", "<p ", "<g/>", "<div/>", "<script ", "</SCRIPT ", " id=a", " viewbox='0'", " xlink:href=/", `<i t="`, "&copy=", "&copyx", "&semi;", "&notit;", "&#x41g", `">`)
}

func TestRegularAgreesWithLibrary(t *testing.T) {
	r, all, regular := rand.New(rand.NewPCG(1, 1)), markupPieces(), 0
	openings := []string{"", "", "<!doctype html><p>", "<body>", "<table><tr><td>", "<svg>", "<ul><li>", "<body><template>"}
	const rounds = 15_000
	for range rounds {
		// A few pieces, used again and again, meet each other in every order.
		pieces := make([]string, 0, 12)
		for range 2 + r.IntN(4) {
			i := r.IntN(len(all))
			pieces = append(pieces, all[i], all[min(i^1, len(all)-1)])
		}
		src := openings[r.IntN(len(openings))]
		for range r.IntN(12) {
			src += pieces[r.IntN(len(pieces))]
		}
		if agrees(t, src+"z"[:r.IntN(2)]) {
			regular++
		}
	}
	if regular < rounds/4 {
		t.Errorf("only %d of %d documents were regular", regular, rounds)
	}
}

func FuzzRegular(f *testing.F) {
	f.Add(`<!doctype html><title>a</title><p class="a&amp;b">c<table><tr><td><b>d</table><svg viewbox=0><path/></svg><ul><li>e<li>f</ul>`)
	f.Fuzz(func(t *testing.T, src string) { agrees(t, strings.ToValidUTF8(src, "?")) })
}

func TestRepeatedRootsAreDropped(t *testing.T) {
	for _, name := range []string{"body", "html"} {
		var src strings.Builder
		for i := range 20_000 {
			fmt.Fprintf(&src, "<%s a%d>", name, i)
		}
		root, err := Parse(t.Context(), []byte(src.String()+"needle"))
		if err != nil || Text(root) != "needle" {
			t.Fatalf("repeated <%s>: %v", name, err)
		}
		for n := range Elements(root) {
			if len(n.Attr) > maxRoots { // each would have been copied for every later one
				t.Errorf("<%s> has %d attributes", n.Data, len(n.Attr))
			}
		}
	}
}
