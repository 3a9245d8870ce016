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
func (s section) number(v float64) string {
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
	if above, below, ok := cut(tokens, '/'); ok && count(above) > 0 && v < 1e15 {
		return fraction(v, above, below)
	}
	tokens, powerTokens, scientific := cut(tokens, exponent)
	before, after, hasPoint := cut(tokens, '.')
	suffix := ""
	if scientific {
		power, step := 0, max(count(before), 1)
		if v != 0 {
			power = int(math.Floor(math.Log10(v)/float64(step))) * step
		}
		if whole, _ := rounded(v/math.Pow10(power), count(after)); len(whole) > step {
			power += step
		}
		v /= math.Pow10(power)
		suffix = "E+"
		if power < 0 {
			suffix, power = "E-", -power
		}
		suffix += fillWhole(powerTokens, strconv.Itoa(power), false)
	}
	whole, part := rounded(v, count(after))
	shown := fillWhole(before, whole, grouped)
	if hasPoint {
		shown += "." + fillPart(after, part)
	}
	return shown + suffix
}

func cut(tokens []token, kind byte) (before, after []token, found bool) {
	if i := slices.IndexFunc(tokens, func(t token) bool { return t.kind == kind }); i >= 0 {
		return tokens[:i], tokens[i+1:], true
	}
	return tokens, nil, false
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

// fraction writes v with the nearest denominator that fits, or with the one that below gives.
func fraction(v float64, above, below []token) string {
	start := len(above)
	for start > 0 && above[start-1].kind == digit {
		start--
	}
	whole, wholeTokens := 0.0, above[:start]
	mixed := count(wholeTokens) > 0 // as in 1 3/4
	if mixed {
		whole, v = math.Modf(v)
	}
	places := ""
	for len(below) > 0 && (below[0].kind == digit || len(below[0].text) == 1 && below[0].text[0]-'0' < 10) {
		places, below = places+below[0].text, below[1:]
	}
	denominator, _ := strconv.ParseFloat(places, 64)
	if denominator < 1 {
		denominator = 1
		miss := func(d float64) float64 { return math.Abs(math.Round(v*d)/d - v) }
		for d := 2.0; d < math.Pow10(min(len(places), 3)); d++ {
			if miss(d) < miss(denominator)-1e-12 {
				denominator = d
			}
		}
	}
	numerator := math.Round(v * denominator)
	if mixed && (numerator == 0 || numerator == denominator) {
		return fillWhole(wholeTokens, plain(whole+numerator/denominator), false) + fillPart(below, "")
	}
	return fillWhole(wholeTokens, strings.TrimLeft(plain(whole), "0"), false) +
		plain(numerator) + "/" + plain(denominator) + fillPart(below, "")
}
