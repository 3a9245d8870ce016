package office

import (
	"math"
	"slices"
	"strconv"
	"strings"
)

// significant rounds v to the 15 digits that Excel keeps.
func significant(v float64) float64 {
	v, _ = strconv.ParseFloat(strconv.FormatFloat(v, 'e', 14, 64), 64)
	return v
}

// plain writes v as the format General does.
func plain(v float64) string {
	v = significant(v)
	if size := math.Abs(v); size >= 1e21 || size != 0 && size < 1e-9 {
		return strconv.FormatFloat(v, 'E', -1, 64)
	}
	return strconv.FormatFloat(v, 'f', -1, 64)
}

// rounded returns the digits of v before and after the point, without zeros at
// either end. A half rounds up as it does on paper, so that 1.005 gives 1.01.
func rounded(v float64, places int) (whole, part string) {
	mantissa, power, _ := strings.Cut(strconv.FormatFloat(v, 'e', 14, 64), "e")
	shift, _ := strconv.Atoi(power)
	if scaled, err := strconv.ParseFloat(mantissa+"e"+strconv.Itoa(shift+places), 64); err == nil && scaled < 1e15 {
		v = math.Round(scaled) / math.Pow10(places)
	}
	whole, part, _ = strings.Cut(strconv.FormatFloat(significant(v), 'f', -1, 64), ".")
	return strings.TrimLeft(whole, "0"), part
}

// number writes v, which is not negative.
func (s formatSection) number(v float64) string {
	tokens := s.tokens
	grouped := false
	for i, t := range tokens {
		if t.kind == '%' {
			v *= 100
		} else if t.kind == ',' && count(tokens[:i]) > 0 {
			if i+1 < len(tokens) && tokens[i+1].kind == digit {
				grouped = true
			} else {
				v /= 1000
			}
		}
	}
	if s.has("g") || !s.has("0") {
		var b strings.Builder
		for _, t := range tokens {
			if t.kind == general {
				t.text = plain(v)
			}
			b.WriteString(t.text)
		}
		return b.String()
	}
	point := slices.Index(tokens, token{'.', "."})
	if point < 0 {
		point = len(tokens)
	}
	whole, part := rounded(v, count(tokens[point:]))
	return fillWhole(tokens[:point], whole, grouped) + fillPart(tokens[point:], part)
}

// count returns the number of places for digits.
func count(tokens []token) (n int) {
	for _, t := range tokens {
		if t.kind == digit {
			n++
		}
	}
	return n
}

// fillWhole puts digits in the places of tokens from the right. The first place takes all that remain.
func fillWhole(tokens []token, digits string, grouped bool) string {
	var b strings.Builder
	left := count(tokens) // places, from here on
	write := func(position int, d byte) {
		b.WriteByte(d)
		if grouped && position > 1 && position%3 == 1 {
			b.WriteByte(',')
		}
	}
	for _, t := range tokens {
		switch {
		case t.kind == digit:
			if len(digits) < left && t.text == "0" {
				write(left, '0')
			}
			for ; len(digits) >= left; digits = digits[1:] {
				write(len(digits), digits[0])
			}
			left--
		case t.kind != ',':
			b.WriteString(t.text)
		}
	}
	return b.String() + digits
}

// fillPart puts digits in the places of tokens from the left.
func fillPart(tokens []token, digits string) string {
	var b strings.Builder
	for _, t := range tokens {
		switch {
		case t.kind == digit && digits != "":
			b.WriteByte(digits[0])
			digits = digits[1:]
		case t.kind == digit && t.text != "0", t.kind == ',':
		default:
			b.WriteString(t.text)
		}
	}
	return b.String()
}
