package office

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
)

// date writes v, which counts days, as a date or a time.
func (s formatSection) date(v float64, from1904 bool) string {
	const lastDay = 2_958_465 // the end of the year 9999
	if math.Abs(v) > lastDay || v < 0 && s.has("yde") {
		return plain(v)
	}
	if !s.isUnderstood() {
		code := "yyyy-mm-dd hh:mm:ss"
		if v < 1 || s.has("[") {
			code = "[hh]:mm:ss"
		} else if v == math.Floor(v) {
			code = "yyyy-mm-dd"
		}
		s = parseFormat(code)[0]
	}
	var b strings.Builder
	if v < 0 {
		b.WriteByte('-')
	}
	places := 0 // of a second
	for _, t := range s.tokens {
		if t.kind == split {
			places = min(len(t.text), 3)
		}
	}
	unit := math.Pow10(places)
	ticks := int64(math.Round(math.Abs(v) * 86400 * unit))
	seconds := ticks / int64(unit)

	epoch := time.Date(1899, 12, 30, 0, 0, 0, 0, time.UTC)
	if from1904 {
		epoch = time.Date(1904, 1, 1, 0, 0, 0, 0, time.UTC)
	} else if v < 60 { // Excel counts a 29 February 1900
		epoch = epoch.AddDate(0, 0, 1)
	}
	at := time.Unix(epoch.Unix()+seconds, 0).UTC()

	for i, t := range s.tokens {
		size := len(t.text)
		number := func(n int) { fmt.Fprintf(&b, "%0*d", min(size, 2), n) }
		layout := func(layouts ...string) { b.WriteString(at.Format(layouts[min(size, len(layouts))-1])) }
		switch t.kind {
		case 'y':
			layout("06", "06", "2006")
		case 'm':
			if size <= 2 && s.isMinute(i) {
				number(at.Minute())
			} else {
				layout("1", "01", "Jan", "January", "Jan")
			}
		case 'd':
			layout("2", "02", "Mon", "Monday")
		case 'h':
			if s.has("p") {
				layout("3", "03")
			} else {
				number(at.Hour())
			}
		case 's':
			number(at.Second())
		case elapsed:
			number(int(seconds / [...]int64{3600, 60, 1}[strings.IndexByte("hms", t.text[0])]))
		case halfDay:
			b.WriteString(strings.Split(t.text, "/")[at.Hour()/12])
		case weekday:
			if size > 3 {
				b.WriteString("星期")
			}
			b.WriteRune([]rune("日一二三四五六")[at.Weekday()])
		case split:
			fmt.Fprintf(&b, "%0*d", places, ticks%int64(unit))
		default:
			b.WriteString(t.text)
		}
	}
	return strings.TrimSpace(b.String())
}

// isUnderstood reports whether date can write all of s. It knows the Gregorian calendar,
// the English names of months and days, and the Chinese ones of days.
func (s formatSection) isUnderstood() bool {
	// A locale's number holds the language in its last byte, and the calendar in the third from the end.
	id, _ := strconv.ParseUint(s.locale, 16, 32)
	english := s.locale == "" || id&0xff == 9 || strings.HasPrefix(s.locale, "en")
	chinese := id&0xff == 4 || strings.HasPrefix(s.locale, "zh")
	gregorian := id>>16&0xff <= 1 && !strings.Contains(s.locale, ",")
	named := slices.ContainsFunc(s.tokens, func(t token) bool {
		return (t.kind == 'm' || t.kind == 'd') && len(t.text) > 2
	})
	return gregorian && !s.has("e!") && (english || !named) && (chinese || !s.has("a"))
}

// isMinute reports whether the m at index i follows hours or precedes seconds.
func (s formatSection) isMinute(i int) bool {
	neighbour := func(step int) byte {
		for j := i + step; 0 <= j && j < len(s.tokens); j += step {
			if t := s.tokens[j]; strings.IndexByte("ymdhs[", t.kind) >= 0 {
				return t.text[0] | 0x20
			}
		}
		return 0
	}
	return neighbour(-1) == 'h' || neighbour(1) == 's'
}
