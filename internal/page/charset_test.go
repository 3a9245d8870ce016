package page

import (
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

func TestCharsetsUnderAnyLabel(t *testing.T) {
	for _, tt := range []struct {
		label string
		enc   encoding.Encoding
		text  string
	}{
		{"gb2312", simplifiedchinese.GBK, "春节期间，铁路部门预计发送旅客三亿人次，朱镕基曾经视察这里。"},
		{"big5", traditionalchinese.Big5, "颱風即將登陸，氣象局提醒民眾做好防災準備，不要前往山區。"},
		{"shift_jis", japanese.ShiftJIS, "吾輩は猫である。名前はまだ無い。どこで生れたか見当がつかぬ。"},
		{"euc-jp", japanese.EUCJP, "吾輩は猫である。名前はまだ無い。どこで生れたか見当がつかぬ。"},
		{"euc-kr", korean.EUCKR, "모든 국민은 인간으로서의 존엄과 가치를 가지며 행복을 추구할 권리를 가진다."},
		{"latin1", charmap.Windows1252, "Le cœur a ses raisons, déjà écrites à côté “für größere Übel”."},
		{"windows-1251", charmap.Windows1251, "Все счастливые семьи похожи друг на друга, каждая несчастливая семья несчастлива по-своему."},
		{"utf-8", unicode.UTF8, "春节期间 déjà"},
	} {
		for _, labels := range [][2]string{
			{tt.label, ""}, {"", tt.label}, {"", ""}, {"utf-8", ""}, {"iso-8859-1", tt.label},
			{"iso-8859-1", ""}, {"utf-8", tt.label}, {tt.label, "utf-8"}, {"gbk", ""}, {"big5", "nonsense"},
		} {
			body := encode(t, tt.enc, `<meta charset="`+labels[1]+`"><p>`+tt.text)
			if got := mustRead(t, input("text/html; charset="+labels[0], body), Options{}).Content; got != tt.text {
				t.Errorf("%s with header and meta %q = %q, want %q", tt.label, labels, got, tt.text)
			}
		}
	}
}

func TestCharsetEdges(t *testing.T) {
	for _, tt := range []struct{ name, label, body, want string }{
		{"rare characters, labelled", "text/plain; charset=GBK", encode(t, simplifiedchinese.GBK, "饕餮"), "饕餮"},
		{"four-byte GB18030", "text/plain; charset=gbk", encode(t, simplifiedchinese.GB18030, "𠀀的"), "𠀀的"},
		{"UTF-8 mark", "text/plain; charset=gbk", "\ufeffé", "é"},
		{"UTF-16 mark", "text/html", encode(t, unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), "<p>中文"), "中文"},
		{"UTF-16 label", "text/plain; charset=utf-16be", encode(t, unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM), "hi"), "hi"},
		{"false UTF-16 label", "text/plain; charset=utf-16", "hi", "hi"},
		{"ISO-2022-JP", "text/plain; charset=iso-2022-jp", encode(t, japanese.ISO2022JP, "猫"), "猫"},
		{"damaged UTF-8", "text/plain", "中文字符\xff集", "中文字符\ufffd集"},
		{"ending in an accent", "text/plain; charset=latin1", "caf\xe9", "café"},
		{"XML declaration", "text/xml", "<?xml encoding='koi8-r'?><a>\xc4\xc1</a>", "<?xml encoding='koi8-r'?><a>да</a>"},
	} {
		if got := mustRead(t, input(tt.label, tt.body), Options{}).Content; got != tt.want {
			t.Errorf("%s: got %q, want %q", tt.name, got, tt.want)
		}
	}
}
