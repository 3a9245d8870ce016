package office

import (
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf8"
)

func TestNumberFormat(t *testing.T) {
	const accounting = `_ "¥"* #,##0.00_ ;_ "¥"* \-#,##0.00_ ;_ "¥"* "-"??_ ;_ @_ `
	for _, tt := range []struct{ code, value, want string }{
		{"General", "0.30000000000000004", "0.3"},
		{"General", "-8595602512225", "-8595602512225"},
		{"G/通用格式", "1.5", "1.5"},
		{`General" kg"`, "-2", "-2 kg"},
		{"@", "12", "12"},
		{"0.00", "1.005", "1.01"},
		{"0.00", "-0.001", "0.00"},
		{"0", "2.5", "3"},
		{"#.##", "0.5", ".5"},
		{"#,##0", "-1234567.8", "-1,234,568"},
		{`0.0,,"M"`, "1250000", "1.3M"},
		{`0\.0,"万"`, "123456", "12.3万"},
		{"0.0%", "0.0725", "7.3%"},
		{"000-0000", "12345", "001-2345"},
		{"0.00E+00", "99999", "99999"},
		{"##0.0E+0", "0.0123", "0.0123"},
		{"# ?/?", "1.75", "1.75"},
		{"# ?/?", "2", "2"},
		{"?/8", "0.5", "0.5"},
		{"#,##0.00_);[Red](#,##0.00)", "-5", "(5.00)"},
		{"0.0;[Red]0.0", "-5", "-5.0"},
		{"0;-0;;@", "0", ""},
		{accounting, "-1200", "¥ -1,200.00"},
		{accounting, "0", "¥ -"},
		{"[$€-407]0.00", "3", "€3.00"},
		{`[>=1000]0.0,"k";0`, "1500", "1.5k"},
		{`[>=1000]0.0,"k";0`, "-15", "-15"},
		{builtInFormat(14), "45658", "2025-01-01"},
		{builtInFormat(14), "59", "1900-02-28"},
		{builtInFormat(14), "-1", "-1"},
		{builtInFormat(31), "45658", "2025年1月1日"},
		{builtInFormat(34), "0.75", "18:00:00"},
		{builtInFormat(34), "45731", "2025-03-15"},
		{builtInFormat(81), "45731.5", "2025-03-15 12:00:00"},
		{`[$-411]ggge"年"m"月"d"日"`, "45731", "2025-03-15"},
		{"[$-404]e/m/d;@", "45731", "2025-03-15"},
		{"[$-1070000]d/m/yyyy", "45731", "2025-03-15"},
		{"[$-th-TH,107]d/m/yyyy", "45731", "2025-03-15"},
		{"d/m/bbbb", "45731", "2025-03-15"},
		{`[$-407]d\. mmmm yyyy`, "45731", "2025-03-15"},
		{"[$-411]m/d(aaa)", "45731", "2025-03-15"},
		{"[DBNum1]yyyy年m月d日", "45731", "2025-03-15"},
		{`0!.0,"万"`, "123456", "123456"},
		{"[DBNum2]0.00", "-12.5", "-12.5"},
		{"[DBNum1][h]:mm", "1.5", "36:00:00"},
		{"Standard", "45731", "45731"},
		{"0.0 days", "45731", "45731"},
		{"R #,##0", "45731", "45731"},
		{"m/d/yy;@", "45658", "1/1/25"},
		{"[$-804]aaaa", "45658", "星期三"},
		{"dddd, mmmm d, yyyy", "45658", "Wednesday, January 1, 2025"},
		{"YYYY/MM/DD HH:MM:SS", "45658.999999999", "2025/01/02 00:00:00"},
		{"h:mm AM/PM", "0.5", "12:00 PM"},
		{"[h]:mm", "1.5", "36:00"},
		{"mm:ss.0", "0.00071", "01:01.3"},
	} {
		if got := parseFormat(tt.code).show(tt.value, false); got != tt.want {
			t.Errorf("%s in the format %s = %q, want %q", tt.value, tt.code, got, tt.want)
		}
	}
	if got := parseFormat("yyyy-mm-dd").show("1", true); got != "1904-01-02" {
		t.Errorf("day 1 from 1904 = %q", got)
	}
}

func TestAnyFormatShowsText(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pieces := strings.Fields(`0 # ? . , % / ; " \ _ * [ ] [h] [<0] E+ @ e ! [$-411] y m d h s aaa AM/PM 8 年`)
	for range 3000 {
		code := ""
		for range random.IntN(9) {
			code += pieces[random.IntN(len(pieces))]
		}
		for _, value := range []string{"0", "-1.5", "45658.25", "1e308", "-5e-324"} {
			if got := parseFormat(code).show(value, false); !utf8.ValidString(got) || len(got) > 500 {
				t.Fatalf("%s in the format %s = %q", value, code, got)
			}
		}
	}
}

func TestNumeral(t *testing.T) {
	for _, tt := range []struct {
		n            int
		format, want string
	}{
		{28, "upperLetter", "BB"}, {494, "lowerRoman", "cdxciv"}, {3, "decimalEnclosedCircleChinese", "③"},
		{20, "chineseCounting", "二十"}, {105, "chineseCountingThousand", "一百零五"}, {110, "japaneseCounting", "一百一十"},
	} {
		if got := numeral(tt.n, tt.format); got != tt.want {
			t.Errorf("numeral(%d, %s) = %q, want %q", tt.n, tt.format, got, tt.want)
		}
	}
}
