package pac

import (
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"
)

// inZone applies and removes a final "GMT" argument.
func inZone(now time.Time, args []string) (time.Time, []string) {
	if n := len(args); n > 0 && args[n-1] == "GMT" {
		return now.UTC(), args[:n-1]
	}
	return now, args
}

// within reports whether x is in the inclusive range, which wraps around if reversed.
func within(x, from, to int) bool {
	if from <= to {
		return from <= x && x <= to
	}
	return x >= from || x <= to
}

func weekdayRange(now time.Time, args []string) bool {
	if len(args) == 0 {
		return false
	}
	days := strings.Fields("SUN MON TUE WED THU FRI SAT")
	from, to := slices.Index(days, args[0]), slices.Index(days, args[len(args)-1])
	return from >= 0 && to >= 0 && within(int(now.Weekday()), from, to)
}

// dateRange takes one bound or two, each made of a day, a month or a year, or of several.
func dateRange(now time.Time, args []string) bool {
	if len(args) == 0 {
		return false
	}
	first, last := args[:(len(args)+1)/2], args[len(args)/2:]
	from, today, ok := dateBound(now, first)
	to, todayToo, okToo := dateBound(now, last)
	if ok && okToo && today == todayToo {
		return within(today, from, to)
	}
	// The halves name different fields, so they are one date, as in (24, "DEC").
	date, today, ok := dateBound(now, args)
	return ok && date == today
}

// dateBound returns the date in args as the number yyyymmdd, with zeros for the
// fields that args leave out, and the same fields of now.
func dateBound(now time.Time, args []string) (bound, today int, ok bool) {
	months := strings.Fields("JAN FEB MAR APR MAY JUN JUL AUG SEP OCT NOV DEC")
	for _, arg := range args {
		n, err := strconv.Atoi(arg)
		switch month := slices.Index(months, arg) + 1; {
		case month > 0:
			bound, today = bound+100*month, today+100*int(now.Month())
		case err != nil:
			return 0, 0, false
		case n <= 31:
			bound, today = bound+n, today+now.Day()
		default:
			bound, today = bound+10000*n, today+10000*now.Year()
		}
	}
	return bound, today, true
}

// timeRange takes an hour, or two bounds of hours, of hours and minutes, or of those and seconds.
func timeRange(now time.Time, args []string) (bool, error) {
	n := make([]int, len(args))
	for i, arg := range args {
		var err error
		if n[i], err = strconv.Atoi(arg); err != nil {
			return false, nil
		}
	}
	seconds := func(h, m, s int) int { return h*3600 + m*60 + s }
	switch len(n) {
	case 0:
		return false, nil
	case 1:
		return now.Hour() == n[0], nil
	case 2: // alone among the ranges, this one does not wrap in browsers
		return n[0] <= now.Hour() && now.Hour() <= n[1], nil
	case 4:
		return within(seconds(now.Clock()), seconds(n[0], n[1], 0), seconds(n[2], n[3], 59)), nil
	case 6:
		return within(seconds(now.Clock()), seconds(n[0], n[1], n[2]), seconds(n[3], n[4], n[5])), nil
	}
	return false, errors.New("timeRange takes 1, 2, 4 or 6 numbers")
}
