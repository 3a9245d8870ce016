package site

import (
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"pacfetch/internal/page/passage"
	"pacfetch/internal/weburl"
)

func TestParseSitemap(t *testing.T) {
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(`<?xml version="1.0" encoding="UTF-16"?><urlset><url><loc>a</loc></url></urlset>`)
	for _, tt := range []struct{ body, want string }{
		{`<urlset><url><loc>a?b&c</loc><image:image><image:loc>i</image:loc></image:image></url></urlset>`, "[{a?b&c    false}] <nil>"},
		{"\ufeff\n<urlset><url><loc><![CDATA[a]]></loc></url></urlset>", "[{a    false}] <nil>"},
		{"<?xml version='1.0' encoding='GBK'?><urlset><url><loc>\xd6\xd0</loc></url></urlset>", "[{中    false}] <nil>"},
		{utf16, "[{a    false}] <nil>"},
		{"<html><loc>a</loc></html>", "[] it is not a sitemap"},
		{"", "[] it is not a sitemap"},
		{string(zipped("http://a.test/\n" + strings.Repeat(" ", maxSitemapBytes))), "[{http://a.test/    false}] it unpacks to more than 50 MB"},
	} {
		if m, err := parseSitemap([]byte(tt.body)); fmt.Sprint(m.pages, " ", err) != tt.want {
			t.Errorf("parseSitemap(%.80q) = %v, %v; want %s", tt.body, m.pages, err, tt.want)
		}
	}
}

func TestScope(t *testing.T) {
	for _, tt := range []struct {
		start, url string
		want       bool
	}{
		{"http://a.test/docs", "https://a.test/docs/a", true},
		{"https://a.test/docs", "http://a.test/docs/a", false},
		{"http://a.test/docs", "http://a.test:81/docs/a", false},
		{"http://a.test/docs/", "http://a.test/docs", true},
		{"http://a.test/docs", "http://a.test/docs2", false},
		{"http://a.test/v1.2", "http://a.test/v1.3", false},
		{"http://a.test/docs/a.html", "http://a.test/docs/b.html", true},
		{"http://a.test/docs/", "http://a.test/docs/..%2Fadmin", false},
		{"http://a.test/文档/", "http://a.test/%e6%96%87%e6%a1%a3/a", true},
		{"http://a.test", "http://a.test/a", true},
	} {
		start, _ := weburl.Parse(tt.start)
		if u, _ := weburl.Parse(tt.url); newScope(start).holds(u) != tt.want {
			t.Errorf("under %s, %s is held: %t", tt.start, tt.url, !tt.want)
		}
	}
}

func TestAnyWordOfAPageIsFound(t *testing.T) {
	pieces := rapid.SampledFrom([]string{"key", "Keys", "İ", "备份", "池", "。", " ", "\n", "\n\n", "# ", "```", "|", "[startIndex=1]\n", strings.Repeat("long ", 150)})
	rapid.Check(t, func(t *rapid.T) {
		content := strings.Join(rapid.SliceOf(pieces).Draw(t, "before"), "") + " zebra " + strings.Join(rapid.SliceOf(pieces).Draw(t, "after"), "")
		w := walk{Job: Job{Find: "zebras", MaxLength: rapid.IntRange(400, 2000).Draw(t, "maxLength")}}
		w.search.Query = passage.ParseQuery("zebras")
		w.search.Add("", "", passage.Text{Content: content})
		w.answer()
		if got := w.report.Text(); !strings.Contains(got, "zebra") || !utf8.ValidString(got) || len(got) > w.MaxLength {
			t.Fatalf("got %q", got)
		}
	})
}
