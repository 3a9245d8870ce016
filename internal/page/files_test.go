package page

import (
	"encoding/json"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"pacfetch/internal/fail"
)

func TestFilesThatAnIntranetServes(t *testing.T) {
	const (
		lines    = "{\"name\":\"\\u5f20\"}\r\n\r\n{\"name\":\"b\"}\r\n"
		notebook = `{"cells":[{"cell_type":"markdown","source":["# Sums\n","Of two."]},{"cell_type":"code","source":"1+1","outputs":[` +
			`{"text":["2\n"]},{"data":{"image/png":"AAAA","application/json":{"a":1}}},{"ename":"KeyError","evalue":"k"}]}],` +
			`"metadata":{"language_info":{"name":"python"}},"nbformat":4}`
		saved = "MIME-Version: 1.0\r\nContent-Type: multipart/related;\r\n boundary=b\r\n\r\n--b\r\nContent-Type: text/html; charset=gbk\r\n" +
			"Content-Location: https://wiki.test/a/\r\nContent-Transfer-Encoding: quoted-printable\r\n\r\n<h1>=D6=D0</h1><a href=3Db>li=\r\nnk</a>\r\n--b--\r\n"
	)
	for _, tt := range []struct {
		label, body string
		opts        Options
		want        string
	}{
		{"application/json", `["\u4f11\ud83d\ude00", "\\u4f11", "\u0022\u001b\u202e", "\ud83d"]`, Options{}, `["休😀", "\\u4f11", "\"\u001b\u202e", "\ud83d"]`},
		{"text/plain", `{"a":"\u4f11"}`, Options{}, `{"a":"休"}`},
		{"application/json", `{"a":"\u4f11"}`, Options{Format: Raw}, `{"a":"\u4f11"}`},
		{"application/x-ndjson", lines, Options{Selector: "$[*].name"}, `["张","b"]`},
		{"", lines, Options{}, "{\"name\":\"张\"}\n\n{\"name\":\"b\"}\n"},
		{"text/plain", strings.ReplaceAll(notebook, "\n", `\n`), Options{}, "# Sums\nOf two.\n\n```python\n1+1\n```\n\n```output\n2\n```\n\n" +
			"(An output of type application/json is not shown.)\n\n(An output of type image/png is not shown.)\n\n```output\nKeyError k\n```"},
		{"application/json", notebook, Options{Selector: "$.nbformat"}, "4"},
		{"application/json", notebook, Options{Format: Outline}, "# Sums (startIndex=0)"},
		{"application/msword", saved, Options{}, "# 中\n\n[link](https://wiki.test/a/b)"},
		{"application/msword", saved, Options{Format: Raw}, saved},
	} {
		if got := mustRead(t, input(tt.label, tt.body), tt.opts).Content; got != tt.want {
			t.Errorf("Read(%q, %.40q, %+v) = %q, want %q", tt.label, tt.body, tt.opts, got, tt.want)
		}
	}
}

func TestReadableJSONKeepsItsValues(t *testing.T) {
	r := rand.New(rand.NewPCG(4, 4))
	for range 2000 {
		body := `["` + soup(r, 12, []string{`\\`, `\"`, "u4f11", `\u4f11`, `\u005c`, `\u0022`, `\u0000`, `\ud83d`, `\ude00`, `\u2028`, `\u200e`, "中"}) + `"]`
		var got, want []string
		content := mustRead(t, input("application/json", body), Options{}).Content
		if json.Unmarshal([]byte(body), &want) != nil || json.Unmarshal([]byte(content), &got) != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("%s reads as %s", body, content)
		}
	}
}

func TestWhatIsMostlyNotTextIsUnreadable(t *testing.T) {
	gbk := strings.Repeat("\xd5\xc5\xce\xb0\xb2\xc6\xce\xf1\xb2\xbf", 3)
	for _, in := range []Input{input("text/csv", gbk+",12\n"), input("text/html", `<html><a href="/a/long/address/of/a/page">`+gbk+"</a>")} {
		doc, err := Read(t.Context(), in, Options{})
		if !fail.Is(err, fail.Unreadable) || !strings.Contains(err.Error(), "charset") || !doc.Binary {
			t.Errorf("%q: %v, want unreadable", in.Body, err)
		}
		mustRead(t, in, Options{Format: Raw})
		in.Charset = "gbk"
		if doc := mustRead(t, in, Options{}); !strings.Contains(doc.Content, "张伟") {
			t.Errorf("with its charset: %q", doc.Content)
		}
	}
	if doc := mustRead(t, input("text/plain", "Caf\xe9 au lait"), Options{}); doc.Garbled == "" {
		t.Error("one bad byte gives no warning")
	}
}
