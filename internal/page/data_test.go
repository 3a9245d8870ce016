package page

import (
	"strings"
	"testing"

	"pacfetch/internal/fail"
)

func TestFeedOutline(t *testing.T) {
	const (
		rss = `<?xml version="1.0"?><rss xmlns:atom="a"><channel><title>News</title><link>/</link>
<item><title><![CDATA[潮汐 [1] &amp; fog]]></title><atom:link rel="self" href="/self"/><link>https://o.test/1</link><pubDate>Tue, 3 Mar 2026 23:00:00 +0800</pubDate></item>
<item><description>&lt;p>No title&lt;/p></description><guid>https://o.test/2</guid></item></channel></rss>`
		atom = `<feed xmlns="http://www.w3.org/2005/Atom" xml:base="/blog/"><entry><title type="html">A &lt;b>b&lt;/b></title>
<link rel="edit" href="/edit"/><link href="1"/><updated>2026-03-04T10:00:00Z</updated></entry></feed>`
	)
	for _, tt := range []struct {
		body    string
		noLinks bool
		want    string
	}{
		{rss, false, "- [潮汐 \\[1\\] & fog](https://o.test/1) 2026-03-03\n- [No title](https://o.test/2)"},
		{atom, false, "- [A b](https://site.test/blog/1) 2026-03-04"},
		{atom, true, "- A b 2026-03-04"},
		{`<rdf:RDF xmlns="http://purl.org/rss/1.0/"><item><title>A` + "\x1b" + `</title><dc:date>2026-03-04</dc:date></item></rdf:RDF>`, false, "- A 2026-03-04"},
		{"<feedback/>", false, "The page has no headings. Its text has 11 bytes."},
		{"<rss><channel/></rss>", false, "The feed has no entries."},
	} {
		if got := mustRead(t, input("text/xml", tt.body), Options{Format: Outline, NoLinks: tt.noLinks}).Content; got != tt.want {
			t.Errorf("outline of %.30q = %q, want %q", tt.body, got, tt.want)
		}
	}
}

func TestJSONPath(t *testing.T) {
	const body = "\ufeff" + `{"total": 2, "items": [{"id": 9007199254740993, "name": "甲", "tags": []}, {"id": 2, "name": null, "tags": ["a"]}], "a-b": {"z": true, "a": 1.50}}`
	for _, contentType := range []string{"application/json", "text/plain"} {
		for opts, want := range map[Options]string{
			{Selector: "$.items[0].id"}:             "9007199254740993",
			{Selector: " $['a-b'] "}:                `{"z":true,"a":1.50}`,
			{Selector: "$..[?@.id > 5].name"}:       `["甲"]`,
			{Selector: "$['a-b']", Format: Outline}: "$: object\n$.z: boolean = true\n$.a: number = 1.50",
			{Format: Outline}: "$: object\n$.total: number = 2\n$.items: array of 2\n$.items[*].id: number, as 9007199254740993\n" +
				"$.items[*].name: string or null, as \"甲\"\n$.items[*].tags: array of 0 to 1\n$.items[*].tags[*]: string = \"a\"\n" +
				"$[\"a-b\"].z: boolean = true\n$[\"a-b\"].a: number = 1.50",
		} {
			if got := mustRead(t, input(contentType, body), opts).Content; got != want {
				t.Errorf("Read(%s, %+v) = %q, want %q", contentType, opts, got, want)
			}
		}
	}
	for _, tt := range []struct {
		contentType, body, selector string
		kind                        fail.Kind
		want                        string
	}{
		{"application/json", body, "$.item", fail.Invalid, "$.items: array of 2"},
		{"application/json", body, "$.a-b", fail.Invalid, "at byte 3"},
		{"application/json", `{"a": 1,`, "$.a", fail.Unsupported, "not JSON"},
		{"text/html", "<p>a", "$.a", fail.Unsupported, "this is text/html"},
	} {
		if _, err := Read(t.Context(), input(tt.contentType, tt.body), Options{Selector: tt.selector}); !fail.Is(err, tt.kind) || !strings.Contains(err.Error(), tt.want) {
			t.Errorf("%s on %.20q: %v, want %s with %q", tt.selector, tt.body, err, tt.kind, tt.want)
		}
	}
	if CheckSelector("$.a[0]") != nil || CheckSelector("$.a[") == nil {
		t.Error("CheckSelector does not tell good JSONPath from bad")
	}
}

func TestLargeDataSaysSo(t *testing.T) {
	for _, tt := range []struct{ contentType, body, want string }{
		{"application/json", "[" + strings.Repeat("1,", 5000) + "1]", "JSONPath"},
		{"application/json", "[1]", ""},
	} {
		doc := mustRead(t, input(tt.contentType, tt.body), Options{})
		if notes := strings.Join(doc.Notes, ""); doc.Content != tt.body || !strings.Contains(notes, tt.want) || notes != "" && tt.want == "" {
			t.Errorf("%.20q has the notes %q, want %q", tt.body, notes, tt.want)
		}
	}
}
