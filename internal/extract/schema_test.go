package extract

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"pacfetch/internal/fail"
	"pacfetch/internal/test/testnet"
)

func mustSchema(t *testing.T, text string) *Schema {
	t.Helper()
	s, err := ParseSchema([]byte(text))
	if err != nil {
		t.Fatalf("ParseSchema(%s): %v", text, err)
	}
	return s
}

func TestBadSchemas(t *testing.T) {
	var doubling []string
	for i := range 40 {
		doubling = append(doubling, fmt.Sprintf(`"d%d":{"allOf":[{"$ref":"#/$defs/d%d"},{"$ref":"#/$defs/d%[2]d"}]}`, i, i+1))
	}
	for text, want := range map[string]string{
		``:                                    "ends too soon",
		`{"type":"object"} x`:                 "more text",
		`{"type":"object",}`:                  "invalid character",
		"{\x00}\x00":                          "UTF-16 without a byte order mark",
		`[1]`:                                 "where a schema should",
		`true`:                                "no type",
		`{"price":"number"}`:                  "no type",
		`{"properties":{"price":"number"}}`:   `"number" stands where a schema should`,
		`{"items":{"enum":[]}}`:               "enum lists nothing",
		`{"type":[]}`:                         "type lists nothing",
		`{"anyOf":{}}`:                        "anyOf lists nothing",
		`{"type":"array","maxItems":-1}`:      "maxItems is not a count",
		"{\n\"type\":\"object\",\n// note\n}": "line 3: ",
		`{"$defs":{"a":{"const":"` + strings.Repeat("a", 50000) + `"}},"anyOf":[` + strings.Repeat(`{"$ref":"#/$defs/a"},`, 99) + `{}]}`: "written out",
		`{"type":"str"}`:                      `"str" is not one of the types`,
		`{"type":"string","pattern":"("}`:     "missing closing",
		`{"type":"object","required":true}`:   "required cannot be a JSON bool",
		`{"type":"object","properties":3}`:    "properties cannot be a JSON number",
		`{"$ref":"#/$defs/absent"}`:           "is not a part of it",
		`{"$ref":"other.json"}`:               "nothing is fetched",
		strings.Repeat(`{"items":`, 100):      "nested more than",
		strings.Repeat(" ", MaxSchemaBytes+1): "longer than",
		`{"$ref":"#/$defs/d0","$defs":{` + strings.Join(doubling, ",") + `,"d40":{"type":"string"}}}`: "more than 2000 parts",
	} {
		if _, err := ParseSchema([]byte(text)); !fail.Is(err, fail.Invalid) || !strings.Contains(err.Error(), want) {
			t.Errorf("ParseSchema(%.60s): error %v, want %q in it", text, err, want)
		}
	}
}

func TestNoReferenceIsFetched(t *testing.T) {
	site := testnet.NewSite(t, testnet.Content("application/json", `{"type":"string"}`))
	url := site.URL("127.0.0.1", "/s.json")
	for _, text := range []string{
		`{"$ref":%q}`, `{"properties":{"a":{"$ref":%q}}}`, `{"type":"string","not":{"$dynamicRef":%q}}`, `{"$id":%q,"items":{"$ref":"t.json"}}`,
	} {
		if _, err := ParseSchema(fmt.Appendf(nil, text, url)); err == nil || !strings.Contains(err.Error(), "nothing is fetched") {
			t.Errorf("ParseSchema(%s): error %v, want a refusal", text, err)
		}
	}
	// The validator matches keywords in any case, so it must not see unknown ones.
	s := mustSchema(t, fmt.Sprintf(`{"$schema":%q,"$REF":%[1]q,"ALLOF":[{"$ref":"#"}],"type":"string"}`, url))
	if err := validate(s.whole, newText("a")); err != nil || len(site.Visits("/")) > 0 {
		t.Errorf("validate: %v; visits: %v", err, site.Visits("/"))
	}
}

const product = `{"type":"object","required":["name","price"],"additionalProperties":false,"properties":{
	"name":{"type":"string","pattern":"^[A-Z]"},"price":{"type":"number","minimum":0},"size":{"enum":["S","L"]},
	"maker":{"anyOf":[{"$ref":"#/$defs/maker"},{"type":"null"}]},"tags":{"type":"array","items":{"type":"string"}}},
	"$defs":{"maker":{"type":"object","properties":{"city":{"type":"string"},"year":{"type":"integer"}}}}}`

func TestJudge(t *testing.T) {
	const tree = `{"properties":{"n":{"type":"integer"},"kids":{"items":{"$ref":"#"}}}}`
	for _, tt := range []struct{ schema, reply, want string }{
		{product, `{"price":12345678901234567890.10,"name":"A<b>"}`, `{"name":"A<b>","price":12345678901234567890.10,"size":null,"maker":null,"tags":null}`},
		{product, `{"name":null,"price":null,"size":null,"maker":{"year":1},"tags":[null,"a\u001b"]}`,
			`{"name":null,"price":null,"size":null,"maker":{"city":null,"year":1},"tags":["a"]}`},
		{product, "Here:\n```json\n{\"name\":\"茶\",\"price\":1}\n```", `at /properties/name: pattern`},
		{product, `{"name":"A","price":"1"}`, `at /properties/price: type`},
		{product, `{"name":"A","price":-1}`, `minimum`},
		{product, `{"name":"A"}`, `required`},
		{product, `{"name":"A","price":1,"other":1}`, `additional properties`},
		{product, `{"name":"A","price":1,"tags":[1]}`, `at /properties/tags/items: type`},
		{product, `{"name":"A"`, `not JSON`},
		{"\ufeff{\r\n\"type\":\"string\"}\r\n", "\"```a```\"", "\"```a```\""},
		{tree, `{"n":1,"kids":[{"kids":[{"n":3}]}]}`, `{"n":1,"kids":[{"n":null,"kids":[{"n":3,"kids":null}]}]}`},
		{`{"type":"string","allOf":[{"$ref":"#"}]}`, `null`, `null`},
		{`{"items":[{"type":"string"},{"type":"number"}]}`, `[null,2]`, `[null,2]`},
		{`{"items":[{"type":"string"},{"type":"number"}]}`, `[2,2]`, `at /prefixItems/0: type`},
		{`{"allOf":[{"properties":{"a":{}}},{"properties":{"b":{"const":1}}}]}`, `{}`, `{"a":null,"b":null}`},
		{`{"oneOf":[{"properties":{"a":{"type":"string"}}},{"properties":{"a":{"type":"number"}}}]}`, `{"a":null}`, `{"a":null}`},
		{`{"properties":{"a":true,"b":false}}`, `{}`, `{"a":null}`},
		{`{"properties":{"type":{"type":"string"},"$ref":{"type":"string"}}}`, `{"$ref":"x"}`, `{"type":null,"$ref":"x"}`},
	} {
		r := reader{Job: Job{Schema: mustSchema(t, tt.schema)}}
		got, err := r.judge(tt.reply, part{})
		if valid := json.Valid([]byte(tt.want)); valid && (err != nil || got.String() != tt.want) || !valid && !strings.Contains(fmt.Sprint(err), tt.want) {
			t.Errorf("judge(%s) = %v, %v; want %s", tt.reply, got, err, tt.want)
		}
	}
}

func TestGrammarAllowsNull(t *testing.T) {
	const want = `{"type":"object","properties":{"name":{"type":["string","null"]},"price":{"type":["number","null"]},"size":{"enum":["S","L",null]},` +
		`"maker":{"anyOf":[{"type":"object","properties":{"city":{"type":["string","null"]},"year":{"type":["integer","null"]}},` +
		`"required":["city","year"],"additionalProperties":false},{"type":"null"}]},"tags":{"type":["array","null"],"items":{"type":"string"}}},` +
		`"required":["name","price","size","maker","tags"],"additionalProperties":false}`
	if got := toEnforce.ofAnswer(mustSchema(t, product).outline); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func FuzzSchema(f *testing.F) {
	f.Add(product, `{"name":"A","price":1,"maker":{}}`)
	f.Add(`{"items":[{"$ref":"#"}],"dependencies":{"a":["b"],"c":{}}}`, `[[[[1]]]]`)
	f.Fuzz(func(t *testing.T, text, reply string) {
		s, err := ParseSchema([]byte(text))
		if err != nil {
			return
		}
		r := reader{Job: Job{Schema: s}}
		answer, _ := r.judge(reply, part{})
		for _, out := range []string{toEnforce.ofAnswer(s.outline), toRead.ofAnswer(s.outline), r.merge(answer, answer, s.outline, "").String()} {
			if !json.Valid([]byte(out)) {
				t.Errorf("not JSON: %s", out)
			}
		}
	})
}
