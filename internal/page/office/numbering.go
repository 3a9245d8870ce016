package office

import (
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
	style   string // the id of the paragraph style that it belongs to
	start   int
	indent  int
	restart bool // at the list's next item on this level
	legal   bool // its label has only Arabic numbers
	endless bool // a higher level's item does not restart it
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
		for lvl := range e.find("lvl") {
			l.define(lvl)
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
			l.define(override.child("lvl"))
			if i, start := override.number("ilvl", 0), override.child("startOverride"); start != nil && 0 <= i && i < maxLevels {
				l.levels[i].start, l.levels[i].restart = start.number("val", 1), true
			}
		}
		all[e.attr("numId")] = &l
	}
	return all
}

func (l *list) define(e *element) {
	if i := e.number("ilvl", -1); 0 <= i && i < maxLevels && len(e.val("lvlText")) <= maxLabel {
		indent := e.child("pPr", "ind")
		l.levels[i] = level{
			format: e.first("numFmt").attr("val"), pattern: e.val("lvlText"), style: e.val("pStyle"),
			start: e.child("start").number("val", 0), indent: indent.number("left", indent.number("start", 0)),
			legal: e.child("isLgl").on(), endless: e.val("lvlRestart") == "0",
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
			count.started = count.started && lvl.endless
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

// numeral writes n in one of Word's number formats, or else in Arabic figures.
func numeral(n int, format string) string {
	switch {
	case format == "none" || format == "bullet":
		return ""
	case n < 1 || n > 999:
	case format == "lowerLetter":
		return strings.Repeat(string(rune('a'+(n-1)%26)), (n-1)/26+1)
	case format == "lowerRoman":
		return roman(n/100, "cdm") + roman(n/10%10, "xlc") + roman(n%10, "ivx")
	case format == "upperLetter", format == "upperRoman":
		return strings.ToUpper(numeral(n, "lower"+format[len("upper"):]))
	case format == "decimalZero" && n < 10:
		return "0" + strconv.Itoa(n)
	case strings.HasPrefix(format, "decimalEnclosedCircle") && n <= 20:
		return string(rune('①' + n - 1))
	case format == "ideographTraditional" && n <= 10:
		return string([]rune("甲乙丙丁戊己庚辛壬癸")[n-1])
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
