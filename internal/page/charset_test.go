package page

import (
	"strings"
	"testing"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/japanese"
	"golang.org/x/text/encoding/korean"
	"golang.org/x/text/encoding/simplifiedchinese"
	"golang.org/x/text/encoding/traditionalchinese"
	"golang.org/x/text/encoding/unicode"
)

func encode(t *testing.T, enc encoding.Encoding, text string) string {
	t.Helper()
	s, err := enc.NewEncoder().String(text)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func TestLabelsAreBelieved(t *testing.T) {
	for _, tt := range []struct {
		label string
		enc   encoding.Encoding
		text  string
	}{
		{"gb2312", simplifiedchinese.GBK, "春节期间，铁路部门预计发送旅客三亿人次，朱镕基曾经视察这里。"},
		{"big5", traditionalchinese.Big5, "颱風即將登陸，氣象局提醒民眾做好防災準備，不要前往山區。"},
		{"shift_jis", japanese.ShiftJIS, "吾輩は猫である。名前はまだ無い。どこで生れたか見当がつかぬ。"},
		{"euc-kr", korean.EUCKR, "모든 국민은 인간으로서의 존엄과 가치를 가지며 행복을 추구할 권리를 가진다."},
		{"iso-8859-1", charmap.Windows1252, "Größe für Bücher über Öfen"},
		{"windows-1251", charmap.Windows1251, "Все счастливые семьи похожи друг на друга."},
		{"utf-8", unicode.UTF8, "春节期间 déjà"},
	} {
		meta := `<meta http-equiv=Content-Type content="text/html; charset=` + tt.label + `">`
		for name, in := range map[string]Input{
			"header":           {ContentType: "text/html; charset=" + tt.label},
			"header over meta": {ContentType: "text/html; charset=" + tt.label, Body: []byte(`<meta charset=utf-8>`)},
			"meta":             {ContentType: "text/html", Body: []byte(meta)},
			"late meta":        {ContentType: "text/html", Body: []byte("<!--" + strings.Repeat("-x", 1000) + "-->" + meta)},
			"XML declaration":  {ContentType: "application/xhtml+xml", Body: []byte(`<?xml version="1.0" encoding="` + tt.label + `"?>`)},
			"argument":         {ContentType: "text/html; charset=koi8-r", Charset: tt.label, Body: []byte(`<meta charset=euc-jp>`)},
		} {
			in.Body = append(in.Body, encode(t, tt.enc, "<p>"+tt.text+"</p>")...)
			if doc := mustRead(t, in, Options{}); doc.Content != tt.text || doc.Garbled != "" {
				t.Errorf("%s by %s = %q with the doubt %q, want %q", tt.label, name, doc.Content, doc.Garbled, tt.text)
			}
		}
	}
}

func TestGarbageIsNeverSilent(t *testing.T) {
	gbk := encode(t, simplifiedchinese.GBK, "春节期间")
	for _, tt := range []struct{ label, body, want string }{
		{"text/html", "<p>" + gbk, "declares no charset"},
		{"text/plain", gbk, "declares no charset"},
		{"text/html; charset=utf-8", "<p>" + gbk, "not valid utf-8"},
		{"text/html; charset=iso-8859-1", "<p>春节期间", "charset utf-8"},
		{"text/html; charset=iso-8859-1", "<meta charset=gbk><p>" + gbk, "charset gbk"},
		{"text/html", "<!-- " + gbk + " --><p>Nothing that is shown is garbled.", ""},
		{"text/html", "<p>The page itself has a \ufffd.", ""},
	} {
		got := mustRead(t, input(tt.label, tt.body+" and then enough text that does decode"), Options{}).Garbled
		if !strings.Contains(got, tt.want) || tt.want == "" && got != "" {
			t.Errorf("%s %q has the doubt %q, want %q", tt.label, tt.body, got, tt.want)
		}
	}
}

func TestCharsetEdges(t *testing.T) {
	for _, tt := range []struct{ name, label, body, want string }{
		{"link's query", "text/html; charset=gbk", encode(t, simplifiedchinese.GBK, `<a href="http://a.test/s?q=中文">搜</a>`), "[搜](http://a.test/s?q=%D6%D0%CE%C4)"},
		{"no label", "text/html", "<p>" + strings.Repeat(" ", 2000) + "中文", "中文"},
		{"four-byte GB18030", "text/plain; charset=gbk", encode(t, simplifiedchinese.GB18030, "𠀀的"), "𠀀的"},
		{"UTF-8 mark", "text/plain; charset=gbk", "\ufeffé", "é"},
		{"UTF-16 mark", "text/html", encode(t, unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), "<p>中文"), "中文"},
		{"UTF-16 label", "text/plain; charset=utf-16be", encode(t, unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM), "hi"), "hi"},
		{"UTF-16 in a meta tag", "text/html", "<meta charset=utf-16><p>中文", "中文"},
		{"meta tag in plain text", "text/plain", "Use <meta charset=gbk> 中文", "Use <meta charset=gbk> 中文"},
		{"ISO-2022-JP", "text/plain; charset=iso-2022-jp", encode(t, japanese.ISO2022JP, "猫"), "猫"},
		{"damaged UTF-8", "text/plain", "中文字符\xff集", "中文字符\ufffd集"},
		{"XML declaration", "text/xml", "<?xml encoding='koi8-r'?><a>\xc4\xc1</a>", "<?xml encoding='koi8-r'?><a>да</a>"},
	} {
		if got := mustRead(t, input(tt.label, tt.body), Options{}).Content; got != tt.want {
			t.Errorf("%s: got %q, want %q", tt.name, got, tt.want)
		}
	}
}
