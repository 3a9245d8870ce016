package office

import (
	"fmt"
	"math"
	"strings"
	"time"
)

// date writes v, which counts days, as a date or a time.
func (s section) date(v float64, from1904 bool) string {
	const lastDay = 2_958_465 // the end of the year 9999
	if math.Abs(v) > lastDay || v < 0 && s.has("yd") {
		return plain(v)
	}
	var b strings.Builder
	if v < 0 {
		b.WriteByte('-')
	}
	places := min(count(s.tokens), 3) // of a second
	unit := math.Pow10(places)
	ticks := int64(math.Round(math.Abs(v) * 86400 * unit))
	seconds := ticks / int64(unit)
	part := fmt.Sprintf("%0*d", places, ticks%int64(unit))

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
		case digit:
			if part != "" {
				b.WriteByte(part[0])
				part = part[1:]
			}
		default:
			b.WriteString(t.text)
		}
	}
	return strings.TrimSpace(b.String())
}

// isMinute reports whether the m at index i follows hours or precedes seconds.
func (s section) isMinute(i int) bool {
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
