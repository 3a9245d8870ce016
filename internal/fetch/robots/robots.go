// Package robots reads robots.txt files by RFC 9309. It is not built on
// github.com/temoto/robotstxt, which takes a prefix of the crawler's name for
// the name, lets the first rule win a tie, and does not normalise escapes.
package robots

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"pacfetch/internal/textfile"
)

const (
	// MaxBytes is how much of a file is read. The RFC asks for at least 500 KiB.
	MaxBytes = 512 << 10
	maxDelay = 24 * time.Hour
)

// Rules are what one robots.txt asks of one crawler. The zero value allows everything.
type Rules struct {
	// Delay is the Crawl-delay, a common extension.
	Delay time.Duration
	rules []rule
}

type rule struct {
	allow   bool
	pattern string // normalised
}

// Parse returns the rules of the groups that name agent, or else of those for "*".
// It skips lines that it does not understand.
func Parse(file []byte, agent string) Rules {
	text := string(textfile.Decode(file))
	if len(text) > MaxBytes {
		text = text[:strings.LastIndexAny(text[:MaxBytes], "\r\n")+1]
	}
	var own, general Rules
	var named, inOwn, inGeneral, inRules bool
	for _, line := range strings.FieldsFunc(text, func(r rune) bool { return r == '\r' || r == '\n' }) {
		line, _, _ = strings.Cut(line, "#")
		key, value, ok := strings.Cut(line, ":")
		if !ok {
			continue
		}
		key, value = strings.ToLower(strings.TrimSpace(key)), strings.TrimSpace(value)
		switch key {
		case "user-agent":
			if inRules {
				inOwn, inGeneral, inRules = false, false, false
			}
			inOwn = inOwn || strings.EqualFold(productToken(value), agent)
			inGeneral = inGeneral || value == "*" || strings.HasPrefix(value, "* ")
			named = named || inOwn
		case "allow", "disallow", "crawl-delay":
			// The RFC's grammar has no Crawl-delay, but sites write groups of that line alone.
			inRules = true
			if inOwn {
				own.add(key, value)
			}
			if inGeneral {
				general.add(key, value)
			}
		}
	}
	if named {
		return own
	}
	return general
}

// productToken returns "name" of "name/1.0".
func productToken(s string) string {
	if i := strings.IndexAny(s, "/ \t"); i >= 0 {
		return s[:i]
	}
	return s
}

func (r *Rules) add(key, value string) {
	if key == "crawl-delay" {
		if seconds, err := strconv.ParseFloat(value, 64); err == nil && seconds > 0 && r.Delay == 0 {
			r.Delay = time.Duration(min(seconds, maxDelay.Seconds()) * float64(time.Second))
		}
	} else if value != "" {
		r.rules = append(r.rules, rule{allow: key == "allow", pattern: normalise(value)})
	}
}

// Allows reports whether target, an escaped path and query, may be fetched,
// and the line that decides it, if any. The longest match wins, and Allow wins a tie.
func (r Rules) Allows(target string) (allowed bool, line string) {
	if target == "/robots.txt" {
		return true, ""
	}
	target = normalise(strings.NewReplacer("*", "%2A", "$", "%24").Replace(target))
	best := rule{allow: true}
	for _, c := range r.rules {
		if (len(c.pattern) > len(best.pattern) || len(c.pattern) == len(best.pattern) && c.allow) &&
			matches(c.pattern, target) {
			best = c
		}
	}
	switch {
	case best.pattern == "":
		return true, ""
	case best.allow:
		return true, "Allow: " + best.pattern
	}
	return false, "Disallow: " + best.pattern
}

// normalise escapes what must be escaped and unescapes what need not be, so
// that two spellings of one path compare equal.
func normalise(s string) string {
	var b strings.Builder
	for i := 0; i < len(s); i++ {
		c, escape := s[i], s[i] <= ' ' || s[i] > '~' || strings.IndexByte("\"<>\\^`{|}", s[i]) >= 0 ||
			s[i] == '$' && i < len(s)-1
		if c == '%' && i+2 < len(s) {
			if n, err := strconv.ParseUint(s[i+1:i+3], 16, 8); err == nil {
				c, escape = byte(n), !unreserved(byte(n))
				i += 2
			}
		}
		if escape {
			fmt.Fprintf(&b, "%%%02X", c)
		} else {
			b.WriteByte(c)
		}
	}
	return b.String()
}

func unreserved(c byte) bool {
	return 'a' <= c|0x20 && c|0x20 <= 'z' || '0' <= c && c <= '9' || strings.IndexByte("-._~", c) >= 0
}

// matches reports whether target starts with pattern, where * is any text and
// a final $ is the end. It does not backtrack, so no pattern is slow.
func matches(pattern, target string) bool {
	pattern, anchored := strings.CutSuffix(pattern, "$")
	part, pattern, wild := strings.Cut(pattern, "*")
	target, ok := strings.CutPrefix(target, part)
	for ok && wild {
		part, pattern, wild = strings.Cut(pattern, "*")
		if !wild && anchored {
			return strings.HasSuffix(target, part)
		}
		_, target, ok = strings.Cut(target, part)
	}
	return ok && (!anchored || target == "")
}
