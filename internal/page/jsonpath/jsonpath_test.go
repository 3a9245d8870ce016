package jsonpath

import (
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"pacfetch/internal/fail"
)

func selectFrom(ctx context.Context, text, query string) (string, error) {
	d, err := Read(text)
	if err != nil {
		return "", err
	}
	p, err := Parse(query)
	if err != nil {
		return "", err
	}
	return p.Select(ctx, d)
}

const fleet = ` {"n": [0, 1, 2, 3], "limit": 10, "a\u0020b": "x,]", "港": {"k": [1], "l": [1.0]},
"ships": [{"name": "Ada", "tons": 5, "crew": ["a", "b"]}, {"name": "Bo\r", "tons": 2e1, "sunk": null}]} `

func TestSelect(t *testing.T) {
	for query, want := range map[string]string{
		"$.n[-1]": "3", "$.n[4]": "", "$.n[-5]": "", "$.n[1:3]": "[1,2]", "$.n[::-2]": "[3,1]", "$.n[::0]": "", "$ .n[ 0 , 0 ]": "[0,0]",
		`$['a b']`: `"x,]"`, `$["\u6e2f"].k`: "[1]", "$.港.*": "[[1],[1.0]]", "$..tons": "[5,2e1]", "$..[1]": `[1,{"name":"Bo\r","tons":2e1,"sunk":null},"b"]`,
		"$.ships[?@.tons < $.limit].name":                       `["Ada"]`,
		"$.ships[?@.sunk].tons":                                 "[2e1]",
		"$.ships[?!(@.sunk == null) && @.name >= 'A'].tons":     "[5]",
		"$.ships[?@.x == @.y || @.tons == 0].tons":              "[5,2e1]",
		"$[?@.k == @.l && @.k].k":                               "[[1]]",
		"$.ships[?length(@.crew) == 2 && count(@.*) == 3].tons": "[5]",
		"$.ships[?match(@.name, '...')].tons":                   "[5]",
		"$.ships[?search(@.name, 'o')].tons":                    "[2e1]",
		"$.ships[?value(@..[0]) == 'a'].tons":                   "[5]",
	} {
		if got, err := selectFrom(t.Context(), fleet, query); got != want || err != nil {
			t.Errorf("%s = %s, %v; want %s", query, got, err, want)
		}
	}
	for _, query := range []string{"", "$.", "$..", "$.1", "$[01]", "$[-0]", "$[]", "$['a]", `$['\ud800']`, "$[?1]", "$[?@.* == 1]", "$[?length(@)]",
		"$[?match(@, 'a') == true]", "$[?count(1) == 1]", "$[?f(@)]", "$[?!@ == 1]", "$.a "} {
		if _, err := Parse(query); err == nil {
			t.Errorf("Parse(%q) succeeds", query)
		}
	}
}

func TestAnyQueryGivesJSON(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	pieces := strings.Fields(`. .. * [ [ ] ] [? @ $ n ships 1 -1 : , ' " \ \u == < ! ( ) && length( match( null`)
	for range 50000 {
		query := "$"
		for range r.IntN(8) {
			query += pieces[r.IntN(len(pieces))]
		}
		if got, _ := selectFrom(t.Context(), fleet, query); got != "" && !json.Valid([]byte(got)) {
			t.Fatalf("%s = %s", query, got)
		}
	}
}

func TestWorkIsBounded(t *testing.T) {
	deep := strings.Repeat("[", 200) + strings.Repeat("]", 200)
	d, _ := Read(deep)
	for _, query := range []string{"$" + strings.Repeat("..*", 12), "$" + strings.Repeat("..[?@", 12) + ".a" + strings.Repeat("]", 12)} {
		p, _ := Parse(query)
		s := &search{Data: d, ctx: t.Context(), steps: maxSteps - 100_000, absolute: map[*Path][]ref{}}
		if s.query(p, 0); !fail.Is(s.err, fail.TooLarge) {
			t.Errorf("%s: %v, want too_large", query, s.err)
		}
		ctx, cancel := context.WithCancel(t.Context())
		cancel()
		if _, err := p.Select(ctx, d); !fail.Is(err, fail.Timeout) {
			t.Errorf("%s after cancel: %v, want a timeout", query, err)
		}
	}
}

func TestShapeOfAMap(t *testing.T) {
	var versions []string
	for i := range 500 {
		versions = append(versions, fmt.Sprintf(`"1.%d": {"size": %[1]d}`, i))
	}
	d, _ := Read("{" + strings.Join(versions, ",") + "}")
	const want = "$: object, with 500 members such as \"1.0\" and \"1.499\"\n$.*.size: number, as 0"
	if got, err := d.Shape(t.Context()); got != want || err != nil {
		t.Errorf("Shape = %q, %v; want %q", got, err, want)
	}
}
