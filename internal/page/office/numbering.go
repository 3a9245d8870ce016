package office

import (
	"slices"
	"strconv"
	"strings"
)

const (
	maxLevels = 9
	maxLabel  = 200 // bytes of a label's pattern
)

// A numbering holds a Word file's lists by id, and counts their items.
type numbering map[string]*list

type list struct {
	levels [maxLevels]level
	counts *counts // shared by the lists that have one definition, which continue each other
}

type level struct {
	format  string // of its number
	pattern string // of its label, with %1 for the first level's number
	font    string // of its label
	style   string // the id of the paragraph style that it belongs to
	start   int
	indent  int
	restart bool // at the list's next item on this level
	legal   bool // its label has only Arabic numbers
	within  int  // an item on one of this many top levels restarts it
}

type counts [maxLevels]struct {
	value   int
	started bool
}

func readNumbering(a *archive, name string, styles styles) numbering {
	root := a.load(name)
	definitions, uses := map[string]*list{}, map[string]string{}
	links := map[string]string{} // definitions that only name a list style
	for e := range root.find("abstractNum") {
		l := &list{counts: new(counts)}
		for i, lvl := range slices.Collect(e.find("lvl")) {
			l.define(lvl, i)
		}
		definitions[e.attr("abstractNumId")], links[e.attr("abstractNumId")] = l, e.val("numStyleLink")
	}
	for e := range root.find("num") {
		uses[e.attr("numId")] = e.val("abstractNumId")
	}
	all := numbering{}
	for e := range root.find("num") {
		id := e.val("abstractNumId")
		if link := links[id]; link != "" {
			id = uses[styles.byID[link].list]
		}
		a.spend(maxLevels, 0)
		if definitions[id] == nil || a.err != nil {
			continue
		}
		l := *definitions[id]
		for override := range e.find("lvlOverride") {
			i := override.number("ilvl", 0)
			l.define(override.child("lvl"), i)
			if start := override.child("startOverride"); start != nil && 0 <= i && i < maxLevels {
				l.levels[i].start, l.levels[i].restart = start.number("val", 1), true
			}
		}
		all[e.attr("numId")] = &l
	}
	return all
}

// define reads a level, which is the one at position unless it says otherwise.
func (l *list) define(e *element, position int) {
	if i := e.number("ilvl", position); e != nil && 0 <= i && i < maxLevels && len(e.val("lvlText")) <= maxLabel {
		indent := e.child("pPr", "ind")
		l.levels[i] = level{
			format: e.first("numFmt").attr("val"), style: e.val("pStyle"),
			pattern: e.val("lvlText"), font: e.child("rPr", "rFonts").attr("ascii"),
			start: e.child("start").number("val", 0), indent: indent.number("left", indent.number("start", 0)),
			legal: e.child("isLgl").on(), within: e.child("lvlRestart").number("val", i),
		}
	}
}

// next counts a paragraph, and returns its marker if it has one.
func (n numbering) next(s style) (m marker, ok bool) {
	l := n[s.list]
	if l == nil || s.level >= maxLevels {
		return marker{}, false
	}
	at := max(s.level, 0)
	for i, lvl := range l.levels {
		if s.level < 0 && lvl.style != "" && lvl.style == s.listBy {
			at = i
		}
	}
	for i := range l.levels {
		switch lvl, count := &l.levels[i], &l.counts[i]; {
		case i > at:
			count.started = count.started && at >= lvl.within
		case !count.started || lvl.restart && i == at:
			count.value, count.started, lvl.restart = lvl.start, true, false
		case i == at:
			count.value++
		}
	}
	lvl := l.levels[at]
	// The styles List Bullet 2 and 3 are lists of their own, which only the indent nests.
	m = marker{depth: at<<16 + min(max(lvl.indent, 0), 1<<16-1), number: l.counts[at].value}
	if lvl.format == "bullet" {
		// A box, a tick or a cross says something of its item.
		if sign := inFont(lvl.pattern, lvl.font); strings.ContainsAny(sign, "☐□☑☒✓✔✅✗✘❌") {
			m.label = sign
		}
		return m, true
	}
	m.label = lvl.pattern
	for i := range at + 1 {
		format := l.levels[i].format
		if lvl.legal {
			format = "decimal"
		}
		m.label = strings.ReplaceAll(m.label, "%"+strconv.Itoa(i+1), numeral(l.counts[i].value, format))
	}
	m.label = strings.TrimSpace(m.label)
	return m, m.label != ""
}

// numerals holds the first labels of the number formats that count through a series of signs or words.
var numerals = map[string]string{
	"aiueo": "ｱ ｲ ｳ ｴ ｵ ｶ ｷ ｸ ｹ ｺ ｻ ｼ ｽ ｾ ｿ ﾀ ﾁ ﾂ ﾃ ﾄ ﾅ ﾆ ﾇ ﾈ ﾉ ﾊ ﾋ ﾌ ﾍ ﾎ " +
		"ﾏ ﾐ ﾑ ﾒ ﾓ ﾔ ﾕ ﾖ ﾗ ﾘ ﾙ ﾚ ﾛ ﾜ ｦ ﾝ",
	"aiueoFullWidth": "ア イ ウ エ オ カ キ ク ケ コ サ シ ス セ ソ タ チ ツ テ ト ナ ニ ヌ ネ ノ ハ ヒ フ ヘ ホ " +
		"マ ミ ム メ モ ヤ ユ ヨ ラ リ ル レ ロ ワ ヲ ン",
	"iroha":                     "ｲ ﾛ ﾊ ﾆ ﾎ ﾍ ﾄ ﾁ ﾘ ﾇ ﾙ ｦ ﾜ ｶ ﾖ ﾀ ﾚ ｿ ﾂ ﾈ ﾅ ﾗ ﾑ ｳ",
	"irohaFullWidth":            "イ ロ ハ ニ ホ ヘ ト チ リ ヌ ル ヲ ワ カ ヨ タ レ ソ ツ ネ ナ ラ ム ウ",
	"ganada":                    "가 나 다 라 마 바 사 아 자 차 카 타 파 하",
	"chosung":                   "ㄱ ㄴ ㄷ ㄹ ㅁ ㅂ ㅅ ㅇ ㅈ ㅊ ㅋ ㅌ ㅍ ㅎ",
	"russianLower":              "а б в г д е ж з и к л м н о п р с т у ф х ц ч ш щ ы э ю я",
	"russianUpper":              "А Б В Г Д Е Ж З И К Л М Н О П Р С Т У Ф Х Ц Ч Ш Щ Ы Э Ю Я",
	"thaiLetters":               "ก ข ค ง จ ฉ ช ซ ฌ ญ ฎ ฏ ฐ ฑ ฒ ณ ด ต ถ ท ธ น บ ป ผ ฝ พ ฟ ภ ม ย ร ล ว ศ ษ ส ห ฬ อ ฮ",
	"arabicAlpha":               "أ ب ت ث ج ح خ د ذ ر ز س ش ص ض ط ظ ع غ ف ق ك ل م ن ه و ي",
	"arabicAbjad":               "أ ب ج د ه و ز ح ط ي ك ل م ن س ع ف ص ق ر ش ت ث خ ذ ض ظ غ",
	"hebrew1":                   "א ב ג ד ה ו ז ח ט י יא יב יג יד טו טז יז יח יט כ",
	"hebrew2":                   "א ב ג ד ה ו ז ח ט י כ ל מ נ ס ע פ צ ק ר ש ת",
	"ideographTraditional":      "甲 乙 丙 丁 戊 己 庚 辛 壬 癸",
	"ideographZodiac":           "子 丑 寅 卯 辰 巳 午 未 申 酉 戌 亥",
	"ideographLegalTraditional": "壹 貳 參 肆 伍 陸 柒 捌 玖 拾",
	"decimalZero":               "01 02 03 04 05 06 07 08 09",
	"ordinal": "1st 2nd 3rd 4th 5th 6th 7th 8th 9th 10th " +
		"11th 12th 13th 14th 15th 16th 17th 18th 19th 20th",
	"cardinalText": "One Two Three Four Five Six Seven Eight Nine Ten " +
		"Eleven Twelve Thirteen Fourteen Fifteen Sixteen Seventeen Eighteen Nineteen Twenty",
	"ordinalText": "First Second Third Fourth Fifth Sixth Seventh Eighth Ninth Tenth " +
		"Eleventh Twelfth Thirteenth Fourteenth Fifteenth Sixteenth Seventeenth Eighteenth Nineteenth Twentieth",
}

// numeral writes n in one of Word's number formats, or else in Arabic figures.
func numeral(n int, format string) string {
	series := strings.Fields(numerals[format])
	switch {
	case format == "none" || format == "bullet":
		return ""
	case n < 1 || n > 999:
	case n <= len(series):
		return series[n-1]
	case format == "lowerLetter":
		return strings.Repeat(string(rune('a'+(n-1)%26)), (n-1)/26+1)
	case format == "lowerRoman":
		return roman(n/100, "cdm") + roman(n/10%10, "xlc") + roman(n%10, "ivx")
	case format == "upperLetter", format == "upperRoman":
		return strings.ToUpper(numeral(n, "lower"+format[len("upper"):]))
	case strings.HasPrefix(format, "decimalEnclosedCircle") && n <= 20:
		return string(rune('①' + n - 1))
	case format == "chineseLegalSimplified":
		return chinese(n, "零壹贰叁肆伍陆柒捌玖拾佰")
	case strings.Contains(format, "eseCounting"): // Chinese, Taiwanese or Japanese
		if 10 <= n && n < 20 {
			return strings.TrimPrefix(chinese(n, "零一二三四五六七八九十百"), "一")
		}
		return chinese(n, "零一二三四五六七八九十百")
	}
	return strconv.Itoa(n)
}

// roman writes a digit with the letters for one, five and ten.
func roman(digit int, letters string) string {
	pattern := [...]string{"", "0", "00", "000", "01", "1", "10", "100", "1000", "02"}[digit]
	return strings.Map(func(r rune) rune { return rune(letters[r-'0']) }, pattern)
}

// chinese writes n, from 1 to 999, with the signs for zero to ten and a hundred.
func chinese(n int, signs string) string {
	sign := []rune(signs)
	var out []rune
	if n >= 100 {
		out = append(out, sign[n/100], sign[11])
	}
	if tens := n / 10 % 10; tens > 0 {
		out = append(out, sign[tens], sign[10])
	} else if n > 100 && n%10 > 0 {
		out = append(out, sign[0])
	}
	if n%10 > 0 {
		out = append(out, sign[n%10])
	}
	return string(out)
}
