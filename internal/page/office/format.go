package office

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"pacfetch/internal/text"
)

const maxFormat = 1024 // bytes of a format's code; Excel allows 255 characters

// builtInFormat returns the code of a format that files name only by its id.
// Where that depends on the reader's country, dates are ISO's and money has no sign.
func builtInFormat(id int) string {
	switch id {
	case 1:
		return "0"
	case 2:
		return "0.00"
	case 3:
		return "#,##0"
	case 4:
		return "#,##0.00"
	case 5, 6, 37, 38, 41, 42:
		return "#,##0;(#,##0)"
	case 7, 8, 39, 40, 43, 44:
		return "#,##0.00;(#,##0.00)"
	case 9:
		return "0%"
	case 10:
		return "0.00%"
	case 14, 30:
		return "yyyy-mm-dd"
	case 15:
		return "d-mmm-yy"
	case 16:
		return "d-mmm"
	case 17:
		return "mmm-yy"
	case 18:
		return "h:mm AM/PM"
	case 19:
		return "h:mm:ss AM/PM"
	case 20:
		return "h:mm"
	case 21:
		return "h:mm:ss"
	case 22:
		return "yyyy-mm-dd h:mm"
	case 31:
		return "yyyy年m月d日"
	case 27, 28, 29, 32, 33, 34, 35, 36, 50, 51, 52, 53, 54, 55, 56, 57, 58, 71, 72, 73, 74, 75, 76, 77, 78, 80, 81:
		return "e" // East Asian or Thai: one id is a date in one country, and a time in the next
	case 45:
		return "mm:ss"
	case 46, 79:
		return "[h]:mm:ss"
	case 47:
		return "mm:ss.0"
	}
	return "General"
}

// A numberFormat says how a cell shows its number (ECMA-376, part 1, 18.8.31).
// Unless they have conditions, its sections are for positive numbers, negative ones and zero.
type numberFormat []formatSection

type formatSection struct {
	tokens   []token
	operator string // of its condition, if it has one
	operand  float64
	locale   string // in lower case, as "409" or "en-us", with any calendar
}

// A token is a piece of a format's code. Its kind is the character that stands for
// it, in lower case, or one of those below.
type token struct {
	kind byte
	text string
}

const (
	literal = 0
	digit   = '0' // 0, # or ?
	general = 'g'
	elapsed = '[' // hours, minutes or seconds, without wrapping around
	halfDay = 'p' // AM/PM
	weekday = 'a' // in Chinese
	split   = 'f' // the places for a part of a second
	era     = 'e' // or a year in another calendar, neither of which is understood
	unknown = '!'
)

// parseFormat reads a format's code. It returns nil, which shows numbers plainly, for one that is empty or too long.
func parseFormat(code string) numberFormat {
	if code == "" || len(code) > maxFormat {
		return nil
	}
	format := numberFormat{{}}
	for code != "" {
		s := &format[len(format)-1]
		_, size := utf8.DecodeRuneInString(code)
		t := token{literal, code[:size]}
		starts := func(word string) bool { return len(code) >= len(word) && strings.EqualFold(code[:len(word)], word) }
		take := func(kind byte, word string) { t, size = token{kind, code[:len(word)]}, len(word) }
		switch c := code[0]; {
		case c == ';':
			format, code = append(format, formatSection{}), code[1:]
			continue
		case c == '"':
			t.text, _, _ = strings.Cut(code[1:], `"`)
			size = len(t.text) + 2
		case c == '[':
			inner, _, _ := strings.Cut(code[1:], "]")
			t, size = s.bracket(inner), len(inner)+2
		case c == '\\', c == '_', c == '*': // the next character, a space as wide, or a filling
			_, next := utf8.DecodeRuneInString(code[1:])
			t.text, size = code[1:1+next], 1+next
			if c != '\\' {
				t.text = " "
			}
		case c == '0' && s.has("s[") && s.tokens[len(s.tokens)-1].text == ".":
			take(split, code[:len(code)-len(strings.TrimLeft(code, "0"))])
		case c == '0', c == '#', c == '?':
			t.kind = digit
		case c == '.', c == ',', c == '%', c == '/':
			t.kind = c
		case c == '@':
			t.kind = general
		case starts("General"):
			take(general, "General")
		case starts("Standard"): // in German
			take(general, "Standard")
		case starts("G/通用格式"):
			take(general, "G/通用格式")
		case starts("AM/PM"):
			take(halfDay, "AM/PM")
		case starts("A/P"):
			take(halfDay, "A/P")
		case starts("上午/下午"):
			take(halfDay, "上午/下午")
		case starts("aaa"), strings.IndexByte("ymdhsYMDHS", c) >= 0:
			t.kind = c | 0x20
			take(t.kind, code[:len(code)-len(strings.TrimLeft(code, string([]byte{t.kind, t.kind &^ 0x20})))])
		case strings.ContainsAny(t.text, "begrBEGRวดปชนท"):
			t.kind = era
		case c == '!', (c|0x20)-'a' < 26: // programs differ on these, unless they are quoted
			t.kind = unknown
		}
		s.tokens, code = append(s.tokens, t), code[min(size, len(code)):]
	}
	if last := len(format) - 1; slices.Contains(format[last].tokens, token{general, "@"}) {
		format = format[:last] // it is for text
	}
	return format[:min(len(format), 3)]
}

// bracket reads a currency, a length of time, a condition or a colour.
func (s *formatSection) bracket(inner string) token {
	if currency, ok := strings.CutPrefix(inner, "$"); ok {
		currency, locale, _ := strings.Cut(currency, "-")
		s.locale = strings.ToLower(locale)
		return token{literal, currency}
	}
	lower := strings.ToLower(inner)
	if lower != "" && strings.Trim(lower, "hms") == "" {
		return token{elapsed, lower}
	}
	operand := strings.TrimLeft(inner, "<>=")
	if n, err := strconv.ParseFloat(operand, 64); err == nil {
		s.operator, s.operand = inner[:len(inner)-len(operand)], n
	} else if !text.ContainsAny(lower, "black", "blue", "cyan", "green", "magenta", "red", "white", "yellow", "color") {
		return token{kind: unknown}
	}
	return token{}
}

// has reports whether s has a token of one of the kinds, each of which is a byte.
func (s formatSection) has(kinds string) bool {
	return slices.ContainsFunc(s.tokens, func(t token) bool { return strings.IndexByte(kinds, t.kind) >= 0 })
}

func (s formatSection) admits(v float64) bool {
	return v < s.operand && strings.Contains(s.operator, "<") || v > s.operand && strings.Contains(s.operator, ">") ||
		v == s.operand && strings.Contains(s.operator, "=")
}

// show returns the number in value as the format shows it. If the format is not fully
// understood, it returns the plain number, or a date as ISO 8601 writes it.
func (f numberFormat) show(value string, from1904 bool) string {
	v, err := strconv.ParseFloat(strings.TrimSpace(value), 64)
	if err != nil || math.IsInf(v, 0) || math.IsNaN(v) {
		return value
	}
	s, signed := f.choose(v)
	switch isDate := s.has("ymdhsape["); {
	case isDate && !s.has("0g"):
		return s.date(v, from1904)
	case isDate, s.has("!/"): // a fraction or a power of ten says no more than its value
		return plain(v)
	}
	shown := strings.Join(strings.Fields(s.number(math.Abs(v))), " ")
	negative := v < 0 && strings.ContainsAny(shown, "123456789") // and not rounded to zero
	// If -v reads the same, only a colour shows the minus, and it would be lost.
	if negative && (signed || shown == f.show(strconv.FormatFloat(-v, 'g', -1, 64), from1904)) {
		return "-" + shown
	}
	return shown
}

// choose returns the section for v, and whether it leaves the minus sign to the caller.
func (f numberFormat) choose(v float64) (s formatSection, signed bool) {
	for i, s := range f {
		switch {
		case s.operator != "":
			if s.admits(v) {
				return s, s.operand > 0 || s.admits(1)
			}
		case i == len(f)-1:
			return s, i != 1 || f[0].operator != "" && f[0].operand != 0
		case i == 0 && (v > 0 || v == 0 && len(f) == 2), i == 1 && v < 0:
			return s, false
		}
	}
	return formatSection{tokens: []token{{kind: general}}}, true
}
