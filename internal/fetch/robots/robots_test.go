package robots

import (
	"regexp"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"
)

func TestAllows(t *testing.T) {
	const all = "User-agent: *\n"
	for _, tt := range []struct {
		name, file, target string
		want               bool
	}{
		{"no file", "", "/a", true},
		{"prefix", all + "Disallow: /a", "/ab", false},
		{"case matters in paths", all + "Disallow: /a", "/A", true},
		{"empty rule", all + "Disallow:", "/a", true},
		{"longest wins", all + "Allow: /a\nDisallow: /a/b", "/a/b/c", false},
		{"allow wins a tie", all + "Disallow: /a\nAllow: /a", "/a", true},
		{"query", all + "Disallow: /*?s=", "/a?s=1", false},
		{"end", all + "Disallow: /*.pdf$", "/a.pdf?x", true},
		{"literal star and dollar", all + "Disallow: /a%2A%24", "/a*$", false},
		{"dollar inside", all + "Disallow: /a$b", "/a$b", false},
		{"unescaped Chinese", all + "Disallow: /条目", "/%e6%9d%a1%E7%9B%AE", false},
		{"needless escapes", all + "Disallow: /%62az", "/baz", false},
		{"an escaped slash is no slash", all + "Disallow: /a%2Fb", "/a/b", true},
		{"own group replaces *", all + "Disallow: /\nUser-agent: PacFetch/2\nDisallow: /x", "/a", true},
		{"own empty group", all + "Disallow: /\n\nUser-agent: pacfetch\n", "/a", true},
		{"groups merge", "User-agent: pacfetch\nDisallow: /a\nUser-agent: b\nDisallow: /\nUser-agent: pacfetch\nDisallow: /c", "/c", false},
		{"shared group", "User-agent: pacfetch\n\nSitemap: /s\nUser-agent: b\nDisallow: /", "/a", false},
		{"a prefix of our name is another agent", "User-agent: pac\nDisallow: /", "/a", true},
		{"rule outside a group", "Disallow: /\n" + all, "/a", true},
		{"BOM, CR, comments and junk", "\ufeffUSER-AGENT : * # all\r<b>\r disallow\t: /a # x\r", "/a", false},
		{"robots.txt itself", all + "Disallow: /", "/robots.txt", true},
		{"late rule within the limit", all + strings.Repeat("# pad\n", 83_000) + "Disallow: /a\n", "/a", false},
		{"a rule cut by the limit is dropped", all + "#" + strings.Repeat("x", MaxBytes-27) + "\nDisallow: /abcdef\n", "/a", true},
	} {
		if got, line := Parse([]byte(tt.file), "pacfetch").Allows(tt.target); got != tt.want {
			t.Errorf("%s: Allows(%q) = %t by %q, want %t", tt.name, tt.target, got, line, tt.want)
		}
	}
}

func TestDelay(t *testing.T) {
	for file, want := range map[string]time.Duration{
		"User-agent: *\nCrawl-delay: 1.5":                                              1500 * time.Millisecond,
		"User-agent: *\nCrawl-delay: soon":                                             0,
		"User-agent: *\nCrawl-delay: 1e99":                                             maxDelay,
		"User-agent: b\nCrawl-delay: 9":                                                0,
		"User-agent: b\nCrawl-delay: 9\n\nUser-agent: *\nCrawl-delay: 2\nDisallow: /x": 2 * time.Second,
		"User-agent: *\nCrawl-delay: 2\n\nUser-agent: b\nCrawl-delay: 9\nDisallow: /":  2 * time.Second,
	} {
		if got := Parse([]byte(file), "pacfetch").Delay; got != want {
			t.Errorf("Delay of %q = %v, want %v", file, got, want)
		}
	}
}

func TestMatchesAgreesWithRegexp(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		pattern := rapid.StringMatching(`[ab/*]{0,7}\$?`).Draw(t, "pattern")
		target := rapid.StringMatching(`[ab/]{0,8}`).Draw(t, "target")
		want := regexp.MustCompile("^" + strings.ReplaceAll(pattern, "*", ".*")).MatchString(target)
		if got := matches(pattern, target); got != want {
			t.Fatalf("matches(%q, %q) = %t, want %t", pattern, target, got, want)
		}
	})
}
